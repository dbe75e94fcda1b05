"""How a probe reads its answer."""

import functools
from collections.abc import Awaitable, Callable, Mapping

from ....http import Response
from ....model import expect
from ....wire import INVALID_PARAMS, MISSING_CAPABILITY
from ...reply import Reply
from ...subject import Server
from . import rules

Stimulus = Callable[[Server], Awaitable[Reply]]


def kind_of(reply: Reply) -> str | None:
    if reply.result_type == "complete":
        return "tool-error" if reply.is_tool_error else "runs"
    if reply.result_type == "upload_required":
        return "upload-request"
    return next((name for code, name in CODES if reply.code == code), None)


CODES = ((INVALID_PARAMS, "invalid-params"), (MISSING_CAPABILITY, "missing-capability"))


def reply_probe(
    label: str, readings: Mapping[str, str], *, variant: str
) -> Callable[[Stimulus], Callable[[Server], Awaitable[str]]]:
    """A probe whose reading is the kind of the reply that its function returns."""

    def register(stimulus: Stimulus) -> Callable[[Server], Awaitable[str]]:
        @functools.wraps(stimulus)
        async def run(server: Server) -> str:
            reply = await stimulus(server)
            kind = kind_of(reply)
            expect(kind in readings, " or ".join(readings), reply)
            return str(kind)

        return rules.probe(label, readings, variant=variant)(run)

    return register


def status_reading(response: Response, readings: Mapping[str, str]) -> str:
    """The reading that is named after the response's status, or after its class."""
    names = (f"http-{response.status}", f"http-{response.status // 100}xx")
    reading = next((name for name in names if name in readings), None)
    expect(reading, " or ".join(readings), response)
    return str(reading)
