"""A client's limits, and what it reports while bytes move."""

import socket
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from mcp_files.protocol.files import FileInfo


def system_resolver(host: str) -> list[str]:
    return [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass(frozen=True, kw_only=True)
class TransferPolicy:
    attempts: int = 3
    """For each PUT or download. The earlier draft forbids more than 3."""
    repeat_delay: float = 0.5
    """Seconds before the second attempt. Each later wait is twice as long."""
    stall_seconds: float = 60
    """How long an attempt may go without a byte moving."""
    max_seconds: float = 4 * 3600
    """How long one file may take, all attempts included."""
    max_inline_bytes: int = 1024**2
    """The most to send inline in one call when the server would also take an upload."""
    max_downloads: int = 100
    """How many files one result may offer."""
    max_download_bytes: int = 5 * 1024**3
    """For one file, and for all the files that are saved from one result unasked."""
    origins: Collection[str] | None = None
    """If set, the only origins (`https://host:port`) that a `url` target may have, besides the server's."""
    proxy_checks_addresses: bool = False
    """Whether the proxy named in the environment refuses private addresses itself."""
    resolver: Callable[[str], Sequence[str]] = system_resolver
    """Gives a host's addresses. It runs in a worker thread."""

    def __post_init__(self) -> None:
        if not 1 <= self.attempts <= 3:
            raise ValueError("attempts must be 1, 2 or 3")


@dataclass(eq=False)
class Transfer:
    """One file on its way. A progress hook gets the same object each time."""

    direction: Literal["upload", "download"]
    info: FileInfo
    host: str
    """Where the bytes go to or come from, which need not be the MCP server."""
    done: int = 0
    """Bytes so far. It goes back to 0 when an attempt starts over."""
