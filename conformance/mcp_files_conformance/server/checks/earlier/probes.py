"""What draft-2026-10-21 leaves open, as far as a server's behaviour shows it."""

import base64
import inspect
import json
import re
from dataclasses import replace
from urllib.parse import urlsplit

from ....model import OTHER, REGISTERED, CouldNotTest, NotApplicable, Probe, control, dig, expect
from ....wire import EXTENSION, MARKER
from ...calls import Call, file_tool, inline_limit, upload_targets
from ...expectations import expect_refused, is_refusal
from ...reply import Reply
from ...samples import unaccepted_sample
from ...stimuli import (
    controlled_call,
    first_targets,
    lifetime,
    outlive,
    preferred_tool,
    retry_without_bytes,
    second_write,
    upload_request,
)
from ...subject import Server
from ...targets import transfer
from ..merged import probes_files, probes_transfers
from ..merged.arguments import MAX_INLINE_SENT, marked_arguments
from ..merged.asking import kind_of, status_reading
from ..merged.probes_files import REFUSALS
from ..merged.retries import rename_file
from . import rules
from .retries import outcome, repeated_retry, retry_with, retry_without_outcome, staged_call

AFTER_A_REFUSAL = {
    "tool-error-stays-open": "A tool error; a correct retry still runs the tool.",
    "tool-error-ends-call": "A tool error, which ends the call.",
    "invalid-params-stays-open": "-32602; a correct retry still runs the tool.",
    "invalid-params-ends-call": "-32602, which ends the call.",
}
EXPIRED_STATUSES = {"http-410": "410 Gone.", "http-4xx": "Another refusal, such as the 403 of an object store."}


def _kind(reply: Reply, *expected: str) -> str:
    kind = kind_of(reply)
    expect(kind in expected, " or ".join(expected), reply)
    return str(kind)


def _after_a_refusal(refusal: Reply, correct: Reply) -> str:
    return f"{_kind(refusal, *REFUSALS)}-{'stays-open' if correct.succeeded else 'ends-call'}"


@rules.probe(
    "F1",
    {
        "input-request": "As one more kind of input request, which the base protocol does not allow.",
        "own-result-type": "In a result type of its own.",
    },
    variant="earlier-own-result-type",
)
async def how_the_upload_request_travels(server: Server) -> str:
    """How does an upload request get past the closed set of input requests?"""
    reply = (await upload_request(server)).first
    if upload_targets(server, reply):
        return "input-request"
    return "own-result-type" if reply.result_type not in (None, "complete", "input_required") else OTHER


@rules.probe("F2", {"runs": "`resultType` is optional.", **REFUSALS}, variant="earlier-ignores-outcomes")
async def outcomes_without_result_type(server: Server) -> str:
    """Does the answer to an upload request need `resultType`?"""
    call = await staged_call(server)
    outcomes = [outcome(call, fileId=target.get("fileId")) for target in call.targets]
    return _kind(await call.retry({"inputResponses": {"uploads": {"files": outcomes}}}), "runs", *REFUSALS)


@rules.probe(
    "F3",
    {"on-the-branch": "The marker is on the file's own branch.", "on-the-union": "It is beside anyOf or oneOf."},
    variant="earlier-marks-the-union",
)
async def marker_in_a_union(server: Server) -> str:
    """Where is the marker of an argument that is a file or something else?"""
    for tool, argument in await marked_arguments(server):
        for place in tool.branches:
            if place.location == argument.location and {"anyOf", "oneOf"} & place.schema.keys():
                return "on-the-union" if MARKER in place.schema else "on-the-branch"
    raise NotApplicable("no file argument is part of a union")


@rules.probe(
    "F4",
    {"runs": "An inline file needs no declaration.", "missing-capability": "It gets -32021.", **REFUSALS},
    variant="demands-declaration",
)
async def undeclared_inline_file(server: Server) -> str:
    """Does an inline file need the declaration?"""
    call = await controlled_call(server, inline=True)
    call.declare(None)
    return _kind(await call.send(), "runs", "missing-capability", *REFUSALS)


@rules.probe("F4", {"missing-capability": "It gets -32021.", **REFUSALS}, variant="demands-declaration")
async def undeclared_file_without_data(server: Server) -> str:
    """What does a file without data get when the request declares nothing?"""
    call = await controlled_call(server)
    call.declare(None)
    return _kind(await call.send(), "missing-capability", *REFUSALS)


