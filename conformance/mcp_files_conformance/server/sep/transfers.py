"""SEP-2631's two methods, and the descriptors that they return."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from ...http import Midway, Request, Response, header, media_type
from ...model import SEP, CouldNotTest, Json, NotApplicable, control, dig, expect
from ...wire import LEGACY, METHOD_NOT_FOUND, MODERN
from ..detect import SEP_CAPABILITIES
from ..expectations import is_refusal
from ..reply import Reply
from ..samples import Sample
from ..subject import Server, shared
from ..targets import Target, multipart, origin, transfer

AUTHORIZE_UPLOAD = "files/authorizeUpload"
AUTHORIZE_DOWNLOAD = "files/authorizeDownload"
SEP_ON_LEGACY = f"{SEP} on {LEGACY}"
"""A server that is viewed in this dialect is spoken to in the older protocol, even if it knows the newer."""


@shared
async def protocol_of(server: Server) -> str:
    return MODERN if server.dialect != SEP_ON_LEGACY and (await server.discover()).succeeded else LEGACY


async def as_sep_client(server: Server, **how: Any) -> Json:
    """The keywords for `Server.request` of a client that declares all of the SEP, unless they say otherwise."""
    return {"capabilities": SEP_CAPABILITIES, "protocol": await protocol_of(server), **how}


async def request(server: Server, method: str, params: Json | None = None, **how: Any) -> Reply:
    return await server.request(method, params, **await as_sep_client(server, **how))


async def authorize(server: Server, method: str, params: Json, **how: Any) -> Reply:
    reply = await request(server, method, params, **how)
    if reply.code == METHOD_NOT_FOUND:
        raise NotApplicable(f"the server does not offer {method}")
    return reply


def describe(sample: Sample, **changes: Any) -> Json:
    """The parameters of `files/authorizeUpload`. A change to None leaves the member out."""
    params = {"name": sample.name, "mimeType": sample.mime_type, "size": sample.size, "digest": sample.digest}
    return {name: value for name, value in (params | changes).items() if value is not None}


@dataclass(frozen=True)
class Ending:
    """Where a file's way to a tool ended, and with what."""

    step: Literal["authorization", "transfer", "call"]
    answer: Reply | Response

    @property
    def accepted(self) -> bool:
        return self.step == "call" and isinstance(self.answer, Reply) and self.answer.succeeded

    @property
    def refused(self) -> bool:
        return is_refusal(self.answer)

    @property
    def text(self) -> str:
        """All that the answer says, with its status."""
        if isinstance(self.answer, Response):
            return f"{self.answer} {self.answer.body.decode(errors='replace')}"
        return f"{self.answer} {self.answer.error.get('data') or self.answer.result.get('structuredContent') or ''}"

    @property
    def has_details(self) -> bool:
        """Whether the answer holds something for a program to read."""
        if isinstance(self.answer, Response):
            return media_type(self.answer.header("content-type")).endswith(("json", "xml")) and bool(self.answer.body)
        meta = self.answer.result.get("_meta")
        own_meta = [key for key in meta if "io.modelcontextprotocol/" not in key] if isinstance(meta, dict) else []
        return bool(self.answer.error.get("data") or self.answer.result.get("structuredContent") or own_meta)

    def expect_accepted(self, what: str) -> None:
        expect(self.accepted, f"{what} to be accepted", self)

    def expect_refused(self, what: str) -> "Ending":
        expect(self.refused, f"{what} to be refused", self)
        return self

    def __str__(self) -> str:
        return f"{self.answer} at the {self.step}"


class Descriptor(Target):
    """A `FileTransferDescriptor`."""

    def request(self, sample: Sample, data: bytes | None = None, *, named: bool = True) -> Request:
        """The upload of the sample, or of other data in its place."""
        body = sample.data if data is None else data
        headers, method = self.listed_headers, "PUT"
        if self.get("multipart") is not None:
            fields = self.get("multipart", "fields")
            pairs = list(fields.items()) if isinstance(fields, dict) else []
            filename = sample.name if named else None
            content_type, body = multipart(pairs, self.get("multipart", "fileField"), body, filename, sample.mime_type)
            # A listed Content-Type cannot hold the boundary, which the client chooses.
            headers = [*(each for each in headers if each[0].lower() != "content-type"), ("Content-Type", content_type)]
            method = "POST"
        elif header(headers, "content-type") is None:
            headers = [*headers, ("Content-Type", sample.mime_type)]
        return Request(self.get("method") if self.get("method") in ("PUT", "POST") else method, self.url, headers, body)

    async def send(self, request: Request, midway: Midway | None = None) -> Response:
        """The SEP leaves open whether the MCP token goes along, so the server's own origin gets it on asking."""
        response = await transfer(self.server, request, midway=midway)
        token = header(self.server.setup.headers, "authorization")
        is_own = origin(self.url) == origin(self.server.setup.url)
        if response.status == 401 and token and is_own and request.header("authorization") is None:
            return await transfer(self.server, replace(request, headers=[*request.headers, ("Authorization", token)]))
        return response

    async def download(self) -> Response:
        return await self.send(Request("GET", self.url, self.listed_headers))


@dataclass(frozen=True)
class Authorized:
    """The result of either method."""

    server: Server
    reply: Reply

    @property
    def file(self) -> Any:
        return self.reply.result.get("file")

    @property
    def uri(self) -> str:
        uri = dig(self.file, "uri")
        expect(isinstance(uri, str), "an authorization with a file URI", self.reply)
        return str(uri)

    def descriptor(self, direction: Literal["upload", "download"] = "upload") -> Descriptor:
        members = self.reply.result.get(direction)
        expect(isinstance(dig(members, "url"), str), f"an authorization with a descriptor as `{direction}`", self.reply)
        return Descriptor(self.server, dict(members or {}))

    async def upload(self, sample: Sample, data: bytes | None = None) -> Response:
        return await self.descriptor().send(self.descriptor().request(sample, data))

    async def download(self) -> Response:
        response = await self.descriptor("download").download()
        expect(response.status == 200, "200 from the download descriptor", response)
        return response


async def authorized_upload(server: Server, sample: Sample, **changes: Any) -> Authorized:
    """As a control: an upload that is authorized, and not yet sent."""
    with control():
        reply = await authorize(server, AUTHORIZE_UPLOAD, describe(sample, **changes))
    if reply.error:
        raise CouldNotTest(f"the server authorizes no upload of {sample.mime_type} ({reply}): add --sample FILE")
    return Authorized(server, reply)


async def uploaded(server: Server, sample: Sample, **changes: Any) -> Authorized:
    """As a control: an upload that is complete."""
    authorized = await authorized_upload(server, sample, **changes)
    with control():
        response = await authorized.upload(sample)
        expect(response.ok and authorized.uri, "2xx from the upload descriptor", response)
    return authorized


async def authorized_download(server: Server, uri: str, **how: Any) -> Authorized:
    return Authorized(server, await authorize(server, AUTHORIZE_DOWNLOAD, {"uri": uri}, **how))


def never_issued(uri: str) -> str:
    """A URI that looks like this one. The change is not at the very end, where base64 has bits to spare."""
    return uri[:-6] + uri[-6:].translate(str.maketrans("0123456789", "1234567890")).swapcase()[::-1] + "0"


def malformed(uri: str) -> str:
    """A URI of the same scheme that names nothing at all."""
    return uri.partition(":")[0] + "://["
