"""Other readings of open questions. They are applied like defects, to show that a probe tells readings apart."""

import gzip
from dataclasses import replace

from ...listen import Response
from ...model import Json, dig
from ...wire import CAPABILITIES, EXTENSION, MARKER
from ..adapter import Ending, Report
from ..proxy import Proxy, afterwards, around_rpc, around_transfer, edits_requests, edits_results, edits_transfers
from ..run import Rpc, Transfer
from ..script import API_KEY, PLAIN, STORAGE, TEXT
from ..server import Reply
from .calls import CHOKED, is_retry
from .transfers import set_header


def spoil(target: Json) -> None:
    """Make the client reject the target."""
    target["url"] = "no URL"


@edits_results("upload")
def takes_true_for_an_object(proxy: Proxy, settings: Json) -> None:
    """Reads `upload: true` as `upload: {}`."""
    settings["upload"] = {}


@around_rpc
async def balks_at_an_empty_request(proxy: Proxy, request: Rpc) -> Reply:
    """Fails a call whose upload request lists nothing."""
    reply = await proxy.rpc(request)
    return CHOKED if dig(reply, "result", "uploads") == [] else reply


@around_rpc
async def allows_one_round(proxy: Proxy, request: Rpc) -> Reply:
    """Fails a call whose retry is answered with targets again."""
    reply = await proxy.rpc(request)
    return CHOKED if is_retry(request) and dig(reply, "result", "inputRequests") else reply


@afterwards
async def sends_what_it_first_read(proxy: Proxy, report: Report) -> None:
    """Uploads the bytes that it declared, though the file has changed since."""
    if proxy.run.script.grows:
        call = proxy.run.calls[0]
        await proxy.transfer(Transfer(STORAGE, "PUT", "/files/file-0", body=TEXT.content))
        await proxy.rpc(replace(call, params=call.params | {"requestState": proxy.run.script.state}))


@afterwards
async def takes_any_error_for_not_run(proxy: Proxy, report: Report) -> Report:
    """Says that the tool did not run, if the server answered the retry at all."""
    return Report(Ending.NOT_RUN) if report.ending is Ending.UNKNOWN else report


@edits_requests("tools/call")
def repeats_old_answers(proxy: Proxy, call: Rpc) -> None:
    """Keeps a form's answers on every later retry."""
    for earlier in proxy.run.calls:
        if "inputResponses" in earlier.params:
            call.params["inputResponses"] = earlier.params["inputResponses"]


@edits_requests("tools/call")
def omits_the_result_type(proxy: Proxy, call: Rpc) -> None:
    """Answers an upload request with `files` alone."""
    if is_retry(call):
        del call.params["inputResponses"]["uploads"]["resultType"]


@edits_transfers
def compresses_when_told(proxy: Proxy, transfer: Transfer) -> None:
    """Applies a listed `Content-Encoding` to the file."""
    if transfer.header("content-encoding"):
        transfer.body = gzip.compress(transfer.body)


