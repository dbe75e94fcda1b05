"""An author's server as a process: `python -m tests.production.app PORT hypercorn|uvicorn`.

Each run of `record` leaves a file in $JOURNAL, named after its ticket, that holds the digest of what it read.
"""

import logging
import os
import secrets
import sys
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import MCPServer

from mcp_files import Destination, File, Files, HttpDestination
from mcp_files.protocol.files import digest_of

if os.environ.get("VERBOSE"):
    from tests.production.verbose import report_everything

    report_everything()
logging.basicConfig()

server = MCPServer("production", log_level=None)
place = os.environ.get("BACKEND", "http://127.0.0.1:1") + "/files/{key}"
Files(server, destinations={"api": HttpDestination(upload=f"PUT {place}", discard=f"DELETE {place}")})


@server.tool()
async def record(ticket: str, files: list[File]) -> str:
    digests = " ".join([digest_of(await file.read()) for file in files])
    scratch = Path(os.environ["JOURNAL"], f".{secrets.token_hex(8)}")
    scratch.write_text(digests)  # noqa: ASYNC240
    scratch.rename(scratch.with_name(ticket + scratch.name))  # noqa: ASYNC240
    return digests


@server.tool()
async def forward(file: Annotated[File, Destination("api")]) -> int:
    return file.size


@server.tool()
async def echo(file: File) -> File:
    return file


port, host = int(sys.argv[1]), sys.argv[2]
if host == "uvicorn":
    import uvicorn

    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=port, log_config=None)
else:
    from mcp_files.cli import hosting

    hosting.run(server.streamable_http_app(), hosting.listen("127.0.0.1", port), None)
