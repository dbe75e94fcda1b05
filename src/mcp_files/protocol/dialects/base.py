"""What a dialect is: a translation between one set of wire shapes and the core's types."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from mcp_files.protocol.errors import JSON, Reason, Refusal, RpcError
from mcp_files.protocol.files import Argument, FileInfo, Rule
from mcp_files.protocol.targets import Target


@dataclass(frozen=True)
class Support:
    """What a client declared, or a server advertised."""

    upload: bool = False
    download: bool = False
    max_inline: int = 0


@dataclass(frozen=True)
class Download:
    """A file that a tool returned. SEP-2631 gives only its `uri` at first, and the merged draft only its `target`."""

    info: FileInfo
    uri: str | None = None
    target: Target | None = None


class Dialect(ABC):
    name: str
    error_codes: Mapping[Reason, int] = MappingProxyType({})
    """The refusals that are JSON-RPC errors. The rest are tool errors."""
    needs_url = True
    """Whether a target must be an absolute URL, because the dialect has no `path`."""
    has_forms = True

    @abstractmethod
    def file_schema(self, rule: Rule) -> JSON:
        """How `tools/list` shows a file parameter."""

    @abstractmethod
    def read_file(self, value: Any, rule: Rule) -> Argument:
        """The file that a call has put in such a parameter."""

    @abstractmethod
    def offer(self, result: JSON, downloads: Sequence[Download]) -> JSON:
        """A tool's result, with the files that it returned."""

    def raise_if_protocol_error(self, refusal: Refusal) -> None:
        """Any refusal that this lets pass is a tool error."""
        if refusal.reason in self.error_codes:
            raise RpcError(self.error_codes[refusal.reason], refusal.message, refusal.to_wire())


def tool_error(refusal: Refusal, outcome: str) -> JSON:
    # A repeated retry is the one refusal that cannot promise that nothing happened.
    sentence = refusal.message.rstrip(".") + "."
    text = sentence if refusal.reason is Reason.CONSUMED else f"{sentence} {outcome}"
    return {"content": [text_block(text)], "isError": True, "_meta": {"mcp-files/error": refusal.to_wire()}}


def text_block(text: str) -> JSON:
    return {"type": "text", "text": text}


def with_content(result: JSON, blocks: Sequence[JSON]) -> JSON:
    return {**result, "content": [*result.get("content", []), *blocks]}


def blocks_of(result: JSON) -> list[Any]:
    """A peer's content blocks, or none if `content` is no list."""
    content = result.get("content")
    return content if isinstance(content, list) else []


def member(value: Any, *names: str) -> Any:
    """`value[a][b]`, or None wherever a peer left out an object."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value
