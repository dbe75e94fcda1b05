"""What the text leaves open about transfers, retries and downloads."""

import gzip
import re

from ....model import NotApplicable, control, dig, expect
from ....wire import INVALID_PARAMS, MISSING_CAPABILITY
from ...calls import Call, file_tool
from ...reply import Reply
from ...stimuli import (
    controlled_call,
    download_call,
    listed_downloads,
    once_only_call,
    retry_without_bytes,
    second_write,
    simultaneous_retries,
    wrong_length_upload,
)
from ...subject import Server
from ...targets import decoded
from ...tools import Tool
from . import rules
from .asking import reply_probe, status_reading
from .downloads import reply_without_download, small_download
from .questions import asked_before_upload
from .retries import rename_file


def _defaults(tool: Tool) -> dict[str, object]:
    required = tool.resolve(tool.schema).get("required", [])
    optional = {name: tool.resolve(schema) for name, schema in tool.properties.items() if name not in required}
    return {name: schema["default"] for name, schema in optional.items() if "default" in schema}


@reply_probe(
    "G4",
    {"invalid-params": "Arguments are compared as sent.", "runs": "They are compared with defaults filled in."},
    variant="ignores-changed-call",
)
async def retry_that_spells_out_a_default(server: Server) -> Reply:
    """Does a retry that spells out a default equal a first call that left it out?"""
    tool = await file_tool(server, _defaults, "has an argument with a default")
    call = await (await controlled_call(server, tool)).stage()
    if _defaults(tool) | call.arguments == call.arguments:
        raise NotApplicable("the call leaves no default out")
    return await call.retry(arguments=_defaults(tool) | call.arguments)


@rules.probe(
    "G5",
    {
        "decoded": "The coding is undone, and `size` describes the result.",
        "refused": "The target refuses the body.",
        "stored-as-sent": "The target takes the coded bytes as the file, which then fails its checks.",
    },
    variant="decodes-gzip",
)
async def upload_in_gzip(server: Server) -> str:
    """What happens to an upload with `Content-Encoding: gzip`?"""
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    if call.target.get("form") is not None:
        raise NotApplicable("a form upload has no content coding")
    sample = call.file.sample
    response = await call.target.upload(sample, gzip.compress(sample.data), [("Content-Encoding", "gzip")])
    if 400 <= response.status < 500:
        return "refused"
    expect(response.ok, "2xx or 4xx", response)
    return "decoded" if (await retry_without_bytes(call)).succeeded else "stored-as-sent"


USED_STATUSES = {
    "http-409": "409 Conflict.",
    "http-412": "412 Precondition Failed, as object stores answer.",
    "http-4xx": "Another refusal, such as 403, 404 or 410.",
    "http-2xx": "The target stays writable.",
}
LENGTH_STATUSES = {
    "http-413": "413 Content Too Large.",
    "http-400": "400 Bad Request.",
    "http-4xx": "Another refusal, such as 403 or 422.",
    "http-2xx": "The target takes it, and the retry finds out.",
}
REPEAT_STATUSES = {"http-2xx": "The same bytes are acknowledged again.", "http-4xx": "Any second write is refused."}


@rules.probe("G6", USED_STATUSES, variant="answers-like-an-object-store")
async def status_of_a_used_target(server: Server) -> str:
    """Which status does a target give to other bytes once it has its file?"""
    return status_reading(await second_write(server, same_bytes=False), USED_STATUSES)


@rules.probe("G6", LENGTH_STATUSES, variant="answers-like-an-object-store")
async def status_of_a_long_body(server: Server) -> str:
    """Which status does a target give to a body that is too long?"""
    _, response, _ = await wrong_length_upload(server, 1)
    return status_reading(response, LENGTH_STATUSES)


@rules.probe("D20", REPEAT_STATUSES, variant="answers-like-an-object-store")
async def same_bytes_sent_twice(server: Server) -> str:
    """What does a client get that lost the 2xx and sends the same bytes again?"""
    return status_reading(await second_write(server, same_bytes=True), REPEAT_STATUSES)


async def _replay(call: Call) -> Reply:
    await call.stage()
    with control():
        (await call.retry()).expect_success("the first retry")
    return await call.retry()


@reply_probe(
    "D23",
    {
        "invalid-params": "A tool with no hint is taken to be unsafe to run twice.",
        "runs": "The hints do not decide, and this tool runs again.",
        "tool-error": "The state still verifies, but the file is gone.",
    },
    variant="runs-again",
)
async def replay_to_a_tool_without_hints(server: Server) -> Reply:
    """Does a repeated retry run a tool that is marked neither idempotent nor read-only?"""
    call, _ = await once_only_call(server)
    return await _replay(call)


