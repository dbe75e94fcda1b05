"""One set of tools for every framework, and the steps of the link flow as a stock client takes them."""

import asyncio
import hashlib
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import httpx2
import mcp
import pytest
from mcp.server.mcpserver import MCPServer
from mcp.types import ElicitResult
from typing_extensions import TypedDict

from mcp_files import Accept, File, Files, MaxSize
from mcp_files.client import Client
from tests.serving import in_thread

PDF = b"%PDF-1.7\n" + bytes(range(256)) * 4
ORDERS = b"id,total\n1,3\n"
MODES = ["auto", "legacy"]  # the SDK's names for protocol 2026-07-28 and for the handshake before it
DIALECTS = ["draft-2026-11-07", "draft-2026-10-21", "sep-2631", "link"]


class Export(TypedDict):
    files: list[File]


def facts(data, name, mime_type):
    return {"name": name, "type": mime_type, "sha256": hashlib.sha256(data).hexdigest()}


async def take(file: File, note: str = "") -> dict[str, Any]:
    """Say what arrived."""
    return facts(await file.read(), file.name, file.mime_type)


async def take_pdf(report: Annotated[File, Accept("application/pdf"), MaxSize(50_000)]) -> dict[str, Any]:
    return await take(report)


async def take_two(first: File, second: File) -> dict[str, Any]:
    return {"names": [first.name, second.name]}


def export() -> Export:
    return {"files": [File(ORDERS, name="Bestellübersicht.csv")]}


def taking(*accept, max_size=10_000_000):
    async def tool(file: Annotated[File, Accept(*accept), MaxSize(max_size)]) -> dict[str, Any]:
        return await take(file)

    return tool


def equip(server, state_dir, **settings):
    Files(server, state_dir=state_dir, durable=False, **settings)
    for function in (take, take_pdf, take_two, export):
        server.tool()(function)
    return server


@contextmanager
def hosted(state_dir, name="Reports", tools=(), **settings):
    server = equip(MCPServer(name, log_level=None), state_dir, **settings)
    for tool_name, function in dict(tools).items():
        server.tool(name=tool_name)(function)
    with in_thread(server.streamable_http_app()) as url:
        yield url


def serving(dialect):
    """The setting that switches a dialect on."""
    return [dialect if dialect.startswith("draft") else DIALECTS[0], "sep-2631", "link"]


def start(client, action):
    """Connect the client and run `action(client)`, on another thread, because Playwright owns this one's loop."""

    async def connected():
        async with client:
            try:
                return await action(client)
            except Exception as error:  # here, or the client's task groups would wrap it
                failure = error
        raise failure

    pool = ThreadPoolExecutor(1)
    future = pool.submit(asyncio.run, connected())
    pool.shutdown(wait=False)
    return future


def call(server, tool, arguments=None, client=mcp.Client, **options):
    return start(client(server, **options), lambda each: each.call_tool(tool, arguments or {})).result()


def call_with_files(server, tool, arguments=None, **options):
    return call(server, tool, arguments, client=Client, **{"allow": ["127.0.0.1", "localhost"], **options})


def listing(server, client=mcp.Client, **options):
    return {tool.name: tool for tool in start(client(server, **options), lambda each: each.list_tools()).result().tools}


def text_of(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


def link_in(result):
    return re.findall(r"https?://[^\s\"]+", text_of(result))[-1]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def curl(*arguments, **options):
    command = [program("curl"), "-sS", "--globoff", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, **options).stdout


def answering(action, then=lambda url: None):
    """An elicitation callback, which notes each link that it is shown in `shown`."""

    async def callback(context, params):
        callback.shown.append(params.url)
        await asyncio.to_thread(then, params.url)
        return ElicitResult(action=action)

    callback.shown = []
    return callback


# Making a client loads the system's certificates, which takes longer than most of these tests.
http = httpx2.Client(timeout=60, headers={"Connection": "close"})


@dataclass
class Link:
    """An `awaiting_upload` result, read from its text alone as a model would."""

    server: str
    tool: str
    argument: str
    url: str
    curl: str
    handle: str

    @classmethod
    def ask(cls, server, tool="take", arguments=None, **options):
        text = text_of(call(server, f"{tool}_by_link", arguments, **options))
        assert text.startswith("awaiting_upload"), text
        [url], [line] = (re.findall(rf"^{opening}.*", text, re.MULTILINE) for opening in ("http", "curl "))
        [(argument, handle)] = re.findall(r'^Handle for "(\S+)": (\S+)', text, re.MULTILINE)
        return cls(server, re.search(r"call (\S+_by_link) again", text)[1], argument, url, line, handle)

    def run_curl(self, path):
        program("curl")
        return subprocess.run(self.curl.replace("PATH", str(path)), shell=True, capture_output=True)

    def status(self):
        return http.get(self.url, headers={"Accept": "application/json"}).json()

    def finish(self, **options):
        return call(self.server, self.tool, {self.argument: self.handle}, **options)


def send(server, dialect, tool, path, **options):
    """The tool's result, for a file sent in that dialect."""
    if dialect != "link":
        return call_with_files(server, tool, {"file": path}, dialect=dialect, **options)
    link = Link.ask(server, tool, {"file": "upload"})
    link.run_curl(path)
    return link.finish()


def both_ways(url, dialect, report):
    arrived = facts(report.read_bytes(), report.name, "application/pdf")
    assert send(url, dialect, "take", report).structured_content == arrived
    if dialect == "link":
        assert http.get(link_in(call(url, "export_by_link"))).content == ORDERS
    else:
        [file] = call_with_files(url, "export", dialect=dialect, save_to=report.parent).files
        assert file.path.read_bytes() == ORDERS
