"""Which dialect answers a request.

Listing goes by what the request declares. Calling goes by the tool's name and the shape of each value.
The two drafts share an identifier and read `{}` differently, so an endpoint serves only one of them.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from mcp_files.protocol.dialects import DATA_URI, DRAFTS, LINK, SEP
from mcp_files.protocol.dialects.base import Dialect, Support
from mcp_files.protocol.dialects.draft import Draft
from mcp_files.protocol.dialects.sep2631 import is_file_uri
from mcp_files.protocol.encoding import is_data_uri
from mcp_files.protocol.errors import JSON, Reason, Refusal

FIRST_STATELESS_VERSION = "2026-07-28"


@dataclass(frozen=True)
class Peer:
    """What one request says about its client."""

    version: str
    capabilities: JSON

    @property
    def modern(self) -> bool:
        """Whether the protocol has extensions and multi round-trip requests."""
        return self.version >= FIRST_STATELESS_VERSION


class Served:
    """The dialects that one endpoint has switched on."""

    def __init__(self, names: Collection[str]) -> None:
        drafts = [DRAFTS[name] for name in names if name in DRAFTS]
        known = [*DRAFTS, SEP.name, LINK.name]
        if not names or not set(names) <= set(known):
            raise ValueError(f"choose dialects from {', '.join(known)}")
        if len(set(drafts)) > 1:
            raise ValueError("the two drafts share an identifier, so an endpoint can serve only one of them")
        self.draft: Draft | None = drafts[0] if drafts else None
        self.sep = SEP.name in names
        self.link = LINK.name in names

    def declared(self, peer: Peer) -> dict[Dialect, Support]:
        """The served dialects that the request declares, the preferred one first."""
        found: list[tuple[Dialect, Support | None]] = []
        if self.draft and peer.modern:
            found.append((self.draft, self.draft.declared(peer.capabilities)))
        if self.sep:
            found.append((SEP, SEP.declared(peer.capabilities)))
        return {dialect: support for dialect, support in found if support}

    def for_listing(self, peer: Peer) -> Dialect | None:
        """How a file tool shows under its own name; None hides it."""
        if declared := self.declared(peer):
            return next(iter(declared))
        if self.draft and peer.modern:  # Claude lists without declaring
            return self.draft
        return SEP if self.sep else None

    def lists_links(self, peer: Peer) -> bool:
        return self.link and not self.declared(peer)

    def for_value(self, peer: Peer, value: Any) -> Dialect:
        """Who reads a value that sits in a file parameter."""
        if self.sep and isinstance(value, str) and is_data_uri(value):
            return DATA_URI
        if self.sep and is_file_uri(value):
            return SEP
        if self.draft and isinstance(value, dict):
            return self.draft
        # It is no file in any dialect, so the error should describe the shape that this client was shown.
        if listed := self.for_listing(peer):
            return listed
        raise Refusal(Reason.INVALID_FILE, "this server takes no file in that form")

    def for_download(self, peer: Peer) -> Dialect | None:
        return next((dialect for dialect, support in self.declared(peer).items() if support.download), None)


def looks_like_file(value: Any) -> bool:
    """Whether a value belongs to the marked branch of a union rather than to another."""
    return is_file_uri(value) or (isinstance(value, dict) and {"id", "mimeType", "size"} <= value.keys())
