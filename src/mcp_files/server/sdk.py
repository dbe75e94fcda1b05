"""File support for the official SDK's `MCPServer`. Nothing else in `server` imports the SDK.

Two layers of middleware do it. The inner one does the work, behind the author's own middleware. The outer
one carries our `requestState` past the SDK's boundary, whose key lasts one process and ten minutes, and
which tells `1` from `1.0`.
"""

import json
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mcp import MCPError
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.middleware.bearer_auth import RequireAuthMiddleware
from mcp.server.auth.provider import principal_components
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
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
from mcp_files.server.settings import Settings
from mcp_files.storage import Ledger, Store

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


class Files:
    """Lets the server's tools take and return `File`s. Call it before building the server's app.

    `store` and `ledger` are objects or URLs. `destinations` names pass-through stores. Any other keyword is
    a field of `Settings`.
    """

    def __init__(
        self,
        server: MCPServer[Any],
        *,
        store: Store | str | None = None,
        ledger: Ledger | str | None = None,
        destinations: Mapping[str, Store] | None = None,
        **settings: Any,
    ) -> None:
        urls = {name: value for name, value in {"store": store, "ledger": ledger}.items() if isinstance(value, str)}
        self.settings = Settings(**settings, **urls)  # type: ignore[arg-type]
        self._core = Core(
            server.name,
            self.settings,
            None if isinstance(store, str) else store,
            None if isinstance(ledger, str) else ledger,
            destinations or {},
        )
        self.ledger = self._core.staging.ledger
        self._server = server
        self._tools: dict[str, tuple[object, Tool]] = {}
        layers = server.middleware
        boundary = next(index for index, layer in enumerate(layers) if isinstance(layer, RequestStateBoundary))
        layers.insert(boundary, self._outer)
        layers.append(self._inner)
        app: Any = endpoints.Endpoints(self._core, self._guard, _identify)
        server.custom_route(endpoints.ROUTE, endpoints.METHODS, include_in_schema=False)(app)

    def start_sweeper(self) -> None:
        """Begin removing expired files now, on the running event loop. Otherwise the first request does."""
        self._core.start_sweeper()

    async def _outer(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.method != "tools/call" or not isinstance(name := (ctx.params or {}).get("name"), str):
            return await call_next(ctx)
        params, bypass = dict(ctx.params or {}), _Bypass()
        if (
            name.endswith(SUFFIX)
            and self._core.served.link
            and not self._find(name)
            and self._find(name[: -len(SUFFIX)])
        ):
            # Under its own name, so that the author's middleware treats the variant as it does the tool.
            params["name"], bypass.by_link = name[: -len(SUFFIX)], True
        if str(params.get("requestState")).startswith(STATE_PREFIX) and self._find(params["name"]):
            bypass.sealed = params.pop("requestState")
        token = _bypass.set(bypass)
        try:
            result = await call_next(replace(ctx, params=params) if bypass.sealed or bypass.by_link else ctx)
        finally:
            _bypass.reset(token)
        return {**_as_json(result), "requestState": bypass.resealed} if bypass.resealed else result

    async def _inner(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        core = self._core
        core.start_sweeper()
        try:
            match ctx.method:
                case "tools/call":
                    return await self._call_tool(ctx, call_next)
                case "tools/list":
                    return listing.list_tools(core, _caller(ctx), _as_json(await call_next(ctx)), self._find)
                case "server/discover":
                    return listing.advertise(core, _caller(ctx), _as_json(await call_next(ctx)))
                case "resources/read":
                    outbox = Outbox(core, _caller(ctx))
                    with outbox.collecting():
                        result = _as_json(await call_next(ctx))
                    with as_rpc_error():
                        return await outbox.attach_to_resource(result)
                case method if method in AUTHORIZE and core.served.sep and ctx.request_id is not None:
                    trace.get_current_span().update_name(method)  # the SDK put the file's name in it
                    caller = _caller(ctx)
                    return _completed(caller, await AUTHORIZE[method](core, caller, dict(ctx.params or {})))
        except RpcError as error:
            raise MCPError(error.code, error.message, error.data) from None
        return await call_next(ctx)

    async def _call_tool(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        params = ctx.params or {}
        arguments, answers = params.get("arguments") or {}, params.get("inputResponses") or {}
        tool = self._find(params["name"]) if isinstance(params.get("name"), str) else None
        if tool is None or not (isinstance(arguments, dict) and isinstance(answers, dict)):
            return await call_next(ctx)  # the SDK has the words for these

        async def run(final: Round) -> JSON:
            if (final.arguments is arguments and final.answers is answers) and not bypass.sealed:
                return _as_json(await call_next(ctx))
            changed = {
                "arguments": final.arguments,
                "inputResponses": final.answers or None,
                "requestState": final.tool_state,
            }
            return _as_json(await call_next(replace(ctx, params=present({**params, **changed}))))

        bypass, caller = _bypass.get(), _caller(ctx)
        request = Round(arguments, answers, params.get("requestState"), bypass.sealed, bypass.by_link)
        result = await ToolCall(self._core, caller, tool, request).answer(run, partial(_elicit, ctx))
        if str(result.get("requestState")).startswith(STATE_PREFIX):
            bypass.resealed = result.pop("requestState")
        return _completed(caller, result)

    def _find(self, name: str) -> Tool | None:
        # The one private name that we use: no public call validates arguments without running the tool.
        registered = self._server._tool_manager.get_tool(name)
        if registered is None:
            return None
        if name not in self._tools or self._tools[name][0] is not registered:
            hints = registered.annotations
            tool = Tool(
                name=name,
                function=registered.fn,
                schema=registered.parameters,
                output_schema=registered.output_schema,
                repeatable=bool(hints and (hints.idempotent_hint or hints.read_only_hint)),
                validate=registered.fn_metadata.validate_arguments,
                refusals=(ToolError, MCPError),
            )
            self._tools[name] = registered, tool
        return self._tools[name][1]

    def _guard(self, app: ASGIApp) -> ASGIApp:
        auth = self._server.settings.auth
        return RequireAuthMiddleware(app, auth.required_scopes or []) if auth else app


def _identify() -> Identity:
    access = get_access_token()
    return Identity() if access is None else Identity(json.dumps(principal_components(access)), access.token)


def _caller(ctx: Context) -> Caller:
    meta = (ctx.params or {}).get("_meta")
    capabilities = meta.get(CAPABILITIES_KEY) if isinstance(meta, dict) else None
    if not isinstance(capabilities, dict):  # before 2026-07-28 they come once, with `initialize`
        capabilities = _as_json(ctx.session.client_capabilities)
    return Caller(Peer(ctx.protocol_version, capabilities), _identify(), ctx.request)


async def _elicit(ctx: Context, params: JSON) -> JSON:
    request = ElicitRequest.model_validate({"params": params})
    metadata = ServerMessageMetadata(related_request_id=ctx.request_id)
    return _as_json(await ctx.session.send_request(request, ElicitResult, metadata=metadata))


def _completed(caller: Caller, result: JSON) -> JSON:
    return {"resultType": "complete", **result} if caller.peer.modern else result


def _as_json(value: HandlerResult) -> JSON:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    return value or {}