@rules.probe(
    "F5",
    {"files-only": "Only the `data` of files counts.", "all-base64": "Base64 in another argument counts too."},
    variant="earlier-counts-all-base64",
)
async def what_the_inline_limit_counts(server: Server) -> str:
    """Does `maxInlineBytes` count base64 in other arguments?"""
    call = await controlled_call(server, inline=True)
    name = next((name for name, value in call.arguments.items() if value == "conformance"), None)
    if name is None or (limit := await inline_limit(server)) > MAX_INLINE_SENT:
        raise NotApplicable("the tool has no other string argument that the suite can fill past the limit")
    text = base64.b64encode(bytes(limit)).decode()
    if (await call.send(arguments=call.arguments | {name: text})).succeeded:
        return "files-only"
    if not (await call.send(arguments=call.arguments | {name: "." * len(text)})).succeeded:
        raise CouldNotTest(f"the tool takes no long text at all as {name}")
    return "all-base64"


@rules.probe("F6", AFTER_A_REFUSAL, variant="earlier-invalid-params-on-retries")
async def retry_with_changed_arguments(server: Server) -> str:
    """How is a retry with changed arguments refused?"""
    call = await staged_call(server)
    arguments = call.arguments
    rename_file(call)
    return _after_a_refusal(await call.retry(), await call.retry(arguments=arguments))


@rules.probe("F6", AFTER_A_REFUSAL, variant="earlier-invalid-params-on-retries")
async def retry_with_a_duplicate_outcome(server: Server) -> str:
    """How is a retry with a bad outcome refused?"""
    call = await staged_call(server)
    return _after_a_refusal(await retry_with(call, outcome(call), outcome(call)), await call.retry())


@rules.probe(
    "F7",
    {"same-targets": "The same targets again.", "new-targets": "Replacement targets.", **REFUSALS},
    variant="earlier-refuses-missing-outcomes",
)
async def retry_with_a_missing_outcome(server: Server) -> str:
    """What does a retry get that leaves an outcome out?"""
    call, reply = await retry_without_outcome(server)
    if not (again := upload_targets(server, reply)):
        return _kind(reply, *REFUSALS)
    return "same-targets" if call.target.members in [target.members for target in again] else "new-targets"


@rules.probe(
    "F8",
    {**AFTER_A_REFUSAL, "asks-again": "Another upload request."},
    variant="earlier-invalid-params-on-retries",
)
async def retry_ahead_of_the_bytes(server: Server) -> str:
    """What does a retry get that reports an upload which has not happened?"""
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    early = await retry_without_bytes(call)
    if upload_targets(server, early):
        return "asks-again"
    await call.upload()
    return _after_a_refusal(early, await retry_without_bytes(call))


@rules.probe("F9", {"runs": "It is given a result.", **REFUSALS}, variant="earlier-invalid-params-on-retries")
async def retry_sent_twice(server: Server) -> str:
    """What does a repeated retry get?"""
    _, (_, second) = await repeated_retry(server)
    return _kind(second, "runs", *REFUSALS)


async def _expired_call(server: Server) -> Call:
    call = await controlled_call(server)
    seconds = lifetime(server)
    await call.stage(leaving_first=True)
    await outlive(server, seconds)
    return call


@rules.probe("F10", EXPIRED_STATUSES, variant="answers-like-an-object-store")
async def upload_to_an_expired_target(server: Server) -> str:
    """What does an expired target answer?"""
    return status_reading(await (await _expired_call(server)).upload(), EXPIRED_STATUSES)


@rules.probe("F10", REFUSALS, variant="earlier-invalid-params-on-retries")
async def retry_with_an_expired_state(server: Server) -> str:
    """What does a retry get whose state has expired?"""
    return _kind(await (await _expired_call(server)).retry(), *REFUSALS)


@rules.probe(
    "F11",
    {
        "one-success": "Failed attempts leave the target usable, and a complete upload uses it up.",
        "one-attempt": "Even a failed attempt uses it up.",
        "many-writes": "It stays writable.",
    },
    variant="earlier-one-attempt",
)
async def what_uses_a_target_up(server: Server) -> str:
    """What is single use, given that a client has three attempts?"""
    if (await second_write(server, same_bytes=False)).ok:
        return "many-writes"
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    await transfer(server, call.target.upload_request(call.file.sample), cut_short=True)
    await server.sleep(0.2)  # The server has to notice that the first attempt is over.
    response = await call.upload()
    return "one-success" if response.ok else "one-attempt" if is_refusal(response) else OTHER


