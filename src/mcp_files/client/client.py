"""The SDK's client, with files."""

import inspect
import os
import ssl
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import anyio
import httpx2
import mcp
from mcp.client import NotificationFilter
from mcp.shared.dispatcher import ProgressFnT
from mcp_types import ElicitRequestFormParams, ElicitResult, Tool

from mcp_files.client import arguments as files_in
from mcp_files.client.drafts import Call
from mcp_files.client.errors import Failure, ToolNotRun, TransferError
from mcp_files.client.http import Http, default_ssl_context
from mcp_files.client.peer import Peer
from mcp_files.client.policy import Transfer, TransferPolicy
from mcp_files.client.receiving import Receiver
from mcp_files.client.results import ResourceResult, ToolResult, recast
from mcp_files.client.sending import Approve, Sender
from mcp_files.client.sep2631 import Sep2631Flows
from mcp_files.client.sources import Content, Upload
from mcp_files.client.wire import McpHttpClient, Middleware, during, http_transport
from mcp_files.protocol.addresses import Allowlist
from mcp_files.protocol.dialects import SEP
from mcp_files.protocol.dialects.base import Download
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.files import FileInfo, Rule
from mcp_files.protocol.targets import Vantage
from mcp_files.redaction import protect_logs, quotable

MAX_PAGES = 100
MCP_TIMEOUT = httpx2.Timeout(30, read=300)  # the SDK's own


