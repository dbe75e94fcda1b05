"""File support as two layers of middleware in the SDK's low-level server, on which every framework is built.

The inner one does the work, behind the author's own middleware. The outer one carries our `requestState`
past the SDK's boundary, whose key lasts one process and ten minutes, and which tells `1` from `1.0`.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mcp import MCPError
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.middleware.bearer_auth import RequireAuthMiddleware
from mcp.server.auth.provider import principal_components
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.request_state import RequestStateBoundary
from mcp.shared.message import ServerMessageMetadata
from mcp.types import ElicitRequest, ElicitResult
from opentelemetry import trace
from pydantic import BaseModel
from starlette.types import ASGIApp

from mcp_files.protocol.dialects.link import SUFFIX
from mcp_files.protocol.dialects.sep2631 import AUTHORIZE_DOWNLOAD, AUTHORIZE_UPLOAD
from mcp_files.protocol.errors import JSON, RpcError
from mcp_files.protocol.files import present
from mcp_files.protocol.negotiation import Peer
from mcp_files.protocol.tokens import STATE_PREFIX
from mcp_files.server import endpoints, listing
from mcp_files.server.authorize import as_rpc_error, authorize_download, authorize_upload
from mcp_files.server.calls import ToolCall
from mcp_files.server.context import Caller, Identity, Round, Tool
from mcp_files.server.core import Core
from mcp_files.server.outputs import Outbox

Context = ServerRequestContext[Any, Any]
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
AUTHORIZE = {AUTHORIZE_UPLOAD: authorize_upload, AUTHORIZE_DOWNLOAD: authorize_download}


@dataclass
class _Bypass:
    """What the outer layer keeps from the SDK's boundary on the way in, and adds on the way out."""

    sealed: str | None = None
    by_link: bool = False
    resealed: str | None = None


_bypass: ContextVar[_Bypass] = ContextVar("bypass")


