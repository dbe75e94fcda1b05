"""What the server's core needs to know of a request and of a tool, whichever framework carries them."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_args

from starlette.requests import Request

from mcp_files.protocol.dialects.link import ASK, required_files
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.negotiation import Peer
from mcp_files.protocol.tokens import owner_id
from mcp_files.server.file import File, mentions_file

F = TypeVar("F", bound=Callable[..., Any])
CHECK_ATTRIBUTE = "__mcp_files_check__"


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


def checked_by(check: Callable[[Call], Any]) -> Callable[[F], F]:
    """Give a tool a check that runs before any target or link exists, and before the tool.

    The check may be sync or async. It raises `ToolError` to refuse the call, or returns an
    `InputRequiredResult` to ask the user first.
    """

    def attach(tool: F) -> F:
        setattr(tool, CHECK_ATTRIBUTE, check)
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
    def check(self) -> Callable[[Call], Any] | None:
        return getattr(self.function, CHECK_ATTRIBUTE, None)

    @cached_property
    def takes_files(self) -> bool:
        return mentions_file(self.schema)

    @cached_property
    def may_return_files(self) -> bool:
        return _names_file(self._returns) or mentions_file(self.output_schema)

    @cached_property
    def always_returns_files(self) -> bool:
        return self._returns is File or ASK in required_files(self.output_schema or {}).values()

    @cached_property
    def _returns(self) -> Any:
        return inspect.signature(self.function, eval_str=True).return_annotation


def _names_file(annotation: Any) -> bool:
    return annotation is File or any(map(_names_file, get_args(annotation)))
