"""The servers under measurement. Each is an app on a host, in a process of its own."""

import asyncio
import hashlib
import logging
import os
import resource
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import psutil
import uvicorn
from fastmcp import FastMCP
from granian import Granian
from mcp.server.mcpserver import MCPServer
from starlette.responses import FileResponse, JSONResponse, Response

from mcp_files import File, Files
from mcp_files.cli import hosting
from mcp_files.server.uploads import BATCH_BUDGET, MAX_BATCH
from mcp_files.storage import Ledger
from mcp_files.storage.directory import SYNC_STEP
from mcp_files.storage.threads import in_thread
from tests.peers import mcp_upload_server

HOSTS = ("hypercorn", "uvicorn", "granian")
USAGE_PATH = "/usage"


@dataclass(frozen=True)
class Server:
    app: object
    """One of the functions below."""
    options: dict = field(default_factory=dict)
    host: str = "hypercorn"
    tls: bool = False


async def ingest(file: File) -> dict[str, str | int]:
    return {"name": file.name, "mimeType": file.mime_type, "size": file.size}


def ours(origin, directory, *, tools=0, **settings):
    server = _with_plain_tools(MCPServer("mcp-files", log_level="WARNING"))
    Files(server, state_dir=directory, **settings)
    server.add_tool(ingest)

    @server.tool()
    async def ingest_all(files: list[File]) -> dict[str, int]:
        return {"size": sum(file.size for file in files)}

    @server.tool()
    async def echo(file: File) -> File:
        return file

    for number in range(tools):
        server.add_tool(ingest, name=f"ingest_{number}")
    return server.streamable_http_app()


def ours_without_ledger(origin, directory):
    return ours(origin, directory, ledger=_FreeLedger())


class _FreeLedger(Ledger):
    """The least that a ledger can cost: records in a dictionary, and no expiry, quota, restart or second worker."""

    def __init__(self):
        self._records = {}

    async def get(self, key):
        return self._records.get(key)

    async def put(self, key, value, seconds):
        self._records[key] = value

    async def claim(self, key, value, seconds):
        is_new = key not in self._records
        self._records.setdefault(key, value)
        return is_new

    async def hold(self, *arguments):
        return True

    extend = release = hold

    async def usage(self, owner):
        return 0, 0

    async def due(self, limit, seconds):
        return {}


def on_fastmcp(origin, directory, *, files=True):
    server = _with_plain_tools(FastMCP("fastmcp"))
    if files:
        Files(server, state_dir=directory)
        server.tool(ingest)
    return server.http_app()


def peer(origin, directory, *, durable=True, raw=False, sqlite=False):
    (directory / "files").mkdir()
    database = directory / "tickets.db" if sqlite else None
    return mcp_upload_server.create_app(origin, directory / "files", fsync=durable, raw_uploads=raw, database=database)


def bare_sdk(origin, directory, *, tools=0):
    server = _with_plain_tools(MCPServer("bare", log_level="WARNING"))

    async def ingest(file: str) -> dict[str, str | int]:
        return {"size": len(file)}

    for number in range(tools):
        server.add_tool(ingest, name=f"ingest_{number}")
    return server.streamable_http_app()


def stock_download(origin, directory, *, path):
    return lambda *request: FileResponse(path)(*request)


def bare_sink(origin, directory):
    """The least that an upload can cost on its host: no MCP, no disk and no thread."""

    async def app(scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        await Response()(scope, receive, send)

    return app


def bare_store(origin, directory, *, durable):
    """The least that a verified upload can cost: no MCP, but receiving, hashing, writing and syncing all at once."""
    (directory / "files").mkdir()
    bytes(BATCH_BUDGET)  # as `Uploads` does, so that the allocator keeps its memory

    async def app(scope, receive, send):
        digest, batch, size, more, working, syncing = hashlib.sha256(), [], 0, True, [], None
        with (directory / "files" / "upload").open("wb", buffering=0) as file:
            while more:
                message = await receive()
                batch.append(message["body"])
                size += len(message["body"])
                if not (more := message.get("more_body")) or size >= MAX_BATCH:
                    chunk, batch, size = b"".join(batch), [], 0
                    for job in working:
                        await job
                    if durable and (syncing is None or syncing.done()) and file.tell() % SYNC_STEP < len(chunk):
                        syncing = in_thread(os.fsync, file.fileno())
                    working = [in_thread(digest.update, chunk), in_thread(file.write, chunk)]
            await asyncio.gather(*working)
            if durable:
                await asyncio.gather(*filter(None, [syncing, in_thread(os.fsync, file.fileno())]))
        await Response(status_code=200 if scope["path"] == f"/{digest.hexdigest()}" else 422)(scope, receive, send)

    return app


def bare_sdk_and_sink(origin, directory):
    app = bare_sdk(origin, directory)
    app.mount("/sink", bare_sink(origin, directory))
    return app


def _with_plain_tools(server):
    @server.tool()
    async def length(text: str) -> int:
        return len(text)

    @server.tool()
    async def mirror(table: dict[str, Any]) -> dict[str, Any]:
        return table

    return server


def serve(server, directory, environment, announce):
    """Run until terminated. All three hosts are on uvloop, and hypercorn is set up as `mcp-files serve` does it."""
    os.environ.clear()  # it is as old as the process that this one was forked from
    os.environ.update({name: value for name, value in environment.items() if not name.startswith("MCP_FILES_")})
    logging.basicConfig(level=logging.WARNING)
    listener = hosting.listen("127.0.0.1", 0)
    origin = hosting.url_of(listener, server.tls).removesuffix("/mcp")
    build = partial(_build, server, origin, directory)
    with hosting.certificate(server.tls) as (ca_file, context):
        announce.send((origin, ca_file))
        if server.host == "hypercorn":
            hosting.run(build(), listener, context)
        elif server.host == "uvicorn":
            uvicorn.Server(uvicorn.Config(build(), loop="uvloop", http="httptools", log_config=None)).run([listener])
        else:
            port = listener.getsockname()[1]
            listener.close()
            granian = Granian("", port=port, interface="asgi", loop="uvloop", log_enabled=False, workers_kill_timeout=1)
            granian.serve(target_loader=build, wrap_loader=False)


def _build(server, origin, directory):
    app = server.app(origin, directory, **server.options)

    async def with_usage(scope, receive, send):
        if scope["type"] == "lifespan" and not hasattr(app, "routes"):
            return
        await (JSONResponse(_usage()) if scope.get("path") == USAGE_PATH else app)(scope, receive, send)

    return with_usage


def _usage():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if os.uname().sysname == "Darwin" else 1024)
    return {"cpu": time.process_time(), "memory": psutil.Process().memory_info().rss, "peak": peak}
