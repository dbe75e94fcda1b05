import json
from ipaddress import IPv6Address
from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files.protocol import targets
from mcp_files.protocol.addresses import Allowlist, is_global, is_loopback
from mcp_files.protocol.dialects.merged import read_upload_target
from mcp_files.protocol.errors import Violation
from mcp_files.protocol.targets import Target, Vantage
from tests.fuzz import parsers
from tests.protocol.strategies import json_values

MCP = "https://mcp.example/team/mcp"
SECRET = "s3cret"
VALID = {"fileId": "a", "url": f"https://store.example/{SECRET}", "credentials": "omit", "headers": {"X-Sig": SECRET}}
MEMBERS = ["fileId", "url", "path", "method", "form", "headers", "credentials", "expiresAt", "_meta", "other"]


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=7).map("".join)


@given(st.dictionaries(st.sampled_from(MEMBERS), json_values, max_size=2))
def test_any_json_is_a_target_or_a_violation(changes):
    parsers.upload_targets(json.dumps(VALID | changes).encode())


@given(joined("mcp.example", "other.example", "@", ":", "443", "/", "\\", "#", "?", ".", "[", "]", "\t", "%2f"))
def test_the_credential_goes_to_no_other_host(rest):
    parsers.upload_targets(json.dumps(VALID | {"url": f"https://{rest}", "credentials": "include"}).encode())


@given(joined("/", "/", "a", "Z9", ".", "..", "-", "~", "%2e", "?", "\\", "\n", "é"))
def test_a_path_is_taken_exactly_if_it_fits_the_grammar_and_then_stays_below_the_address(path):
    first, *segments = path.split("/")
    plain = [part not in ("", ".", "..") and set(part) <= set("aZ9.-~") for part in segments]
    if first == "" and plain and all(plain):
        url = targets.resolve(targets.check(Target("PUT", path=path)), Vantage(MCP))
        assert urljoin(MCP, url) == MCP + path
    else:
        with pytest.raises(Violation):
            targets.check(Target("PUT", path=path))


@pytest.mark.parametrize(
    "changes",
    [{"url": f"ftp://{SECRET}/"}, {"url": f"https://a:{SECRET}/"}, {"headers": {f"Sec-{SECRET}": SECRET}}, {SECRET: 1}],
)
def test_a_refusal_quotes_nothing_from_the_target(changes):
    with pytest.raises(Violation) as caught:
        read_upload_target(VALID | changes)
    assert SECRET not in str(caught.value)
    assert caught.value.__context__ is None


def test_a_target_does_not_print_itself():
    assert SECRET not in repr(read_upload_target(VALID))


@pytest.mark.parametrize(
    "url",
    [
        "https://@store.example/u",
        "https:store.example/u",
        "https://store.example\\@other.example/u",
        "https://store.example/u\n1",
        " https://store.example/u",
        "https://störe.example/u",
        "https://store[::1]/u",
        "https://[::1]store/u",
        "https://store%2f.example/u",
        "https://store..example/u",
    ],
)
def test_a_url_that_parsers_disagree_about_is_refused(url):
    with pytest.raises(Violation):
        targets.check(Target("PUT", url))


def test_the_older_dialects_take_plain_http_only_from_a_server_without_tls():
    target, allow = Target("PUT", "http://127.0.0.1:8000/u"), Allowlist(["127.0.0.1"])
    assert targets.resolve_securely(target, Vantage("http://127.0.0.1:8000/mcp", allow=allow)) == target.url
    with pytest.raises(Violation, match="plain http"):
        targets.resolve_securely(target, Vantage(MCP, allow=allow))


def test_a_header_value_may_be_latin_1_and_no_more():
    targets.check(Target("PUT", path="/u", headers={"X-Name": "é"}))
    with pytest.raises(Violation, match="malformed header"):
        targets.check(Target("PUT", path="/u", headers={"X-Name": "€"}))


def test_only_a_failure_that_may_pass_is_repeated():
    statuses = [None, 301, 400, 401, 403, 404, 408, 409, 410, 412, 413, 422, 429, 500, 502, 503, 507]
    assert list(filter(targets.may_repeat, statuses)) == [None, 408, 429, 500, 502, 503]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("1970-01-01T00:01:00Z", 60),
        ("1970-01-01t00:01:00z", 60),
        ("1970-01-01T01:01:00.5+01:00", 60.5),
        ("1970-01-01T00:01:00", 60),
        ("19700101T000100Z", 60),
        ("soon", None),
        (None, None),
    ],
)
def test_expiry_is_utc_unless_it_says_otherwise_and_ignored_if_unreadable(text, moment):
    assert targets.read_time(text) == moment


@given(st.none() | st.integers(0, 2**33))
def test_a_time_reads_as_it_was_written(moment):
    assert targets.read_time(targets.write_time(moment)) == moment


@given(st.ip_addresses(v=4))
def test_an_ipv4_address_gains_nothing_inside_an_ipv6_one(address):
    assert is_global(f"64:ff9b::{address}") == is_global(str(address))
    assert not is_global(f"::ffff:{address}")
    assert not is_global(f"::{address}")
    assert not is_global(str(IPv6Address(0x2002 << 112 | int(address) << 80)))


@pytest.mark.parametrize("address", ["224.0.0.1", "ff02::1", "fec0::1", "2001::1"])
def test_what_the_registries_leave_open_is_not_global(address):
    assert not is_global(address)


def test_loopback_is_an_address_or_the_one_name():
    hosts = ["127.0.0.1", "127.9.9.9", "::1", "LocalHost", "a.localhost", "0.0.0.0", "2130706433", ""]
    assert list(filter(is_loopback, hosts)) == hosts[:4]


def test_an_allowlist_takes_entries_as_people_type_them():
    allow = Allowlist([" Store.Example. ", "[::1]", "10.0.0.5/8"])
    assert allow.permits("STORE.example", "192.168.0.1")
    assert allow.permits("other.example", "::1")
    assert allow.permits("other.example", "10.9.9.9")
    assert not allow.permits("sub.store.example", "192.168.0.1")
