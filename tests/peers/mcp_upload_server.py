"""A server built on mcp-upload, the other installable implementation of SEP-2631, with that library's defaults.

Run `python tests/peers/mcp_upload_server.py --port 8000`, or serve `create_app(...)` with any ASGI server.
Its tools add nothing of their own, so what the suite reports is the library's behaviour.
"""

import argparse
import json
import socket
import tempfile
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import InputRequiredResult
from mcp_upload import Destination, MemoryStore, Registry, SqliteStore, UploadGateway
from mcp_upload.adapters.mcp import ask_for_upload, attach
from mcp_upload.adapters.mcp_extension import UploadTicketExtension
from mcp_upload.resolve import FileReferenceError, resolve_file
from mcp_upload.sinks import filesystem
from mcp_upload.types import FileValue, UploadStatus

MAX_SIZE = 5 * 1024**3


def create_app(base_url, directory, *, fsync=True, raw_uploads=False, database=None):
    """The ASGI app, with MCP at `/mcp`. Clients reach it at `base_url`, and uploads land in `directory`.

    Tickets are kept in memory, unless there is a `database` path.
    """
    inbox = Destination(name="inbox", sink=filesystem(directory, fsync=fsync), max_size=MAX_SIZE)
    tickets = SqliteStore(database) if database else MemoryStore()
    gateway = UploadGateway(base_url=base_url, registry=Registry(inbox), store=tickets, raw_uploads=raw_uploads)
    extension = UploadTicketExtension(gateway, destination=inbox.name)
    server = MCPServer("mcp-upload", version="1.1.2", extensions=[extension], log_level="WARNING")
    attach(server, gateway)

    @server.tool()
    async def ingest(file: str) -> FileValue:
        """Describe an uploaded file, given its URI."""
        try:
            return await resolve_file(gateway, file)
        except FileReferenceError as error:
            raise ToolError(str(error)) from error

    @server.tool()
    async def ingest_by_link(purpose: str, ctx: Context) -> UploadStatus | InputRequiredResult:
        """Ask for a file with an upload link, and describe it."""
        return await ask_for_upload(ctx, gateway, inbox.name, message=f"Upload a file for: {purpose}")

    return server.streamable_http_app()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one")
    parser.add_argument("--directory", help="where uploads land (default: a temporary directory)")
    parser.add_argument("--ready-file", type=Path, help='gets {"url": ...} once the port is open')
    options = parser.parse_args()

    with socket.create_server(("127.0.0.1", options.port)) as listener, tempfile.TemporaryDirectory() as scratch:
        # Accepted connections inherit this; without it every small response waits for a delayed ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        base_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        app = create_app(base_url, options.directory or scratch)
        print(f"{base_url}/mcp", flush=True)
        if options.ready_file:
            partial = options.ready_file.with_suffix(".partial")
            partial.write_text(json.dumps({"url": f"{base_url}/mcp"}))
            partial.replace(options.ready_file)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
