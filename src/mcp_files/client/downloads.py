"""One target's bytes to one new file: bounded, decoded, resumed, and given its name only once it is verified."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import anyio
import httpcore2

from mcp_files.client.errors import Failure
from mcp_files.client.http import Http, Route, header
from mcp_files.client.policy import Transfer
from mcp_files.client.sockets import describe
from mcp_files.client.threads import CHUNK_SIZE, in_thread
from mcp_files.disk import publish, scratch_file
from mcp_files.protocol.encoding import to_base64url
from mcp_files.protocol.errors import Refusal
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.names import safe_name

GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
INFLATE_STEP = 32 * 1024


async def fetch(http: Http, route: Route, info: FileInfo, directory: Path, limit: int) -> Path:
    if info.size is not None and info.size > limit:
        raise _over_limit(limit)
    route.check_fresh()
    cleanup = ExitStack()

    def prepare() -> tuple[Path, IO[bytes]]:
        scratch = cleanup.enter_context(scratch_file(directory))
        return scratch, cleanup.enter_context(scratch.open("wb"))

    def finish() -> Path:
        file.close()
        return publish(scratch, safe_name(info.name, info.mime_type))

    try:
        scratch, file = await in_thread(prepare)
        await http.attempt(_Download(http, route, info, file, limit).attempt)
        return await in_thread(finish)
    except OSError as error:
        raise Failure(f"it could not be saved in {directory}: {describe(error)}") from None
    finally:
        with anyio.CancelScope(shield=True):
            await in_thread(cleanup.close)


class _Download:
    """What one attempt leaves for the next to carry on from."""

    def __init__(self, http: Http, route: Route, info: FileInfo, file: IO[bytes], limit: int) -> None:
        self._http = http
        self._route = route
        self._info = info
        self._file = file
        self._limit = limit if info.size is None else info.size
        self._transfer = Transfer("download", info, route.host)
        self._lists_range = any(name.lower() in ("range", "if-range") for name in route.headers)
        self._etag: str | None = None
        self._received = 0
        """Bytes as sent, which is what a range counts."""

    def attempt(self) -> None:
        resume = {"Range": f"bytes={self._received}-", "If-Range": self._etag} if self._etag and self._received else {}
        with self._route.request(resume) as response:
            if response.status == 206 and resume:
                self._check_continues(response)
            elif response.status == 200 or (response.status == 206 and self._lists_range):
                self._start_over(response)
            else:
                raise self._route.refusal(response)
            for chunk in response.iter_stream():
                self._take(chunk)
        if self._decoder and not self._decoder.eof:
            raise Failure("its compressed bytes stop short")
        try:
            self._info.check_bytes(self._transfer.done, to_base64url(self._digest.digest()))
        except Refusal as refusal:
            raise Failure(refusal.message) from None

    def _start_over(self, response: httpcore2.Response) -> None:
        encoding = header(response, "content-encoding").lower()
        if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
            raise Failure("its Content-Encoding is neither gzip nor deflate")
        self._decoder = None if encoding in ("", "identity") else zlib.decompressobj(GZIP_OR_ZLIB)
        # Only a strong validator promises that two responses are parts of the same bytes.
        etag = header(response, "etag")
        self._etag = etag if etag.startswith('"') and not self._lists_range else None
        self._digest = hashlib.sha256()
        if self._received:
            self._file.seek(0)
            self._file.truncate()
        self._received = 0
        self._http.report(self._transfer, 0)

    def _check_continues(self, response: httpcore2.Response) -> None:
        right_place = re.match(rf"bytes {self._received}-", header(response, "content-range"), re.IGNORECASE)
        if not right_place or header(response, "etag") not in ("", self._etag):
            self._etag = None
            raise Failure(f"{self._route.host} resumed with other bytes than were asked for", repeat=True)

    def _take(self, chunk: bytes) -> None:
        self._received += len(chunk)
        for piece in self._decode(chunk):
            done = self._transfer.done + len(piece)
            # Compressed bytes can also go on for ever and decode to nothing.
            if done > self._limit or self._received > 2 * self._limit + CHUNK_SIZE:
                if self._info.size is None:
                    raise _over_limit(self._limit)
                raise Failure(f"more bytes arrived than the declared size of {self._info.size}")
            self._file.write(piece)
            if self._info.digest:
                self._digest.update(piece)
            self._http.report(self._transfer, done)

    def _decode(self, data: bytes) -> Iterator[bytes]:
        """In bounded pieces, however well the data compresses."""
        if self._decoder is None:
            yield data
            return
        # zlib copies what it leaves unread, so large input would cost its length squared.
        for start in range(0, len(data), INFLATE_STEP):
            yield from self._inflate(data[start : start + INFLATE_STEP])

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        assert self._decoder is not None
        piece = b""
        while data or (len(piece) == CHUNK_SIZE and not self._decoder.eof):
            if self._decoder.eof:  # gzip allows one member after another
                self._decoder = zlib.decompressobj(GZIP_OR_ZLIB)
            try:
                piece = self._decoder.decompress(data, CHUNK_SIZE)
            except zlib.error:
                raise Failure("its bytes do not fit its Content-Encoding") from None
            data = self._decoder.unused_data if self._decoder.eof else self._decoder.unconsumed_tail
            yield piece


def _over_limit(limit: int) -> Failure:
    return Failure(f"it is over the {limit} bytes that the policy's max_download_bytes leaves room for")
