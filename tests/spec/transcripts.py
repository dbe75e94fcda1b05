"""Writes notes/transcripts.md from real runs: `python -m tests.spec.transcripts`."""

import inspect
import tempfile
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated

import anyio
import httpx2
import mcp
from mcp.server.mcpserver import MCPServer
from mcp.types import ElicitResult

from mcp_files import Accept, File, Files, MaxSize
from mcp_files.client import Client, Upload
from tests.protocol.wire import EARLIER, MERGED, SEP
from tests.serving import in_thread
from tests.spec.recorder import Recorder

PAGE = Path(__file__).parents[2] / "notes" / "transcripts.md"
CSV = b"sku,count\nA7,12\n"
DISCOVERY = ("server/discover", "tools/list")

wrap = partial(textwrap.fill, width=120, break_on_hyphens=False)

OPENING = """\
<!-- Recorded by `python -m tests.spec.transcripts`. Edit that file, not this page. -->

# Each flow on the wire

These are recordings of our client, or the SDK's own, talking to a server with these two tools:

```text
{tools}
```

`>` is the client and `<` the server. An MCP exchange shows its method, `params` and `result`, and the capabilities in
the request's `_meta` where they are new. A transfer shows the headers that matter. Secrets and other values that vary
are replaced by names such as `<token 1>`, and one name is one value throughout a flow. The runs use plain http on
loopback; anywhere else a `url` is https.
"""


def import_stock(stock: Annotated[File, Accept("text/csv"), MaxSize(1_000_000)]) -> str:
    return f"Read {stock.size} bytes."


def export_stock() -> File:
    return File(CSV, name="stock.csv")


@dataclass
class Flow:
    title: str
    run: Callable
    notes: list[str]
    """One for each exchange."""
    settings: dict = field(default_factory=dict)
    skip: tuple[str, ...] = DISCOVERY


async def list_tools(url, directory):
    async with Client(url, dialect=MERGED) as client:
        await client.list_tools()


async def upload(dialect, url, directory):
    async with Client(url, dialect=dialect, allow=["127.0.0.1"]) as client:
        await client.call_tool("import_stock", {"stock": Upload(CSV, name="stock.csv")})


async def download(dialect, url, directory):
    async with Client(url, dialect=dialect, allow=["127.0.0.1"], save_to=directory) as client:
        await client.call_tool("export_stock", {})


async def put_to_link(link):
    async with httpx2.AsyncClient(trust_env=False) as http:
        await http.put(link, content=CSV, headers={"Content-Type": "text/csv"})


async def upload_by_elicitation(url, directory):
    async def open_link(context, params):
        await put_to_link(params.url)
        return ElicitResult(action="accept")

    async with mcp.Client(url, elicitation_callback=open_link) as client:
        await client.call_tool("import_stock_by_link", {"stock": "upload"})


async def upload_by_handle(url, directory):
    async with mcp.Client(url) as client:
        [wanted] = (await client.call_tool("import_stock_by_link", {"stock": "upload"})).structured_content["uploads"]
        await put_to_link(wanted["url"])
        await client.call_tool("import_stock_by_link", {"stock": wanted["handle"]})


NO_INLINE = {"max_inline_bytes": 0}
ON_EARLIER = {"dialects": [EARLIER], **NO_INLINE}
FLOWS = [
    Flow(
        f"{MERGED}: discovery",
        list_tools,
        [
            "The server advertises uploads and its inline limit. Until it knows that, the client declares nothing.",
            "From here on the client declares `upload` and `download`. `x-mcp-file` marks the file parameter. The list "
            "depends on the declaration, so it may be cached only privately.",
        ],
        skip=(),
    ),
    Flow(
        f"{MERGED}: an inline file",
        partial(upload, MERGED),
        ["The file fits within `maxInlineBytes`, so it travels as `data`, and one request is the whole call."],
    ),
    Flow(
        f"{MERGED}: an upload",
        partial(upload, MERGED),
        [
            "This server takes nothing inline, so the file comes without `data`. The arguments pass, and the server "
            "issues a target. It has stored nothing yet.",
            "The client checks the target, appends its `path` to the MCP address and sends the bytes. With `omit`, the "
            "listed header is the only authority.",
            "The retry has the same arguments, and the state. The server confirms the bytes, uses the state up and "
            "runs the tool.",
        ],
        NO_INLINE,
    ),
    Flow(
        f"{MERGED}: an upload by form",
        partial(upload, MERGED),
        [
            "With the setting `form`, the target asks for a multipart POST.",
            "Any fields come first, and the file last. The client chooses the boundary, and never repeats a POST.",
            "The retry is the same as for a raw upload.",
        ],
        {"form": True, **NO_INLINE},
    ),
    Flow(
        f"{MERGED}: a download",
        partial(download, MERGED),
        [
            "The target is in `_meta`, which the client removes before a model sees the result.",
            "The client holds the body to `size`. The strong `ETag` would let it resume with a range.",
        ],
    ),
    Flow(
        f"{SEP}: an upload",
        partial(upload, SEP),
        [
            "The bytes come first. The request names no tool, so only the server's own limits apply.",
            "The client follows the descriptor.",
            "The file URI is the argument's value. The parameter's `accept` and `maxSize` are checked now.",
        ],
    ),
    Flow(
        f"{SEP}: a download",
        partial(download, SEP),
        [
            "A `file` block names the file, and holds no way to fetch it.",
            "The owner of the URI can have a descriptor for it, as often as needed until it expires.",
            "The client checks the bytes against both descriptions.",
        ],
    ),
    Flow(
        f"{EARLIER}: an upload",
        partial(upload, EARLIER),
        [
            "Empty settings mean that the client can upload, and a digest is mandatory. The targets come as an input "
            "request.",
            "A target is always a `url`, and the method always PUT.",
            "The retry reports an outcome for each file.",
        ],
        ON_EARLIER,
    ),
    Flow(
        f"{EARLIER}: a download",
        partial(download, EARLIER),
        ["The file is a `resource_link`, with the target in the link's `_meta`.", "The transfer is a plain GET."],
        ON_EARLIER,
    ),
    Flow(
        "link: a host that can open a URL",
        upload_by_elicitation,
        [
            "The SDK's own client knows no dialect, and calls the tool's link variant. The link comes as a URL "
            "elicitation.",
            "A person would open the link and get an upload page. Here the file is sent straight to it.",
            "The retry runs the tool. Had the bytes not come yet, the server would have waited for them.",
        ],
    ),
    Flow(
        "link: any other host",
        upload_by_handle,
        [
            "The result tells the model what to do, in text and as structured content.",
            "The link takes a raw PUT or a form.",
            "A second call, with the handle, runs the tool.",
        ],
    ),
]


def record(flow):
    with tempfile.TemporaryDirectory() as directory:
        server = MCPServer("stock", log_level=None)
        Files(server, state_dir=Path(directory, "state"), **flow.settings)
        for tool in (import_stock, export_stock):
            server.tool(structured_output=False)(tool)
        recorder = Recorder(server.streamable_http_app())
        with in_thread(recorder) as url:
            anyio.run(flow.run, url, directory)
    steps = zip(flow.notes, recorder.texts(flow.skip), strict=True)
    return f"## {flow.title}\n" + "".join(f"\n{wrap(note)}\n\n```text\n{text}\n```\n" for note, text in steps)


def render():
    tools = "\n".join(inspect.getsource(tool) for tool in (import_stock, export_stock)).rstrip()
    return "\n".join([OPENING.format(tools=tools), *map(record, FLOWS)])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
