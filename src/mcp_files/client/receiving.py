"""From a result as it came to the files that it offers."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import anyio

from mcp_files.client.downloads import fetch
from mcp_files.client.drafts import Call
from mcp_files.client.errors import DownloadFailed
from mcp_files.client.http import Http
from mcp_files.client.results import FILE_KEY, OfferedFile, ResourceResult, ToolResult
from mcp_files.client.sep2631 import Sep2631Flows
from mcp_files.protocol.dialects import sep2631
from mcp_files.protocol.dialects.base import Download, member
from mcp_files.protocol.errors import Violation


@dataclass
class Receiver:
    http: Http
    sep: Sep2631Flows
    save_to: str | os.PathLike[str] | None

    async def from_tool(self, result: ToolResult, call: Call, speaks_sep: bool) -> None:
        def offered() -> Iterator[OfferedFile]:
            if speaks_sep and (listed := sep2631.read_downloads(call.result)):
                # Structured content that names a file just sent is a receipt; only a `file` block offers that back.
                blocks = sep2631.read_downloads({"content": call.result.get("content")})
                receipts = set(call.uris) - {item.uri for item in blocks}
                yield from (self.by_uri(item) for item in listed if item.uri not in receipts)
            for draft in call.drafts:
                for item in draft.read_downloads(call.result):
                    assert item.target is not None
                    get = partial(fetch, self.http, call.route(draft, item.target), item.info)
                    yield OfferedFile(item.info, item.uri, get, self.http.policy.max_download_bytes)

        await self._receive(result, offered())

    async def from_resource(self, result: ResourceResult) -> None:
        values = filter(None, (member(entry.meta, FILE_KEY) for entry in result.contents))
        await self._receive(result, map(self.by_uri, map(sep2631.read_file_value, values)))

    def by_uri(self, item: Download) -> OfferedFile:
        return OfferedFile(item.info, item.uri, partial(self.sep.fetch, item), self.http.policy.max_download_bytes)

    async def _receive(self, result: ToolResult | ResourceResult, offered: Iterator[OfferedFile]) -> None:
        """No file is fetched until every target has passed."""
        try:
            files = list(offered)
            if len(files) > self.http.policy.max_downloads:
                raise Violation(f"there are more than the policy's max_downloads of {self.http.policy.max_downloads}")
            if files:
                result._files = files
                await self._save(files)
            return
        except DownloadFailed as failed:
            error = failed
        except Violation as violation:
            error = DownloadFailed(f"The result's files were not downloaded: {violation}.")
        error.result = result
        raise error

    async def _save(self, files: list[OfferedFile]) -> None:
        if self.save_to is None:
            return
        room = self.http.policy.max_download_bytes
        for file in files:
            path = await file.save_to(self.save_to, max_bytes=room)
            room -= (await anyio.Path(path).stat()).st_size if file.info.size is None else file.info.size
