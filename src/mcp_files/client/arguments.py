"""Where a call's files are, what the tool asks of each, and how a model refers to them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from mcp_files.client.errors import Failure
from mcp_files.client.sources import Source, is_file
from mcp_files.protocol.dialects.base import member
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.files import Rule, is_size
from mcp_files.protocol.markers import MARKER, Location, Slot, fill, find_slots, rewrite_markers
from mcp_files.protocol.negotiation import looks_like_file
from mcp_files.redaction import quotable

MAX_INLINE_BYTES = 32 * 1024**2  # even where nothing else is on offer, since an inline file is whole in memory

_SCALARS = {str, int, float, bool, type(None)}


@dataclass(eq=False)
class Outgoing:
    """One of the host's files, in its place in a call."""

    slot: Slot
    source: Source

    @property
    def rule(self) -> Rule:
        return read_rule(self.slot.schema)

    def requires(self, name: str) -> bool:
        return requires(self.slot.schema, name)

    def failure(self, problem: object) -> Failure:
        name = self.source.info.name
        return Failure(f"{quotable(self.slot.label)}{f' ({quotable(name)})' if name else ''}: {problem}")


def is_plain(value: Any) -> bool:
    """Whether it is JSON throughout, and so holds no file. Large arguments feel every step of this loop."""
    kind = type(value)
    if kind is not dict and kind is not list:
        return kind in _SCALARS
    for item in value.values() if kind is dict else value:
        if type(item) not in _SCALARS and not is_plain(item):
            return False
    return True


def normalized(value: Any) -> Any:
    """With lists for tuples, as in JSON, so that a file in one is found."""
    if is_plain(value):
        return value
    if isinstance(value, dict):
        return {name: normalized(item) for name, item in value.items()}
    return [normalized(item) for item in value] if isinstance(value, list | tuple) else value


def local_files(value: Any, location: Location = ()) -> Iterator[Slot]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not is_plain(item):
                yield from local_files(item, (*location, step))
    elif is_file(value):
        yield Slot(location, value, {})


def with_schemas(schema: JSON, arguments: JSON) -> list[Slot]:
    """The host's files, each with the schema that marks its place, or an empty one."""
    marked = {slot.location: slot for slot in find_slots(schema, arguments, is_file)}
    return [marked.get(slot.location, slot) for slot in local_files(arguments)]


def takes_object(schema: JSON) -> bool:
    """Whether a marked schema is the drafts' `FileInput`, not SEP-2631's URI string."""
    return _has_type(schema, "object") or "properties" in schema


def takes_uri(schema: JSON) -> bool:
    return _has_type(schema, "string") and schema.get("format") == "uri"


def without_misplaced_markers(schema: JSON) -> JSON:
    """A marker on anything else is a mere annotation, and its field an ordinary one."""

    def judge(marked: JSON) -> JSON:
        if takes_object(marked) or takes_uri(marked):
            return marked
        return without_misplaced_markers({keyword: value for keyword, value in marked.items() if keyword != MARKER})

    rewritten: JSON = rewrite_markers(schema, judge)
    return rewritten


def requires(schema: JSON, name: str) -> bool:
    return name in (_strings(schema.get("required")) or ())


def read_rule(schema: JSON) -> Rule:
    max_size = member(schema, MARKER, "maxSize")
    return Rule(
        accept=_strings(member(schema, MARKER, "accept")) or (),
        max_size=int(max_size) if is_size(max_size) else None,
        transfer_modes=_strings(member(schema, MARKER, "transferModes")),
    )


def schema_with_handles(schema: JSON) -> JSON:
    def handle(marked: JSON) -> JSON:
        rule = read_rule(marked)
        sentences = [
            marked.get("description"),
            "The handle of a file that the host has attached; never its content, a path or a URL.",
            rule.accept and f"Types: {', '.join(rule.accept)}.",
            rule.max_size and f"At most {rule.max_size} bytes.",
        ]
        return {"type": "string", "description": " ".join(str(sentence) for sentence in sentences if sentence)}

    rewritten: JSON = rewrite_markers(without_misplaced_markers(schema), handle)
    return rewritten


def resolve_handles(schema: JSON, arguments: JSON, handles: Mapping[str, Any]) -> JSON:
    """A model may choose among the host's files. It may not name any other, or write one itself."""

    def is_handle(value: Any) -> bool:
        return isinstance(value, str) and value in handles

    slots = find_slots(schema, arguments, lambda value: is_handle(value) or looks_like_file(value))
    slots = [slot for slot in slots if not is_file(slot.value)]
    for slot in slots:
        if not is_handle(slot.value):
            raise Failure(f"{quotable(slot.label)} must be the handle of an attached file")
    return fill(arguments, slots, [handles[slot.value] for slot in slots])


def _has_type(schema: JSON, name: str) -> bool:
    return schema.get("type") == name or name in (_strings(schema.get("type")) or ())


def _strings(value: Any) -> tuple[str, ...] | None:
    return tuple(item for item in value if isinstance(item, str)) if isinstance(value, list) else None
