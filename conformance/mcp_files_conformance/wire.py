"""The names, codes and encodings of the wire, for the server's side of the suite and the client's alike."""

import base64
import hashlib
from collections.abc import Iterator

from .model import Json

MODERN = "2026-07-28"
LEGACY = "2025-11-25"

EXTENSION = "io.modelcontextprotocol/files"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
MARKER = "x-mcp-file"

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
MISSING_CAPABILITY = -32021

Location = tuple[str | int, ...]


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def digest_of(data: bytes) -> Json:
    return {"algorithm": "sha-256", "value": base64url(hashlib.sha256(data).digest())}


def walk(value: object, at: Location = ()) -> Iterator[tuple[Location, Json]]:
    """Every object within a JSON value and where it is, outermost first."""
    if isinstance(value, dict):
        yield at, value
        for key, member in value.items():
            yield from walk(member, (*at, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk(item, (*at, index))


def objects_in(value: object) -> list[Json]:
    return [found for _, found in walk(value)]
