"""The ready-made destination, for a backend with a plain HTTP API."""

import json
import re
import secrets
from collections.abc import AsyncIterator, Mapping
from typing import Any
from urllib.parse import quote

import httpx2

from mcp_files.protocol import media
from mcp_files.protocol.errors import Reason, Refusal
from mcp_files.protocol.multipart import envelope
from mcp_files.protocol.names import attachment, safe_name
from mcp_files.protocol.targets import Form
from mcp_files.storage.base import Blob, Store

MAX_ANSWER = 64 * 1024  # a receipt is kept in the ledger
GONE = (404, 410)
REASONS = {413: Reason.TOO_LARGE, 415: Reason.TYPE_NOT_ACCEPTED, 507: Reason.QUOTA}

_REQUEST = re.compile(r"[A-Z]+ https?://[^/?{}\s]+(/\S*)?")
_PLACEHOLDER = re.compile(r"\{(key|name|container|receipt(?:\.\w+)*)\}")


class HttpDestination(Store):
    """Each step is one request, written as `"METHOD URL"`.

    A URL may hold `{key}`, `{container}`, `{receipt.MEMBER}` from the JSON answer to `upload`, and in its query
    `{name}`. With `field` the file goes as that part of a form. With `forward_token` the caller's access token
    replaces `Authorization` whenever there is one.
    """

    def __init__(
        self,
        *,
        upload: str,
        discard: str,
        confirm: str | None = None,
        commit: str | None = None,
        field: str | None = None,
        headers: Mapping[str, str] | None = None,
        forward_token: bool = False,
        client: httpx2.AsyncClient | None = None,
    ) -> None:
        for step, request in {"upload": upload, "discard": discard, "confirm": confirm, "commit": commit}.items():
            if request is not None and (problem := _problem(request, step)):
                raise ValueError(f"HttpDestination's {step} {problem}")
        self._upload, self._discard, self._confirm, self._commit = upload, discard, confirm, commit
        self._field = field
        self._headers = httpx2.Headers(headers)
        self._forward_token = forward_token
        # max_uploads already limits the connections.
        self._client = client or httpx2.AsyncClient(timeout=60, limits=httpx2.Limits(max_connections=None))

    async def stage(self, blob: Blob, chunks: AsyncIterator[bytes]) -> Any:
        name, head, tail = safe_name(blob.info.name, blob.info.mime_type), b"", b""
        headers = {"Content-Type": blob.info.mime_type, "Content-Disposition": attachment(name)}
        if self._field:
            form = envelope(Form(self._field), blob.info, secrets.token_hex(20))
            headers, head, tail = {"Content-Type": form.content_type}, form.head, form.tail
        if blob.info.size is not None:
            headers["Content-Length"] = str(len(head) + blob.info.size + len(tail))

        async def body() -> AsyncIterator[bytes]:
            yield head
            async for chunk in chunks:
                yield chunk
            yield tail

        return await self.request(_fill(self._upload, blob), blob.token, headers=headers, content=body())

    async def confirm(self, blob: Blob) -> Blob | None:
        if self._confirm and not await self.try_request(_fill(self._confirm, blob), blob.token):
            return None
        return blob

    async def commit(self, blob: Blob) -> Any:
        answer = await self.request(_fill(self._commit, blob), blob.token) if self._commit else None
        return blob.receipt if answer is None else answer

    async def discard(self, blob: Blob) -> None:
        # Without a receipt the backend never answered, so it gave no name by which to ask.
        if blob.receipt is not None or "{receipt" not in self._discard:
            await self.try_request(_fill(self._discard, blob), blob.token)

    async def request(
        self, request: str, token: str | None, *, headers: Mapping[str, str] | None = None, **options: Any
    ) -> Any:
        """Send `"METHOD URL"` with httpx's options. The answer is JSON, text, or None if it is empty.

        The client is told only the status of a failure, since the backend's words may not be meant for it.
        """
        sent = self._headers.copy()
        sent.update(headers)
        if token and self._forward_token:
            sent["Authorization"] = f"Bearer {token}"
        method, url = request.split(" ", 1)
        async with self._client.stream(method, url, headers=sent, follow_redirects=False, **options) as response:
            status = response.status_code
            if status in REASONS or (response.is_client_error and status not in (408, 429)):
                message = f"the file's destination refused it, with HTTP {status}"
                raise Refusal(REASONS.get(status, Reason.REJECTED), message, destinationStatus=status)
            if not response.is_success:
                raise OSError(f"the destination answered HTTP {status}")
            return await _read_answer(response)

    async def try_request(self, request: str, token: str | None) -> bool:
        """`request`, for what may be gone: False if it is."""
        try:
            await self.request(request, token)
        except Refusal as refusal:
            if refusal.details["destinationStatus"] in GONE:
                return False
            raise
        return True


def _problem(request: str, step: str) -> str | None:
    if not _REQUEST.fullmatch(request):
        return "must be a method and a URL with a fixed host, such as 'PUT https://api.example.com/files/{key}'"
    if "{" in _PLACEHOLDER.sub("", request) or (step == "upload" and "{receipt" in request):
        return "may hold only {key}, {name}, {container} and, after the upload, {receipt.MEMBER}"
    if "{name}" in request.partition("?")[0]:
        return "has {name} in its path, which would let a client choose where the bytes go; put it in the query"
    return None


def _fill(request: str, blob: Blob) -> str:
    name = safe_name(blob.info.name, blob.info.mime_type)

    def value_of(placeholder: re.Match[str]) -> str:
        value: Any = {"key": blob.key, "name": name, "container": blob.container, "receipt": blob.receipt}
        for member in placeholder[1].split("."):
            value = value.get(member) if isinstance(value, dict) else None
        if not isinstance(value, str | int) or value in ("", ".", ".."):  # each would name another resource
            raise LookupError(f"the destination gave no usable value for {placeholder[0]}")
        return quote(str(value), safe="")

    return _PLACEHOLDER.sub(value_of, request)


async def _read_answer(response: httpx2.Response) -> Any:
    body = b""
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) > MAX_ANSWER:
            raise OSError(f"the destination's answer is over {MAX_ANSWER} bytes")
    if not body:
        return None
    is_json = media.essence(response.headers.get("content-type", "")).endswith("json")
    return json.loads(body) if is_json else body.decode(errors="replace")
