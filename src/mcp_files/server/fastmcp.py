"""The adapter for FastMCP 4.

FastMCP runs an author's middleware inside the SDK's handler, and no target may be issued before that has
had its say. So a call's work is done in an extension's interceptor, the last gate before the tool. Whatever
FastMCP's types cannot hold goes around them.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import lru_cache, partial, wraps
from typing import Any

from fastmcp import FastMCP
from fastmcp.exceptions import FastMCPError, ToolError
from fastmcp.server.dependencies import bind_request_context, extract_version_spec, without_injected_parameters
from fastmcp.server.extensions import ServerExtension, ToolCallContinuation
from fastmcp.tools.base import InputRequiredToolResult, ToolResult
from fastmcp.tools.base import Tool as FastTool
from fastmcp.tools.function_tool import FunctionTool
from fastmcp.utilities.types import get_cached_typeadapter
from fastmcp.utilities.versions import VersionSpec, dedupe_with_versions
from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult
from mcp.types import CallToolRequestParams, CallToolResult, InputRequiredResult
from pydantic import BaseModel

from mcp_files.protocol.dialects.base import member, with_content
from mcp_files.protocol.dialects.draft import EXTENSION
from mcp_files.protocol.errors import JSON
from mcp_files.server.context import Call, Tool, checked_by
from mcp_files.server.core import Core
from mcp_files.server.layers import Context, Layers, as_json, is_repeatable

OUT_OF_REACH = (
    "this tool takes files, but it is mounted or transformed, which hides its signature and its check; its author "
    "has to put it on the server that was given to Files, or bring it in with add_provider(child.local_provider)"
)


@dataclass
class _Passage:
    """A client's call on its way through FastMCP, and the parts of its result that go around."""

    ctx: Context
    question: JSON | None = None
    file_blocks: tuple[JSON, ...] = ()


_passage: ContextVar[_Passage | None] = ContextVar("passage", default=None)


class FastMCPLayers(Layers, ServerExtension):
    identifier = EXTENSION

    def __init__(self, core: Core, server: FastMCP[Any]) -> None:
        # The one private name that we use: nothing public gets in front of the SDK's boundary.
        super().__init__(core, server._mcp_server.middleware, server.custom_route)
        self._tools: dict[str, Tool] = {}
        server.add_extension(self)

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        self._core.start_sweeper()
        yield

    async def find(self, name: str, version: str | None = None) -> Tool | None:
        registered = await self.server.get_tool(name, VersionSpec(eq=version) if version else None)
        return None if registered is None else self._describe(registered)

    async def finder(self) -> Callable[[str], Tool | None]:
        latest = dedupe_with_versions(await self.server.list_tools(run_middleware=False), lambda tool: tool.name)
        return {tool.name: self._describe(tool) for tool in latest}.get

    def required_scopes(self) -> list[str] | None:
        auth = self.server.auth
        return None if auth is None else auth.required_scopes or []

    async def call_tool(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        passage, params = _Passage(ctx), ctx.params or {}
        if self.is_retry():
            ctx = replace(ctx, params={**params, "inputResponses": None})  # the SDK would refuse a draft's outcomes
        token = _passage.set(passage)
        try:
            result = as_json(await call_next(ctx))
        finally:
            _passage.reset(token)
        if passage.question and result.get("resultType") == "input_required":
            return passage.question
        return with_content(result, passage.file_blocks) if passage.file_blocks else result

    async def intercept_tool_call(
        self, params: CallToolRequestParams, context: Any, call_next: ToolCallContinuation
    ) -> BaseModel:
        passage = _passage.get()
        if passage is None or params.name != member(passage.ctx.params, "name"):
            return await call_next()  # the server's own code is calling, with real `File`s if any
        tool = await self.find(params.name, extract_version_spec(member(passage.ctx.params, "_meta")))
        if tool is None:
            return await call_next()
        arguments = params.arguments
        outcome: BaseModel | FastMCPError | None = None
        as_run: JSON = {}

        async def run(ctx: Context) -> JSON:
            nonlocal outcome, as_run
            params.arguments, token = member(ctx.params, "arguments"), _passage.set(None)
            try:
                with bind_request_context(ctx):
                    outcome = await call_next()
            except FastMCPError as error:
                outcome = error
            finally:
                params.arguments = arguments
                _passage.reset(token)
            as_run = _to_wire(outcome)
            return as_run

        ctx = replace(passage.ctx, params={**(passage.ctx.params or {}), "arguments": arguments})
        result = await self.answer(ctx, tool, run)
        if isinstance(outcome, FastMCPError):
            raise outcome
        if outcome is not None and result in (as_run, {"resultType": "complete", **as_run}):
            return outcome
        return _from_wire(result, passage)

    def _describe(self, registered: FastTool) -> Tool:
        known = self._tools.get(registered.name)
        if known is None or known.schema is not registered.parameters:
            function = registered.fn if isinstance(registered, FunctionTool) else _hidden_function
            known = self._tools[registered.name] = Tool(
                name=registered.name,
                function=function,
                schema=registered.parameters,
                output_schema=registered.output_schema,
                repeatable=is_repeatable(registered.annotations),
                validate=partial(_validate, function),
                refusals=(ToolError, MCPError),
            )
        return known


def _to_wire(outcome: BaseModel | FastMCPError) -> JSON:
    if isinstance(outcome, FastMCPError):
        return {"content": [], "isError": True}
    if isinstance(outcome, InputRequiredToolResult):
        return as_json(outcome.input_required)
    if not isinstance(outcome, ToolResult):
        return as_json(outcome)
    members = {"structuredContent": outcome.structured_content, "_meta": outcome.meta, "isError": outcome.is_error}
    return as_json(CallToolResult.model_validate({"content": outcome.content, **members}))


def _from_wire(result: JSON, passage: _Passage) -> ToolResult:
    if result.get("resultType", "complete") != "complete":
        passage.question = result
        return InputRequiredToolResult(InputRequiredResult(request_state="stands in for a question about files"))
    passage.file_blocks = tuple(block for block in result["content"] if block["type"] == "file")
    content = [block for block in result["content"] if block["type"] != "file"]
    return ToolResult.from_mcp_result(CallToolResult.model_validate({**result, "content": content}))


def _validate(function: Callable[..., Any], arguments: JSON) -> JSON:
    validated: JSON = get_cached_typeadapter(_echo_for(function)).validate_python(arguments)
    return validated


@lru_cache(maxsize=4096)
def _echo_for(function: Callable[..., Any]) -> Any:
    """FastMCP validates only by calling, so this has the tool's signature and just returns its arguments."""
    return wraps(without_injected_parameters(function))(lambda **arguments: arguments)


def _refuse_files(call: Call) -> None:
    if call.files:
        raise ToolError(OUT_OF_REACH)


@checked_by(_refuse_files)
def _hidden_function(**arguments: Any) -> None:
    """Stands for the function of a tool that runs elsewhere. It may have a check, which must not be skipped."""
