"""The default store: one file a blob, in a directory that only the server's user can read."""

import os
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import BinaryIO

from mcp_files.storage.base import Blob, Store
from mcp_files.storage.threads import in_thread


class DirectoryStore(Store):
    """With `durable`, a blob is on the disk before its upload is acknowledged."""

    readable = True

    def __init__(self, directory: Path, *, durable: bool = True) -> None:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._directory = directory
        self._durable = durable

    async def stage(self, blob: Blob, chunks: AsyncIterator[bytes]) -> None:
        writing = None
        file = await in_thread(self.path(blob).open, "xb")
        try:
            async for chunk in chunks:
                if writing:
                    await writing
                writing = in_thread(file.write, chunk)  # runs while the next chunk arrives
            if writing:
                await writing
            await in_thread(self._flush, file)
        finally:
            if writing:
                writing.cancel()
            await in_thread(file.close)

    async def confirm(self, blob: Blob) -> Blob | None:
        try:
            found = await in_thread(self.path(blob).stat)
        except FileNotFoundError:
            return None
        return blob if found.st_size == blob.info.size else None

    async def discard(self, blob: Blob) -> None:
        await in_thread(lambda: self.path(blob).unlink(missing_ok=True))

    def open(self, blob: Blob) -> BinaryIO:
        return self.path(blob).open("rb")

    def path(self, blob: Blob) -> Path:
        return self._directory / blob.key

    def _flush(self, file: BinaryIO) -> None:
        file.flush()
        if not self._durable:
            return
        os.fsync(file.fileno())
        if sys.platform != "win32":  # the file's name is data too, kept in the directory
            directory = os.open(self._directory, os.O_RDONLY)
            try:
                os.fsync(directory)
            finally:
                os.close(directory)
