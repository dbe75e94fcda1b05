"""What `accept` means.

- Types compare by type and subtype, in any letter case. Parameters are ignored, and kept.
- An extension entry stands for the media type that it usually has.
- A vague type passes until there are bytes to judge: hosts send one for whatever they do not know.
- So does another name for an accepted type, such as Windows has for a ZIP file.
- A format with a signature must carry it, and a text format must be text.
"""

import mimetypes
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import filetype

from mcp_files.protocol.errors import Reason, Refusal

UNKNOWN_TYPE = "application/octet-stream"
HEAD_SIZE = 8192  # how much of a file `judge` needs

TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_QUOTED = r'"(?:[\t !#-\[\]-~]|\\[\t -~])*"'
_MEDIA_TYPE = re.compile(rf"{TOKEN}/{TOKEN}(?:[ \t]*;(?:[ \t]*{TOKEN}=(?:{TOKEN}|{_QUOTED}))?)*")

# A private table gives the same answer on every machine. Python's own lacks these before 3.14.
_TYPES = mimetypes.MimeTypes()
for _extension, _type in {
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
    ".odp": "application/vnd.oasis.opendocument.presentation",
    ".epub": "application/epub+zip",
    ".gz": "application/gzip",
    ".md": "text/markdown",
    ".yaml": "application/yaml",
    ".yml": "application/yaml",
    ".webp": "image/webp",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".wav": "audio/wav",
}.items():
    _TYPES.add_type(_type, _extension)

_SYNONYMS = [
    {"application/gzip", "application/x-gzip"},
    {"application/javascript", "text/javascript"},
    {"application/xml", "text/xml"},
    {"application/yaml", "application/x-yaml", "text/yaml"},
    {"application/zip", "application/x-zip-compressed"},
    {"audio/flac", "audio/x-flac"},
    {"audio/mp4", "audio/x-m4a"},
    {"audio/mpeg", "audio/mp3"},
    {"audio/wav", "audio/wave", "audio/vnd.wave", "audio/x-wav"},
    {"image/jpeg", "image/jpg"},
    {"text/csv", "application/csv", "application/vnd.ms-excel"},  # the last where Excel opens CSV files
]
_TEXT_FORMAT = re.compile(r"text/.*|.*[/+](json|xml|yaml)|application/(javascript|sql|toml|x-ndjson|x-sh)")
_BINARY_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# Formats that share a container are told apart deep inside it, where the programs that write them differ.
_CONTAINERS = {
    r".*[/+]zip|.*\.(openxmlformats-officedocument|opendocument)\..*|.*\.macroenabled\.12": rb"PK(\x03\x04|\x05\x06)",
    r"application/(msword|vnd\.ms-excel|vnd\.ms-powerpoint)": rb"\xd0\xcf\x11\xe0",
    r"(audio|video)/(mp4|x-m4[av])|image/(avif|hei[cf])": rb"....ftyp",
    r"application/pdf": rb".{0,1019}%PDF-",  # readers allow a preamble, such as a byte order mark
    r"image/png": rb"\x89PNG",  # an animated one too
    r"image/tiff": rb"II[*+]\x00|MM\x00[*+]",
    r"audio/mpeg": rb"ID3|\xff[\xe0-\xff]",
    r"audio/(x-)?flac": rb"fLaC|ID3",
    r"audio/(wave?|x-wav)": rb"(RIFF|RF64)....WAVE",
}


def is_media_type(text: str) -> bool:
    return _MEDIA_TYPE.fullmatch(text) is not None


def well_formed(mime_type: str) -> str:
    """The type as it is if that is safe in a header; else without its parameters; else unknown."""
    return next(filter(is_media_type, [mime_type, essence(mime_type)]), UNKNOWN_TYPE)


def essence(mime_type: str) -> str:
    return mime_type.partition(";")[0].strip().lower()


def type_of(name: str | None) -> str:
    """The usual media type of a file so named."""
    return _TYPES.types_map[True].get(PurePosixPath(name).suffix.lower(), UNKNOWN_TYPE) if name else UNKNOWN_TYPE


