import email.policy
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files.protocol.errors import Reason
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.multipart import MAX_OVERHEAD, MAX_PARTS, FormReader, envelope
from mcp_files.protocol.targets import Form
from tests.protocol.strategies import any_text, refused

BOUNDARY = "0123456789abcdef" * 2
FORM = Form("blob", (("key", "k"), ("policy", "--")))
FILE = b'Content-Disposition: form-data; name="file"'
FIELD = b'Content-Disposition: form-data; name="key"\r\n\r\n'

# Bytes that keep starting to look like the boundary.
teasers = st.sampled_from([b"\r", b"\n", b"\r\n", b"--", b"\r\n--", f"\r\n--{BOUNDARY[:-1]}!".encode()])
contents = st.lists(teasers | st.binary(max_size=4), max_size=8).map(b"".join)


def read(*pieces, content_type="multipart/form-data; boundary=b"):
    reader = FormReader(content_type)
    content = b"".join(chunk for piece in pieces for chunk in reader.feed(piece))
    reader.finish()
    return reader.name, reader.mime_type, content


def body(*parts):
    return b"".join(b"--b\r\n" + part + b"\r\n" for part in parts) + b"--b--\r\n"


def encoded(content, name='é".txt'):
    around = envelope(FORM, FileInfo(name, "text/csv"), BOUNDARY)
    return around.content_type, around.head + content + around.tail


def test_a_body_may_be_split_at_every_byte():
    content = f"a\r\n--{BOUNDARY[:-1]}\r\n\r\n--\r".encode()
    content_type, whole = encoded(content)
    splits = [(whole[:cut], whole[cut:]) for cut in range(len(whole) + 1)] + [[bytes([byte]) for byte in whole]]
    for pieces in splits:
        assert read(*pieces, content_type=content_type) == ('é".txt', "text/csv", content)


@given(contents, st.lists(st.integers(0, 600), max_size=6))
def test_any_content_survives_any_split(content, cuts):
    content_type, whole = encoded(content)
    edges = [0, *sorted(cuts), None]
    pieces = [whole[start:end] for start, end in itertools.pairwise(edges)]
    assert read(*pieces, content_type=content_type)[2] == content


@given(any_text)
def test_no_name_adds_a_header_or_a_part(name):
    content_type, whole = encoded(b"abc", name)
    message = email.message_from_bytes(
        f"Content-Type: {content_type}\r\n\r\n".encode() + whole, policy=email.policy.compat32
    )
    *fields, file = message.get_payload()
    assert [field.get_payload() for field in fields] == ["k", "--"]
    assert (file.keys(), file.get_payload()) == (["Content-Disposition", "Content-Type"], "abc")


def test_a_body_cut_short_anywhere_is_refused():
    whole = body(FILE + b"\r\n\r\nabc")
    for length in range(len(whole) - len(b"\r\n")):
        with refused(Reason.INVALID_BODY):
            read(whole[:length])


def test_a_file_needs_no_name_and_no_type_and_may_come_first():
    assert read(body(FILE + b"\r\n\r\nabc", FIELD + b"k")) == (None, None, b"abc")


def test_an_extended_filename_is_read():
    assert read(body(FILE + b"; filename=e.txt; filename*=UTF-8''%C3%A9.txt\r\n\r\nabc"))[0] == "é.txt"


def test_an_empty_file_is_a_file_if_it_has_a_name():
    assert read(body(FILE + b'; filename="a"\r\n\r\n')) == ("a", None, b"")


@pytest.mark.parametrize(
    ("sent", "reason", "words"),
    [
        (body(FIELD + b"k"), Reason.INVALID_BODY, "no file"),
        (body(FILE + b'; filename=""\r\n\r\n'), Reason.INVALID_BODY, "no file"),
        (body(FILE + b"\r\n\r\na", FILE + b"\r\n\r\nb"), Reason.INVALID_BODY, "more than one"),
        (body(b"no header\r\n\r\na"), Reason.INVALID_BODY, "malformed"),
        (body(FILE + b"\r\nContent-Transfer-Encoding: BASE64\r\n\r\nYQ=="), Reason.ENCODED_BODY, "plain bytes"),
        (body(*[FIELD] * (MAX_PARTS + 1)), Reason.TOO_LARGE, "parts"),
        (body(FIELD + b"k" * MAX_OVERHEAD), Reason.TOO_LARGE, "fields and headers"),
    ],
    ids=["only a field", "nothing chosen", "two files", "bad header", "base64", "many parts", "long field"],
)
def test_a_bad_form_is_refused_with_its_cause(sent, reason, words):
    with refused(reason, words):
        read(sent)


def test_the_file_does_not_count_as_overhead():
    content = b"x" * 2 * MAX_OVERHEAD
    assert read(body(FILE + b"\r\n\r\n" + content))[2] == content


@pytest.mark.parametrize(
    "content_type", ["", "multipart/form-data", "text/plain; boundary=b", "multipart/form-data; boundary=" + "b" * 5000]
)
def test_it_takes_only_a_form_with_a_usable_boundary(content_type):
    with refused(Reason.INVALID_BODY, "boundary"):
        FormReader(content_type)
