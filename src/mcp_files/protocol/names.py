"""File names from a peer are display text. These are the only ways that one gets near a path."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import quote

from pathvalidate import FileNameSanitizer

from mcp_files.protocol.media import extension_of

# File systems allow 255 bytes; the rest is room for a counter.
MAX_NAME_BYTES = 240
MAX_SUFFIX_BYTES = 32
# Line breaks, lone surrogates and the marks that make "gpj.exe" read as "exe.jpg".
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_SANITIZER = FileNameSanitizer(platform="universal", fs_encoding="utf-8")


def base_name(name: str | None) -> str | None:
    """What follows the last separator of either kind, unless that names a directory."""
    base = re.split(r"[/\\]", name or "")[-1]
    return None if base in ("", ".", "..") else base


def safe_name(name: str | None, mime_type: str) -> str:
    """A name that every common file system takes, and that is neither hidden nor an option."""
    base = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", base_name(name) or "")).lstrip(". -").rstrip(". ")
    stem, suffix = _split(base)
    stem = stem.encode()[: MAX_NAME_BYTES - len(suffix.encode())].decode(errors="ignore").rstrip(" ")
    cleaned = str(_SANITIZER.sanitize(stem + suffix, replacement_text="_"))
    return cleaned or "file" + extension_of(mime_type)


def alternatives(name: str) -> Iterator[str]:
    """`a.txt`, `a (1).txt`, `a (2).txt`: the names to try in turn, so as never to overwrite."""
    stem, suffix = _split(name)
    return itertools.chain([name], (f"{stem} ({count}){suffix}" for count in itertools.count(1)))


def attachment(name: str) -> str:
    """The `Content-Disposition` that offers a file under this name (RFC 6266)."""
    quoted = quote(name, safe="")
    return f'attachment; filename="{name}"' if quoted == name else f"attachment; filename*=UTF-8''{quoted}"


def _split(name: str) -> tuple[str, str]:
    suffix = PurePosixPath(name).suffix
    if len(suffix.encode()) > MAX_SUFFIX_BYTES:
        return name, ""
    return name.removesuffix(suffix), suffix
