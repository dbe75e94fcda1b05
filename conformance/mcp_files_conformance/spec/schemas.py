"""Validates wire values against the shapes in `spec/schemas/`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from ..model import EARLIER, MERGED, SEP, dig
from ..wire import CAPABILITIES, EXTENSION, MARKER, MISSING_CAPABILITY, Location, walk
from .catalogue import DATA

DECLARED = ("params", "_meta", CAPABILITIES)
SEP_METHODS = {"files/authorizeUpload": "AuthorizeUpload", "files/authorizeDownload": "AuthorizeDownload"}


@dataclass(frozen=True)
class Mismatch:
    """One way in which a value differs from its shape. It never quotes the value, which may be a secret."""

    shape: str
    path: Location
    problem: str
    requirement: str | None

    def __str__(self) -> str:
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path).lstrip(".")
        return f"{self.shape}: {place or 'the value'} {self.problem}"


def validate(dialect: str, shape: str, value: object, at: Location = ()) -> list[Mismatch]:
    """How `value` differs from one entry of the dialect's `$defs`. `at` is where it sits in its message."""
    requirement = shapes(dialect)[shape].get("x-requirement")
    mismatches = (
        Mismatch(shape, (*at, *error.absolute_path), _problem(error), requirement)
        for error in _validator(dialect, shape).iter_errors(value)
    )
    return list(dict.fromkeys(mismatches))


def validate_message(dialect: str, message: object, method: str | None = None) -> list[Mismatch]:
    """Validate each part of a JSON-RPC message that the dialect defines. For a response, name the request's method.

    File arguments are not among those parts, since only the tool's schema says where they are.
    """
    return [
        mismatch
        for shape, path in parts(dialect, message, method)
        for mismatch in validate(dialect, shape, dig(message, *path), path)
    ]


def parts(dialect: str, message: object, method: str | None = None) -> Iterator[tuple[str, Location]]:
    """The shape and the place of each such part. A dialect without schemas has none."""
    candidates = {MERGED: _merged_parts, EARLIER: _earlier_parts, SEP: _sep_parts}.get(dialect)
    if candidates:
        found = [*candidates(message, method or dig(message, "method")), *_markers(message)]
        yield from ((shape, path) for shape, path in found if dig(message, *path) is not None)


@cache
def shapes(dialect: str) -> dict[str, Any]:
    definitions: dict[str, Any] = json.loads((DATA / "schemas" / f"{dialect}.json").read_bytes())["$defs"]
    return definitions


@cache
def _validator(dialect: str, shape: str) -> Draft202012Validator:
    return Draft202012Validator({"$ref": f"#/$defs/{shape}", "$defs": shapes(dialect)})


def _settings() -> Iterator[tuple[str, Location]]:
    yield "ClientSettings", (*DECLARED, "extensions", EXTENSION)
    yield "ServerSettings", ("result", "capabilities", "extensions", EXTENSION)


def _merged_parts(message: object, method: object) -> Iterator[tuple[str, Location]]:
    yield from _settings()
    yield "ResultFilesMeta", ("result", "_meta", EXTENSION)
    if dig(message, "result", "resultType") == "upload_required":
        yield "UploadRequiredResult", ("result",)
    if dig(message, "error", "code") == MISSING_CAPABILITY:
        yield "MissingCapabilityError", ("error",)


def _earlier_parts(message: object, method: object) -> Iterator[tuple[str, Location]]:
    yield from _settings()
    yield "UploadOutcomes", ("params", "inputResponses", "uploads")
    if dig(message, "result", "inputRequests", "uploads") is not None:
        yield "UploadRequiredResult", ("result",)
    for path, block in _items(message, "result", "content"):
        if dig(block, "_meta", EXTENSION) is not None:
            yield "DownloadLink", path


def _sep_parts(message: object, method: object) -> Iterator[tuple[str, Location]]:
    yield "FilesCapability", (*DECLARED, "files")
    yield "FilesCapability", ("params", "capabilities", "files")
    if name := SEP_METHODS.get(str(method)):
        yield f"{name}Params", ("params",)
        yield f"{name}Result", ("result",)
    for path, block in _items(message, "result", "content"):
        if dig(block, "type") == "file":
            yield "FileContent", path
    for path, contents in _items(message, "result", "contents"):
        if dig(contents, "content") is not None:
            yield "FileResourceContents", path


def _markers(message: object) -> Iterator[tuple[str, Location]]:
    for tool_path, tool in _items(message, "result", "tools"):
        for path, schema in walk(dig(tool, "inputSchema"), (*tool_path, "inputSchema")):
            if MARKER in schema and path[-1] != "properties":
                yield "FileInputDescriptor", (*path, MARKER)


def _items(message: object, *path: str) -> Iterator[tuple[Location, object]]:
    items = dig(message, *path)
    if isinstance(items, list):
        for index, item in enumerate(items):
            yield (*path, index), item


def _problem(error: ValidationError) -> str:
    """The library's own messages quote the value, so these are ours."""
    wanted: Any = error.validator_value
    match error.validator:
        case "required":
            present: Any = error.instance
            return "lacks " + ", ".join(f"`{name}`" for name in wanted if name not in present)
        case "type" if wanted == "null":
            return "is not a defined member"
        case "type":
            return "should be of type " + (wanted if isinstance(wanted, str) else " or ".join(wanted))
        case "oneOf":
            return "should have exactly one of " + " and ".join(branch["title"] for branch in wanted)
        case "pattern":
            return f"should be {dig(error.schema, 'title')}"
        case "const":
            return f"should be {json.dumps(wanted)}"
        case "contains":
            return f"should list {json.dumps(wanted['const'])}"
    return f"does not meet {json.dumps({error.validator: wanted})}"
