"""`File`, as a tool takes and returns it, and the annotations that say which files a parameter takes."""

import io
import os
import shutil
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, SchemaSerializer, core_schema

from mcp_files.disk import publish, scratch_file
from mcp_files.protocol import media
from mcp_files.protocol.errors import JSON
from mcp_files.protocol.files import FileInfo, Rule, is_size
from mcp_files.protocol.markers import MARKER, all_marked, rewrite_markers
from mcp_files.protocol.names import safe_name
from mcp_files.server.held import HeldFile
from mcp_files.storage import Blob, Store
from mcp_files.storage.threads import CHUNK_SIZE, in_thread, read_chunks

# Set while a tool runs. It turns a file into the JSON that stands for it in the result.
describe_output: ContextVar[Callable[["File"], JSON]] = ContextVar("describe_output")


class File:
    """A file that a client sent, whose size, digest and type were checked; or one that a tool returns.

    To return one, give its bytes or a `Path`. The path is opened at once, so it may be deleted straight after.
    """

    def __init__(
        self, source: bytes | os.PathLike[str], *, name: str | None = None, mime_type: str | None = None
    ) -> None:
        if isinstance(source, str):
            raise TypeError("File takes bytes or a Path: use text.encode() for content, or Path(text) for a location")
        if not isinstance(source, bytes | bytearray | memoryview | os.PathLike):
            raise TypeError(f"File takes bytes or a Path, not {type(source).__name__}; a buffer has getvalue()")
        if mime_type is not None and not media.is_media_type(mime_type):
            raise ValueError(f"{mime_type!r} is not a media type, such as 'text/csv'")
        self.id: str | None = None
        """How its call names this file: the client's own id, or else where it sits in the arguments."""
        self._staged: tuple[Store, Blob] | None = None
        if isinstance(source, os.PathLike):
            held = HeldFile(Path(source))
            name, size, self._open = name or Path(source).name, held.size, held.open
        else:
            data = bytes(source)  # a copy only of what could still change
            size, self._open = len(data), lambda: io.BytesIO(data)
        self._info = FileInfo(name, mime_type or media.type_of(name), size)

    @property
    def name(self) -> str:
        """A base name that is safe on any file system. A file without one gets a name that fits its type."""
        return safe_name(self._info.name, self.mime_type)

    @property
    def original_name(self) -> str | None:
        """The name as it was sent. It is untrusted text: never use it as a path."""
        return self._info.name

    @property
    def mime_type(self) -> str:
        return self._info.mime_type

    @property
    def size(self) -> int:
        return self._info.size or 0

    @property
    def digest(self) -> str | None:
        """The verified SHA-256 in unpadded base64url, if the client declared one."""
        return self._info.digest

    @property
    def receipt(self) -> Any:
        """What the file's destination answered."""
        return self._staged and self._staged[1].receipt

    @property
    def container(self) -> str | None:
        """The container that the file's destination opened for this call."""
        return self._staged[1].container if self._staged else None

    def open(self) -> BinaryIO:
        """A blocking stream of the bytes, for sync tools and worker threads."""
        return self._open()

    def chunks(self) -> AsyncIterator[bytes]:
        return read_chunks(self._open)

    async def read(self) -> bytes:
        """All the bytes at once. Bound the parameter with `MaxSize` if you call this."""
        return await in_thread(self._read)

    async def save_to(self, directory: str | os.PathLike[str]) -> Path:
        """Copy the file into the directory under its safe name, or a free one like it. Nothing is overwritten."""
        return await in_thread(self.save_to_sync, directory)

    def save_to_sync(self, directory: str | os.PathLike[str]) -> Path:
        """`save_to` for sync tools."""
        with scratch_file(Path(directory)) as scratch:
            if path := self._staged and self._staged[0].path(self._staged[1]):
                shutil.copyfile(path, scratch)  # in the kernel; a link would let the copy alter the staged bytes
            else:
                with self.open() as source, scratch.open("wb") as copy:
                    shutil.copyfileobj(source, copy, CHUNK_SIZE)
            return publish(scratch, self.name)

    def __repr__(self) -> str:
        return f"File({self.name!r}, {self.mime_type!r}, {self.size} bytes)"

    def _read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return _core_schema()

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> JSON:
        # No client sees this: `tools/list` puts the dialect's own shape in its place.
        return {**handler(schema), "type": "object", MARKER: {"rule": {}}}


def _serialize(file: Any, fallback: Callable[[Any], Any]) -> Any:
    if not isinstance(file, File):  # another branch of a union
        return fallback(file)
    describe = describe_output.get(None)
    return describe(file) if describe else info_of(file).to_wire()


def _require_file(value: Any) -> File:
    if not isinstance(value, File):
        raise ValueError
    return value


