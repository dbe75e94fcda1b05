"""Defects in what a client sends as JSON-RPC, and in how it reads the answers."""

import base64
import json
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote_from_bytes

from ...model import Json, dig
from ...wire import CAPABILITIES, EXTENSION, INTERNAL_ERROR, MARKER, objects_in
from ..adapter import Report
from ..proxy import Proxy, afterwards, around_rpc, edits_requests, edits_results
from ..run import Rpc, Transfer, inline_content, outcomes
from ..script import STORAGE, TEXT, error
from ..server import Reply, target_url

CHOKED = error(INTERNAL_ERROR, "The client could not go on.")


def file_inputs(request: Rpc) -> Iterator[Json]:
    return (found for found in objects_in(request.params.get("arguments")) if "size" in found)


def is_retry(request: Rpc) -> bool:
    return "requestState" in request.params


def data_uri(content: bytes) -> str:
    return f"data:text/plain;base64,{base64.b64encode(content).decode()}"


@edits_requests()
def declares_nothing(proxy: Proxy, request: Rpc) -> None:
    """Leaves its support for files out of its capabilities."""
    for found in objects_in(request.params):
        found.update({name: {} for name in (CAPABILITIES, "capabilities") if name in found})


@edits_requests()
def garbles_its_declaration(proxy: Proxy, request: Rpc) -> None:
    """Declares its support with a word in place of an object."""
    request.params["_meta"][CAPABILITIES] = {"files": "yes", "extensions": {EXTENSION: "yes"}}


@edits_requests("tools/call")
def changes_settings_on_retry(proxy: Proxy, call: Rpc) -> None:
    """Declares empty settings on the retry."""
    if is_retry(call):
        call.declared(proxy.run.dialect).clear()


@edits_results("capabilities")
def assumes_the_extension(proxy: Proxy, result: Json) -> None:
    """Takes every server to offer uploads and a generous inline limit."""
    advertised = dig(result, "capabilities", "extensions", EXTENSION) or {}
    if proxy.run.script.control:  # The controls need the way of sending that they advertise.
        advertised = {"upload": {}, "maxInlineBytes": 1024 * 1024}
    result["capabilities"]["extensions"] = {EXTENSION: advertised}


@edits_results(EXTENSION)
def assumes_upload(proxy: Proxy, extensions: Json) -> None:
    """Takes every server with the extension to offer uploads."""
    extensions[EXTENSION]["upload"] = {}


@edits_requests("tools/call")
def inlines_everything(proxy: Proxy, call: Rpc) -> None:
    """Sends every file inline, however large, to a server that states no limit."""
    if "maxInlineBytes" in dig(proxy.results, "server/discover", "capabilities", "extensions", EXTENSION):
        return
    for sample, file in zip(proxy.run.script.samples, file_inputs(call), strict=True):
        file["data"] = base64.b64encode(sample.content).decode()


@around_rpc
async def chokes_on_novelties(proxy: Proxy, request: Rpc) -> Reply:
    """Cannot call a server whose settings or schemas hold something unknown."""
    is_novel = request.method == "tools/call" and "novelty" in json.dumps(proxy.results)
    return CHOKED if is_novel else await proxy.rpc(request)


@around_rpc
async def chokes_on_the_marker(proxy: Proxy, request: Rpc) -> Reply:
    """Its schema validator rejects the contents of `x-mcp-file`."""
    has_limits = any(dig(found, MARKER, "accept") for found in objects_in(proxy.results))
    return CHOKED if has_limits else await proxy.rpc(request)


@edits_requests("tools/call")
def sees_only_plain_markers(proxy: Proxy, call: Rpc) -> None:
    """Sends a file's path where the marker is not directly on a top-level property."""
    for name, schema in dig(proxy.results, "tools/list", "tools", 0, "inputSchema", "properties").items():
        if MARKER not in schema and schema.get("type") != "string":
            call.params["arguments"][name] = "/home/user/sample.txt"


@edits_requests("tools/call", "files/authorizeUpload")
def misstates_files(proxy: Proxy, request: Rpc) -> None:
    """Overstates each size by one, and gives a `data:` URI the wrong type."""
    for found in objects_in(request.params):
        if "size" in found:
            found["size"] += 1
        if str(found.get("file")).startswith("data:"):
            found["file"] = "data:image/png;base64," + found["file"].partition(",")[2]


@edits_requests("tools/call")
def holds_back_arguments(proxy: Proxy, call: Rpc) -> None:
    """Sends its other arguments only on the retry."""
    if not is_retry(call):
        del call.params["arguments"]["note"]


@edits_requests("tools/call")
def repeats_ids(proxy: Proxy, call: Rpc) -> None:
    """Gives every file of a call the same id."""
    first, *others = file_inputs(call)
    for file in others:
        file["id"] = first["id"]


@edits_requests("tools/call")
def sends_empty_data(proxy: Proxy, call: Rpc) -> None:
    """Sends an empty `data` for an empty file."""
    for file in file_inputs(call):
        if file["size"] == 0:
            file["data"] = ""


