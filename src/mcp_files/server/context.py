"""What the server's core needs to know of a request and of a tool, whichever framework carries them."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, TypeVar, get_args, get_origin

from starlette.requests import Request

from mcp_files.protocol.dialects.link import ASK, required_files
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.markers import SlotFinder
from mcp_files.protocol.negotiation import Peer
from mcp_files.protocol.tokens import owner_id
from mcp_files.server.file import File, mentions_file

F = TypeVar("F", bound=Callable[..., Any])
CHECKS_ATTRIBUTE = "__mcp_files_checks__"


@dataclass(frozen=True)
class Identity:
    principal: str | None = None
    token: str | None = None

    @cached_property
    def owner(self) -> str:
        return owner_id(self.principal)


@dataclass(frozen=True)
class Caller:
    peer: Peer
    identity: Identity
    request: Request | None
    """None on stdio."""


@dataclass(frozen=True)
class Round:
    """The parameters of one `tools/call`."""

    arguments: JSON
    answers: JSON
    """Its `inputResponses`."""
    tool_state: str | None = None
    """A `requestState` of the tool's own, which the framework has verified."""
    sealed: str | None = None
    """A `requestState` of ours."""
    by_link: bool = False


RunTool = Callable[[Round], Awaitable[JSON]]


@dataclass(frozen=True)
class Call:
    """What a tool's check is told."""

    arguments: JSON
    """Validated, as the tool will get them. Each file has its metadata and no bytes."""
    files: Sequence[FileInfo]
    """As the client declared them. Before a link is issued nothing is known, and `size` is None."""
    principal: str | None
    """Who is calling, as one string that is the same on every request; None without authentication."""
    answers: JSON
    """The `inputResponses` to whatever the check has asked so far."""


Check = Callable[[Call], Any]


def checked_by(check: Check) -> Callable[[F], F]:
    """Give a tool a check that runs before any target or link exists, and before the tool.

    The check may be sync or async. It raises `ToolError` to refuse the call, or returns an
    `InputRequiredResult` to ask the user first. Several checks run from the top down.
    """

    def attach(tool: F) -> F:
        if inspect.ismethod(tool):
            raise TypeError("a bound method cannot be given a check; put @checked_by on the method in its class")
        setattr(tool, CHECKS_ATTRIBUTE, [check, *_checks_of(tool)])
        return tool

    return attach


@dataclass(frozen=True)
class Tool:
    name: str
    function: Callable[..., Any]
    schema: JSON
    output_schema: JSON | None
    repeatable: bool
    """Annotated as idempotent or read-only."""
    validate: Callable[[JSON], JSON]
    refusals: tuple[type[Exception], ...]
    """The exceptions whose text the framework would show to a client."""

    @property
    def checks(self) -> list[Check]:
        return _checks_of(self.function)

    @cached_property
    def takes_files(self) -> bool:
        return mentions_file(self.schema)

    @cached_property
    def slots(self) -> SlotFinder:
        return SlotFinder(self.schema)

    @cached_property
    def may_return_files(self) -> bool:
        return _names_file(self._returns) or mentions_file(self.output_schema)

    @cached_property
    def always_returns_files(self) -> bool:
        return _is_file(self._returns) or ASK in required_files(self.output_schema or {}).values()

    @cached_property
    def _returns(self) -> Any:
        return inspect.signature(self.function, eval_str=True).return_annotation


def _checks_of(function: Any) -> list[Check]:
    """Its own, and those of whatever it wraps, so that no decorator or `partial` can hide one."""
    inner = function.func if isinstance(function, partial) else getattr(function, "__wrapped__", None)
    own = getattr(function, CHECKS_ATTRIBUTE, [])
    return own if inner is None else [*own, *(check for check in _checks_of(inner) if check not in own)]


def _is_file(annotation: Any) -> bool:
    if get_origin(annotation) is Annotated:
        return _is_file(get_args(annotation)[0])
    return isinstance(annotation, type) and issubclass(annotation, File)


def _names_file(annotation: Any) -> bool:
    return _is_file(annotation) or any(map(_names_file, get_args(annotation)))
