"""Where SEP-2631 is unclear about capabilities, authorizations and descriptors."""

import hashlib
import json
from contextlib import suppress
from datetime import UTC, datetime

from ....model import OTHER, Json, NotApplicable, Violation, control, dig
from ....wire import EXTENSION, INVALID_PARAMS, LEGACY, MISSING_CAPABILITY, MODERN, base64url
from ...detect import SEP_CAPABILITIES
from ...expectations import is_refusal
from ...proxy import Defect, Hop, table, when
from ...sep.fields import corrupt_delivery, deliver, plain_upload, upload_sample
from ...sep.transfers import (
    AUTHORIZE_UPLOAD,
    authorize,
    authorized_upload,
    describe,
    protocol_of,
    request,
    uploaded,
)
from ...stimuli import lifetime
from ...subject import Server, declaring
from ...targets import transfer
from . import on, rules

LARGER_THAN_ANY_FILE = 2**50


@rules.probe(
    "S4",
    {"complete": "A descriptor has transport, method and url.", "url-alone": "It leaves out transport or method."},
    variant="sep-bare-descriptors",
)
async def descriptor_members(server: Server) -> str:
    """Does a descriptor spell out its transport and its method?"""
    descriptor = (await plain_upload(server))[1].descriptor()
    return "complete" if descriptor.get("transport") and descriptor.get("method") else "url-alone"


@rules.probe(
    "S5",
    {"optional": "An upload is authorized with no metadata.", "required": "It is refused with -32602."},
    variant="sep-metadata-required",
)
async def authorization_without_metadata(server: Server) -> str:
    """Must an authorization give the file's name, type and size?"""
    await plain_upload(server)
    reply = await authorize(server, AUTHORIZE_UPLOAD, {})
    return "optional" if "upload" in reply.result else "required" if reply.code == INVALID_PARAMS else OTHER


async def _is_heeded(server: Server, capabilities: Json, protocol: str) -> bool:
    """Whether the declaration changes the tools that are listed, or whether uploads are authorized."""
    params = describe(await upload_sample(server))
    seen = []
    with suppress(NotApplicable, Violation):  # It does not speak this protocol.
        for each in (capabilities, {}):
            reply = await request(server, AUTHORIZE_UPLOAD, params, capabilities=each, protocol=protocol)
            seen.append((reply.code, await server.tools(each, protocol)))
    return len(seen) == 2 and seen[0] != seen[1]


@rules.probe(
    "S6",
    {
        "both": "`files` counts in initialize and in each request's _meta.",
        "initialize": "It counts only in initialize.",
        "per-request": "It counts only in a request's _meta.",
        "extensions": "The capability counts only under `extensions`.",
        "nowhere": "No declaration changes what the server lists or authorizes.",
    },
    variant="sep-capability-at-initialize",
)
async def where_the_capability_goes(server: Server) -> str:
    """Where does the server look for the client's capability?"""
    at_start, each_time = [await _is_heeded(server, SEP_CAPABILITIES, protocol) for protocol in (LEGACY, MODERN)]
    if at_start or each_time:
        return "both" if at_start and each_time else "initialize" if at_start else "per-request"
    return "extensions" if await _is_heeded(server, declaring(SEP_CAPABILITIES["files"]), MODERN) else "nowhere"


@rules.probe(
    "S7",
    {
        "nothing": "The server does not say; a client has to try.",
        "files-capability": "It has a `files` capability, as a client does.",
        "extension-key": "It names the methods in the settings of an extension.",
    },
    variant="sep-advertises-files",
)
async def how_the_server_advertises(server: Server) -> str:
    """How does a client learn that the server authorizes uploads?"""
    await plain_upload(server)
    greeting = await server.discover()
    if await protocol_of(server) == LEGACY:
        greeting = (await server.session(SEP_CAPABILITIES, LEGACY, "owner", None)).initialized
    capabilities = greeting.result.get("capabilities")
    if dig(capabilities, "files") is not None:
        return "files-capability"
    extensions = [dig(capabilities, "extensions"), dig(capabilities, "experimental")]
    is_named = AUTHORIZE_UPLOAD in json.dumps(extensions) or dig(extensions, 0, EXTENSION, "upload") is True
    return "extension-key" if is_named else "nothing"


@rules.probe(
    "S8",
    {"served": "A client that declared nothing may authorize an upload.", "refused": "It gets an error."},
    variant="sep-declaration-required",
)
async def undeclared_authorization(server: Server) -> str:
    """May a client that declared nothing use files/authorizeUpload?"""
    await plain_upload(server)
    reply = await request(server, AUTHORIZE_UPLOAD, describe(await upload_sample(server)), capabilities={})
    return "served" if "upload" in reply.result else "refused" if reply.error else OTHER


