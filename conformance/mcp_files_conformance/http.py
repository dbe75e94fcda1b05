"""An HTTP/1.1 client that sends exactly what it is given, whole or broken, within a bound on time and size."""

import asyncio
import ssl
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from time import monotonic
from urllib.parse import urlsplit

import h11

from .model import Violation
from .transcript import Message, Traffic, record

Headers = Sequence[tuple[str, str]]
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

IDLE_SECONDS = 0.5  # Far below any server's keep-alive, so that no request meets a connection as it closes.
MAX_RESPONSE_BYTES = 32 * 1024 * 1024


class NoAnswer(Violation):
    """The peer hung up, could not be reached, or sent what cannot be read. It is never a correct refusal."""

    def __init__(self, actual: str) -> None:
        super().__init__("an answer", actual)


class TimedOut(NoAnswer):
    pass


class TooLong(NoAnswer):
    pass


class CutShort(NoAnswer):
    def __init__(self) -> None:
        super().__init__("the suite hung up with half the body sent")


def header(headers: Headers, name: str) -> str | None:
    return next((value for key, value in headers if key.lower() == name.lower()), None)


def media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].strip().lower()


@dataclass(frozen=True)
class Request:
    """`Host` and, for a body, `Content-Length` are added unless listed. List `Transfer-Encoding` to send chunks."""

    method: str
    url: str
    headers: Headers = ()
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return header(self.headers, name)


@dataclass
class Response:
    status: int
    headers: Headers = ()
    body: bytes = b""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def header(self, name: str) -> str | None:
        return header(self.headers, name)

    def __str__(self) -> str:
        return f"HTTP {self.status}"


Midway = Callable[[], Awaitable[object]]
Reader = Callable[[Response, bytes], Awaitable[bool]]


@cache
def trusting(ca_file: Path | None) -> ssl.SSLContext:
    """Trusts the system's authorities, and the given one."""
    context = ssl.create_default_context()
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


