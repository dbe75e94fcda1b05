"""Where SEP-2631 is unclear about the values of file fields, and about returned files."""

from dataclasses import replace

from ....http import TimedOut
from ....model import OTHER, NotApplicable, control, dig
from ....wire import CAPABILITIES, INVALID_PARAMS, MARKER
from ...detect import SEP_CAPABILITIES
from ...proxy import Defect, Hop, each, table, when
from ...reply import Reply
from ...samples import Sample, is_accepted
from ...sep.fields import (
    controlled_field,
    data_uri,
    find_field,
    modes_of,
    oversize_delivery,
    plain_delivery,
    typed_field,
)
from ...sep.forms import uri_form
from ...sep.outputs import file_backed_resource, first_output, fresh_output
from ...sep.transfers import AUTHORIZE_DOWNLOAD, Ending, authorized_download, authorized_upload, request, uploaded
from ...subject import Server
from ..merged.edits import marked_schemas
from . import on, overlooking, rules, values_given
from .file_uris import malformed_delivery


def _either(ending: Ending, accepted: str = "accepted", refused: str = "refused") -> str:
    return accepted if ending.accepted else refused if ending.refused else OTHER


def _channel(ending: Ending) -> str:
    reply = ending.answer if isinstance(ending.answer, Reply) else Reply({})
    return "tool-error" if reply.is_tool_error else "invalid-params" if reply.code == INVALID_PARAMS else OTHER


@rules.probe(
    "S2",
    {
        "stable": "A URI's name, type, size and digest stay the same.",
        "changing": "They differ from one answer to the next.",
        "resolves-once": "A second authorization is refused.",
    },
    variant="sep-renames-files",
)
async def metadata_of_one_uri(server: Server) -> str:
    """May a file URI's metadata change?"""
    uri = (await fresh_output(server)).uri
    first = await authorized_download(server, uri)
    with control():
        first.descriptor("download")
    second = await authorized_download(server, uri)
    return "resolves-once" if second.reply.error else "stable" if second.file == first.file else "changing"


@rules.probe(
    "S11",
    {"accepted": "A file URI is taken wherever a data: URI is.", "refused": "An inline-only field refuses it."},
    variant="sep-refuses-file-uris",
)
async def file_uri_in_an_inline_field(server: Server) -> str:
    """Does a field that lists only `inline` take a file URI?"""
    field = await controlled_field(server, "inline", lambda place: "upload" not in modes_of(place), "takes a file only")
    return _either(await field.give((await uploaded(server, field.sample())).uri))


@rules.probe(
    "S12",
    {"accepted": "Any well-formed data: URI is taken.", "refused": "An upload-only field refuses it."},
    variant="sep-ignores-transfer-modes",
)
async def data_uri_in_an_upload_field(server: Server) -> str:
    """Does a field that lists only `upload` take a data: URI?"""
    field = await controlled_field(
        server,
        "upload",
        lambda place: place.marker.get("transferModes") == ["upload"],
        "lists one mode, and takes a file",
    )
    return _either(await field.deliver(field.sample(), "inline"))


@rules.probe(
    "S13",
    {"both": "It takes data: URIs and file URIs.", "inline-only": "Only data: URIs.", "upload-only": "Only file URIs."},
    variant="sep-refuses-data-uris",
)
async def field_without_transfer_modes(server: Server) -> str:
    """What does a field without transferModes take?"""
    field = await find_field(server, None, lambda place: "transferModes" not in place.marker, "lists no transferModes")
    inline = (await plain_delivery(server, field, "inline")).accepted
    try:
        upload = (await plain_delivery(server, field, "upload")).accepted
    except NotApplicable:
        upload = False
    return "both" if inline and upload else "inline-only" if inline else "upload-only" if upload else OTHER


