"""What a client has learnt of its server, and so which dialect it declares and speaks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcp import ClientSession

from mcp_files.client.arguments import requires, takes_object, without_misplaced_markers
from mcp_files.client.errors import Failure
from mcp_files.protocol.dialects import DRAFTS, EARLIER, MERGED, SEP
from mcp_files.protocol.dialects.base import Support, member
from mcp_files.protocol.dialects.draft import EXTENSION, Draft
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.markers import all_marked

DIALECTS = (*DRAFTS, SEP.name)


@dataclass
class Listed:
    """A tool's input schema. Few of a listing's tools are ever called with a file, so it is read only on need."""

    as_sent: JSON

    @cached_property
    def schema(self) -> JSON:
        return without_misplaced_markers(self.as_sent)


class Peer:
    def __init__(self, dialect: str | None) -> None:
        if dialect is not None and dialect not in DIALECTS:
            raise ValueError(f"dialect must be None or one of {', '.join(DIALECTS)}")
        self.dialect = dialect
        self.speaks_sep = dialect in (None, SEP.name)
        self.schemas: dict[str, Listed] = {}
        """Input schemas by tool name, from every listing that has passed by."""
        self.drafts: list[Draft] = []
        """The drafts that the server may be speaking."""
        self._capabilities: JSON = {}

    def connected(self, session: ClientSession) -> None:
        # Only the stateless protocol has extensions.
        discovered = session.discover_result
        self._capabilities = {"extensions": discovered and discovered.capabilities.extensions}
        support = MERGED.advertised(self._capabilities)
        if support is None or self.dialect == SEP.name:
            self.drafts = []
        elif self.dialect:
            self.drafts = [DRAFTS[self.dialect]]
        else:
            self.drafts = [MERGED] if support.upload else [MERGED, EARLIER]

    def declare(self, capabilities: Any) -> JSON:
        """A server of the earlier draft ignores the later one's settings, so one declaration suits both."""
        declared = dict(capabilities)
        if self.speaks_sep:
            declared["files"] = SEP.declaration
        if self.drafts:
            declared["extensions"] = {**declared.get("extensions", {}), EXTENSION: self.drafts[0].declaration}
        return declared

    def note_tools(self, listing: JSON) -> None:
        tools = listing.get("tools")
        for tool in tools if isinstance(tools, list) else []:
            if isinstance(member(tool, "name"), str) and isinstance(tool.get("inputSchema"), dict):
                self.schemas[tool["name"]] = Listed(tool["inputSchema"])

    def draft_for(self, schema: JSON) -> tuple[Draft, Support]:
        """The draft in which to send files to a tool.

        An advertisement without `upload` is either the earlier draft or the later one with inline files only.
        The earlier one must require a digest of every file, which the later one seldom does.
        """
        if not self.drafts:
            cause = f"this client keeps to {SEP.name}" if self.dialect == SEP.name else "the server does not offer it"
            raise Failure(f"the tool takes its file by {EXTENSION}, but {cause}")
        draft = self.drafts[-1] if len(self.drafts) > 1 and _always_needs_digest(schema) else self.drafts[0]
        return draft, draft.advertised(self._capabilities) or Support()


def _always_needs_digest(schema: JSON) -> bool:
    return all(requires(part, "digest") for part in all_marked(schema) if takes_object(part))
