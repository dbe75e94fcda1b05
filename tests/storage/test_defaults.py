"""What the directory store and the SQLite ledger do at the same time must not change any outcome."""

import asyncio
import errno
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from mcp_files import Blob, DirectoryStore
from mcp_files.protocol.files import FileInfo
from mcp_files.storage import SqliteLedger
from mcp_files.storage.directory import SYNC_STEP

pytestmark = pytest.mark.anyio


async def chunks_of(*chunks):
    for chunk in chunks:
        yield chunk


@pytest.mark.parametrize("chunks", [[], [b"a" * SYNC_STEP, b"b", b"c" * SYNC_STEP, b"d"]], ids=["none", "synced early"])
async def test_the_file_is_its_chunks(tmp_path, chunks):
    await DirectoryStore(tmp_path).stage(Blob("key"), chunks_of(*chunks))
    assert (tmp_path / "key").read_bytes() == b"".join(chunks)


@pytest.mark.parametrize("size", [0, 1, 2, 3, 4])
async def test_the_declared_size_changes_nothing_that_is_written(tmp_path, size):
    await DirectoryStore(tmp_path).stage(Blob("key", FileInfo(size=size)), chunks_of(b"a", b"", b"b", b"c"))
    assert (tmp_path / "key").read_bytes() == b"abc"


async def test_an_early_sync_that_fails_fails_the_upload(tmp_path, monkeypatch):
    failures = [OSError(errno.EIO, "the disk failed")]

    def fail_once(descriptor):  # as the kernel does
        if failures:
            raise failures.pop()

    monkeypatch.setattr(os, "fsync", fail_once)
    with pytest.raises(OSError, match="the disk failed"):
        await DirectoryStore(tmp_path).stage(Blob("key"), chunks_of(bytes(SYNC_STEP), b"end"))


async def test_writes_that_share_a_commit_keep_their_own_outcomes(tmp_path):
    ledger = SqliteLedger(tmp_path / "ledger.db")
    with closing(sqlite3.connect(tmp_path / "ledger.db", isolation_level=None)) as other_worker:
        other_worker.execute("BEGIN IMMEDIATE")  # so that the writes pile up
        blocked = asyncio.create_task(ledger.put("blocked", "", 60))
        await asyncio.sleep(0.1)
        keys = ["same", "\ud800", "same", "cancelled", "other"]
        claims = [asyncio.create_task(ledger.claim(key, "", 60)) for key in keys]
        await asyncio.sleep(0)
        claims[3].cancel()
        await asyncio.wait([claims[3]])
    await blocked
    first, faulty, second, _, other = await asyncio.gather(*claims, return_exceptions=True)
    assert (first, second, other) == (True, False, True)
    assert isinstance(faulty, UnicodeEncodeError)
    assert await ledger.get("other") == ""


async def test_a_read_waits_for_no_writer_and_sees_only_what_is_committed(tmp_path):
    ledger = SqliteLedger(tmp_path / "ledger.db")
    await ledger.put("key", "old", 60)
    with closing(sqlite3.connect(tmp_path / "ledger.db", isolation_level=None)) as other_worker:
        other_worker.execute("BEGIN EXCLUSIVE")
        other_worker.execute("UPDATE records SET value = 'new'")
        assert await ledger.get("key") == "old"
        other_worker.execute("COMMIT")
    assert await ledger.get("key") == "new"


def test_event_loops_in_several_threads_can_share_a_ledger(tmp_path):
    ledger, keys = SqliteLedger(tmp_path / "ledger.db", durable=False), [str(number) for number in range(200)]

    async def claim(key, value):
        won = await ledger.claim(key, value, 60)
        assert won == (await ledger.get(key) == value)
        return won

    async def claim_all(value):
        return sum(await asyncio.gather(*(claim(key, value) for key in keys)))

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(asyncio.run, map(claim_all, "abcd"))) == len(keys)
