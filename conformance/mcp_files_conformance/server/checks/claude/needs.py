"""Whether Claude would take a server of the merged draft. These come from its guide for connectors, not from a text.

Claude tells a server nothing when it dislikes a response, so each need is a check. What it cannot do without fails;
what it may get by without warns.
"""

import functools
import ipaddress
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ....http import header, media_type
from ....model import MERGED, Cases, Level, NotApplicable, control, dig, expect, expect_none
from ....spec.schemas import validate
from ....wire import EXTENSION, MARKER, MISSING_CAPABILITY
from ...calls import Call, file_tool, listed_tools, takes_files
from ...reply import Reply
from ...samples import UNKNOWN_TYPE
from ...stimuli import controlled_call, download_call, expect_tool_accepts, listed_downloads
from ...subject import Server, shared
from ...targets import Target, origin
from ...tools import Tool, whole_number
from ..merged.downloads import small_download

rules = Cases("claude", "server")
Need = Callable[[Server], Awaitable[None]]

DISCOVERY_SECONDS = 2
MAX_FILES = 10
MAX_URL_BYTES = 8192
MAX_STATE_CHARACTERS = 32_000
MAX_RESPONSE_BYTES = 1_000_000
MAX_FORM_FIELDS = 32
MAX_HEADERS, MAX_HEADER_NAME_BYTES, MAX_HEADER_VALUE_BYTES = 16, 128, 4096
RESERVED_HEADERS = {"authorization", "cookie", "host", "content-length", "date", "user-agent"}
COMBINATORS = ("anyOf", "oneOf", "allOf")
SLACK = timedelta(minutes=1)  # For the two clocks, and the time that the answer took.


def need(defect: str, level: Level = "MUST") -> Callable[[Need], Need]:
    def register(check: Need) -> Need:
        @functools.wraps(check)
        async def in_the_merged_draft(server: Server) -> None:
            await check(server.speaking(MERGED))

        return rules.check(defect=defect, level=level)(in_the_merged_draft)

    return register


async def file_tools(server: Server) -> list[Tool]:
    """Those named with --tool, or else all."""
    tools = [tool for tool in await listed_tools(server) if MARKER in json.dumps(tool.schema)]
    if tools := [tool for tool in tools if tool.name in server.setup.tools or not server.setup.tools]:
        return tools
    raise NotApplicable("no tool takes a file")


def as_claude(call: Call) -> Call:
    """It always sends a digest, never `data`, and answers no form."""
    for file in call.files:
        file.value["digest"] = file.sample.digest
    call.answers_forms = False
    return call


@shared
async def first_call(server: Server, count: int) -> Call:
    """For looking at: nothing is sent to its targets."""
    call = as_claude(await Call.new(server, count=count))
    with control():
        await call.ask()
    return call


async def all_targets(server: Server) -> list[Target]:
    found: list[Target] = []
    with suppress(NotApplicable):
        found += (await first_call(server, 1)).targets
    with suppress(NotApplicable):
        found += await listed_downloads(server)
    if not found:
        raise NotApplicable("the server issues no targets")
    return found


async def all_replies(server: Server) -> list[Reply]:
    """The results that carry those targets."""
    await all_targets(server)
    replies = []
    with suppress(NotApplicable):
        replies.append((await first_call(server, 1)).first)
    with suppress(NotApplicable):
        replies.append((await download_call(server))[1])
    return replies


def expect_lasting(target: Target, minutes: int, what: str) -> None:
    if target.expires_at is None:
        raise NotApplicable(f"{what} has no expiresAt")
    left = target.expires_at - datetime.now(UTC)
    expect(left + SLACK >= timedelta(minutes=minutes), f"{what} to last {minutes} minutes", f"{left // SLACK} minutes")


@need("claude-slow-discovery")
async def discovery_is_quick(server: Server) -> None:
    """`server/discover` is answered within 2 seconds, and names the extension."""
    started = time.monotonic()
    reply = await server.request("server/discover")
    seconds = time.monotonic() - started
    expect(dig(reply.result, "capabilities", "extensions", EXTENSION) is not None, f"{EXTENSION} in the answer", reply)
    expect(seconds <= DISCOVERY_SECONDS, f"an answer within {DISCOVERY_SECONDS} s", f"one after {seconds:.1f} s")


@need("claude-inline-only")
async def uploads_are_offered(server: Server) -> None:
    """A server with file tools advertises `upload`, since Claude never sends inline data."""
    await file_tools(server)
    settings = await server.settings()
    expect(isinstance(settings.get("upload"), dict), '"upload": {} in the settings', json.dumps(settings))


@need("hides-file-tools")
async def file_tools_are_listed_without_a_declaration(server: Server) -> None:
    """File tools are listed even for a request that declares nothing."""
    shown = [tool.name for tool in await server.tools({}) if takes_files(tool)]
    hidden = [tool.name for tool in await file_tools(server) if tool.name not in shown]
    expect(not hidden, "every file tool in the list", f"a list without {', '.join(hidden)}")


