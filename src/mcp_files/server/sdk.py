"""`Files`, and its adapter for the official SDK's `MCPServer`."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from mcp_files.protocol.errors import JSON
from mcp_files.server.context import Tool
from mcp_files.server.core import Core
from mcp_files.server.layers import Context, Layers, as_json, is_repeatable
from mcp_files.server.settings import Settings
from mcp_files.storage import Ledger, Store

if TYPE_CHECKING:
    from fastmcp import FastMCP


class Files:
    """Lets the tools of an `MCPServer` or a `FastMCP` take and return `File`s. Call it before building the app.

    `store` and `ledger` are objects, paths or URLs. `destinations` names pass-through stores. Any other keyword
    is a field of `Settings`.
    """

    def __init__(
        self,
        server: "MCPServer[Any] | FastMCP[Any]",
        *,
        store: Store | str | os.PathLike[str] | None = None,
        ledger: Ledger | str | os.PathLike[str] | None = None,
        destinations: Mapping[str, Store] | None = None,
        **settings: Any,
    ) -> None:
        adapter = _adapter_for(server)
        if isinstance(store, str | os.PathLike):
            settings["store"], store = os.fspath(store), None
        if isinstance(ledger, str | os.PathLike):
            settings["ledger"], ledger = os.fspath(ledger), None
        self.settings = Settings(**settings)
        self._core = Core(server.name, self.settings, store, ledger, destinations or {})
        self.ledger = self._core.staging.ledger
        adapter(self._core, server)

    def start_sweeper(self) -> None:
        """Begin removing expired files now, on the running event loop. Otherwise the first request does."""
        self._core.start_sweeper()


class MCPServerLayers(Layers):
    def __init__(self, core: Core, server: MCPServer[Any]) -> None:
        if _has_app(server):
            raise RuntimeError(
                "the server's app is built and has no transfer endpoints; call Files(server) before that"
            )
        super().__init__(core, server.middleware, server.custom_route)
        self._server = server
        self._tools: dict[str, Tool] = {}

    async def find(self, name: str) -> Tool | None:
        return self._find(name)

    async def finder(self) -> Callable[[str], Tool | None]:
        return self._find

    def required_scopes(self) -> list[str] | None:
        auth = self._server.settings.auth
        return None if auth is None else auth.required_scopes or []

    async def call_tool(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        async def run(ctx: Context) -> JSON:
            return as_json(await call_next(ctx))

        tool = self._find((ctx.params or {})["name"])
        return await (call_next(ctx) if tool is None else self.answer(ctx, tool, run))

    def _find(self, name: str) -> Tool | None:
        # The one private name that we use: no public call validates arguments without running the tool.
        registered = self._server._tool_manager.get_tool(name)
        if registered is None:
            return None
        if name not in self._tools or self._tools[name].schema is not registered.parameters:
            self._tools[name] = Tool(
                name=name,
                function=registered.fn,
                schema=registered.parameters,
                output_schema=registered.output_schema,
                repeatable=is_repeatable(registered.annotations),
                validate=registered.fn_metadata.validate_arguments,
                refusals=(ToolError, MCPError),
            )
        return self._tools[name]


def _has_app(server: MCPServer[Any]) -> bool:
    try:
        return server.session_manager is not None
    except RuntimeError:
        return False


def _adapter_for(server: object) -> Callable[[Core, Any], Layers]:
    if isinstance(server, MCPServer):
        return MCPServerLayers
    # By name, because FastMCP is an extra, and slow to import.
    if any(kind.__name__ == "FastMCP" for kind in type(server).__mro__):
        from mcp_files.server.fastmcp import FastMCPLayers

        return FastMCPLayers
    raise TypeError(f"Files takes an mcp.server.mcpserver.MCPServer or a fastmcp.FastMCP, not {type(server).__name__}")
