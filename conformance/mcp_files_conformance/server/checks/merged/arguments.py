"""File arguments: their schemas, inline files, empty files and the checks on metadata."""

from collections.abc import Iterator
from dataclasses import replace

from ....model import CouldNotTest, NotApplicable, control, expect, expect_none
from ....spec.schemas import validate
from ....wire import MARKER
from ...calls import Call, file_tool, inline_limit, listed_tools, takes_uploads, upload_targets
from ...samples import Sample, unaccepted_sample
from ...stimuli import (
    controlled_call,
    digest_tool,
    empty_file_call,
    expect_tool_accepts,
    plain_call,
    retry_without_bytes,
)
from ...subject import Server, shared
from ...tools import FileArgument, Tool
from . import rules

MAX_INLINE_SENT = 16 * 1024 * 1024


async def marked_arguments(server: Server) -> list[tuple[Tool, FileArgument]]:
    if marked := [(tool, argument) for tool in await listed_tools(server) for argument in tool.files]:
        return marked
    raise NotApplicable("the server lists no tool that takes a file")


def _alternatives(tool: Tool, argument: FileArgument) -> Iterator[dict[str, object]]:
    """The marked schema, or its branches where it leaves everything to them."""
    branches = argument.schema.get("anyOf") or argument.schema.get("oneOf")
    if "type" in argument.schema or not isinstance(branches, list):
        yield argument.schema
    else:
        yield from (argument.schema | each for each in map(tool.resolve, branches) if each.get("type") != "null")


@rules.check("merged.arguments.marker", defect="spells-accept-as-text")
async def markers_are_well_formed(server: Server) -> None:
    """`x-mcp-file` sits on an object schema, and its `accept` and `maxSize` have the right types."""
    for tool, argument in await marked_arguments(server):
        kind = argument.schema.get("type", "object")
        expect("object" in str(kind), f"the marker in {tool.name} on an object", f"one on type {kind}")
        mismatches = validate(server.dialect, "FileInputDescriptor", argument.schema[MARKER])
        expect_none(mismatches, f"a well-formed marker in {tool.name}")


@rules.check("merged.arguments.schema-requires-shape", defect="requires-no-members")
async def marked_schemas_require_the_file_shape(server: Server) -> None:
    """Every marked schema requires the members that a `FileInput` must have."""
    for tool, argument in await marked_arguments(server):
        for schema in _alternatives(tool, argument):
            mismatches = validate(server.dialect, "MarkedSchema", {"required": [], **schema, MARKER: {}})
            expect_none(mismatches, f"{tool.name} to require a FileInput")


@rules.check("merged.arguments.server-accepts-keyword", defect="trips-over-marker")
async def inline_file_is_accepted(server: Server) -> None:
    """A tool with a marked schema runs on a small inline file."""
    _, reply = await plain_call(server, inline=True)
    expect_tool_accepts(server, reply, "a call with a small inline file")


