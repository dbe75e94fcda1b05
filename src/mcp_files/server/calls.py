"""One `tools/call`, in any dialect: from the request to the tool, and back. `answer` is the whole story."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from mcp_files.protocol import retry
from mcp_files.protocol.dialects import LINK, MERGED, earlier, link
from mcp_files.protocol.dialects.base import Dialect, tool_error
from mcp_files.protocol.equality import fingerprint
from mcp_files.protocol.errors import JSON, Reason, Refusal
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.markers import Slot, fill
from mcp_files.protocol.negotiation import looks_like_file
from mcp_files.protocol.retry import State
from mcp_files.protocol.tokens import NONCE_SIZE
from mcp_files.server import arguments, checks, soliciting, telemetry
from mcp_files.server.arguments import Entry
from mcp_files.server.asking import Elicit, Interrupted, Questions, current_questions
from mcp_files.server.context import Call, Caller, Round, RunTool, Tool
from mcp_files.server.core import Core
from mcp_files.server.delivery import Delivery
from mcp_files.server.file import File, announced_file, blob_of, info_of, renamed, rule_of
from mcp_files.server.issuing import new_id
from mcp_files.server.outputs import Outbox
from mcp_files.server.staging import best_effort, outage_as_refusal


class ToolCall:
    def __init__(self, core: Core, caller: Caller, tool: Tool, request: Round) -> None:
        self._core = core
        self._caller = caller
        self._tool = tool
        self._request = request
        self._draft = core.served.draft or MERGED
        self._dialect: Dialect = LINK if request.by_link else self._draft  # whose error table applies
        self._name = tool.name + link.SUFFIX if request.by_link else tool.name
        self._arguments = request.arguments
        self._answers = request.answers
        self._entries: list[Entry] = []
        self._state: State | None = None
        self._call = ""
        self._delivery = Delivery(core.staging, caller.identity, tool.name)

    async def answer(self, run: RunTool, elicit: Elicit) -> JSON:
        tool = self._tool
        if not (tool.takes_files or tool.always_returns_files or tool.checks or self._request.sealed):
            return await self._run(run, elicit)
        try:
            with outage_as_refusal():
                await self._resume()  # steps 1 and 2 of a retry
                await self._read_files()
                self._require_download()
                if reply := await (self._continue() if self._state and self._state.single_use else self._begin()):
                    return reply
                await self._commit()  # step 5
        except Refusal as refusal:
            return self._refuse(refusal)
        return await self._run(run, elicit)

    async def _resume(self) -> None:
        if self._tool.takes_files or self._request.sealed:
            arguments.check_depth(self._arguments, self._core.settings.max_depth)
        if self._request.sealed is None:
            return
        state = retry.open_state(self._core.keys, self._core.name, self._request.sealed, time.time())
        if self._runs_once(state) and await self._core.staging.is_consumed(state):
            raise retry.consumed()
        retry.compare_call(state, self._name, self._arguments, self._caller.identity.owner)
        self._state, self._answers = state, {**self._answers, **state.answers}
        if state.single_use:
            self._call = state.call
        for grant in state.uploads.values():
            self._delivery.adopt(grant.destination, grant.container)

    async def _read_files(self) -> None:
        if not self._tool.takes_files:
            return
        core, schema, by_link = self._core, self._tool.schema, self._request.by_link
        if by_link:
            given = {name: value for name, value in self._arguments.items() if value is not None}
            self._arguments = {**self._arguments, **link.required_files(schema), **given}
        is_file = _is_file_or_ask if by_link else looks_like_file
        slots = self._tool.slots.find(self._arguments, is_file, limit=core.settings.max_files + 1)
        arguments.check_count(len(slots), core.settings)
        self._entries = [entry for slot in slots if (entry := self._read_slot(slot))]
        if len(self._entries) > 1:
            arguments.check_together([entry.argument for entry in self._entries], core.settings)
        for entry in self._entries:
            if not entry.argument.pending:
                with self._blaming(entry.slot, entry.dialect):
                    entry.file = await arguments.file_at_hand(core, self._caller.identity, entry.argument, entry.rule)
        arguments.check_total(self._entries, core.settings)

    def _read_slot(self, slot: Slot) -> Entry | None:
        rule = rule_of(slot.schema)
        if rule is None:
            return None
        rule = self._core.limited(rule, self._caller)
        dialect = LINK if self._request.by_link else self._core.served.for_value(self._caller.peer, slot.value)
        with self._blaming(slot, dialect):
            argument = dialect.read_file(slot.value, rule)
            rule.check(argument.info)
            arguments.check_inline(len(argument.data or b""), self._core.settings)  # so that the refusal can name it
        return Entry(slot, rule, dialect, argument)

    def _require_download(self) -> None:
        """A tool whose whole point is a file must not run for a client that cannot take one."""
        if self._tool.always_returns_files and self._download_dialect() is None:
            refusal = self._draft.not_declared("download", "the tool returns a file")
            raise Refusal(refusal.reason, f"{refusal.message}; {self._download_advice()}", **refusal.details)

    async def _begin(self) -> JSON | None:
        """A call that has no upload behind it. Unless this replies, the tool can run."""
        pending = [entry for entry in self._entries if entry.file is None]
        if pending:
            self._require_upload(pending[0])
        if question := await self._check(must_validate=bool(pending)):
            return question
        if not pending:
            return None
        core, caller, by_link = self._core, self._caller, self._request.by_link
        await core.staging.check_room(caller.identity.owner, sum(entry.size for entry in pending))
        expires, until = soliciting.deadlines(core.settings, len(pending), by_link=by_link)
        binding: dict[str, Any] = {"tool": self._tool.name} if by_link else {"call": self._call_id()}
        validated = self._validated() if any(entry.rule.destination for entry in pending) else {}
        grants = {}
        for entry in pending:
            container = await self._delivery.container(entry.rule.destination, validated, until)
            grants[entry.key] = soliciting.grant_for(entry, caller, expires, until, container=container, **binding)
        state = self._next_state(expires=until, uploads=grants, answers=self._answers)
        if not by_link:
            return self._seal(await soliciting.request_uploads(core, caller, self._draft, grants), state)
        invitations = soliciting.invitations(core, caller, pending, grants)
        if caller.peer.modern and link.can_open_urls(caller.peer.capabilities):
            return self._seal(link.elicit(invitations), state)
        return link.awaiting_upload(self._name, list(invitations.values()))

    def _require_upload(self, entry: Entry) -> None:
        if not self._core.issuer.can_upload(self._caller):
            message = f"this server takes files only inline, up to {self._core.settings.max_inline_bytes} bytes"
            raise Refusal(Reason.MODE_NOT_ALLOWED, message).about(entry.slot.label)
        support = self._core.served.declared(self._caller.peer).get(self._draft)
        if not (self._request.by_link or (support and support.upload)):
            raise self._draft.not_declared("upload", "the file has no data").about(entry.slot.label)

    async def _continue(self) -> JSON | None:
        """A retry that answers an upload request, or a later question. Unless this replies, the tool can run."""
        state = self._state
        assert state is not None
        if not state.started and (reply := await self._hear_back(state)):
            return reply
        for entry in self._entries:  # step 3
            if entry.file is None:
                await self._confirm(entry, state)
        if self._runs_once(state) and not await self._core.staging.consume(state):  # step 4
            raise retry.consumed()
        if self._request.by_link and not state.started:  # only now is there metadata to check
            arguments.check_total(self._entries, self._core.settings)
            return await self._check()
        return None

    async def _hear_back(self, state: State) -> JSON | None:
        """What the client says of the transfers. If it leaves one open, it gets the same targets or links again."""
        ours = {earlier.REQUEST_KEY, *state.uploads}
        self._answers = {key: answer for key, answer in self._answers.items() if key not in ours}
        try:
            return await (self._hear_of_links(state) if self._request.by_link else self._hear_of_targets(state))
        except Refusal as refusal:
            if refusal.reason is Reason.ABANDONED:
                await self._abandon(state)
            raise

    async def _hear_of_targets(self, state: State) -> JSON | None:
        if self._draft.read_outcomes(self._request.answers, state.uploads):
            return None
        return self._seal(await soliciting.request_uploads(self._core, self._caller, self._draft, state.uploads), state)

    async def _hear_of_links(self, state: State) -> JSON | None:
        core, caller, answers = self._core, self._caller, self._request.answers
        link.check_answers({key: answers.get(key) for key in state.uploads})
        opened = {**state.answers, **{key: answers[key] for key in state.uploads if key in answers}}
        unopened = {key: grant for key, grant in state.uploads.items() if key not in opened}
        missing = await soliciting.still_missing(core, state.uploads, 0 if unopened else core.settings.link_wait)
        if not missing:
            return None
        to_show = {key: grant for key, grant in missing.items() if key in unopened}
        again = soliciting.invitations(core, caller, self._entries, to_show)
        return self._seal(link.elicit(again), replace(state, answers=opened))

    async def _confirm(self, entry: Entry, state: State) -> None:
        grant, declared = state.uploads[entry.key], entry.argument.info
        with self._blaming(entry.slot, self._dialect):
            try:
                file = await arguments.confirmed_file(self._core, self._caller.identity, grant.id, entry.rule, declared)
            except Refusal as refusal:
                if refusal.details.get("status") == "waiting" and time.time() >= grant.expires:
                    message = f"the target of {declared.name or entry.key!r} expired before its bytes arrived"
                    raise Refusal(Reason.EXPIRED, message) from None
                raise
        entry.file = file if self._request.by_link else renamed(file, declared.name)

    async def _abandon(self, state: State) -> None:
        if not await self._core.staging.consume(state):
            raise retry.consumed()
        for grant in state.uploads.values():
            await self._core.staging.abandon(grant)
        await self._delivery.finish(succeeded=False)

    async def _check(self, *, must_validate: bool = False) -> JSON | None:
        if not (must_validate or self._tool.checks):
            return None  # the framework validates on its way to the tool
        call = Call(self._validated(), self._infos(), self._caller.identity.principal, self._answers)
        question = await checks.run_checks(self._tool, call, self._caller.peer)
        return question and await self._ask(question, self._next_state(answers=self._answers))

    async def _commit(self) -> None:
        if not any(entry.rule.destination for entry in self._entries):
            return
        await self._delivery.commit(self._entries, self._call_id(), self._validated(), self._next_expiry())

    async def _run(self, run: RunTool, elicit: Elicit) -> JSON:
        files = [entry.file for entry in self._entries if entry.file]
        filled = self._filled(files) if self._entries else self._arguments
        tool_state = self._state.tool_state if self._state else self._request.tool_state
        outbox = Outbox(self._core, self._caller, self._download_dialect)
        questions = Questions(self._core, self._caller, self._answers, elicit)
        token = current_questions.set(questions)
        try:
            with outbox.collecting(), self._delivery.running(self._entries):
                result = await run(Round(filled, self._answers, tool_state))
        except* Interrupted:  # in a group if the tool asked from within a task group
            result = {}
        finally:
            current_questions.reset(token)
        if isinstance(questions.interruption, Refusal):
            return self._refuse(questions.interruption, "The tool could not go on.")
        if questions.interruption:
            result = {**questions.interruption, "requestState": tool_state}
        if result.get("resultType") != "input_required":
            await self._delivery.finish(succeeded=not result.get("isError"))
            return await outbox.attach(result, self._download_advice)
        if not (self._entries or self._state or questions.interruption or questions.settled):
            return result  # no file is involved, so the framework's own state will do
        answers = {**(self._state.answers if self._state else {}), **questions.settled}
        state = self._next_state(started=True, tool_state=result.get("requestState"), answers=answers)
        return await self._ask(result, state)  # the tool's own state rides inside ours

    async def _ask(self, question: JSON, state: State) -> JSON:
        """The tool or its check has a question, and the staged bytes wait for the answer."""
        with best_effort():
            await self._delivery.keep(state.expires)
            for entry in self._entries:
                if entry.argument.pending and entry.file and (blob := blob_of(entry.file)):
                    await self._core.staging.keep(state.uploads[entry.key].id, blob, state.expires)
        return self._seal(question, state)

    def _next_state(self, **members: Any) -> State:
        defaults: JSON = {"expires": self._next_expiry(), "uploads": self._state.uploads if self._state else {}}
        return State(
            id=new_id(),
            call=self._call_id(),
            tool=self._name,
            arguments=fingerprint(self._request.arguments),
            owner=self._caller.identity.owner,
            **(defaults | members),
        )

    def _next_expiry(self) -> int:
        return int(time.time()) + self._core.settings.state_lifetime

    def _seal(self, result: JSON, state: State) -> JSON:
        return {**result, "requestState": state.seal(self._core.keys, self._core.name, os.urandom(NONCE_SIZE))}

    def _call_id(self) -> str:
        self._call = self._call or new_id()
        return self._call

    def _runs_once(self, state: State) -> bool:
        return state.single_use and (not self._tool.repeatable or (self._draft.always_once and bool(state.uploads)))

    def _infos(self) -> list[FileInfo]:
        return [info_of(entry.file) if entry.file else entry.argument.info for entry in self._entries]

    def _validated(self) -> JSON:
        return checks.validate(self._tool, self._filled([announced_file(info) for info in self._infos()]))

    def _filled(self, files: list[File]) -> JSON:
        for entry, file in zip(self._entries, files, strict=True):
            file.id = entry.key
        return fill(self._arguments, [entry.slot for entry in self._entries], files)

    def _download_dialect(self) -> Dialect | None:
        return LINK if self._request.by_link else self._core.served.for_download(self._caller.peer)

    def _download_advice(self) -> str:
        if self._core.served.link and self._caller.request and self._tool.may_return_files:
            return f"call {self._tool.name}{link.SUFFIX} to get the file by a download link"
        return "it takes a client that declares file downloads"

    @contextmanager
    def _blaming(self, slot: Slot, dialect: Dialect) -> Iterator[None]:
        """A refusal of one file names its argument, and follows the dialect in which that file came."""
        try:
            yield
        except Refusal as refusal:
            self._dialect = dialect
            raise refusal.about(slot.label) from None

    def _refuse(self, refusal: Refusal, outcome: str = "The tool did not run.") -> JSON:
        telemetry.refusals.add(1, {"dialect": self._dialect.name, "reason": refusal.reason.value})
        # An older protocol has no code for a missing capability.
        if refusal.reason is not Reason.NOT_DECLARED or self._caller.peer.modern:
            self._dialect.raise_if_protocol_error(refusal)
        return tool_error(refusal, outcome)


def _is_file_or_ask(value: Any) -> bool:
    return looks_like_file(value) or link.is_ask(value)
