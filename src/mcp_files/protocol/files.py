"""What is known about a file, in every dialect, and what a tool's parameter asks of it."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

from mcp_files.protocol import media
from mcp_files.protocol.encoding import from_base64url, to_base64url
from mcp_files.protocol.errors import JSON, Reason, Refusal

ALGORITHM = "sha-256"
MAX_NAME_LENGTH = 4096
MAX_TYPE_LENGTH = 255
MAX_SIZE = 2**53  # the largest whole number that every JSON parser keeps


@dataclass(frozen=True)
class FileInfo:
    """A file's metadata. It is the sender's claim until the bytes have been checked against it."""

    name: str | None = None
    mime_type: str = media.UNKNOWN_TYPE
    size: int | None = None
    digest: str | None = None
    """SHA-256 in unpadded base64url."""

    @classmethod
    def from_wire(cls, value: JSON) -> "FileInfo":
        """Read the members that `FileInput`, `FileValue` and download targets share. Null means absent."""
        name, mime_type, size = value.get("name"), value.get("mimeType"), value.get("size")
        _require(name is None or _is_text(name, MAX_NAME_LENGTH), "name must be a string, 4096 long at most")
        _require(mime_type is None or _is_text(mime_type, MAX_TYPE_LENGTH), "mimeType must be a media type")
        _require(size is None or is_size(size), "size must be a whole number of bytes, 0 or more")
        return cls(
            name=name,
            mime_type=media.well_formed(mime_type or ""),
            size=None if size is None else int(size),
            digest=_read_digest(value.get("digest")),
        )

    def to_wire(self) -> JSON:
        digest = self.digest and {"algorithm": ALGORITHM, "value": self.digest}
        return present({"name": self.name, "mimeType": self.mime_type, "size": self.size, "digest": digest})

    def check_bytes(self, size: int, digest: str | None) -> None:
        """Refuse bytes that are not the ones described."""
        if self.size is not None and size != self.size:
            message = f"{size} bytes arrived, but the declared size is {self.size}"
            raise Refusal(Reason.SIZE_MISMATCH, message, expectedSize=self.size, actualSize=size)
        if self.digest is not None and digest != self.digest:
            raise Refusal(Reason.DIGEST_MISMATCH, "the bytes do not match the declared SHA-256 digest")


@dataclass(frozen=True)
class Rule:
    """What one file parameter takes."""

    accept: tuple[str, ...] = ()
    max_size: int | None = None
    needs_digest: bool = False
    transfer_modes: tuple[str, ...] | None = None
    """SEP-2631 only: which of `inline` and `upload` a client may use. None leaves it the choice."""
    destination: str | None = None
    """The registered store that the bytes go to. It never appears on the wire."""

    def capped(self, max_size: int) -> "Rule":
        return replace(self, max_size=max_size if self.max_size is None else min(self.max_size, max_size))

    def check(self, info: FileInfo) -> None:
        """Every check that needs no bytes."""
        if self.max_size is not None and info.size is not None and info.size > self.max_size:
            raise too_large(self.max_size, info.size)
        media.candidates(self.accept, info.mime_type)

    def to_wire(self) -> JSON:
        return present({"accept": list(self.accept) or None, "maxSize": self.max_size})


@dataclass(frozen=True)
class Argument:
    """A file as a call names it: inline `data`, a file `uri`, or neither, while it has yet to be sent."""

    info: FileInfo
    id: str | None = None
    data: bytes | None = None
    uri: str | None = None

    @property
    def pending(self) -> bool:
        return self.data is None and self.uri is None


def digest_of(data: bytes) -> str:
    return to_base64url(hashlib.sha256(data).digest())


def too_large(max_size: int, size: int) -> Refusal:
    message = f"the file has {size} bytes or more, over the limit of {max_size}"
    return Refusal(Reason.TOO_LARGE, message, maxSize=max_size, actualSize=size)


def is_size(value: Any) -> bool:
    # JSON Schema counts 3.0 as an integer, and Python counts True as one.
    return type(value) in (int, float) and 0 <= value <= MAX_SIZE and value == int(value)


def present(members: JSON) -> JSON:
    return {name: value for name, value in members.items() if value is not None}


def _read_digest(digest: Any) -> str | None:
    if digest is None:
        return None
    _require(isinstance(digest, dict) and digest.get("algorithm") == ALGORITHM, "digest.algorithm must be 'sha-256'")
    value = digest.get("value")
    raw = from_base64url(value) if isinstance(value, str) else None
    _require(len(raw or b"") == 32, "digest.value must be 43 characters of unpadded base64url, not hex or plain base64")
    return str(value)


def _is_text(value: Any, limit: int) -> bool:
    return isinstance(value, str) and len(value) <= limit


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise Refusal(Reason.INVALID_FILE, message)
