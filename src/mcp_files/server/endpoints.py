"""The transfer endpoints, as one plain ASGI app: upload targets, download targets and links."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mcp_files.protocol.dialects.sep2631 import file_value
from mcp_files.protocol.errors import JSON, Reason, Refusal
from mcp_files.protocol.names import safe_name
from mcp_files.protocol.tokens import TOKEN_PREFIX, Grant, read_grant
from mcp_files.server import page, telemetry
from mcp_files.server.context import Identity
from mcp_files.server.core import Core
from mcp_files.server.intake import Body
from mcp_files.server.issuing import DOWNLOAD, LINK_UPLOAD, SEGMENT, TOKEN_HEADER, UPLOAD
from mcp_files.server.staging import outage_as_refusal
from mcp_files.server.uploads import Uploads
from mcp_files.storage import Blob
from mcp_files.storage.threads import CHUNK_SIZE

# Whatever the MCP path is, the endpoints sit under it.
ROUTES = [f"/{{prefix:path}}/{SEGMENT}/{{name}}", f"/{SEGMENT}/{{name}}"]
METHODS = ["GET", "HEAD", "PUT", "POST", "OPTIONS"]
PRIVATE = {
    "cache-control": "no-store, no-transform",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
}
LINGER = 2  # seconds


class _Download(FileResponse):
    chunk_size = CHUNK_SIZE


class Endpoints:
    """`guard` puts the server's own authentication around an app, and `identify` says who passed it."""

    def __init__(self, core: Core, guard: Callable[[ASGIApp], ASGIApp], identify: Callable[[], Identity]) -> None:
        self._core = core
        self._guard = guard
        self._identify = identify
        self._uploads = Uploads(core.settings, core.staging)
        self._app: ASGIApp = self._route
        if origins := core.settings.cors_origins:
            exposed = ["Accept-Ranges", "Content-Disposition", "Content-Range", "ETag"]
            self._app = CORSMiddleware(self._route, origins, METHODS, allow_headers=["*"], expose_headers=exposed)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._core.start_sweeper()
        await self._app(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            purpose, grant = self._read_grant(request)
        except Refusal as refusal:
            await self._respond(self._refuse(request, None, refusal), request, send, unread=True)
            return
        serve = partial(self._serve, purpose, grant)
        await (self._guard(serve) if grant.include else serve)(scope, receive, send)

    def _read_grant(self, request: Request) -> tuple[str, Grant]:
        name, keys = request.path_params["name"], self._core.keys
        in_url = name.startswith(TOKEN_PREFIX)
        token = name if in_url else request.headers.get(TOKEN_HEADER)
        if token is None:
            raise Refusal(Reason.UNKNOWN, "the request lacks the headers that its target lists")
        purpose = DOWNLOAD if keys.verify(DOWNLOAD, token) else LINK_UPLOAD if in_url else UPLOAD
        grant = read_grant(keys, purpose, token)
        if not in_url and name != grant.id:
            raise Refusal(Reason.UNKNOWN, "the request has the headers of another target")
        return purpose, grant

    async def _serve(self, purpose: str, grant: Grant, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body = Body(request, grant, self._core.settings.stall_timeout)
        try:
            with telemetry.transfer(purpose):
                response = await self._answer(purpose, grant, request, body)
        except Refusal as refusal:
            response = self._refuse(request, grant, refusal)
        await self._respond(response, request, send, unread=not body.exhausted)

    async def _answer(self, purpose: str, grant: Grant, request: Request, body: Body) -> Response:
        identity = self._identify() if grant.include else Identity()
        if grant.include and identity.owner != grant.owner:
            raise Refusal(Reason.WRONG_OWNER, "this target was issued to another principal")
        allowed = {
            DOWNLOAD: ["GET", "HEAD"],
            UPLOAD: ["POST" if grant.form else "PUT"],
            LINK_UPLOAD: ["GET", "HEAD", "PUT", "POST"],
        }[purpose]
        if request.method not in allowed:
            raise Refusal(Reason.WRONG_METHOD, f"use {' or '.join(allowed)} here", allow=allowed)
        if purpose == DOWNLOAD:
            return await self._download(grant)
        if request.method in ("GET", "HEAD"):
            return self._report(request, grant, await self._status(grant))
        return self._report(
            request, grant, self._completed(grant, await self._uploads.receive(grant, body, identity.token))
        )

    async def _download(self, grant: Grant) -> Response:
        if time.time() >= grant.expires:
            raise Refusal(Reason.EXPIRED, "the time for this download has passed")
        with outage_as_refusal():
            _, blob = await self._core.staging.confirm(grant.id)
        path = self._core.staging.store.path(blob)
        if path is None:
            raise Refusal(Reason.UNAVAILABLE, "the server's store cannot serve downloads")
        headers = {
            **PRIVATE,
            "etag": f'"{blob.key}"',
            "content-type": blob.info.mime_type,
            "content-security-policy": "default-src 'none'; sandbox",
        }
        return _Download(path, headers=headers, filename=safe_name(blob.info.name, blob.info.mime_type))

    async def _status(self, grant: Grant) -> JSON:
        """How a link stands. Asking uses nothing up."""
        with outage_as_refusal():
            blob = await self._core.staging.find(grant.id)
            if time.time() >= (grant.keep_until if blob else grant.expires):
                raise Refusal(Reason.EXPIRED, "this link has expired; ask for a new one")
            return self._completed(grant, blob) if blob else await self._core.staging.progress(grant.id)

    def _completed(self, grant: Grant, blob: Blob) -> JSON:
        # Bytes that are bound to one call get no URI, which would let another call use them.
        uri = self._core.issuer.uri(grant) if grant.call is None else None
        return {"status": "completed", "file": file_value(uri, blob.info)}

    def _refuse(self, request: Request, grant: Grant | None, refusal: Refusal) -> Response:
        status = "expired" if refusal.reason is Reason.EXPIRED else "failed"
        answer = {**refusal.to_wire(), "status": status, "message": refusal.message}
        response = self._report(request, grant, answer, refusal.reason.status)
        if refusal.reason is Reason.WRONG_METHOD:
            response.headers["allow"] = ", ".join(refusal.details["allow"])
        if refusal.reason in (Reason.BUSY, Reason.UNAVAILABLE):
            response.headers["retry-after"] = "1"
        return response

    def _report(self, request: Request, grant: Grant | None, answer: JSON, http_status: int = 200) -> Response:
        """A page for a person at a link, and JSON for everything else."""
        accept, viewing = request.headers.get("accept", ""), request.method in ("GET", "HEAD")
        wants_page = "text/html" in accept or (viewing and "application/json" not in accept)
        if wants_page and request.path_params["name"].startswith(TOKEN_PREFIX):
            response = page.render(self._core.name, grant, answer, http_status, uploaded=not viewing)
            response.headers.update(PRIVATE)
            return response
        return JSONResponse(answer, http_status, PRIVATE)

    async def _respond(self, response: Response, request: Request, send: Send, *, unread: bool) -> None:
        async def send_and_linger(message: Message) -> None:
            """Closing on a client that is still sending resets the connection, and it may never see why."""
            if message["type"] != "http.response.body":
                return await send(message)
            await send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER):
                    while (await request.receive()).get("more_body"):
                        pass
            return await send({"type": "http.response.body"})

        lingering = unread and request.method in ("PUT", "POST")
        if lingering:
            response.headers["connection"] = "close"
        await response(request.scope, request.receive, send_and_linger if lingering else send)
