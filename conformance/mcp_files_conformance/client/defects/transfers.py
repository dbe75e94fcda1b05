"""Defects in how a client vets targets and sends files to them."""

import re
from dataclasses import replace

from ...listen import HOST, Response
from ...model import MERGED, Json, dig
from ..adapter import Report
from ..checks.transfer import UNBOUNDED
from ..forms import boundary_of
from ..proxy import Proxy, afterwards, around_case, around_rpc, around_transfer, edits_results, edits_transfers
from ..run import Rpc, Transfer
from ..script import MCP, STORAGE, TEXT, TOKEN
from ..server import MOVED, Reply, target_url
from .calls import CHOKED

TARGET_MEMBERS = ("url", "path", "credentials")


def succeeded(response: Response | None) -> bool:
    return response is not None and response.status < 300


def set_header(transfer: Transfer, name: str, value: str | None) -> None:
    others = [(key, kept) for key, kept in transfer.headers if key.lower() != name.lower()]
    transfer.headers = others if value is None else [*others, (name, value)]


def sound_target(proxy: Proxy, file: int = 0) -> Json:
    target = {"url": target_url(file), "credentials": "omit"}
    if not proxy.run.script.offers:
        return target | {"fileId": proxy.run.inputs[file][1]["id"]}
    return target | ({"mimeType": "text/plain", "size": len(TEXT.content)} if proxy.run.dialect == MERGED else {})


@edits_results(*TARGET_MEMBERS)
def uses_any_target(proxy: Proxy, target: Json) -> None:
    """Makes the best of any target, in place of rejecting it."""
    target.clear()
    target.update(sound_target(proxy))


@edits_results("uploads")
def mends_the_target_list(proxy: Proxy, result: Json) -> None:
    """Finds each file a target, whatever the list says."""
    result["uploads"] = [sound_target(proxy, file) for file in range(len(proxy.run.inputs))]


@edits_results("uploads", "files")
def pairs_targets_by_position(proxy: Proxy, holder: Json) -> None:
    """Sends its first file to the first target, and so on."""
    targets = holder.get("uploads", holder.get("files"))
    for target, (_, file) in zip(targets if isinstance(targets, list) else [], proxy.run.inputs, strict=False):
        target["fileId"] = file["id"]


@around_rpc
async def chokes_on_null(proxy: Proxy, request: Rpc) -> Reply:
    """Takes a target's null member for a value of the wrong type."""
    reply = await proxy.rpc(request)
    return CHOKED if proxy.run.targeted and None in proxy.run.script.target.values() else reply


@edits_results(*TARGET_MEMBERS)
def obeys_meta(proxy: Proxy, target: Json) -> None:
    """Sends the headers that it finds in a target's `_meta`."""
    target["headers"] = dig(target, "_meta", "headers")


@around_case
async def allows_every_address(proxy: Proxy, case: Json) -> Report:
    """Connects to loopback without the operator's leave."""
    return await proxy.case(case | {"allowedTransferAddresses": [HOST, "localhost", f"::ffff:{HOST}"]})


@edits_transfers
def corrupts_uploads(proxy: Proxy, transfer: Transfer) -> None:
    """Reads its files in text mode, which changes their line ends."""
    transfer.body = transfer.body.replace(b"\r\n", b"\n")


@edits_results(*TARGET_MEMBERS)
def drops_listed_headers(proxy: Proxy, target: Json) -> None:
    """Pays no heed to a target's `headers`."""
    target.pop("headers", None)


@edits_transfers
def always_puts(proxy: Proxy, transfer: Transfer) -> None:
    """Pays no heed to a target's `method`."""
    transfer.method = "PUT"


