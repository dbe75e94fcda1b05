"""The state directory: a format version, the default key, and room for the default store and ledger."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from mcp_files.storage.base import FORMAT


def prepare(directory: Path) -> Path:
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = _write_once(directory / "format", str(FORMAT))
    if found != str(FORMAT):
        raise ValueError(f"the state directory {directory} has format {found!r}, and this release reads {FORMAT}")
    return directory


def default_key(directory: Path) -> str:
    return _write_once(directory / "key", secrets.token_hex(32))


def _write_once(path: Path, text: str) -> str:
    """What the file holds. Workers that start together all read the one whole version that got there first."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):  # mode 0600
            print(text, file=draft, flush=True)
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text(encoding="utf-8-sig").strip()
