"""Where a tool's schema says that a file goes.

`x-mcp-file` counts wherever a value can reach it: on a property at any depth, on array items, on map
values, on a branch of `anyOf`, `oneOf` or `allOf`, and behind a `$ref` within the same document.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import unquote

from mcp_files.protocol.errors import JSON

MARKER = "x-mcp-file"

Location = tuple[str | int, ...]
IsFile = Callable[[Any], bool]


@dataclass(frozen=True)
class Slot:
    """One file in a call's arguments."""

    location: Location
    value: Any
    schema: JSON
    """The schema that carries the marker."""

    @property
    def label(self) -> str:
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.location)[1:]


class SlotFinder:
    """Searches arguments by one schema. It remembers which parts lead to a marker, so keep it for many calls."""

    def __init__(self, root: JSON) -> None:
        self._root = root
        self._promising: dict[int, bool] = {}

    def find(self, arguments: JSON, is_file: IsFile, limit: int | None = None) -> list[Slot]:
        """The values that sit under a marker, up to `limit`. Where an unmarked branch competes, `is_file` decides."""
        return list(islice(self._walk([self._root], arguments, (), is_file), limit))

    def _walk(self, schemas: list[Any], value: Any, location: Location, is_file: IsFile) -> Iterator[Slot]:
        if not any(map(self._is_promising, schemas)):  # a large argument beside a file costs nothing
            return
        options = branches(self._root, *schemas)
        marked = [branch for branch in options if is_marked(branch)]
        others = [branch for branch in options if not is_marked(branch) and branch.get("type") != "null"]
        if marked and location and value is not None and (not others or is_file(value)):
            yield Slot(location, value, marked[0])
        elif isinstance(value, dict) and others:
            fitting = others if len(others) == 1 else [branch for branch in others if _fits(branch, value)] or others
            for name, member in value.items():
                inner = [_member_schema(branch, name) for branch in fitting]
                yield from self._walk(inner, member, (*location, name), is_file)
        elif isinstance(value, list) and others:
            for index, item in enumerate(value):
                inner = [_item_schema(branch, index) for branch in others]
                yield from self._walk(inner, item, (*location, index), is_file)

    def _is_promising(self, schema: Any) -> bool:
        if id(schema) not in self._promising:
            self._promising[id(schema)] = _leads_to_marker(self._root, schema)
        return self._promising[id(schema)]


def find_slots(root: JSON, arguments: JSON, is_file: IsFile, limit: int | None = None) -> list[Slot]:
    return SlotFinder(root).find(arguments, is_file, limit)


def branches(root: JSON, *schemas: Any) -> list[JSON]:
    """The schemas that a value here may have to meet, each once, with references followed and unions opened."""
    found: list[JSON] = []
    seen: set[int] = set()
    stack = list(reversed(schemas))
    while stack:
        node = stack.pop()
        if not isinstance(node, dict) or id(node) in seen:
            continue
        seen.add(id(node))
        inner = [] if is_marked(node) else _alternatives(root, node)
        if not inner or "properties" in node or "items" in node:
            found.append(node)
        stack.extend(reversed(inner))
    return found


def is_marked(schema: Any) -> bool:
    return isinstance(schema, dict) and isinstance(schema.get(MARKER), dict)


def all_marked(schema: Any) -> Iterator[JSON]:
    if is_marked(schema):
        yield schema
    else:
        for child in schema.values() if isinstance(schema, dict) else _list(schema):
            yield from all_marked(child)


def rewrite_markers(schema: Any, rewrite: Callable[[JSON], JSON]) -> Any:
    """A copy of the schema in which each marked part is replaced."""
    if isinstance(schema, dict):
        if is_marked(schema):
            return rewrite(schema)
        return {keyword: rewrite_markers(child, rewrite) for keyword, child in schema.items()}
    if isinstance(schema, list):
        return [rewrite_markers(child, rewrite) for child in schema]
    return schema


def fill(arguments: JSON, slots: Sequence[Slot], values: Sequence[Any]) -> JSON:
    """A copy of the arguments with a new value in each slot."""
    filled = dict(arguments) if slots else arguments
    for slot, value in zip(slots, values, strict=True):
        container: Any = filled
        for step in slot.location[:-1]:
            container[step] = container[step].copy()
            container = container[step]
        container[slot.location[-1]] = value
    return filled


def _alternatives(root: JSON, node: JSON) -> list[Any]:
    inner = [branch for keyword in ("anyOf", "oneOf", "allOf") if keyword in node for branch in _list(node[keyword])]
    return [*inner, _resolve(root, node["$ref"])] if isinstance(node.get("$ref"), str) else inner


def _leads_to_marker(root: JSON, schema: Any) -> bool:
    seen: set[int] = set()
    stack = [schema]
    while stack:
        node = stack.pop()
        if isinstance(node, (dict, list)) and id(node) not in seen:
            if is_marked(node):
                return True
            seen.add(id(node))
            stack.extend(node.values() if isinstance(node, dict) else node)
            if isinstance(reference := _dict(node).get("$ref"), str):
                stack.append(_resolve(root, reference))
    return False


def _fits(schema: JSON, value: JSON) -> bool:
    """Enough to tell the models of a union apart: their required members and their constants."""
    properties = _dict(schema.get("properties"))
    has_required = all(name in value for name in _list(schema.get("required")) if isinstance(name, str))
    return has_required and all(_dict(properties.get(name)).get("const", item) == item for name, item in value.items())


def _member_schema(schema: JSON, name: str) -> Any:
    return _dict(schema.get("properties")).get(name, schema.get("additionalProperties"))


def _item_schema(schema: JSON, index: int) -> Any:
    prefix = _list(schema.get("prefixItems"))
    return prefix[index] if index < len(prefix) else schema.get("items")


def _resolve(root: JSON, reference: str) -> Any:
    document, _, pointer = reference.partition("#")
    node: Any = None if document else root
    for step in unquote(pointer).split("/")[1:]:
        members = {str(index): item for index, item in enumerate(node)} if isinstance(node, list) else _dict(node)
        node = members.get(step.replace("~1", "/").replace("~0", "~"))
    return node


def _dict(value: Any) -> JSON:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
