"""What the server says about itself: its settings in `server/discover`, and file tools in each client's own shape."""

from collections.abc import Callable
from functools import cache, partial

from mcp_files.protocol.dialects import LINK, link
from mcp_files.protocol.dialects.base import Dialect, Support
from mcp_files.protocol.dialects.draft import EXTENSION
from mcp_files.protocol.dialects.sep2631 import FILE_VALUE_SCHEMA
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.files import Rule, present
from mcp_files.protocol.markers import MARKER, rewrite_markers
from mcp_files.server.context import Caller, Tool
from mcp_files.server.core import Core
from mcp_files.server.file import rule_of


def advertise(core: Core, caller: Caller, result: JSON) -> JSON:
    support = Support(upload=core.issuer.can_upload(caller), max_inline=core.settings.max_inline_bytes)
    settings = core.served.draft.advertise(support) if core.served.draft else None
    capabilities = result["capabilities"]
    extensions = present({**capabilities.get("extensions", {}), EXTENSION: settings})
    return {**result, "capabilities": present({**capabilities, "extensions": extensions or None})}


def list_tools(core: Core, caller: Caller, result: JSON, find: Callable[[str], Tool | None]) -> JSON:
    dialect = core.served.for_listing(caller.peer)
    with_links = core.served.lists_links(caller.peer) and caller.request is not None
    limited = cache(partial(core.limited, caller=caller))  # most parameters have one of a few rules
    tools, varies = [], False
    for listed in result["tools"]:
        tool = find(listed["name"])
        if tool is None or not (tool.takes_files or tool.may_return_files):
            tools.append(listed)
            continue
        varies = True
        if dialect or not tool.takes_files:
            tools.append(_shown_in(dialect or LINK, limited, listed))
        usable = core.settings.upload or not tool.takes_files
        if with_links and usable and find(tool.name + link.SUFFIX) is None:
            tools.append(_link_variant(_shown_in(LINK, limited, listed), tool))
    # The list depends on what the request declared, so no shared cache may keep it.
    caching = {"cacheScope": "private"} if varies and caller.peer.modern else {}
    return {**result, "tools": tools, **caching}


def _shown_in(dialect: Dialect, limited: Callable[[Rule], Rule], listed: JSON) -> JSON:
    def parameter(marked: JSON) -> JSON:
        rule = rule_of(marked)
        return marked if rule is None else _dress(marked, dialect.file_schema(limited(rule)))

    shown = {**listed, "inputSchema": rewrite_markers(listed["inputSchema"], parameter)}
    if "outputSchema" in listed:
        shown["outputSchema"] = rewrite_markers(
            listed["outputSchema"], lambda marked: _dress(marked, FILE_VALUE_SCHEMA)
        )
    return shown


def _dress(marked: JSON, shape: JSON) -> JSON:
    """The dialect's shape, with the author's title and description."""
    # A default `File` is the server's own, and no client could send it.
    own = {keyword: value for keyword, value in marked.items() if keyword not in ("type", "default", MARKER)}
    description = " ".join(filter(None, [own.get("description"), shape.get("description")]))
    return {**own, **shape, **({"description": description} if description else {})}


def _link_variant(shown: JSON, tool: Tool) -> JSON:
    # `awaiting_upload` is a result too, and it would not fit the tool's output schema.
    variant = {name: value for name, value in shown.items() if name != "outputSchema" or not tool.takes_files}
    schema, optional = dict(shown["inputSchema"]), link.required_files(tool.schema)
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name not in optional]
    description = f"{shown.get('description', '').strip()}\n\n{link.DESCRIPTION}".strip()
    if "title" in variant:
        variant["title"] += " (by link)"
    return {**variant, "name": tool.name + link.SUFFIX, "description": description, "inputSchema": schema}
