"""Files that tools and resources return, and files that a tool asks for."""

import base64
import io
import os
import tempfile
from pathlib import Path
from typing import Annotated

import anyio
import pytest
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult
from pydantic import BaseModel
from pydantic_core import to_json

from mcp_files import Accept, Client, Destination, File, Files, ask_for_file
from tests.protocol.wire import DECLARATIONS, EXTENSION, SEP, outcome_of
from tests.server.endpoint import announced, downloads_of, inline, refusal_of, text_of, value_of

FORMS = {**DECLARATIONS[SEP], "elicitation": {"form": {}}}


def test_a_file_in_a_temporary_directory_outlives_it(server, start):
    @server.tool()
    def export() -> File:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "Größe.csv")
            path.write_bytes(b"0123456789")
            return File(path)

    endpoint = start()
    (target,) = downloads_of(endpoint.call("export", {}))
    assert (target["name"], target["mimeType"], target["size"]) == ("Größe.csv", "text/csv", 10)
    whole = endpoint.transfer(target)
    assert whole.content == b"0123456789"
    assert whole.headers["content-disposition"] == "attachment; filename*=utf-8''Gr%C3%B6%C3%9Fe.csv"
    part = endpoint.transfer(target, headers={"Range": "bytes=7-", "If-Range": whole.headers["etag"]})
    assert (part.status_code, part.content, part.headers["etag"]) == (206, b"789", whole.headers["etag"])
    assert endpoint.transfer(target, headers={"Range": "bytes=7-", "If-Range": '"other"'}).status_code == 200
    assert endpoint.transfer(target, headers={"Range": "bytes=70-"}).status_code == 416


def test_readers_of_one_file_do_not_disturb_each_other(tmp_path):
    path, content = tmp_path / "a.bin", os.urandom(100_000)
    path.write_bytes(content)
    file = File(path)
    first, second = file.open(), file.open()
    del file  # a reader outlives it
    assert first.read(50_000) + second.read()[50_000:] == content
    assert first.read() == content[50_000:]
    assert (first.seek(-3, io.SEEK_END), first.read()) == (99_997, content[-3:])
    with pytest.raises(OSError, match="before the start"):
        first.seek(-200_000, io.SEEK_END)


@pytest.mark.parametrize(("make", "words"), [(os.mkdir, "regular file"), (os.mkfifo, "regular file"), (str, "No such")])
def test_a_path_that_is_no_file_is_refused_at_once(tmp_path, make, words):
    make(tmp_path / "a")
    with pytest.raises(OSError, match=words):
        File(tmp_path / "a")


@pytest.mark.parametrize("later", [b"a", b"abcd"])
def test_a_file_that_changes_after_it_was_returned_is_not_delivered(server, start, tmp_path, later):
    @server.tool()
    def export() -> File:
        path = tmp_path / "a.txt"
        path.write_bytes(b"abc")
        file = File(path)
        path.write_bytes(later)
        return file

    server.resource("files://a")(export)
    endpoint = start()
    assert refusal_of(endpoint.call("export", {})) == (
        "'a.txt' changed size after the tool had made a File of it. The tool ran, but its file could not be delivered."
    )
    assert "changed size" in endpoint.request("resources/read", {"uri": "files://a"}, {})["error"]["message"]


def test_files_anywhere_in_a_result_are_offered_once_each(server, start):
    class Export(BaseModel):
        cover: File
        parts: list[File | str]

    @server.tool()
    def export() -> Export:
        cover = File(b"a", name="a.txt")
        return Export(cover=cover, parts=[cover, "text", File(b"b", name="b.txt")])

    endpoint = start()
    response = endpoint.call("export", {}, DECLARATIONS[SEP])
    blocks = [block["file"] for block in response["result"]["content"] if block["type"] == "file"]
    assert value_of(response) == {"cover": blocks[0], "parts": [blocks[0], "text", blocks[1]]}
    assert endpoint.transfer(endpoint.authorize("Download", uri=blocks[1]["uri"])["result"]["download"]).text == "b"
    assert endpoint.tools()["export"]["outputSchema"]["properties"]["cover"]["required"] == ["uri"]


def test_a_file_that_was_only_logged_or_came_with_an_error_is_not_offered(server, start):
    class Input(BaseModel):
        file: File

    @server.tool()
    def log(item: Input) -> int:
        return len(item.model_dump_json())

    @server.tool()
    def fail() -> CallToolResult:
        return CallToolResult(content=[], structured_content={"file": File(b"a")}, is_error=True)

    endpoint = start()
    assert EXTENSION not in endpoint.call("log", {"item": {"file": inline(b"a")}})["result"]["_meta"]
    assert EXTENSION not in endpoint.call("fail", {})["result"]["_meta"]
    assert Input(file=File(b"a")).model_dump(mode="json")["file"]["size"] == 1


def test_an_echoed_file_is_not_copied_and_lasts_as_long_as_its_download(server, start, clock, tmp_path):
    @server.tool()
    def echo(file: File) -> File:
        return file

    endpoint, arguments = start(sweep_interval=0.02), {"file": announced(b"abc")}
    first = endpoint.call("echo", arguments)
    endpoint.upload_all(first, b"abc")
    clock(50 * 60)
    (target,) = downloads_of(endpoint.retry("echo", arguments, first))
    assert len(list((tmp_path / "state" / "files").iterdir())) == 1
    clock(50 * 60)
    assert endpoint.transfer(target).content == b"abc"
    clock(11 * 60)
    assert endpoint.transfer(target).status_code == 410


