"""A loopback-only HTTP/1.1 server whose every byte the caller controls, and a throwaway certificate authority.

A handler returns a `Response` to answer properly. To misbehave it writes what it likes with `Request.send`,
stalls with `Request.hung_up`, and returns None, which closes the connection.
"""

import ipaddress
import socket
import ssl
import tempfile
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import anyio
import h11
from anyio.abc import ByteStream, SocketAttribute, SocketListener
from anyio.streams.tls import TLSStream
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

HOST = "127.0.0.1"
MAX_BODY = 64 * 1024 * 1024
PEER_GONE = (anyio.BrokenResourceError, anyio.EndOfStream, ssl.SSLError, h11.RemoteProtocolError)


@dataclass
class Response:
    """Bytes get a `Content-Length`, unless one is listed; an async iterable is sent as it comes."""

    status: int
    headers: Sequence[tuple[str, str]] = ()
    body: bytes | AsyncIterable[bytes] = b""


class Request:
    """One request's head, with the means to read its body and to write on its connection."""

    def __init__(self, head: h11.Request, stream: ByteStream, parser: h11.Connection) -> None:
        self.method = head.method.decode()
        self.target = head.target.decode()
        self.path, _, self.query = self.target.partition("?")
        self.headers = [(name.decode(), value.decode("latin-1")) for name, value in head.headers.raw_items()]
        self._stream = stream
        self._parser = parser

    def header(self, name: str) -> str | None:
        values = [value for key, value in self.headers if key.lower() == name.lower()]
        return ", ".join(values) if values else None

    @property
    def complete(self) -> bool:
        """Whether the body has been read to its proper end."""
        return self._parser.their_state in (h11.DONE, h11.MUST_CLOSE)

    async def chunks(self) -> AsyncIterator[bytes]:
        """The body as it arrives. If the peer breaks off, this just ends, and `complete` stays false."""
        with suppress(*PEER_GONE):
            if self._parser.they_are_waiting_for_100_continue:
                await _write(self._stream, self._parser, h11.InformationalResponse(status_code=100, headers=[]))
            while not self.complete:
                event = await _read(self._stream, self._parser)
                if isinstance(event, h11.Data):
                    yield bytes(event.data)

    async def body(self, limit: int = MAX_BODY) -> bytes:
        """The body, or its beginning (with `complete` false) if it breaks off or passes `limit`."""
        body = bytearray()
        async for chunk in self.chunks():
            body += chunk
            if len(body) > limit:
                break
        return bytes(body)

    async def send(self, data: bytes) -> None:
        """Write exactly these bytes, valid HTTP or not. The handler must then return None."""
        await self._stream.send(data)

    async def hung_up(self) -> None:
        """Stall until the peer closes the connection."""
        with suppress(*PEER_GONE):
            while True:
                await self._stream.receive()


Handler = Callable[[Request], Awaitable[Response | None]]


@dataclass
class Listener:
    scheme: str
    port: int
    connections: int = 0
    """Accepted TCP connections, whether or not a request followed."""

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{HOST}:{self.port}"


@asynccontextmanager
async def listen(
    handler: Handler, tls: ssl.SSLContext | None = None, *, named: bool = False
) -> AsyncIterator[Listener]:
    """Serve `handler` on a free port of 127.0.0.1; if `named`, of every address that `localhost` stands for."""

    async def accept(stream: ByteStream) -> None:
        listener.connections += 1
        async with stream:
            with suppress(*PEER_GONE):
                if tls:
                    stream = await TLSStream.wrap(stream, server_side=True, ssl_context=tls, standard_compatible=False)
                await _serve(stream, handler)

    sockets = await (anyio.create_tcp_listener(local_host="localhost") if named else _on_loopback())
    listener = Listener("https" if tls else "http", sockets.extra(SocketAttribute.local_port))
    failure = None
    async with sockets, anyio.create_task_group() as tasks:
        tasks.start_soon(sockets.serve, accept)
        try:
            yield listener
        except Exception as error:  # Raised below, so that the block's own error is not wrapped in a group.
            failure = error
        tasks.cancel_scope.cancel()
    if failure:
        raise failure


async def _on_loopback() -> SocketListener:
    """Given an address, anyio would still ask the resolver about it, in a thread."""
    return await SocketListener.from_socket(socket.create_server((HOST, 0), backlog=socket.SOMAXCONN))


async def _serve(stream: ByteStream, handler: Handler) -> None:
    parser = h11.Connection(h11.SERVER)
    while isinstance(head := await _read(stream, parser), h11.Request):
        request = Request(head, stream, parser)
        response = await handler(request)
        if response is None:
            return
        await _respond(stream, parser, response, with_body=request.method != "HEAD")
        # Closing on unread bytes would reset the connection and could lose the response.
        await request.body()
        if parser.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
            return
        parser.start_next_cycle()


async def _respond(stream: ByteStream, parser: h11.Connection, response: Response, *, with_body: bool) -> None:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.headers]
    framed = any(name.lower() in (b"content-length", b"transfer-encoding") for name, _ in headers)
    if isinstance(response.body, bytes) and not framed and response.status != 204:
        headers.append((b"Content-Length", b"%d" % len(response.body)))
    head = h11.Response(status_code=response.status, headers=headers)
    if not with_body:
        await _write(stream, parser, head, h11.EndOfMessage())
    elif isinstance(response.body, bytes):
        await _write(stream, parser, head, h11.Data(response.body), h11.EndOfMessage())
    else:
        await _write(stream, parser, head)
        async for chunk in response.body:
            await _write(stream, parser, h11.Data(chunk))
        await _write(stream, parser, h11.EndOfMessage())


async def _read(stream: ByteStream, parser: h11.Connection) -> object:
    while (event := parser.next_event()) is h11.NEED_DATA:
        parser.receive_data(await stream.receive())
    return event


async def _write(stream: ByteStream, parser: h11.Connection, *events: h11.Event) -> None:
    await stream.send(b"".join(parser.send(event) or b"" for event in events))


class Authority:
    """A certificate authority that lasts a day and vouches for this machine's loopback names only."""

    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name("mcp-files conformance authority")
        usage = dict.fromkeys(("content_commitment", "key_encipherment", "data_encipherment", "key_agreement"), False)
        signing = x509.KeyUsage(
            digital_signature=True, key_cert_sign=True, crl_sign=True, encipher_only=False, decipher_only=False, **usage
        )
        draft = self._draft(self._name, self._key).add_extension(signing, critical=True)
        self.pem = self._sign(draft.add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True))
        """The authority's certificate: write it to the file that a client is told to trust."""

    def server_context(self) -> ssl.SSLContext:
        """What `listen` needs to serve `127.0.0.1` and `localhost` over TLS."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address(HOST))])
        certificate = self._sign(self._draft(_name("localhost"), key).add_extension(names, critical=False))
        secret = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.num_tickets = 0  # They cost each handshake more than the rare resumption saves.
        with tempfile.TemporaryDirectory() as directory:  # ssl loads a chain only from a file
            chain = Path(directory, "chain.pem")
            chain.write_bytes(certificate + secret)
            context.load_cert_chain(chain)
        return context

    def _draft(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        now = datetime.now(UTC)
        draft = x509.CertificateBuilder(
            issuer_name=self._name,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(hours=1),
            not_valid_after=now + timedelta(days=1),
        )
        # Python 3.13 verifies strictly, and wants both key identifiers.
        own = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return draft.add_extension(own, critical=False).add_extension(issuer, critical=False)

    def _sign(self, draft: x509.CertificateBuilder) -> bytes:
        return draft.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])
