"""What the text leaves open about the members of a file argument."""

import base64
import hashlib
import json
from collections.abc import Callable
from dataclasses import replace

from ....model import CouldNotTest, NotApplicable, control, expect
from ....wire import INVALID_PARAMS, digest_of
from ...calls import Call, file_tool, inline_limit, upload_targets
from ...reply import Reply
from ...samples import UNKNOWN_TYPE
from ...stimuli import any_type_tool, controlled_call, preferred_tool, retry_without_bytes
from ...subject import Server
from ...tools import Tool
from . import rules
from .arguments import oversized_call
from .asking import reply_probe

REFUSALS = {"tool-error": "It is refused with a tool error.", "invalid-params": "It is refused with -32602."}


async def _last_reply(call: Call) -> tuple[Reply, bool]:
    """Go through the call, even past a target's refusal. Also says whether targets were issued."""
    reply = await call.send()
    if upload_targets(call.server, reply) is None:
        return reply, False
    call.expect_targets(reply)
    for file in call.out_of_band:
        await call.target_of(file).upload(file.sample)
    return await retry_without_bytes(call), True


async def _stage_of_refusal(call: Call) -> str:
    reply, had_targets = await _last_reply(call)
    if reply.succeeded:
        return "accepted"
    expect(reply.is_tool_error or reply.code == INVALID_PARAMS, "a result or a refusal", reply)
    return "refused-late" if had_targets else "refused-at-once"


def _stages(accepted: str) -> dict[str, str]:
    return {
        "accepted": accepted,
        "refused-at-once": "It is refused before any target is issued.",
        "refused-late": "It is refused only after a target was issued.",
    }


async def _digest_call(server: Server, spell: Callable[[bytes], str]) -> Call:
    tool = await preferred_tool(server, lambda each: each.files[0].requires_digest)
    call = await controlled_call(server, tool, inline=None)
    call.file.value["digest"] = {"algorithm": "sha-256", "value": spell(call.file.sample.data)}
    return call


@rules.probe("D10", _stages("Padding is overlooked, or the digest is not read."), variant="strips-digest-padding")
async def padded_digest(server: Server) -> str:
    """Is the right digest taken with `=` at its end?"""
    return await _stage_of_refusal(await _digest_call(server, lambda data: digest_of(data)["value"] + "="))


@rules.probe("D10", _stages("Hex is understood, or the digest is not read."), variant="reads-hex-digests")
async def hex_digest(server: Server) -> str:
    """What happens to the right digest in hex?"""
    return await _stage_of_refusal(await _digest_call(server, lambda data: hashlib.sha256(data).hexdigest()))


@reply_probe(
    "D11",
    {"tool-error": "Any digest that is given is verified.", "runs": "Only a digest that the schema requires is."},
    variant="ignores-optional-digests",
)
async def wrong_optional_digest(server: Server) -> Reply:
    """Is a wrong digest noticed where the schema does not require one?"""
    tool = await file_tool(server, lambda each: not each.files[0].requires_digest, "does not require a digest")
    call = await controlled_call(server, tool, inline=None)
    call.file.value["digest"] = digest_of(call.file.sample.altered)
    return (await _last_reply(call))[0]


async def _inline_spelled(server: Server, spell: Callable[[bytes], str]) -> Reply:
    """A file whose standard base64 has padding, more than one line's worth, and a `/` or a `+`."""
    call = await controlled_call(server, await any_type_tool(server), inline=True)
    data = call.file.sample.data + b"??????" * 10
    data += b"\n" * ((1 - len(data)) % 3)
    if len(data) > min(await inline_limit(server), call.file.place.max_size or len(data)):
        raise CouldNotTest(f"it takes room for an inline file of {len(data)} bytes")
    call.file.use(replace(call.file.sample, data=data), inline=True)
    with control():
        (await call.send()).expect_success("a call with standard base64")
    call.file.use(replace(call.file.sample, name=f"again-{call.file.sample.name}"), inline=True)
    call.file.value["data"] = spell(data)
    return await call.send()


@reply_probe("D12", {"runs": "The URL-safe alphabet is taken too.", **REFUSALS}, variant="takes-any-base64")
async def url_safe_data(server: Server) -> Reply:
    """Is `data` taken in the URL-safe alphabet?"""
    return await _inline_spelled(server, lambda data: base64.urlsafe_b64encode(data).decode())


@reply_probe("D12", {"runs": "Padding is optional.", **REFUSALS}, variant="takes-any-base64")
async def unpadded_data(server: Server) -> Reply:
    """Is `data` taken without its padding?"""
    return await _inline_spelled(server, lambda data: base64.b64encode(data).decode().rstrip("="))