def extension_of(mime_type: str) -> str:
    return _TYPES.guess_extension(essence(mime_type)) or ""


def matches(accept: Sequence[str], mime_type: str) -> bool:
    """Whether the type itself is on the list. An empty list takes everything."""
    actual = essence(mime_type)
    return not accept or any(pattern in ("*/*", actual, actual.split("/")[0] + "/*") for pattern in _patterns(accept))


def candidates(accept: Sequence[str], mime_type: str) -> list[str]:
    """The accepted types that a file so labelled may turn out to be; a refusal if there are none."""
    if matches(accept, mime_type):
        return [mime_type]
    if essence(mime_type) == UNKNOWN_TYPE:
        return _patterns(accept)
    synonyms = next((names for names in _SYNONYMS if essence(mime_type) in names), set())
    if renamed := [pattern for pattern in _patterns(accept) if pattern in synonyms]:
        return renamed
    text_formats = [pattern for pattern in _patterns(accept) if _TEXT_FORMAT.fullmatch(pattern)]
    if essence(mime_type) == "text/plain" and text_formats:
        return text_formats
    raise not_accepted(accept, f"the type {mime_type!r} is not accepted")


def judge(accept: Sequence[str], mime_type: str, head: bytes) -> str:
    """The file's type, now that its first bytes are known; a refusal if they fit nothing accepted."""
    if not accept:
        return mime_type
    for candidate in candidates(accept, mime_type):
        if candidate.endswith("/*"):
            if sniffed := next((each for each in _guesses(head) if matches([candidate], each)), None):
                return sniffed
        elif _could_be(essence(candidate), head):
            return candidate
    found = "text" if _could_be("text/plain", head) else filetype.guess_mime(head) or "binary data, with control bytes"
    problem = f"the file's content is not of an accepted type (it looks like {found})" if head else "the file is empty"
    raise not_accepted(accept, problem)


def is_text(head: bytes) -> bool:
    """Text in any encoding has no control characters beyond layout; UTF-16 and UTF-32 hide that among zeros."""
    if not _BINARY_CHARACTER.search(head.decode("latin-1")):
        return True
    wide = (head.decode(encoding, errors="ignore") for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"))
    return any(_is_wide_text(text) for text in wide)


def not_accepted(accept: Sequence[str], problem: str) -> Refusal:
    return Refusal(Reason.TYPE_NOT_ACCEPTED, f"{problem}; send {' or '.join(accept)}", accept=list(accept))


def _guesses(head: bytes) -> list[str]:
    """What unlabelled bytes may be, likeliest first. Short signatures also turn up in text, such as "BM"."""
    signed = filetype.guess_mime(head)
    if not _could_be("text/plain", head):
        return [signed or UNKNOWN_TYPE]
    return ["text/plain", "image/svg+xml" if b"<svg" in head else signed or "text/plain"]


def _is_wide_text(text: str) -> bool:
    # Any bytes decode to something, so without a byte order mark it takes mostly Latin text to convince.
    mostly_latin = 2 * sum(character.isascii() for character in text) > len(text)
    return (text.startswith("\ufeff") or mostly_latin) and not _BINARY_CHARACTER.search(text)


def _patterns(accept: Sequence[str]) -> list[str]:
    if all(entry.startswith(".") and type_of("file" + entry) == UNKNOWN_TYPE for entry in accept):
        return ["*/*"]  # extensions that we do not know give nothing to compare
    return [type_of("file" + entry) if entry.startswith(".") else essence(entry) for entry in accept]


def _could_be(mime_type: str, head: bytes) -> bool:
    if _TEXT_FORMAT.fullmatch(mime_type):
        return is_text(head) and not head.startswith(b"%PDF-")  # a PDF can open with pages of plain ASCII
    for types, signature in _CONTAINERS.items():
        if re.fullmatch(types, mime_type):
            return re.match(signature, head, re.DOTALL) is not None
    known = None if mime_type == UNKNOWN_TYPE else filetype.get_type(mime=mime_type)
    return known is None or bool(known.match(head))
