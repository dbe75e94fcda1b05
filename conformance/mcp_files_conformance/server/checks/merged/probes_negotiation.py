"""What the text leaves open about capabilities, schemas and the upload request."""

import re

from ....model import OTHER, NotApplicable, control, dig, expect
from ....wire import EXTENSION, MARKER, MISSING_CAPABILITY
from ...calls import Call, answers_to, file_tool, inline_limit, listed_tools, takes_files, takes_uploads, upload_targets
from ...reply import Reply
from ...stimuli import controlled_call, first_targets, listed_downloads, upload_request
from ...subject import Server, declaring
from ...targets import is_loopback, origin
from ...tools import FileArgument, Tool
from . import rules
from .arguments import marked_arguments
from .asking import reply_probe, status_reading

RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.IGNORECASE)


async def _first_call_declaring(server: Server, settings: dict[str, object], inline: bool = False) -> Reply:
    call = await controlled_call(server, inline=inline)
    call.declare(settings)
    return await call.send()


CAPABILITY_STATUSES = {
    "http-400": "The error is the body of an HTTP 400.",
    "http-200": "The error comes with HTTP 200, as it must once an event stream has begun.",
}


@rules.probe("G1", CAPABILITY_STATUSES, variant="sends-errors-with-200")
async def status_of_missing_capability(server: Server) -> str:
    """Which HTTP status carries -32021?"""
    with control():
        reply = (await _first_call_declaring(server, {"download": {}})).expect_error(MISSING_CAPABILITY, "no upload")
    if reply.http is None:
        raise NotApplicable("stdio has no status")
    return status_reading(reply.http, CAPABILITY_STATUSES)


@rules.probe(
    "G9",
    {
        "inline-only": "The extension, without `upload`.",
        "upload": "`upload` too, for targets that are served elsewhere.",
        "nothing": "Not the extension at all.",
    },
    variant="hides-extension",
)
async def advertisement_on_stdio(server: Server) -> str:
    """What does a server on stdio advertise?"""
    if not server.on_stdio:
        raise NotApplicable("the server is not on stdio")
    if dig((await server.discover()).result, "capabilities", "extensions", EXTENSION) is None:
        return "nothing"
    return "upload" if await takes_uploads(server) else "inline-only"


@reply_probe(
    "X1",
    {
        "missing-capability": "`{}` is an inline-only client, as in the merged draft.",
        "upload-request": "`{}` is a client that uploads, as in the earlier draft.",
    },
    variant="assumes-upload",
)
async def empty_declaration(server: Server) -> Reply:
    """Can a client that declares `{}` upload?"""
    return await _first_call_declaring(server, {})


@reply_probe(
    "D2",
    {
        "runs": "The bytes are there, so the settings no longer matter.",
        "missing-capability": "The first row of the error table applies to a retry too.",
        "invalid-params": "The settings are part of what the state binds.",
    },
    variant="binds-settings",
)
async def retry_without_upload_setting(server: Server) -> Reply:
    """What does a retry get that no longer declares `upload`?"""
    call = await (await controlled_call(server)).stage()
    call.declare({"download": {}})
    return await call.retry()


@reply_probe(
    "D3",
    {"upload-request": "`true` declares the setting.", "missing-capability": "Only an object declares it."},
    variant="swaps-meaning-of-true",
)
async def upload_declared_as_true(server: Server) -> Reply:
    """Does `upload: true` declare uploads?"""
    return await _first_call_declaring(server, {"upload": True, "download": {}})


@reply_probe(
    "D3",
    {"upload-request": "The member's presence declares it.", "missing-capability": "`false` does not declare it."},
    variant="assumes-upload",
)
async def upload_declared_as_false(server: Server) -> Reply:
    """Does `upload: false` declare uploads?"""
    return await _first_call_declaring(server, {"upload": False, "download": {}})


@reply_probe(
    "D4",
    {
        "runs": "The request counts as undeclared, so inline files work.",
        "missing-capability": "Everything is off, and the server asks for the extension.",
        "tool-error": "Everything is off, and the tool says so.",
    },
    variant="refuses-unknown-revision",
)
async def inline_file_under_unknown_revision(server: Server) -> Reply:
    """Does an unknown `revision` switch off inline files too?"""
    return await _first_call_declaring(server, {"upload": {}, "revision": "no-such-revision"}, inline=True)


@rules.probe(
    "D5",
    {
        "everyone": "File tools are listed whatever the request declares.",
        "any-declaration": "They are listed for every request that names the extension.",
        "able-to-send": "They are hidden from a client that declares only `download`, too.",
    },
    variant="hides-file-tools",
)
async def who_is_shown_file_tools(server: Server) -> str:
    """Which requests are shown the tools that take a file?"""
    await marked_arguments(server)
    with control():
        listings = [await server.tools(each) for each in ({}, declaring({"download": {}}), declaring({}))]
    shown = tuple(any(map(takes_files, tools)) for tools in listings)
    readings = {(True, True): "everyone", (False, True): "any-declaration", (False, False): "able-to-send"}
    return readings.get((shown[0], shown[1]), OTHER)


