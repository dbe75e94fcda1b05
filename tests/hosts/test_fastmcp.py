"""What is particular to FastMCP: its middleware, context, authentication, versions and mounted servers."""

from typing import Annotated

import fastmcp
import pytest
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.resources import ResourceContent
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from fastmcp.server.middleware import Middleware
from mcp.types import ElicitResult

from mcp_files import Call, File, ask_for_file, checked_by
from mcp_files.client import Client
from mcp_files.reference.extra_fixtures import CONFIRM
from tests.hosts.support import (
    ORDERS,
    PDF,
    Link,
    answering,
    call,
    call_with_files,
    equip,
    facts,
    http,
    listing,
    send,
    start,
    take,
    text_of,
)
from tests.serving import in_thread

WAYS = ["draft-2026-11-07", "sep-2631", "link"]


class Gate(Middleware):
    async def on_call_tool(self, context, call_next):
        if context.message.arguments.get("note") == "forbidden":
            raise ToolError("not for you")
        result = await call_next(context)
        return result.model_copy(update={"meta": {**(result.meta or {}), "gate": context.message.name}})


def own_folders(call: Call):
    if call.arguments["folder"] != 7:
        raise ToolError("that folder is not yours")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = equip(FastMCP("Reports"), tmp_path_factory.mktemp("state"), max_inline_bytes=0)
    server.add_middleware(Gate())

    @server.tool
    @checked_by(own_folders)
    def store(file: Annotated[File, "The report."], ctx: Context, folder: "int" = 7) -> str:
        with file.open() as stream:
            return f"{len(stream.read())} bytes for {ctx.fastmcp.name}"

    @server.tool
    async def fail(file: File) -> str:
        raise ToolError("the archive is full")

    @server.tool
    async def forward(file: File, ctx: Context) -> dict:
        return (await ctx.fastmcp.call_tool("take", {"file": file})).structured_content

    @server.tool
    async def confirm(file: File, ctx: Context):
        if not ctx.input_responses:
            return CONFIRM.model_copy(update={"request_state": "mine"})
        return f"{file.size} {ctx.request_state} {list(ctx.input_responses)}"

    @server.tool
    async def choose() -> str:
        return (await ask_for_file("Choose a file.")).name

    @server.tool
    def add(a: int, b: int) -> int:
        return a + b

    @server.tool
    def echo(file: File) -> File:
        return file

    @server.resource("orders://latest")
    def latest():
        return [ResourceContent(File(ORDERS, name="latest.csv"))]

    server.tool(echo, name="versioned", version="2")
    server.tool(add, name="versioned", version="1")

    child = FastMCP("Child")
    child.tool(take)
    child.tool(add)
    server.mount(child, namespace="mounted")
    server.add_provider(child.local_provider, namespace="merged")
    with in_thread(server.http_app()) as url:
        yield url


@pytest.mark.parametrize("dialect", WAYS)
def test_a_sync_tool_with_a_context_and_a_check(server, report, dialect):
    assert text_of(send(server, dialect, "store", report)) == f"{len(PDF)} bytes for Reports"


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("store", {"folder": 8}, "that folder is not yours"),
        ("store", {"folder": "seven"}, "folder: Input should be a valid integer"),
        ("take", {"note": "forbidden"}, "not for you"),
        ("mounted_take", {}, "add_provider(child.local_provider)"),
        ("missing", {}, "Unknown tool"),
    ],
)
def test_a_refused_call_gets_no_link(server, tool, arguments, words):
    result = call(server, f"{tool}_by_link", arguments)
    assert result.is_error
    assert words in text_of(result)
    assert "/_files/" not in result.model_dump_json()


def test_middleware_sees_the_variant_as_the_tool_and_can_edit_its_result(server, report):
    assert send(server, "link", "take", report).meta["gate"] == "take"


def test_a_listing_keeps_the_author_s_words(server):
    tools = listing(server)
    assert tools["store"].input_schema["properties"]["file"]["description"].startswith("The report.")
    assert tools["store_by_link"].title == "Store (by link)"
    assert "add_by_link" not in tools


def test_the_latest_version_is_listed_and_any_can_be_called(server):
    assert "versioned_by_link" in listing(server)
    older = start(fastmcp.Client(server), lambda each: each.call_tool("versioned", {"a": 1, "b": 2}, version="1"))
    assert older.result().data == 3


def test_a_tool_s_error_and_a_tool_without_files_are_as_ever(server, report):
    assert text_of(send(server, WAYS[0], "fail", report)) == "the archive is full"
    for tool in ("add", "mounted_add"):
        assert call(server, tool, {"a": 1, "b": 2}).structured_content == {"result": 3}


@pytest.mark.parametrize("tool", ["forward", "merged_take"])
def test_a_file_reaches_a_tool_that_is_called_by_another_or_comes_from_another_server(server, report, tool):
    assert send(server, WAYS[0], tool, report).structured_content == facts(PDF, report.name, "application/pdf")


def test_a_tool_asks_after_the_upload_and_keeps_its_own_state(server, report):
    async def agree(context, params):
        return ElicitResult(action="accept", content={"confirm": True})

    result = send(server, WAYS[0], "confirm", report, elicitation_callback=agree)
    assert text_of(result) == f"{len(PDF)} mine ['confirm']"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_tool_asks_for_a_file_and_returns_one(server, report, mode):
    async def choose(context, params):
        return await client.fill_form(params, {"file": report})

    client = Client(server, dialect="sep-2631", allow=["127.0.0.1"], elicitation_callback=choose, mode=mode)
    assert text_of(start(client, lambda each: each.call_tool("choose", {})).result()) == report.name
    [file] = send(server, "sep-2631", "echo", report, mode=mode, save_to=report.parent).files
    assert file.path.read_bytes() == PDF


def test_a_resource_is_backed_by_a_file(server, tmp_path):
    client = Client(server, allow=["127.0.0.1"], save_to=tmp_path)
    [file] = start(client, lambda each: each.read_resource("orders://latest")).result().files
    assert file.path.read_bytes() == ORDERS


def test_url_elicitation(server):
    person = answering("accept", lambda url: http.put(url, content=ORDERS, params={"name": "a.csv"}))
    result = call(server, "take_by_link", elicitation_callback=person)
    assert result.structured_content == facts(ORDERS, "a.csv", "text/csv")


def test_fastmcp_s_own_client_follows_a_link(server):
    link = Link.ask(server, client=fastmcp.Client)
    http.put(link.url, content=ORDERS, params={"name": "a.csv"})
    assert link.finish(client=fastmcp.Client).structured_content == facts(ORDERS, "a.csv", "text/csv")


def test_targets_and_files_belong_to_their_principal(tmp_path, report):
    auth = StaticTokenVerifier({name: {"client_id": name, "scopes": ["files"]} for name in ("one", "two")}, ["files"])
    server = equip(FastMCP("Reports", auth=auth), tmp_path, credentials="include", max_inline_bytes=0)
    one, two = ({"headers": {"Authorization": f"Bearer {name}"}} for name in ("one", "two"))
    with in_thread(server.http_app()) as url:
        assert call_with_files(url, "take", {"file": report}, **one).structured_content["name"] == report.name
        link = Link.ask(url, client=Client, **one)
        assert link.run_curl(report).returncode == 0  # the link is the credential
        assert "issued to you" in text_of(link.finish(client=Client, **two))
        assert link.finish(client=Client, **one).structured_content["name"] == report.name
