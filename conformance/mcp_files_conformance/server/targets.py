"""Sends to a server's targets, and only where the merged draft lets a client connect."""

import asyncio
import ipaddress
import re
import secrets
import socket
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from ..http import MAX_RESPONSE_BYTES, Headers, Midway, NoAnswer, Request, Response, header
from ..model import CouldNotTest, Json, Violation, dig, expect
from ..transcript import PLAIN_HEADERS
from .samples import Sample
from .subject import Principal, Server

SHORTEST_SECRET = 16
PATH = re.compile(r"(/(?!\.\.?(/|$))[\w~.-]+)+", re.ASCII)
# Addresses that stand for an IPv4 address behind a translator, which `ipaddress` counts as global.
TRANSLATED = [ipaddress.ip_network(each) for each in ("64:ff9b::/96", "64:ff9b:1::/48", "2002::/16", "::/96")]


def origin(url: str) -> tuple[str, str | None, int]:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise Violation("a well-formed URL", "one that cannot be parsed") from None


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host or "").is_loopback
    return host == "localhost"


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return parsed.is_global and not parsed.is_multicast and not any(parsed in network for network in TRANSLATED)


def is_listed(host: str, address: str, allowed: Sequence[str]) -> bool:
    for entry in allowed:
        with suppress(ValueError):
            if entry.lower() == host or ipaddress.ip_address(address) in ipaddress.ip_network(entry, strict=False):
                return True
    return False


async def resolve(host: str) -> list[str]:
    with suppress(ValueError):
        return [str(ipaddress.ip_address(host))]
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise NoAnswer(f"a host name that does not resolve, {host}") from None
    return list(dict.fromkeys(str(each[4][0]) for each in found))


async def permitted_addresses(server: Server, url: str) -> list[str]:
    """Where to connect for a URL that the server named: its own host, a public address or one in `--allow`."""
    scheme, host, _ = origin(url)
    expect(host and scheme in ("http", "https"), "an absolute http(s) URL", "another kind")
    assert host
    own_host = urlsplit(server.setup.url).hostname
    allowed = [*server.setup.allow, *([own_host, *await resolve(own_host)] if own_host else [])]
    addresses = [
        address
        for address in await resolve(host)
        if is_listed(host, address, allowed) or (scheme == "https" and is_public(address))
    ]
    if not addresses:
        raise CouldNotTest(f"a target is on {host}, which is not public or not https: add --allow {host} to use it")
    return addresses


async def transfer(
    server: Server, request: Request, *, midway: Midway | None = None, cut_short: bool = False
) -> Response:
    """Send a request to a URL that the server named. One that is cut short gets the status 0."""
    addresses = await permitted_addresses(server, request.url)
    if cut_short:
        await server.http.send_cut_short(request, addresses=addresses, midway=midway)
        return Response(0)
    return await server.patiently(lambda: server.http.send(request, addresses=addresses, midway=midway))


def multipart(
    fields: Sequence[tuple[str, str]], file_field: str, data: bytes, filename: str | None, mime_type: str
) -> tuple[str, bytes]:
    """The `Content-Type` and the body of a form that ends with a file."""
    boundary = secrets.token_hex(16)
    opening = f"--{boundary}\r\nContent-Disposition: form-data; name="
    head = "".join(f'{opening}"{name}"\r\n\r\n{value}\r\n' for name, value in fields)
    head += f'{opening}"{file_field}"'
    if filename is not None:
        head += '; filename="{}"'.format(filename.translate({34: "%22", 13: "%0D", 10: "%0A"}))
    head += f"\r\nContent-Type: {mime_type}\r\n\r\n"
    body = head.encode(errors="replace") + data + f"\r\n--{boundary}--\r\n".encode()
    return f"multipart/form-data; boundary={boundary}", body


def decoded(response: Response) -> bytes:
    """The body without its content coding."""
    coding = (response.header("content-encoding") or "identity").lower()
    if coding == "identity":
        return response.body
    if coding not in ("gzip", "x-gzip", "deflate"):
        raise CouldNotTest(f"the download has the content coding {coding}, which the suite cannot undo")
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(response.body, MAX_RESPONSE_BYTES)
    except zlib.error:
        raise Violation(f"a body in {coding}", "one that does not decode") from None


@dataclass(frozen=True)
class Target:
    """An upload or download target of either draft."""

    server: Server
    members: Json

    def get(self, *keys: str) -> Any:
        return dig(self.members, *keys)

    @property
    def url(self) -> str:
        url, path = self.get("url"), self.get("path")
        if isinstance(url, str):
            return url
        expect(isinstance(path, str) and PATH.fullmatch(path), "a target with a url or a valid path", "neither")
        expect(not self.server.on_stdio, "a url target on stdio", "a path")
        address = urlsplit(self.server.setup.url)
        return address._replace(path=address.path.rstrip("/") + path, fragment="").geturl()

    @property
    def expires_at(self) -> datetime | None:
        try:
            moment = datetime.fromisoformat(self.get("expiresAt"))
        except (TypeError, ValueError):
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    @property
    def listed_headers(self) -> Headers:
        listed = self.get("headers")
        return [(name, str(value)) for name, value in listed.items()] if isinstance(listed, dict) else []

    def secrets(self, file: Json) -> list[str]:
        """What lets its holder use it: long header values that do not just describe the file, or else its address."""
        public = [file.get("id"), file.get("name"), file.get("mimeType"), dig(file, "digest", "value")]
        values = [
            value for name, value in self.listed_headers if not (PLAIN_HEADERS.fullmatch(name) or value in public)
        ]
        found = [value for value in values if len(value) >= SHORTEST_SECRET] or [self.get("url") or self.get("path")]
        return [secret for secret in map(str, found) if len(secret) >= SHORTEST_SECRET]

    def headers(self, principal: Principal = "owner") -> Headers:
        if self.get("credentials") != "include":
            return self.listed_headers
        is_own = origin(self.url) == origin(self.server.setup.url)
        expect(is_own, "an include target on the server's own origin", "one on another")
        credential = header(self.server.headers(principal), "authorization")
        return [*self.listed_headers, *([("Authorization", credential)] if credential else [])]

    def upload_request(
        self, sample: Sample, data: bytes | None = None, headers: Headers = (), principal: Principal = "owner"
    ) -> Request:
        """The transfer of the sample, or of other data in its place. `headers` replace those of the same name."""
        body = sample.data if data is None else data
        if self.get("form") is not None:
            fields = self.get("form", "fields")
            expect(isinstance(fields, list), "a form with a list of fields", "one without")
            pairs = [(dig(field, "name"), dig(field, "value")) for field in fields]
            content_type, body = multipart(pairs, self.get("form", "fileField"), body, sample.name, sample.mime_type)
            headers = [("Content-Type", content_type), *headers]
        kept = [(name, value) for name, value in self.headers(principal) if header(headers, name) is None]
        method = "POST" if self.get("method") == "POST" else "PUT"
        return Request(method, self.url, [*kept, *headers], body)

    async def upload(
        self, sample: Sample, data: bytes | None = None, headers: Headers = (), principal: Principal = "owner"
    ) -> Response:
        return await transfer(self.server, self.upload_request(sample, data, headers, principal))

    async def fetch(self, headers: Headers = (), method: str = "GET", principal: Principal = "owner") -> Response:
        return await transfer(self.server, Request(method, self.url, [*self.headers(principal), *headers]))
