"""Stores and ledgers, and choosing one by URL."""

from pathlib import Path

from mcp_files.storage.base import Blob, Ledger, Quota, Store
from mcp_files.storage.directory import DirectoryStore
from mcp_files.storage.sqlite import SqliteLedger

__all__ = ["Blob", "DirectoryStore", "Ledger", "Quota", "SqliteLedger", "Store", "open_ledger", "open_store"]


def open_store(url: str, *, durable: bool) -> Store:
    if "://" not in url:
        return DirectoryStore(Path(url), durable=durable)
    raise ValueError("a store is a directory or an s3:// URL")


def open_ledger(url: str, *, durable: bool) -> Ledger:
    if "://" not in url:
        return SqliteLedger(Path(url), durable=durable)
    raise ValueError("a ledger is the path of an SQLite file or a redis:// URL")
