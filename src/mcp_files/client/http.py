"""Requests to targets.

They go through httpcore, which has no redirects, cookies, netrc or default headers to switch off.
"""

import json
import logging
import ssl
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeVar

import anyio
import anyio.from_thread
import httpcore2
import httpx2

from mcp_files.client.errors import Failure
from mcp_files.client.policy import Transfer, TransferPolicy
from mcp_files.client.sockets import ALLOW_HINT, Connector
from mcp_files.client.threads import CHUNK_SIZE, check_cancelled, in_thread, in_transfer
from mcp_files.protocol.addresses import Allowlist
from mcp_files.protocol.dialects.base import member
from mcp_files.protocol.targets import Target, Vantage, may_repeat, needs_address_check, origin, require, split_url
from mcp_files.redaction import quotable, secrets_of

KEEP_ALIVE_SECONDS = 3  # under the 5 of common servers, because a POST on a dying connection cannot be repeated
MAX_REPLY_BYTES = 16 * 1024
MAX_WAIT_SECONDS = 30

T = TypeVar("T")

# httpcore logs response headers and parse errors at DEBUG, and either can repeat a target.
for _part in ("connection", "http11", "proxy", "socks"):
    logging.getLogger(f"httpcore2.{_part}").addFilter(lambda record: not in_transfer())

default_ssl_context = cache(httpx2.create_ssl_context)


@dataclass(frozen=True, repr=False)
class Route:
    """A target that has passed every rule but the one on addresses, which its pool applies."""

    target: Target
    url: str
    host: str
    headers: Mapping[str, str]
    pool: httpcore2.ConnectionPool
    stall_seconds: float

    def check_fresh(self) -> None:
        if self.target.expires is not None and time.time() > self.target.expires:
            raise Failure("the target expired before the transfer could start, by this machine's clock", status=410)

    @contextmanager
    def request(self, headers: Mapping[str, str], body: Iterable[bytes] | None = None) -> Iterator[httpcore2.Response]:
        check_cancelled()
        url = split_url(self.url)
        fields = {"Host": url.netloc.rpartition("@")[2], **self.headers, **headers}
        path = (url.path or "/") + (f"?{url.query}" if url.query else "")
        repeat = self.target.method != "POST"
        try:
            with self.pool.stream(
                self.target.method,
                httpcore2.URL(scheme=url.scheme, host=self.host, port=url.port, target=path),
                headers=[(name.encode(), value.encode("latin-1")) for name, value in fields.items()],
                content=None if body is None else iter(body),
                extensions={"timeout": dict.fromkeys(("connect", "read", "write"), self.stall_seconds)},
            ) as response:
                yield response
        except httpcore2.ProxyError as error:
            raise Failure(f"the proxy refused to connect to {self.host}: {self._quote(str(error))}") from None
        except httpcore2.TimeoutException:
            raise Failure(f"the connection to {self.host} stalled", repeat=repeat) from None
        except (httpcore2.NetworkError, httpcore2.ProtocolError):
            raise Failure(f"the connection to {self.host} broke, or did not speak HTTP", repeat=repeat) from None

    def refusal(self, response: httpcore2.Response) -> Failure:
        problem = f"{self.host} answered {response.status}"
        if 300 <= response.status < 400:
            problem += ", and redirects are not followed"
        with suppress(ValueError, RecursionError):
            if isinstance(message := member(json.loads(read_reply(response)), "message"), str):
                problem += f": {self._quote(message)}"
        repeat = self.target.method != "POST" and may_repeat(response.status)
        asked = header(response, "retry-after")
        wait = min(float(asked), MAX_WAIT_SECONDS) if asked.isdecimal() else 0
        return Failure(problem, status=response.status, repeat=repeat, wait=wait)

    def _quote(self, text: str) -> str:
        return quotable(text, secrets_of(self.url, self.headers, self.target.form))


