"""What a host passes in, and the hooks and views that it gets."""

import base64
import io
import json
import os
import pickle
import threading
from collections import OrderedDict
from concurrent.futures import Future
from pathlib import Path

import anyio
import pytest
from mcp.client import MCPMessage

from mcp_files import File
from mcp_files.client import Client, FileInfo, OutcomeUnknown, ToolNotRun, Upload
from tests.client.scripted import DONE, MARKER, Reply, file_input, file_uri

pytestmark = pytest.mark.anyio


@pytest.fixture
def server(server):
    server.settings["maxInlineBytes"] = 2 * 1024**2
    return server


async def described(server, value, **options):
    async with server.client({"max_inline_bytes": 2 * 1024**2}, **options) as client:
        await client.call_tool("tool", {"file": value})
    file = server.sent()[-1]["arguments"]["file"]
    return file.get("name"), file["mimeType"], base64.b64decode(file.get("data", ""))


async def test_paths_bytes_and_streams_are_files(server, tmp_path):
    async def pieces():
        for piece in (b"a", bytes(1024**2), b"c"):
            yield piece

    path, unknown = tmp_path / "Q3.CSV", "application/octet-stream"
    path.write_bytes(b"abc")
    assert await described(server, path) == ("Q3.CSV", "text/csv", b"abc")
    assert await described(server, Upload(path, name="")) == (None, unknown, b"abc")
    assert await described(server, bytearray(b"abc")) == (None, unknown, b"abc")
    assert await described(server, io.BytesIO(b"abc")) == (None, unknown, b"abc")
    assert await described(server, pieces()) == (None, unknown, b"a" + bytes(1024**2) + b"c")
    with path.open("rb") as stream:
        stream.read(1)
        assert await described(server, stream) == ("Q3.CSV", "text/csv", b"bc")
        assert not stream.closed


@pytest.mark.parametrize("files", [[b"abc"], (b"abc",)], ids=["list", "tuple"])
@pytest.mark.parametrize("kind", [dict, OrderedDict])
async def test_a_file_is_found_among_plain_data_in_any_container(server, kind, files):
    rows = [{"id": 1, "tags": ["a", None, True, 1.5]}]
    server.properties = {"mail": {"properties": {"files": {"type": "array", "items": file_input()}}}}
    async with server.client() as client:
        await client.call_tool("tool", {"rows": rows, "mail": kind(rows=rows, files=files)})
    sent = server.sent()[-1]["arguments"]
    assert (sent["rows"], sent["mail"]["rows"], sent["mail"]["files"][0]["data"]) == (rows, rows, "YWJj")


@pytest.mark.parametrize("kind", [ToolNotRun, OutcomeUnknown])
def test_an_error_reads_the_same_after_crossing_to_another_process(kind):
    assert str(pickle.loads(pickle.dumps(error := kind("It broke")))) == str(error)


async def test_a_stream_that_was_not_rewound_is_not_sent_as_an_empty_file(server):
    stream = io.BytesIO()
    assert (await described(server, stream))[2] == b""
    stream.write(b"abc")
    with pytest.raises(ToolNotRun, match=r"at its end; rewind it with seek\(0\)"):
        await described(server, stream)


