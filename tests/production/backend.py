"""An author's own HTTP API: documents, draft messages with attachments, and slots with their own upload forms."""

import asyncio
import secrets
from contextlib import contextmanager

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from tests.serving import in_thread


class Backend:
    def __init__(self):
        self.files = {}  # by path
        self.drafts = {}
        self.sent = []
        self.requests = []
        self.completed = []  # every body that arrived whole
        self.overrides = []  # (method, end of the path, response): each is used once, without reading the body
        self.received = 0
        self.bytes_per_second = None  # if set, bodies are read this slowly and only counted

    @contextmanager
    def serving(self):
        with in_thread(self) as url:
            self.url = url.removesuffix("/mcp")
            yield self

    def count(self, method, ending=""):
        return sum(each.method == method and each.url.path.endswith(ending) for each in self.requests)

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        self.requests.append(request := Request(scope, receive))
        try:
            answer = await self._answer(request)
        except ClientDisconnect:
            return
        except KeyError:
            answer = Response(status_code=404)
        await (answer if isinstance(answer, Response) else JSONResponse(answer))(scope, receive, send)

    async def _answer(self, request):
        path = request.url.path
        for override in self.overrides:
            if request.method == override[0] and path.endswith(override[1]):
                self.overrides.remove(override)
                return override[2] or await self._answer(request)
        match request.method, path.split("/")[1:]:
            case "POST", ["drafts"]:
                self.drafts[draft := secrets.token_hex(4)] = (await request.json())["to"]
                return {"id": draft}
            case "POST", ["drafts", draft, "send"]:
                del self.drafts[draft]
                self.sent.append(((await request.json())["to"], sorted(self._take(f"/drafts/{draft}/"))))
                return {"id": len(self.sent)}
            case "DELETE", ["drafts", draft]:
                del self.drafts[draft]
                self._take(f"/drafts/{draft}/")
            case "POST", ["slots"]:
                slot = secrets.token_hex(4)
                return {"id": slot, "url": f"{self.url}/form", "fields": {"slot": slot}}
            case "POST", ["form"]:
                async with request.form() as form:
                    self.files[f"/slots/{form.get('slot', 'own')}"] = await form["file"].read()
                    return {"id": form.get("slot", "own"), "name": form["file"].filename}
            case "GET", ["slots", _]:
                return {"filled": path in self.files, "size": len(self.files.get(path, b""))}
            case "POST", [*_, "publish"]:
                return {"id": "published", "size": len(self.files[path.removesuffix("/publish")])}
            case "PUT", _:
                self.files[path] = await self._read(request)
                self.completed.append(self.files[path])
                return {"path": path}
            case "HEAD", _:
                return Response(self.files[path])
            case "DELETE", _:
                del self.files[path]
        return Response(status_code=204)

    async def _read(self, request):
        body = bytearray()
        async for piece in request.stream():
            self.received += len(piece)
            if self.bytes_per_second:
                await asyncio.sleep(len(piece) / self.bytes_per_second)
            else:
                body += piece
        return bytes(body)

    def _take(self, folder):
        return [self.files.pop(path) for path in list(self.files) if path.startswith(folder)]
