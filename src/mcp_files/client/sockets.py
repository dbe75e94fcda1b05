"""The sockets under every transfer: the address that is checked is the address that is connected to."""

import re
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import httpcore2

from mcp_files.client.errors import Failure
from mcp_files.client.policy import TransferPolicy
from mcp_files.client.threads import CHUNK_SIZE, check_cancelled
from mcp_files.protocol.addresses import Allowlist

CONNECT_SECONDS = 15
TICK_SECONDS = 0.1  # how often a blocked socket looks up from its work
MAX_EARLY_BYTES = 64 * 1024
TLS_RECORD_SIZE = 16 * 1024
ALLOW_HINT = "if you trust it, add it to the allowlist (allow=, or --allow)"

_REFUSAL = re.compile(rb"^HTTP/1\.[01] [3-5]", re.MULTILINE)

T = TypeVar("T")


class Connector(httpcore2.NetworkBackend):
    def __init__(self, policy: TransferPolicy, allow: Allowlist | None) -> None:
        """With no `allow`, any address will do."""
        self._policy = policy
        self._allow = allow

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> "Stream":
        problem = "it has no address"
        for address in self._permitted_addresses(host):
            try:
                connection = socket.create_connection((address, port), min(CONNECT_SECONDS, self._policy.stall_seconds))
            except OSError as error:
                problem = describe(error)
                continue
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return Stream(connection, self._policy.stall_seconds)
        raise Failure(f"could not connect to {host}: {problem}", repeat=True)

    def _permitted_addresses(self, host: str) -> list[str]:
        try:
            addresses = self._policy.resolver(host)
        except (OSError, UnicodeError):
            raise Failure(f"the name {host} could not be resolved", repeat=True) from None
        permitted = [address for address in addresses if self._allow is None or self._allow.permits(host, address)]
        if addresses and not permitted:
            raise Failure(f"the target's host {host} is at {addresses[0]}, which is not a public address; {ALLOW_HINT}")
        return permitted


class Stream(httpcore2.NetworkStream):
    """Unlike httpcore's own, this notices a cancellation, and a refusal that comes before the body is sent."""

    def __init__(self, connection: socket.socket, stall_seconds: float) -> None:
        connection.settimeout(TICK_SECONDS)
        self._socket = connection
        self._stall_seconds = stall_seconds
        self._read_size = TLS_RECORD_SIZE if isinstance(connection, ssl.SSLSocket) else CHUNK_SIZE
        self._early = b""

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._early:
            early, self._early = self._early, b""
            return early
        try:
            # httpcore asks for 64 KiB and takes any amount; fewer, larger reads cost far less.
            data = self._patiently(self._socket.recv, self._read_size, check_cancelled)
            return self._with_next_records(data) if len(data) == TLS_RECORD_SIZE == self._read_size else data
        except OSError as error:
            raise httpcore2.ReadError from error

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        # On a WriteError httpcore stops sending and reads the response.
        unsent = memoryview(buffer)
        try:
            if len(buffer) >= CHUNK_SIZE:
                self._stop_if_refused()
            while unsent:
                unsent = unsent[self._patiently(self._socket.send, unsent, self._stop_if_refused) :]
        except OSError as error:
            raise httpcore2.WriteError from error

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "Stream":
        self._socket.settimeout(self._stall_seconds)
        try:
            return Stream(ssl_context.wrap_socket(self._socket, server_hostname=server_hostname), self._stall_seconds)
        except ssl.SSLCertVerificationError as error:
            problem = f"the certificate of {server_hostname} is not trusted ({error.verify_message})"
            raise Failure(f"{problem}; name its authority with ssl_context=, or --ca-file") from None
        except OSError as error:
            raise Failure(f"TLS with {server_hostname} failed: {describe(error)}", repeat=True) from None

    def close(self) -> None:
        self._socket.close()

    def get_extra_info(self, info: str) -> Any:
        # This is how httpcore asks whether an idle connection was closed by the other end.
        return self._read_early() if info == "is_readable" else None

    def _patiently(self, operation: Callable[[Any], T], argument: Any, on_tick: Callable[[], None]) -> T:
        deadline = time.monotonic() + self._stall_seconds
        while time.monotonic() < deadline:
            try:
                return operation(argument)
            except TimeoutError:
                on_tick()
        raise httpcore2.TimeoutException

    def _with_next_records(self, first: bytes) -> bytes:
        """TLS gives one record at a time, however many have arrived."""
        records = [first]
        with self._impatient(), suppress(OSError):  # a real break shows again on the next read
            while records[-1] and len(records) < CHUNK_SIZE // TLS_RECORD_SIZE:
                records.append(self._socket.recv(TLS_RECORD_SIZE))
        return b"".join(records)

    @contextmanager
    def _impatient(self) -> Iterator[None]:
        self._socket.settimeout(0)
        try:
            yield
        finally:
            self._socket.settimeout(TICK_SECONDS)

    def _stop_if_refused(self) -> None:
        check_cancelled()
        if self._read_early() and (_REFUSAL.search(self._early) or len(self._early) > MAX_EARLY_BYTES):
            raise httpcore2.WriteError

    def _read_early(self) -> bool:
        """Whether the other end has spoken or hung up. What it said is kept for `read`."""
        try:
            with self._impatient():
                self._early += self._socket.recv(MAX_EARLY_BYTES)
        except OSError as error:
            return not isinstance(error, BlockingIOError | ssl.SSLWantReadError | ssl.SSLWantWriteError)
        return True


def describe(error: OSError) -> str:
    return error.strerror or type(error).__name__
