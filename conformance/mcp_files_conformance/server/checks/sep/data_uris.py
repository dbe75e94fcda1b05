"""A `data:` URI as a tool's argument: the rules that come from SEP-2356."""

import json
import re
from dataclasses import dataclass
from urllib.parse import quote

from ....http import Request
from ....listen import Response, listen
from ....model import NotApplicable, control, expect
from ....wire import INVALID_PARAMS
from ...proxy import Defect, Hop, table, when
from ...reply import Reply
from ...sep.fields import Field, controlled_field, data_uri, oversize_delivery, typed_field
from ...sep.outputs import output_of
from ...subject import Server, shared
from . import gives, rules, values_given
from .declarations import marked_places
from .file_uris import any_controlled_field, expect_mode_accepted, require_same_machine

CONSTRAINT_WORDS = re.compile(r"type|accept|mime|format|form\b|uri|base64|encod|scheme|\w+/[\w*]+", re.IGNORECASE)


@dataclass(frozen=True)
class InvalidInline:
    field: Field
    payload: str
    reply: Reply


@shared
async def invalid_inline(server: Server) -> InvalidInline:
    """The refusal of a `data:` URI: one of the wrong type if any is wrong, or else one without its comma."""
    try:
        field = await typed_field(server, "inline")
        sample = field.unaccepted()
        value = data_uri(sample)
    except NotApplicable:
        field = await controlled_field(server, "inline")
        sample = field.sample()
        value = data_uri(sample).replace(",", "")
    with control():
        ending = (await field.give(value)).expect_refused("an invalid data: URI")
    assert isinstance(ending.answer, Reply)
    return InvalidInline(field, sample.base64, ending.answer)


async def marked_field(server: Server) -> Field:
    """SEP-2356 says nothing of an argument without its keyword, which may well take a URL."""
    await marked_places(server)
    return await any_controlled_field(server)


@rules.check("sep.data.accept-both-encodings", defect="sep-refuses-data-uris")
async def base64_data_is_accepted(server: Server) -> None:
    """A data: URI in base64 is accepted."""
    await expect_mode_accepted(server, "inline", "upload", "a base64 data: URI")


@rules.check("sep.data.accept-both-encodings", defect="sep-base64-only")
async def percent_encoded_data_is_accepted(server: Server) -> None:
    """A percent-encoded data: URI is accepted."""
    field = await controlled_field(server, "inline")
    sample = field.sample()
    ending = await field.give(f"data:{sample.mime_type},{quote(sample.data, safe='')}")
    ending.expect_accepted("a percent-encoded data: URI")


@rules.check("sep.data.accept-undeclared", defect="sep-data-needs-the-capability")
async def data_needs_no_declaration(server: Server) -> None:
    """A data: URI is accepted from a client that declared nothing."""
    field = await controlled_field(server, "inline")
    ending = await field.give(data_uri(field.sample()), capabilities={})
    if ending.refused and (await output_of(server, field.tool)).has_file:
        raise NotApplicable(f"{field.tool.name} returns a file, and may need a declaration for that")
    ending.expect_accepted("an undeclared client's data: URI")


@rules.check("sep.validation.accept-comparison", defect="sep-compares-types-as-text")
async def type_matches_in_any_case_and_with_parameters(server: Server) -> None:
    """Letter case and parameters do not matter when a media type is held against accept."""
    field = await typed_field(server, "inline")
    mime_type = field.sample().mime_type
    for spelling in (mime_type.upper(), f"{mime_type};charset=utf-8"):
        (await field.give(data_uri(field.sample(), spelling))).expect_accepted(f"the media type {spelling}")


@rules.check("sep.validation.constraints", defect="sep-ignores-accept")
async def data_of_another_type_is_refused(server: Server) -> None:
    """A data: URI of a type outside accept is refused."""
    field = await typed_field(server, "inline")
    (await field.deliver(field.unaccepted(), "inline")).expect_refused("a data: URI of a type outside accept")


@rules.check("sep.keyword.reject-oversize", "sep.inputs.max-size", defect="sep-ignores-max-size")
async def oversize_data_is_refused(server: Server) -> None:
    """A data: URI that decodes to one byte over maxSize is refused."""
    (await oversize_delivery(server, "inline")).expect_refused("a data: URI over maxSize")


