"""The same tools on each framework, transport and mount, and with each dialect on or off."""

import sys
from contextlib import asynccontextmanager
from pathlib import Path

import mcp
import pytest
from fastapi import FastAPI
from fastmcp import FastMCP
from mcp.server.mcpserver import MCPServer
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse

from mcp_files import File, Files
from mcp_files.client import Client, ToolNotRun
from mcp_files.protocol.dialects.draft import EXTENSION
from mcp_files.reference.extra_fixtures import OlderAttachment
from tests.hosts.support import (
    DIALECTS,
    MODES,
    PDF,
    Link,
    both_ways,
    call,
    call_with_files,
    equip,
    facts,
    hosted,
    http,
    link_in,
    listing,
    send,
    serving,
    start,
    text_of,
)
from tests.serving import in_thread

ORIGIN = "https://chat.example"
STDIO = """
import sys
from {module} import {kind}
from tests.hosts.support import equip
equip({kind}("Reports"), sys.argv[1]).run()
"""


def app_of(server, path="/mcp"):
    if isinstance(server, FastMCP):
        return server.http_app(path)
    return server.streamable_http_app(streamable_http_path=path)


def capabilities_of(server):
    async def read(client):
        return client.session.server_capabilities

    return start(mcp.Client(server), read).result()


@pytest.mark.parametrize("framework", [MCPServer, FastMCP])
def test_one_function_gets_the_same_file_in_all_four_dialects(tmp_path, report, framework):
    for dialect in DIALECTS:
        server = equip(framework("Reports"), tmp_path, dialects=serving(dialect), max_inline_bytes=0)
        with in_thread(app_of(server)) as url:
            both_ways(url, dialect, report)


@pytest.mark.parametrize("framework", [MCPServer, FastMCP])
def test_stdio_takes_inline_files_and_offers_no_upload(tmp_path, report, framework):
    code = STDIO.format(module=framework.__module__, kind=framework.__name__)
    quiet = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_SHOW_SERVER_BANNER": "false"}
    root = Path(__file__).parents[2]
    server = mcp.StdioServerParameters(command=sys.executable, args=["-c", code, str(tmp_path)], cwd=root, env=quiet)

    async def use(client):
        assert client.session.server_capabilities.extensions[EXTENSION] == {"maxInlineBytes": 2**20}
        result = await client.call_tool("take", {"file": report})
        assert result.structured_content == facts(PDF, report.name, "application/pdf")
        with pytest.raises(ToolNotRun, match=str(2**20)):
            await client.call_tool("take", {"file": bytes(2**20 + 1)})
        assert "only inline" in text_of(await client.call_tool("take_by_link", {}))
        assert (await client.call_tool("export", {})).content[-1].resource.mime_type == "text/csv"

    start(Client(server), use).result()


@pytest.mark.parametrize(
    ("outer", "framework", "mount", "path", "address"),
    [
        (Starlette, MCPServer, "/team a", "/mcp", "/team%20a/mcp"),
        (Starlette, MCPServer, "", "/", "/"),
        (FastAPI, MCPServer, "/mcp", "/", "/mcp/"),
        (FastAPI, MCPServer, "/mcp", "/", "/mcp"),
        (FastAPI, FastMCP, "/api", "/mcp", "/api/mcp"),
    ],
)
def test_mounted_in_another_app(tmp_path, report, outer, framework, mount, path, address):
    inner = app_of(equip(framework("Reports"), tmp_path, max_inline_bytes=0), path)

    @asynccontextmanager
    async def lifespan(app):
        async with inner.router.lifespan_context(inner):
            yield

    app = outer(lifespan=lifespan)
    app.mount(mount, inner)
    with in_thread(app) as url:
        for dialect in ("draft-2026-11-07", "sep-2631", "link"):
            both_ways(url.removesuffix("/mcp") + address, dialect, report)


def test_the_author_s_own_routes_stay_reachable(tmp_path):
    server = equip(MCPServer("Reports"), tmp_path)

    @server.custom_route("/static_files/{name}", ["GET"])
    async def static(request):
        return PlainTextResponse("mine")

    with in_thread(app_of(server)) as url:
        assert http.get(url.replace("/mcp", "/static_files/a.css")).text == "mine"


def test_another_kind_of_server_is_named():
    with pytest.raises(TypeError, match=r"MCPServer or a fastmcp\.FastMCP, not Starlette"):
        Files(Starlette())


def test_cors_is_for_the_configured_origins_only(tmp_path, server):
    def preflight(url, origin):
        asked = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "mcp-files-token"}
        return http.options(url, headers={"Origin": origin, **asked}).headers

    assert "access-control-allow-origin" not in preflight(Link.ask(server).url, ORIGIN)
    with hosted(tmp_path, cors_origins=[ORIGIN]) as url:
        link = Link.ask(url)
        for target in (link.url, f"{url}/_files/a-target"):  # a preflight never carries the token header
            allowed = preflight(target, ORIGIN)
            assert allowed["access-control-allow-origin"] == ORIGIN
            assert allowed["access-control-allow-headers"] == "mcp-files-token"
            assert "access-control-allow-origin" not in preflight(target, "https://other.example")
        for content, status in [(b"a", 200), (b"b", 409)]:
            response = http.put(link.url, content=content, headers={"Origin": ORIGIN})
            assert (response.status_code, response.headers["access-control-allow-origin"]) == (status, ORIGIN)
        download = http.get(link_in(call(url, "export_by_link")), headers={"Origin": ORIGIN})
        assert "ETag" in download.headers["access-control-expose-headers"]


@pytest.mark.parametrize("framework", [MCPServer, FastMCP])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_works_alone_and_the_rest_are_off(tmp_path, report, framework, dialect):
    with in_thread(app_of(equip(framework("Reports"), tmp_path, dialects=[dialect], max_inline_bytes=10))) as url:
        assert send(url, dialect, "take", report).structured_content["sha256"] == facts(PDF, "", "")["sha256"]
        assert (EXTENSION in (capabilities_of(url).extensions or {})) == dialect.startswith("draft")
        tools = listing(url)
        assert ("take_by_link" in tools, "take" in tools) == (dialect == "link", dialect != "link")
        attempts = {
            "link": ("take_by_link", {}),
            "sep-2631": ("take", {"file": "data:,a"}),
        }
        for name, attempt in attempts.items():
            assert succeeds(call, url, *attempt) == (name == dialect)
        assert succeeds(call_with_files, url, "take", {"file": report}, dialect=DIALECTS[0]) == (dialect == DIALECTS[0])


def succeeds(function, *arguments, **options):
    try:
        return not function(*arguments, **options).is_error
    except (mcp.MCPError, ToolNotRun):
        return False


@pytest.mark.parametrize("dialect", DIALECTS)
def test_clients_of_an_older_shape_notice_nothing(tmp_path, report, dialect):
    async def attach(file: OlderAttachment | File) -> str:
        return f"file {file.name}" if isinstance(file, File) else f"older {file.filename}"

    older = {"file": {"filename": "a.txt", "content_base64": "YQ=="}}
    with hosted(tmp_path, tools={"attach": attach}, dialects=serving(dialect), max_inline_bytes=0) as url:
        for mode in MODES:
            assert text_of(call(url, "attach", older, mode=mode)) == "older a.txt"
        if dialect == "link":
            assert text_of(call(url, "attach_by_link", older)) == "older a.txt"
        assert text_of(send(url, dialect, "attach", report)) == f"file {report.name}"