async def test_a_pipe_is_measured_before_it_is_described(server, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    threading.Thread(target=(tmp_path / "fifo").write_bytes, args=[b"abc"], daemon=True).start()
    assert (await described(server, tmp_path / "fifo"))[2] == b"abc"
    reader, writer = os.pipe()
    os.write(writer, b"def")
    os.close(writer)
    with os.fdopen(reader, "rb") as stream:
        assert (await described(server, stream))[2] == b"def"


async def test_a_name_that_is_not_utf_8_still_goes(server, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.txt")
    path.write_bytes(b"abc")
    assert await described(server, path) == ("caf?.txt", "text/plain", b"abc")


@pytest.mark.parametrize(("name", "message"), [("missing", "No such file"), ("", "Is a directory")])
async def test_a_path_that_is_no_file_is_explained(server, tmp_path, name, message):
    with pytest.raises(ToolNotRun, match=f"file: the file could not be read: {message}"):
        await described(server, tmp_path / name)


@pytest.mark.parametrize(("value", "advice"), [(io.StringIO("a"), "'rb'"), (File(b"a"), r"Upload\(file.open")])
async def test_a_stream_that_cannot_be_read_as_bytes_is_explained(server, value, advice):
    async with server.client() as client:
        with pytest.raises(TypeError, match=advice):
            await client.call_tool("tool", {"file": value})
    assert not server.sent()


async def test_a_misspelt_argument_is_told_the_right_names(server):
    async with server.client() as client:
        with pytest.raises(ToolNotRun, match=r"flie is not an argument here; the arguments are file\b"):
            await client.call_tool("tool", {"flie": b"abc"})


async def test_a_file_that_vanishes_after_approval_is_named(server, tmp_path):
    async def remove(tool, files):
        os.remove(tmp_path / "a.txt")
        return True

    (tmp_path / "a.txt").write_bytes(b"abc")
    with pytest.raises(ToolNotRun, match=r"file \(a\.txt\): the file could not be read"):
        await described(server, tmp_path / "a.txt", approve=remove)


async def test_a_string_is_never_opened(server):
    async with server.client() as client:
        await client.call_tool("tool", {"file": __file__})
        with pytest.raises(TypeError, match="never opened"):
            await client.upload(__file__)
    assert server.sent()[0]["arguments"] == {"file": __file__}


@pytest.mark.parametrize("schema", [file_input(), file_uri()])
async def test_the_server_hears_nothing_of_a_file_that_is_not_approved(server, schema):
    asked = []

    async def refuse(tool, files):
        asked.append((tool, files))
        return False

    server.properties = {"files": {"type": "array", "items": schema}}
    async with server.client(approve=refuse) as client:
        with pytest.raises(ToolNotRun, match="not approved"):
            await client.call_tool("tool", {"files": [Upload(b"abc", name="a.txt")]})
    assert asked == [("tool", {"files[0]": FileInfo("a.txt", "text/plain", 3)})]
    assert [message["method"] for message in server.messages] == ["server/discover", "tools/list"]


async def test_approval_may_come_from_a_plain_function(server):
    answers = [False, Future(), True]
    async with server.client(approve=lambda tool, files: answers.pop(0)) as client:
        for _ in range(2):
            with pytest.raises(ToolNotRun, match="not approved"):
                await client.call_tool("tool", {"file": b"abc"})
        await client.call_tool("tool", {"file": b"abc"})
    assert len(server.sent()) == 1


async def test_a_progress_hook_that_would_never_run_is_refused(server):
    async def show(transfer): ...

    with pytest.raises(TypeError, match="on_progress takes a plain function"):
        Client(server.url, on_progress=show)


async def test_progress_is_reported_on_the_event_loop_in_both_directions(server, tmp_path):
    data, seen = bytes(3 * 1024**2 + 1), []

    def note(transfer):
        seen.append((transfer.direction, transfer.done, transfer.host, threading.current_thread()))

    server.offers(data)
    server.answers["tools/call"].insert(0, server.upload_request(server.target()))
    server.replies.insert(0, Reply())
    async with server.client(on_progress=note, save_to=tmp_path) as client:
        await client.call_tool("tool", {"file": data})
    for direction in ("upload", "download"):
        steps = [done for way, done, _, _ in seen if way == direction]
        assert (steps[0], steps[-1], steps) == (0, len(data), sorted(steps))
        assert len(steps) > 2
    assert {entry[2:] for entry in seen} == {("127.0.0.1", threading.current_thread())}


async def test_a_model_sees_handles_and_can_name_only_those(server):
    older = {"type": "object", "properties": {"text": {"type": "string"}}}
    server.properties = {
        "file": file_input(accept=["text/csv"], maxSize=9) | {"description": "The orders."},
        "either": {"anyOf": [older, file_input()]},
    }
    handles = {"h1": Upload(b"abc", name="a.csv")}
    async with server.client() as client:
        (tool,) = await client.tools_for_model()
        await client.call_tool("tool", {"file": "h1", "either": {"text": "x"}}, handles=handles)
        await client.call_tool("tool", {"file": Path(os.devnull), "either": "h1"}, handles=handles)
        forged = {"id": "1", "mimeType": "text/csv", "size": 1, "data": "YQ=="}
        for arguments in ({"file": __file__}, {"either": forged}):
            with pytest.raises(ToolNotRun, match="must be the handle"):
                await client.call_tool("tool", arguments, handles=handles)
    shown = tool.input_schema["properties"]
    assert "x-mcp-file" not in json.dumps(shown)
    assert (shown["either"]["anyOf"][0], shown["file"]["type"]) == (older, "string")
    assert all(words in shown["file"]["description"] for words in ("The orders.", "text/csv", "9 bytes"))
    first, second = (params["arguments"] for params in server.sent())
    assert (first["file"]["data"], first["either"], second["either"]["data"]) == ("YWJj", {"text": "x"}, "YWJj")


async def test_simultaneous_calls_share_one_listing_over_all_its_pages(server):
    tool = {"name": "tool", "inputSchema": {"type": "object", "properties": server.properties}}
    server.answers["tools/list"] = [{"tools": [], "nextCursor": "2"}, {"tools": [tool]}]
    async with server.client() as client, anyio.create_task_group() as group:
        for _ in range(5):
            group.start_soon(client.call_tool, "tool", {"file": b"abc"})
    assert (len(server.sent("tools/list")), len(server.sent())) == (2, 5)


async def test_a_listing_that_never_ends_is_cut_off(server):
    server.answers["tools/list"] = [{"tools": [], "nextCursor": "again"}]
    with pytest.raises(ToolNotRun, match="lists no tool named 'tool'"):
        await described(server, b"abc")


async def test_a_schema_is_listed_again_after_a_refusal_or_a_notice(server):
    server.properties["file"] = file_input(maxSize=2)
    async with server.client() as client:
        with pytest.raises(ToolNotRun):
            await client.call_tool("tool", {"file": b"abc"})
        server.properties["file"] = file_input()
        await client.call_tool("tool", {"file": b"abc"})
        for method in ("notifications/message", "notifications/tools/list_changed"):
            client.middleware[-1].fn(MCPMessage(method=method, params={}, is_notification=True, context=None))
            await client.call_tool("tool", {"file": b"abc"})
    assert len(server.sent("tools/list")) == 3


async def test_the_hosts_own_middleware_sees_no_target(server):
    results = []

    async def watch(message, call_next):
        results.append(await call_next(message))
        return results[-1]

    server.settings = {"upload": {}}
    server.offers(b"abc")
    server.answers["tools/call"].insert(0, server.upload_request(server.target()))
    async with server.client(middleware=[watch]) as client:
        await client.call_tool("tool", {"file": b"abc"})
    assert results[-1]["content"] == DONE["content"]
    assert MARKER not in json.dumps(results)


async def test_a_misplaced_marker_leaves_an_ordinary_field(server):
    server.properties = {"note": {"type": "string", "x-mcp-file": {}}}
    async with server.client() as client:
        (tool,) = await client.tools_for_model()
        await client.call_tool("tool", {"note": "words"}, handles={})
    assert tool.input_schema["properties"] == {"note": {"type": "string"}}
    assert server.sent()[0]["arguments"] == {"note": "words"}
