"""The default ledger: one SQLite file, which the workers of one machine can share.

Writes that wait at the same time share one transaction, and so one sync. None is answered before its commit.
Each is a single statement, because the writer has to win back the interpreter lock several times for every one.
Reads run on the event loop: under WAL they wait for no writer, and each costs less than a hop to a thread.
"""

import errno
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from mcp_files.storage.base import FORMAT, Ledger, Quota
from mcp_files.storage.batches import Batches, Job

T = TypeVar("T")
Parameters = tuple[Any, ...] | dict[str, Any]

EVERYONE = "*"
# The triggers keep running totals, so that a quota check costs the same however much is staged.
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value TEXT NOT NULL, until REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS records_until ON records (until);
CREATE TABLE IF NOT EXISTS holds (
    key TEXT PRIMARY KEY, owner TEXT NOT NULL, size INTEGER NOT NULL, note TEXT NOT NULL, until REAL NOT NULL,
    due INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS holds_until ON holds (until);
CREATE TABLE IF NOT EXISTS usage (owner TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS held AFTER INSERT ON holds BEGIN
    INSERT INTO usage VALUES (new.owner, new.size), ('{EVERYONE}', new.size)
    ON CONFLICT (owner) DO UPDATE SET size = size + excluded.size;
END;
CREATE TRIGGER IF NOT EXISTS resized AFTER UPDATE OF size ON holds BEGIN
    INSERT INTO usage VALUES (new.owner, new.size - old.size), ('{EVERYONE}', new.size - old.size)
    ON CONFLICT (owner) DO UPDATE SET size = size + excluded.size;
END;
CREATE TRIGGER IF NOT EXISTS released AFTER DELETE ON holds BEGIN
    UPDATE usage SET size = size - old.size WHERE owner IN (old.owner, '{EVERYONE}');
    DELETE FROM usage WHERE owner = old.owner AND size = 0;
END;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
USAGE = f"""SELECT coalesce((SELECT size FROM usage WHERE owner = '{EVERYONE}'), 0) AS total,
    coalesce((SELECT size FROM usage WHERE owner = :owner), 0) AS owned"""
HOLD = f"""INSERT INTO holds SELECT :key, :owner, :size, :note, :until, 0
    FROM ({USAGE}), (SELECT :size - coalesce((SELECT size FROM holds WHERE key = :key), 0) AS growth)
    WHERE growth <= 0 OR (total + growth <= :total AND owned + growth <= :per_owner)
    ON CONFLICT (key) DO UPDATE SET size = excluded.size, note = excluded.note"""


class DiskFull(OSError):
    pass


class SqliteLedger(Ledger):
    def __init__(self, path: Path, *, durable: bool = True) -> None:
        self._path = path
        self._durable = durable
        self._writes = Batches("mcp-files-ledger", self._commit)
        self._local = threading.local()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        with closing(self._connect()) as db:
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise ValueError(f"the ledger {path} has format {found}, and this release reads {FORMAT}; upgrade it")
            with suppress(sqlite3.OperationalError):  # SQLite does not wait for a worker that is doing the same
                db.execute("PRAGMA journal_mode = WAL")
            db.executescript(SCHEMA)

    async def get(self, key: str) -> str | None:
        rows = self._select("SELECT value FROM records WHERE key = ? AND until > ?", (key, time.time()))
        return rows[0][0] if rows else None

    async def put(self, key: str, value: str, seconds: float) -> None:
        await self._change("REPLACE INTO records VALUES (?, ?, ?)", (key, value, time.time() + seconds))

    async def claim(self, key: str, value: str, seconds: float) -> bool:
        now = time.time()
        statement = """INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (key)
            DO UPDATE SET value = excluded.value, until = excluded.until WHERE until <= ?"""
        return await self._change(statement, (key, value, now + seconds, now))

    async def hold(self, key: str, owner: str, size: int, note: str, seconds: float, quota: Quota) -> bool:
        row = {"key": key, "owner": owner, "size": size, "note": note, "until": time.time() + seconds}
        limits = {"total": float(quota.total), "per_owner": float(quota.per_owner)}  # maybe past SQLite's integers
        return await self._change(HOLD, row | limits)

    async def extend(self, key: str, seconds: float) -> bool:
        statement = "UPDATE holds SET until = max(until, ?) WHERE key = ? AND NOT due"
        return await self._change(statement, (time.time() + seconds, key))

    async def usage(self, owner: str) -> tuple[int, int]:
        ((total, owned),) = self._select(USAGE, {"owner": owner})
        return total, owned

    async def due(self, limit: int, seconds: float) -> dict[str, str]:
        now = time.time()
        statement = """UPDATE holds SET due = 1, until = ?
            WHERE key IN (SELECT key FROM holds WHERE until <= ? LIMIT ?) RETURNING key, note"""
        try:
            await self._change("DELETE FROM records WHERE until <= ?", (now,))
            return await self._write(lambda: dict(self._db.execute(statement, (now + seconds, now, limit))))
        except DiskFull:  # nothing can be marked, and only discarding will make room
            return dict(self._select("SELECT key, note FROM holds WHERE until <= ? LIMIT ?", (now, limit)))

    async def release(self, *keys: str) -> None:
        await self._change(f"DELETE FROM holds WHERE key IN ({','.join('?' * len(keys))})", keys)

    @cached_property
    def _db(self) -> sqlite3.Connection:
        """Opened on first use, because a connection must not cross a fork."""
        return self._connect()

    @property
    def _reader(self) -> sqlite3.Connection:
        """One for each thread, or a read might join another's snapshot and miss a write that was answered."""
        if not hasattr(self._local, "reader"):
            self._local.reader = self._connect()
        reader: sqlite3.Connection = self._local.reader
        return reader

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
        db.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
        return db

    def _select(self, statement: str, parameters: Parameters) -> list[Any]:
        return self._reader.execute(statement, parameters).fetchall()

    async def _change(self, statement: str, parameters: Parameters = ()) -> bool:
        """Whether any row changed."""
        return await self._write(lambda: self._db.execute(statement, parameters).rowcount > 0)

    async def _write(self, work: Callable[[], T]) -> T:
        try:
            return await self._writes.submit(work)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise DiskFull(errno.ENOSPC, "the ledger's disk is full") from None
            raise

    def _commit(self, writes: list[Job]) -> list[Any]:
        if len(writes) == 1:  # a statement is a transaction of its own
            return [writes[0]()]
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            return [write() for write in writes]