@dataclass(kw_only=True)
class Client(mcp.Client):
    """An `mcp.Client` whose arguments may be files: a `Path`, bytes, a binary stream or an `Upload`.

    Its results never hold a target. The files that they offer are in their `files`.
    """

    dialect: str | None = None
    """Speak only this one. By default the server's advertisement and each tool's schema decide."""
    allow: Sequence[str] = ()
    """Host names, addresses and CIDR blocks that targets may name although they are not public."""
    save_to: str | os.PathLike[str] | None = None
    """Download every returned file to this directory before a call returns."""
    approve: Approve | None = None
    """Asked before the server hears of any file, with the tool's name (None outside a call) and the files."""
    on_progress: Callable[[Transfer], None] | None = None
    send_digest: bool = False
    """Declare each file's SHA-256 even where the tool does not require it. The file is then read twice."""
    policy: TransferPolicy = field(default_factory=TransferPolicy)
    headers: Mapping[str, str] | None = field(default=None, repr=False)
    """For MCP requests. Of these only `Authorization` reaches a target, and only an `include` target."""
    ssl_context: ssl.SSLContext | None = None
    """Whom to trust, for MCP requests and transfers. It must hold no client certificate: use `http_client` for that."""
    http_client: httpx2.AsyncClient | None = field(default=None, repr=False)
    """For MCP requests only, in place of `headers` and `auth`. It is left open."""

    def __post_init__(self) -> None:
        if self.http_client and (self.headers or self.auth):
            raise ValueError("with http_client=, set headers and auth on it")
        if inspect.iscoroutinefunction(self.on_progress):
            raise TypeError("on_progress takes a plain function: an async one would never be awaited")
        protect_logs()
        self._peer = Peer(self.dialect)
        allow = Allowlist([self.allow] if isinstance(self.allow, str) else self.allow)
        self._http = Http(self.policy, allow, self.ssl_context, self.on_progress)
        self._vantage = Vantage(str(httpx2.URL(self.server)) if isinstance(self.server, str) else None, allow=allow)
        self._listing = anyio.Lock()
        middleware = Middleware(self._peer, self._new_call)
        self.middleware = [*(self.middleware or ()), middleware, NotificationFilter(middleware.filter_notification)]
        if isinstance(self.server, str):
            self.server = http_transport(self.server, partial(self._open_http, self.auth))
            self.auth, self.keep_open_on_network_error = None, False  # both now belong to the transport
        super().__post_init__()

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        self._peer.connected(self.session)
        sep = Sep2631Flows(self.session, self._http, self._vantage)
        self._sender = Sender(self._peer, sep, self.policy, self.approve, self.send_digest)
        self._receiver = Receiver(self._http, sep, self.save_to)
        return self

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: Any) -> None:
        self._http.close()
        if isinstance(error, TransferError):  # the SDK's task groups would wrap it, and `except` would miss it
            kind = error = traceback = None
        await super().__aexit__(kind, error, traceback)

    async def call_tool(
        self,
        name: str,
        arguments: dict[str, Any] | None = None,
        read_timeout_seconds: float | None = None,
        progress_callback: ProgressFnT | None = None,
        *,
        handles: Mapping[str, Upload | Content] | None = None,
        **options: Any,
    ) -> ToolResult:
        """Call a tool, sending the files among its arguments.

        Pass `handles` when a model wrote the arguments from `tools_for_model`: each file argument must then
        be one of its keys. Raises `ToolNotRun`, `OutcomeUnknown` or `DownloadFailed`, besides the SDK's errors.
        """
        call = self._new_call()
        with ExitStack() as cleanup:
            if arguments and not (handles is None and files_in.is_plain(arguments)):
                arguments = await self._prepare(call, name, arguments, handles, cleanup)
            with during(call), _bare_transfer_errors():
                plain = await super().call_tool(name, arguments, read_timeout_seconds, progress_callback, **options)
        result = recast(plain, ToolResult)
        if not result.is_error:
            await self._receiver.from_tool(result, call, self._peer.speaks_sep)
        return result

    async def read_resource(self, uri: str, **options: Any) -> ResourceResult:
        """Read a resource. The bytes of a file-backed one are in the result's `files`."""
        plain = await super().read_resource(uri, **options)
        result = recast(plain, ResourceResult)
        await self._receiver.from_resource(result)
        return result

    async def tools_for_model(self) -> list[Tool]:
        """Every tool, with a string handle in the place of each file."""
        return [
            tool.model_copy(update={"input_schema": files_in.schema_with_handles(tool.input_schema)})
            for tool in await self._list_all()
        ]

    async def input_schema(self, name: str) -> JSON:
        """A tool's schema. The server is asked only about a tool that is new to the client."""
        if name not in self._peer.schemas:
            async with self._listing:  # so that simultaneous first calls share one listing
                if name not in self._peer.schemas:
                    await self._list_all()
        if name not in self._peer.schemas:
            known = quotable(", ".join(self._peer.schemas)) or "none"
            raise ToolNotRun(f"The server lists no tool named {name!r}; it has {known}")
        return self._peer.schemas[name].schema

    async def fill_form(self, params: ElicitRequestFormParams, values: Mapping[str, Any]) -> ElicitResult:
        """The answer that accepts an elicitation form, once the files among `values` are sent (SEP-2631)."""
        return ElicitResult(action="accept", content=await self._send_outside_call(params.requested_schema, values))

    async def upload(self, file: Upload | Content) -> str:
        """Upload a file ahead of any call, and get its file URI (SEP-2631)."""
        field = SEP.file_schema(Rule(transfer_modes=("upload",)))
        upload = file if isinstance(file, Upload) else Upload(file)
        return str((await self._send_outside_call({"properties": {"file": field}}, {"file": upload}))["file"])

    async def download(self, uri: str, directory: str | os.PathLike[str]) -> Path:
        """Save the file that a file URI names (SEP-2631)."""
        return await self._receiver.by_uri(Download(FileInfo(), uri)).save_to(directory)

    def permits(self, address: str) -> bool:
        """Whether a target may be at this IP address."""
        return self._http.allow.permits(address, address)

    def _open_http(self, auth: httpx2.Auth | None) -> AbstractAsyncContextManager[httpx2.AsyncClient]:
        if self.http_client:
            return nullcontext(self.http_client)
        trust = self.ssl_context or default_ssl_context()
        return McpHttpClient(headers=self.headers, auth=auth, verify=trust, timeout=MCP_TIMEOUT)

    def _new_call(self) -> Call:
        return Call(self._http, self._peer.drafts, self._vantage)

    async def _list_all(self) -> list[Tool]:
        tools, cursor = [], None
        for _ in range(MAX_PAGES):
            page = await self.list_tools(cursor=cursor, cache_mode="refresh")
            tools += page.tools
            if (cursor := page.next_cursor) is None:
                break
        return tools

    async def _prepare(
        self, call: Call, tool: str, arguments: JSON, handles: Mapping[str, Any] | None, cleanup: ExitStack
    ) -> JSON:
        arguments = dict(files_in.normalized(arguments))
        if handles is None and not any(files_in.local_files(arguments)):
            return arguments
        schema = await self.input_schema(tool)
        call.carries_files = True
        try:
            if handles is not None:
                arguments = files_in.resolve_handles(schema, arguments, handles)
            return await self._sender.send(call, tool, schema, arguments, cleanup)
        except Failure as failure:
            problem = str(failure)
        self._peer.schemas.pop(tool, None)  # it may have changed since it was listed
        raise ToolNotRun(problem)

    async def _send_outside_call(self, schema: JSON, values: Mapping[str, Any]) -> JSON:
        with ExitStack() as cleanup:
            try:
                return await self._sender.send(None, None, schema, files_in.normalized(dict(values)), cleanup)
            except Failure as failure:
                problem = str(failure)
        raise TransferError(f"{problem.rstrip('.')}.")


@contextmanager
def _bare_transfer_errors() -> Iterator[None]:
    """The SDK runs callbacks in a task group, which wraps what `fill_form` raises."""
    try:
        yield
    except ExceptionGroup as group:
        if len(group.exceptions) > 1 or not isinstance(group.exceptions[0], TransferError):
            raise
        raise group.exceptions[0] from None
