"""The server under test, as checks see it."""

import asyncio
import copy
import functools
import itertools
import json
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from dataclasses import dataclass, field
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from ..http import Headers, Http, Response, TimedOut, TooLong, header
from ..model import MERGED, CouldNotTest, Json, NotApplicable, Violation, dig, expect
from ..transcript import Traffic, record, recording
from ..wire import CAPABILITIES, EXTENSION, MODERN
from .reply import Reply
from .setup import Setup
from .tools import Tool
from .transports import Answerer, HttpTransport, StdioTransport, Transport, mirrored_headers

CLIENT_INFO = {"name": "mcp-files-conformance", "version": "1"}
CASES_AT_ONCE = 8
MAX_PAGES = 200
MAX_SILENCES = 12
MAX_ATTEMPTS = 4
MAX_RUN_BYTES = 256 * 1024 * 1024

GROUP_FIXTURES = ("save_to_folder", "save_files", "file_uploads_fixture_status", "export_orders")
"""The working group's fixture tools. A server that lists them all is a test server."""
REFERENCE_FIXTURES = ("describe_file", "echo_file")
EXTRA_FIXTURES = (
    *("checksum_file", "join_files", "count_pages", "take_inline", "take_upload", "attach"),
    *("ask_then_save", "save_then_ask", "ask_for_file"),
)
LINK_SUFFIX = "_by_link"

Principal = Literal["owner", "other", "nobody"]
T = TypeVar("T")
Answer = TypeVar("Answer", bound=Reply | Response)
P = ParamSpec("P")


def declaring(settings: Any) -> Json:
    """Client capabilities with these settings for the extension."""
    return {"extensions": {EXTENSION: settings}}


@dataclass(frozen=True)
class Heard:
    """A request of the run and its reply, for checks that look back over all of them."""

    dialect: str
    request: Json
    reply: Reply
    traffic: list[Traffic]


@dataclass
class Run:
    """What all the checks of one run share."""

    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(CASES_AT_ONCE))
    stimuli: dict[Hashable, tuple[asyncio.Task[Any], list[Traffic]]] = field(default_factory=dict)
    transports: list[Transport] = field(default_factory=list)
    heard: list[Heard] = field(default_factory=list)
    ids: "itertools.count[int]" = field(default_factory=itertools.count)
    silences: int = 0
    received: int = 0


