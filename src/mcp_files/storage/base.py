"""The two interfaces behind which everything is kept: a store for bytes, and a ledger for facts about them."""

import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from mcp_files.protocol.errors import JSON
from mcp_files.protocol.files import MAX_SIZE, FileInfo
from mcp_files.protocol.targets import Target

FORMAT = 1  # of the state directory and of what a ledger holds


@dataclass(frozen=True)
class Blob:
    """One attempt to stage one file. Its bytes count for nothing until the ledger names it."""

    key: str
    """Random, made by the server, and safe in a path or a URL."""
    info: FileInfo = field(default_factory=FileInfo)
    destination: str | None = None
    container: str | None = None
    receipt: Any = None
    """What `stage` or `upload_target` returned."""
    direct: bool = False
    """Whether the client writes it, by the store's own target."""
    token: str | None = field(default=None, repr=False)
    """The caller's access token, while there is a caller who sent one. It is never stored."""

    def dump(self) -> str:
        return json.dumps([self.key, vars(self.info), self.destination, self.container, self.receipt, self.direct])

    @classmethod
    def load(cls, text: str) -> "Blob":
        key, info, *rest = json.loads(text)
        return cls(key, FileInfo(**info), *rest)


class Store(ABC):
    """Where bytes wait for their call. Only `stage` and `discard` are required.

    Raise `Refusal` to give the client a reason. Any other exception is logged and reported as an outage.
    """

    readable = False
    """Whether `open` works. The default store must be readable; a destination need not be."""
    direct = False
    """Whether the store hands out its own targets, so that bytes bypass the server."""
    max_direct_size = MAX_SIZE
    """A larger file, like one of unknown size, goes through the server and `stage` even so."""
    https = True
    """Whether its own targets are https. A server on stdio offers no others."""

    @abstractmethod
    async def stage(self, blob: Blob, chunks: AsyncIterator[bytes]) -> Any:
        """Take the bytes, and return any JSON value as a receipt.

        The last chunk comes only once the whole upload has checked out; otherwise `chunks` raises.
        """

    @abstractmethod
    async def discard(self, blob: Blob) -> None:
        """Forget the bytes. They may be partial, never written or already gone, and the receipt may be missing."""

    async def confirm(self, blob: Blob) -> Blob | None:
        """The blob as the store really has it, or None. Its digest must be one that was verified, or None."""
        return blob

    async def commit(self, blob: Blob) -> Any:
        """Make a destination's bytes final, just before the tool runs. The tool gets the result as `receipt`."""
        return blob.receipt

    def open(self, blob: Blob) -> BinaryIO:
        """The bytes, for reading in a worker thread."""
        raise OSError(f"the bytes went to the destination {blob.destination!r}, and cannot be read back")

    def path(self, blob: Blob) -> Path | None:
        """Where the bytes are, if that is a local file."""
        return None

    async def open_container(self, tool: str, arguments: JSON, token: str | None) -> str | None:
        """Open whatever will hold all the files of one call to a destination, and return its id."""
        return None

    async def discard_container(self, container: str, token: str | None) -> None:  # noqa: B027
        """Remove a container whose call failed or was abandoned. After a crash, its tool may have finished with it."""

    async def upload_target(self, blob: Blob, expires: float, form: bool) -> tuple[Target, Any]:
        """For a direct store: where the client sends the blob, and any JSON value as a receipt.

        `form` is the operator's preference.
        """
        raise NotImplementedError

    async def download_target(self, blob: Blob, expires: float) -> Target:
        """For a direct default store: a URL that serves the blob as an attachment, without any header."""
        raise NotImplementedError


@dataclass(frozen=True)
class Quota:
    total: int
    per_owner: int

    def allows(self, total: int, owned: int) -> bool:
        return total <= self.total and owned <= self.per_owner


class Ledger(ABC):
    """Records that expire, and holds on staged bytes. Each method is atomic across every instance.

    Times are seconds from now by the ledger's own clock, so that replicas need not agree on the hour.
    """

    shared = False
    """Whether it is meant for replicas on several machines."""

    @abstractmethod
    async def get(self, key: str) -> str | None: ...

    @abstractmethod
    async def put(self, key: str, value: str, seconds: float) -> None:
        """Set a record. With 0 seconds or fewer, remove it."""

    @abstractmethod
    async def claim(self, key: str, value: str, seconds: float) -> bool:
        """Set a record unless it exists. Of all who try, exactly one gets True."""

    @abstractmethod
    async def hold(self, key: str, owner: str, size: int, note: str, seconds: float, quota: Quota) -> bool:
        """Count `size` bytes against the quota until released; False if they do not fit.

        For a key that is already held this changes the size and the note alone. Shrinking always fits.
        """

    @abstractmethod
    async def extend(self, key: str, seconds: float) -> bool:
        """Make a hold last at least that long; False if it is gone or `due` has handed it out."""

    @abstractmethod
    async def usage(self, owner: str) -> tuple[int, int]:
        """The bytes held in all, and for this owner."""

    @abstractmethod
    async def due(self, limit: int, seconds: float) -> dict[str, str]:
        """Hand out the notes of holds that have run out, by key. Any not released in `seconds` come due again."""

    @abstractmethod
    async def release(self, *keys: str) -> None: ...