class Http:
    """Never follows a redirect and never repeats a request."""

    def __init__(self, ca_file: Path | None = None, timeout: float = 10.0) -> None:
        self.ca_file = ca_file
        self.timeout = timeout
        self._idle: dict[Hashable, list[tuple[Streams, float]]] = defaultdict(list)

    def close(self) -> None:
        for (_, outgoing), _ in chain(*self._idle.values()):
            outgoing.transport.abort()
        self._idle.clear()

    async def send(
        self,
        request: Request,
        *,
        addresses: Sequence[str] = (),
        midway: Midway | None = None,
        reader: Reader | None = None,
    ) -> Response:
        """Send the request and record the exchange.

        `addresses` are connected to in place of the URL's host. `midway` is awaited with half the body sent: it
        stalls the request, or cuts it short by raising. `reader` is given each piece of the response's body, and
        ends the reading by returning true, having left in `body` the part that matters.
        """
        traffic = Traffic(Message(f"{request.method} {request.url}", _framed(request), request.body))
        record(traffic)
        try:
            response = await self.exchange(request, addresses, midway, reader)
        except NoAnswer as failure:
            traffic.response = Message(f"({failure.actual})")
            raise
        traffic.response = Message(str(response), response.headers, response.body)
        return response

    async def send_cut_short(
        self, request: Request, *, addresses: Sequence[str] = (), midway: Midway | None = None
    ) -> None:
        """Announce the whole body, send half of it, await `midway` and hang up."""

        async def hang_up() -> None:
            if midway:
                await midway()
            raise CutShort

        try:
            await self.send(request, addresses=addresses, midway=hang_up)
        except CutShort:
            return

    async def exchange(
        self,
        request: Request,
        addresses: Sequence[str] = (),
        midway: Midway | None = None,
        reader: Reader | None = None,
    ) -> Response:
        """The same as `send`, unrecorded."""
        connection = h11.Connection(h11.CLIENT)
        idle = self._idle[urlsplit(request.url)[:2], *addresses]
        try:
            wire = _serialize(connection, request)
            async with asyncio.timeout(self.timeout):
                incoming, outgoing = self._reusable(idle) or await self._connect(request.url, addresses)
            try:
                if midway:
                    half = len(wire) - (len(request.body) + 1) // 2
                    outgoing.write(wire[:half])
                    wire = wire[half:]
                    await midway()
                outgoing.write(wire)
                async with asyncio.timeout(self.timeout):
                    response = await _read_response(connection, incoming, reader)
            except BaseException:
                outgoing.transport.abort()
                raise
        except TimeoutError:
            raise TimedOut(f"none within {self.timeout:g} s") from None
        except ssl.SSLCertVerificationError as error:
            raise NoAnswer(f"an untrusted certificate ({error.verify_message}); see --ca-file") from None
        except (OSError, UnicodeError) as error:
            raise NoAnswer(f"a failed connection ({error})") from None
        except h11.RemoteProtocolError as error:
            closed = connection.trailing_data[1]
            raise NoAnswer("a connection closed early" if closed else f"broken HTTP ({str(error)[:80]})") from None
        except h11.LocalProtocolError:
            raise NoAnswer("a URL or header that HTTP cannot carry") from None
        # A server may hang up without notice after a refusal, or after a request with framing of our own.
        is_plain = response.ok and not midway and not request.header("content-length")
        if is_plain and connection.their_state is h11.DONE and not connection.trailing_data[0]:
            idle.append(((incoming, outgoing), monotonic()))
        else:
            outgoing.transport.abort()
        return response

    @staticmethod
    def _reusable(idle: list[tuple[Streams, float]]) -> Streams | None:
        while idle:
            (incoming, outgoing), since = idle.pop()
            if monotonic() - since < IDLE_SECONDS and not (incoming.at_eof() or outgoing.is_closing()):
                return incoming, outgoing
            outgoing.transport.abort()
        return None

    async def _connect(self, url: str, addresses: Sequence[str]) -> Streams:
        parts = urlsplit(url)
        secure = parts.scheme == "https"
        try:
            return await asyncio.open_connection(
                addresses[0] if addresses else parts.hostname,
                parts.port or (443 if secure else 80),
                ssl=trusting(self.ca_file) if secure else None,
                server_hostname=parts.hostname if secure else None,
            )
        except OSError:
            if len(addresses) > 1:
                return await self._connect(url, addresses[1:])
            raise


def _framed(request: Request) -> Headers:
    headers = list(request.headers)
    if request.header("host") is None:
        headers.insert(0, ("Host", urlsplit(request.url).netloc.rpartition("@")[2]))
    is_framed = request.header("content-length") or request.header("transfer-encoding")
    if not is_framed and (request.body or request.method in ("PUT", "POST")):
        headers.append(("Content-Length", str(len(request.body))))
    return headers


def _serialize(connection: h11.Connection, request: Request) -> bytes:
    parts = urlsplit(request.url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    headers = [(name.encode(), value.encode("latin-1")) for name, value in _framed(request)]
    head = connection.send(h11.Request(method=request.method, target=target, headers=headers))
    if request.header("transfer-encoding") and request.body:
        return head + connection.send(h11.Data(request.body)) + connection.send(h11.EndOfMessage())
    # Written past h11, which would refuse a body that its Content-Length belies.
    return head + request.body


async def _read_response(connection: h11.Connection, incoming: asyncio.StreamReader, reader: Reader | None) -> Response:
    response = Response(0)
    body = bytearray()
    received = 0
    while not isinstance(event := connection.next_event(), h11.EndOfMessage):
        if event is h11.NEED_DATA:
            data = await incoming.read(256 * 1024)
            received += len(data)
            if received > MAX_RESPONSE_BYTES:
                raise TooLong(f"a response of more than {MAX_RESPONSE_BYTES} bytes")
            connection.receive_data(data)
            await asyncio.sleep(0)  # A flood never makes `read` wait, and only a wait lets the time-out fire.
        elif isinstance(event, h11.Response):
            headers = [(name.decode(), value.decode("latin-1")) for name, value in event.headers.raw_items()]
            response = Response(event.status_code, headers)
        elif isinstance(event, h11.Data):
            body += event.data
            if reader and await reader(response, bytes(event.data)):
                return response
    response.body = bytes(body)
    return response
