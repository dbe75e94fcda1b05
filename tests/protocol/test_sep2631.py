import pytest

from mcp_files.protocol.dialects import DATA_URI, SEP, sep2631
from mcp_files.protocol.dialects.base import Download, Support
from mcp_files.protocol.errors import Reason, Refusal, RpcError, Violation
from mcp_files.protocol.files import FileInfo, Rule, digest_of
from mcp_files.protocol.targets import Form, Target
from mcp_files_conformance.spec.schemas import validate
from tests.protocol.strategies import refused

URL = "https://store.example/u"
METHODS = ["PUT", "POST"]
DOWNLOAD = Download(FileInfo("a.txt", "text/plain", 3, digest_of(b"abc")), "mcp-file://s/1")


def test_a_client_without_https_can_transfer_nothing():
    assert SEP.declared({"files": {"upload": True, "download": True, "transports": ["ftp"]}}) == Support()


@pytest.mark.parametrize(("modes", "marker"), [(None, {}), (("upload",), {"transferModes": ["upload"]})])
def test_a_file_is_a_marked_uri_string(modes, marker):
    assert SEP.file_schema(Rule(transfer_modes=modes)) == {"type": "string", "format": "uri", "x-mcp-file": marker}


def test_a_file_uri_is_only_a_reference():
    file = SEP.read_file("mcp-file://s/1", Rule())
    assert (file.uri, file.data, file.pending) == ("mcp-file://s/1", None, False)


def test_a_data_uri_is_held_to_the_field():
    assert DATA_URI.read_file("data:,a", Rule(transfer_modes=("inline",))).data == b"a"
    with refused(Reason.MODE_NOT_ALLOWED, "files/authorizeUpload"):
        DATA_URI.read_file("data:,a", Rule(transfer_modes=("upload",)))
    with refused(Reason.TYPE_NOT_ACCEPTED):
        DATA_URI.read_file("data:application/octet-stream,a", Rule(accept=("text/plain",)))


def test_one_fault_is_a_tool_error_inline_and_a_protocol_error_by_uri():
    refusal = Refusal(Reason.TOO_LARGE, "too big", maxSize=3)
    DATA_URI.raise_if_protocol_error(refusal)
    with pytest.raises(RpcError) as caught:
        SEP.raise_if_protocol_error(refusal)
    assert (caught.value.code, caught.value.data) == (-32602, {"reason": "maxSizeExceeded", "maxSize": 3})


@pytest.mark.parametrize(
    "target",
    [Target("PUT", URL, headers={"X-Sig": "1"}, expires=60), Target("POST", URL, form=Form("f", (("k", "v"),)))],
)
def test_a_descriptor_reads_as_it_was_written(target):
    assert sep2631.read_descriptor(sep2631.write_descriptor(target), METHODS) == target


def test_a_descriptor_needs_only_a_url():
    assert sep2631.read_descriptor({"url": URL, "unknown": 1}, METHODS) == Target("PUT", URL)
    assert sep2631.read_descriptor({"url": URL}, ["GET"]) == Target("GET", URL)


def test_a_listed_content_type_gives_way_to_one_with_a_boundary():
    descriptor = {"url": URL, "headers": {"content-TYPE": "multipart/form-data"}, "multipart": {"fileField": "f"}}
    assert sep2631.read_descriptor(descriptor, METHODS) == Target("POST", URL, form=Form("f"))


@pytest.mark.parametrize("changes", [{"transport": "ftp"}, {"method": "DELETE"}, {"headers": {"Cookie": "a"}}])
def test_a_descriptor_is_held_to_the_rules_for_targets(changes):
    with pytest.raises(Violation):
        sep2631.read_descriptor({"url": URL} | changes, METHODS)


def test_files_are_found_in_both_result_shapes_and_once_each():
    result = SEP.offer({"content": [{"type": "text", "text": "Done."}]}, [DOWNLOAD])
    assert validate(SEP.name, "FileValue", result["content"][1]["file"]) == []
    result["structuredContent"] = {
        "files": [{"uri": "mcp-file://s/1"}, {"uri": "mcp-file://s/2"}, {"uri": "x-doc://3"}]
    }
    assert sep2631.read_downloads(result) == [DOWNLOAD, Download(FileInfo(), "mcp-file://s/2")]


def test_a_file_described_wrongly_is_the_servers_fault():
    with pytest.raises(Violation, match="size"):
        sep2631.read_file_value({"uri": "mcp-file://s/1", "size": -1})


def test_a_resource_points_at_its_file():
    contents = sep2631.file_resource("orders://a", DOWNLOAD)
    assert contents == {"uri": "orders://a", "mimeType": "text/plain", "content": {"uri": "mcp-file://s/1"}}
