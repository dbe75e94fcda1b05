"""Files that a tool or a resource returns.

A `File` can sit anywhere in a return value, and only pydantic walks all of that. So each one reports here
as it is serialized, and gets its URI at once. Its bytes are staged afterwards, if the client can take them.
"""

import json
import re
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager

from mcp_files.protocol.dialects import LINK, SEP
from mcp_files.protocol.dialects.base import Dialect, Download, text_block, tool_error, with_content
from mcp_files.protocol.dialects.sep2631 import file_resource, file_value
from mcp_files.protocol.encoding import to_base64
from mcp_files.protocol.errors import JSON, Reason, Refusal
from mcp_files.protocol.tokens import URI_PREFIX, Grant
from mcp_files.server.context import Caller
from mcp_files.server.core import Core
from mcp_files.server.file import File, blob_of, describe_output, info_of
from mcp_files.server.issuing import new_id
from mcp_files.server.staging import outage_as_refusal
from mcp_files.storage import Blob

NAME_PREFIX = "urn:mcp-files:"
_FILE_URI = re.compile(rf"{NAME_PREFIX}\w+|{URI_PREFIX}[\w-]+\.[\w-]+")


class Outbox:
    """`dialect` says how the client takes files, if at all. Most results have none, so it is asked only on need."""

    def __init__(self, core: Core, caller: Caller, dialect: Callable[[], Dialect | None] = lambda: SEP) -> None:
        self._dialect = dialect
        self._core = core
        self._caller = caller
        self._grants: dict[File, Grant] = {}

    @contextmanager
    def collecting(self) -> Iterator[None]:
        token = describe_output.set(self._describe)
        try:
            yield
        finally:
            describe_output.reset(token)

    async def attach(self, result: JSON, advice: Callable[[], str]) -> JSON:
        """A tool's result with its files offered. `advice` is for a client that has no way to take them."""
        files = [] if result.get("isError") else self._named_in(result)
        if not files:
            return result
        try:
            if (dialect := self._dialect()) is None:
                names = ", ".join(json.dumps(file.name, ensure_ascii=False) for file in files)
                return with_content(result, [text_block(f"The tool ran, but {names} was not delivered: {advice()}.")])
            if not self._core.issuer.can_transfer(self._caller):
                resources = [{"uri": self._uri(file), **await self._embed(file)} for file in files]
                return with_content(result, [{"type": "resource", "resource": each} for each in resources])
            return dialect.offer(result, [await self._download(file, dialect) for file in files])
        except Refusal as refusal:
            return tool_error(refusal, "The tool ran, but its file could not be delivered.")

    async def attach_to_resource(self, result: JSON) -> JSON:
        """A `resources/read` result in which each returned file stands for its bytes."""
        if not self._grants or "contents" not in result:
            return result
        support = self._core.served.declared(self._caller.peer).get(SEP)
        by_reference = support is not None and support.download and self._core.issuer.can_transfer(self._caller)
        contents = []
        for content in result["contents"]:
            files = self._named_in(content)
            for file in files:
                if by_reference:
                    contents.append(file_resource(content["uri"], await self._download(file, SEP)))
                else:
                    contents.append({"uri": content["uri"], **await self._embed(file)})
            if not (len(files) == 1 and self._is_only(files[0], content)):
                contents.append(content)
        # A file URI is one principal's, and it expires.
        caching = {"cacheScope": "private", "ttlMs": 0} if self._caller.peer.modern else {}
        return {**result, "contents": contents, **caching}

    def _describe(self, file: File) -> JSON:
        if file not in self._grants:
            expires = int(time.time()) + self._core.settings.download_lifetime
            self._grants[file] = Grant(new_id(), self._caller.identity.owner, expires, expires, file.size)
        return file_value(self._uri(file), info_of(file))

    def _uri(self, file: File) -> str:
        grant = self._grants[file]
        if self._dialect() in (SEP, LINK) and self._core.issuer.can_transfer(self._caller):
            return self._core.issuer.uri(grant)
        return NAME_PREFIX + grant.id  # only a name: it fetches nothing, so a model may see it

    def _named_in(self, result: JSON) -> list[File]:
        """A tool may serialize a file just to log it, and that must not hand it out."""
        text = json.dumps(result) if self._grants else ""
        named = set(_FILE_URI.findall(text))
        return [file for file in self._grants if self._uri(file) in named]

    def _is_only(self, file: File, content: JSON) -> bool:
        """Whether a resource returned the file itself, and not data that has the file somewhere in it."""
        try:
            return bool(json.loads(content.get("text", "")) == self._describe(file))
        except ValueError:
            return False

    async def _download(self, file: File, dialect: Dialect) -> Download:
        grant = self._grants[file]
        with outage_as_refusal():
            blob = await self._stage(file, grant)
            target = (
                None if dialect is SEP else await self._core.issuer.download_target(self._caller, dialect, grant, blob)
            )
        return Download(blob.info, self._uri(file), target)

    async def _stage(self, file: File, grant: Grant) -> Blob:
        staging, info = self._core.staging, info_of(file)
        staged = blob_of(file)
        if staged and staged.destination is None:  # staged bytes never change, so one more name for them will do
            blob = Blob(staged.key, info, receipt=staged.receipt)
            if not await staging.keep(grant.id, blob, grant.keep_until):
                raise Refusal(Reason.EXPIRED, "the file expired while the tool ran")
            return blob
        blob = await staging.stage(grant, info, _unchanged(file), file.size)
        await staging.record(grant, blob)
        return blob

    async def _embed(self, file: File) -> JSON:
        limit = self._core.settings.max_inline_bytes
        if file.size > limit:
            message = f"the file has {file.size} bytes, and without a download the limit is {limit} (max_inline_bytes)"
            raise Refusal(Reason.TOO_LARGE, message, maxSize=limit, actualSize=file.size)
        return {"mimeType": file.mime_type, "blob": to_base64(b"".join([chunk async for chunk in _unchanged(file)]))}


async def _unchanged(file: File) -> AsyncIterator[bytes]:
    """The file's chunks, unless something has written to its path since its size was given out."""
    size = 0
    async for chunk in file.chunks():
        size += len(chunk)
        if size > file.size:
            break
        yield chunk
    if size != file.size:
        raise Refusal(Reason.SIZE_MISMATCH, f"{file.name!r} changed size after the tool had made a File of it")
