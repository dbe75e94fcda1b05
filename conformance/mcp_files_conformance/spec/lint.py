"""Validates a text's JSON examples against our schemas."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from ..model import EARLIER, MERGED, SEP, dig
from ..wire import EXTENSION, MARKER, Location, walk
from .schemas import parts, validate
from .statements import first_line, parse


@dataclass(frozen=True)
class Example:
    line: int
    shapes: tuple[str, ...]
    """What it was validated as. Empty if it holds nothing that the dialect defines."""
    problems: tuple[tuple[int, str], ...]
    """Each with its line in the document."""


def lint(markdown: str, dialect: str) -> list[Example]:
    fences = (node for node in parse(markdown).walk() if node.type == "fence")
    return [
        _example(fence.content, first_line(fence) + 1, dialect)
        for fence in fences
        if fence.info.casefold().split()[:1] == ["json"]
    ]


def _example(source: str, line: int, dialect: str) -> Example:
    try:
        value = json.loads(source)
        found = _shapes(dialect, value)
    except json.JSONDecodeError as error:
        return Example(line, (), ((line + error.lineno - 1, f"not JSON: {error.msg}"),))
    except (RecursionError, ValueError):
        return Example(line, (), ((line, "the JSON is nested too deeply, or has too long a number"),))
    mismatches = {
        (mismatch.path, mismatch.problem): mismatch
        for path, shape in found.items()
        for mismatch in validate(dialect, shape, dig(value, *path), path)
    }
    problems = ((line + _line_of(source, mismatch.path), str(mismatch)) for mismatch in mismatches.values())
    return Example(line, tuple(dict.fromkeys(found.values())), tuple(sorted(problems)))


def _shapes(dialect: str, example: object) -> dict[Location, str]:
    """Examples are often fragments of messages, so what has no fixed place is recognised by its members."""
    if dialect == SEP and isinstance(example, str):
        return {(): "FileInputValue"}
    found = {path: shape for shape, path in parts(dialect, example)}
    for path, value in walk(example):
        is_covered = any(path[:length] in found for length in range(len(path) + 1))
        if not is_covered and path[-1:] != ("properties",):
            shape = "MarkedSchema" if MARKER in value else next(RECOGNISERS[dialect](path, value), None)
            found |= {path: shape} if shape else {}
    return found


def _draft_shapes(path: Location, value: dict[str, Any]) -> Iterator[str]:
    if path[-2:] == ("extensions", EXTENSION):
        yield "ServerSettings" if "capabilities" in path else "ClientSettings"
    if "fileId" in value and "arguments" not in path:
        yield "UploadTarget"
    if "credentials" in value and "arguments" not in path:
        yield "DownloadTarget"
    if len(value.keys() & {"id", "mimeType", "size"}) > 1 and "uri" not in value:
        yield "FileInput"


def _merged_shapes(path: Location, value: dict[str, Any]) -> Iterator[str]:
    if value.get("resultType") == "upload_required" or ("uploads" in value and "arguments" not in path):
        yield "UploadRequiredResult"
    if path[-2:] == ("_meta", EXTENSION):
        yield "ResultFilesMeta"
    yield from _draft_shapes(path, value)


def _earlier_shapes(path: Location, value: dict[str, Any]) -> Iterator[str]:
    if dig(value, "inputRequests", "uploads") is not None:
        yield "UploadRequiredResult"
    if path[-2:] == ("inputResponses", "uploads"):
        yield "UploadOutcomes"
    if dig(value, "_meta", EXTENSION) is not None:
        yield "DownloadLink"
    yield from _draft_shapes(path, value)


def _sep_shapes(path: Location, value: dict[str, Any]) -> Iterator[str]:
    if path[-2:] == ("capabilities", "files"):
        yield "FilesCapability"
    if "upload" in value:
        yield "AuthorizeUploadResult"
    if "download" in value:
        yield "AuthorizeDownloadResult"
    if value.get("type") == "file":
        yield "FileContent"
    if "uri" in value:
        yield "FileResourceContents" if "content" in value else "FileValue"
    if "transport" in value:
        yield "FileTransferDescriptor"


RECOGNISERS = {MERGED: _merged_shapes, EARLIER: _earlier_shapes, SEP: _sep_shapes}


def _line_of(source: str, path: Location) -> int:
    """The line, counted from 0, on which the value at `path` begins. JSON is YAML, whose parser keeps positions."""
    try:
        node: Any = yaml.compose(source.expandtabs(), yaml.SafeLoader)
    except yaml.YAMLError:
        return 0
    for key in path:
        node = node.value[key] if isinstance(key, int) else {name.value: child for name, child in node.value}.get(key)
        if node is None:
            return 0
    return int(node.start_mark.line)
