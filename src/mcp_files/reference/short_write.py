"""The `short-write` folder: storage that says yes to too few bytes, which the retry then has to notice.

Our own endpoint would refuse such a body, so this folder is a destination with a target of its own.
"""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import MCPServer
from starlette.requests import Request
from starlette.responses import Response

from mcp_files import Blob, Destination, Store, Target
from mcp_files.reference.fixtures import Tally, TextFile

FOLDER = "short-write"
TWIN = "save_to_short_write_folder"


class LaxStore(Store):
    """Counts whatever it is sent, and keeps none of it."""

    direct = True
    tally: Tally

    async def open_container(self, tool: str, arguments: dict[str, Any], token: str | None) -> str | None:
        return str(arguments["file"].id).encode(errors="replace").hex()

    async def upload_target(self, blob: Blob, expires: float, form: bool) -> tuple[Target, None]:
        return Target("PUT", path=f"/{FOLDER}/{blob.container}/{blob.key}", expires=expires), None

    async def receive(self, request: Request) -> Response:
        await self._count(request.path_params["key"], request.path_params["container"], request.stream())
        return Response(status_code=204)

    async def stage(self, blob: Blob, chunks: AsyncIterator[bytes]) -> None:
        await self._count(blob.key, blob.container or "", chunks)

    async def confirm(self, blob: Blob) -> Blob | None:
        size = await self.tally.get("stored", blob.key)
        return None if size is None else replace(blob, info=replace(blob.info, size=size, digest=None))

    async def discard(self, blob: Blob) -> None:
        pass

    async def _count(self, key: str, container: str, chunks: AsyncIterator[bytes]) -> None:
        size = sum([len(chunk) async for chunk in chunks])
        await self.tally.set(size, "stored", key)
        await self.tally.set(size, "stored", container)


def add_short_write(server: MCPServer[Any], store: LaxStore, tally: Tally) -> None:
    store.tally = tally
    server.custom_route(f"/mcp/{FOLDER}/{{container}}/{{key}}", ["PUT"])(store.receive)

    @server.tool(name=TWIN)
    async def save(folderId: str, file: Annotated[TextFile, Destination(FOLDER)]) -> dict[str, Any]:
        await tally.add_one("runs", folderId, file.id)
        return {"files": {file.id: {"size": file.size}}}

    async def route_to_twin(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        match ctx.method, ctx.params:
            case "tools/call", {"name": "save_to_folder", "arguments": {"folderId": "short-write"}}:
                return await call_next(replace(ctx, params={**(ctx.params or {}), "name": TWIN}))
        result = await call_next(ctx)
        if ctx.method == "tools/list" and isinstance(result, dict):
            result["tools"] = [tool for tool in result["tools"] if not tool["name"].startswith(TWIN)]
        return result

    server.middleware.insert(0, route_to_twin)
