"""Probes with a `FileInput` that its schema allows and its text does not explain, and their variants."""

from ...model import EARLIER, MERGED, OTHER, Cases, Json
from ...wire import EXTENSION
from ..calls import upload_targets
from ..proxy import Defect, Hop, table, when
from ..stimuli import any_type_tool, controlled_call, empty_file_call
from ..subject import Server
from .merged.asking import kind_of
from .merged.edits import has_file, refuse
from .merged.probes_files import REFUSALS


@Cases(EARLIER, "server").probe(
    "N5",
    {"runs": "There is nothing to transfer, so the tool runs.", "upload-request": "It asks for the zero bytes."},
    variant="asks-for-empty-files",
)
async def empty_file_without_data(server: Server) -> str:
    """What does a file of size 0 get that has no `data`?"""
    reply = await (await empty_file_call(server)).send()
    return "upload-request" if upload_targets(server, reply) else "runs" if reply.succeeded else OTHER


TYPELESS = {"runs": "The file is taken.", **REFUSALS}


@Cases(MERGED, "server").probe("N6", TYPELESS, variant="refuses-malformed-types")
async def type_that_is_no_media_type(server: Server) -> str:
    """Does a tool for files of any type take one whose `mimeType` has no slash?"""
    call = await controlled_call(server, await any_type_tool(server), inline=None)
    call.file.value["mimeType"] = "document"
    kind = kind_of(await call.finish())
    return kind if kind and kind in TYPELESS else OTHER


def _is_empty_without_data(file: Json) -> bool:
    return file["size"] == 0 and "data" not in file


def _ask_for_files(hop: Hop) -> None:
    targets = [{"fileId": file["id"], "url": "https://store.invalid/", "credentials": "omit"} for file in hop.files]
    request = {"method": f"{EXTENSION}/upload", "params": {"files": targets}}
    hop.give_result({"resultType": "input_required", "inputRequests": {"uploads": request}, "requestState": "made-up"})


table(
    Defect(
        "asks-for-empty-files",
        "asks for an upload of an empty file that has no data",
        before=when(has_file(_is_empty_without_data), _ask_for_files),
    ),
    Defect(
        "refuses-malformed-types",
        "refuses a mimeType that is no media type",
        before=when(has_file(lambda file: "/" not in file["mimeType"]), refuse),
    ),
)
