"""Small, valid files that fit an argument's `accept` and `maxSize`."""

import base64
import io
import mimetypes
import secrets
import struct
import wave
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..model import CouldNotTest, Json
from ..wire import digest_of
from .tools import FileArgument

UNKNOWN_TYPE = "application/octet-stream"
OFFICE = "application/vnd.openxmlformats-officedocument"


@dataclass(frozen=True)
class Sample:
    name: str
    mime_type: str
    data: bytes

    @property
    def size(self) -> int:
        return len(self.data)

    @property
    def digest(self) -> Json:
        return digest_of(self.data)

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def altered(self) -> bytes:
        """Other bytes of the same size and type. Each format here ends in white space that means nothing."""
        return self.data[:-1] + (b"\n" if self.data.endswith(b" ") else b" ")

    def resized(self, size: int) -> "Sample":
        return replace(self, data=self.data.ljust(size, b"\n")[:size])


def _pdf(words: str) -> bytes:
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]/Resources<<>>>>",
    ]
    text = f"%PDF-1.4\n%{words}\n"
    table = "xref\n0 4\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{text}{table}trailer\n<</Size 4/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF".encode()


def _png(words: str) -> bytes:
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0),
        b"tEXtComment\0" + words.encode(),
        b"IDAT" + zlib.compress(b"\0\0"),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _jpeg(words: str) -> bytes:
    """One grey pixel. Each Huffman table has a single code, which says "nothing more"."""
    table = b"\x01" + bytes(16)
    segments = [
        (0xE0, b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0"),
        (0xFE, words.encode()),
        (0xDB, b"\0" + b"\x01" * 64),
        (0xC0, b"\x08\0\x01\0\x01\x01\x01\x11\0"),
        (0xC4, b"\0" + table + b"\x10" + table),
        (0xDA, b"\x01\x01\0\0\x3f\0"),
    ]
    framed = (struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in segments)
    return b"\xff\xd8" + b"".join(framed) + b"\x3f\xff\xd9"


def _wav(words: str) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(words.encode())
    return file.getvalue()


def _zip(words: str) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("sample.txt", words)
    return file.getvalue()


def _text(template: str) -> Callable[[str], bytes]:
    return lambda words: (template % words).encode()


FORMATS: Sequence[tuple[str, str, Callable[[str], bytes]]] = (
    ("text/plain", ".txt", _text("%s")),
    ("text/csv", ".csv", _text("id,note\n1,%s")),
    ("text/markdown", ".md", _text("# %s")),
    ("application/json", ".json", _text('{"note": "%s"}')),
    ("application/pdf", ".pdf", _pdf),
    ("image/png", ".png", _png),
    ("image/jpeg", ".jpg", _jpeg),
    ("image/jpeg", ".jpeg", _jpeg),
    ("image/svg+xml", ".svg", _text('<svg xmlns="http://www.w3.org/2000/svg"><title>%s</title></svg>')),
    ("text/html", ".html", _text("<!DOCTYPE html><html><title>%s</title></html>")),
    ("application/xml", ".xml", _text('<?xml version="1.0"?><note>%s</note>')),
    ("text/xml", ".xml", _text('<?xml version="1.0"?><note>%s</note>')),
    ("audio/wav", ".wav", _wav),
    ("application/zip", ".zip", _zip),
    (UNKNOWN_TYPE, ".bin", _text("%s")),
)


def is_accepted(sample: Sample, accept: Sequence[str]) -> bool:
    """Whether any reading of `accept` lets the sample in: by its type, a wildcard or its extension."""
    entries = [entry.partition(";")[0].strip().lower() for entry in accept]
    return not entries or any(
        sample.name.lower().endswith(entry) if entry.startswith(".") else fnmatchcase(sample.mime_type, entry)
        for entry in entries
    )


def made_samples() -> list[Sample]:
    """One file of each format. No two calls give the same names or bytes, so a tool sees no conflict."""
    words = f"sample-{secrets.token_hex(6)}"
    return [Sample(words + suffix, mime_type, make(words) + b"\n") for mime_type, suffix, make in FORMATS]


def sample_for(argument: FileArgument, own: Sequence[Path] = ()) -> Sample:
    """The first of the operator's own files that fits, or else one that is made here."""
    limit = argument.max_size
    for sample in [*map(_read, own), *made_samples()]:
        if is_accepted(sample, argument.accept):
            if limit is not None and sample.mime_type == "text/plain":
                return sample.resized(min(limit, sample.size))
            if limit is None or sample.size <= limit:
                return sample
    raise CouldNotTest(f"no sample fits accept {argument.accept} and maxSize {limit}: add --sample FILE")


def unaccepted_sample(argument: FileArgument) -> Sample | None:
    """A binary file with a signature that no reading of `accept` lets in, if there is one."""
    signed = [each for each in made_samples() if each.name.endswith((".png", ".wav", ".zip"))]
    return next((each for each in signed if not is_accepted(each, argument.accept)), None)


def _read(path: Path) -> Sample:
    known = {".docx": f"{OFFICE}.wordprocessingml.document", ".xlsx": f"{OFFICE}.spreadsheetml.sheet"}
    mime_type = known.get(path.suffix.lower()) or mimetypes.guess_type(path.name)[0] or UNKNOWN_TYPE
    return Sample(f"{path.stem}-{secrets.token_hex(6)}{path.suffix}", mime_type, path.read_bytes())
