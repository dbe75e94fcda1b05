"""The client against the reference server, and both against mcp-upload."""

import json
import random
import sys
from pathlib import Path

import anyio
import mcp
import pytest
from mcp import StdioServerParameters
from mcp_types import ElicitResult
from mcp_upload.client import upload_file

from mcp_files.client import Client, Upload
from tests.client.scripted import digest
from tests.serving import wait_for

pytestmark = pytest.mark.anyio

DATA = random.Random(1).randbytes(2_500_000)
EARLIER = ("--dialect", "draft-2026-10-21")
LOOPBACK = ["127.0.0.1", "localhost"]


@pytest.fixture
def connect(serve):
    def client(*server_options, settings=None, **options):
        served = serve("--tls", "--extra-fixtures", "--principals", "1", *server_options, **settings or {})
        headers = {"Authorization": f"Bearer {served.tokens[0]}"}
        return Client(served.url, ssl_context=served.ssl_context, headers=headers, allow=LOOPBACK, **options)

    return client


@pytest.mark.parametrize(
    ("server_options", "options"),
    [
        ((), {}),
        ((), {"dialect": "sep-2631"}),
        ((), {"mode": "legacy"}),
        (EARLIER, {}),
        (EARLIER, {"dialect": "draft-2026-10-21"}),
        ((), {"settings": {"form": True, "credentials": "include", "target": "path"}}),
        ((), {"settings": {"form": True, "credentials": "include", "target": "path"}, "dialect": "sep-2631"}),
    ],
)
async def test_files_come_back_as_they_went(connect, tmp_path, server_options, options):
    async with connect(*server_options, save_to=tmp_path, **options) as client:
        for data in (b"", b"abc", DATA):
            (file,) = (await client.call_tool("echo_file", {"file": Upload(data, name=f"é {len(data)}.bin")})).files
            assert (file.path.name, file.path.read_bytes()) == (f"é {len(data)}.bin", data)


@pytest.mark.parametrize("server_options", [(), EARLIER])
@pytest.mark.parametrize("tool", ["ask_then_save", "save_then_ask"])
async def test_a_question_may_come_before_or_after_the_upload(connect, server_options, tool):
    async def agree(context, params):
        return ElicitResult(action="accept", content={"confirm": True})

    async with connect(*server_options, elicitation_callback=agree) as client:
        result = await client.call_tool(tool, {"file": DATA})
    assert digest(DATA)["value"] in json.dumps(result.structured_content)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_forms_and_resources_carry_files(connect, tmp_path, mode):
    async def choose(context, params):
        (field,) = params.requested_schema["properties"]
        return await client.fill_form(params, {field: Upload(b"hello", name="a.txt")})

    async with connect(mode=mode, elicitation_callback=choose, save_to=tmp_path) as client:
        chosen = await client.call_tool("ask_for_file")
        (orders,) = (await client.read_resource("orders://latest.csv")).files
    assert chosen.structured_content == {"name": "a.txt", "mimeType": "text/plain", "size": 5}
    assert orders.path.read_bytes() == b"id,total\n1,3\n"


@pytest.mark.parametrize("dialect", [None, "sep-2631"])
async def test_stdio_carries_inline_files(tmp_path, dialect):
    arguments = ["-m", "mcp_files", "serve", "--stdio", "--state-dir", str(tmp_path)]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments), dialect=dialect) as client:
        result = await client.call_tool("describe_file", {"file": b"abc"})
    assert result.structured_content["size"] == 3


async def test_our_client_uploads_to_mcp_upload(tmp_path):
    ready, script = tmp_path / "ready.json", Path(__file__).parents[1] / "peers" / "mcp_upload_server.py"
    async with await anyio.open_process([sys.executable, script, "--port", "0", "--ready-file", ready]) as process:
        try:
            wait_for(ready.exists)
            url = json.loads(ready.read_text())["url"]
            async with Client(url, dialect="sep-2631", allow=LOOPBACK, save_to=tmp_path) as client:
                result = await client.call_tool("ingest", {"file": Upload(DATA, name="a.bin")})
        finally:
            process.terminate()
    stored = result.structured_content
    assert (stored["name"], stored["size"], stored["digest"]) == ("a.bin", len(DATA), digest(DATA))


async def test_mcp_upload_uploads_to_our_server(serve):
    async with mcp.Client(serve().url) as client:
        uri = await upload_file(client, DATA, name="a.pdf")
        result = await client.call_tool("describe_file", {"file": uri})
    assert result.structured_content == {"name": "a.pdf", "mimeType": "application/pdf", "size": len(DATA)}
