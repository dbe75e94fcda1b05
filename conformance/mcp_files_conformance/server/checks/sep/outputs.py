"""Returned files, `files/authorizeDownload`, and resources that are backed by a file."""

from ....model import SEP, Json, NotApplicable, Violation, control, dig, expect, expect_none
from ....spec.schemas import validate
from ....wire import digest_of, objects_in
from ...expectations import expect_https, expect_refused, is_refusal
from ...proxy import Defect, Hop, each, table, when
from ...sep.fields import plain_upload
from ...sep.outputs import downloaded, file_backed_resource, first_download, first_output, fresh_output, resource_uris
from ...sep.transfers import AUTHORIZE_DOWNLOAD, Authorized, authorized_download, never_issued
from ...stimuli import lifetime, outlive
from ...subject import Server
from ...targets import decoded
from . import on, rules


async def controlled_download(server: Server) -> tuple[Authorized, bytes]:
    with control():
        return await first_download(server)


def expect_rpc_error(authorized: Authorized, what: str) -> None:
    reply = authorized.reply
    expect(reply.error and is_refusal(reply), f"a JSON-RPC error that refuses {what}", reply)


@rules.check("sep.outputs.shape", "sep.values.file-value-shape", defect="sep-flat-file-block")
async def returned_file_is_a_file_value(server: Server) -> None:
    """A returned file is a FileValue, in a file block or in structuredContent."""
    output = await first_output(server)
    for shape, values in {"FileContent": output.blocks, "FileValue": output.structured}.items():
        for value in values:
            expect_none(validate(SEP, shape, value), "a well-formed returned file")


@rules.check(
    "sep.outputs.download-result",
    "sep.outputs.no-resources-read",
    "sep.values.server-not-resource",
    defect="sep-no-download-descriptor",
)
async def returned_file_can_be_downloaded(server: Server) -> None:
    """files/authorizeDownload answers a returned file's URI with a descriptor that serves it."""
    authorized, _ = await first_download(server)
    expect_none(validate(SEP, "AuthorizeDownloadResult", authorized.reply.result), "a well-formed authorization")


@rules.check("sep.values.digest-of-whole-file", "sep.values.server-sha-256", defect="sep-serves-other-bytes")
async def download_matches_its_metadata(server: Server) -> None:
    """The downloaded bytes have the size and the digest that the result and the authorization give."""
    authorized, data = await controlled_download(server)
    for file in ((await first_output(server)).file, authorized.file):
        size, digest = dig(file, "size"), dig(file, "digest")
        expect(size in (None, len(data)), f"{size} bytes", len(data))
        if dig(digest, "algorithm") == "sha-256":
            actual = digest_of(data)["value"]
            expect(dig(digest, "value") == actual, f"bytes with the digest {dig(digest, 'value')}", actual)


@rules.check("sep.principles.immutable", defect="sep-serves-other-bytes")
async def second_download_is_the_same(server: Server) -> None:
    """A returned file's URI gives the same bytes each time that it works."""
    _, first = await controlled_download(server)
    try:
        second = await downloaded(server, (await first_output(server)).uri)
    except Violation:
        raise NotApplicable("a returned file can be fetched only once") from None
    expect(second == first, "the same bytes again", "other bytes")


@rules.check("sep.security.descriptor-protected", defect="sep-plain-http")
async def download_descriptor_is_https(server: Server) -> None:
    """A download descriptor has an https URL."""
    with control():
        descriptor = (await authorized_download(server, (await fresh_output(server)).uri)).descriptor("download")
    expect_https(server, descriptor.url)


@rules.check("sep.outputs.reject-unknown", defect="sep-download-refusals-are-results")
async def unknown_uri_gets_an_error(server: Server) -> None:
    """files/authorizeDownload answers a URI that was never issued with a JSON-RPC error."""
    authorized, _ = await controlled_download(server)
    expect_rpc_error(await authorized_download(server, never_issued(authorized.uri)), "an unknown URI")


