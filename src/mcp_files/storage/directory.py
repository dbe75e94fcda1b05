"""The default store: one file a blob, in a directory that only the server's user can read."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from mcp_files.storage.base import Blob, Store
from mcp_files.storage.threads import in_thread

SYNC_STEP = 8 * 1024**2

_syncers = ThreadPoolExecutor(8, "mcp-files-sync")  # writers wait for these, so they cannot share the writers' pool


class DirectoryStore(Store):
    """With `durable`, a blob is on the disk before its upload is acknowledged."""

    readable = True

    def __init__(self, directory: Path, *, durable: bool = True) -> None:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._directory = directory
        self._durable = durable

    async def stage(self, blob: Blob, chunks: AsyncIterator[bytes]) -> None:
        writer = _Writer(self.path(blob), self._durable)
        writing, unwritten = None, b""
        try:
            async for chunk in chunks:
                unwritten += chunk
                if not writing and len(unwritten) == blob.info.size:
                    continue  # the whole file, which one hop to a thread will write and finish
                if writing:
                    await asyncio.shield(writing)
                writing, unwritten = in_thread(writer.write, unwritten), b""  # runs while the next chunk arrives
            if writing:
                await asyncio.shield(writing)
            writing = in_thread(writer.finish, unwritten)
            await asyncio.shield(writing)
        except BaseException:
            if writing:  # or it might make the file after it was discarded
                await asyncio.gather(writing, return_exceptions=True)
            await in_thread(writer.close)
            raise

    async def confirm(self, blob: Blob) -> Blob | None:
        try:
            found = self.path(blob).stat()  # of a recent file, so quicker than a hop to a thread
        except FileNotFoundError:
            return None
        return blob if found.st_size == blob.info.size else None

    async def discard(self, blob: Blob) -> None:
        await in_thread(lambda: self.path(blob).unlink(missing_ok=True))

    def open(self, blob: Blob) -> BinaryIO:
        return self.path(blob).open("rb")

    def path(self, blob: Blob) -> Path:
        return self._directory / blob.key


class _Writer:
    """A new file. Its methods block, and run in worker threads, one at a time."""

    def __init__(self, path: Path, durable: bool) -> None:
        self._path = path
        self._durable = durable
        self._closing = ExitStack()
        self._unsynced = 0
        self._syncing: Future[None] | None = None

    def write(self, chunk: bytes) -> None:
        self._file.write(chunk)
        self._unsynced += len(chunk)
        # The disk works while the rest arrives, so that little is left to wait for at the end.
        if self._durable and self._unsynced >= SYNC_STEP and (self._syncing is None or self._syncing.done()):
            self._await_sync()
            self._unsynced, self._syncing = 0, _syncers.submit(os.fsync, self._file.fileno())

    def finish(self, rest: bytes) -> None:
        self._file.write(rest)
        self._file.flush()
        if self._durable:
            self._await_sync()
            os.fsync(self._file.fileno())
            _sync_directory(self._path.parent)
        self.close()

    def close(self) -> None:
        if self._syncing:
            wait([self._syncing])
        self._closing.close()

    def _await_sync(self) -> None:
        """A failed write is reported to one sync only, so no sync's outcome may be dropped."""
        if self._syncing:
            self._syncing.result()

    @cached_property
    def _file(self) -> BinaryIO:
        return self._closing.enter_context(self._path.open("xb"))


def _sync_directory(path: Path) -> None:
    """A file's name is data too, kept in its directory."""
    if sys.platform != "win32":
        directory = os.open(path, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)
