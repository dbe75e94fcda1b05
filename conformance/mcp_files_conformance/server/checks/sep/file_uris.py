"""A file URI as a tool's argument."""

import tempfile
from dataclasses import replace
from pathlib import Path

from ....model import CouldNotTest, NotApplicable, Violation, control, expect
from ....wire import INTERNAL_ERROR, INVALID_PARAMS
from ...proxy import Defect, Hop, table, when
from ...reply import Reply
from ...sep.fields import (
    Field,
    Mode,
    controlled_field,
    find_field,
    limited_field,
    modes_of,
    oversize_delivery,
    plain_delivery,
    plain_upload,
    typed_field,
)
from ...sep.transfers import Ending, malformed, never_issued
from ...subject import Server, shared
from ...targets import is_loopback, origin
from . import gives, on, overlooking, rules


def require_same_machine(server: Server) -> None:
    """From anywhere else, the suite's own files and ports would be the server's."""
    if not server.on_stdio and not is_loopback(origin(server.setup.url)[1]):
        raise CouldNotTest("it offers the server a file on this machine: run the suite where the server runs")


async def any_controlled_field(server: Server) -> Field:
    field = await find_field(server)
    return await controlled_field(server, "inline" if "inline" in modes_of(field.place) else "upload")


async def expect_mode_accepted(server: Server, mode: Mode, other_mode: Mode, what: str) -> None:
    """A refusal may be the tool's own, so it counts only if the same call works with the file sent the other way."""
    field = await find_field(server, mode)
    ending = await plain_delivery(server, field, mode)
    if ending.refused:
        try:
            (await plain_delivery(server, field, other_mode)).expect_accepted("it")
        except (Violation, NotApplicable):
            raise CouldNotTest(f"a plain call of {field.tool.name} got {ending}: see --arg and --sample") from None
    ending.expect_accepted(what)


@shared
async def malformed_delivery(server: Server) -> Ending:
    field = await controlled_field(server, "upload")
    return await field.give(malformed((await plain_upload(server))[1].uri))


@shared
async def unaccepted_delivery(server: Server) -> Ending:
    field = await typed_field(server, "upload")
    return await field.deliver(field.unaccepted())


def expect_invalid_params(ending: Ending, what: str) -> None:
    """SEP-2356 would have a tool error, but knows no file URIs. For those, SEP-2631's own rule holds."""
    with control():
        ending.expect_refused(what)
    if not isinstance(ending.answer, Reply):
        raise NotApplicable(f"{what} is refused at the transfer, outside JSON-RPC")
    ending.answer.expect_error(INVALID_PARAMS, what)


@rules.check("sep.values.accept-own-uri", "sep.values.server-not-resource", defect="sep-refuses-file-uris")
async def uploaded_file_reaches_the_tool(server: Server) -> None:
    """The URI of an uploaded file is accepted in a file field."""
    await plain_upload(server)
    await expect_mode_accepted(server, "upload", "inline", "the URI of an uploaded file")


@rules.check("sep.values.validate-uri", defect="sep-crashes-on-bad-uris")
async def malformed_uri_is_refused(server: Server) -> None:
    """A malformed file URI is refused in good order."""
    (await malformed_delivery(server)).expect_refused("a malformed file URI")


@rules.check("sep.values.validate-uri", "sep.calls.not-a-path", defect="sep-takes-any-uri")
async def made_up_uri_is_refused(server: Server) -> None:
    """A file URI that the server never issued is refused."""
    field = await controlled_field(server, "upload")
    _, authorized = await plain_upload(server)
    (await field.give(never_issued(authorized.uri))).expect_refused("a URI that was never issued")


@rules.check("sep.calls.not-a-path", defect="sep-takes-any-uri")
async def local_path_is_refused(server: Server) -> None:
    """The path of a file that exists is refused, bare or as a file: URL."""
    require_same_machine(server)
    field = await any_controlled_field(server)
    sample = field.sample()
    with tempfile.NamedTemporaryFile(suffix=sample.name, buffering=0) as file:
        file.write(sample.data)
        for value in (file.name, Path(file.name).as_uri()):
            (await field.give(value)).expect_refused("a local path")