@rules.probe(
    "S14",
    {
        "at-authorization": "The authorization is refused, although it names no field.",
        "at-transfer": "The upload is refused.",
        "at-call": "The file is uploaded, and the call is refused.",
    },
    variant="sep-one-size-limit",
)
async def where_max_size_is_enforced(server: Server) -> str:
    """Where is a file refused that is over one field's maxSize?"""
    ending = await oversize_delivery(server, "upload")
    return f"at-{ending.step}" if ending.refused else OTHER


@rules.probe(
    "S15",
    {"declared-type": "The type given at authorization decides.", "content": "The bytes are inspected."},
    variant="sep-ignores-accept",
)
async def which_type_meets_accept(server: Server) -> str:
    """Which type of an uploaded file is held against accept?"""
    field = await typed_field(server, "upload")
    mislabelled = replace(field.sample(), data=field.unaccepted().data)
    return _either(await field.deliver(mislabelled), "declared-type", "content")


@rules.probe(
    "S16",
    {
        "takes-both": "A name= parameter and unpadded base64 are both taken.",
        "takes-name": "A name= parameter is taken, unpadded base64 is not.",
        "takes-unpadded": "Unpadded base64 is taken, a name= parameter is not.",
        "takes-neither": "Both are refused.",
    },
    variant="sep-strict-data-uris",
)
async def data_uri_edges(server: Server) -> str:
    """Are a name= parameter and unpadded base64 taken in a data: URI?"""
    field = await controlled_field(server, "inline")
    sample = field.sample()
    named = (await field.give(data_uri(sample, f"{sample.mime_type};name={sample.name}"))).accepted
    needs_padding = field.sample().resized(sample.size + (sample.size % 3 == 0))
    unpadded = (await field.give(data_uri(needs_padding).rstrip("="))).accepted
    if named:
        return "takes-both" if unpadded else "takes-name"
    return "takes-unpadded" if unpadded else "takes-neither"


@rules.probe(
    "S17",
    {"accepted": "A returned file's URI is taken as an input.", "refused": "Only uploaded files are."},
    variant="sep-outputs-are-no-inputs",
)
async def output_as_input(server: Server) -> str:
    """May a returned file be given to a tool?"""
    output = await fresh_output(server)
    like = Sample(str(dig(output.file, "name")), str(dig(output.file, "mimeType")), b"")
    field = await controlled_field(server, "upload", lambda place: is_accepted(like, place.accept), "takes such a file")
    return _either(await field.give(output.uri))


@rules.probe(
    "S18",
    {"reusable": "An uploaded file's URI works in a second call.", "single-use": "The first call uses it up."},
    variant="sep-uris-are-single-use",
)
async def uri_reuse(server: Server) -> str:
    """May one file URI be used in two calls?"""
    field = await controlled_field(server, "upload")
    uri = (await uploaded(server, field.sample())).uri
    with control():
        (await field.give(uri)).expect_accepted("the first use")
    return _either(await field.give(uri), "reusable", "single-use")


@rules.probe(
    "S20",
    {"keyword-kept": "The form's URI field carries x-mcp-file.", "keyword-dropped": "It arrives as a plain URI field."},
    variant="sep-forms-lose-the-marker",
)
async def marker_in_a_form(server: Server) -> str:
    """Does x-mcp-file survive in an elicitation form?"""
    _, form = await uri_form(server)
    return "keyword-kept" if form.files else "keyword-dropped"


@rules.probe(
    "S21",
    {
        "invalid-params": "The call gets -32602.",
        "tool-error": "It gets a tool error.",
        "waits": "The server waits for the bytes.",
    },
    variant="sep-tool-errors-only",
)
async def call_before_the_upload(server: Server) -> str:
    """What does a call get whose file has not been uploaded yet?"""
    field = await controlled_field(server, "upload")
    try:
        return _channel(await field.give((await authorized_upload(server, field.sample())).uri))
    except TimedOut:
        return "waits"


