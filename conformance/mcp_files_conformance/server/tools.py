"""Finds the file arguments in a tool's schema, and fills in the other arguments."""

import copy
import json
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import unquote

from ..http import Headers
from ..model import CouldNotTest, Json, dig
from ..wire import MARKER
from .transports import header_value

MADE_UP_TEXT = "conformance"
MAX_SCHEMAS = 2000
MAX_DEPTH = 8
MAX_FILLED = 64
FORMATS = {
    "date": "2026-01-01",
    "date-time": "2026-01-01T00:00:00Z",
    "email": "nobody@example.invalid",
    "time": "00:00:00Z",
    "uri": "https://example.invalid/",
    "uuid": str(uuid.UUID(int=0, version=4)),
}

Location = tuple[str | int, ...]
"""The way to a value in the arguments: members' names, and indexes of arrays."""


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def whole_number(value: Any) -> int | None:
    """A peer's count or size, if that is what it is."""
    return int(value) if type(value) in (int, float) and 0 <= value < 2**63 else None


@dataclass(frozen=True)
class FileArgument:
    """A place that `x-mcp-file` marks."""

    location: Location
    schema: Json
    """With references followed and `allOf` merged."""
    required: bool = True
    array: Json | None = None
    """The schema of the array whose items these are."""

    @property
    def marker(self) -> Json:
        return _object(self.schema.get(MARKER))

    @property
    def accept(self) -> list[str]:
        return [entry for entry in _list(self.marker.get("accept")) if isinstance(entry, str)]

    @property
    def max_size(self) -> int | None:
        return whole_number(self.marker.get("maxSize"))

    @property
    def is_string(self) -> bool:
        return self.schema.get("type") == "string"

    @property
    def required_members(self) -> list[Any]:
        return _list(self.schema.get("required"))

    @property
    def requires_digest(self) -> bool:
        return "digest" in self.required_members

    def items(self) -> Iterator["FileArgument"]:
        """Itself, or the first places of its array."""
        if self.array is None:
            yield self
            return
        fewest = whole_number(self.array.get("minItems")) or 1
        for index in range(min(whole_number(self.array.get("maxItems")) or MAX_FILLED, MAX_FILLED)):
            yield FileArgument((*self.location[:-1], index), self.schema, self.required and index < fewest)


@dataclass(frozen=True)
class Tool:
    definition: Json

    @property
    def name(self) -> str:
        return str(self.definition.get("name"))

    @property
    def schema(self) -> Json:
        return _object(self.definition.get("inputSchema"))

    @property
    def properties(self) -> Json:
        return _object(self.resolve(self.schema).get("properties"))

    @property
    def is_safe_to_repeat(self) -> bool:
        return any(dig(self.definition, "annotations", hint) is True for hint in ("idempotentHint", "readOnlyHint"))

    @cached_property
    def files(self) -> list[FileArgument]:
        """The file arguments, required ones first."""
        found = {each.location: each for each in self.branches if MARKER in each.schema}
        return sorted((each for each in found.values() if each.location), key=lambda each: not each.required)

    def places(self, count: int = 1) -> list[FileArgument]:
        """Places for that many files, as far as there are any, and for as many more as the schema requires."""
        places = sorted((item for each in self.files for item in each.items()), key=lambda each: not each.required)
        return places[: max(count, sum(each.required for each in places))]

    def arguments(self, files: Sequence[tuple[FileArgument, Any]] = (), given: Mapping[str, str] = {}) -> Json:
        """A call's arguments: the files' values, the values given as text, and something for all else required."""
        arguments = _object(_Examples(self).of(self.schema, (), given))
        for name, text in given.items():
            if name in self.properties:
                arguments[name] = self._typed(text, self.properties[name])
        for place, value in files:
            self._place(arguments, self.schema, place.location, value)
        return arguments

    def parameter_headers(self, arguments: Json) -> Headers:
        """The headers that `x-mcp-header` asks for."""
        mirrored = [each for each in self.branches if "x-mcp-header" in each.schema]
        values = {each.schema["x-mcp-header"]: dig(arguments, *each.location) for each in mirrored}
        return [(f"Mcp-Param-{name}", header_value(value)) for name, value in values.items() if value is not None]

    def resolve(self, schema: Any) -> Json:
        """The schema with its local `$ref` and its `allOf` merged in."""
        merged: Json = {}
        pending = [schema]
        for part in islice(pending, MAX_FILLED):  # It grows on the way; the bound ends a circle of references.
            part = _object(part)
            if isinstance(reference := part.get("$ref"), str) and reference.startswith("#"):
                steps = [unquote(step).replace("~1", "/").replace("~0", "~") for step in reference.split("/")[1:]]
                pending.append(dig(self.schema, *(int(step) if step.isdecimal() else step for step in steps)))
            pending += _list(part.get("allOf"))
            joined = {
                "properties": _object(merged.get("properties")) | _object(part.get("properties")),
                "required": _list(merged.get("required")) + _list(part.get("required")),
            }
            merged = part | merged | {name: value for name, value in joined.items() if value}
        return {name: value for name, value in merged.items() if name not in ("$ref", "allOf")}

    @cached_property
    def branches(self) -> list[FileArgument]:
        """Every place in the arguments, marked or not, once for each branch of its schema. The outermost first."""
        found = []
        pending = [FileArgument((), self.schema)]
        for place in islice(pending, MAX_SCHEMAS):  # It grows on the way; the bound ends a circle of references.
            schema = self.resolve(place.schema)
            found.append(replace(place, schema=schema))
            if (MARKER in schema and place.location) or len(place.location) > MAX_DEPTH:
                continue
            pending += [replace(place, schema=branch) for branch in _branches(schema)]
            for name, member in _object(schema.get("properties")).items():
                required = place.required and name in _list(schema.get("required"))
                pending.append(FileArgument((*place.location, name), member, required))
            if "items" in schema and place.location:
                pending.append(FileArgument((*place.location, 0), schema["items"], place.required, schema))
        return found

    def _place(self, container: Any, schema: Any, location: Location, value: Any) -> None:
        key, rest = location[0], location[1:]
        schema = self.resolve(schema)
        schemas = [schema, *map(self.resolve, _branches(schema))]
        inner: Any = next(
            filter(None, (dig(s, "items") if key == 0 else dig(s, "properties", key) for s in schemas)), {}
        )
        if isinstance(key, int):
            container += [None] * (key + 1 - len(container))
        if not rest:
            container[key] = value
            return
        kind = list if isinstance(rest[0], int) else dict
        if not isinstance(dig(container, key), kind):
            container[key] = [] if kind is list else _object(_Examples(self).of(inner, (key,)))
        self._place(container[key], inner, rest, value)

    def _typed(self, text: str, schema: Any) -> Any:
        schema = self.resolve(schema)
        if any("string" in _types(self.resolve(each)) for each in [schema, *_branches(schema)]):
            return text
        try:
            return json.loads(text)
        except ValueError:
            return text