class Http:
    """One client's connections to targets."""

    def __init__(
        self,
        policy: TransferPolicy,
        allow: Allowlist,
        ssl_context: ssl.SSLContext | None,
        on_progress: Callable[[Transfer], None] | None,
    ) -> None:
        self.policy = policy
        self.allow = allow
        self._ssl_context = ssl_context
        self._on_progress = on_progress
        self._pools: dict[tuple[str | None, bool], httpcore2.ConnectionPool] = {}

    def route(self, target: Target, url: str, vantage: Vantage, authorization: str | None) -> Route:
        parts = split_url(url)
        host = parts.hostname or ""
        if target.url is not None and self.policy.origins is not None:
            known = {origin(listed) for listed in [*self.policy.origins, vantage.address or ""]}
            require(origin(url) in known, f"its host {host} is not among the origins that the policy lists")
        checked = needs_address_check(target, vantage)
        proxy = self._proxy_for(parts.scheme, host)
        if proxy and checked:
            safe = host in self.allow or self.policy.proxy_checks_addresses
            require(safe, f"behind a proxy, the address of {host} cannot be checked; {ALLOW_HINT}")
        credential = {"Authorization": authorization} if target.include and authorization else {}
        pool = self._pool(proxy, checked)
        return Route(target, url, host, target.headers | credential, pool, self.policy.stall_seconds)

    async def attempt(self, work: Callable[[], T], made: int = 0) -> T:
        """Run `work` in a thread, and again after each failure that allows it, within the policy's bounds."""
        if made == self.policy.attempts:
            raise Failure(f"the server asked for it again after {made} attempts")
        with anyio.move_on_after(self.policy.max_seconds):
            while True:
                made += 1
                try:
                    return await in_thread(work)
                except Failure as failure:
                    if not failure.repeat or made == self.policy.attempts:
                        raise
                    await anyio.sleep(max(failure.wait, self.policy.repeat_delay * 2 ** (made - 1)))
        raise Failure(f"the transfer was not done within the policy's {self.policy.max_seconds:g} seconds")

    def report(self, transfer: Transfer, done: int) -> None:
        """Called from a transfer's thread. The hook runs on the event loop: at the start, each MiB and the end."""
        check_cancelled()
        step, transfer.done = transfer.done // CHUNK_SIZE, done
        if self._on_progress and (done // CHUNK_SIZE != step or done in (0, transfer.info.size)):
            anyio.from_thread.run_sync(self._on_progress, transfer)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    @cached_property
    def _proxies(self) -> dict[str, str]:
        return urllib.request.getproxies()

    def _proxy_for(self, scheme: str, host: str) -> str | None:
        proxy = self._proxies.get(scheme) or self._proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(host):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def _pool(self, proxy: str | None, checked: bool) -> httpcore2.ConnectionPool:
        # Pools are kept apart so that a connection that needed no check never serves a target that does.
        if (proxy, checked) not in self._pools:
            via = httpx2.Proxy(proxy) if proxy else None
            trust = self._ssl_context or default_ssl_context()
            tls_in_tls = via is not None and via.url.scheme == "https"  # which only httpcore's own sockets can do
            connector = Connector(self.policy, self.allow if checked and not proxy else None)
            self._pools[proxy, checked] = httpcore2.ConnectionPool(
                ssl_context=trust,
                proxy=httpcore2.Proxy(str(via.url), via.raw_auth, None, trust if tls_in_tls else None) if via else None,
                max_connections=None,
                keepalive_expiry=KEEP_ALIVE_SECONDS,
                network_backend=None if tls_in_tls else connector,
            )
        return self._pools[proxy, checked]


def header(response: httpcore2.Response, name: str) -> str:
    return ", ".join(value.decode("latin-1") for key, value in response.headers if key.lower() == name.encode())


def read_reply(response: httpcore2.Response) -> bytes:
    """The start of a body that only comments on the status, so that losing it changes nothing."""
    body = b""
    with suppress(httpcore2.NetworkError, httpcore2.ProtocolError, httpcore2.TimeoutException):
        for chunk in response.iter_stream():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                break
    return body[:MAX_REPLY_BYTES]
