"""The rewriting proxy, which makes a correct server misbehave or take another reading, from outside.

It stands between the suite and its connections, below the recording, so checks see only what it lets through.
"""

import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ..http import CutShort, Headers, Http, Midway, NoAnswer, Reader, Request, Response
from ..model import Json, dig
from ..wire import CAPABILITIES, EXTENSION, objects_in
from .reply import Reply
from .setup import Setup
from .subject import Server
from .transports import Answerer, StdioTransport, mirrored_headers, parse_message

Edit = Callable[["Hop"], object]
"""Changes a hop in place. It may be a coroutine function."""


@dataclass(frozen=True)
class Defect:
    """A row of the table. Variants, which are legal, are rows too."""

    name: str
    description: str
    before: Edit | None = None
    """Sees the request. If it gives an answer, the server is not asked."""
    after: Edit | None = None


DEFECTS: dict[str, Defect] = {}


def table(*rows: Defect) -> None:
    for row in rows:
        if DEFECTS.setdefault(row.name, row) is not row:
            raise ValueError(f"two defects are called {row.name}")


@dataclass
class Hop:
    """A request on its way through the proxy, and then its response."""

    request: Request
    message: Json
    """The JSON-RPC request, to edit in place. Empty for a transfer."""
    history: list["Hop"]
    """The hops that have been answered so far."""
    direct: Http
    """Reaches the server without the defect."""
    response: Response | None = None
    answer: Json = field(default_factory=dict)
    """The JSON-RPC response, to edit in place."""
    cut_short: bool = False
    """Whether the sender hung up in the middle of the body."""

    @property
    def method(self) -> str:
        """That of JSON-RPC, or for a transfer that of HTTP."""
        return str(self.message.get("method", self.request.method))

    @property
    def is_upload(self) -> bool:
        return not self.message and self.request.method in ("PUT", "POST")

    @property
    def is_download(self) -> bool:
        return not self.message and self.request.method in ("GET", "HEAD")

    @property
    def status(self) -> int:
        return self.response.status if self.response else 0

    @property
    def params(self) -> Json:
        return self.message.get("params") or {}

    @property
    def capabilities(self) -> Json:
        return dig(self.params, "_meta", CAPABILITIES) or {}

    @property
    def settings(self) -> Any:
        """What the request declares for the extension."""
        return dig(self.capabilities, "extensions", EXTENSION)

    @property
    def files(self) -> list[Json]:
        """The call's `FileInput` objects."""
        return [each for each in objects_in(self.params.get("arguments")) if "id" in each and "size" in each]

    @property
    def reply(self) -> Reply:
        return Reply(self.answer)

    @property
    def result(self) -> Json:
        return self.reply.result

    @property
    def issuer(self) -> "Hop | None":
        """The earlier hop whose result carried this request's `requestState`."""
        state = self.params.get("requestState")
        return next((hop for hop in self.history if state and hop.result.get("requestState") == state), None)

    def respond(self, status: int, body: bytes = b"", headers: Headers = ()) -> None:
        """Answer a transfer, or replace its answer."""
        self.response = Response(status, headers, body)

    def give_result(self, result: Json) -> None:
        self.answer = {"jsonrpc": "2.0", "id": self.message["id"], "result": result}
        self.response = Response(200)

    def give_success(self, text: str = "Done.") -> None:
        self.give_result({"resultType": "complete", "content": [{"type": "text", "text": text}]})

    def give_tool_error(self, text: str = "Refused.") -> None:
        self.give_success(text)
        self.result["isError"] = True

    def give_error(self, code: int, data: Json | None = None, status: int = 400) -> None:
        error = {"code": code, "message": "Refused."} | ({"data": data} if data else {})
        self.answer = {"jsonrpc": "2.0", "id": self.message["id"], "error": error}
        self.response = Response(status)

    def set_header(self, name: str, value: str | None) -> None:
        """Replace or remove a header of the request."""
        self.request = replace(self.request, headers=_with_header(self.request.headers, name, value))

    def outgoing(self) -> Request:
        """The request with the edits to its message."""
        if "method" not in self.message:
            return self.request
        for name, value in mirrored_headers(self.message) if self.request.header("mcp-method") else ():
            self.set_header(name, value)
        return replace(self.request, body=json.dumps(self.message).encode())

    async def forward(self) -> None:
        """Ask the server, perhaps once more, and take its answer as this hop's."""
        self.take(await self.send(self.outgoing()))

    async def send(self, request: Request) -> Response:
        """Make a request of the proxy's own, which no check sees."""
        return await self.direct.exchange(request)

    def take(self, response: Response) -> None:
        self.response = response
        if self.message:
            events = [line[5:] for line in response.body.splitlines() if line.startswith(b"data:")]
            self.answer = parse_message(events[-1] if events else response.body)


def when(applies: Callable[[Hop], object], edit: Edit) -> Edit:
    return lambda hop: edit(hop) if applies(hop) else None


def each(select: Callable[[Hop], Sequence[Json]], change: Callable[[Json], object]) -> Edit:
    return lambda hop: [change(found) for found in select(hop)]


def _with_header(headers: Headers, name: str, value: str | None) -> Headers:
    kept = [(key, old) for key, old in headers if key.lower() != name.lower()]
    return kept if value is None else [*kept, (name, value)]


async def _apply(edit: Edit | None, hop: Hop) -> None:
    if edit and inspect.isawaitable(pending := edit(hop)):
        await pending


class Proxy(Http):
    def __init__(self, setup: Setup, defect: Defect) -> None:
        super().__init__(setup.ca_file, setup.timeout)
        self.direct = Http(setup.ca_file, setup.timeout)
        self._url = setup.url
        self._defect = defect
        self._history: list[Hop] = []

    def close(self) -> None:
        self.direct.close()

    async def relay(self, request: Request, message: Json, forward: Callable[[Hop], Awaitable[None]]) -> Hop:
        hop = Hop(request, message, self._history, self.direct)
        await _apply(self._defect.before, hop)
        if hop.response is None:
            await forward(hop)
        await _apply(self._defect.after, hop)
        self._history.append(hop)
        return hop

    async def exchange(
        self,
        request: Request,
        addresses: Sequence[str] = (),
        midway: Midway | None = None,
        reader: Reader | None = None,
    ) -> Response:
        async def forward(hop: Hop) -> None:
            with suppress(CutShort):
                return hop.take(await self.direct.exchange(hop.outgoing(), addresses, midway, reader))
            hop.cut_short = True
            return None

        hop = await self.relay(request, parse_message(request.body) if request.url == self._url else {}, forward)
        if hop.cut_short:
            raise CutShort
        if hop.response is None:
            raise NoAnswer("a connection closed early")
        if hop.answer:
            headers = _with_header(hop.response.headers, "content-length", None)
            return Response(
                hop.status, headers or [("Content-Type", "application/json")], json.dumps(hop.answer).encode()
            )
        return hop.response


class _ProxiedStdio(StdioTransport):
    def __init__(self, setup: Setup, proxy: Proxy) -> None:
        super().__init__(setup)
        self._proxy = proxy

    async def send(self, message: Json, headers: Headers = (), answerer: Answerer | None = None) -> Reply:
        send = super().send

        async def forward(hop: Hop) -> None:
            hop.answer = (await send(hop.message, headers, answerer)).message

        return (await self._proxy.relay(Request("POST", ""), json.loads(json.dumps(message)), forward)).reply


def with_defect(setup: Setup, defect: Defect) -> Server:
    proxy = Proxy(setup, defect)
    return Server(setup, proxy, lambda: _ProxiedStdio(setup, proxy))
