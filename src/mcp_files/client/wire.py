"""Where the SDK's messages and HTTP requests pass by: its middleware, and its transport."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache
from typing import Any

import httpx2
from mcp.client import MCPMessage, SendNext
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp_types import CLIENT_CAPABILITIES_META_KEY
from opentelemetry import trace
from pydantic_core import to_json

from mcp_files.client.drafts import Call, Send
from mcp_files.client.peer import Peer
from mcp_files.client.results import plain_resource_result, plain_tool_result
from mcp_files.protocol.dialects.sep2631 import AUTHORIZE_UPLOAD
from mcp_files.protocol.errors import JSON

KEPT_REQUESTS = 128
MCP_REQUEST_OPTIONS = {"json", "headers", "extensions"}  # as the SDK posts a message

# The SDK sends each request in its caller's context, which is how the middleware and the transport find the call.
_call: ContextVar[Call | None] = ContextVar("call", default=None)


@contextmanager
def during(call: Call) -> Iterator[None]:
    token = _call.set(call)
    try:
        yield
    finally:
        _call.reset(token)


class Middleware:
    def __init__(self, peer: Peer, new_call: Callable[[], Call]) -> None:
        self._peer = peer
        self._new_call = new_call

    async def __call__(self, message: MCPMessage, call_next: SendNext) -> JSON:
        async def send(params: JSON) -> JSON:
            return await call_next(replace(message, params=params))

        params = self._declare(message)
        if message.method == "tools/call":
            return await self._call_tool(_call.get() or self._new_call(), params, send)
        if message.method == AUTHORIZE_UPLOAD:
            trace.get_current_span().update_name(f"MCP send {AUTHORIZE_UPLOAD}")  # the SDK adds the file's name
        result = await send(params)
        if message.method == "tools/list":
            self._peer.note_tools(result)
        return plain_resource_result(result) if message.method == "resources/read" else result

    def filter_notification(self, message: MCPMessage) -> MCPMessage:
        if message.method == "notifications/tools/list_changed":
            self._peer.schemas.clear()
        return message

    def _declare(self, message: MCPMessage) -> JSON:
        params = dict(message.params)
        if message.method == "initialize":
            params["capabilities"] = self._peer.declare(params["capabilities"])
        elif CLIENT_CAPABILITIES_META_KEY in message.meta:
            declared = self._peer.declare(message.meta[CLIENT_CAPABILITIES_META_KEY])
            params["_meta"] = {**message.meta, CLIENT_CAPABILITIES_META_KEY: declared}
        return params

    async def _call_tool(self, call: Call, params: JSON, send: Send) -> JSON:
        result = await call.round(params, send)
        if result.get("resultType", "complete") != "complete":
            return result
        call.result = result
        return plain_tool_result(result)


class McpHttpClient(httpx2.AsyncClient):
    """Builds the SDK's requests for less, which wins back some of what the middleware costs."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.headers["connection"] == "keep-alive":  # which HTTP/1.1 implies, and both ends are slow to parse
            del self.headers["connection"]
        self._bodiless = lru_cache(KEPT_REQUESTS)(self._build_bodiless)

    def build_request(self, method: str, url: httpx2.URL | str, **options: Any) -> httpx2.Request:
        if options.keys() != MCP_REQUEST_OPTIONS:
            return super().build_request(method, url, **options)
        body = to_json(options["json"])  # on an inline file, the standard library is several times slower
        like = self._bodiless(method, url, *options["headers"].items())
        request = httpx2.Request(
            method,
            like.url,
            headers=like.headers,
            cookies=self.cookies,
            stream=httpx2.ByteStream(body),
            extensions={"timeout": self.timeout.as_dict(), **options["extensions"]},
        )
        request.headers["Content-Length"] = str(len(body))
        request.read()
        return request

    def _build_bodiless(self, method: str, url: httpx2.URL | str, *headers: tuple[str, str]) -> httpx2.Request:
        """Merging the headers is most of the work, and they are the same for each call to a tool."""
        return httpx2.Request(method, url, headers=self.headers | dict(headers))


@asynccontextmanager
async def http_transport(
    url: str, open_http: Callable[[], AbstractAsyncContextManager[httpx2.AsyncClient]]
) -> AsyncIterator[Any]:
    """The SDK's transport, watched for each call's MCP address and credential."""

    async def note(response: httpx2.Response) -> None:
        request = response.request
        # Only an auth flow makes requests that are not MCP's.
        is_mcp = http.auth is None or "text/event-stream" in request.headers.get("accept", "")
        if is_mcp and request.method == "POST" and response.is_success and (call := _call.get()):
            call.request = request
            if isinstance(http.auth, OAuthClientProvider):
                call.vantage = replace(call.vantage, canonical=http.auth.context.get_resource_url())

    async with open_http() as http:
        http.event_hooks["response"].append(note)
        try:
            # A lost response must fail its own call, with an error that says whether the tool may have run.
            async with streamable_http_client(url, http_client=http, keep_open_on_network_error=True) as streams:
                yield streams
        finally:
            http.event_hooks["response"].remove(note)