def _file_object(argument: object) -> object:
    """The marked schema of an argument in one of the forms that Claude knows."""
    branches = dig(argument, "anyOf")
    if isinstance(branches, list) and len(others := [each for each in branches if dig(each, "type") != "null"]) == 1:
        argument = others[0]
    schema = dig(argument, "items") if dig(argument, "type") == "array" else argument
    return schema if dig(schema, MARKER) is not None else None


@need("marks-by-reference")
async def markers_are_on_top_level_arguments(server: Server) -> None:
    """A marker is on an argument itself, on its array's items, or on the branch of an `anyOf` with null."""
    for tool in await file_tools(server):
        at_root = [keyword for keyword in (MARKER, *COMBINATORS) if keyword in tool.schema]
        expect(not at_root, f"no marker or combinator at the root of {tool.name}", ", ".join(at_root))
        for place in tool.files:
            name = place.location[0]
            is_known = _file_object(dig(tool.schema, "properties", name))
            expect(is_known, f"the marker of {name} in {tool.name} in one of those places", "one elsewhere")
            fewest = whole_number(dig(place.array, "minItems")) or 0
            expect(fewest <= MAX_FILES, f"{tool.name} to need at most {MAX_FILES} files", fewest)


@need("requires-no-members")
async def file_objects_have_the_usual_members(server: Server) -> None:
    """A marked schema describes and requires `id`, `mimeType` and `size`, and requires nothing that Claude lacks."""
    usual, sent = {"id", "mimeType", "size"}, {"id", "name", "mimeType", "size", "digest"}
    for tool in await file_tools(server):
        for place in tool.files:
            required = set(map(str, place.required_members))
            expect(usual <= required <= sent, f"{tool.name} to require id, mimeType and size", sorted(required))
            lacking = [name for name in sorted(usual) if dig(place.schema, "properties", name) is None]
            expect(not lacking, f"{tool.name} to describe the usual members", f"no {', '.join(lacking)}")


@need("claude-refuses-repeats")
async def first_call_may_be_repeated(server: Server) -> None:
    """A first call with a digest gets targets each time that it is sent, and the last ones work."""
    call = as_claude(await controlled_call(server))
    await call.ask()
    await call.ask()
    (await call.finish(call.first)).expect_success("the retry")


@need("claude-asks-a-question")
async def file_tool_asks_nothing(server: Server) -> None:
    """A tool that moves a file makes no input request."""
    call = as_claude(await Call.new(server))
    with control():
        reply = await call.finish()
    expect(reply.result_type != "input_required", "no input request", reply)
    expect_tool_accepts(server, reply, "a call with an uploaded file")


@need("claude-trusts-only-known-types", "SHOULD")
async def vaguely_typed_file_is_accepted(server: Server) -> None:
    """An acceptable file is taken as `application/octet-stream`, and JSON as `text/plain`, as Claude labels them."""
    # The working group's save_to_folder has to refuse them.
    tool = await file_tool(server, lambda each: each.files[0].accept and each.name != "save_to_folder", "has accept")
    call = as_claude(await controlled_call(server, tool))
    label = "text/plain" if call.file.sample.mime_type == "application/json" else UNKNOWN_TYPE
    call.file.value["mimeType"] = label
    (await call.finish()).expect_success(f"a call with {call.file.sample.mime_type} labelled {label}")


@need("claude-path-targets")
async def targets_are_https_urls_on_a_named_host(server: Server) -> None:
    """Each target is an https `url` on port 443, with a host name and no fragment."""
    for target in await all_targets(server):
        expect(target.get("url") is not None, "a url target", "a path, which Claude's guide never mentions")
        scheme, host, port = origin(target.url)
        expect((scheme, port) == ("https", 443), "https on port 443", f"{scheme} on port {port}")
        with suppress(ValueError):
            expect(not ipaddress.ip_address(host or ""), "a host name", f"the address {host}")
        expect("#" not in target.url, "a URL without a fragment", "one with #")


@need("adds-undefined-member")
async def targets_have_no_undefined_members(server: Server) -> None:
    """Each target has only the members that the draft defines."""
    for target in await all_targets(server):
        mismatches = validate(
            MERGED, "UploadTarget" if "fileId" in target.members else "DownloadTarget", target.members
        )
        expect_none(mismatches, "a target of the defined shape")


@need("claude-includes-elsewhere")
async def include_is_used_only_where_claude_allows(server: Server) -> None:
    """`include` appears only on the connector's origin, and only after a call that had `Authorization`."""
    for target in await all_targets(server):
        if target.get("credentials") == "include":
            expect(header(server.setup.headers, "authorization"), "omit, since the call had no credential", "include")
            expect(origin(target.url) == origin(server.setup.url), "include on the server's origin", "another origin")


