"""The server rules of SEP-2631, with those that it takes over from SEP-2356."""

from collections.abc import Awaitable, Callable
from typing import Any

from ....model import SEP, Cases, dig
from ....wire import objects_in
from ...proxy import Edit, Hop, when

rules = Cases(SEP, "server")
Rule = Callable[[Any], Awaitable[None]]


def values_given(hop: Hop, prefix: str) -> list[str]:
    """The strings in a call's arguments or answers that begin so."""
    objects = objects_in([hop.params.get("arguments"), hop.params.get("inputResponses"), hop.message.get("result")])
    return [value for each in objects for value in each.values() if isinstance(value, str) and value.startswith(prefix)]


def gives(prefix: str) -> Callable[[Hop], object]:
    return lambda hop: values_given(hop, prefix)


def reason_of(hop: Hop) -> Any:
    """Why the reference refused an MCP request."""
    return dig(hop.reply.error, "data", "reason") or dig(hop.result, "_meta", "mcp-files/error", "reason")


def overlooking(*reasons: str) -> Edit:
    """Runs the tool where the reference refuses for one of these reasons."""
    return when(lambda hop: hop.method == "tools/call" and reason_of(hop) in reasons, Hop.give_success)


def on(method: str, edit: Edit) -> Edit:
    return when(lambda hop: hop.method == method, edit)
