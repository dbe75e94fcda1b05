"""The reference server's tools: the working group's four fixtures, and two that take any file."""

import base64
import hashlib
import json
from typing import Annotated, Any

import anyio.to_thread
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from typing_extensions import TypedDict

from mcp_files import Accept, Call, File, Ledger, checked_by

ORDERS = b"id,total\n1,3\n"
READ_ONLY = ToolAnnotations(read_only_hint=True)
REMEMBER_SECONDS = 3600

TextFile = Annotated[File, Accept("text/plain")]


class Description(TypedDict):
    name: str
    mimeType: str
    size: int


class Returned(TypedDict):
    file: File


class Export(TypedDict):
    message: str
    file: File | None


def describe(file: File) -> Description:
    return {"name": file.name, "mimeType": file.mime_type, "size": file.size}


async def saved(*files: File) -> dict[str, Any]:
    """The size and digest of the bytes that really reached the tool."""

    def measure(file: File) -> dict[str, Any]:
        with file.open() as stream:
            digest = hashlib.file_digest(stream, "sha256").digest()  # type: ignore[call-overload]
        value = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        return {"size": file.size, "digest": {"algorithm": "sha-256", "value": value}}

    return {"files": {file.id: await anyio.to_thread.run_sync(measure, file) for file in files}}


def refuse_unknown_types(call: Call) -> None:
    """The library would wait for the bytes. The working group's suite wants a refusal on the first call."""
    if any(info.mime_type == "application/octet-stream" and info.size is not None for info in call.files):
        raise ToolError("save_to_folder takes only text/plain, and this file's type is unknown")


class Tally:
    """What the status fixture reports. It is in the ledger, so that every replica gives the same answer."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    async def get(self, *key: object) -> int | None:
        value = await self._ledger.get(_record(key))
        return None if value is None else int(value)

    async def set(self, value: int, *key: object) -> None:
        await self._ledger.put(_record(key), str(value), REMEMBER_SECONDS)

    async def add_one(self, *key: object) -> None:
        count = (await self.get(*key) or 0) + 1
        while not await self._ledger.claim(_record((*key, count)), "", REMEMBER_SECONDS):
            count += 1
        await self.set(count, *key)


def add_fixtures(server: MCPServer[Any], tally: Tally) -> None:
    @server.tool()
    @checked_by(refuse_unknown_types)
    async def save_to_folder(folderId: str, file: TextFile) -> dict[str, Any]:
        """Save a text file into a folder."""
        await tally.add_one("runs", folderId, file.id)
        return await saved(file)

    @server.tool()
    async def save_files(first: File, second: File, empty: File | None = None) -> dict[str, Any]:
        """Save two files, and optionally an empty one."""
        return await saved(first, second, *([empty] if empty else []))

    @server.tool(annotations=READ_ONLY)
    async def file_uploads_fixture_status(folderId: str, fileId: str) -> dict[str, Any]:
        """Say how often save_to_folder ran for a file, and how many of its bytes the short-write folder holds."""
        stored = await tally.get("stored", fileId.encode(errors="replace").hex()) if folderId == "short-write" else None
        status = {"runs": await tally.get("runs", folderId, fileId) or 0, "unsafeSave": folderId == "unsafe"}
        return status if stored is None else {**status, "storedSize": stored}

    @server.tool(annotations=READ_ONLY)
    async def export_orders(available: bool) -> Export:
        """Export the orders as CSV, if the export is available."""
        if not available:
            return {"message": "No export is ready.", "file": None}
        return {"message": "Exported orders.csv.", "file": File(ORDERS, name="orders.csv")}

    @server.tool(annotations=READ_ONLY)
    async def describe_file(file: File) -> Description:
        """Give a file's name, type and size."""
        return describe(file)

    @server.tool()
    async def echo_file(file: File) -> Returned:
        """Return a file as a download."""
        return {"file": file}


def _record(key: tuple[object, ...]) -> str:
    return "fixture:" + hashlib.sha256(json.dumps(key).encode()).hexdigest()