def test_what_a_model_sees_under_the_draft_fetches_nothing(server, start):
    @server.tool()
    def export() -> list[File]:
        return [File(b"secret")]

    endpoint = start()
    (shown,) = value_of(endpoint.call("export", {}))
    assert endpoint.authorize("Download", uri=shown["uri"])["error"]["data"]["reason"] == "unknownFile"
    assert endpoint.authorize("Download")["error"]["code"] == -32602


@pytest.mark.parametrize("returns", [File, Annotated[File, "a report"], type("Report", (File,), {})])
def test_a_tool_that_only_returns_a_file_does_not_run_for_a_client_that_cannot_take_it(server, start, returns):
    runs = []

    @server.tool()
    def export() -> returns:
        runs.append(1)

    response = start(dialects=["draft-2026-11-07"]).call("export", {}, {})
    assert response["error"]["data"]["requiredCapabilities"] == {"extensions": {EXTENSION: {"download": {}}}}
    assert "a client that declares file downloads" in text_of(response)
    assert (outcome_of(response), runs) == (-32021, [])


def test_a_file_backed_resource_is_a_blob_to_other_clients(server, start):
    @server.resource("data://{size}")
    def data(size: int) -> File:
        return File(bytes(size), mime_type="application/x-test")

    @server.resource("plain://text")
    def plain() -> str:
        return "text"

    endpoint = start(max_inline_bytes=3)
    (blob,) = endpoint.request("resources/read", {"uri": "data://3"}, {})["result"]["contents"]
    assert (base64.b64decode(blob["blob"]), blob["mimeType"]) == (bytes(3), "application/x-test")
    assert "max_inline_bytes" in text_of(endpoint.request("resources/read", {"uri": "data://4"}, {}))
    result = endpoint.request("resources/read", {"uri": "data://4"}, DECLARATIONS[SEP])["result"]
    download = endpoint.authorize("Download", uri=result["contents"][0]["content"]["uri"])["result"]["download"]
    assert (endpoint.transfer(download).content, result["cacheScope"]) == (bytes(4), "private")
    assert endpoint.request("resources/read", {"uri": "plain://text"})["result"]["contents"][0]["text"] == "text"


@pytest.mark.parametrize("render", [dict, lambda report: f"See {to_json(report).decode()}"])
def test_a_resource_keeps_the_data_around_its_file(server, start, render):
    @server.resource("reports://latest")
    def latest():
        return render({"title": "March", "file": File(b"abc")})

    blob, data = start().request("resources/read", {"uri": "reports://latest"}, {})["result"]["contents"]
    assert base64.b64decode(blob["blob"]) == b"abc"
    assert "March" in data["text"]


@pytest.mark.anyio
async def test_an_in_process_client_sends_and_gets_small_files(tmp_path):
    server = MCPServer("in-process", log_level=None)
    Files(server, state_dir=tmp_path)

    @server.tool()
    async def shout(file: File) -> File:
        return File((await file.read()).upper(), name="loud.txt")

    async with Client(server) as client:
        result = await client.call_tool("shout", {"file": b"abc"})
    assert base64.b64decode(result.content[-1].resource.blob) == b"ABC"


def test_a_tool_asks_for_two_files_in_turn(server, start):
    @server.tool()
    async def join() -> str:
        async with anyio.create_task_group():
            files = [await ask_for_file("Choose one.", Accept("text/plain")) for _ in range(2)]
        return " ".join([(await file.read()).decode() if file else "declined" for file in files])

    def answer(question, **reply):
        (key,) = question["result"]["inputRequests"]
        return endpoint.retry("join", {}, question, FORMS, inputResponses={key: reply})

    endpoint = start()
    assert outcome_of(endpoint.call("join", {})) == -32021
    again = answer(endpoint.call("join", {}, FORMS), action="accept", content={"file": "data:image/png,a"})
    assert "'image/png' is not accepted" in str(again["result"]["inputRequests"])
    second = answer(again, action="accept", content={"file": endpoint.file_uri(b"one")})
    assert value_of(answer(second, action="decline")) == "one declined"


@pytest.mark.anyio
async def test_an_older_client_is_asked_three_times_at_most(server, start):
    asked = []

    @server.tool()
    async def pick() -> int:
        return (await ask_for_file("Choose one.")).size

    async def answer(context, params):
        asked.append(params.requested_schema["properties"]["file"]["x-mcp-file"])
        return await client.fill_form(params, {"file": b"abc" if len(asked) == 1 else "/etc/hosts"})

    async with Client(
        start(max_file_size=9).url, mode="legacy", allow=["127.0.0.1"], elicitation_callback=answer
    ) as client:
        assert (await client.call_tool("pick")).structured_content == {"result": 3}
        assert "never opened" in (await client.call_tool("pick")).content[0].text
    assert asked == [{"maxSize": 9}] * 4


@pytest.mark.anyio
async def test_asking_outside_a_call_is_explained():
    with pytest.raises(RuntimeError, match="only in a tool"):
        await ask_for_file("Choose one.")


@pytest.mark.anyio
async def test_a_form_cannot_name_a_destination():
    with pytest.raises(TypeError, match="default store"):
        await ask_for_file("Choose one.", Destination("archive"))