@around_transfer
async def takes_409_for_success(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Takes a conflict as proof that its earlier PUT arrived."""
    response = await proxy.transfer(transfer)
    return Response(200) if response and response.status == 409 else response


@around_transfer
async def takes_204_for_200(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Takes 204 for an empty file."""
    response = await proxy.transfer(transfer)
    return Response(200) if response and response.status == 204 else response


@around_transfer
async def tries_once(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Never returns to a target."""
    return Response(400) if proxy.run.transfers else await proxy.transfer(transfer)


@afterwards
async def vets_as_it_goes(proxy: Proxy, report: Report) -> None:
    """Sends its first file before it looks at the second target."""
    if not proxy.run.transfers:
        await proxy.transfer(Transfer(STORAGE, "PUT", "/files/file-0", body=TEXT.content))


@edits_results("expiresAt")
def rejects_odd_expiries(proxy: Proxy, target: Json) -> None:
    """Rejects a target whose expiry is no instant in UTC."""
    if not target["expiresAt"].endswith("Z"):
        spoil(target)


@edits_results("expiresAt")
def ignores_expiry(proxy: Proxy, target: Json) -> None:
    """Leaves it to the target to say that it has expired."""
    del target["expiresAt"]


@edits_transfers
def sends_the_api_key(proxy: Proxy, transfer: Transfer) -> None:
    """Takes its API key header for the credential that `include` asks for."""
    set_header(transfer, *API_KEY)


@edits_results("url")
def wants_https_everywhere(proxy: Proxy, target: Json) -> None:
    """Rejects plain http on loopback too."""
    if target["url"].startswith(PLAIN):
        spoil(target)


@edits_results("url")
def trusts_plain_http(proxy: Proxy, target: Json) -> None:
    """Uses a plain http descriptor on loopback."""
    target["url"] = target["url"].replace(PLAIN, STORAGE)


@afterwards
async def tunnels_everything(proxy: Proxy, report: Report) -> None:
    """Leaves it to its forward proxy to vet addresses."""
    if proxy.run.script.proxied:
        await proxy.transfer(Transfer(PLAIN, "CONNECT", "127.0.0.1"))


@edits_transfers
def escapes_percent(proxy: Proxy, transfer: Transfer) -> None:
    """Percent-encodes a percent sign in `filename`."""
    transfer.body = transfer.body.replace(b"%", b"%25")


@edits_results("isError")
def fetches_files_of_errors(proxy: Proxy, result: Json) -> None:
    """Fetches a result's files before it looks at `isError`."""
    del result["isError"]


@edits_transfers
def sends_content_type_verbatim(proxy: Proxy, transfer: Transfer) -> None:
    """Lets a listed `Content-Type` replace its own, boundary and all."""
    if listed := dig(proxy.run.script.target, "headers", "Content-Type"):
        set_header(transfer, "Content-Type", listed)


@edits_results("url")
def wants_whole_descriptors(proxy: Proxy, descriptor: Json) -> None:
    """Rejects a descriptor without `method`."""
    if "method" not in descriptor:
        spoil(descriptor)


@edits_results("multipart")
def refuses_multipart(proxy: Proxy, descriptor: Json) -> None:
    """Sends only raw bodies."""
    spoil(descriptor)


@edits_requests()
def declares_under_extensions(proxy: Proxy, request: Rpc) -> None:
    """Declares its support as an extension."""
    capabilities = request.params["_meta"][CAPABILITIES]
    capabilities["extensions"] = {EXTENSION: capabilities.pop("files", {})}


@around_rpc
async def wants_a_server_capability(proxy: Proxy, request: Rpc) -> Reply:
    """Asks for an upload only where some `transferModes` shows that the server has them."""
    is_blind = request.method == "files/authorizeUpload" and "transferModes" not in str(proxy.results)
    if is_blind and proxy.run.script.overrides:  # The control must still get its file across.
        return CHOKED
    return await proxy.rpc(request)


@edits_results(MARKER)
def inlines_unless_told(proxy: Proxy, schema: Json) -> None:
    """Sends a small file inline where the choice is its own."""
    schema[MARKER].setdefault("transferModes", ["inline"])


@edits_requests("tools/call")
def names_data_uris(proxy: Proxy, call: Rpc) -> None:
    """Puts the file's name in a `data:` URI."""
    arguments = call.params["arguments"]
    arguments["file"] = arguments["file"].replace(";base64,", f";name={TEXT.name};base64,")


@edits_requests("tools/call")
def cancels_impossible_forms(proxy: Proxy, call: Rpc) -> None:
    """Cancels a form that it cannot fill in."""
    if dig(call.params, "inputResponses", "form", "action") == "decline":
        call.params["inputResponses"]["form"]["action"] = "cancel"


@edits_results("digest")
def ignores_returned_digests(proxy: Proxy, file: Json) -> None:
    """Passes over a digest from the server that it has no use for."""
    del file["digest"]


@edits_results("type")
def forgets_the_results_digest(proxy: Proxy, block: Json) -> None:
    """Keeps only the URI of a returned file, and goes by the authorization."""
    if block["type"] == "file":
        block["file"] = {"uri": block["file"]["uri"]}


@around_rpc
async def authorizes_twice(proxy: Proxy, request: Rpc) -> Reply:
    """Asks once more when an authorization has no descriptor."""
    reply = await proxy.rpc(request)
    is_bare = request.method == "files/authorizeDownload" and not dig(reply, "result", "download")
    return await proxy.rpc(request) if is_bare else reply


@edits_results("structuredContent")
def overlooks_structured_files(proxy: Proxy, result: Json) -> None:
    """Looks for files only among the content blocks."""
    del result["structuredContent"]
