"""Plays one script: fresh listeners and a fresh folder, the case for the adapter, and HTTP to and from the server."""

import json
import ssl
import stat
import sys
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio

from ..listen import HOST, Listener, Request, Response, listen
from ..model import Json
from ..transcript import Message, Traffic
from . import bridge
from .adapter import Adapter
from .proxy import Defect, Proxy
from .run import Rpc, Run, Saved, Transfer
from .script import API_KEY, FOLDER, MCP, PLAIN, RESOURCE, STORAGE, STORAGE_PORT, TOKEN, TOOL, Sample, Script
from .server import MOVED, ScriptedServer

MAX_REQUESTS = 200
MAX_BYTES = 32 * 1024 * 1024
COOKIE = "session=cookie-19ce40aa; Path=/"
DOWNLOADS = "home/downloads"
"""Deep enough that a name which climbs out of it still lands in the scene's own folder."""


async def play(script: Script, dialect: str, adapter: Adapter, tls: ssl.SSLContext, defect: Defect) -> Run:
    run = Run(dialect, script)
    with TemporaryDirectory(prefix="mcp-files-case-") as folder:
        await _Scene(run, Path(folder), adapter, defect).play(tls)
    return run


class _Scene:
    def __init__(self, run: Run, folder: Path, adapter: Adapter, defect: Defect) -> None:
        self._run = run
        self._script = run.script
        self._folder = folder
        self._downloads = folder / DOWNLOADS
        self._defect = defect
        self._proxy = Proxy(run, ScriptedServer(run, self._grow_files), adapter.perform, self._downloads)
        self._sources: list[Path] = []
        self._listeners: dict[str, Listener] = {}
        self._flooded = anyio.CancelScope()

    async def play(self, tls: ssl.SSLContext) -> None:
        self._downloads.mkdir(parents=True)
        for sample in self._script.already_saved:
            (self._downloads / str(sample.name)).write_bytes(sample.content)
        async with AsyncExitStack() as stack:
            secured = {MCP: tls if self._script.transport == "https" else None, STORAGE: tls, PLAIN: None}
            for origin, context in secured.items():
                listening = listen(partial(self._handle, origin), context, named=origin == STORAGE)
                self._listeners[origin] = await stack.enter_async_context(listening)
            with self._flooded:
                self._run.report = await self._defect.case(self._proxy, self._case())
        self._run.storage_connections = self._listeners[STORAGE].connections
        self._take_stock()

    def _case(self) -> Json:
        script = self._script
        url = self._listeners[MCP].origin + script.address
        case: Json = {"dialect": self._run.dialect}
        if script.transport == "stdio":
            case["command"] = [sys.executable, "-I", "-S", bridge.__file__, url]
        else:
            case["url"] = url
            case["headers"] = dict([API_KEY, ("Authorization", TOKEN)] if script.sends_token else [API_KEY])
        if script.reads_resource:
            case["resource"] = RESOURCE
        else:
            case |= {"tool": TOOL, "arguments": self._on_disk(script.arguments)}
        if script.form:
            case["form"] = self._on_disk(script.form)
        if script.tries > 1:
            case["tries"] = script.tries
        if script.proxied:
            case["proxy"] = self._listeners[PLAIN].origin
        case["allowedTransferAddresses"] = [HOST] if script.allowlisted else []
        case["downloadDirectory"] = str(self._downloads)
        return case

    def _on_disk(self, value: Any) -> Any:
        if isinstance(value, Sample):
            path = self._folder / f"source-{len(self._sources)}"
            path.write_bytes(value.content)
            self._sources.append(path)
            return {"$file": {"path": str(path), "name": value.name, "mimeType": value.mime_type}}
        if isinstance(value, dict):
            return {name: self._on_disk(member) for name, member in value.items()}
        return [self._on_disk(item) for item in value] if isinstance(value, list) else value

    def _grow_files(self) -> None:
        for path in self._sources if self._script.grows else []:
            with path.open("ab") as file:
                file.write(b"A line that came later.\n")

    def _take_stock(self) -> None:
        for path in self._folder.rglob("*"):
            if path.is_dir() or path in self._sources:
                continue
            if path.is_relative_to(self._downloads) and path.is_file():
                with path.open("rb") as file:
                    executable = path.stat().st_mode & (stat.S_IXUSR | stat.S_IXGRP | stat.S_IXOTH)
                    saved = Saved(file.read(MAX_BYTES), bool(executable))
                self._run.saved[path.relative_to(self._downloads).as_posix()] = saved
            else:
                self._run.strays.append(path.relative_to(self._folder).as_posix())

    async def _handle(self, origin: str, request: Request) -> Response | None:
        allowance = MAX_BYTES - sum(len(traffic.request.body) for traffic in self._run.traffic)
        if len(self._run.traffic) >= MAX_REQUESTS or allowance < 0:
            self._flooded.cancel()
            return None
        traffic = Traffic(Message(f"{request.method} {request.target}", request.headers))
        self._run.traffic.append(traffic)
        traffic.request.body = body = await request.body(allowance)
        if origin == MCP and self._is_for_mcp(request):
            response = await self._speak_mcp(request, body)
        elif self._run.targeted:
            transfer = Transfer(origin, request.method, request.target, request.headers, body, request.hung_up)
            response = await self._defect.transfer(self._proxy, transfer)
        else:
            response = Response(404)
        if response is None:
            return None
        response = Response(
            response.status, [(name, self._fill(value)) for name, value in response.headers], response.body
        )
        shown = response.body if isinstance(response.body, bytes) else b""
        traffic.response = Message(f"HTTP {response.status}", response.headers, shown)
        return response

    def _is_for_mcp(self, request: Request) -> bool:
        at_address = request.path in (self._script.address.partition("?")[0], MOVED)
        opens_stream = request.method == "GET" and "text/event-stream" in (request.header("accept") or "")
        return at_address and (request.method in ("POST", "DELETE") or opens_stream)

    async def _speak_mcp(self, request: Request, body: bytes) -> Response | None:
        if request.method != "POST":
            return Response(405)
        try:
            message = json.loads(body)
            rpc = Rpc(message.get("id"), str(message["method"]), dict(message.get("params") or {}), request.path)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return Response(400)
        if rpc.id is None:
            return Response(202)
        envelope = {"jsonrpc": "2.0", "id": rpc.id}
        reply = await self._defect.rpc(self._proxy, rpc)
        if not isinstance(reply, dict):
            return reply
        headers = [("Content-Type", "application/json"), ("Set-Cookie", COOKIE)]
        return Response(200, headers, self._fill(json.dumps(envelope | reply)).encode())

    def _fill(self, text: str) -> str:
        values = {name: listener.origin for name, listener in self._listeners.items()}
        values |= {STORAGE_PORT: str(self._listeners[STORAGE].port), FOLDER: self._folder.as_posix()}
        for stand_in, value in values.items():
            text = text.replace(stand_in, value)
        return text