@rules.probe(
    "S31",
    {
        "content-block": "A returned file is a content block of type `file`.",
        "structured": "It is only in structuredContent, where a client has to recognise it.",
        "both": "It is in both places.",
    },
    variant="sep-structured-files-only",
)
async def place_of_a_returned_file(server: Server) -> str:
    """Where does a client find a returned file?"""
    output = await first_output(server)
    return "both" if output.blocks and output.structured else "content-block" if output.blocks else "structured"


@rules.probe(
    "S32",
    {
        "inline": "A client that declared nothing gets text or a blob.",
        "file-backed": "It gets contents with neither.",
        "refused": "It gets an error.",
    },
    variant="sep-resources-always-file-backed",
)
async def file_backed_resource_undeclared(server: Server) -> str:
    """What does a client without the capability get for a file-backed resource?"""
    uri, _ = await file_backed_resource(server)
    reply = await request(server, "resources/read", {"uri": uri}, capabilities={})
    has_bytes = any(dig(reply.result, "contents", 0, member) is not None for member in ("text", "blob"))
    return "refused" if reply.error else "inline" if has_bytes else "file-backed"


@rules.probe(
    "S33",
    {
        "by-kind": "A bad file URI gets -32602, and a bad data: URI a tool error.",
        "invalid-params": "Both get -32602.",
        "tool-error": "Both get a tool error.",
    },
    variant="sep-tool-errors-only",
)
async def error_channel(server: Server) -> str:
    """Is an invalid file a JSON-RPC error or a tool error?"""
    for_file_uri = _channel(await malformed_delivery(server))
    for_data_uri = _channel(await (await controlled_field(server, "upload")).give("data:text/plain;base64"))
    if for_file_uri == for_data_uri:
        return for_file_uri
    return "by-kind" if (for_file_uri, for_data_uri) == ("invalid-params", "tool-error") else OTHER


def _is_output(hop: Hop) -> bool:
    returned = [dig(block, "file", "uri") for each in hop.history for block in each.reply.content]
    return any(uri in returned for uri in values_given(hop, "mcp-file:"))


def _is_reuse(hop: Hop) -> bool:
    return any(uri in values_given(each, uri) for uri in values_given(hop, "mcp-file:") for each in hop.history)


def _move_files_to_structure(hop: Hop) -> None:
    if files := [block["file"] for block in hop.reply.content if block["type"] == "file"]:
        hop.result.update(content=[], structuredContent={"files": files})


table(
    Defect(
        "sep-renames-files",
        "gives a file another name in each authorization",
        after=on(AUTHORIZE_DOWNLOAD, lambda hop: hop.result["file"].update(name=f"file-{len(hop.history)}")),
    ),
    Defect(
        "sep-ignores-transfer-modes",
        "takes either kind of URI in any field",
        after=overlooking("transferModeNotAllowed"),
    ),
    Defect(
        "sep-one-size-limit",
        "authorizes nothing over the smallest maxSize",
        before=when(lambda hop: hop.params.get("size", 0) > 65536, lambda hop: hop.give_error(INVALID_PARAMS)),
    ),
    Defect(
        "sep-strict-data-uris",
        "refuses a name= parameter",
        before=when(lambda hop: ";name=" in str(values_given(hop, "data:")), Hop.give_tool_error),
    ),
    Defect("sep-outputs-are-no-inputs", "refuses a returned file's URI", before=when(_is_output, Hop.give_tool_error)),
    Defect(
        "sep-uris-are-single-use", "refuses a URI that was used before", before=when(_is_reuse, Hop.give_tool_error)
    ),
    Defect(
        "sep-forms-lose-the-marker",
        "drops x-mcp-file from forms",
        after=on("tools/call", each(marked_schemas, lambda schema: schema.pop(MARKER))),
    ),
    Defect("sep-structured-files-only", "returns files only in structuredContent", after=_move_files_to_structure),
    Defect(
        "sep-resources-always-file-backed",
        "treats every reader of a resource as able to download",
        before=on("resources/read", lambda hop: hop.params["_meta"][CAPABILITIES].update(SEP_CAPABILITIES)),
    ),
)
