"""Negotiation, inline files, the upload request and its targets."""

import json
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from ....http import Request, Response, header
from ....model import EARLIER, CouldNotTest, NotApplicable, Violation, control, dig, expect, expect_none
from ....spec.schemas import validate
from ....wire import EXTENSION
from ...calls import Call, expect_no_upload_request, file_tool, inline_limit, upload_targets
from ...expectations import expect_https, expect_refused
from ...stimuli import any_type_tool, controlled_call, expect_tool_accepts, first_targets, plain_call, upload_request
from ...subject import Server
from ...targets import Target, transfer
from ..merged import messages
from ..merged.uploads import expect_own_origin
from . import rules

BROWSER_ORIGIN = "http://localhost:6274"
"""That of the MCP Inspector, unless the operator gives an `Origin` header."""


def expect_within_the_mcp_path(server: Server, targets: list[Target]) -> None:
    expect_own_origin(server, targets)
    own = urlsplit(server.setup.url).path.rstrip("/")
    for target in targets:
        is_within = f"{urlsplit(target.url).path}/".startswith(f"{own}/")
        expect(is_within or target.get("credentials") != "include", f"an include target under {own}/", "one outside")


@rules.check("earlier.negotiation.advertise", defect="hides-extension")
async def extension_is_advertised(server: Server) -> None:
    """A server that asks for uploads names the extension in `server/discover`."""
    settings = dig((await server.discover()).result, "capabilities", "extensions", EXTENSION)
    if settings is None:
        with control():
            reply = await Call.of(server, await file_tool(server)).send()
        if upload_targets(server, reply) is None:
            raise NotApplicable("the server neither advertises the extension nor asks for uploads")
    expect(settings is not None, f"capabilities.extensions to hold {EXTENSION}", "none, and an upload request")
    expect_none(validate(EARLIER, "ServerSettings", settings), "well-formed settings")


@rules.check("earlier.arguments.inline", defect="refuses-empty-data")
async def empty_data_is_an_empty_file(server: Server) -> None:
    """`data: ""` carries an empty file."""
    call = await controlled_call(server, await any_type_tool(server), inline=True)
    call.file.use(replace(call.file.sample, data=b""), inline=True)
    expect_tool_accepts(server, await call.send(), "a call with an empty file")


@rules.check("earlier.arguments.validate-size", defect="trusts-inline-size")
async def inline_data_of_another_size_is_refused(server: Server) -> None:
    """`data` that is longer or shorter than `size` is refused."""
    call = await controlled_call(server, inline=True)
    for difference in (1, -1):
        call.file.value["size"] = call.file.sample.size + difference
        expect_refused(await call.send(), f"a size that is off by {difference:+}")
    await call.expect_runs(0)


@rules.check("earlier.arguments.validate-digest", defect="trusts-inline-digest")
async def inline_data_with_another_digest_is_refused(server: Server) -> None:
    """`data` that does not match `digest` is refused."""
    call = await controlled_call(server, inline=True)
    call.file.value["data"] = replace(call.file.sample, data=call.file.sample.altered).base64
    expect_refused(await call.send(), "data that does not match its digest")
    await call.expect_runs(0)


@rules.check("earlier.upload.request-shape", defect="omits-request-state")
async def upload_request_has_its_shape(server: Server) -> None:
    """A file without data gets `input_required`, with the upload method under `inputRequests.uploads` and a state."""
    reply = (await upload_request(server)).first
    mismatches = [each for each in validate(EARLIER, "UploadRequiredResult", reply.result) if len(each.path) < 5]
    expect_none(mismatches, "a well-formed upload request")


@rules.check("earlier.upload.only-if-declared", defect="assumes-upload")
async def no_upload_request_without_the_declaration(server: Server) -> None:
    """A request that does not declare the extension is never asked to upload."""
    call = await controlled_call(server)
    call.declare(None)
    reply = await call.send()
    expect_no_upload_request(server, reply)


@rules.check("earlier.upload.file-id-matches", defect="targets-every-file")
async def inline_file_beside_an_upload_gets_no_target(server: Server) -> None:
    """In a call with an inline file and one without data, only the second is listed."""
    call = await controlled_call(server, count=2)
    if call.file.sample.size > await inline_limit(server):
        raise NotApplicable("the server advertises no room for an inline file")
    call.file.use(call.file.sample, inline=True)
    with control():
        await call.ask()
    listed = [target.get("fileId") for target in call.targets]
    expect(call.file.value["id"] not in listed, "no target for the inline file", "one")