@need("claude-lists-user-agent")
async def target_headers_are_within_the_limits(server: Server) -> None:
    """A target lists at most 16 short headers, each once, and none that Claude sets itself."""
    for target in await all_targets(server):
        names = [name.lower() for name, _ in target.listed_headers]
        expect(len(names) <= MAX_HEADERS, f"at most {MAX_HEADERS} headers", len(names))
        expect(len(set(names)) == len(names), "each header once", ", ".join(names))
        expect(not (reserved := RESERVED_HEADERS & set(names)), "no reserved header", ", ".join(sorted(reserved)))
        for name, value in target.listed_headers:
            is_short = len(name) <= MAX_HEADER_NAME_BYTES and len(value) <= MAX_HEADER_VALUE_BYTES
            expect(is_short, f"names of {MAX_HEADER_NAME_BYTES} bytes and values of {MAX_HEADER_VALUE_BYTES}", "longer")


@need("claude-long-state")
async def responses_are_within_the_limits(server: Server) -> None:
    """URLs, forms, the `requestState` and the whole response are short enough."""
    for reply in await all_replies(server):
        state, size = str(reply.result.get("requestState", "")), len(json.dumps(reply.message))
        expect(len(state) < MAX_STATE_CHARACTERS, f"a state under {MAX_STATE_CHARACTERS} characters", len(state))
        expect(size < MAX_RESPONSE_BYTES, f"a response under {MAX_RESPONSE_BYTES} bytes", size)
    for target in await all_targets(server):
        expect(len(target.url) <= MAX_URL_BYTES, f"a URL of at most {MAX_URL_BYTES} bytes", len(target.url))
        fields = target.get("form", "fields")
        count = len(fields) if isinstance(fields, list) else 0
        expect(count <= MAX_FORM_FIELDS, f"at most {MAX_FORM_FIELDS} form fields", count)


@need("claude-short-lived-targets")
async def upload_target_lasts_20_minutes(server: Server) -> None:
    """An upload target lasts 20 minutes."""
    call = await first_call(server, 1)
    with control():
        target = call.target
    expect_lasting(target, 20, "the target")


@need("claude-short-lived-targets", "SHOULD")
async def targets_of_several_files_last_75_minutes(server: Server) -> None:
    """With several files in a call, each target lasts 75 minutes."""
    for target in (await first_call(server, 2)).targets:
        expect_lasting(target, 75, "each target")


@need("claude-short-lived-targets", "SHOULD")
async def download_target_lasts_an_hour(server: Server) -> None:
    """A download target lasts about an hour."""
    expect_lasting((await listed_downloads(server))[0], 55, "the download target")


@need("sends-errors-with-200")
async def statuses_are_the_expected_ones(server: Server) -> None:
    """Results come with HTTP 200, and -32021 as JSON with HTTP 400."""
    if server.on_stdio:
        raise NotApplicable("Claude's connectors are reached over HTTP")
    for reply in await all_replies(server):
        expect(reply.http and reply.http.status == 200, "HTTP 200 with a result", reply.http)
    with suppress(NotApplicable):
        call = as_claude(await Call.new(server))
        call.declare({})
        if (reply := await call.send()).code == MISSING_CAPABILITY and reply.http:
            seen = reply.http.status, media_type(reply.http.header("content-type"))
            expect(seen == (400, "application/json"), "HTTP 400 and JSON with -32021", "HTTP {} and {}".format(*seen))


@need("copies-target-into-content")
async def targets_are_not_copied_elsewhere(server: Server) -> None:
    """No target's URL or header value appears a second time in its result."""
    targets = await all_targets(server)
    secrets = [value for target in targets for name, value in target.listed_headers if name.lower() != "content-type"]
    secrets += [target.url for target in targets if target.get("url")]
    for reply in await all_replies(server):
        meta = reply.result.get("_meta")
        rest = reply.result | {"uploads": None, "_meta": meta | {EXTENSION: None} if isinstance(meta, dict) else None}
        text = json.dumps(rest, ensure_ascii=False)
        expect(not any(len(each) > 15 and each in text for each in secrets), "no copy of a target", "one in the result")


@need("ignores-ranges")
async def download_can_be_fetched_in_ranges(server: Server) -> None:
    """A download answers several GETs, whole and in ranges, uncompressed and under one strong ETag."""
    target = await small_download(server)
    whole = await target.fetch([("Accept-Encoding", "gzip")])
    expect(whole.status == 200, "HTTP 200, without a redirect", whole)
    expect((coding := whole.header("content-encoding")) in (None, "identity"), "no content coding", coding)
    etag = whole.header("etag") or "none"
    expect(etag.startswith('"'), "a strong ETag", etag)
    if whole.body:
        part = await target.fetch([("Range", "bytes=0-0")])
        expect(part.status == 206 and part.body == whole.body[:1], "206 with the first byte", part)
        expect(part.header("etag") == etag, "the same ETag on a range", part.header("etag"))