@rules.probe(
    "S9",
    {"raw": "The descriptor asks for the file as the whole body.", "multipart": "It asks for a multipart form."},
    variant="sep-asks-for-multipart",
)
async def body_form(server: Server) -> str:
    """Does a client need multipart to upload here?"""
    descriptor = (await authorized_upload(server, await upload_sample(server))).descriptor()
    return "raw" if descriptor.get("multipart") is None else "multipart"


@rules.probe(
    "S10",
    {"filename-optional": "The file's part needs no filename.", "filename-required": "It is refused without one."},
    variant="sep-filename-required",
)
async def part_without_filename(server: Server) -> str:
    """Does the file's part in a multipart upload need a filename?"""
    if (await plain_upload(server))[1].descriptor().get("multipart") is None:
        raise NotApplicable("the server's descriptors do not ask for multipart")
    sample = await upload_sample(server)
    descriptor = (await authorized_upload(server, sample)).descriptor()
    response = await descriptor.send(descriptor.request(sample, named=False))
    return "filename-optional" if response.ok else "filename-required" if response.status < 500 else OTHER


@rules.probe(
    "S22",
    {"at-transfer": "The upload itself is refused.", "at-call": "The upload gets 2xx, and the call is refused."},
    variant="sep-judges-at-the-call",
)
async def where_a_wrong_digest_is_refused(server: Server) -> str:
    """Where are bytes refused that differ from the declared digest?"""
    ending = await corrupt_delivery(server)
    return f"at-{ending.step}" if ending.refused and ending.step != "authorization" else OTHER


@rules.probe(
    "S23",
    {"echo": "The digest in the authorization is the client's own.", "omitted": "The authorization has none."},
    variant="sep-returns-no-digest",
)
async def digest_before_the_bytes(server: Server) -> str:
    """What digest does the server return before it has any bytes?"""
    sample, authorized = await plain_upload(server)
    digest = dig(authorized.file, "digest")
    return "echo" if digest == sample.digest else "omitted" if digest is None else OTHER


@rules.probe(
    "S24",
    {
        "refused": "An authorization with another algorithm is refused.",
        "verified": "A sha-512 digest is checked.",
        "skipped": "It is accepted and not checked.",
    },
    variant="sep-forgets-the-digest",
)
async def other_digest_algorithm(server: Server) -> str:
    """What becomes of a digest in another algorithm than sha-256?"""
    await plain_upload(server)
    sample = await upload_sample(server)
    value = base64url(hashlib.sha512(sample.data).digest())
    digest = {"algorithm": "sha-512", "value": value}
    wrong = await deliver(server, sample, sample.altered, digest=digest)
    if not wrong.refused:
        return "skipped" if wrong.accepted else OTHER
    if wrong.step == "authorization":
        return "refused"
    return "verified" if (await deliver(server, sample, digest=digest)).accepted else OTHER


@rules.probe(
    "S26",
    {"on-request": "An upload's authorization has no `download`.", "eager": "It has one before the bytes exist."},
    variant="sep-no-eager-download",
)
async def download_before_the_upload(server: Server) -> str:
    """Does an upload's authorization come with a download descriptor?"""
    return "eager" if (await plain_upload(server))[1].reply.result.get("download") else "on-request"


@rules.probe(
    "S27",
    {
        "single-use": "A used descriptor refuses everything.",
        "same-bytes-again": "It answers 2xx to the same bytes, and refuses others.",
        "reusable": "It answers 2xx to other bytes too.",
    },
    variant="sep-overwrites",
)
async def descriptor_reuse(server: Server) -> str:
    """What does a descriptor do with a second upload?"""
    sample = await upload_sample(server)
    authorized = await uploaded(server, sample, digest=None)
    same, other = [await authorized.upload(sample, data) for data in (sample.data, sample.altered)]
    if other.ok:
        return "reusable"
    if not is_refusal(other):
        return OTHER
    return "same-bytes-again" if same.ok else "single-use"


@rules.probe(
    "S28",
    {"descriptor-alone": "The descriptor is all that an upload needs.", "mcp-token": "It needs the MCP token too."},
    variant="sep-upload-needs-the-token",
)
async def credential_on_the_transfer(server: Server) -> str:
    """Does an upload need the MCP credential?"""
    await plain_upload(server)
    sample = await upload_sample(server)
    response = await transfer(server, (await authorized_upload(server, sample)).descriptor().request(sample))
    return "descriptor-alone" if response.ok else "mcp-token" if response.status == 401 else OTHER