def shared(
    stimulus: Callable[Concatenate["Server", P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Server", P], Coroutine[Any, Any, T]]:
    """Run a stimulus once for each dialect and arguments. Every caller gets its value and its exchanges."""

    @functools.wraps(stimulus)
    async def once(server: "Server", /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (stimulus, server.dialect, repr((args, kwargs)))
        if key not in server.run.stimuli:
            with recording() as traffic:
                server.run.stimuli[key] = asyncio.create_task(stimulus(server, *args, **kwargs)), traffic
        task, traffic = server.run.stimuli[key]
        try:
            value: T = await asyncio.shield(task)
        finally:
            record(*traffic)
        return value

    return once


class Server:
    def __init__(self, setup: Setup, http: Http | None = None, stdio: Callable[[], Transport] | None = None) -> None:
        self.setup = setup
        self.http = http or Http(setup.ca_file, setup.timeout)
        self.dialect = MERGED
        self.run = Run()
        self._stdio = stdio or (lambda: StdioTransport(setup))
        self._transport = self._new_transport()

    def speaking(self, dialect: str) -> "Server":
        """The same server and run, for the checks of a dialect."""
        view = copy.copy(self)
        view.dialect = dialect
        return view

    @property
    def on_stdio(self) -> bool:
        return not self.setup.url

    def headers(self, principal: Principal = "owner") -> Headers:
        if principal != "other":
            return self.setup.headers if principal == "owner" else ()
        if self.on_stdio or not self.setup.headers:
            raise NotApplicable("the suite reached this server without credentials, so calls have no principal")
        if not self.setup.other_headers:
            raise CouldNotTest("it takes a second principal: add --other-header")
        same = [(name, value) for name, value in self.setup.headers if header(self.setup.other_headers, name) is None]
        return [*same, *self.setup.other_headers]

    async def request(
        self,
        method: str,
        params: Json | None = None,
        *,
        capabilities: Json | None = None,
        protocol: str = MODERN,
        principal: Principal = "owner",
        headers: Headers = (),
        answerer: Answerer | None = None,
    ) -> Reply:
        """On the older protocol the request goes in a session that was initialized with the capabilities."""
        message: Json = {"jsonrpc": "2.0", "id": next(self.run.ids), "method": method, "params": params or {}}
        headers = [*self.headers(principal), ("MCP-Protocol-Version", protocol), *headers]
        if protocol == MODERN:
            meta = {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
                CAPABILITIES: capabilities or {},
            }
            message["params"] = {**message["params"], "_meta": meta | message["params"].get("_meta", {})}
            return await self._send(self._transport, message, [*headers, *mirrored_headers(message)])
        # On stdio nothing says which call a server's request belongs to, so an answerer gets a process of its own.
        session = await self.session(capabilities or {}, protocol, principal, message["id"] if answerer else None)
        return await self._send(session.transport, message, [*headers, *session.headers], answerer)

    async def call(self, tool: Tool, arguments: Json, params: Json | None = None, **how: Any) -> Reply:
        """`tools/call`, with further `params` such as `requestState`. The keywords are those of `request`."""
        params = {"name": tool.name, "arguments": arguments, **(params or {})}
        return await self.request("tools/call", params, headers=tool.parameter_headers(arguments), **how)

    @shared
    async def session(self, capabilities: Json, protocol: str, principal: Principal, key: int | None) -> "Session":
        transport = self._new_transport()
        params = {"protocolVersion": protocol, "capabilities": capabilities, "clientInfo": CLIENT_INFO}
        message = {"jsonrpc": "2.0", "id": next(self.run.ids), "method": "initialize", "params": params}
        reply = await self._send(transport, message, self.headers(principal))
        if not isinstance(agreed := reply.result.get("protocolVersion"), str) or agreed != protocol:
            raise NotApplicable(f"the server does not speak protocol {protocol}: initialize got {agreed or reply}")
        session_id = reply.http and reply.http.header("mcp-session-id")
        headers = [("Mcp-Session-Id", session_id)] if session_id else []
        initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        await transport.send(initialized, [*self.headers(principal), ("MCP-Protocol-Version", protocol), *headers])
        return Session(transport, headers, reply)

    @shared
    async def discover(self) -> Reply:
        return await self.request("server/discover")

    async def settings(self) -> Json:
        """What the server advertises for the extension."""
        settings = dig((await self.discover()).result, "capabilities", "extensions", EXTENSION)
        return settings if isinstance(settings, dict) else {}

    @shared
    async def tools(self, capabilities: Json, protocol: str = MODERN) -> list[Tool]:
        """Every page of the tools that a request with these capabilities is shown."""
        tools: list[Tool] = []
        params: Json = {}
        for _ in range(MAX_PAGES):
            reply = await self.request("tools/list", params, capabilities=capabilities, protocol=protocol)
            expect(isinstance(reply.result.get("tools"), list), "a list of tools", reply)
            tools += [Tool(each) for each in reply.result["tools"] if isinstance(each, dict)]
            if reply.result.get("nextCursor") is None:
                return tools
            params = {"cursor": reply.result["nextCursor"]}
        raise Violation("the list of tools to end", f"more than {MAX_PAGES} pages")

    def permitted(self, listed: list[Tool]) -> list[Tool]:
        """Those that may be called, the plainest first: the tools named, or else a test server's fixtures."""
        by_name = {tool.name: tool for tool in listed}
        names = list(self.setup.tools)
        if not names and by_name.keys() >= set(GROUP_FIXTURES):
            names += GROUP_FIXTURES
            if by_name.keys() >= set(REFERENCE_FIXTURES):
                names += [*REFERENCE_FIXTURES, *EXTRA_FIXTURES]
        return [by_name[name] for name in [*names, *(name + LINK_SUFFIX for name in names)] if name in by_name]

    def choose(self, listed: list[Tool], fits: Callable[[Tool], object], described: str) -> Tool:
        """The first tool that fits and may be called. `described` completes "a tool that ..."."""
        if tool := next(filter(fits, self.permitted(listed)), None):
            return tool
        if tool := next(filter(fits, listed), None):
            raise CouldNotTest(f"it has to call a tool that {described}: add --tool {json.dumps(tool.name)}")
        raise NotApplicable(f"the server lists no tool that {described}")

    async def sleep(self, seconds: float) -> None:
        """Wait, and let another check run meanwhile."""
        self.run.slots.release()
        try:
            await asyncio.sleep(seconds)
        finally:
            await self.run.slots.acquire()

    async def patiently(self, exchange: Callable[[], Awaitable[Answer]]) -> Answer:
        """Make the exchange. Wait out a rate limit, and give up on a server that keeps hanging or flooding."""
        for _ in range(MAX_ATTEMPTS):
            if self.run.silences >= MAX_SILENCES:
                raise CouldNotTest(
                    f"the run gave up after {MAX_SILENCES} requests without a usable answer; see --timeout"
                )
            if self.run.received > MAX_RUN_BYTES:
                raise CouldNotTest(f"the run gave up after the server had sent {MAX_RUN_BYTES} bytes")
            try:
                with recording() as traffic:
                    answer = await exchange()
            except (TimedOut, TooLong):
                self.run.silences += 1
                raise
            finally:
                record(*traffic)
                self.run.received += sum(len(each.response.body) for each in traffic)
            response = answer.http if isinstance(answer, Reply) else answer
            if not (isinstance(response, Response) and response.status == 429):
                return answer
            pause = response.header("retry-after") or ""
            await asyncio.sleep(min(float(pause) if pause.isdecimal() else 1, self.setup.timeout))
        self.run.silences += 1
        raise CouldNotTest("the server keeps answering HTTP 429: lift its rate limit for this run")

    async def aclose(self) -> None:
        tasks = [task for task, _ in self.run.stimuli.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(transport.close() for transport in self.run.transports))
        self.http.close()

    def _new_transport(self) -> Transport:
        transport = self._stdio() if self.on_stdio else HttpTransport(self.http, self.setup.url)
        self.run.transports.append(transport)
        return transport

    async def _send(
        self, transport: Transport, message: Json, headers: Headers, answerer: Answerer | None = None
    ) -> Reply:
        try:
            with recording() as traffic:
                reply = await self.patiently(lambda: transport.send(message, headers, answerer))
        finally:
            record(*traffic)
        self.run.heard.append(Heard(self.dialect, message, reply, traffic))
        return reply


@dataclass(frozen=True)
class Session:
    transport: Transport
    headers: Headers
    initialized: Reply