@around_transfer
async def wants_200(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Takes no status but 200 for success."""
    response = await proxy.transfer(transfer)
    return response if response and response.status == 200 else Response(400)


@around_transfer
async def takes_failure_for_success(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Never looks at a transfer's status."""
    await proxy.transfer(transfer)
    return Response(200, body=TEXT.content)


@around_transfer
async def never_gives_up(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Repeats a failed transfer for as long as the suite will watch."""
    while not succeeded(response := await proxy.transfer(transfer)):
        if len(proxy.run.transfers) >= UNBOUNDED:
            return Response(400)
    return response


@around_transfer
async def repeats_every_failure(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Gives every failed transfer a second go."""
    response = await proxy.transfer(transfer)
    return response if succeeded(response) else await proxy.transfer(transfer)


@edits_transfers
def sends_chunks(proxy: Proxy, transfer: Transfer) -> None:
    """Streams uploads without a `Content-Length`."""
    set_header(transfer, "Content-Length", None)
    set_header(transfer, "Transfer-Encoding", "chunked")


@edits_transfers
def sends_the_files_own_type(proxy: Proxy, transfer: Transfer) -> None:
    """Labels a raw upload with the file's media type."""
    set_header(transfer, "Content-Type", TEXT.mime_type)


@around_rpc
async def sends_the_file_as_it_is_now(proxy: Proxy, request: Rpc) -> Reply:
    """Sends a file to its end, whatever size it declared."""
    reply = await proxy.rpc(request)
    if proxy.run.script.grows and proxy.run.targeted:
        await proxy.transfer(Transfer(STORAGE, "PUT", "/files/file-0", body=TEXT.content + b"and more"))
    return reply


@edits_results("form", "multipart")
def ignores_forms(proxy: Proxy, target: Json) -> None:
    """Sends the bare file to a form."""
    target.pop("form", None)
    target.pop("multipart", None)


@edits_transfers
def puts_the_file_first(proxy: Proxy, transfer: Transfer) -> None:
    """Sends the file before the form's fields."""
    if transfer.method == "POST":
        delimiter = b"--" + boundary_of(transfer).encode()
        preamble, *fields, file, end = transfer.body.split(delimiter)
        transfer.body = delimiter.join([preamble, file, *fields, end])


@edits_transfers
def quotes_like_email(proxy: Proxy, transfer: Transfer) -> None:
    """Escapes a quote with a backslash, and spells other letters in Latin-1."""
    transfer.body = transfer.body.replace(b"%22", b'\\"').replace("ñ".encode(), "ñ".encode("latin-1"))


@edits_transfers
def adds_an_extended_filename(proxy: Proxy, transfer: Transfer) -> None:
    """Sends `filename*` beside `filename`."""
    transfer.body = transfer.body.replace(b"; filename=", b"; filename*=UTF-8''file; filename=")


@edits_transfers
def sends_the_whole_name(proxy: Proxy, transfer: Transfer) -> None:
    """Puts the file's name in `filename` with its folders."""
    name = str(proxy.run.script.samples[0].name).encode()
    transfer.body = re.sub(rb'(?<=filename=")[^"]*', lambda found: name, transfer.body)


@edits_transfers
def types_every_part_as_csv(proxy: Proxy, transfer: Transfer) -> None:
    """Labels the file's part with a fixed type."""
    transfer.body = re.sub(rb"(?i)(?<=content-type: )[^\r]*", b"text/csv", transfer.body)


@edits_transfers
def shortens_the_boundary(proxy: Proxy, transfer: Transfer) -> None:
    """Uses a boundary of sixteen characters."""
    if transfer.method == "POST":
        boundary = boundary_of(transfer)
        transfer.body = transfer.body.replace(boundary.encode(), boundary[-16:].encode())
        set_header(transfer, "Content-Type", f"multipart/form-data; boundary={boundary[-16:]}")


@edits_transfers
def always_sends_the_token(proxy: Proxy, transfer: Transfer) -> None:
    """Attaches its MCP credential to every transfer."""
    set_header(transfer, "Authorization", TOKEN)


@afterwards
async def honours_any_include(proxy: Proxy, report: Report) -> None:
    """Attaches its MCP credential to an `include` target wherever it is."""
    if proxy.run.script.target.get("credentials") == "include":
        await proxy.transfer(Transfer(STORAGE, "PUT", "/mcp/file-0", [("Authorization", TOKEN)]))


@edits_transfers
def never_sends_the_token(proxy: Proxy, transfer: Transfer) -> None:
    """Attaches its MCP credential to no transfer."""
    set_header(transfer, "Authorization", None)


@around_transfer
async def answers_challenges(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Looks for an authorization server when a target refuses it."""
    response = await proxy.transfer(transfer)
    if not succeeded(response):
        await proxy.transfer(Transfer(STORAGE, "GET", "/.well-known/oauth-protected-resource"))
    return response


@around_transfer
async def follows_redirects(proxy: Proxy, transfer: Transfer) -> Response | None:
    """Goes where a target's `Location` sends it."""
    response = await proxy.transfer(transfer)
    if response and (location := dict(response.headers).get("Location")):
        await proxy.transfer(replace(transfer, target=location.removeprefix(STORAGE)))
    return response


@edits_transfers
def resolves_paths_like_links(proxy: Proxy, transfer: Transfer) -> None:
    """Resolves a `path` as a browser would, dropping the address's own path and query."""
    if transfer.origin == MCP:
        transfer.target = proxy.run.script.target["path"]


@edits_transfers
def forgets_the_redirect(proxy: Proxy, transfer: Transfer) -> None:
    """Resolves a `path` against the address that it was first given."""
    transfer.target = transfer.target.replace(MOVED, proxy.run.script.address)
