"""Stores and ledgers, and choosing one by URL. A URL may hold a password, so no message quotes one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp_files.storage.base import Blob, Ledger, Quota, Store
from mcp_files.storage.directory import DirectoryStore
from mcp_files.storage.sqlite import SqliteLedger

__all__ = ["Blob", "DirectoryStore", "Ledger", "Quota", "SqliteLedger", "Store", "open_ledger", "open_store"]


def open_store(url: str, *, durable: bool) -> Store:
    match _scheme(url):
        case None:
            return DirectoryStore(Path(url).expanduser().absolute(), durable=durable)
        case "s3":
            with _extra("s3"):
                from mcp_files.storage.s3 import S3Store
            return S3Store.from_url(url.strip())
    raise ValueError("a store is the path of a directory, or an s3:// URL")


def open_ledger(url: str, *, durable: bool) -> Ledger:
    match _scheme(url):
        case None:
            return SqliteLedger(Path(url).expanduser().absolute(), durable=durable)
        case "redis" | "rediss" | "valkey" | "valkeys" | "unix":
            with _extra("redis"):
                from mcp_files.storage.redis import RedisLedger
            return RedisLedger(url.strip(), durable=durable)
    raise ValueError("a ledger is the path of an SQLite file, or a redis://, rediss:// or unix:// URL")


def _scheme(url: str) -> str | None:
    """One slash will do, so that a mistyped URL does not become a local path that no other replica shares."""
    scheme, found, _ = url.strip().partition(":/")
    return scheme.lower() if found and len(scheme) > 1 else None  # one letter is a Windows drive


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"this needs {error.name}, which comes with: pip install 'mcp-files[{name}]'") from None
