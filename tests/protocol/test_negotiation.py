import pytest

from mcp_files.protocol.dialects import DATA_URI, EARLIER, LINK, MERGED, SEP
from mcp_files.protocol.errors import Reason
from mcp_files.protocol.negotiation import Peer, Served
from tests.protocol.strategies import refused

EXTENSION = {"extensions": {"io.modelcontextprotocol/files": {"upload": {}}}}
FILES = {"files": {"upload": True, "download": True}}
NEW, OLD = "2026-07-28", "2025-11-25"
ALL = Served([MERGED.name, SEP.name, LINK.name])


@pytest.mark.parametrize(
    ("peer", "listed", "links", "download"),
    [
        (Peer(NEW, EXTENSION), MERGED, False, None),
        (Peer(NEW, FILES), SEP, False, SEP),
        (Peer(NEW, EXTENSION | FILES), MERGED, False, SEP),
        (Peer(NEW, {}), MERGED, True, None),
        (Peer(OLD, {}), SEP, True, None),
        (Peer(OLD, EXTENSION), SEP, True, None),
    ],
)
def test_listing_and_downloads_go_by_the_declaration(peer, listed, links, download):
    assert (ALL.for_listing(peer), ALL.lists_links(peer), ALL.for_download(peer)) == (listed, links, download)


@pytest.mark.parametrize("peer", [Peer(NEW, EXTENSION), Peer(NEW, FILES), Peer(OLD, {})])
def test_calling_goes_by_the_shape_of_the_value(peer):
    assert [ALL.for_value(peer, value) for value in ({}, "DATA:,a", "mcp-file://s/1")] == [MERGED, DATA_URI, SEP]
    assert ALL.for_value(peer, "/tmp/a.txt") is ALL.for_listing(peer)


def test_a_dialect_that_is_off_is_never_chosen():
    peer = Peer(NEW, EXTENSION | FILES)
    assert Served([SEP.name]).for_value(peer, {}) is SEP
    assert Served([EARLIER.name]).for_value(peer, "data:,a") is EARLIER
    assert not Served([SEP.name]).lists_links(Peer(OLD, {}))
    assert Served([LINK.name]).for_listing(peer) is None
    with refused(Reason.INVALID_FILE):
        Served([LINK.name]).for_value(peer, {})


@pytest.mark.parametrize(
    ("names", "words"), [([], "choose"), (["sep-2356"], "choose"), ([MERGED.name, EARLIER.name], "only one")]
)
def test_an_endpoint_serves_known_dialects_and_one_draft(names, words):
    with pytest.raises(ValueError, match=words):
        Served(names)