@rules.check("sep.inputs.max-size", "sep.validation.constraints", defect="sep-ignores-max-size")
async def oversize_upload_is_refused(server: Server) -> None:
    """An uploaded file one byte over maxSize is refused."""
    (await oversize_delivery(server, "upload")).expect_refused("an upload over maxSize")


@rules.check("sep.security.validate-upload", "sep.inputs.max-size", defect="sep-trusts-the-declared-size")
async def understated_size_is_caught(server: Server) -> None:
    """A file over maxSize is refused although it was declared as smaller."""
    field, oversize = await limited_field(server, "upload")
    ending = await field.deliver(oversize, size=oversize.size - 1, digest=None)
    ending.expect_refused("an upload over maxSize, declared as within it")


@rules.check("sep.validation.constraints", "sep.values.accept-own-uri", defect="sep-ignores-accept")
async def upload_of_another_type_is_refused(server: Server) -> None:
    """An uploaded file of a type outside accept is refused."""
    (await unaccepted_delivery(server)).expect_refused("an upload of a type outside accept")


@rules.check("sep.inputs.extensions-are-hints", defect="sep-ignores-accept")
async def name_does_not_satisfy_accept(server: Server) -> None:
    """A file of the wrong type is refused although its name has a fitting extension."""
    field = await typed_field(server, "upload")
    disguised = replace(field.unaccepted(), name=field.sample().name)
    (await field.deliver(disguised)).expect_refused(f"{disguised.mime_type} under a fitting name")


@rules.check("sep.errors.invalid-params", defect="sep-tool-errors-only")
async def malformed_uri_gets_32602(server: Server) -> None:
    """A malformed file URI gets -32602."""
    expect_invalid_params(await malformed_delivery(server), "a malformed file URI")


@rules.check("sep.errors.invalid-params", defect="sep-tool-errors-only")
async def upload_of_another_type_gets_32602(server: Server) -> None:
    """The URI of a file outside accept gets -32602."""
    expect_invalid_params(await unaccepted_delivery(server), "a file outside accept")


@rules.check("sep.errors.invalid-params", defect="sep-tool-errors-only")
async def oversize_upload_gets_32602(server: Server) -> None:
    """The URI of a file over maxSize gets -32602."""
    expect_invalid_params(await oversize_delivery(server, "upload"), "a file over maxSize")


@rules.check("sep.errors.details", defect="sep-errors-without-data")
async def oversize_refusal_has_details(server: Server) -> None:
    """The refusal of a file over maxSize holds details that a program can read."""
    with control():
        ending = (await oversize_delivery(server, "upload")).expect_refused("an upload over maxSize")
    expect(ending.has_details, "details beside the message", f"{ending} without")


def _trust_the_declared_size(hop: Hop) -> None:
    if hop.is_upload and hop.status == 413:
        hop.respond(200)
    overlooking("notArrived")(hop)


table(
    Defect(
        "sep-refuses-file-uris",
        "takes only data: URIs, although it authorizes uploads",
        before=when(gives("mcp-file:"), Hop.give_tool_error),
    ),
    Defect(
        "sep-crashes-on-bad-uris",
        "answers a bad file URI with an internal error",
        after=on("tools/call", when(lambda hop: hop.reply.error, lambda hop: hop.give_error(INTERNAL_ERROR))),
    ),
    Defect("sep-takes-any-uri", "hands any string to the tool", after=overlooking("unknownFile", "invalidFile")),
    Defect("sep-ignores-max-size", "does not enforce maxSize", after=overlooking("maxSizeExceeded")),
    Defect("sep-trusts-the-declared-size", "never counts the bytes that arrive", after=_trust_the_declared_size),
    Defect("sep-ignores-accept", "does not enforce accept", after=overlooking("typeNotAccepted")),
    Defect(
        "sep-tool-errors-only",
        "refuses file URIs with tool errors",
        after=on("tools/call", when(lambda hop: hop.reply.error, Hop.give_tool_error)),
    ),
    Defect(
        "sep-errors-without-data", "leaves the data out of errors", after=lambda hop: hop.reply.error.pop("data", None)
    ),
)