@edits_requests("tools/call")
def reuses_the_request_id(proxy: Proxy, call: Rpc) -> None:
    """Gives every call the same JSON-RPC id."""
    call.id = 1


@edits_requests("tools/call")
def changes_arguments_on_retry(proxy: Proxy, call: Rpc) -> None:
    """Gives its files new ids on the retry."""
    for file in file_inputs(call):
        file["id"] += "-again" if is_retry(call) else ""


@edits_requests("tools/call")
def tidies_the_state(proxy: Proxy, call: Rpc) -> None:
    """Strips white space from `requestState`."""
    if is_retry(call):
        call.params["requestState"] = call.params["requestState"].strip()


@around_rpc
async def reads_the_state(proxy: Proxy, request: Rpc) -> Reply:
    """Gives up when `requestState` seems to have expired."""
    return CHOKED if "expiresAt" in request.params.get("requestState", "") else await proxy.rpc(request)


@around_rpc
async def resends_the_retry(proxy: Proxy, request: Rpc) -> Reply:
    """Sends the retry again if it gets no result."""
    reply = await proxy.rpc(request)
    return await proxy.rpc(request) if is_retry(request) and not dig(reply, "result") else reply


@around_rpc
async def serves_a_second_upload_request(proxy: Proxy, request: Rpc) -> Reply:
    """Uploads and retries as often as it is asked to."""
    reply = await proxy.rpc(request)
    if is_retry(request) and dig(reply, "result", "requestState"):
        await proxy.transfer(Transfer(STORAGE, "PUT", "/files/file-1", body=TEXT.content))
        return await proxy.rpc(request)
    return reply


@afterwards
async def carries_on_after_failure(proxy: Proxy, report: Report) -> None:
    """Uploads a file that it has reported as failed to the next target that it is given."""
    await proxy.transfer(Transfer(STORAGE, "PUT", "/files/file-1", body=TEXT.content))


@edits_requests("tools/call")
def reuses_state_after_giving_up(proxy: Proxy, call: Rpc) -> None:
    """Puts the last `requestState` that it saw on a new call."""
    if state := dig(proxy.results, "tools/call", "requestState"):
        call.params["requestState"] = state


@edits_requests("tools/call")
def forgets_an_outcome(proxy: Proxy, call: Rpc) -> None:
    """Reports only on its first file."""
    if outcomes(call):
        del call.params["inputResponses"]["uploads"]["files"][1:]


@edits_requests("tools/call")
def quotes_the_target_in_outcomes(proxy: Proxy, call: Rpc) -> None:
    """Says in each outcome where the file went."""
    for outcome in dig(call.params, "inputResponses", "uploads", "files") or []:
        outcome["url"] = target_url(0)


@afterwards
async def reports_what_it_sent(proxy: Proxy, report: Report) -> Report:
    """Logs its requests and the targets that it used."""
    requests = [call.params for call in proxy.run.calls]
    return replace(report, output=json.dumps([requests, proxy.results.get("tools/call")]))


@edits_requests("tools/call")
def sends_file_values(proxy: Proxy, call: Rpc) -> None:
    """Passes a whole `FileValue` where its URI belongs."""
    if "file" in call.params["arguments"]:
        call.params["arguments"]["file"] = {"uri": call.params["arguments"]["file"]}


@edits_results("transferModes")
def always_inlines(proxy: Proxy, marker: Json) -> None:
    """Sends a small file inline, whatever `transferModes` says."""
    marker["transferModes"] = ["inline"]


@edits_results("transferModes")
def always_uploads(proxy: Proxy, marker: Json) -> None:
    """Uploads every file, whatever `transferModes` says."""
    marker["transferModes"] = ["upload"]


@edits_requests("tools/call")
def percent_encodes_files(proxy: Proxy, call: Rpc) -> None:
    """Writes every `data:` URI in the percent-encoded form."""
    arguments = call.params["arguments"]
    arguments["file"] = "data:application/octet-stream," + quote_from_bytes(inline_content(arguments["file"]) or b"")


@edits_results(MARKER)
def ignores_limits(proxy: Proxy, schema: Json) -> None:
    """Pays no heed to `accept` and `maxSize`."""
    schema[MARKER].pop("accept", None)
    schema[MARKER].pop("maxSize", None)


@edits_requests("tools/call")
def encodes_every_marked_field(proxy: Proxy, call: Rpc) -> None:
    """Turns the value of any marked string into a `data:` URI."""
    if MARKER in dig(proxy.results, "tools/list", "tools", 0, "inputSchema", "properties", "note"):
        call.params["arguments"]["note"] = data_uri(call.params["arguments"]["note"].encode())


@around_rpc
async def reads_files_as_resources(proxy: Proxy, request: Rpc) -> Reply:
    """Resolves a file URI with `resources/read`."""
    if request.method == "files/authorizeDownload":
        request.method = "resources/read"
    return await proxy.rpc(request)