@reply_probe("D12", {"runs": "Line breaks are skipped.", **REFUSALS}, variant="takes-any-base64")
async def wrapped_data(server: Server) -> Reply:
    """Is `data` taken with line breaks in it?"""
    return await _inline_spelled(server, lambda data: base64.encodebytes(data).decode())


@reply_probe("D13", {"upload-request": "`null` counts as absent.", **REFUSALS}, variant="swaps-meaning-of-null-data")
async def null_data(server: Server) -> Reply:
    """Does `data: null` ask for an upload?"""
    call = await controlled_call(server)
    call.file.value["data"] = None
    return await call.send()


@reply_probe("D13", {"upload-request": "An empty string counts as absent.", **REFUSALS}, variant="drops-empty-data")
async def empty_data_with_a_size(server: Server) -> Reply:
    """Does `data: ""` with a size above 0 ask for an upload?"""
    call = await controlled_call(server)
    call.file.value["data"] = ""
    return await call.send()


def _lists_a_type(tool: Tool) -> bool:
    accept = tool.files[0].accept
    return any("/" in entry for entry in accept) and not {"*/*", "application/*", UNKNOWN_TYPE} & set(accept)


async def _typed_call(server: Server, retype: Callable[[str], str]) -> Call:
    tool = await file_tool(server, _lists_a_type, "lists media types in accept")
    call = await controlled_call(server, tool, inline=None)
    call.file.value["mimeType"] = retype(call.file.sample.mime_type)
    return call


@rules.probe("D15", _stages("An unknown type is let in, or judged on its bytes."), variant="sniffs-unknown-types")
async def unknown_type_against_accept(server: Server) -> str:
    """What happens to acceptable bytes that are declared as `application/octet-stream`?"""
    return await _stage_of_refusal(await _typed_call(server, lambda _: UNKNOWN_TYPE))


@rules.probe("D15", _stages("Case and parameters do not count."), variant="matches-types-exactly")
async def respelled_type_against_accept(server: Server) -> str:
    """What happens to an accepted type in capitals and with a parameter?"""
    return await _stage_of_refusal(await _typed_call(server, lambda type: f"{type.upper()}; charset=utf-8"))


@rules.probe("D16", _stages("`maxSize` is only advice."), variant="enforces-max-size-late")
async def file_over_max_size(server: Server) -> str:
    """When is a file that is one byte over `maxSize` refused?"""
    call = await oversized_call(server)
    if (size := call.file.value["size"]) <= 4 * 1024 * 1024:
        call.file.use(call.file.sample.resized(size))
    elif upload_targets(server, await call.twin().send()) is not None:
        raise CouldNotTest(f"the server issued a target, and {size} bytes are more than the suite sends")
    return await _stage_of_refusal(call)


@reply_probe(
    "D17",
    {"missing-capability": "The capability is checked first.", "tool-error": "The ids are checked first."},
    variant="swaps-error-precedence",
)
async def duplicate_ids_without_upload(server: Server) -> Reply:
    """Which error does a call get that has duplicate ids and lacks `upload`?"""
    call = await controlled_call(server, count=2)
    call.files[1].value["id"] = call.file.value["id"]
    call.declare({"download": {}})
    return await call.send()


@reply_probe("D17", REFUSALS, variant="refuses-with-invalid-params")
async def file_that_fails_its_schema(server: Server) -> Reply:
    """How is a `FileInput` with a negative size refused?"""
    call = await controlled_call(server, inline=None)
    call.file.value["size"] = -1
    return await call.send()


@rules.probe(
    "G7",
    {
        "as-sent": "The name is reported as the client gave it.",
        "base-name": "It is reduced to what follows the last separator.",
        "rewritten": "It is changed in another way.",
        "refused": "A name with a folder in it is refused.",
    },
    variant="swaps-treatment-of-names",
)
async def name_with_a_folder(server: Server) -> str:
    """What name does the tool report for a file called `folder/name`?"""
    tool = await preferred_tool(server, lambda each: each.name == "describe_file")
    call = await controlled_call(server, tool, inline=None)
    base = call.file.sample.name
    call.file.value["name"] = f"subfolder/{base}"
    reply = await call.finish()
    if reply.is_tool_error:
        return "refused"
    said = json.dumps([reply.expect_success().result.get(member) for member in ("content", "structuredContent")])
    if base.partition(".")[0] not in said:
        raise NotApplicable("the tool reports no name")
    if f"subfolder/{base}" in said:
        return "as-sent"
    return "base-name" if base in said and "subfolder" not in said else "rewritten"
