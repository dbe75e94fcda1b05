"""Asking the user for a file in the middle of a tool, with SEP-2631's file field in an elicitation form."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from mcp_files.protocol.dialects import DATA_URI, SEP
from mcp_files.protocol.dialects.base import member
from mcp_files.protocol.encoding import is_data_uri
from mcp_files.protocol.equality import fingerprint
from mcp_files.protocol.errors import JSON, Reason, Refusal
from mcp_files.protocol.files import Rule
from mcp_files.server.arguments import check_inline, file_at_hand
from mcp_files.server.context import Caller
from mcp_files.server.core import Core
from mcp_files.server.file import File, Option, rule_from

FIELD = "file"
MAX_ATTEMPTS = 3

Elicit = Callable[[JSON], Awaitable[JSON]]


class Interrupted(BaseException):
    """Ends this round of the tool. It is no `Exception`, so that neither the tool nor its framework swallows it."""


@dataclass
class Questions:
    """One round's questions. From 2026-07-28 on, the tool starts over in each round, with the answers so far."""

    core: Core
    caller: Caller
    answers: JSON
    elicit: Elicit
    settled: JSON = field(default_factory=dict)
    interruption: JSON | Refusal | None = None
    """What the client gets in place of the tool's result."""

    async def ask(self, message: str, rule: Rule) -> File | None:
        if not (self.core.served.sep and can_fill_forms(self.caller.peer.capabilities)):
            raise self._interrupt(no_elicitation())
        rule = self.core.limited(rule, self.caller)
        schema = {"type": "object", "properties": {FIELD: SEP.file_schema(rule)}, "required": [FIELD]}
        key = "file-" + fingerprint([len(self.settled), message])[:12]
        answer, problem = self.answers.get(key), ""
        for _ in range(MAX_ATTEMPTS):
            if answer is None:
                params = {"mode": "form", "message": problem + message, "requestedSchema": schema}
                if self.caller.peer.modern:
                    request = {"method": "elicitation/create", "params": params}
                    raise self._interrupt({"resultType": "input_required", "inputRequests": {key: request}})
                answer = await self.elicit(params)
            try:
                file = await self._read(answer, rule)
            except Refusal as refusal:
                answer, problem = None, f"That file was refused: {refusal.message}. "
                continue
            self.settled[key] = answer
            return file
        raise self._interrupt(Refusal(Reason.INVALID_FILE, problem.strip()))

    def _interrupt(self, outcome: JSON | Refusal) -> Interrupted:
        self.interruption = outcome
        return Interrupted()

    async def _read(self, answer: JSON, rule: Rule) -> File | None:
        if member(answer, "action") != "accept":
            return None
        value = member(answer, "content", FIELD)
        argument = (DATA_URI if isinstance(value, str) and is_data_uri(value) else SEP).read_file(value, rule)
        rule.check(argument.info)
        check_inline(len(argument.data or b""), self.core.settings)
        return await file_at_hand(self.core, self.caller.identity, argument, rule)


current_questions: ContextVar[Questions] = ContextVar("current_questions")


async def ask_for_file(message: str, *options: Option) -> File | None:
    """Ask the user for a file, from inside an async tool; None if they decline. A refused file is asked for again.

    On protocol 2026-07-28 the tool starts over once the answer is in, so ask before doing anything else.
    """
    rule = rule_from({name: value for option in options for name, value in option.fields.items()})
    if rule.destination:
        raise TypeError("a file from a form goes to the default store, so it cannot have a Destination")
    if (questions := current_questions.get(None)) is None:
        raise RuntimeError("ask_for_file works only in a tool that a client has called, on a server with Files(server)")
    return await questions.ask(message, rule)


def can_fill_forms(capabilities: JSON) -> bool:
    elicitation = capabilities.get("elicitation")
    return isinstance(elicitation, dict) and (not elicitation or "form" in elicitation)


def no_elicitation() -> Refusal:
    message = "the tool has to ask the user in a form, and the request does not declare elicitation"
    return Refusal(Reason.NOT_DECLARED, message, requiredCapabilities={"elicitation": {"form": {}}})
