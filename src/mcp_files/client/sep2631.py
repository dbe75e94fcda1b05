"""SEP-2631's flows: authorize, then transfer, in each direction."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp import ClientSession, MCPError, Method
from mcp_types import METHOD_NOT_FOUND
from pydantic import RootModel

from mcp_files.client.arguments import MAX_INLINE_BYTES, Outgoing
from mcp_files.client.downloads import fetch
from mcp_files.client.errors import Failure
from mcp_files.client.http import Http, Route
from mcp_files.client.sources import Source
from mcp_files.client.threads import in_thread
from mcp_files.client.uploads import send
from mcp_files.protocol import media
from mcp_files.protocol.dialects.base import Download
from mcp_files.protocol.dialects.sep2631 import AUTHORIZE_DOWNLOAD, AUTHORIZE_UPLOAD, read_descriptor, read_file_value
from mcp_files.protocol.encoding import to_data_uri
from mcp_files.protocol.errors import JSON, Violation
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.targets import Vantage, resolve_securely
from mcp_files.redaction import quotable

MAX_EAGER = 256
REVOKED = (401, 403, 404, 410)

Raw = RootModel[dict[str, Any]]  # a stricter model would quote a bad descriptor in its error


class Unsupported(Failure):
    """The server does not have the method."""


class Sep2631Flows:
    def __init__(self, session: ClientSession, http: Http, vantage: Vantage) -> None:
        self._session = session
        self._http = http
        self._vantage = vantage
        self._eager: dict[str | None, JSON] = {}
        """Recent upload authorizations that came with a download, by file URI."""

    async def send(self, file: Outgoing, digest: bool) -> str:
        """The URI for a file. An upload is preferred: it keeps the name, and no server says how much fits inline."""
        source, modes = file.source, file.rule.transfer_modes
        modes = ("upload", "inline") if modes is None else modes
        try:
            if "upload" in modes:
                try:
                    return await self._upload(source, digest)
                except Unsupported:
                    if "inline" not in modes:
                        raise
            if "inline" not in modes:
                raise Failure("its transferModes lists neither inline nor upload")
            if source.size > MAX_INLINE_BYTES:
                raise Failure(f"the server takes it only inline, and at most {MAX_INLINE_BYTES} bytes can go inline")
            return await in_thread(lambda: to_data_uri(source.info.mime_type, source.read()))
        except (Failure, Violation) as error:
            raise file.failure(error) from None

    async def fetch(self, offered: Download, directory: Path, limit: int) -> Path:
        async def use(authorization: JSON) -> Path:
            info = _agreed(offered.info, read_file_value(authorization.get("file")).info)
            if authorization.get("download") is None:
                raise Failure("the server gave no way to download it")
            return await fetch(self._http, self._route(authorization["download"], "GET"), info, directory, limit)

        if eager := self._eager.pop(offered.uri, None):
            with suppress(Failure, Violation):
                return await use(eager)
        authorization = await self._request(AUTHORIZE_DOWNLOAD, {"uri": offered.uri})
        try:
            return await use(authorization)
        except Failure as failure:
            if failure.status not in REVOKED:
                raise
        return await use(await self._request(AUTHORIZE_DOWNLOAD, {"uri": offered.uri}))

    async def _upload(self, source: Source, digest: bool) -> str:
        if digest:
            await in_thread(source.add_digest)
        authorization = await self._request(AUTHORIZE_UPLOAD, source.info.to_wire())
        file = read_file_value(authorization.get("file"))
        route = self._route(authorization.get("upload"), "PUT", "POST")
        if file.info.digest and not digest:  # the server's is authoritative, so only bytes that match may be sent
            await in_thread(source.add_digest)
        _agreed(source.info, file.info)
        await send(self._http, route, source)
        if authorization.get("download") is not None:
            self._eager[file.uri] = authorization
            if len(self._eager) > MAX_EAGER:
                del self._eager[next(iter(self._eager))]
        return str(file.uri)

    async def _request(self, method: str, params: JSON) -> JSON:
        try:
            return (await self._session.request(Method(method, Raw, Raw), Raw(params))).root
        except MCPError as error:
            kind = Unsupported if error.code == METHOD_NOT_FOUND else Failure
            raise kind(f"{method} failed: {quotable(error.message)}") from None

    def _route(self, descriptor: Any, *methods: str) -> Route:
        target = read_descriptor(descriptor, methods)
        return self._http.route(target, resolve_securely(target, self._vantage), self._vantage, None)


def _agreed(first: FileInfo, second: FileInfo) -> FileInfo:
    """All that two descriptions of one file say. A file URI names one run of bytes, so they may not differ on those."""
    for name in ("size", "digest"):
        if len({getattr(first, name), getattr(second, name)} - {None}) > 1:
            raise Failure(f"the server's authorization gives the file another {name}")
    return FileInfo(
        name=first.name or second.name,
        mime_type=second.mime_type if first.mime_type == media.UNKNOWN_TYPE else first.mime_type,
        size=second.size if first.size is None else first.size,
        digest=first.digest or second.digest,
    )
