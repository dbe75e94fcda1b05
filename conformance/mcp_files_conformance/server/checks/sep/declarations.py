"""How a server declares its file fields, and what it says of a method that it lacks."""

from contextlib import suppress

from ....model import SEP, CouldNotTest, NotApplicable, Violation, control, expect, expect_none
from ....spec.schemas import validate
from ....wire import MARKER, METHOD_NOT_FOUND, walk
from ...proxy import Defect, each, table, when
from ...sep.fields import listed_tools, plain_upload, string_fields, unmarked_field, upload_sample
from ...sep.transfers import AUTHORIZE_DOWNLOAD, AUTHORIZE_UPLOAD, describe, request
from ...subject import Server
from ...tools import FileArgument
from ..merged import messages
from ..merged.edits import marked_schemas
from . import rules

DEFINED_KEYWORDS = (MARKER, "x-mcp-header")
MADE_UP_METHOD = "files/authorizeNothing"


async def marked_places(server: Server) -> list[tuple[str, FileArgument]]:
    """With the name of each one's tool. Where the extension is served too, marked objects are its business."""
    with control():
        has_extension = (await server.discover()).succeeded and await server.settings()
    found = [(tool.name, place) for tool in await listed_tools(server) for place in tool.files]
    found = [(name, place) for name, place in found if not (has_extension and place.schema.get("type") == "object")]
    if not found:
        raise NotApplicable("the server marks no argument with x-mcp-file")
    return found


@rules.check("sep.principles.declare-inputs", defect="sep-unmarked")
async def file_inputs_are_marked(server: Server) -> None:
    """An argument that takes a file URI is marked with x-mcp-file."""
    if not any(map(string_fields, await listed_tools(server))):
        found = await unmarked_field(server)
        where = f"`{found.place.location[0]}` of {found.tool.name}"
        expect(found.tool.files, f"{MARKER} on {where}, which takes file URIs", "a string without it")


@rules.check("sep.inputs.marker-placement", defect="sep-marker-without-format")
async def markers_sit_on_uri_strings(server: Server) -> None:
    """Every marked schema is a string with the format uri."""
    for name, place in await marked_places(server):
        expect_none(validate(SEP, "MarkedSchema", place.schema | {MARKER: {}}), f"{name} to mark only URI strings")


@rules.check("sep.inputs.descriptor-shape", defect="sep-accept-is-a-string")
async def markers_are_well_formed(server: Server) -> None:
    """Every marker is a FileInputDescriptor."""
    for name, place in await marked_places(server):
        expect_none(validate(SEP, "FileInputDescriptor", place.schema[MARKER]), f"a well-formed marker in {name}")


@rules.check("sep.keyword.no-private-keywords", defect="sep-private-keyword")
async def no_keyword_is_invented(server: Server) -> None:
    """No schema has an x-mcp- keyword of the server's own."""
    for tool in await listed_tools(server):
        schemas = [schema for path, schema in walk(tool.schema) if path[-1:] != ("properties",)]
        invented = [key for each in schemas for key in each if key.startswith("x-mcp-") and key not in DEFINED_KEYWORDS]
        expect(not invented, f"only {' and '.join(DEFINED_KEYWORDS)} in {tool.name}", ", ".join(invented))


@rules.check("sep.errors.method-not-found", defect="sep-wrong-code-for-missing-method")
async def missing_method_gets_32601(server: Server) -> None:
    """An authorization method that the server lacks gets -32601."""
    with control():
        unknown = str(await request(server, MADE_UP_METHOD))
        replies = {
            AUTHORIZE_UPLOAD: await request(server, AUTHORIZE_UPLOAD, describe(await upload_sample(server))),
            AUTHORIZE_DOWNLOAD: await request(server, AUTHORIZE_DOWNLOAD, {"uri": "mcp-file://conformance/none"}),
        }
    # A method is lacking if the server says so, or treats it as it treats one that nobody has.
    lacking = {
        method: reply
        for method, reply in replies.items()
        if reply.code == METHOD_NOT_FOUND or str(reply).replace(method, MADE_UP_METHOD) == unknown
    }
    if not lacking:
        raise NotApplicable("the server offers both methods")
    for method, reply in lacking.items():
        reply.expect_error(METHOD_NOT_FOUND, method)


@rules.check("sep.values.file-value-shape", "sep.upload.result-shape", defect="sep-file-is-a-string", last=True)
async def every_message_fits_its_schema(server: Server) -> None:
    """Each part of each response that the SEP defines has the shape that it should."""
    with suppress(CouldNotTest, NotApplicable, Violation):
        await plain_upload(server)  # So that there is something to judge when this runs alone.
    await messages.every_message_fits_its_schema(server)


table(
    Defect(
        "sep-unmarked", "lists file arguments as plain strings", after=each(marked_schemas, lambda s: s.pop(MARKER))
    ),
    Defect(
        "sep-marker-without-format",
        "marks strings that do not have the format uri",
        after=each(marked_schemas, lambda schema: schema.pop("format")),
    ),
    Defect(
        "sep-accept-is-a-string",
        "gives accept as one string",
        after=each(marked_schemas, lambda schema: schema[MARKER].update(accept="text/plain")),
    ),
    Defect(
        "sep-private-keyword",
        "adds a keyword of its own beside the marker",
        after=each(marked_schemas, lambda schema: schema.update({"x-mcp-folder": True})),
    ),
    Defect(
        "sep-wrong-code-for-missing-method",
        "answers -32600 to a method that it lacks",
        after=when(lambda hop: hop.reply.code == METHOD_NOT_FOUND, lambda hop: hop.give_error(-32600)),
    ),
)