@rules.check("sep.data.reject-other-schemes", defect="sep-takes-any-uri")
async def other_scheme_is_refused(server: Server) -> None:
    """A URI of a scheme that is neither data: nor the server's own is refused."""
    field = await marked_field(server)
    (await field.give(f"x-conformance:{field.sample().name}")).expect_refused("a URI of an unknown scheme")


@rules.check("sep.data.no-dereference", "sep.data.reject-other-schemes", defect="sep-fetches-urls")
async def url_is_not_fetched(server: Server) -> None:
    """An http URL in a file field is refused without being fetched."""
    require_same_machine(server)
    field = await marked_field(server)
    sample = field.sample()

    async def serve_sample(_: object) -> Response:
        return Response(200, [("Content-Type", sample.mime_type)], sample.data)

    async with listen(serve_sample) as listener:
        ending = await field.give(f"{listener.origin}/{sample.name}")
    expect(not listener.connections, "no connection to the URL", f"{listener.connections} of them")
    ending.expect_refused("an http URL")


@rules.check("sep.validation.tool-error", defect="sep-protocol-errors-only")
async def invalid_data_is_a_tool_error(server: Server) -> None:
    """An invalid data: URI gets a tool error."""
    (await invalid_inline(server)).reply.expect_tool_error("an invalid data: URI")


@rules.check("sep.validation.names-the-fault", defect="sep-terse-refusals")
async def refusal_names_argument_and_constraint(server: Server) -> None:
    """The refusal of a data: URI names the argument and what is wrong with it."""
    invalid = await invalid_inline(server)
    name = [step for step in invalid.field.place.location if isinstance(step, str)][-1]
    text = invalid.reply.text or str(invalid.reply.error.get("message"))
    expect(name.lower() in text.lower(), f"the refusal to name the argument `{name}`", text)
    expect(CONSTRAINT_WORDS.search(text), "the refusal to name the constraint", text)


@rules.check("sep.logging.server-redacts", defect="sep-quotes-data-uris")
async def refusal_does_not_quote_the_data(server: Server) -> None:
    """The refusal of a data: URI does not repeat the file's bytes."""
    invalid = await invalid_inline(server)
    expect(invalid.payload[:24] not in json.dumps(invalid.reply.message), "the data to be redacted", "a copy of it")


async def _fetch_urls(hop: Hop) -> None:
    for url in values_given(hop, "http://127.0.0.1:"):
        await hop.send(Request("GET", url))


def _has_data_like(pattern: str, hop: Hop) -> bool:
    return any(re.match(pattern, value) for value in values_given(hop, "data:"))


table(
    Defect("sep-refuses-data-uris", "takes only file URIs", before=when(gives("data:"), Hop.give_tool_error)),
    Defect(
        "sep-base64-only",
        "refuses percent-encoded data",
        before=when(lambda hop: _has_data_like(r"[^;]*,", hop), Hop.give_tool_error),
    ),
    Defect(
        "sep-data-needs-the-capability",
        "refuses data: URIs unless the client declared `files`",
        before=when(lambda hop: values_given(hop, "data:") and "files" not in hop.capabilities, Hop.give_tool_error),
    ),
    Defect(
        "sep-compares-types-as-text",
        "does not know a media type in capitals",
        before=when(lambda hop: _has_data_like("data:[A-Z]", hop), Hop.give_tool_error),
    ),
    Defect("sep-fetches-urls", "fetches a URL before it refuses it", before=_fetch_urls),
    Defect(
        "sep-protocol-errors-only",
        "refuses data: URIs with -32602",
        after=when(lambda hop: hop.reply.is_tool_error, lambda hop: hop.give_error(INVALID_PARAMS)),
    ),
    Defect(
        "sep-terse-refusals",
        "does not say why it refuses",
        after=when(lambda hop: hop.reply.is_tool_error, Hop.give_tool_error),
    ),
    Defect(
        "sep-quotes-data-uris",
        "repeats a refused value in its error",
        after=when(lambda hop: hop.reply.is_tool_error, lambda hop: hop.give_tool_error(str(values_given(hop, "")))),
    ),
)