class _Examples:
    """Makes up values that a tool's schemas admit, within a bound on the work."""

    def __init__(self, tool: Tool) -> None:
        self._tool = tool
        self._made = 0

    def of(self, schema: Any, location: Location, leaving: Collection[str] = ()) -> Any:
        """None for a file."""
        self._made += 1
        if self._made > MAX_SCHEMAS or len(location) > MAX_DEPTH:
            return None
        schema = self._tool.resolve(schema)
        if MARKER in schema and location:
            return None
        for candidates in ([schema.get("const")], [schema.get("default")], schema.get("enum"), schema.get("examples")):
            if dig(candidates, 0) is not None:
                return copy.deepcopy(dig(candidates, 0))
        if location and (branches := _branches(schema)):
            not_null = [each for each in branches if dig(each, "type") != "null"]
            return self.of(dig(not_null, 0), (*location, 0))
        match dig(_types(schema), 0) or ("object" if "properties" in schema or not location else "string"):
            case "object":
                names = [name for name in _list(schema.get("required")) if isinstance(name, str)]
                wanted = [name for name in names if name not in leaving]
                return {name: self.of(dig(schema, "properties", name), (*location, name)) for name in wanted}
            case "array":
                count = min(whole_number(schema.get("minItems")) or 0, MAX_FILLED)
                return [self.of(schema.get("items"), (*location, 0)) for _ in range(count)]
            case "integer" | "number":
                above = whole_number(schema.get("exclusiveMinimum"))
                least = whole_number(schema.get("minimum")) or (1 if above is None else above + 1)
                most = whole_number(schema.get("maximum"))
                return least if most is None else min(least, most)
            case "boolean":
                return True
        if "pattern" in schema and location:
            raise CouldNotTest(f"{self._tool.name} wants a value that fits a pattern: add --arg {location[0]}=VALUE")
        text = FORMATS.get(str(schema.get("format")), MADE_UP_TEXT)
        length = min(whole_number(schema.get("minLength")) or 0, 4096)
        return text.ljust(length, "x")[: whole_number(schema.get("maxLength"))]


def _branches(schema: Json) -> list[Any]:
    return _list(schema.get("anyOf")) + _list(schema.get("oneOf"))


def _types(schema: Json) -> list[Any]:
    types = schema.get("type")
    return [each for each in (types if isinstance(types, list) else [types]) if each not in (None, "null")]
