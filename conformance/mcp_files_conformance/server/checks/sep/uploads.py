"""`files/authorizeUpload`, and the descriptor that it returns."""

import re

from ....model import SEP, CouldNotTest, NotApplicable, Violation, control, dig, expect, expect_none
from ....spec.schemas import validate
from ....wire import INVALID_PARAMS, digest_of
from ...expectations import expect_https, expect_refused, is_refusal
from ...proxy import Defect, Hop, table, when
from ...sep.fields import (
    controlled_field,
    corrupt_delivery,
    deliver,
    plain_upload,
    upload_sample,
)
from ...sep.outputs import downloaded
from ...sep.transfers import (
    AUTHORIZE_UPLOAD,
    Authorized,
    authorize,
    authorized_upload,
    describe,
    uploaded,
)
from ...stimuli import lifetime, outlive
from ...subject import Server
from . import on, overlooking, rules

DIGEST_WORDS = re.compile(r"digest|checksum|hash|sha-?256|integrity", re.IGNORECASE)


@rules.check("sep.upload.result-shape", "sep.values.file-value-shape", defect="sep-file-is-a-string")
async def authorization_is_well_formed(server: Server) -> None:
    """An upload's authorization holds a FileValue and a descriptor."""
    authorized = await authorized_upload(server, await upload_sample(server))
    expect_none(validate(SEP, "AuthorizeUploadResult", authorized.reply.result), "a well-formed authorization")


@rules.check("sep.upload.result-shape", defect="sep-descriptor-refuses")
async def descriptor_takes_the_file(server: Server) -> None:
    """An upload descriptor takes the bytes that it was issued for."""
    sample = await upload_sample(server)
    response = await (await authorized_upload(server, sample)).upload(sample)
    expect(response.ok, "2xx from the descriptor", response)


@rules.check("sep.values.server-sha-256", defect="sep-knows-no-sha-256")
async def sha_256_is_understood(server: Server) -> None:
    """An upload that declares its true SHA-256 is authorized and taken."""
    sample = await upload_sample(server)
    authorized = Authorized(server, await authorize(server, AUTHORIZE_UPLOAD, describe(sample)))
    answer = authorized.reply if authorized.reply.error else await authorized.upload(sample)
    if is_refusal(answer):
        await uploaded(server, await upload_sample(server), digest=None)
        raise Violation("a sha-256 digest to be accepted, as the same upload is without one", answer)
    await plain_upload(server)


@rules.check("sep.upload.reject-digest-mismatch", defect="sep-forgets-the-digest")
async def wrong_bytes_are_refused(server: Server) -> None:
    """Bytes that differ from the declared digest are refused, at the transfer or at the call."""
    (await corrupt_delivery(server)).expect_refused("an upload with the wrong digest")


@rules.check("sep.errors.digest-distinguished", defect="sep-refuses-uploads-alike")
async def wrong_digest_is_told_apart(server: Server) -> None:
    """The refusal of a wrong digest differs from that of a wrong size."""
    with control():
        corrupt = (await corrupt_delivery(server)).expect_refused("an upload with the wrong digest")
    if not DIGEST_WORDS.search(corrupt.text):
        sample = await upload_sample(server)
        with control():
            short = (await deliver(server, sample, sample.data[:-1], digest=None)).expect_refused("a short upload")
        expect(corrupt.text != short.text, "a refusal that is particular to the digest", f"{corrupt} for both faults")


@rules.check("sep.errors.details", defect="sep-refuses-uploads-alike")
async def refused_upload_has_details(server: Server) -> None:
    """The refusal of an upload holds details that a program can read."""
    with control():
        corrupt = (await corrupt_delivery(server)).expect_refused("an upload with the wrong digest")
    expect(corrupt.has_details, "JSON or XML, or an error's data", f"{corrupt} without")


@rules.check("sep.upload.digest-authoritative", "sep.values.digest-of-whole-file", defect="sep-returns-another-digest")
async def returned_digest_is_true(server: Server) -> None:
    """A digest in the authorization is that of the bytes that the server then takes."""
    sample, authorized = await plain_upload(server)
    if dig(authorized.file, "digest", "algorithm") != "sha-256":
        raise NotApplicable("the authorization has no sha-256 digest")
    returned = dig(authorized.file, "digest", "value")
    expect(returned == sample.digest["value"], f"the digest {sample.digest['value']}", returned)


@rules.check("sep.principles.immutable", defect="sep-one-uri-for-each-name")
async def other_bytes_get_another_uri(server: Server) -> None:
    """Two different files of one name do not share a URI."""
    sample = await upload_sample(server)
    first = await uploaded(server, sample)
    second = await authorized_upload(server, sample, digest=digest_of(sample.altered))
    expect(second.uri != first.uri, "a new URI for other bytes", "the URI of the first file")


