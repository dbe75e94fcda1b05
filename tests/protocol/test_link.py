import shlex

import pytest

from mcp_files.protocol.dialects import LINK, link
from mcp_files.protocol.dialects.base import Download
from mcp_files.protocol.errors import Reason, RpcError
from mcp_files.protocol.files import FileInfo, Rule
from mcp_files.protocol.targets import Target
from tests.protocol.strategies import refused

MARKED = {"type": "object", "x-mcp-file": {}}
RULE = Rule(("text/csv", ".tsv"), 1024)
INVITATION = link.Invitation("orders", "https://mcp.example/it's/1?a=1&b=2", "mcp-file://s/1", RULE, 60)


def test_the_schema_tells_a_model_what_to_write():
    schema = LINK.file_schema(RULE)
    assert schema.keys() == {"type", "description"}
    assert all(words in schema["description"] for words in ('"upload"', "text/csv or .tsv", "1024 bytes"))


def test_a_value_asks_for_a_link_or_names_a_file():
    assert all(LINK.read_file(value, RULE).pending for value in ("upload", " Upload\n", ""))
    assert LINK.read_file(" mcp-file://s/1\n", RULE).uri == "mcp-file://s/1"
    for value in ("/tmp/a.csv", "https://store.example/a.csv", {"id": "a"}):
        with refused(Reason.INVALID_FILE, '"upload"'):
            LINK.read_file(value, RULE)


def test_required_files_that_are_left_out_ask_for_links():
    properties = {
        "one": {"$ref": "#/$defs/file"},
        "some": {"type": "array", "items": MARKED},
        "pair": {"type": "array", "items": MARKED, "minItems": 2},
        "either": {"anyOf": [MARKED, {"type": "null"}]},
        "text": {"type": "string"},
    }
    schema = {"properties": properties | {"optional": MARKED}, "required": list(properties), "$defs": {"file": MARKED}}
    assert link.required_files(schema) == {"one": "upload", "some": ["upload"], "pair": ["upload", "upload"]}


def test_only_url_elicitation_can_open_a_link():
    declared = [{}, {"elicitation": {}}, {"elicitation": {"form": {}}}, {"elicitation": {"url": {}}}]
    assert [link.can_open_urls(capabilities) for capabilities in declared] == [False, False, False, True]


def test_each_link_is_one_url_elicitation():
    request = link.elicit({"k": INVITATION})["inputRequests"]["k"]
    assert (request["method"], request["params"]["mode"]) == ("elicitation/create", "url")
    assert request["params"]["url"] == INVITATION.url
    assert link.elicit({}) == {"resultType": "input_required"}


@pytest.mark.parametrize(("action", "word"), [("decline", "declined"), ("cancel", "cancelled")])
def test_one_no_ends_the_call(action, word):
    link.check_answers({"a": {"action": "accept"}, "b": None})
    with refused(Reason.ABANDONED, word):
        link.check_answers({"a": {"action": "accept"}, "b": {"action": action}})


def test_an_unknown_action_is_a_protocol_error():
    with pytest.raises(RpcError, match="accept, decline or cancel"):
        link.check_answers({"a": {"action": "yes"}})


def test_the_text_alone_has_all_that_a_model_needs():
    result = link.awaiting_upload("import_by_link", [INVITATION])
    [upload] = result["structuredContent"]["uploads"]
    assert shlex.split(upload["curl"])[-1] == INVITATION.url
    assert all(words in result["content"][0]["text"] for words in [*upload.values(), "import_by_link"])


def test_a_returned_name_cannot_add_a_line():
    download = Download(FileInfo("a\nb.csv", size=3), target=Target("GET", "https://mcp.example/d/1", expires=60))
    [block] = LINK.offer({}, [download])["content"]
    assert block["text"] == 'Download "a\\nb.csv" (3 bytes) before 1970-01-01T00:01:00Z: https://mcp.example/d/1'


def test_structured_content_gets_each_files_link_beside_its_uri():
    download = Download(FileInfo("a.csv", size=3), "x:1", Target("GET", "https://mcp.example/d/1", expires=60))
    offered = LINK.offer({"structuredContent": {"count": 1, "files": [{"uri": "x:1"}, {"uri": "x:2"}]}}, [download])
    files = [{"uri": "x:1", "url": "https://mcp.example/d/1"}, {"uri": "x:2"}]
    assert offered["structuredContent"] == {"count": 1, "files": files}
