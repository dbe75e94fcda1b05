"""A logical call under the two drafts: describe the files, transfer those that are asked for, and retry."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import httpx2
from mcp import ConnectionClosedError, MCPError, RequestTimeoutError
from mcp_types import HEADER_MISMATCH, PARSE_ERROR

from mcp_files.client.arguments import MAX_INLINE_BYTES, Outgoing
from mcp_files.client.errors import Failure, OutcomeUnknown, ToolNotRun, TransferError
from mcp_files.client.http import Http, Route
from mcp_files.client.threads import run_all
from mcp_files.client.uploads import send
from mcp_files.protocol.dialects import DRAFTS
from mcp_files.protocol.dialects.base import Support, member
from mcp_files.protocol.dialects.draft import Draft
from mcp_files.protocol.errors import JSON, Violation
from mcp_files.protocol.names import safe_name
from mcp_files.protocol.targets import Target, Vantage
from mcp_files.redaction import quotable

Send = Callable[[JSON], Awaitable[JSON]]


def choose_inline(files: Sequence[Outgoing], support: Support, preferred_limit: int) -> list[Outgoing]:
    """Those that the schema wants inline, then the smallest, as far as the limit goes."""
    limit = room = min(support.max_inline, MAX_INLINE_BYTES)
    inline = []
    for file in sorted(files, key=lambda file: (not file.requires("data"), file.source.size)):
        size = file.source.size
        must = file.requires("data") or not support.upload
        may = member(file.slot.schema, "properties", "data") is not None and limit - room + size <= preferred_limit
        if size <= room and (must or may or size == 0):
            inline.append(file)
            room -= size
        elif must:
            raise file.failure(f"the server takes it only inline, and at most {limit} bytes can go inline in one call")
    return inline


@dataclass(repr=False)
class Call:
    """What one logical call carries from round to round."""

    http: Http
    drafts: Sequence[Draft]
    vantage: Vantage
    request: httpx2.Request | None = None
    """The call's latest, whose address and credential are the ones that its targets go by."""
    carries_files: bool = False
    pending: dict[str, Outgoing] = field(default_factory=dict)
    """The files that wait for a target, by id."""
    uris: list[str] = field(default_factory=list)
    """Those that stand for the host's files under SEP-2631."""
    result: JSON = field(default_factory=dict)
    """The tool's result as it came, targets included."""
    _asked: bool = False
    _outcomes: JSON = field(default_factory=dict)

    def describe(self, draft: Draft, files: Sequence[Outgoing], inline: Sequence[Outgoing], digest: bool) -> list[JSON]:
        """The `FileInput` of each file. This reads and hashes, so it runs in a thread."""
        described = []
        for number, file in enumerate(files, 1):
            source, file_id = file.source, f"file-{number}"
            try:
                if digest or draft.always_digest or file.requires("digest"):
                    source.add_digest()
                data = source.read() if file in inline else None
            except Failure as failure:
                raise file.failure(failure) from None
            if source.info.name is None and file.requires("name"):
                source.info = replace(source.info, name=safe_name(None, source.info.mime_type))
            if data is None:
                self.pending[file_id] = file
            described.append(draft.write_file(file_id, source.info, data))
        return described

    def route(self, draft: Draft, target: Target) -> Route:
        vantage, authorization = self.vantage, None
        if self.request:
            vantage = replace(vantage, address=str(self.request.url))
            authorization = self.request.headers.get("authorization")
        return self.http.route(target, draft.resolve(target, vantage), vantage, authorization)

    async def round(self, params: JSON, send: Send) -> JSON:
        """One `tools/call` as the SDK sees it. An upload request is answered within it."""
        result = await self._send(params, send)
        draft = _asks_for_upload(result)
        if draft is None:
            return result
        if self._asked and (draft.asks_once or not self.pending):
            raise ToolNotRun("The server asked for uploads a second time in one call")
        if draft not in self.drafts:
            raise ToolNotRun(f"The server asked for an upload in {draft.name}, which this client is not speaking")
        self._asked = True
        retry = {name: value for name, value in params.items() if name != "inputResponses"}
        retry["requestState"] = result.get("requestState")
        completed = dict.fromkeys(self.pending, False)
        problem = await self._transfer(draft, result, completed)
        outcomes = draft.report_outcomes(completed)
        if problem:
            if outcomes is not None and isinstance(retry["requestState"], str):
                with suppress(MCPError):  # a courtesy, which lets the server free what it has staged
                    await send({**retry, "inputResponses": outcomes})
            raise ToolNotRun(problem)
        self._outcomes = outcomes or {}
        questions = {key: ask for key, ask in result.get("inputRequests", {}).items() if key not in self._outcomes}
        if self._outcomes and questions:  # the SDK puts these to the user, and the outcomes go with the answers
            return {**result, "inputRequests": questions}
        return await self.round(retry, send)

    async def _transfer(self, draft: Draft, request: JSON, completed: dict[str, bool]) -> str | None:
        """The reason, if not every file arrived. No byte is sent until every target has passed."""

        async def upload(file_id: str, route: Route) -> None:
            try:
                await send(self.http, route, self.pending[file_id].source)
            except Failure as failure:
                raise self.pending[file_id].failure(failure) from None
            completed[file_id] = True

        try:
            targets = draft.read_upload_request(request, self.pending) or {}
            for file_id in self.pending.keys() - targets.keys():
                del completed[file_id]
            await run_all([partial(upload, file_id, self.route(draft, target)) for file_id, target in targets.items()])
        except (Violation, Failure) as error:
            return f"The upload failed: {error}"
        return None

    async def _send(self, params: JSON, send: Send) -> JSON:
        if self._outcomes:
            params = {**params, "inputResponses": {**params.get("inputResponses", {}), **self._outcomes}}
            self._outcomes = {}
        try:
            return await send(params)
        except MCPError as error:
            if (verdict := self._judge(error, str(params.get("requestState")))) is None:
                raise
        raise verdict  # from here, because the SDK's error may quote the state

    def _judge(self, error: MCPError, state: str) -> TransferError | None:
        lost = isinstance(error, ConnectionClosedError | RequestTimeoutError) or error.code == PARSE_ERROR
        if not (self._asked or (lost and self.carries_files)):
            return None
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return ToolNotRun("The server could not be reached")
        problem = "The server's response was lost"
        if not lost:
            problem = f"The server answered the retry with error {error.code}: {quotable(error.message, [state])}"
        without_bytes = self.pending and not self._asked
        return ToolNotRun(problem) if without_bytes or error.code == HEADER_MISMATCH else OutcomeUnknown(problem)


def _asks_for_upload(result: JSON) -> Draft | None:
    return next((draft for draft in DRAFTS.values() if draft.is_upload_request(result)), None)
