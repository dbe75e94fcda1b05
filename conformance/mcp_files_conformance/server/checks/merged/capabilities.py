"""Capabilities, and who is shown the file tools."""

import json
import re

from ....model import Json, NotApplicable, dig, expect, expect_none
from ....spec.schemas import validate
from ....wire import EXTENSION, INVALID_PARAMS, MISSING_CAPABILITY
from ...calls import expect_no_upload_request, listed_tools, takes_files
from ...reply import Reply
from ...stimuli import controlled_call
from ...subject import Server
from . import rules

TAKES_CONTENT = re.compile(r"base64|data:|\bur[il]\b", re.IGNORECASE)


def expect_missing_capability(reply: Reply, setting: str | None, what: str) -> None:
    """-32021 that names the extension, and the setting where that alone is missing."""
    reply.expect_error(MISSING_CAPABILITY, what)
    required = dig(reply.error, "data", "requiredCapabilities")
    named = dig(required, "extensions", EXTENSION, *([setting] if setting else []))
    expect(named is not None, f"data.requiredCapabilities to list {setting or EXTENSION}", json.dumps(required))


@rules.check("merged.capabilities.advertise", defect="hides-extension")
async def extension_is_advertised(server: Server) -> None:
    """`server/discover` names the extension, with settings of the right types."""
    reply = await server.discover()
    settings = dig(reply.result, "capabilities", "extensions", EXTENSION)
    if settings is None and not any(map(takes_files, await listed_tools(server))):
        raise NotApplicable("the server neither advertises the extension nor lists a tool that takes a file")
    expect(settings is not None, f"capabilities.extensions to hold {EXTENSION}", f"{reply} without it")
    expect_none(validate(server.dialect, "ServerSettings", settings), "well-formed settings")


@rules.check("merged.capabilities.server-unknown-revision", defect="ignores-revision")
async def unknown_revision_leaves_uploads_off(server: Server) -> None:
    """A client on an unknown revision gets no upload request."""
    call = await controlled_call(server)
    call.declare({"upload": {}, "revision": "no-such-revision"})
    reply = await call.send()
    is_refused = reply.is_tool_error or reply.code in (MISSING_CAPABILITY, INVALID_PARAMS)
    expect(is_refused, "a refusal of the file without data", reply)


@rules.check("merged.capabilities.server-ignores-unknown", defect="refuses-unknown-settings")
async def unknown_settings_are_ignored(server: Server) -> None:
    """A declaration with members that the draft does not define works like any other."""
    call = await controlled_call(server, inline=None)
    call.declare({"upload": {}, "download": {}, "com.example/later": {"level": 2}})
    (await call.finish()).expect_success("a call with an unknown setting")


@rules.check("merged.capabilities.inline-undeclared", defect="demands-declaration")
async def inline_file_needs_no_declaration(server: Server) -> None:
    """An inline file is taken from a request that declares nothing."""
    call = await controlled_call(server, inline=True)
    call.declare(None)
    reply = await call.send()
    if dig(reply.error, "data", "requiredCapabilities", "extensions", EXTENSION, "download") is not None:
        raise NotApplicable("the tool returns a download, and so needs a declaration for that")
    reply.expect_success("an undeclared call with inline data")


@rules.check("merged.upload.only-if-declared", defect="assumes-upload")
async def no_upload_request_without_upload(server: Server) -> None:
    """A request that does not declare `upload` is never asked to upload."""
    call = await controlled_call(server)
    declarations: list[Json | None] = [None, {}, {"download": {}}]
    for settings in declarations:
        call.declare(settings)
        reply = await call.send()
        expect_no_upload_request(server, reply)


@rules.check("merged.errors.upload-undeclared", defect="names-no-capability")
async def missing_upload_capability_is_named(server: Server) -> None:
    """A file without data, from a client that cannot upload, gets -32021 with what is missing."""
    call = await controlled_call(server)
    call.declare(None)
    expect_missing_capability(await call.send(), None, "a file without data and no declaration")
    call.declare({"download": {}})
    expect_missing_capability(await call.send(), "upload", "a file without data and no upload setting")


@rules.check("merged.compatibility.hide-file-tools", defect="lists-no-variants")
async def undeclared_client_gets_no_file_tool_without_a_variant(server: Server) -> None:
    """A client without the extension is shown no file tool, or also a tool that takes the file another way."""
    declared = await listed_tools(server)
    if not any(map(takes_files, declared)):
        raise NotApplicable("the server lists no tool that takes a file")
    shown = await server.tools({})
    file_tools = [tool.name for tool in shown if takes_files(tool)]
    # Nothing marks a variant, so any tool that could be one counts.
    variants = [
        tool
        for tool in shown
        if not takes_files(tool)
        and (
            tool.name not in [each.name for each in declared]
            or any(name in tool.name for name in file_tools)
            or TAKES_CONTENT.search(json.dumps(tool.properties))
        )
    ]
    expect(variants or not file_tools, "file tools left out, or a variant beside them", ", ".join(file_tools))
