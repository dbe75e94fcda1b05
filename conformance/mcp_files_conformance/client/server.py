"""The scripted server: it does what one script says, and notes in a `Run` everything that arrives."""

import re
from collections.abc import AsyncIterator, Callable
from typing import Any

import anyio

from ..listen import Response
from ..model import Json, dig
from ..wire import LEGACY, METHOD_NOT_FOUND, MODERN
from .run import Rpc, Run, Transfer, outcomes
from .script import MCP, RESOURCE, SIGNATURE, STORAGE, TOOL, Answer, Sample, Step, error, pair_up, patched
from .wording import WORDINGS, schema_of

MOVED = "/moved/mcp"
STALL_SECONDS = 3
ENDLESS_MIB = 48
"""More than the buffers between two processes hold, so whoever gets it all was still reading."""
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}

Reply = Json | Response | None
"""A JSON-RPC `result` or `error` member, a bare HTTP response, or a dropped connection."""


class ScriptedServer:
    def __init__(self, run: Run, on_targeted: Callable[[], None]) -> None:
        self._run = run
        self._script = run.script
        self._wording = WORDINGS[run.dialect]
        self._on_targeted = on_targeted
        self._issued = 0

    async def rpc(self, request: Rpc) -> Reply:
        script = self._script
        if request.path != MOVED and {request.method, "*"} & set(script.redirects):
            return Response(307, [("Location", MCP + MOVED)])
        self._run.events.append(request)
        if request.method in script.overrides:
            return script.overrides[request.method]
        if request.method == "tools/call":
            return self._take_step(request)
        result = self._result(request)
        return (
            error(METHOD_NOT_FOUND, "No such method.")
            if result is None
            else {"result": {"resultType": "complete", **result}}
        )

    async def transfer(self, transfer: Transfer) -> Response | None:
        self._run.events.append(transfer)
        response = await self._answer(transfer)
        transfer.status = response.status if response else None
        return response

    async def _answer(self, transfer: Transfer) -> Response | None:
        transfers = self._run.transfers
        if self._script.stalls_others and transfer.path != transfers[0].path:
            with anyio.move_on_after(STALL_SECONDS):
                await transfer.hung_up()
                return None
            transfer.outlasted = True
            return Response(200)
        content = self._offered(transfer.path).content if self._script.offers else b""
        match answer := self._script.answers[: len(transfers)][-1]:
            case Answer.SUCCEED:
                return Response(200, body=content)
            case Answer.NEVER_END:
                return Response(200, body=_endless(content, transfer))
            case Answer.CUT_SHORT:
                return Response(200, [("Content-Length", str(len(content)))], _half(content))
            case Answer.HANG_UP:
                return None
            case _:
                return answer

    def _result(self, request: Rpc) -> Json | None:
        capabilities = {"tools": {}, **self._wording.capabilities(self._script)}
        match request.method:
            case "server/discover":
                return {"supportedVersions": [MODERN], "capabilities": capabilities, **UNCACHED}
            case "initialize":
                identity = {"name": "scripted-server", "version": "1"}
                return {"protocolVersion": LEGACY, "capabilities": capabilities, "serverInfo": identity}
            case "tools/list":
                return {"tools": [{"name": TOOL, "inputSchema": self._input_schema()}], **UNCACHED}
            case "resources/read" if request.params.get("uri") == RESOURCE:
                contents = [{"uri": RESOURCE, "content": {"uri": file["uri"]}} for file in self._file_values()]
                return {"contents": contents, **UNCACHED}
            case "files/authorizeUpload":
                stated = {name: value for name, value in request.params.items() if name != "_meta"}
                file = patched(stated | {"uri": file_uri(self._issued)}, self._script.described)
                return {"file": file, "upload": self._target("PUT")}
            case "files/authorizeDownload" if self._script.offers:
                index = self._index(str(request.params.get("uri")))
                file = patched(self._file_values()[index], self._script.restated)
                return patched({"file": file, "download": self._target("GET", index)}, self._script.authorization)
        return None

    def _input_schema(self) -> Json:
        marked = self._wording.marked_schema(self._script)
        return self._script.schema(marked) if self._script.schema else schema_of(self._script.arguments, marked)

    def _take_step(self, call: Rpc) -> Reply:
        calls = self._run.calls
        state = self._script.state if len(calls) == 1 else f"{self._script.state}-{len(calls)}"
        # Without the state, a call is a new one, unless it follows an upload and has merely lost its state.
        uploaded = any(transfer.status and transfer.status < 300 for transfer in self._run.transfers[-1:])
        if len(calls) > 1 and ("requestState" in call.params or uploaded):
            call.round = calls[-2].round + 1
        match step := self._script.steps[: call.round + 1][-1]:
            case Step.REQUEST_UPLOADS if (awaiting := self._awaiting(call)) or self._script.asks_for_nothing:
                targets = [self._target("PUT", fileId=file.get("id")) for file in awaiting]
                return {"result": self._wording.upload_request(self._script.targets(targets), state)}
            case Step.REQUEST_UPLOADS | Step.FINISH:
                return {"result": self._tool_result(call)}
            case Step.ASK:
                return {
                    "result": {"resultType": "input_required", "inputRequests": self._form(), "requestState": state}
                }
            case Step.HANG_UP:
                return None
            case _:
                return step

    def _awaiting(self, call: Rpc) -> list[Json]:
        values = [value for _, value in pair_up(self._script.arguments, call.params.get("arguments"))]
        return [value for value in values if isinstance(value, dict) and self._wording.awaits_transfer(value)]

    def _form(self) -> Json:
        fields = schema_of(self._script.form, self._wording.marked_schema(self._script))
        params = {
            "mode": "form",
            "message": "Fill this in.",
            "requestedSchema": fields | {"required": [*fields["properties"]]},
        }
        return {"form": {"method": "elicitation/create", "params": params}}

    def _tool_result(self, call: Rpc) -> Json:
        result: Json = {"resultType": "complete", "content": [{"type": "text", "text": "Done."}]}
        declined = dig(call.params, "inputResponses", "form", "action") not in (None, "accept")
        if declined or any(status != "completed" for _, status in outcomes(call)):
            result["isError"] = True
        if self._script.offers:
            result |= self._wording.offering(self._downloads())
        return patched(result, self._script.result)

    def _downloads(self) -> list[Json]:
        if self._wording.authorizes:
            return self._file_values()
        offers = self._script.offers
        downloads = [
            self._wording.download(self._describe(offer), self._target("GET", n)) for n, offer in enumerate(offers)
        ]
        return self._script.targets(downloads)

    def _file_values(self) -> list[Json]:
        return [{"uri": file_uri(index)} | self._describe(offer) for index, offer in enumerate(self._script.offers)]

    def _describe(self, offer: Sample) -> Json:
        facts = {"name": offer.name, "mimeType": offer.mime_type, "size": len(offer.content), "digest": offer.digest}
        return patched(facts, self._script.described)

    def _target(self, method: str, index: int | None = None, **members: Any) -> Json:
        if not self._run.targeted:
            self._run.targeted = True
            self._on_targeted()
        url = target_url(self._issued if index is None else index)
        self._issued += 1
        return patched(members | self._wording.target(url, method), self._script.target)

    def _offered(self, path: str) -> Sample:
        return self._script.offers[self._index(path)]

    def _index(self, locator: str) -> int:
        found = re.search(r"file-(\d)$", locator)
        return int(found[1]) % len(self._script.offers) if found else 0


def target_url(index: int) -> str:
    return f"{STORAGE}/files/file-{index}?sig={SIGNATURE}"


def file_uri(index: int) -> str:
    return f"mcp-file://script/file-{index}"


async def _endless(content: bytes, transfer: Transfer) -> AsyncIterator[bytes]:
    yield content
    for _ in range(ENDLESS_MIB):
        yield bytes(1024 * 1024)
    transfer.outlasted = True


async def _half(content: bytes) -> AsyncIterator[bytes]:
    yield content[: len(content) // 2]
    raise anyio.BrokenResourceError
