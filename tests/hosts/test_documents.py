"""Ordinary documents, as real libraries save them, under `Accept`."""

import gzip
import io
import zipfile
from functools import partial

import docx
import openpyxl
import pytest
import soundfile
from PIL import Image

from mcp_files.protocol import media
from tests.hosts.support import DIALECTS, Link, facts, hosted, http, send, serving, taking

OFFICE = "application/vnd.openxmlformats-officedocument"
TABLE = "Name;Größe\r\nZoë;1,5\r\n"


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def image(kind):
    return saved(partial(Image.new("RGB", (40, 30), "teal").save, format=kind))


def sound(kind):
    return saved(lambda stream: soundfile.write(stream, [0.0, 0.5, -0.5] * 800, 44100, format=kind))


def archive(stream):
    with zipfile.ZipFile(stream, "w") as opened:
        opened.writestr("a.txt", "a")


DOCUMENTS = {
    "letter.docx": (f"{OFFICE}.wordprocessingml.document", saved(docx.Document().save)),
    "BUDGET.XLSX": (f"{OFFICE}.spreadsheetml.sheet", saved(openpyxl.Workbook().save)),
    "SCAN.PDF": ("application/pdf", image("PDF")),
    "IMG_0001.JPG": ("image/jpeg", image("JPEG")),
    **{f"a.{kind}": (f"image/{kind}", image(kind)) for kind in ("png", "gif", "webp", "tiff", "bmp", "avif")},
    "a.svg": ("image/svg+xml", b'\xef\xbb\xbf<?xml version="1.0"?>\r\n<svg xmlns="http://www.w3.org/2000/svg"/>'),
    "a.mp3": ("audio/mpeg", sound("MP3")),
    **{f"a.{kind}": (f"audio/{kind}", sound(kind)) for kind in ("wav", "flac", "ogg")},
    "a.zip": ("application/zip", saved(archive)),
    "a.gz": ("application/gzip", gzip.compress(b"a")),
    **{f"{code}.CSV": ("text/csv", TABLE.encode(code)) for code in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "chinese.csv": ("text/csv", "姓名\t城市\r\n王芳\t一带\r\n".encode("utf-16")),
    "looks like a bitmap.csv": ("text/csv", b"BMI,age\n22,40\n"),
}
TYPES = sorted({mime_type for mime_type, _ in DOCUMENTS.values()})


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    tools = {f"take{index}": taking(mime_type) for index, mime_type in enumerate(TYPES)}
    tools |= {"table": taking(".xls", ".csv"), "all": taking(*TYPES)}
    start = partial(hosted, tmp_path_factory.mktemp("state"), tools=tools, max_inline_bytes=0)
    with start() as merged, start(dialects=serving("draft-2026-10-21")) as earlier:
        yield dict.fromkeys(DIALECTS, merged) | {"draft-2026-10-21": earlier}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_passes_its_own_type(servers, tmp_path, name):
    mime_type, content = DOCUMENTS[name]
    (path := tmp_path / name).write_bytes(content)
    result = send(servers["link"], "link", f"take{TYPES.index(mime_type)}", path)
    assert result.structured_content == facts(content, name, mime_type)


@pytest.mark.parametrize("name", ["letter.docx", "BUDGET.XLSX", "SCAN.PDF", "utf-16.CSV"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_document_keeps_its_type_among_many_in_every_dialect(servers, tmp_path, dialect, name):
    mime_type, content = DOCUMENTS[name]
    (path := tmp_path / name).write_bytes(content)
    assert send(servers[dialect], dialect, "all", path).structured_content == facts(content, name, mime_type)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_an_unlabelled_document_passes_its_type_its_family_and_its_extension(name):
    mime_type, content = DOCUMENTS[name]
    extension, family = "." + name.rpartition(".")[2], mime_type.partition("/")[0]
    for entry in (mime_type, extension, f"{family}/*"):
        assert media.judge([entry], media.UNKNOWN_TYPE, content[: media.HEAD_SIZE]).startswith(family)


@pytest.mark.parametrize(
    ("tool", "name", "label"),
    [
        ("table", "cp1252.CSV", "application/vnd.ms-excel"),
        ("table", "cp1252.CSV", "text/comma-separated-values"),
        ("all", "a.zip", "application/x-zip-compressed"),
        ("all", "a.wav", "audio/x-wav"),
        ("all", "a.ogg", "video/ogg"),
    ],
)
def test_a_browser_s_own_label_does_no_harm(servers, tool, name, label):
    mime_type, content = DOCUMENTS[name]
    link = Link.ask(servers["link"], tool)
    http.post(link.url, files={"file": (name, content, label)})
    assert link.finish().structured_content == facts(content, name, mime_type)


def test_another_name_for_a_type_passes_if_the_bytes_do():
    assert media.judge(["audio/wav"], "audio/x-wav", DOCUMENTS["a.wav"][1]) == "audio/wav"
    with pytest.raises(media.Refusal):
        media.judge(["audio/wav"], "audio/x-wav", DOCUMENTS["a.flac"][1])


@pytest.mark.parametrize(
    ("accept", "content", "cause"),
    [
        (".xlsx", b"", "the file is empty"),
        (".xlsx", TABLE.encode(), "looks like text"),
        (".csv", DOCUMENTS["a.png"][1], "looks like image/png"),
        (".csv", b"id,name\n1,a\0b\n", "control bytes"),
    ],
    ids=["empty", "text", "image", "nul"],
)
def test_a_refusal_names_its_cause(accept, content, cause):
    with pytest.raises(media.Refusal, match=cause):
        media.judge([accept], media.UNKNOWN_TYPE, content)


@pytest.mark.parametrize("mime_type", TYPES)
def test_a_renamed_document_is_refused(mime_type):
    other = DOCUMENTS["SCAN.PDF" if mime_type == "image/png" else "a.png"][1]
    with pytest.raises(media.Refusal):
        media.judge([mime_type], mime_type, other)
