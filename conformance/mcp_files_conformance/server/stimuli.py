"""Stimuli that several checks and probes of the two drafts share."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from ..http import Response, TimedOut
from ..model import MERGED, CouldNotTest, NotApplicable, control, expect
from ..wire import EXTENSION, INVALID_PARAMS
from .calls import Call, download_targets, file_tool, listed_tools, takes_files, upload_targets
from .reply import Reply
from .subject import Server, shared
from .targets import Target
from .tools import Tool

UNSAFE_FOLDER = "unsafe"
SIMULTANEOUS_RETRIES = 6
MARGIN_SECONDS = 1.1  # Servers may round an expiry up to a whole second.
HINT = "(see --arg and --sample)"
RAN_AGAIN = "a repeated retry ran the tool again: add --once-only if that is unsafe, or else give it idempotentHint"


async def tool_named(server: Server, name: str) -> Tool:
    return next(tool for tool in await listed_tools(server) if tool.name == name)


async def preferred_tool(server: Server, fits: Callable[[Tool], object]) -> Tool:
    """A file tool that fits if one may be called, or else any."""
    tools = [tool for tool in server.permitted(await listed_tools(server)) if takes_files(tool) and fits(tool)]
    return tools[0] if tools else await file_tool(server)


async def digest_tool(server: Server) -> Tool:
    return await file_tool(server, lambda tool: tool.files[0].requires_digest, "requires a digest")


async def any_type_tool(server: Server) -> Tool:
    return await preferred_tool(server, lambda tool: len(tool.files) == 1 and not tool.files[0].accept)


def expect_tool_accepts(server: Server, reply: Reply, what: str) -> None:
    """Success. A fixture has no reason to refuse, but a real tool may dislike what the suite made up."""
    if server.setup.tools and (reply.is_tool_error or reply.code == INVALID_PARAMS):
        raise CouldNotTest(f"the tool refused {what} {HINT}: {reply}")
    reply.expect_success(what)


@shared
async def completed_call(server: Server, name: str, inline: bool, count: int = 1) -> tuple[Call, Reply]:
    """A call without a fault, and its last reply."""
    call = Call.of(server, await tool_named(server, name), count, inline=inline)
    reply = await call.send()
    return call, reply if inline else await call.finish(reply)


async def plain_call(server: Server, *, inline: bool | None = False) -> tuple[Call, Reply]:
    call = await Call.new(server, inline=inline)
    return await completed_call(server, call.tool.name, "data" in call.file.value, 1)


async def controlled_call(
    server: Server, tool: Tool | None = None, count: int = 1, *, inline: bool | None = False
) -> Call:
    """A fresh call to put a fault in, once the same call without a fault has been seen to succeed."""
    call = await Call.new(server, tool, count, inline=inline)
    with control():
        _, reply = await completed_call(server, call.tool.name, "data" in call.file.value, count)
        reply.expect_success(f"a plain call of {call.tool.name} {HINT}")
    return call


@shared
async def upload_request(server: Server) -> Call:
    """A call that has got its targets. It is for looking at: nothing is sent to them."""
    call = await Call.new(server)
    reply = await call.send()
    if upload_targets(server, reply) is None and not reply.succeeded and reply.result_type in (None, "complete"):
        expect_tool_accepts(server, reply, "a plain first call")
    call.first, call.targets = reply, upload_targets(server, reply) or []
    return call


async def first_targets(server: Server) -> list[Target]:
    with control():
        call = await upload_request(server)
        expect(call.targets, "an upload request with a target", call.first)
    return call.targets


async def retry_without_bytes(call: Call) -> Reply:
    """A retry that the server may hold while it waits for bytes."""
    try:
        return await call.retry()
    except TimedOut:
        call.server.run.silences -= 1  # This one is no sign of a server that hangs.
        raise CouldNotTest("the server is still waiting for the bytes, as it may: raise --timeout") from None


@shared
async def early_retry(server: Server) -> tuple[Call, Reply]:
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    return call, await retry_without_bytes(call)


@shared
async def wrong_length_upload(server: Server, extra_bytes: int) -> tuple[Call, Response, Reply]:
    """A body that is longer or shorter than declared: what the target says, and then the retry."""
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    response = await call.upload(call.file.sample.resized(call.file.sample.size + extra_bytes).data)
    return call, response, await retry_without_bytes(call)


@shared
async def second_write(server: Server, same_bytes: bool) -> Response:
    call = await (await controlled_call(server)).stage()
    return await call.upload(None if same_bytes else call.file.sample.altered)


async def empty_file_call(server: Server, tool: Tool | None = None) -> Call:
    call = await controlled_call(server, tool or await any_type_tool(server), inline=None)
    call.file.use(replace(call.file.sample, data=b""))
    return call


async def once_only_call(server: Server, tool: Tool | None = None) -> tuple[Call, bool]:
    """A call for the rules on repeats, and whether its tool is known to be unsafe to run twice."""
    if server.dialect == MERGED:
        tool = tool or await file_tool(server, lambda each: not each.is_safe_to_repeat, "is not marked safe to repeat")
    call = await controlled_call(server, tool)
    if server.setup.tools:
        return call, server.setup.once_only
    call.given["folderId"] = UNSAFE_FOLDER
    status = await call.status()
    return call, status.get("unsafeSave") is True if status else call.tool.name == "save_then_ask"


def expect_consumed(reply: Reply, is_once_only: bool, what: str) -> None:
    """-32602, which only a tool that is unsafe to run twice owes."""
    if reply.result_type in ("complete", "input_required") and not is_once_only:
        raise CouldNotTest(RAN_AGAIN)
    reply.expect_error(INVALID_PARAMS, what)


@shared
async def simultaneous_retries(server: Server) -> tuple[Call, bool, list[Reply]]:
    call, is_once_only = await once_only_call(server)
    await call.stage()
    # This leaves a connection open for each retry, so that they all go out in the same instant.
    await asyncio.gather(*(server.request("server/discover") for _ in range(SIMULTANEOUS_RETRIES)))
    return call, is_once_only, await asyncio.gather(*(call.retry() for _ in range(SIMULTANEOUS_RETRIES)))


def lifetime(server: Server) -> float:
    if server.setup.state_lifetime is None:
        raise CouldNotTest("it has to wait for an expiry: add --lifetime with the seconds that a requestState lasts")
    return server.setup.state_lifetime


async def outlive(server: Server, seconds: float) -> None:
    await server.sleep(seconds + MARGIN_SECONDS)


def tools_to_try_for_a_file(server: Server, listed: list[Tool]) -> list[Tool]:
    """Nothing marks a tool that returns a file: any that is named may, or else the one fixture that does."""
    tools = [tool for tool in server.permitted(listed) if server.setup.tools or tool.name == "export_orders"]
    if not tools:
        raise CouldNotTest("it has to call a tool that returns a file: add --tool NAME")
    return tools


async def download_tool_call(server: Server, tool: Tool) -> Call:
    return await Call.new(server, tool, inline=None) if tool.files else Call.of(server, tool)


@shared
async def download_call(server: Server) -> tuple[Call, Reply]:
    """A call whose result has download targets, and that result. To fetch one, use `fresh_download`."""
    for tool in tools_to_try_for_a_file(server, await listed_tools(server)):
        call = await download_tool_call(server, tool)
        with control():
            reply = await call.finish()
        is_embedded = any(block.get("type") == "resource" for block in reply.content)
        is_claimed = (tool.name == "export_orders" and not is_embedded) or EXTENSION in str(reply.result.get("_meta"))
        if reply.succeeded and (is_claimed or download_targets(server, reply)):
            return call, reply
        if server.setup.tools and not reply.succeeded:
            raise CouldNotTest(f"a plain call of {tool.name} has to succeed first {HINT}: {reply}")
    raise NotApplicable("no tool that the suite may call returns a download")


async def listed_downloads(server: Server) -> list[Target]:
    _, reply = await download_call(server)
    if not (targets := download_targets(server, reply)):
        raise NotApplicable("no tool that the suite may call returns a download")
    return targets


async def fresh_download(server: Server) -> Target:
    """A target that nobody has fetched, since one may serve only once."""
    await listed_downloads(server)
    earlier, _ = await download_call(server)
    with control():
        reply = await (await download_tool_call(server, earlier.tool)).finish()
        targets = download_targets(server, reply)
        expect(targets, "a download from a second call too", reply)
    return targets[0]
