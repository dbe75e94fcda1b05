"""Results as a host gets them: free of targets, so that a model may see them, with the files beside them."""

import json
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from mcp_types import CallToolResult, ReadResourceResult, Result
from pydantic import PrivateAttr

from mcp_files.client.errors import DownloadFailed, Failure
from mcp_files.protocol.dialects import DRAFTS
from mcp_files.protocol.dialects.base import blocks_of, member, text_block
from mcp_files.protocol.errors import JSON, Violation
from mcp_files.protocol.files import FileInfo, present
from mcp_files.redaction import quotable

FILE_KEY = "mcp-files/file"

R = TypeVar("R", bound=Result)
Fetch = Callable[[Path, int], Awaitable[Path]]

_FILE_VALUE = ("uri", "name", "mimeType", "size", "digest")


@dataclass(eq=False)
class OfferedFile:
    """A file that a server offers. Its target expires, so save it soon and while the client is open."""

    info: FileInfo
    """The server's word, and so untrusted."""
    uri: str | None
    _fetch: Fetch = field(repr=False)
    _limit: int = field(repr=False)
    path: Path | None = None
    """Where it was saved, once it has been."""

    async def save_to(self, directory: str | os.PathLike[str], *, max_bytes: int | None = None) -> Path:
        """Download and verify it, and give it a safe name that no file in the directory has."""
        try:
            self.path = await self._fetch(Path(directory), self._limit if max_bytes is None else max_bytes)
            return self.path
        except (Failure, Violation) as error:
            problem = f"The download of {quotable(self.info.name or 'a file')} failed: {error}"
        raise DownloadFailed(f"{problem.rstrip('.')}.")


class ToolResult(CallToolResult):
    _files: Sequence[OfferedFile] = PrivateAttr(())

    @property
    def files(self) -> Sequence[OfferedFile]:
        """The files that the tool returned. No dump of the result includes them."""
        return self._files


class ResourceResult(ReadResourceResult):
    _files: Sequence[OfferedFile] = PrivateAttr(())

    @property
    def files(self) -> Sequence[OfferedFile]:
        """The bytes of file-backed contents. No dump of the result includes them."""
        return self._files


def recast(result: Result, kind: type[R]) -> R:
    """The SDK's result as our subclass of it. Validating is quicker than `model_construct`, which runs in Python."""
    return kind.model_validate({name: getattr(result, name) for name in result.model_fields_set})


def plain_tool_result(result: JSON) -> JSON:
    """Without targets, and with text for each `file` block, on which the SDK would raise."""
    for draft in DRAFTS.values():
        result = draft.strip_downloads(result)
    content = [
        text_block(_reference(block.get("file"))) if member(block, "type") == "file" else block
        for block in blocks_of(result)
    ]
    return {**result, "content": content}


def plain_resource_result(result: JSON) -> JSON:
    """With text for each file-backed entry, and its `FileValue` in the entry's `_meta`."""

    def plain(entry: Any) -> Any:
        if not isinstance(member(entry, "content"), dict) or "text" in entry or "blob" in entry:
            return entry
        value = _file_value({"mimeType": entry.get("mimeType"), **entry["content"]})
        own = entry["_meta"] if isinstance(entry.get("_meta"), dict) else {}
        rest = {name: item for name, item in entry.items() if name != "content"}
        return {**rest, "text": _reference(value), "_meta": {**own, FILE_KEY: value}}

    contents = result.get("contents")
    return {**result, "contents": [plain(entry) for entry in contents]} if isinstance(contents, list) else result


def _file_value(value: Any) -> JSON:
    return present({name: member(value, name) for name in _FILE_VALUE})


def _reference(value: Any) -> str:
    return f"A file, whose bytes are not shown here: {json.dumps(_file_value(value), ensure_ascii=False)}"