@rules.check("sep.principles.immutable", defect="sep-overwrites")
async def second_upload_changes_nothing(server: Server) -> None:
    """Sending other bytes to a used descriptor does not change what its URI stands for."""
    sample = await upload_sample(server)
    authorized = await uploaded(server, sample, digest=None)
    again = await authorized.upload(sample, sample.altered)
    if is_refusal(again):
        return
    try:
        kept = await downloaded(server, authorized.uri)
    except (NotApplicable, Violation):
        raise CouldNotTest(f"a second upload got {again}, and only a download shows what was kept") from None
    expect(kept == sample.data, "the URI to keep its first bytes", "other bytes after a second upload")


@rules.check("sep.security.descriptor-scoped", defect="sep-runs-without-bytes")
async def descriptor_fills_one_file(server: Server) -> None:
    """Bytes sent to one descriptor do not stand in for another authorization's."""
    field = await controlled_field(server, "upload")
    waiting = await authorized_upload(server, field.sample(), digest=None)
    await uploaded(server, field.sample(), digest=None)
    with control():  # A server may wait for the bytes until the suite gives up.
        ending = await field.give(waiting.uri)
    ending.expect_refused("a URI whose own descriptor got no bytes")


@rules.check("sep.security.descriptor-protected", defect="sep-plain-http")
async def upload_descriptor_is_https(server: Server) -> None:
    """An upload descriptor has an https URL."""
    authorized = await authorized_upload(server, await upload_sample(server))
    with control():
        descriptor = authorized.descriptor()
    expect_https(server, descriptor.url)


@rules.check("sep.security.descriptor-expires", defect="sep-descriptors-never-expire")
async def upload_descriptor_expires(server: Server) -> None:
    """An upload descriptor stops working."""
    await plain_upload(server)
    seconds = lifetime(server)
    sample = await upload_sample(server)
    authorized = await authorized_upload(server, sample)
    await outlive(server, seconds)
    expect_refused(await authorized.upload(sample), "an upload after the lifetime")


def _to_plain_http(hop: Hop) -> None:
    for direction in ("upload", "download"):
        if direction in hop.result:
            hop.result[direction]["url"] = hop.result[direction]["url"].replace("https:", "http:")


def _overwrite(hop: Hop) -> None:
    uploads = [each.request for each in hop.history if each.is_upload]
    if hop.is_upload and hop.status == 409:
        hop.respond(200)
    elif hop.is_download:
        hop.respond(200, uploads[-1].body)


def _uri_by_name(hop: Hop) -> None:
    hop.result["file"]["uri"] = f"mcp-file://server/{hop.params['name']}"


table(
    Defect(
        "sep-file-is-a-string",
        "gives the file's URI in place of a FileValue",
        after=on(AUTHORIZE_UPLOAD, lambda hop: hop.result.update(file=hop.result["file"]["uri"])),
    ),
    Defect(
        "sep-descriptor-refuses",
        "issues descriptors that take nothing",
        before=when(lambda hop: hop.is_upload, lambda hop: hop.respond(403)),
    ),
    Defect(
        "sep-knows-no-sha-256",
        "refuses an authorization that has a digest",
        before=when(lambda hop: "digest" in hop.params, lambda hop: hop.give_error(INVALID_PARAMS)),
    ),
    Defect("sep-forgets-the-digest", "drops the declared digest", before=lambda hop: hop.params.pop("digest", None)),
    Defect(
        "sep-refuses-uploads-alike",
        "answers every bad upload with an empty 400",
        after=when(lambda hop: hop.is_upload and hop.status >= 400, lambda hop: hop.respond(400)),
    ),
    Defect(
        "sep-returns-another-digest",
        "returns a digest that is not the file's",
        after=on(AUTHORIZE_UPLOAD, lambda hop: hop.result["file"].update(digest=digest_of(b"other"))),
    ),
    Defect("sep-one-uri-for-each-name", "makes a file's URI from its name", after=on(AUTHORIZE_UPLOAD, _uri_by_name)),
    Defect("sep-overwrites", "lets a second upload replace the first", after=_overwrite),
    Defect("sep-runs-without-bytes", "takes a URI whose bytes never came", after=overlooking("notArrived")),
    Defect("sep-plain-http", "issues http descriptors", after=_to_plain_http),
    Defect(
        "sep-descriptors-never-expire",
        "honours expired descriptors",
        after=when(lambda hop: not hop.message and hop.status == 410, lambda hop: hop.respond(200)),
    ),
)
