"""What format 1 left on disk and in Redis, written out. Every later release has to pass this unchanged."""

import sqlite3
from contextlib import closing

import pytest

from mcp_files import File
from tests.server.endpoint import announced, refusal_of, value_of
from tests.serving import wait_for

KEY = "0123456789abcdef" * 4
URI = "mcp-file://files/WyJrZXB0Iiw0MTAyNDQ0ODAwXQ.leq2A1o2U_QuBKfJgpapJA"
FAR = 4102444800
LIVE = '["live", {"name": "a.txt", "mime_type": "text/plain", "size": 3, "digest": null}, null, null, null, false]'
OLD = LIVE.replace("live", "old")
SQLITE = f"""
CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL, until REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE holds (
    key TEXT PRIMARY KEY, owner TEXT NOT NULL, size INTEGER NOT NULL, note TEXT NOT NULL, until REAL NOT NULL,
    due INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE TABLE usage (owner TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO records VALUES ('file:kept', '{LIVE}', {FAR});
INSERT INTO holds VALUES ('live', '', 3, '{LIVE}', {FAR}, 0), ('old', '', 3, '{OLD}', 1, 0);
INSERT INTO usage VALUES ('', 6), ('*', 6);
PRAGMA user_version = 1;
"""
REDIS = [
    ("SET", "format", "1"),
    ("SET", "record:file:kept", LIVE, "EXAT", FAR),
    ("HSET", "holds", "size:live", 3, "owner:live", "", "note:live", LIVE),
    ("HSET", "holds", "size:old", 3, "owner:old", "", "note:old", OLD),
    ("ZADD", "until", FAR, "live", 1, "old"),
    ("HSET", "usage", "", 6, "*", 6),
]


@pytest.mark.parametrize("ledger", ["sqlite", "redis"])
def test_its_files_are_served_counted_and_swept(server, start, tmp_path, request, ledger):
    @server.tool()
    async def read(file: File) -> str:
        return f"{file.name}: {(await file.read()).decode()}"

    state, url = tmp_path / "state", None
    (state / "files").mkdir(parents=True)
    for name, text in {"format": "1\n", "key": KEY + "\n", "files/live": "abc", "files/old": "xyz"}.items():
        (state / name).write_text(text)
    if ledger == "sqlite":
        with closing(sqlite3.connect(state / "ledger.db")) as db:
            db.executescript(SQLITE)
    else:
        redis = request.getfixturevalue("redis_server")
        url = redis.new_url()
        for command, key, *values in REDIS:
            redis.client.execute_command(command, f"{url.rpartition('=')[2]}:{key}", *values)

    endpoint = start(ledger=url, max_staged_bytes=6)
    assert value_of(endpoint.call("read", {"file": URI})) == "a.txt: abc"
    wait_for(lambda: "uploads" in endpoint.call("read", {"file": announced(b"123")})["result"])
    assert [path.name for path in (state / "files").iterdir()] == ["live"]
    assert "max_staged_bytes" in refusal_of(endpoint.call("read", {"file": announced(b"1234")}))
