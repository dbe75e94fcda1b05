import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files.protocol import media
from mcp_files.protocol.errors import Reason, Refusal
from tests.protocol.strategies import refused

UNKNOWN = "application/octet-stream"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
PROGRAM = b"\x7fELF\x02\x01\x01\0" + bytes(range(256))

words = st.text("abcxyz019+.-", min_size=1, max_size=6)
types = st.builds("x{}/{}".format, words, words)


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("docProps/app.xml", "")
    return buffer.getvalue()


@given(types, types, st.sampled_from(["", ";a=b", ' ; a="b/c"']))
def test_only_type_and_subtype_count(entry, mime_type, parameters):
    spelled = mime_type.upper() + parameters
    assert media.is_media_type(spelled)
    assert media.matches([mime_type], spelled)
    assert media.matches([entry], spelled) == (entry == mime_type)
    assert media.matches([entry.split("/")[0] + "/*"], spelled) == (entry.split("/")[0] == mime_type.split("/")[0])


@given(st.lists(st.sampled_from(["image/*", "text/*", "text/csv", "image/gif", DOCX]), min_size=1), st.binary())
def test_bytes_are_only_ever_given_an_accepted_type(accept, head):
    for sample in (head, PNG + head, b"a,b"):
        try:
            judged = media.judge(accept, UNKNOWN, sample)
        except Refusal:
            continue
        assert media.matches(accept, judged)


@pytest.mark.parametrize(
    ("accept", "declared", "head", "judged"),
    [
        ([], "image/png", PROGRAM, "image/png"),
        (["image/png"], "Image/PNG", PNG, "Image/PNG"),
        (["image/gif"], "image/gif", b"GIF89a", "image/gif"),
        (["application/pdf", "image/*"], UNKNOWN, PNG, "image/png"),
        (["image/*", "text/*"], UNKNOWN, b"a,b", "text/plain"),
        (["application/json"], "text/plain", b"{}", "application/json"),
        (["application/pdf"], "application/pdf", b"\xef\xbb\xbf%PDF-1.7", "application/pdf"),
        (["application/zip"], "application/x-zip-compressed", zipped(), "application/zip"),
        (["text/csv"], "application/vnd.ms-excel", b"a,b", "text/csv"),
        ([".DOCX"], UNKNOWN, zipped(), DOCX),
        (["text/csv"], "text/csv; charset=utf-8", b"", "text/csv; charset=utf-8"),
        (["model/x-unheard-of"], "model/x-unheard-of", PROGRAM, "model/x-unheard-of"),
        (["*/*"], UNKNOWN, PROGRAM, UNKNOWN),
        ([UNKNOWN], UNKNOWN, PROGRAM, UNKNOWN),
        ([".zzz"], UNKNOWN, PROGRAM, UNKNOWN),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else str(value),
)
def test_bytes_that_fit_are_taken(accept, declared, head, judged):
    assert media.judge(accept, declared, head) == judged


@pytest.mark.parametrize("accept", ["application/pdf", "image/gif", "image/*", "text/csv", DOCX])
def test_a_label_does_not_outweigh_the_bytes(accept):
    for declared in (accept, UNKNOWN):
        with refused(Reason.TYPE_NOT_ACCEPTED, "content") as caught:
            media.judge([accept], declared, PROGRAM)
        assert caught.value.details == {"accept": [accept]}


@pytest.mark.parametrize(("accept", "declared"), [("text/csv", "image/png"), ("image/png", "text/plain")])
def test_a_wrong_label_is_refused_without_the_bytes(accept, declared):
    with refused(Reason.TYPE_NOT_ACCEPTED, f"send {accept}"):
        media.candidates([accept], declared)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_text_in_any_encoding(encoding):
    assert media.is_text("name;café\r\n1;\t2\r\n".encode(encoding))


def test_wide_text_with_a_byte_order_mark_need_not_be_latin():
    assert media.is_text("一丁七万".encode("utf-16"))
    assert not media.is_text(bytes(64))


def test_a_name_gives_its_usual_type():
    names = ["Q1.PDF", "notes.md", "archive.zzz", "README", None]
    assert [media.type_of(name) for name in names] == ["application/pdf", "text/markdown", UNKNOWN, UNKNOWN, UNKNOWN]
