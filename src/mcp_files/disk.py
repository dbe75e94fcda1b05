"""Giving a peer's file a place on disk. The server's tools and the client's downloads both end here."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp_files.protocol.names import alternatives


@contextmanager
def scratch_file(directory: Path) -> Iterator[Path]:
    """A hidden, private, empty file, which is gone afterwards unless it was published."""
    directory.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=directory, prefix=".", suffix=".part")
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def publish(scratch: Path, safe_name: str) -> Path:
    """Move a finished scratch file to that name, or to the first free one like it."""
    names = alternatives(safe_name)
    while True:
        path = scratch.with_name(next(names))
        try:
            # Taking the name first makes the rename safe, also on file systems without hard links.
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        return scratch.replace(path)
