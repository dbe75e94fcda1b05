"""Signed and sealed values, which let any replica honour what another issued. No draft requires this form.

A token is `mcpf1.PAYLOAD.MAC`: compact JSON, and the first 16 bytes of HMAC-SHA-256 over the purpose, a
line feed and the encoded payload, both in unpadded base64url. Sealed state is `mcpf1s.` and an AES-256-GCM
nonce and ciphertext. Both keys come from the operator's secret by HKDF-SHA-256, with no salt and the
info `mcp-files sign` or `mcp-files seal`. The JSON escapes everything beyond ASCII.
"""

import hmac
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from mcp_files.protocol.encoding import from_base64url, to_base64url
from mcp_files.protocol.errors import Reason, Refusal
from mcp_files.protocol.files import FileInfo, digest_of
from mcp_files.protocol.media import UNKNOWN_TYPE

TOKEN_PREFIX = "mcpf1."
STATE_PREFIX = "mcpf1s."
URI_PREFIX = "mcp-file://files/"
NONCE_SIZE = 12

SHARED_KEY_HINT = "if the server has several instances, they need the same MCP_FILES_KEYS"

_COMPACT = json.JSONEncoder(separators=(",", ":"))


class Keyring:
    """The first secret signs and seals. All of them verify, so that keys can rotate."""

    def __init__(self, secrets: Sequence[bytes]) -> None:
        self._signers = [_derive(secret, b"mcp-files sign") for secret in secrets]
        self._sealers = [AESGCM(_derive(secret, b"mcp-files seal")) for secret in secrets]

    def sign(self, purpose: str, payload: Any) -> str:
        body = to_base64url(_dump(payload))
        return f"{TOKEN_PREFIX}{body}.{_mac(self._signers[0], purpose, body)}"

    def verify(self, purpose: str, token: str) -> Any:
        """The payload, or None unless one of our keys signed exactly this token for this purpose."""
        if not (token.isascii() and token.startswith(TOKEN_PREFIX)):
            return None
        body, _, mac = token.removeprefix(TOKEN_PREFIX).partition(".")
        if not any(hmac.compare_digest(mac, _mac(key, purpose, body)) for key in self._signers):
            return None
        return json.loads(from_base64url(body) or b"null")

    def seal(self, audience: str, payload: Any, nonce: bytes) -> str:
        return STATE_PREFIX + to_base64url(nonce + self._sealers[0].encrypt(nonce, _dump(payload), audience.encode()))

    def unseal(self, audience: str, text: str) -> Any:
        """The payload, or None unless one of our keys sealed exactly this text for this audience."""
        raw = from_base64url(text.removeprefix(STATE_PREFIX)) if text.startswith(STATE_PREFIX) else None
        if raw is None or len(raw) < NONCE_SIZE:
            return None
        for sealer in self._sealers:
            try:
                return json.loads(sealer.decrypt(raw[:NONCE_SIZE], raw[NONCE_SIZE:], audience.encode()))
            except InvalidTag:
                continue
        return None


@dataclass(frozen=True)
class Grant:
    """Permission to move one file. Signed, it is a target's or a link's whole authority."""

    id: str
    owner: str
    expires: int
    """The latest start of a transfer."""
    keep_until: int = 0
    """When the call or the file URI that waits for the bytes expires."""
    ceiling: int = 0
    size: int | None = None
    mime_type: str = UNKNOWN_TYPE
    digest: str | None = None
    name: str | None = None
    accept: tuple[str, ...] = ()
    tool: str | None = None
    call: str | None = None
    """Set when only that call may use the bytes; otherwise they get a file URI."""
    form: bool = False
    include: bool = False
    destination: str | None = None
    container: str | None = None

    @property
    def info(self) -> FileInfo:
        return FileInfo(self.name, self.mime_type, self.size, self.digest)

    def pack(self) -> list[Any]:
        """The fields in order, less the trailing defaults: people and models copy links, so short is kind."""
        values = list(_values_of(self))
        while values[-1] == _FIELDS[len(values) - 1].default:
            values.pop()
        return values

    @classmethod
    def unpack(cls, values: list[Any]) -> "Grant":
        members: list[Any] = [tuple(value) if isinstance(value, list) else value for value in values]
        return cls(*members)


_FIELDS = fields(Grant)
_values_of = attrgetter(*(member.name for member in _FIELDS))


def owner_id(principal: str | None) -> str:
    """An opaque stand-in for the principal; empty on a server without authentication."""
    return "" if principal is None else digest_of(b"mcp-files owner\n" + _dump(principal))[:22]


def read_grant(keys: Keyring, purpose: str, token: str) -> Grant:
    values = keys.verify(purpose, token)
    if values is None:
        raise Refusal(Reason.UNKNOWN, f"this server did not issue that target, or it was altered; {SHARED_KEY_HINT}")
    return Grant.unpack(values)


def file_uri(keys: Keyring, file_id: str, owner: str, expires: int) -> str:
    """The owner is signed but not carried, so to anyone else the URI is a forgery."""
    return URI_PREFIX + keys.sign(f"uri {owner}", [file_id, expires]).removeprefix(TOKEN_PREFIX)


def read_file_uri(keys: Keyring, uri: str, owner: str, now: float) -> tuple[str, int]:
    """The file's id and the URI's expiry."""
    token = TOKEN_PREFIX + uri.removeprefix(URI_PREFIX)
    values = keys.verify(f"uri {owner}", token) if uri.startswith(URI_PREFIX) else None
    if values is None:
        raise Refusal(Reason.UNKNOWN, f"this is not a file URI that this server issued to you; {SHARED_KEY_HINT}")
    file_id, expires = values
    if now >= expires:
        raise Refusal(Reason.EXPIRED, "the file URI has expired; upload the file again", status="expired")
    return file_id, expires


def _derive(secret: bytes, purpose: bytes) -> bytes:
    return HKDF(algorithm=SHA256(), length=32, salt=None, info=purpose).derive(secret)


def _mac(key: bytes, purpose: str, body: str) -> str:
    # `hmac.digest` would let go of the interpreter lock, and a busy server is slow to get it back.
    return to_base64url(hmac.new(key, f"{purpose}\n{body}".encode(), "sha256").digest()[:16])


def _dump(payload: Any) -> bytes:
    return _COMPACT.encode(payload).encode()
