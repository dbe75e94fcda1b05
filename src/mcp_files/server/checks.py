"""What happens before any target or link exists: the arguments are validated, and the tool's own check runs."""

import inspect
import logging

import anyio.to_thread
from pydantic import BaseModel, ValidationError

from mcp_files.protocol.dialects.base import member
from mcp_files.protocol.dialects.link import can_open_urls
from mcp_files.protocol.errors import JSON, Reason, Refusal
from mcp_files.protocol.negotiation import Peer
from mcp_files.server.asking import can_fill_forms, no_elicitation
from mcp_files.server.context import Call, Check, Tool

logger = logging.getLogger("mcp_files")

MAX_PROBLEMS = 10  # a model has to read them


def validate(tool: Tool, arguments: JSON) -> JSON:
    try:
        return tool.validate(arguments)
    except ValidationError as error:
        errors = error.errors(include_url=False, include_input=False)
        problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in errors[:MAX_PROBLEMS]]
        if len(errors) > MAX_PROBLEMS:
            problems.append(f"and {len(errors) - MAX_PROBLEMS} more")
        raise Refusal(Reason.INVALID_ARGUMENTS, f"the arguments are invalid: {'; '.join(problems)}") from None
    except Exception as error:
        raise _refusal(tool, error) from None


async def run_checks(tool: Tool, call: Call, peer: Peer) -> JSON | None:
    """The first question that a check wants answered, if any."""
    for check in tool.checks:
        if question := await _run_check(tool, check, call, peer):
            return question
    return None


async def _run_check(tool: Tool, check: Check, call: Call, peer: Peer) -> JSON | None:
    try:
        outcome = check(call) if inspect.iscoroutinefunction(check) else await anyio.to_thread.run_sync(check, call)
        outcome = await outcome if inspect.isawaitable(outcome) else outcome
        if outcome is None:
            return None
        question = (
            outcome.model_dump(mode="json", by_alias=True, exclude_none=True) if isinstance(outcome, BaseModel) else {}
        )
        if question.get("resultType") != "input_required":  # `return False` must not let the call through
            raise TypeError("a check returns None or an InputRequiredResult, and raises ToolError to refuse")
    except Exception as error:
        raise _refusal(tool, error) from None
    if not (peer.modern and all(_can_answer(peer, request) for request in question.get("inputRequests", {}).values())):
        raise no_elicitation()
    return question


def _can_answer(peer: Peer, request: JSON) -> bool:
    if request["method"] != "elicitation/create":
        return request["method"].partition("/")[0] in peer.capabilities
    return (can_open_urls if member(request, "params", "mode") == "url" else can_fill_forms)(peer.capabilities)


def _refusal(tool: Tool, error: Exception) -> Refusal:
    if isinstance(error, tool.refusals):
        return Refusal(Reason.REJECTED, str(error))
    logger.error("Checking a call to %r raised an unexpected exception", tool.name, exc_info=error)
    return Refusal(Reason.UNAVAILABLE, "the server could not check this call")