@rules.probe(
    "S30",
    {
        "start-deadline": "An upload that began before expiresAt may end after it.",
        "finish-deadline": "It is refused once expiresAt has passed.",
        "unstated": "The descriptor has no expiresAt.",
    },
    variant="sep-states-no-expiry",
)
async def meaning_of_expires_at(server: Server) -> str:
    """Must an upload begin before expiresAt, or end before it?"""
    await plain_upload(server)
    sample = await upload_sample(server)
    descriptor = (await authorized_upload(server, sample)).descriptor()
    if descriptor.expires_at is None:
        return "unstated"
    remaining = min((descriptor.expires_at - datetime.now(UTC)).total_seconds(), lifetime(server))
    with control():
        response = await descriptor.send(descriptor.request(sample), midway=lambda: server.sleep(remaining + 1))
    return "start-deadline" if response.ok else "finish-deadline" if response.status in (401, 403, 410) else OTHER


@rules.probe(
    "S34",
    {
        "reason-code": "`data.reason` holds a code.",
        "error-code": "`data.error` holds a code.",
        "message-only": "The error has no code beyond its number.",
    },
    variant="sep-errors-without-data",
)
async def error_vocabulary(server: Server) -> str:
    """Where does an error say which limit a file broke?"""
    await plain_upload(server)
    reply = await authorize(server, AUTHORIZE_UPLOAD, describe(await upload_sample(server), size=LARGER_THAN_ANY_FILE))
    if not reply.error:
        raise NotApplicable("the server authorizes an upload of any size")
    for member in ("error", "reason"):
        if isinstance(code := dig(reply.error, "data", member), str) and " " not in code:
            return f"{member}-code"
    return "message-only"


def _drop_per_request_capability(hop: Hop) -> None:
    hop.capabilities.pop("files", None)


def _take_any_upload(hop: Hop) -> None:
    if hop.is_upload and hop.status in (400, 422):
        hop.respond(200)


table(
    Defect(
        "sep-bare-descriptors",
        "leaves the transport out of descriptors",
        after=on(AUTHORIZE_UPLOAD, lambda hop: hop.result.get("upload", {}).pop("transport", None)),
    ),
    Defect(
        "sep-metadata-required",
        "authorizes no upload of an unknown size",
        before=on(
            AUTHORIZE_UPLOAD, when(lambda hop: "size" not in hop.params, lambda hop: hop.give_error(INVALID_PARAMS))
        ),
    ),
    Defect("sep-capability-at-initialize", "reads `files` only in initialize", before=_drop_per_request_capability),
    Defect(
        "sep-advertises-files",
        "has a `files` capability",
        after=on("server/discover", lambda hop: hop.result["capabilities"].update(files={"upload": True})),
    ),
    Defect(
        "sep-declaration-required",
        "authorizes uploads only for clients that declared `files`",
        before=on(
            AUTHORIZE_UPLOAD, when(lambda hop: not hop.capabilities, lambda hop: hop.give_error(MISSING_CAPABILITY))
        ),
    ),
    Defect(
        "sep-asks-for-multipart",
        "issues multipart descriptors",
        after=on(AUTHORIZE_UPLOAD, lambda hop: hop.result["upload"].update(multipart={"fileField": "file"})),
    ),
    Defect(
        "sep-filename-required",
        "refuses a file's part that has no filename",
        before=when(lambda hop: hop.is_upload and b"filename=" not in hop.request.body, lambda hop: hop.respond(400)),
    ),
    Defect("sep-judges-at-the-call", "answers 2xx to any upload, and refuses the call", after=_take_any_upload),
    Defect(
        "sep-returns-no-digest",
        "leaves the digest out of the authorization",
        after=on(AUTHORIZE_UPLOAD, lambda hop: hop.result.get("file", {}).pop("digest", None)),
    ),
    Defect(
        "sep-no-eager-download",
        "leaves the download descriptor out of an upload's authorization",
        after=on(AUTHORIZE_UPLOAD, lambda hop: hop.result.pop("download")),
    ),
    Defect(
        "sep-upload-needs-the-token",
        "takes an upload only with the MCP token",
        before=when(
            lambda hop: hop.is_upload and not hop.request.header("authorization"), lambda hop: hop.respond(401)
        ),
    ),
    Defect(
        "sep-states-no-expiry",
        "leaves expiresAt out of descriptors",
        after=on(AUTHORIZE_UPLOAD, lambda hop: hop.result.get("upload", {}).pop("expiresAt", None)),
    ),
)