async def _call_with_inline_total(server: Server, count: int, excess: int) -> Call:
    """Inline files that come to `maxInlineBytes` plus the excess, each within its `maxSize`."""
    limit = await inline_limit(server)
    if not limit:
        raise NotApplicable("the server advertises no maxInlineBytes")
    if limit > MAX_INLINE_SENT:
        raise CouldNotTest(f"maxInlineBytes is over the {MAX_INLINE_SENT} bytes that the suite sends")

    def has_room(tool: Tool) -> bool:
        places = tool.places(count)
        return len(places) >= count and all((each.max_size or limit + 1) > limit // len(places) for each in places)

    tool = await file_tool(server, has_room, f"takes {'files' if count > 1 else 'a file'} over maxInlineBytes")
    call = await controlled_call(server, tool, count, inline=True)
    share, rest = divmod(limit + excess, len(call.files))
    for index, file in enumerate(call.files):
        file.use(file.sample.resized(share + (index < rest)), inline=True)
    return call


@rules.check("merged.capabilities.advertise", defect="limits-encoded-size")
async def inline_file_at_the_limit_is_accepted(server: Server) -> None:
    """Inline data of exactly `maxInlineBytes` is taken."""
    call = await _call_with_inline_total(server, 1, 0)
    expect_tool_accepts(server, await call.send(), "a call with exactly maxInlineBytes of data")


@rules.check("merged.errors.inline-over-limit", defect="takes-any-inline-size")
async def inline_file_over_the_limit_is_refused(server: Server) -> None:
    """One byte more than `maxInlineBytes` gets a tool error."""
    call = await _call_with_inline_total(server, 1, 1)
    await call.expect_refused(await call.send(), "one byte more than maxInlineBytes")


@rules.check("merged.errors.inline-over-limit", defect="takes-any-inline-size")
async def inline_limit_covers_all_files_together(server: Server) -> None:
    """Two files that each fit `maxInlineBytes`, but not together, get a tool error."""
    call = await _call_with_inline_total(server, 2, 1)
    await call.expect_refused(await call.send(), "two files that together exceed maxInlineBytes")


@rules.check("merged.errors.inline-not-accepted", defect="runs-on-any-inline-data")
async def inline_file_is_refused_where_none_is_taken(server: Server) -> None:
    """A server that advertises no `maxInlineBytes` answers inline data with a tool error."""
    if await inline_limit(server):
        raise NotApplicable("the server takes inline files")
    call = await controlled_call(server)
    call.file.use(call.file.sample, inline=True)
    await call.expect_refused(await call.send(), "inline data")


@rules.check("merged.errors.no-way-to-accept", defect="asks-for-upload-it-lacks")
async def file_without_data_is_refused_where_nothing_is_uploaded(server: Server) -> None:
    """A server without `upload` answers a file without data with a tool error."""
    if await takes_uploads(server):
        raise NotApplicable("the server takes uploads")
    call = await controlled_call(server, inline=True)
    call.file.use(call.file.sample)
    await call.expect_refused(await call.send(), "a file without data")


@rules.check("merged.errors.inline-undecodable", defect="decodes-leniently")
async def undecodable_data_is_refused(server: Server) -> None:
    """`data` with characters outside base64 gets a tool error, even if skipping them would give the right size."""
    call = await controlled_call(server, inline=True)
    data = call.file.value["data"]
    call.file.value["data"] = f"{data[:4]}!*!*{data[4:]}"
    await call.expect_refused(await call.send(), "data that is not base64")


@rules.check(
    "merged.arguments.validate-size",
    "merged.errors.inline-size",
    "merged.initial.metadata-untrusted",
    defect="trusts-inline-size",
)
async def inline_data_of_another_size_is_refused(server: Server) -> None:
    """`data` that is longer or shorter than `size` gets a tool error."""
    call = await controlled_call(server, inline=True)
    for difference in (1, -1):
        call.file.value["size"] = call.file.sample.size + difference
        await call.expect_refused(await call.send(), f"a size that is off by {difference:+}")


@rules.check("merged.arguments.required-digest", "merged.errors.inline-digest", defect="trusts-inline-digest")
async def inline_data_with_a_wrong_required_digest_is_refused(server: Server) -> None:
    """Where the schema requires a digest, inline data with another one gets a tool error."""
    call = await controlled_call(server, await digest_tool(server), inline=True)
    call.file.value["data"] = replace(call.file.sample, data=call.file.sample.altered).base64
    await call.expect_refused(await call.send(), "data that does not match its digest")


@rules.check("merged.arguments.required-digest", "merged.errors.empty-digest", defect="trusts-inline-digest")
async def empty_file_with_a_wrong_required_digest_is_refused(server: Server) -> None:
    """Where the schema requires a digest, an empty file with another one gets a tool error."""
    tool = await digest_tool(server)
    with control():
        (await (await empty_file_call(server, tool)).finish()).expect_success("a call with an empty file")
    call = await empty_file_call(server, tool)
    call.file.value["digest"] = replace(call.file.sample, data=b"not empty").digest
    await call.expect_refused(await call.finish(), "an empty file with the digest of other bytes")


@rules.check("merged.arguments.empty-file", defect="refuses-empty-files")
async def empty_file_is_accepted(server: Server) -> None:
    """Size 0 without `data` is an empty file."""
    call = await empty_file_call(server)
    expect_tool_accepts(server, await call.finish(), "a call with an empty file")


@rules.check("merged.arguments.empty-no-target", defect="targets-every-file")
async def empty_file_gets_no_target(server: Server) -> None:
    """No target is issued for a file of size 0."""
    call = await empty_file_call(server)
    reply = await call.send()
    expect(reply.result_type, "a result", reply)
    named = [target.get("fileId") for target in upload_targets(server, reply) or []]
    expect(call.file.value["id"] not in named, "no target for the empty file", "one")


@rules.check("merged.arguments.empty-data-string", defect="refuses-empty-data")
async def empty_data_string_is_an_empty_file(server: Server) -> None:
    """Size 0 with `data: ""` is an empty file too."""
    with control():
        (await (await empty_file_call(server)).finish()).expect_success("a call with an empty file")
    call = await empty_file_call(server)
    call.file.value["data"] = ""
    (await call.finish()).expect_success('a call with size 0 and data ""')


@rules.check("merged.errors.duplicate-id", defect="takes-duplicate-ids")
async def duplicate_ids_are_refused(server: Server) -> None:
    """Two files with the same `id` get a tool error."""
    call = await controlled_call(server, count=2, inline=None)
    call.files[1].value["id"] = call.file.value["id"]
    await call.expect_refused(await call.send(), "two files with one id")


async def oversized_call(server: Server) -> Call:
    """A file that is declared one byte over its `maxSize`, for the tool with the lowest."""
    await file_tool(server, lambda tool: tool.files[0].max_size is not None, "sets a maxSize")
    limited = [tool for tool in server.permitted(await listed_tools(server)) if tool.files and tool.files[0].max_size]
    call = await controlled_call(server, min(limited, key=lambda tool: tool.files[0].max_size or 0, default=None))
    call.file.value["size"] = (call.file.place.max_size or 0) + 1
    return call


@rules.check("merged.initial.check-metadata", defect="skips-metadata-checks")
async def oversized_file_is_refused_before_the_upload(server: Server) -> None:
    """A file over `maxSize` gets a tool error in place of a target."""
    call = await oversized_call(server)
    await call.expect_refused(await call.send(), "a size one byte over maxSize")


async def _call_and_foreign_sample(server: Server, inline: bool) -> tuple[Call, Sample]:
    tool = await file_tool(server, lambda each: unaccepted_sample(each.files[0]), "limits the types that it accepts")
    call = await controlled_call(server, tool, inline=inline)
    foreign = unaccepted_sample(call.file.place)
    assert foreign
    return call, foreign


@rules.check("merged.initial.check-metadata", defect="skips-metadata-checks")
async def unaccepted_type_is_refused_before_the_upload(server: Server) -> None:
    """A file whose type and name `accept` rules out gets a tool error in place of a target."""
    call, foreign = await _call_and_foreign_sample(server, inline=False)
    call.file.use(foreign)
    await call.expect_refused(await call.send(), f"a file of type {foreign.mime_type}")


@shared
async def _restricts_type(server: Server, inline: bool) -> bool:
    """`accept` may be a mere hint for a file picker. A tool restricts types if it refuses an honest stranger."""
    call, foreign = await _call_and_foreign_sample(server, inline)
    call.file.use(foreign, inline=inline)
    with control():
        reply = await call.send()
        if upload_targets(server, reply):
            call.expect_targets(reply)
            await call.upload_all(call.out_of_band[1:])
            await call.upload()
            reply = await retry_without_bytes(call)
    return not reply.succeeded


async def _disguised_call(server: Server, inline: bool) -> Call:
    if not await _restricts_type(server, inline):
        raise NotApplicable("the tool takes a file of any type, whatever its accept says")
    call, foreign = await _call_and_foreign_sample(server, inline)
    call.file.use(replace(call.file.sample, data=foreign.data), inline=inline)
    return call


@rules.check("merged.initial.recheck-type", "merged.initial.metadata-untrusted", defect="trusts-declared-type")
async def inline_bytes_of_another_type_are_refused(server: Server) -> None:
    """Inline bytes of a type that the tool refuses do not get in under an accepted name and type."""
    call = await _disguised_call(server, inline=True)
    await call.expect_refused(await call.send(), f"other bytes declared as {call.file.sample.mime_type}")


@rules.check(
    "merged.initial.recheck-type",
    "merged.retry.inspect-type",
    "merged.errors.bytes-fail-check",
    defect="trusts-declared-type",
)
async def uploaded_bytes_of_another_type_are_refused(server: Server) -> None:
    """Uploaded bytes of a type that the tool refuses do not get in under an accepted name and type."""
    call = await _disguised_call(server, inline=False)
    await call.stage(leaving_first=True)
    await call.upload()
    await call.expect_refused(await retry_without_bytes(call), f"other bytes declared as {call.file.sample.mime_type}")