def _core_schema() -> CoreSchema:
    """A new one each time: pydantic writes a parameter's annotations into the schema that it is given."""
    return core_schema.custom_error_schema(
        # An is-instance schema has no JSON Schema, so it would lose a parameter's description.
        core_schema.no_info_after_validator_function(_require_file, core_schema.any_schema()),
        custom_error_type="file_expected",
        custom_error_message="Input should be a file. If one was sent, the server may lack its Files(server) line",
        serialization=core_schema.wrap_serializer_function_ser_schema(_serialize, when_used="json"),
    )


# With this, pydantic also finds a file that sits in untyped data.
File.__pydantic_serializer__ = SchemaSerializer(_core_schema())  # type: ignore[attr-defined]


def inline_file(info: FileInfo, data: bytes) -> File:
    file = File(data)
    file._info = info
    return file


def staged_file(store: Store, blob: Blob) -> File:
    file = inline_file(blob.info, b"")
    file._staged, file._open = (store, blob), lambda: store.open(blob)
    return file


def announced_file(info: FileInfo) -> File:
    """A file as a check sees it, before its bytes have been sent."""

    def too_early() -> BinaryIO:
        raise OSError("a check sees only a file's metadata; read the bytes in the tool")

    file = inline_file(info, b"")
    file._open = too_early
    return file


def renamed(file: File, name: str | None) -> File:
    file._info = replace(file._info, name=name)
    return file


def info_of(file: File) -> FileInfo:
    return replace(file._info, name=file.name)


def blob_of(file: File) -> Blob | None:
    return file._staged[1] if file._staged else None


class Option:
    """An annotation that narrows every `File` in the type that it is attached to."""

    def __init__(self, **fields: Any) -> None:
        self.fields = fields

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        def narrow(marked: JSON) -> JSON:
            return {**marked, MARKER: {"rule": {**marked[MARKER]["rule"], **self.fields}}}

        json_schema = _without_aliases(handler(schema), handler)
        if not mentions_file(json_schema):
            raise TypeError(f"{type(self).__name__} belongs on File, or on a list or union that holds File")
        return rewrite_markers(json_schema, narrow)


def _without_aliases(schema: Any, handler: GetJsonSchemaHandler, within: tuple[str, ...] = ()) -> Any:
    """A named type alias is a reference that other parameters share, so an option has to narrow a copy of it."""
    if isinstance(schema, list):
        return [_without_aliases(child, handler, within) for child in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" not in schema:
        return {keyword: _without_aliases(child, handler, within) for keyword, child in schema.items()}
    try:
        named = handler.resolve_ref_schema(schema)
    except LookupError:  # the model that is being defined
        return schema
    if "properties" in named or (schema["$ref"] in within and not mentions_file(named)):
        return schema
    if schema["$ref"] in within:
        raise TypeError("an option cannot narrow a recursive alias; put it on the File inside")
    return _without_aliases(named, handler, (*within, schema["$ref"]))


class Accept(Option):
    """The media types (`application/pdf`, `image/*`) or extensions (`.csv`) to take. The bytes are inspected."""

    def __init__(self, *types: str) -> None:
        for entry in types:
            if not (entry.startswith(".") or media.is_media_type(entry)) or "," in entry:
                raise ValueError(f"Accept takes entries such as 'application/pdf', 'image/*' or '.csv', not {entry!r}")
        super().__init__(accept=list(types))


class MaxSize(Option):
    """The most bytes to take in each file. The operator's limit applies if it is lower."""

    def __init__(self, size: int) -> None:
        if not is_size(size):
            raise ValueError(f"MaxSize takes a whole number of bytes, not {size!r}")
        super().__init__(max_size=int(size))


class RequireDigest(Option):
    """Make clients of the drafts declare a SHA-256. Files that come without one in other dialects are hashed."""

    def __init__(self) -> None:
        super().__init__(needs_digest=True)


class TransferModes(Option):
    """Which ways an SEP-2631 client may send the file."""

    def __init__(self, *modes: Literal["inline", "upload"]) -> None:
        if not modes or not set(modes) <= {"inline", "upload"}:
            raise ValueError("TransferModes takes 'inline', 'upload' or both")
        super().__init__(transfer_modes=list(modes))


class Destination(Option):
    """Stream the bytes to the store that was registered under this name."""

    def __init__(self, name: str) -> None:
        super().__init__(destination=name)


def rule_of(marked: JSON) -> Rule | None:
    """The rule of a `File` parameter's schema; None for a marker that its author wrote by hand."""
    fields = marked[MARKER].get("rule")
    return None if fields is None else rule_from(fields)


def mentions_file(schema: Any) -> bool:
    return any(rule_of(marked) for marked in all_marked(schema))


def rule_from(fields: JSON) -> Rule:
    members: JSON = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
    return Rule(**members)