@rules.probe(
    "F14",
    {
        "declared-type": "The type in the call counts.",
        "header": "The PUT's Content-Type replaces it.",
        "must-agree": "A difference is refused.",
    },
    variant="earlier-signs-the-content-type",
)
async def type_of_the_call_against_the_put(server: Server) -> str:
    """Does the declared type or the upload's Content-Type win?"""
    call = await controlled_call(server, await preferred_tool(server, lambda tool: tool.name == "describe_file"))
    await call.stage(leaving_first=True)
    other_type = "application/x-conformance"
    if is_refusal(await call.target.upload(call.file.sample, headers=[("Content-Type", other_type)])):
        return "must-agree"
    if is_refusal(reply := await call.retry()):
        return "must-agree"
    return "header" if other_type in json.dumps(reply.expect_success().result) else "declared-type"


@rules.probe(
    "F16",
    {"omit": "The URL authorizes itself.", "include": "The upload needs the MCP credential."},
    variant="earlier-includes-other-path",
)
async def credentials_of_a_target(server: Server) -> str:
    """Does the server choose `include` or `omit`?"""
    chosen = (await first_targets(server))[0].get("credentials")
    return str(chosen) if chosen in ("omit", "include") else OTHER


@rules.probe(
    "F20",
    {"unbounded": "An id of 129 characters is taken.", "at-most-128": "One of 128 is taken, and no longer one."},
    variant="earlier-takes-long-ids",
)
async def length_of_an_id(server: Server) -> str:
    """How long may a file's `id` be?"""
    for length, reading in [(129, "unbounded"), (128, "at-most-128")]:
        call = await controlled_call(server, inline=None)
        call.file.value["id"] = call.file.value["id"].ljust(length, "x")
        if (await call.finish()).succeeded:
            return reading
    return OTHER


@rules.probe(
    "F21",
    {"as-sent": "Arguments are compared as sent.", "after-validation": "They are compared with defaults filled in."},
    variant="ignores-changed-call",
)
async def comparison_of_arguments(server: Server) -> str:
    """Are a retry's arguments compared as sent, or after validation?"""
    reply = await inspect.unwrap(probes_transfers.retry_that_spells_out_a_default)(server)
    return "after-validation" if reply.succeeded else "as-sent" if is_refusal(reply) else OTHER


@rules.probe(
    "F22",
    {"hidden": "The state does not show the target's URL.", "readable": "Whoever has the state can read the URL."},
    variant="earlier-readable-state",
)
async def url_in_the_state(server: Server) -> str:
    """Can a target's URL be read out of the `requestState`?"""
    url = urlsplit((await first_targets(server))[0].url)
    state = str((await upload_request(server)).state)
    pieces = [piece for piece in re.findall(r"[\w+/-]+", state, re.ASCII) if len(piece) % 4 != 1]
    texts = [state, *(base64.urlsafe_b64decode(piece + "==").decode("latin-1") for piece in pieces)]
    secret = url.query.rpartition("&")[2] or url.path.rpartition("/")[2]
    return "readable" if any(url.netloc in text and secret in text for text in texts) else "hidden"


@rules.probe(
    "F23",
    {"silent": "It does not advertise the extension.", "advertises": "It does, although it takes no uploads."},
    variant="earlier-always-advertises",
)
async def advertisement_without_uploads(server: Server) -> str:
    """Does a server that takes only inline files advertise the extension?"""
    tool = await file_tool(server)
    with control():
        if upload_targets(server, reply := await Call.of(server, tool).send()):
            raise NotApplicable("the server takes uploads")
        expect_refused(reply, "a file without data")
        (await Call.of(server, tool, inline=True).send()).expect_success("a call with an inline file")
    is_advertised = dig((await server.discover()).result, "capabilities", "extensions", EXTENSION) is not None
    return "advertises" if is_advertised else "silent"


@rules.probe(
    "F24",
    {"declared-type": "Only the declared type is looked at again.", "content": "The bytes are inspected."},
    variant="trusts-declared-type",
)
async def meaning_of_rechecking_the_type(server: Server) -> str:
    """What does it mean to check a file's type again?"""
    tool = await file_tool(server, lambda each: unaccepted_sample(each.files[0]), "limits the types that it accepts")
    call = await controlled_call(server, tool)
    foreign = unaccepted_sample(call.file.place)
    assert foreign
    call.file.use(replace(call.file.sample, data=foreign.data))
    await call.stage(leaving_first=True)
    await call.upload()
    reply = await retry_without_bytes(call)
    return "declared-type" if reply.succeeded else "content" if is_refusal(reply) else OTHER


# The merged draft left these two open as well.
for _label, _run in {"F13": probes_transfers.upload_in_gzip, "F19": probes_files.name_with_a_folder}.items():
    [_probe] = [case for case in REGISTERED.values() if isinstance(case, Probe) and case.run is _run]
    rules.probe(_label, _probe.readings, variant=_probe.variant)(_run)
