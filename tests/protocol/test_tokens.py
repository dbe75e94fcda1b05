from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files.protocol import retry
from mcp_files.protocol.encoding import from_base64url
from mcp_files.protocol.equality import fingerprint
from mcp_files.protocol.errors import Reason
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.tokens import Grant, Keyring, file_uri, owner_id, read_file_uri, read_grant
from tests.protocol.strategies import any_text, refused

KEYS = Keyring([b"k" * 32])
NONCE = bytes(12)
GRANT = Grant("u1", owner_id("ann"), 100, 200, 1024, 3, "text/plain", name="payroll.txt", accept=("text/*",))
STATE = retry.State(
    id="s1",
    call="c1",
    tool="save",
    arguments=fingerprint({"n": 1}),
    owner=owner_id("ann"),
    expires=200,
    uploads={"a": GRANT},
)

grants = st.builds(
    Grant,
    id=st.text(),
    owner=st.text(),
    expires=st.integers(0),
    size=st.none() | st.integers(0),
    name=st.none() | st.text(),
    accept=st.lists(st.text(), max_size=2).map(tuple),
    form=st.booleans(),
    container=st.none() | st.text(),
)


def flips(text):
    """The text with each of its bits changed in turn."""
    for index, character in enumerate(text):
        for bit in range(8):
            yield text[:index] + chr(ord(character) ^ 1 << bit) + text[index + 1 :]


@given(grants)
def test_a_grant_survives_signing(grant):
    assert read_grant(KEYS, "upload", KEYS.sign("upload", grant.pack())) == grant


@given(grants, st.data())
def test_any_grant_with_a_changed_bit_is_refused(grant, data):
    changed = data.draw(st.sampled_from(list(flips(KEYS.sign("upload", grant.pack())))))
    with refused(Reason.UNKNOWN):
        read_grant(KEYS, "upload", changed)


@pytest.mark.parametrize(
    ("text", "read", "reason"),
    [
        (KEYS.sign("upload", GRANT.pack()), lambda text: read_grant(KEYS, "upload", text), Reason.UNKNOWN),
        (file_uri(KEYS, "u1", "o", 200), lambda text: read_file_uri(KEYS, text, "o", 0), Reason.UNKNOWN),
        (STATE.seal(KEYS, "here", NONCE), lambda text: retry.open_state(KEYS, "here", text, 0), Reason.INVALID_STATE),
    ],
    ids=["target", "file URI", "state"],
)
def test_every_changed_bit_and_every_truncation_is_refused(text, read, reason):
    assert read(text)
    for changed in [*flips(text), *(text[:length] for length in range(len(text))), text + "=", text + "\n"]:
        with refused(reason, "MCP_FILES_KEYS"):
            read(changed)


@given(any_text | st.none() | st.integers())
def test_anything_else_is_no_state(value):
    with refused(Reason.INVALID_STATE):
        retry.open_state(KEYS, "here", value, 0)


def test_a_grant_leaves_out_trailing_defaults_only():
    assert Grant("u1", "", 0).pack() == ["u1", "", 0]
    assert Grant("u1", "", 0, size=0).pack() == ["u1", "", 0, 0, 0, 0]


def test_a_grant_describes_its_file():
    assert GRANT.info == FileInfo("payroll.txt", "text/plain", 3)


def test_a_state_comes_back_whole():
    assert retry.open_state(KEYS, "here", STATE.seal(KEYS, "here", NONCE), 199) == STATE


def test_a_state_cannot_be_read_without_the_key():
    raw = from_base64url(STATE.seal(KEYS, "here", NONCE).removeprefix("mcpf1s."))
    assert len(raw) > 100
    assert not any(word in raw for word in (b"payroll", b"save", b"uploads"))


def test_expiry_has_reasons_of_its_own():
    with refused(Reason.STATE_EXPIRED):
        retry.open_state(KEYS, "here", STATE.seal(KEYS, "here", NONCE), 200)
    with refused(Reason.EXPIRED):
        read_file_uri(KEYS, file_uri(KEYS, "u1", "o", 200), "o", 200)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"owner": owner_id("bob")}, Reason.INVALID_STATE),
        ({"owner": owner_id(None)}, Reason.INVALID_STATE),
        ({"tool": "delete"}, Reason.WRONG_TOOL),
        ({"arguments": fingerprint({"n": 2})}, Reason.WRONG_ARGUMENTS),
    ],
)
def test_a_retry_must_be_the_same_call(change, reason):
    retry.compare_call(STATE, "save", {"n": 1.0}, owner_id("ann"))
    with refused(reason):
        retry.compare_call(replace(STATE, **change), "save", {"n": 1}, owner_id("ann"))


def test_only_a_round_that_can_reach_the_tool_is_single_use():
    before_the_upload = replace(STATE, uploads={})
    assert (STATE.single_use, before_the_upload.single_use) == (True, False)
    assert replace(before_the_upload, started=True).single_use


def test_owner_ids_differ_and_name_nobody():
    ids = [owner_id(principal) for principal in (None, "", "ann@mcp.example", "Ann@mcp.example")]
    assert len(set(ids)) == 4
    assert not any("mcp.example" in owner for owner in ids)
