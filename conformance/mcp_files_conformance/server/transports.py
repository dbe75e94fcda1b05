"""JSON-RPC over Streamable HTTP and over stdio."""

import asyncio
import base64
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol

from ..http import MAX_RESPONSE_BYTES, Headers, Http, NoAnswer, Request, Response, TimedOut, TooLong, media_type
from ..model import CannotRun, Json, dig
from ..transcript import Message, Traffic, record
from ..wire import METHOD_NOT_FOUND
from .reply import Reply
from .setup import Setup

EVENT_STREAM = "text/event-stream"

Answerer = Callable[[Json], Awaitable[Json]]
"""Gives the result for a request that a server on the older protocol sends to its client."""


class Transport(Protocol):
    async def send(self, message: Json, headers: Headers = (), answerer: Answerer | None = None) -> Reply:
        """Send a message and, if it is a request, wait for the response."""

    async def close(self) -> None: ...


def parse_message(data: bytes) -> Json:
    """The JSON object in the data, or an empty one."""
    try:
        message = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def header_value(value: Any) -> str:
    """A value of the body, as the header that mirrors it must spell it."""
    text = value if isinstance(value, str) else json.dumps(value)
    if re.fullmatch(r"[!-~]([ -~]*[!-~])?", text) and not text.startswith("=?base64?"):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def mirrored_headers(message: Json) -> Headers:
    name = dig(message, "params", "name") if message["method"] == "tools/call" else dig(message, "params", "uri")
    is_named = name is not None and message["method"] in ("tools/call", "resources/read")
    return [("Mcp-Method", message["method"]), *([("Mcp-Name", header_value(name))] if is_named else [])]


async def _response_to(request: Json, answerer: Answerer | None) -> Json:
    if answerer is None:
        return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": METHOD_NOT_FOUND, "message": "Not supported"}}
    return {"jsonrpc": "2.0", "id": request["id"], "result": await answerer(request)}


class _EventStream:
    """Reads events as they come, until the response. A request from the server is handed on."""

    def __init__(self, on_request: Callable[[Json], Awaitable[object]]) -> None:
        self._on_request = on_request
        self._partial = bytearray()
        self._data: list[bytes] = []

    async def feed(self, response: Response, piece: bytes) -> bool:
        if media_type(response.header("content-type")) != EVENT_STREAM:
            return False
        self._partial += piece
        if b"\n" not in piece:
            return False
        *lines, rest = bytes(self._partial).split(b"\n")
        self._partial = bytearray(rest)
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif not line.strip() and self._data and await self._dispatch(response):
                return True
        return False

    async def _dispatch(self, response: Response) -> bool:
        data = b"\n".join(self._data).strip()
        self._data = []
        message = parse_message(data)
        if "method" not in message:
            response.body = data
            return bool(message)
        if "id" in message:
            record(Traffic(Message("(a request from the server)", body=data), Message("(answered below)")))
            await self._on_request(message)
        return False


class HttpTransport:
    def __init__(self, http: Http, url: str) -> None:
        self._http = http
        self._url = url

    async def send(self, message: Json, headers: Headers = (), answerer: Answerer | None = None) -> Reply:
        async def answer(request: Json) -> None:
            await self.send(await _response_to(request, answerer), [h for h in headers if h[0] != "Mcp-Method"])

        framing = [("Content-Type", "application/json"), ("Accept", f"application/json, {EVENT_STREAM}")]
        request = Request("POST", self._url, [*framing, *headers], json.dumps(message).encode())
        response = await self._http.send(request, reader=_EventStream(answer).feed)
        received = parse_message(response.body)
        is_request = "id" in message and "method" in message
        if is_request and response.status < 300 and received.get("id") != message["id"] and "error" not in received:
            raise NoAnswer(f"{response} without a JSON-RPC response to the request")
        return Reply(received, response)

    async def close(self) -> None:
        """The connections belong to the HTTP client."""


class StdioTransport:
    """Starts the command on first use. What it writes to stderr is dropped, since it may hold secrets."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._process: asyncio.subprocess.Process | None = None
        self._starting = asyncio.Lock()
        self._listener: asyncio.Task[None] | None = None
        self._waiting: dict[str, asyncio.Future[bytes]] = {}
        self._answerer: Answerer | None = None
        self._failure: NoAnswer | None = None
        self._timeout = setup.timeout + setup.wait

    async def send(self, message: Json, headers: Headers = (), answerer: Answerer | None = None) -> Reply:
        await self._start()
        traffic = Traffic(Message("stdin", body=json.dumps(message).encode()))
        record(traffic)
        if self._failure:
            raise self._failure
        self._write(message)
        if "id" not in message:
            return Reply({})
        self._answerer = answerer or self._answerer
        waiting = self._waiting[str(message["id"])] = asyncio.get_running_loop().create_future()
        try:
            line = await asyncio.wait_for(waiting, self._timeout)
        except TimeoutError:
            raise TimedOut(f"none within {self._timeout:g} s") from None
        finally:
            del self._waiting[str(message["id"])]
        self._timeout = self._setup.timeout
        traffic.response = Message("stdout", body=line)
        return Reply(parse_message(line))

    async def _start(self) -> None:
        async with self._starting:
            if self._process:
                return
            try:
                self._process = await asyncio.create_subprocess_exec(
                    *self._setup.command,
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.DEVNULL,
                    env=self._setup.environment,
                    limit=MAX_RESPONSE_BYTES,
                )
            except OSError as error:
                raise CannotRun(f"{self._setup.command[0]} could not be started: {error.strerror}") from None
            self._listener = asyncio.create_task(self._listen(self._process))

    def _write(self, message: Json) -> None:
        assert self._process
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout
        try:
            while line := await process.stdout.readline():
                await self._dispatch(line)
                await asyncio.sleep(0)  # A flood never makes `readline` wait, and only a wait lets time-outs fire.
            self._failure = NoAnswer("the end of the server's output; run its command to see why it stopped")
        except ValueError:
            self._failure = TooLong(f"a line of more than {MAX_RESPONSE_BYTES} bytes")
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_exception(self._failure)

    async def _dispatch(self, line: bytes) -> None:
        message = parse_message(line)
        if "method" in message and "id" in message:
            self._write(await _response_to(message, self._answerer))
        elif (waiting := self._waiting.get(str(message.get("id")))) and not waiting.done():
            waiting.set_result(line)

    async def close(self) -> None:
        if not (self._process and self._process.stdin and self._listener):
            return
        self._process.stdin.close()
        await asyncio.wait([self._listener], timeout=2)
        self._listener.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), 1)
        # The one way to end the process and close its pipes even if a child of its own holds them open.
        self._process._transport.close()  # type: ignore[attr-defined]
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), 1)
