"""Waits for the server, and finds out which dialects it speaks without calling a tool."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from ..http import NoAnswer, header
from ..model import EARLIER, LINK, MERGED, SEP, CannotRun, CouldNotTest, Json, NotApplicable, Violation, dig
from ..transcript import Redactor
from ..wire import EXTENSION, INVALID_PARAMS, LEGACY, MODERN
from .calls import takes_files
from .reply import Reply
from .subject import LINK_SUFFIX, Server, declaring
from .tools import Tool

SEP_CAPABILITIES: Json = {"files": {"upload": True, "download": True, "transports": ["https"]}}


@dataclass(frozen=True)
class Survey:
    name: str
    """The server's own name and version."""
    dialects: list[str]
    tools: list[Tool]
    """All that it lists, under one declaration or another."""


async def survey(server: Server) -> Survey:
    try:
        return await _survey(server)
    except (Violation, NotApplicable, CouldNotTest) as failure:
        reason = Redactor([], server.setup.secrets).text(str(failure))
        raise CannotRun(f"this is no MCP server that the suite can talk to: {reason}") from None


async def _survey(server: Server) -> Survey:
    discovered = await _first_answer(server)
    await _vet_second_principal(server)
    protocol = MODERN if discovered.succeeded else LEGACY
    info = dig(discovered.result, "_meta", "io.modelcontextprotocol/serverInfo") or discovered.result.get("serverInfo")
    if protocol == LEGACY:
        info = (await server.session({}, LEGACY, "owner", None)).initialized.result.get("serverInfo")

    async def listed(capabilities: Json) -> list[Tool]:
        try:
            return await server.tools(capabilities, protocol)
        except Violation:
            return []  # The checks will report it.

    declared, sep, plain = await asyncio.gather(
        listed(declaring({"upload": {}, "download": {}})), listed(SEP_CAPABILITIES), listed({})
    )
    named_without_file = [tool for tool in plain if tool.name in server.setup.tools and not tool.files]
    speaks = {
        _draft(discovered, declared): True,
        SEP: any(file.is_string for tool in sep for file in tool.files) or await _authorizes(server, protocol),
        LINK: bool(named_without_file) or any(tool.name.endswith(LINK_SUFFIX) for tool in plain),
    }
    name = " ".join(str(dig(info, member) or "") for member in ("name", "version")).strip()
    tools = {tool.name: tool for tool in [*plain, *sep, *declared]}
    return Survey(name[:100], [dialect for dialect, spoken in speaks.items() if dialect and spoken], [*tools.values()])


async def _first_answer(server: Server) -> Reply:
    deadline = time.monotonic() + (0 if server.on_stdio else server.setup.wait)
    while time.monotonic() < deadline:
        with suppress(NoAnswer):
            reply = await server.request("server/discover")
            if not (reply.http and reply.http.status in (502, 503, 504)):
                break
        server.run.silences = 0
        await asyncio.sleep(0.2)
    reply = await server.discover()
    if reply.http and reply.http.status in (401, 403):
        raise CannotRun(f"the server answered {reply.http}: give it a credential that it accepts, with --header")
    if reply.http and reply.http.status == 404 and not reply.error:
        raise CannotRun(f"the server answered {reply.http}: give the whole MCP address, which often ends in /mcp")
    if reply.http and 300 <= reply.http.status < 400:
        raise CannotRun(f"the server answered {reply.http}: give the address that it redirects to")
    return reply


async def _vet_second_principal(server: Server) -> None:
    """The owner's own credential would fail every rule on ownership, and one that is refused would pass them."""
    if server.on_stdio or not (server.setup.headers and server.setup.other_headers):
        return
    if all(header(server.setup.headers, name) == value for name, value in server.setup.other_headers):
        raise CannotRun("--other-header repeats --header: give it the credential of another user")
    reply = await server.request("tools/list", principal="other")
    if reply.http and reply.http.status in (401, 403):
        raise CannotRun(f"the server answered {reply.http} to --other-header: give it a credential that it accepts")


def _draft(discovered: Reply, tools: list[Tool]) -> str | None:
    """The drafts share an identifier. Only the earlier one has no `upload` and demands a digest for every file."""
    settings = dig(discovered.result, "capabilities", "extensions", EXTENSION)
    files = [file for tool in tools if takes_files(tool) for file in tool.files]
    if settings is None and not files:
        return None
    is_earlier = files and dig(settings, "upload") is None and all(file.requires_digest for file in files)
    return EARLIER if is_earlier else MERGED


async def _authorizes(server: Server, protocol: str) -> bool:
    params = {"name": "sample.txt", "mimeType": "text/plain", "size": 1}
    with suppress(NoAnswer):
        reply = await server.request("files/authorizeUpload", params, capabilities=SEP_CAPABILITIES, protocol=protocol)
        # Some SDKs answer an unknown method with -32602 too, but then give no details.
        return "file" in reply.result or (reply.code == INVALID_PARAMS and isinstance(reply.error.get("data"), dict))
    return False
