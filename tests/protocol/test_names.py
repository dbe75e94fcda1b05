import email.policy
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files.protocol.names import alternatives, attachment, safe_name
from tests.fuzz import parsers
from tests.protocol.strategies import any_text

pieces = st.sampled_from(["/", "\\", ".", "..", " ", "-", ":", "\0", "\u202e", "CON", "nul", "é" * 130, ".txt"])
names = st.lists(pieces | any_text, max_size=5).map("".join)


@given(names)
def test_any_name_becomes_one_that_is_safe_everywhere(name):
    parsers.names(name.encode(errors="surrogatepass"))


@given(names)
def test_any_name_and_its_alternative_can_be_created(tmp_path_factory, name):
    directory = tmp_path_factory.mktemp("names")
    wanted = set(islice(alternatives(safe_name(name, "text/plain")), 2))
    for candidate in wanted:
        (directory / candidate).touch(exist_ok=False)
    assert len(wanted) == 2
    assert {path.name for path in directory.iterdir()} == wanted


@pytest.mark.parametrize(
    ("name", "mime_type", "expected"),
    [
        ("C:\\Users\\me\\Q1.PDF", "application/pdf", "Q1.PDF"),
        ("../.profile", "text/plain", "profile"),
        ("--force", "text/plain", "force"),
        ("e\u0301.txt", "text/plain", "é.txt"),
        ("a\u202egpj.exe", "image/jpeg", "agpj.exe"),
        ("a:b?.txt", "text/plain", "a_b_.txt"),
        ("é" * 200 + ".txt", "text/plain", "é" * 118 + ".txt"),
        ("a." + "b" * 300, "text/plain", "a." + "b" * 238),
        (None, "text/csv; charset=utf-8", "file.csv"),
        ("..", "application/x-unheard-of", "file"),
    ],
)
def test_a_name_is_changed_no_more_than_safety_needs(name, mime_type, expected):
    assert safe_name(name, mime_type) == expected


def test_a_name_that_is_taken_gets_a_counter_before_its_extension():
    assert list(islice(alternatives("a.txt"), 3)) == ["a.txt", "a (1).txt", "a (2).txt"]


@pytest.mark.parametrize("name", ["a.txt", "é 日本.txt", 'a"; filename="b.exe', "100%.txt"])
def test_a_name_survives_content_disposition(name):
    header = f"Content-Disposition: {attachment(name)}\n"
    assert header.isascii()
    assert email.message_from_string(header, policy=email.policy.default).get_filename() == name
