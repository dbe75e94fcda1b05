"""The files that a host sends: a path, bytes or a stream. A string is never one."""

import hashlib
import inspect
import io
import os
import shutil
import stat
import tempfile
import threading
from collections.abc import AsyncIterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, cast

from mcp_files.client.errors import Failure
from mcp_files.client.sockets import describe
from mcp_files.client.threads import CHUNK_SIZE, check_cancelled, in_thread
from mcp_files.protocol import media
from mcp_files.protocol.encoding import to_base64url
from mcp_files.protocol.files import FileInfo

Content = os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | AsyncIterable[bytes]

_seeking = threading.Lock()  # one stream may fill two arguments, which are sent at once


@dataclass(frozen=True)
class Upload:
    """A file under a name or type of the host's choosing."""

    content: Content = field(repr=False)
    _: KW_ONLY
    name: str | None = None
    """By default that of the path, if there is one. An empty name sends none."""
    mime_type: str | None = None
    """By default the usual one for the name."""

    def __post_init__(self) -> None:
        if not _is_content(self.content):
            raise TypeError("a file is a pathlib.Path, bytes or a binary stream; a string is never opened as a path")
        if isinstance(self.content, io.TextIOBase):
            raise TypeError("this stream gives text, and a file is bytes: open it with 'rb'")
        is_async = inspect.iscoroutinefunction(getattr(self.content, "read", None))
        if is_async and not isinstance(self.content, AsyncIterable):
            raise TypeError(
                "an async read() is not enough: for a tool's File, send Upload(file.open(), name=file.name)"
            )


def is_file(value: Any) -> bool:
    return isinstance(value, Upload) or _is_content(value)


class Source:
    """A file that can be read more than once, and that must stay as it was when it was described."""

    def __init__(self, content: Path | IO[bytes], name: str | None, mime_type: str | None) -> None:
        self.attempts = 0
        """At sending it, over all the rounds of its call."""
        self._content = content
        with self._open() as stream:
            self._start = stream.tell()
            self._stamp = _stamp(stream)
            stream.seek(self._start)
        self.size = max(self._stamp[0] - self._start, 0)
        if self._start and not self.size:
            raise Failure("the stream is at its end; rewind it with seek(0)")
        mime_type = mime_type or media.type_of(name)
        self.info = FileInfo(name, mime_type if media.is_media_type(mime_type) else media.UNKNOWN_TYPE, self.size)

    def chunks(self) -> Iterator[bytes]:
        """The last chunk is held back until the file is known to be unchanged, so a changed one never arrives whole."""
        try:
            with self._open() as stream:
                offset, end = self._start, self._start + self.size
                while offset < end:
                    check_cancelled()
                    with nullcontext() if isinstance(self._content, Path) else _seeking:
                        stream.seek(offset)
                        chunk = stream.read(min(CHUNK_SIZE, end - offset))
                        at_either_end = offset == self._start or offset + len(chunk) == end
                        if not chunk or (at_either_end and _stamp(stream) != self._stamp):
                            raise Failure("the file changed during the call; call again once it is complete")
                    offset += len(chunk)
                    yield chunk
        except OSError as error:
            raise _unreadable(error) from None

    def read(self) -> bytes:
        return b"".join(self.chunks())

    def add_digest(self) -> None:
        """Nothing can be sent until this is done, so each chunk is hashed while the next is read."""
        chunks = self.chunks()
        digest = hashlib.sha256(next(chunks, b""))  # a small file starts no thread
        with ThreadPoolExecutor(1, "mcp-files-hash") as hasher:  # one thread keeps the order
            for earlier, _ in pairwise(hasher.submit(digest.update, chunk) for chunk in chunks):
                earlier.result()  # or the whole file would queue up in memory
        self.info = replace(self.info, digest=to_base64url(digest.digest()))

    def _open(self) -> AbstractContextManager[IO[bytes]]:
        return self._content.open("rb", buffering=0) if isinstance(self._content, Path) else nullcontext(self._content)


async def as_upload(value: Upload | Content, cleanup: ExitStack) -> Upload:
    """An upload whose content a thread can read. An async stream is copied to disk for that."""
    upload = value if isinstance(value, Upload) else Upload(value)
    if not isinstance(upload.content, AsyncIterable):
        return upload
    return Upload(await _drain(upload.content, cleanup), name=_name_of(upload) or "", mime_type=upload.mime_type)


def open_source(upload: Upload, cleanup: ExitStack) -> Source:
    try:
        return Source(_rereadable(upload.content, cleanup), _name_of(upload), upload.mime_type)
    except OSError as error:
        raise _unreadable(error) from None


def _is_content(value: Any) -> bool:
    if isinstance(value, os.PathLike | bytes | bytearray | memoryview | AsyncIterable):
        return True
    return callable(getattr(value, "read", None))


def _name_of(upload: Upload) -> str | None:
    name = upload.name
    if name is None:
        path = upload.content if isinstance(upload.content, os.PathLike) else getattr(upload.content, "name", None)
        name = Path(path).name if isinstance(path, str | os.PathLike) else ""
    return name.encode(errors="replace").decode() or None  # a name on disk need not be UTF-8, and JSON must be


def _rereadable(content: Any, cleanup: ExitStack) -> Path | IO[bytes]:
    """The size goes out before the bytes do, so what cannot tell its size, such as a pipe, is copied to disk first."""
    if isinstance(content, bytes | bytearray | memoryview):
        return io.BytesIO(content)
    if isinstance(content, os.PathLike):
        path = Path(content).absolute()
        status = path.stat()
        if stat.S_ISREG(status.st_mode) and status.st_size:  # the files in /proc claim to be empty
            return path
        content = cleanup.enter_context(path.open("rb"))
    elif hasattr(content, "seekable") and content.seekable():
        return cast(IO[bytes], content)
    spool = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(content, spool, CHUNK_SIZE)
    spool.seek(0)
    return spool


async def _drain(chunks: AsyncIterable[bytes], cleanup: ExitStack) -> IO[bytes]:
    spool = cleanup.enter_context(await in_thread(tempfile.TemporaryFile))
    batch = bytearray()
    async for chunk in chunks:
        batch += chunk
        if len(batch) >= CHUNK_SIZE:
            await in_thread(partial(spool.write, batch))
            batch.clear()
    await in_thread(lambda: (spool.write(batch), spool.seek(0)))
    return spool


def _stamp(stream: IO[bytes]) -> tuple[int, ...]:
    """The size, then whatever else would show a change."""
    stream.seek(0, os.SEEK_END)
    with suppress(OSError, AttributeError):
        status = os.fstat(stream.fileno())
        return stream.tell(), status.st_mtime_ns, status.st_ino
    return (stream.tell(),)


def _unreadable(error: OSError) -> Failure:
    return Failure(f"the file could not be read: {describe(error)}")
