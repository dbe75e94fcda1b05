"""An upload's body, from the socket to checked batches of the file's bytes."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace

from starlette.requests import Request
from starlette.types import Message

from mcp_files.protocol import media
from mcp_files.protocol.encoding import to_base64url
from mcp_files.protocol.errors import Reason, Refusal
from mcp_files.protocol.files import MAX_NAME_LENGTH, MAX_TYPE_LENGTH, FileInfo, too_large
from mcp_files.protocol.multipart import MAX_OVERHEAD, FormReader
from mcp_files.protocol.tokens import Grant
from mcp_files.storage.threads import CHUNK_SIZE, in_thread

STALL_SLACK = 0.05  # seconds; setting the timer anew for each piece would slow an upload by a tenth


class Body:
    """The file within a request: the whole of a PUT, or one part of a POST."""

    def __init__(self, request: Request, grant: Grant, stall_timeout: float) -> None:
        self._request = request
        self._grant = grant
        self._stall_timeout = stall_timeout
        self.size = 0
        """Of the file, so far."""
        self.exhausted = False
        self._form: FormReader | None = None

    def check_headers(self) -> None:
        """Refuse what the headers alone rule out, before any byte is read."""
        headers, grant = self._request.headers, self._grant
        if headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(Reason.ENCODED_BODY, "the body has a Content-Encoding; send the file's plain bytes")
        if "content-range" in headers:
            raise Refusal(Reason.INVALID_BODY, "an upload cannot be sent in ranges; send the whole file at once")
        if self._request.method == "POST":
            self._form = FormReader(headers.get("content-type", ""))
        if (length := self.length) is None:
            return
        if (at_least := length - (MAX_OVERHEAD if self._form else 0)) > grant.ceiling:
            raise too_large(grant.ceiling, at_least)
        if grant.size is not None and length < grant.size:
            replace(grant.info, digest=None).check_bytes(length, None)

    @property
    def length(self) -> int | None:
        """The most that the file can hold, if the request says."""
        length = self._request.headers.get("content-length", "")
        return int(length) if length.isdecimal() and "transfer-encoding" not in self._request.headers else None

    def describe(self, head: bytes) -> FileInfo:
        """The file's metadata, given its first bytes. What was declared wins; only a link has to ask the request."""
        info, accept = self._grant.info, self._grant.accept
        if self._grant.tool is not None:
            name = self._form.name if self._form else self._request.query_params.get("name")
            mime_type = self._form.mime_type if self._form else self._request.headers.get("content-type")
            name = name[-MAX_NAME_LENGTH:] if name else None
            info = FileInfo(name, _likeliest_type(mime_type or "", name, accept))
        return replace(info, mime_type=media.judge(accept, info.mime_type, head[: media.HEAD_SIZE]))

    async def fill(self, pieces: list[bytes], wanted: Callable[[], int]) -> list[bytes]:
        """Add the file's next pieces, none empty, until the list holds as many bytes as are wanted by then."""
        start, clock = self.size - sum(map(len, pieces)), asyncio.get_running_loop().time
        try:
            async with asyncio.timeout(None) as stall:
                while self.size - start < wanted() and not self.exhausted:
                    if (due := clock() + self._stall_timeout) > (stall.when() or 0):
                        stall.reschedule(due + STALL_SLACK)
                    pieces += self._unwrap(await self._request.receive())
        except TimeoutError:
            self.exhausted = True
            problem = f"no bytes came for {self._stall_timeout:g} seconds, the limit (stall_timeout)"
            raise Refusal(Reason.STALLED, problem) from None
        return pieces

    def _unwrap(self, message: Message) -> Iterator[bytes]:
        self.exhausted = not message.get("more_body")
        if message["type"] == "http.disconnect":
            raise Refusal(Reason.INVALID_BODY, "the connection closed before the whole file had arrived")
        data = message.get("body", b"")
        for piece in filter(None, self._form.feed(data) if self._form else (data,)):
            self.size += len(piece)
            if self.size > self._grant.ceiling:
                raise too_large(self._grant.ceiling, self.size)
            yield piece
        if self._form and self.exhausted:
            self._form.finish()


async def checked(body: Body, declared: FileInfo, batch_size: Callable[[], int]) -> AsyncIterator[bytes]:
    """Batches of the file's bytes, at least one. The last is held back until the size and digest have checked out.

    A thread hop for each piece that a server hands over would cost more than the work itself.
    """
    hasher = hashlib.sha256() if declared.digest else None
    hashing: asyncio.Future[None] | None = None
    batch = await body.fill([], lambda: min(batch_size(), CHUNK_SIZE))  # a refusal of the type waits for this one
    while following := await body.fill([], lambda: 1):
        chunk, batch = b"".join(batch), following
        if hashing:
            await hashing
        hashing = in_thread(hasher.update, chunk) if hasher else None  # runs while the next batch arrives
        yield chunk
        await body.fill(batch, batch_size)
    chunk = b"".join(batch)
    if hashing:
        await hashing
    if hasher:
        await in_thread(hasher.update, chunk)
    declared.check_bytes(body.size, to_base64url(hasher.digest()) if hasher else None)
    yield chunk


async def digest_chunks(chunks: AsyncIterator[bytes]) -> str:
    hasher = hashlib.sha256()
    async for chunk in chunks:
        await in_thread(hasher.update, chunk)
    return to_base64url(hasher.digest())


def _likeliest_type(sent: str, name: str | None, accept: tuple[str, ...]) -> str:
    """Browsers and curl guess: Windows calls a CSV file a spreadsheet, and curl calls any data a form."""
    named = media.type_of(name)
    vague = (media.UNKNOWN_TYPE, "application/x-www-form-urlencoded")
    if len(sent) > MAX_TYPE_LENGTH or not media.is_media_type(sent) or media.essence(sent) in vague:
        return named
    if (media.essence(sent), named) == ("application/vnd.ms-excel", "text/csv"):
        return named
    return named if media.matches(accept, named) and not media.matches(accept, sent) else sent