@rules.probe(
    "D24",
    {
        "invalid-params": "Every loser is told that the state is used.",
        "tool-error": "A loser can be told that the tool did not run, although it did.",
    },
    variant="looks-for-bytes-first",
)
async def losers_of_simultaneous_retries(server: Server) -> str:
    """What are the losers among simultaneous retries told?"""
    _, _, replies = await simultaneous_retries(server)
    if not (losers := [reply for reply in replies if not reply.succeeded]):
        raise NotApplicable("the server treats the tool as safe to run twice")
    for reply in losers:
        expect(reply.is_tool_error or reply.code == INVALID_PARAMS, "-32602 or a tool error", reply)
    return "tool-error" if any(reply.is_tool_error for reply in losers) else "invalid-params"


@reply_probe(
    "D25",
    {
        "runs": "The bytes are kept, and the tool runs again.",
        "tool-error": "The bytes are deleted after the first run.",
        "invalid-params": "The state is used up all the same.",
    },
    variant="deletes-bytes-after-a-retry",
)
async def replay_to_an_idempotent_tool(server: Server) -> Reply:
    """Are the bytes still there after a retry has succeeded?"""
    tool = await file_tool(server, lambda each: each.is_safe_to_repeat, "is marked safe to repeat")
    return await _replay(await controlled_call(server, tool))


@reply_probe(
    "D25",
    {
        "runs": "A refused retry changes nothing.",
        "tool-error": "A refusal deletes the bytes.",
        "invalid-params": "A refusal ends the call.",
    },
    variant="deletes-bytes-after-a-retry",
)
async def retry_after_a_refused_retry(server: Server) -> Reply:
    """Are the bytes still there after a retry was refused?"""
    call = await (await controlled_call(server)).stage()
    arguments = call.arguments
    rename_file(call)
    with control():
        (await call.retry()).expect_error(INVALID_PARAMS, "a retry with another file name")
    return await call.retry(arguments=arguments)


@reply_probe(
    "D26",
    {
        "runs": "The old answers are ignored.",
        "invalid-params": "They are refused with -32602.",
        "tool-error": "They are refused with a tool error.",
    },
    variant="refuses-old-answers",
)
async def retry_that_repeats_old_answers(server: Server) -> Reply:
    """What happens to answers from before the upload that come again with the retry?"""
    call, answers = await asked_before_upload(server)
    call.answers_forms = True
    return await call.retry({"inputResponses": answers["inputResponses"]})


@rules.probe(
    "D37",
    {"reusable": "It can be fetched again.", "single-use": "It serves its file once."},
    variant="serves-downloads-once",
)
async def download_fetched_twice(server: Server) -> str:
    """Does a download target outlive its first GET?"""
    target = await small_download(server)
    with control():
        first = await target.fetch()
        expect(first.ok, "2xx from the download target", first)
    second = await target.fetch()
    if 400 <= second.status < 500:
        return "single-use"
    expect(second.ok and second.body == first.body, "the same file again, or 4xx", second)
    return "reusable"


@rules.probe(
    "D38",
    {"partial": "206 with the range.", "whole": "200 with the whole file."},
    variant="ignores-ranges",
)
async def download_of_a_range(server: Server) -> str:
    """How is a range request answered?"""
    target = await small_download(server)
    if target.get("size") in (0, 1):
        raise NotApplicable("the download is too short for a range")
    response = await target.fetch([("Range", "bytes=1-1")])
    if response.status == 206 and len(response.body) == 1:
        return "partial"
    expect(response.status == 200 and len(decoded(response)) == target.get("size"), "206 or the whole file", response)
    return "whole"


@rules.probe(
    "D38",
    {"identity": "As it is.", "compressed": "With a content coding, so that ranges and `size` count different bytes."},
    variant="compresses-downloads",
)
async def download_for_a_client_that_takes_gzip(server: Server) -> str:
    """How is a file served to a client that accepts gzip?"""
    response = await (await small_download(server)).fetch([("Accept-Encoding", "gzip")])
    with control():
        expect(response.ok, "2xx from the download target", response)
    return "identity" if response.header("content-encoding") in (None, "identity") else "compressed"


@rules.probe(
    "D40",
    {
        "link-in-content": "It puts a link in the result, taking the ban to cover listed targets only.",
        "no-link": "It answers without a link.",
        "missing-capability": "It refuses with -32021.",
    },
    variant="links-for-undeclared-clients",
)
async def file_for_a_client_without_download(server: Server) -> str:
    """Is a client that takes no downloads given a link instead?"""
    await listed_downloads(server)
    call, _ = await download_call(server)
    reply = await reply_without_download(server, call.tool)
    if reply.code == MISSING_CAPABILITY:
        return "missing-capability"
    expect(reply.result_type == "complete", "a result or -32021", reply)
    said = str([reply.content, dig(reply.result, "structuredContent")])
    return "link-in-content" if re.search(r"https?://", said) else "no-link"