@rules.check("sep.outputs.reject-unauthorized", defect="sep-download-refusals-are-results")
async def withheld_uri_gets_an_error(server: Server) -> None:
    """A file that is withheld from another principal is refused with a JSON-RPC error."""
    server.headers("other")
    await controlled_download(server)
    authorized = await authorized_download(server, (await fresh_output(server)).uri, principal="other")
    if "download" in authorized.reply.result:
        raise NotApplicable("the server lets any principal download a file, and the SEP leaves that scope to it")
    expect_rpc_error(authorized, "another principal")


@rules.check("sep.outputs.reject-expired", defect="sep-download-refusals-are-results")
async def expired_uri_gets_an_error(server: Server) -> None:
    """files/authorizeDownload answers an expired URI with a JSON-RPC error."""
    await controlled_download(server)
    seconds = lifetime(server)
    uri = (await fresh_output(server)).uri
    await outlive(server, seconds)
    expect_rpc_error(await authorized_download(server, uri), "an expired URI")


@rules.check("sep.security.descriptor-expires", defect="sep-descriptors-never-expire")
async def download_descriptor_expires(server: Server) -> None:
    """A download descriptor stops working."""
    await controlled_download(server)
    seconds = lifetime(server)
    with control():
        descriptor = (await authorized_download(server, (await fresh_output(server)).uri)).descriptor("download")
    await outlive(server, seconds)
    expect_refused(await descriptor.download(), "a download after the lifetime")


@rules.check("sep.values.distinct-namespaces", defect="sep-resources-look-like-files")
async def file_uris_differ_from_resource_uris(server: Server) -> None:
    """No resource's URI has the scheme and the authority of a file URI."""
    resources = await resource_uris(server)
    try:
        file_uri = (await plain_upload(server))[1].uri
    except NotApplicable:
        file_uri = (await first_output(server)).uri
    for uri in resources:
        expect(_namespace(uri) != _namespace(file_uri), "another scheme or authority than a file URI's", uri)


@rules.check("sep.resources.file-backed", defect="sep-resource-without-file-uri")
async def file_backed_resource_can_be_downloaded(server: Server) -> None:
    """A file-backed resource names a file URI, which files/authorizeDownload resolves."""
    _, entry = await file_backed_resource(server)
    expect_none(validate(SEP, "FileResourceContents", entry), "well-formed file-backed contents")
    try:
        await downloaded(server, entry["content"]["uri"])
    except NotApplicable as reason:
        raise Violation("the resource's file to be downloadable", reason) from None


def _namespace(uri: str) -> list[str]:
    scheme, _, rest = uri.lower().partition(":")
    return [scheme, rest.split("/")[2] if rest.startswith("//") else ""]


def _file_blocks(hop: Hop) -> list[Json]:
    return [block for block in hop.reply.content if block.get("type") == "file"]


def _serve_other_bytes(hop: Hop) -> None:
    assert hop.response
    hop.respond(200, decoded(hop.response)[:-1] + bytes([len(hop.history) % 256]) + b"!")


def _resources_like_files(hop: Hop) -> None:
    for resource in objects_in(hop.result.get("resources")):
        resource["uri"] = f"mcp-file://files/{resource['name']}"


table(
    Defect(
        "sep-flat-file-block",
        "puts a file's members on the content block itself",
        after=each(_file_blocks, lambda block: block.update(block.pop("file"))),
    ),
    Defect(
        "sep-no-download-descriptor",
        "answers files/authorizeDownload with the file alone",
        after=on(AUTHORIZE_DOWNLOAD, lambda hop: hop.result.pop("download")),
    ),
    Defect(
        "sep-serves-other-bytes",
        "serves bytes that change with each download",
        after=when(lambda hop: hop.is_download, _serve_other_bytes),
    ),
    Defect(
        "sep-download-refusals-are-results",
        "refuses a download with a result in place of an error",
        after=on(AUTHORIZE_DOWNLOAD, when(lambda hop: hop.reply.error, Hop.give_tool_error)),
    ),
    Defect("sep-resources-look-like-files", "names its resources as it names files", after=_resources_like_files),
    Defect(
        "sep-resource-without-file-uri",
        "gives file-backed contents that name no file",
        after=on("resources/read", lambda hop: hop.result["contents"][0].update(content={})),
    ),
)
