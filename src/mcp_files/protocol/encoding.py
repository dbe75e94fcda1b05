"""Bytes as text: base64 for inline files, base64url for digests and tokens, and `data:` URIs."""

import base64
import re
from urllib.parse import quote, unquote, unquote_to_bytes

import pybase64  # for inline files, on which the standard library is twenty times slower

from mcp_files.protocol.errors import Reason, Refusal


def to_base64(data: bytes) -> str:
    return pybase64.b64encode_as_string(data)


def from_base64(text: str) -> bytes:
    """Standard alphabet, padded, unwrapped. A lenient decoder would turn a typo into other bytes."""
    try:
        return pybase64.b64decode(text, validate=True)
    except ValueError:
        raise Refusal(Reason.INVALID_FILE, "the data is not standard, padded base64 (RFC 4648, section 4)") from None


def to_base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode("ascii").rstrip("=")


def from_base64url(text: str) -> bytes | None:
    """The bytes of which `text` is the one unpadded spelling, if any."""
    try:
        data = base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))
    except ValueError:
        return None
    return data if to_base64url(data) == text else None


def is_data_uri(text: str) -> bool:
    return text[:5].lower() == "data:"


def to_data_uri(mime_type: str, data: bytes) -> str:
    compact = re.sub(r";\s+", ";", mime_type)
    return f"data:{quote(compact, safe='/;=+')};base64,{to_base64(data)}"


def from_data_uri(uri: str) -> tuple[str, bytes]:
    """The media type and bytes of an RFC 2397 URI, in either of its encodings."""
    header, comma, payload = uri[len("data:") :].partition(",")
    if not comma:
        raise Refusal(Reason.INVALID_FILE, "the data: URI has no comma before its data")
    if header.lower().endswith(";base64"):
        header, data = header[: -len(";base64")], from_base64(unquote(payload))
    elif re.search(r"[\ud800-\udfff]", payload):
        raise Refusal(Reason.INVALID_FILE, "the data: URI holds half of a surrogate pair, which is no character")
    else:
        data = unquote_to_bytes(payload)
    if not header or header.startswith(";"):
        header = "text/plain" + header
    return unquote(header), data
