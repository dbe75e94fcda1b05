"""Makes the call for `call`, and shows how it goes."""

import json
import logging
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click
import httpx2
from mcp import MCPError, StdioServerParameters
from mcp_types import ElicitationCapability, ElicitResult, TextContent
from rich import progress
from rich.console import Console
from rich.table import Column

from mcp_files.client import Client, DownloadFailed, ToolResult, Transfer, TransferError
from mcp_files.protocol.addresses import is_loopback
from mcp_files.redaction import printable, quotable

from .call_inputs import Values, typed

LOOPBACK = ("localhost", "127.0.0.1", "::1")
TIMEOUT = httpx2.Timeout(30, read=None)  # a tool takes as long as it takes, and the user can interrupt it


@dataclass(repr=False)
class Request:
    server: str | StdioServerParameters
    tool: str
    arguments: Values
    answers: Values
    dialect: str | None
    save_to: Path
    allow: Sequence[str]
    ca_file: Path | None
    headers: dict[str, str]
    digest: bool
    legacy: bool
    as_json: bool

    @cached_property
    def trust(self) -> ssl.SSLContext:
        context = httpx2.create_ssl_context()
        if self.ca_file:
            context.load_verify_locations(self.ca_file)
        return context


async def run(request: Request) -> int:
    """The exit status."""
    logging.getLogger("mcp").addHandler(logging.NullHandler())  # each failure gets one sentence below instead
    statuses: list[int] = []
    connected = False
    try:
        with _progress_bars() as on_progress:
            async with _http(request, statuses) as http, _client(request, http, on_progress) as client:
                connected = True
                arguments = typed(await client.input_schema(request.tool), request.arguments)
                result = await client.call_tool(request.tool, arguments)
        _show(result, request.as_json)
        return int(result.is_error)
    except Exception as raised:
        error = _innermost(raised)
    if isinstance(error, click.UsageError):
        raise error
    if isinstance(error, DownloadFailed):
        _show(error.result, request.as_json)
    click.echo(f"Error: {_explain(error, connected, statuses)}", err=True)
    return 1 if connected else 2


def _http(request: Request, statuses: list[int]) -> httpx2.AsyncClient:
    """The SDK's errors leave out the HTTP status, which is what explains a wrong URL or a missing token."""

    async def note(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    hooks = {"response": [note]}
    return httpx2.AsyncClient(headers=request.headers, verify=request.trust, timeout=TIMEOUT, event_hooks=hooks)


def _client(request: Request, http: httpx2.AsyncClient, on_progress: Callable[[Transfer], None] | None) -> Client:
    async def answer(context: object, params: Any) -> ElicitResult:
        fields = params.requested_schema.get("properties", {})
        answers = {name: values for name, values in request.answers.items() if name in fields}
        if missing := [name for name in params.requested_schema.get("required", []) if name not in answers]:
            click.echo(f"Declined '{quotable(params.message)}': add --answer {quotable(missing[0])}=VALUE.", err=True)
            return ElicitResult(action="decline")
        return await client.fill_form(params, typed(params.requested_schema, answers))

    # The user named this host, so its own targets are trusted wherever it is.
    host = urlsplit(request.server).hostname or "" if isinstance(request.server, str) else ""
    client = Client(
        request.server,
        dialect=request.dialect,
        allow=[*request.allow, host, *(LOOPBACK if is_loopback(host) else ())],
        save_to=request.save_to,
        on_progress=on_progress,
        send_digest=request.digest,
        http_client=http,
        ssl_context=request.trust,
        mode="legacy" if request.legacy else "auto",
        elicitation_callback=answer,
        elicitation_capabilities=ElicitationCapability(),  # forms only
    )
    return client


@contextmanager
def _progress_bars() -> Iterator[Callable[[Transfer], None] | None]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield None
        return
    label = progress.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=44))
    columns = progress.DownloadColumn(binary_units=True), progress.TransferSpeedColumn(), progress.TimeRemainingColumn()
    bars = progress.Progress(label, progress.BarColumn(), *columns, console=console)
    tasks: dict[Transfer, progress.TaskID] = {}

    def show(transfer: Transfer) -> None:
        if transfer not in tasks:
            bars.start()
            way = "to" if transfer.direction == "upload" else "from"
            description = f"{quotable(transfer.info.name or 'file')} {way} {transfer.host}"
            tasks[transfer] = bars.add_task(description, total=transfer.info.size)
        bars.update(tasks[transfer], completed=transfer.done)

    try:
        yield show
    finally:
        if tasks:
            bars.stop()


def _show(result: ToolResult, as_json: bool) -> None:
    saved = [str(file.path) for file in result.files if file.path]
    if as_json:
        whole = result.model_dump(mode="json", by_alias=True, exclude_none=True)
        click.echo(json.dumps({**whole, "saved": saved}, indent=2))
        return
    texts = [
        block.text if isinstance(block, TextContent) else f"[{block.type}: see --json]" for block in result.content
    ]
    if not texts and result.structured_content is not None:
        texts = [json.dumps(result.structured_content, indent=2, ensure_ascii=False)]
    for line in "\n".join(texts).splitlines():
        click.echo("\t".join(map(printable, line.split("\t"))), err=result.is_error)
    for path in saved:
        click.echo(f"Saved {printable(path)}", err=True)


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _explain(error: BaseException, connected: bool, statuses: list[int]) -> str:
    if isinstance(error, TransferError):
        return str(error)
    if connected:
        code = f" with error {error.code}" if isinstance(error, MCPError) else ""
        return f"The call failed{code}: {quotable(str(error))}"
    if statuses and statuses[-1] >= 400:
        hint = "Give a credential with --header." if statuses[-1] in (401, 403) else "Is that its MCP address?"
        return f"The server answered with HTTP {statuses[-1]}. {hint}"
    if isinstance(error.__cause__, httpx2.ConnectError):
        error = error.__cause__
    hint = ". Name its authority with --ca-file." if "CERTIFICATE_VERIFY_FAILED" in str(error) else ""
    return f"Could not connect to the server: {quotable(str(error))}{hint}"