class Layers(ABC):
    """A framework's adapter says how its tools are found and run."""

    def __init__(self, core: Core, middleware: list[Any], custom_route: Callable[..., Any]) -> None:
        self._core = core
        if any(isinstance(getattr(layer, "__self__", None), Layers) for layer in middleware):
            raise RuntimeError("this server already has file support; call Files(server) once")
        boundary = next(index for index, layer in enumerate(middleware) if isinstance(layer, RequestStateBoundary))
        middleware.insert(boundary, self._outer)
        middleware.append(self._inner)
        app = endpoints.Endpoints(core, self._guard, _identify)
        for route in endpoints.ROUTES:
            custom_route(route, endpoints.METHODS, include_in_schema=False)(app)

    @abstractmethod
    async def find(self, name: str) -> Tool | None:
        """The tool that a call by this name would run."""

    @abstractmethod
    async def finder(self) -> Callable[[str], Tool | None]:
        """The same for a whole listing."""

    @abstractmethod
    async def call_tool(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Handle a `tools/call` by way of `answer`, once the author's own middleware has let it through."""

    @abstractmethod
    def required_scopes(self) -> list[str] | None:
        """None on a server without authentication."""

    async def answer(self, ctx: Context, tool: Tool, run_tool: Callable[[Context], Awaitable[JSON]]) -> JSON:
        """`run_tool` gets the request as the tool is to see it."""
        params, bypass, caller = ctx.params or {}, _bypass.get(), _caller(ctx)
        arguments, answers = params.get("arguments") or {}, params.get("inputResponses") or {}
        if not (isinstance(arguments, dict) and isinstance(answers, dict)):
            return await run_tool(ctx)  # the SDK has the words for these

        async def run(final: Round) -> JSON:
            if final.arguments is arguments and final.answers is answers and not bypass.sealed:
                return await run_tool(ctx)
            changed = {
                "arguments": final.arguments,
                "inputResponses": final.answers or None,
                "requestState": final.tool_state,
            }
            return await run_tool(replace(ctx, params=present({**params, **changed})))

        request = Round(arguments, answers, params.get("requestState"), bypass.sealed, bypass.by_link)
        try:
            result = await ToolCall(self._core, caller, tool, request).answer(run, partial(_elicit, ctx))
        except RpcError as error:
            raise _as_mcp_error(error) from None
        if str(result.get("requestState")).startswith(STATE_PREFIX):
            bypass.resealed = result.pop("requestState")
        return _completed(caller, result)

    def is_retry(self) -> bool:
        """Whether the current call brought a `requestState` of ours."""
        return _bypass.get().sealed is not None

    async def _outer(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.method != "tools/call" or not isinstance(name := (ctx.params or {}).get("name"), str):
            return await call_next(ctx)
        params, bypass = dict(ctx.params or {}), _Bypass()
        if await self._is_link_variant(name):
            # Under its own name, so that the author's middleware treats the variant as it does the tool.
            params["name"], bypass.by_link = name.removesuffix(SUFFIX), True
        if str(params.get("requestState")).startswith(STATE_PREFIX) and await self.find(params["name"]):
            bypass.sealed = params.pop("requestState")
        token = _bypass.set(bypass)
        try:
            result = await call_next(replace(ctx, params=params) if bypass.sealed or bypass.by_link else ctx)
        finally:
            _bypass.reset(token)
        return {**as_json(result), "requestState": bypass.resealed} if bypass.resealed else result

    async def _inner(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        core = self._core
        core.start_sweeper()
        try:
            match ctx.method:
                case "tools/call" if isinstance((ctx.params or {}).get("name"), str):
                    return await self.call_tool(ctx, call_next)
                case "tools/list":
                    return listing.list_tools(core, _caller(ctx), as_json(await call_next(ctx)), await self.finder())
                case "server/discover":
                    return listing.advertise(core, _caller(ctx), as_json(await call_next(ctx)))
                case "resources/read":
                    outbox = Outbox(core, _caller(ctx))
                    with outbox.collecting():
                        result = as_json(await call_next(ctx))
                    with as_rpc_error():
                        return await outbox.attach_to_resource(result)
                case method if method in AUTHORIZE and core.served.sep and ctx.request_id is not None:
                    trace.get_current_span().update_name(method)  # the SDK put the file's name in it
                    caller = _caller(ctx)
                    return _completed(caller, await AUTHORIZE[method](core, caller, dict(ctx.params or {})))
        except RpcError as error:
            raise _as_mcp_error(error) from None
        return await call_next(ctx)

    async def _is_link_variant(self, name: str) -> bool:
        if not (name.endswith(SUFFIX) and self._core.served.link) or await self.find(name):
            return False
        tool = await self.find(name.removesuffix(SUFFIX))
        return tool is not None and (tool.takes_files or tool.may_return_files)

    def _guard(self, app: ASGIApp) -> ASGIApp:
        scopes = self.required_scopes()
        return app if scopes is None else RequireAuthMiddleware(app, scopes)


def as_json(value: HandlerResult) -> JSON:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    return value or {}


def is_repeatable(hints: Any) -> bool:
    """Whether a tool's annotations say that running it twice does no harm."""
    return bool(hints and (hints.idempotent_hint or hints.read_only_hint))


def _identify() -> Identity:
    access = get_access_token()
    return Identity() if access is None else Identity(json.dumps(principal_components(access)), access.token)


def _caller(ctx: Context) -> Caller:
    meta = (ctx.params or {}).get("_meta")
    capabilities = meta.get(CAPABILITIES_KEY) if isinstance(meta, dict) else None
    if not isinstance(capabilities, dict):  # before 2026-07-28 they come once, with `initialize`
        capabilities = as_json(ctx.session.client_capabilities)
    return Caller(Peer(ctx.protocol_version, capabilities), _identify(), ctx.request)


async def _elicit(ctx: Context, params: JSON) -> JSON:
    request = ElicitRequest.model_validate({"params": params})
    metadata = ServerMessageMetadata(related_request_id=ctx.request_id)
    return as_json(await ctx.session.send_request(request, ElicitResult, metadata=metadata))


def _completed(caller: Caller, result: JSON) -> JSON:
    return {"resultType": "complete", **result} if caller.peer.modern else result


def _as_mcp_error(error: RpcError) -> MCPError:
    return MCPError(error.code, error.message, error.data)