@rules.check("earlier.upload.target-shape", defect="earlier-plain-http")
async def upload_targets_are_https(server: Server) -> None:
    """Every upload target has an https URL."""
    for target in await first_targets(server):
        expect_https(server, target.url)


@rules.check("earlier.upload.target-shape", defect="earlier-includes-other-path")
async def include_targets_are_under_the_mcp_path(server: Server) -> None:
    """An `include` upload target lies under the MCP address, the only place where a client honours it."""
    expect_within_the_mcp_path(server, await first_targets(server))


@rules.check("earlier.transfer.no-url-in-result", defect="earlier-echoes-targets")
async def result_does_not_repeat_the_upload_url(server: Server) -> None:
    """The tool's result holds no upload URL."""
    await controlled_call(server)
    call, reply = await plain_call(server)
    said = json.dumps(reply.result, ensure_ascii=False)
    expect(not any(target.url in said for target in call.targets), "a result without the upload URL", "a copy of it")


async def _preflight(server: Server, url: str, method: str, names: list[str]) -> Response:
    headers = [
        ("Origin", header(server.setup.headers, "origin") or BROWSER_ORIGIN),
        ("Access-Control-Request-Method", method),
        *([("Access-Control-Request-Headers", ",".join(names))] if names else []),
    ]
    return await transfer(server, Request("OPTIONS", url, headers))


def _allows(response: Response, kind: str, wanted: list[str]) -> bool:
    listed = {each.strip() for each in (response.header(f"access-control-allow-{kind}") or "").lower().split(",")}
    return "*" in listed or listed >= set(wanted)


@rules.check("earlier.transfer.cors", defect="earlier-preflight-without-put")
async def omit_target_answers_the_preflight(server: Server) -> None:
    """Where browsers are served, an `omit` target lets them PUT with its listed headers."""
    target = (await first_targets(server))[0]
    if target.get("credentials") != "omit":
        raise NotApplicable("the server issues no omit targets")
    names = sorted(name.lower() for name, _ in target.listed_headers)
    with control():
        response = await _preflight(server, target.url, "PUT", names)
        answers = [response, *([] if server.on_stdio else [await _preflight(server, server.setup.url, "POST", [])])]
    if not any(answer.header("access-control-allow-origin") for answer in answers):
        raise NotApplicable("the server admits no browser; to try another origin, add --header 'Origin: ...'")
    is_allowed = (
        response.ok and response.header("access-control-allow-origin") and _allows(response, "methods", ["put"])
    )
    expect(
        is_allowed and _allows(response, "headers", names),
        "a preflight that allows the PUT",
        f"{response} that does not",
    )


@rules.check("earlier.security.server-redacts", defect="earlier-echoes-targets")
async def errors_quote_no_target(server: Server) -> None:
    """The refusal of a retry repeats neither the target's URL nor its headers."""
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    failed = {"resultType": "complete", "files": [{"fileId": call.file.value["id"], "status": "failed"}]}
    with control():
        reply = await call.retry({"inputResponses": {"uploads": failed}})
        expect_no_upload_request(server, reply, "an end to the call after a failed outcome")
    hidden = [call.target.url, *call.target.secrets(call.file.value)]
    said = json.dumps(reply.message, ensure_ascii=False)
    expect(not any(each in said for each in hidden), "a refusal that quotes no target", "one that does")


@rules.check("earlier.security.server-redacts", defect="earlier-quotes-arguments")
async def errors_quote_no_inline_data(server: Server) -> None:
    """The refusal of an inline file does not repeat its data."""
    call = await controlled_call(server, inline=True)
    call.file.value["size"] += 1
    with control():
        reply = await call.send()
        expect_refused(reply, "a wrong size")
    expect(call.file.value["data"] not in json.dumps(reply.message), "a refusal without the data", "one that quotes it")


@rules.check("earlier.upload.request-shape", "earlier.upload.target-shape", defect="omits-request-state", last=True)
async def every_message_fits_its_schema(server: Server) -> None:
    """Each part of each response that the draft defines has the shape that it should."""
    with suppress(CouldNotTest, NotApplicable, Violation):
        await upload_request(server)  # So that there is something to judge when this runs alone.
    await messages.every_message_fits_its_schema(server)
