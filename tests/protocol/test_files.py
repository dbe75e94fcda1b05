import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files.protocol.dialects import DATA_URI
from mcp_files.protocol.encoding import from_base64, from_base64url, from_data_uri, to_base64, to_base64url, to_data_uri
from mcp_files.protocol.errors import Reason, Refusal
from mcp_files.protocol.files import FileInfo, Rule, digest_of
from tests.protocol.strategies import refused

infos = st.builds(
    FileInfo,
    name=st.none() | st.text(),
    mime_type=st.sampled_from(["text/csv", 'Text/CSV; header="a b"']),
    size=st.none() | st.integers(0, 2**53),
    digest=st.none() | st.binary().map(digest_of),
)


@given(st.binary())
def test_bytes_survive_each_encoding(data):
    assert from_base64(to_base64(data)) == data
    assert from_base64url(to_base64url(data)) == data
    assert from_data_uri(to_data_uri('text/csv; a="b,c"', data)) == ('text/csv;a="b,c"', data)


@pytest.mark.parametrize("parameter", ["name=Q3%20report.txt", "name=%C3%A9.txt", "name=a%2Fb"])
def test_a_data_uri_keeps_its_type_whatever_its_parameters(parameter):
    file = DATA_URI.read_file(f"data:text/plain;{parameter};base64,YQ==", Rule(accept=("text/plain",)))
    assert (file.info.mime_type.partition(";")[0], file.info.name, file.data) == ("text/plain", None, b"a")


@given(infos)
def test_metadata_survives_the_wire(info):
    assert FileInfo.from_wire(info.to_wire()) == info


def test_what_is_no_media_type_is_unknown():
    assert FileInfo.from_wire({"mimeType": "pdf"}).mime_type == "application/octet-stream"


@pytest.mark.parametrize(
    ("member", "value"),
    [("name", 1), ("name", "a" * 4097), ("mimeType", 1)]
    + [("size", size) for size in (-1, 0.5, "3", True, 2**53 + 1, float("nan"), float("inf"))],
    ids=lambda value: str(value)[:20],
)
def test_malformed_metadata_is_refused_by_name(member, value):
    with refused(Reason.INVALID_FILE, member):
        FileInfo.from_wire({member: value})


@pytest.mark.parametrize("value", ["ab" * 32, digest_of(b"abc") + "=", digest_of(b"abc")[:-1] + "1"])
def test_a_digest_has_one_spelling(value):
    with refused(Reason.INVALID_FILE, "base64url"):
        FileInfo.from_wire({"digest": {"algorithm": "sha-256", "value": value}})


def test_bytes_are_held_to_whatever_was_declared():
    FileInfo().check_bytes(3, None)
    with refused(Reason.SIZE_MISMATCH) as caught:
        FileInfo(size=0).check_bytes(3, None)
    assert caught.value.to_wire() == {"reason": "sizeMismatch", "expectedSize": 0, "actualSize": 3}
    with refused(Reason.DIGEST_MISMATCH):
        FileInfo(digest=digest_of(b"abc")).check_bytes(3, None)


def test_the_lower_limit_holds():
    assert [Rule(max_size=own).capped(10).max_size for own in (None, 0, 5, 20)] == [10, 0, 5, 10]


def test_a_rule_refuses_what_it_can_without_the_bytes():
    rule = Rule(accept=("text/csv",), max_size=3)
    rule.check(FileInfo(size=3))
    rule.check(FileInfo(mime_type="text/csv"))
    with refused(Reason.TOO_LARGE) as caught:
        rule.check(FileInfo(size=4))
    assert caught.value.details == {"maxSize": 3, "actualSize": 4}
    with refused(Reason.TYPE_NOT_ACCEPTED):
        rule.check(FileInfo(mime_type="image/png"))


def test_a_rule_does_not_reveal_its_destination():
    assert Rule(("text/csv",), 0, destination="vault").to_wire() == {"accept": ["text/csv"], "maxSize": 0}


def test_a_refusal_keeps_its_details_when_it_names_its_subject():
    named = Refusal(Reason.TOO_LARGE, "too big", maxSize=3).about("files[1]")
    assert (str(named), named.to_wire()) == ("files[1]: too big", {"reason": "maxSizeExceeded", "maxSize": 3})
