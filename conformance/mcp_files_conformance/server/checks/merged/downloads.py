"""Downloads."""

from ....http import MAX_RESPONSE_BYTES, Response
from ....model import CouldNotTest, NotApplicable, control, dig, expect
from ....wire import EXTENSION, MISSING_CAPABILITY, digest_of
from ...calls import download_targets, listed_tools
from ...expectations import expect_refused
from ...reply import Reply
from ...stimuli import download_call, download_tool_call, fresh_download, listed_downloads
from ...subject import Server, shared
from ...targets import Target, decoded
from ...tools import Tool, whole_number
from . import rules
from .capabilities import expect_missing_capability
from .uploads import expect_acceptable, expect_not_in_content, expect_own_origin


async def small_download(server: Server) -> Target:
    target = await fresh_download(server)
    if (whole_number(target.get("size")) or 0) > MAX_RESPONSE_BYTES // 2:
        raise CouldNotTest(f"the download is over {MAX_RESPONSE_BYTES // 2} bytes: choose a smaller one with --arg")
    return target


@shared
async def fetched(server: Server) -> tuple[Target, Response]:
    target = await small_download(server)
    return target, await target.fetch()


async def reply_without_download(server: Server, tool: Tool) -> Reply:
    """What a tool that returns a file tells a client that does not take downloads."""
    call = await download_tool_call(server, tool)
    call.declare({"upload": {}})
    return await call.finish()


@rules.check("merged.downloads.in-meta", defect="misplaces-downloads")
async def downloads_are_listed_in_meta(server: Server) -> None:
    """A returned file is an entry of `downloads`, under the extension's key in the result's `_meta`."""
    _, reply = await download_call(server)
    listed = dig(reply.result, "_meta", EXTENSION, "downloads")
    expect(isinstance(listed, list), f'a list at _meta["{EXTENSION}"].downloads', "none")


@rules.check("merged.downloads.describe-in-content", defect="says-nothing-of-downloads")
async def result_with_downloads_has_content(server: Server) -> None:
    """A result with downloads describes itself in `content`."""
    await listed_downloads(server)
    _, reply = await download_call(server)
    is_described = any(block.get("type") != "text" for block in reply.content) or reply.text.strip()
    expect(is_described, "content that describes the result", "none")


@rules.check("merged.downloads.target-shape", defect="lists-forbidden-header")
async def download_targets_are_acceptable(server: Server) -> None:
    """No rule makes a client reject a download target."""
    expect_acceptable(await listed_downloads(server), "DownloadTarget")


@rules.check("merged.downloads.fetchable", defect="lists-download-too-early")
async def listed_download_can_be_fetched_at_once(server: Server) -> None:
    """A GET right after the result is answered with 200."""
    target, response = await fetched(server)
    allowed = (200, 204) if target.get("size") == 0 else (200,)
    expect(response.status in allowed, "HTTP 200 from the download target", response)


@rules.check("merged.downloads.metadata-true", defect="serves-other-bytes")
async def download_matches_its_size_and_digest(server: Server) -> None:
    """The file that is served has the listed `size`, and the listed `digest` if there is one."""
    with control():
        target, response = await fetched(server)
        expect(response.ok, "2xx from the download target", response)
    data = decoded(response)
    expect(target.get("size") in (None, len(data)), f"{target.get('size')} bytes", len(data))
    listed, actual = target.get("digest", "value"), digest_of(data)["value"]
    expect(listed in (None, actual), f"the digest {listed}", actual)


@rules.check("merged.downloads.only-if-declared", defect="assumes-download")
async def no_download_target_without_download(server: Server) -> None:
    """A request that does not declare `download` gets no download target."""
    await listed_downloads(server)
    call, _ = await download_call(server)
    reply = await reply_without_download(server, call.tool)
    expect(reply.result_type or reply.code == MISSING_CAPABILITY, "a result or -32021", reply)
    expect(not download_targets(server, reply), "no download target", "one")


@rules.check("merged.errors.download-undeclared", defect="names-no-capability")
async def missing_download_capability_is_named(server: Server) -> None:
    """A tool that can only return a download tells a client without `download` so, with -32021."""
    await listed_downloads(server)
    call, _ = await download_call(server)
    echoes = [tool for tool in server.permitted(await listed_tools(server)) if tool.name == "echo_file"]
    for tool in [call.tool, *echoes]:
        reply = await reply_without_download(server, tool)
        if not reply.result_type:
            return expect_missing_capability(reply, "download", "a call without the download setting")
    raise NotApplicable("the tool has an answer for clients that take no downloads")


@rules.check("merged.targets.not-in-content", defect="copies-target-into-content")
async def download_target_is_not_in_the_content(server: Server) -> None:
    """No listed target is repeated in `content` or `structuredContent`."""
    targets = await listed_downloads(server)
    _, reply = await download_call(server)
    expect_not_in_content(reply, [secret for target in targets for secret in target.secrets(target.members)])


@rules.check("merged.credentials.include-own-url", defect="includes-other-origin")
async def include_downloads_are_the_servers_own(server: Server) -> None:
    """An `include` download target is a path, or on the origin of the MCP address."""
    expect_own_origin(server, await listed_downloads(server))


@rules.check("merged.credentials.verify-principal", defect="takes-any-credential")
async def include_download_needs_the_owners_credential(server: Server) -> None:
    """An `include` download is served neither to another principal nor to nobody."""
    if (await listed_downloads(server))[0].get("credentials") != "include":
        raise NotApplicable("the server issues no include targets")
    server.headers("other")
    target = await small_download(server)
    expect_refused(await target.fetch(principal="other"), "another principal's GET")
    expect_refused(await target.fetch(principal="nobody"), "a GET with no credential")
    with control():
        response = await target.fetch()
        expect(response.ok, "the owner's GET to succeed", response)
