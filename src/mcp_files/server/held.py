"""A local file that a tool returns, held open so that it can be read after its path is gone."""

import io
import os
import stat
import threading
import weakref
from pathlib import Path
from typing import Any, BinaryIO


class HeldFile:
    def __init__(self, path: Path) -> None:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would block
            raise OSError(f"File takes the path of a regular file, which {path} is not")
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self.size = os.fstat(self._file.fileno()).st_size

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Reader(self))

    def read_at(self, position: int, buffer: Any) -> int:
        with self._lock:
            self._file.seek(position)
            return self._file.readinto(buffer)


class _Reader(io.RawIOBase):
    """Each has a position of its own, which duplicates of a descriptor would not."""

    def __init__(self, held: HeldFile) -> None:
        self._held = held
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._held.size)[whence]
        if position < 0:
            raise OSError("cannot seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        count = self._held.read_at(self._position, buffer)
        self._position += count
        return count
