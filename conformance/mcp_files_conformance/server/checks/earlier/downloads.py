"""Returned files: a `resource_link` with a target in its `_meta`."""

import re

from ....model import EARLIER, Json, dig, expect, expect_none
from ....spec.schemas import validate
from ....wire import EXTENSION
from ...calls import download_targets
from ...expectations import expect_answer, expect_https
from ...stimuli import download_call, download_tool_call, listed_downloads
from ...subject import Server
from . import rules
from .uploads import expect_within_the_mcp_path

CREDENTIAL_IN_URI = re.compile(r"//[^/?#]*@|[?&][\w-]*(sig|signature|token|credential|secret|api_?key)=", re.IGNORECASE)


async def download_links(server: Server) -> list[Json]:
    _, reply = await download_call(server)
    return [block for block in reply.content if dig(block, "_meta", EXTENSION) is not None]


@rules.check("earlier.downloads.resource-link", defect="earlier-lists-downloads-in-meta")
async def returned_file_is_a_resource_link(server: Server) -> None:
    """A returned file is a `resource_link` in `content`, with a target under the extension's key in its `_meta`."""
    links = await download_links(server)
    expect(links, "a resource_link with a download target", "none in content")
    mismatches = [each for link in links for each in validate(EARLIER, "DownloadLink", link) if len(each.path) < 2]
    expect_none(mismatches, "a well-formed link")


@rules.check("earlier.downloads.target-shape", defect="earlier-plain-http")
async def download_targets_are_https(server: Server) -> None:
    """Every download target has an https URL."""
    for target in await listed_downloads(server):
        expect_https(server, target.url)


@rules.check("earlier.downloads.target-shape", defect="earlier-includes-other-path")
async def include_downloads_are_under_the_mcp_path(server: Server) -> None:
    """An `include` download target lies under the MCP address."""
    expect_within_the_mcp_path(server, await listed_downloads(server))


@rules.check("earlier.downloads.only-if-declared", defect="assumes-download")
async def no_download_target_without_the_declaration(server: Server) -> None:
    """A request that does not declare the extension gets no download target."""
    await listed_downloads(server)
    declared, _ = await download_call(server)
    call = await download_tool_call(server, declared.tool)
    call.declare(None)
    reply = await call.finish()
    expect_answer(reply, "an answer")
    expect(not download_targets(server, reply), "no download target", "one")


@rules.check("earlier.downloads.uri-has-no-credential", defect="earlier-signs-the-uri")
async def link_uri_holds_no_credential(server: Server) -> None:
    """The link's `uri` has no user information, no signature or token in its query, and no header of the target."""
    targets = await listed_downloads(server)
    header_values = [value for target in targets for _, value in target.listed_headers if len(value) > 15]
    for link in await download_links(server):
        uri = str(link.get("uri"))
        has_credential = CREDENTIAL_IN_URI.search(uri) or any(value in uri for value in header_values)
        expect(not has_credential, "a uri that only identifies the file", "one with a credential in it")
