"""Running an ASGI app on hypercorn, for `serve`."""

import asyncio
import gc
import json
import logging
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hypercorn.asyncio import serve
from hypercorn.config import Config
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mcp_files.disk import scratch_file
from mcp_files.protocol.addresses import is_loopback
from mcp_files_conformance.listen import Authority

if sys.platform == "win32":
    from asyncio import new_event_loop

    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
else:
    from uvloop import new_event_loop

    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

BACKLOG = 1024
GRACE_SECONDS = 30  # for transfers under way at shutdown
QUEUED_PIECES = 2  # of 64 KiB, for each request; hypercorn's ten would be most of what an upload costs in memory


class _Config(Config):
    """Hypercorn's own wants the certificate's key in a file."""

    context: ssl.SSLContext | None = None

    @property
    def ssl_enabled(self) -> bool:
        return self.context is not None

    def create_ssl_context(self) -> ssl.SSLContext | None:
        return self.context


def listen(host: str, port: int) -> socket.socket:
    """Bound before the server is built, which needs to know its port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=BACKLOG)


def on_loopback(listener: socket.socket) -> bool:
    return is_loopback(listener.getsockname()[0])


def url_of(listener: socket.socket, tls: bool) -> str:
    host, port, *_ = listener.getsockname()
    return f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/mcp"


@contextmanager
def certificate(wanted: bool) -> Iterator[tuple[Path | None, ssl.SSLContext | None]]:
    """A throwaway authority's file, and a context that serves under it."""
    if not wanted:
        yield None, None
        return
    authority = Authority()
    with TemporaryDirectory(prefix="mcp-files-") as directory:
        ca_file = Path(directory, "authority.pem")
        ca_file.write_bytes(authority.pem)
        yield ca_file, authority.server_context()


def announce(path: Path, facts: dict[str, Any]) -> None:
    """The file appears whole, and only its owner can read the tokens in it."""
    with scratch_file(path.parent) as scratch:
        scratch.write_text(json.dumps(facts))
        scratch.replace(path)


def run(
    app: ASGIApp, listener: socket.socket, context: ssl.SSLContext | None, on_ready: Callable[[], None] = lambda: None
) -> None:
    """Serve until SIGINT or SIGTERM. From the moment that `on_ready` is called, either ends it cleanly."""
    config = _Config()
    config.context = context
    config.bind = [f"fd://{listener.detach()}"]
    config.backlog = BACKLOG
    config.graceful_timeout = GRACE_SECONDS
    config.max_app_queue_size = QUEUED_PIECES
    config.keep_alive_max_requests = sys.maxsize
    config.errorlog = logging.getLogger("hypercorn.error")
    if logging.getLogger().isEnabledFor(logging.INFO):
        config.accesslog = logging.getLogger("hypercorn.access")
    gc.freeze()  # or each full collection would walk all that was imported, and stall every request meanwhile
    with asyncio.Runner(loop_factory=new_event_loop) as runner, _stop_on_signal(runner.get_loop()) as stop:
        on_ready()
        runner.run(serve(_draining(app), config, shutdown_trigger=stop.wait))


@contextmanager
def _stop_on_signal(loop: asyncio.AbstractEventLoop) -> Iterator[asyncio.Event]:
    """Hypercorn would catch these itself, but gives no sign of when it has begun to."""
    stop = asyncio.Event()
    earlier = {number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set)) for number in STOP_SIGNALS}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _draining(app: ASGIApp) -> Any:
    """Hypercorn ends a response by queueing a message for the app, and waits for ever if unread body is in the way."""

    async def draining_app(scope: Scope, receive: Receive, send: Send) -> None:
        unread = True

        async def receive_and_note() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def drain() -> None:
            while unread:
                await receive_and_note()

        async def send_and_drain(message: Message) -> None:
            if unread and message["type"] == "http.response.body" and not message.get("more_body"):
                await asyncio.gather(send(message), drain())
            else:
                await send(message)

        await app(scope, receive_and_note, send_and_drain)

    return draining_app