@rules.probe(
    "D6",
    {"advertises": "It advertises the extension.", "silent": "It goes by the client's declaration alone."},
    variant="hides-extension",
)
async def advertisement_beside_downloads(server: Server) -> str:
    """Does a server that returns downloads advertise the extension?"""
    await listed_downloads(server)
    settings = dig((await server.discover()).result, "capabilities", "extensions", EXTENSION)
    return "silent" if settings is None else "advertises"


def _is_spelled_out(tool: Tool, argument: FileArgument) -> bool:
    return MARKER in str(dig(tool.schema, "properties", argument.location[0]))


@rules.probe(
    "D7",
    {
        "top-level": "Directly on a top-level argument, its items or its branches.",
        "nested": "Also within other objects.",
        "by-reference": "Also behind `$ref`.",
    },
    variant="marks-by-reference",
)
async def where_markers_sit(server: Server) -> str:
    """Where in its schemas does the server put `x-mcp-file`?"""
    marked = await marked_arguments(server)
    if not all(_is_spelled_out(tool, argument) for tool, argument in marked):
        return "by-reference"
    is_nested = any(isinstance(step, str) for _, argument in marked for step in argument.location[1:])
    return "nested" if is_nested else "top-level"


def _unmarked_branch(tool: Tool) -> FileArgument | None:
    """An object branch beside the marked one."""
    siblings = (place for place in tool.branches if place.location == tool.files[0].location)
    return next((each for each in siblings if MARKER not in each.schema and each.schema.get("type") == "object"), None)


@reply_probe(
    "D8",
    {
        "upload-request": "The marked branch wins: the value is a file.",
        "runs": "The unmarked branch wins: the value is plain data.",
        "tool-error": "The value is refused.",
    },
    variant="prefers-unmarked-branch",
)
async def value_that_fits_two_branches(server: Server) -> Reply:
    """Is a value that fits a marked and an unmarked branch a file?"""
    tool = await file_tool(server, _unmarked_branch, "takes a file or another object")
    call = await controlled_call(server, tool)
    branch = _unmarked_branch(tool)
    assert branch
    call.file.value = Tool({"name": tool.name, "inputSchema": branch.schema}).arguments() | call.file.value
    return await call.send()


@rules.probe(
    "D9",
    {"all-members": "Marked schemas describe all six members.", "some-members": "They leave optional members out."},
    variant="describes-no-data",
)
async def members_that_schemas_describe(server: Server) -> str:
    """How much of `FileInput` do the marked schemas spell out?"""
    members = {"id", "name", "mimeType", "size", "digest", "data"}
    described = [dig(argument.schema, "properties") or () for _, argument in await marked_arguments(server)]
    return "all-members" if all(members <= set(each) for each in described) else "some-members"


@reply_probe(
    "D14",
    {"runs": "An empty file needs no transfer.", "tool-error": "The server has no way to accept any file."},
    variant="has-no-way-for-empty-files",
)
async def empty_file_with_no_transfer_mode(server: Server) -> Reply:
    """Does a server with neither inline transfer nor uploads take an empty file?"""
    if await takes_uploads(server) or await inline_limit(server):
        raise NotApplicable("the server has a way to transfer files")
    plain = [
        tool for tool in server.permitted(await listed_tools(server)) if takes_files(tool) and tool.is_safe_to_repeat
    ]
    call = Call.of(server, plain[0] if plain else await file_tool(server))
    for file in call.files:
        file.use(file.sample.resized(0))
    return await call.send()


@rules.probe(
    "D18",
    {"absent": "The result has no `content`.", "present": "It has one, for SDKs that demand it of every result."},
    variant="swaps-content-of-upload-request",
)
async def content_of_upload_request(server: Server) -> str:
    """Does an upload request carry `content`?"""
    await first_targets(server)
    return "present" if "content" in (await upload_request(server)).first.result else "absent"


@reply_probe(
    "D18",
    {"runs": "It runs at once.", "upload-request": "It first gets an upload request for nothing."},
    variant="asks-for-no-uploads",
)
async def call_with_nothing_to_upload(server: Server) -> Reply:
    """What does an all-inline call get from a client that declares `upload`?"""
    call = await Call.new(server, inline=True)
    call.answers_forms = False
    reply = await call.send()
    if answers_to(reply):
        raise NotApplicable("the tool asks a question first")
    with control():
        expect(reply.succeeded or upload_targets(server, reply) == [], "a plain inline call to work", reply)
    return reply


@rules.probe(
    "D30",
    {
        "rfc-3339": "A date and time with an offset.",
        "other-iso-8601": "Another form, such as one without an offset.",
        "absent": "The server gives none.",
    },
    variant="writes-local-time",
)
async def form_of_expires_at(server: Server) -> str:
    """In which form does the server write `expiresAt`?"""
    target = (await first_targets(server))[0]
    if (text := target.get("expiresAt")) is None:
        return "absent"
    return "rfc-3339" if RFC_3339.fullmatch(str(text)) else "other-iso-8601"


@rules.probe(
    "D34",
    {"https-url": "An https `url`.", "http-url": "An http `url`.", "path": "A `path`, which inherits the scheme."},
    variant="issues-http-urls",
)
async def target_on_loopback(server: Server) -> str:
    """What kind of target does a server on loopback issue?"""
    target = (await first_targets(server))[0]
    scheme, host, _ = origin(target.url)
    if not is_loopback(host):
        raise NotApplicable("the targets are not on loopback")
    return "path" if target.get("url") is None else f"{scheme}-url"
