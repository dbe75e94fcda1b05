"""Limits, key rotation, the sweeper, shutdown and formats."""

import asyncio
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import MCPServer

from mcp_files import DirectoryStore, File, Files
from mcp_files.reference.server import StaticTokens
from mcp_files.storage import SqliteLedger
from tests.production.replicas import Replica
from tests.server.endpoint import Endpoint, announced, only_target, refusal_of, value_of
from tests.serving import wait_for

MIB = 1024**2
BALLAST = "INSERT INTO ballast VALUES (zeroblob(1000000))"
OLD, NEW = "o" * 32, "n" * 32


@pytest.fixture
def replica(start):
    """Each call starts one more server with the tool `size`."""

    def replica(tokens=(), **settings):
        auth = AuthSettings(issuer_url="https://issuer.invalid", resource_server_url=None)
        guard = {"token_verifier": StaticTokens(tokens), "auth": auth} if tokens else {}
        server = MCPServer("tests", log_level=None, **guard)

        @server.tool()
        async def size(file: File) -> int:
            return len(await file.read())

        return start(server, **settings)

    return replica


@pytest.fixture
def staged(tmp_path):
    return lambda: list((tmp_path / "state" / "files").iterdir())


def target_for(endpoint, body):
    return only_target(endpoint.call("size", {"file": announced(body)}))


@pytest.mark.parametrize(
    ("limit", "value", "status", "spares_others"),
    [
        ("max_uploads", 1, 429, False),
        ("max_uploads_per_principal", 1, 429, True),
        ("max_staged_bytes", 3 * MIB, 507, False),
        ("max_staged_bytes_per_principal", 3 * MIB, 507, True),
    ],
)
def test_an_upload_past_a_limit_is_told_which_and_can_be_sent_later(
    replica, staged, limit, value, status, spares_others
):
    url, body = replica(["ann", "bob"], **{limit: value}).url, bytes(2 * MIB)
    ann, bob = Endpoint(url, "ann"), Endpoint(url, "bob")
    slow, waiting, others = target_for(ann, body), target_for(ann, body), target_for(bob, body)
    with ann.begin_put(slow, len(body), body[:-1]):
        wait_for(staged)
        refused = ann.put(waiting, body)
        assert refused.status_code == status
        assert limit in refused.json()["message"]
        assert bob.put(others, body).status_code == (200 if spares_others else status)
    wait_for(lambda: ann.put(waiting, body).status_code == 200)


def test_an_upload_of_unknown_length_is_charged_as_it_grows_and_then_exactly(replica, staged):
    endpoint = replica(max_staged_bytes=8 * MIB)
    target = endpoint.authorize("Upload")["result"]["upload"]
    assert endpoint.put(target, iter([bytes(MIB)] * 9)).status_code == 507
    assert staged() == []
    assert endpoint.put(target, iter([bytes(MIB)] * 7)).status_code == 200
    assert endpoint.put(target_for(endpoint, bytes(MIB)), bytes(MIB)).status_code == 200
    assert "max_staged_bytes" in refusal_of(endpoint.call("size", {"file": announced(b"!")}))


def test_a_sender_that_never_quite_stalls_is_cut_off_when_its_call_expires(replica, clock):
    endpoint = replica(target_lifetime=100, state_lifetime=100, stall_timeout=600)
    target = target_for(endpoint, b"abc")
    clock(98)
    with endpoint.begin_put(target, 3, b"a") as connection:
        assert b" 410 " in connection.recv(100)


def test_an_upload_that_ends_after_its_call_is_not_kept(replica, clock, staged):
    endpoint, body = replica(sweep_interval=600), bytes(2 * MIB)
    with endpoint.begin_put(target_for(endpoint, body), len(body), body[:-1]) as connection:
        wait_for(staged)
        clock(3601)
        connection.sendall(b"\0")
        assert b" 410 " in connection.recv(100)
    assert staged() == []


def test_keys_rotate_without_dropping_a_call_or_a_file_uri(replica):
    steps = [replica(keys=keys) for keys in ([OLD], [OLD, NEW], [NEW, OLD], [NEW])]
    arguments = {"file": announced(b"abc")}
    for neighbours in (steps[0:2], steps[1:3], steps[2:4]):
        for one, other in (neighbours, reversed(neighbours)):
            first = one.call("size", arguments)
            other.upload_all(first, b"abc")
            assert value_of(other.retry("size", arguments, first)) == 3
            assert value_of(other.call("size", {"file": one.file_uri(b"ab")})) == 2
    first = steps[0].call("size", arguments)
    assert steps[3].put(only_target(first), b"abc").status_code == 404
    assert steps[3].retry("size", arguments, first)["error"]["code"] == -32602


@pytest.mark.parametrize("ledger", ["sqlite", "redis"])
def test_sweepers_on_three_replicas_discard_each_expired_file_once(replica, tmp_path, request, ledger):
    discards = Counter()

    class Watched(DirectoryStore):
        async def discard(self, blob):
            discards[blob.key] += 1
            await asyncio.sleep(0.05)
            await super().discard(blob)

    url = request.getfixturevalue("redis_server").new_url() if ledger == "redis" else None
    shared = {"store": Watched(tmp_path / "files"), "ledger": url, "sweep_interval": 0.01}
    lasting, replicas = replica(**shared), [replica(download_lifetime=4, **shared) for _ in range(3)]
    uri = lasting.file_uri(b"kept")
    for each in replicas * 7:
        each.file_uri(b"abc")
    wait_for(lambda: len(list((tmp_path / "files").iterdir())) == 1)
    assert list(discards.values()) == [1] * 21
    assert value_of(replicas[0].call("size", {"file": uri})) == 4


@pytest.mark.parametrize("size", [3, 4 * MIB], ids=["at hand", "leased"])
def test_an_upload_is_kept_for_as_long_as_its_call_and_no_longer(replica, clock, staged, size):
    endpoint, body = replica(sweep_interval=0.01), bytes(size)
    first = endpoint.call("size", arguments := {"file": announced(body)})
    endpoint.upload_all(first, body)
    replica(download_lifetime=3000).file_uri(b"the sweeper has been here once this is gone")
    clock(3500)
    wait_for(lambda: len(staged()) < 2)
    assert value_of(endpoint.retry("size", arguments, first)) == size
    clock(200)
    wait_for(lambda: not staged())


def test_a_store_that_hangs_on_one_file_does_not_stop_the_sweeper(replica, tmp_path, clock, caplog):
    class Hanging(DirectoryStore):
        async def discard(self, blob):
            await (asyncio.Event().wait() if self.path(blob).read_bytes() == b"stuck" else super().discard(blob))

    endpoint = replica(store=Hanging(tmp_path / "files"), sweep_interval=0.01, stall_timeout=1)
    for body in (b"stuck", b"other"):
        endpoint.file_uri(body)
        clock(3601)
        wait_for(lambda: "could not be discarded yet" in caplog.text)
    wait_for(lambda: len(list((tmp_path / "files").iterdir())) < 2)
    assert [path.read_bytes() for path in (tmp_path / "files").iterdir()] == [b"stuck"]


def test_a_full_ledger_refuses_uploads_and_does_not_stop_the_sweeper(replica, tmp_path, clock, staged):
    ledger = SqliteLedger(tmp_path / "ledger.db", durable=False)
    endpoint = replica(ledger=ledger, sweep_interval=0.01)
    endpoint.file_uri(b"abc")
    # Any write to a hold now needs new pages, and there are none to be had.
    growing = [
        f"CREATE TRIGGER on_{event} AFTER {event} ON holds BEGIN {BALLAST}; END" for event in ("INSERT", "UPDATE")
    ]
    for statement in ["CREATE TABLE ballast (bytes)", *growing, "PRAGMA max_page_count = 1"]:
        asyncio.run(ledger._change(statement))
    assert "disk is full" in endpoint.put(target_for(endpoint, b"abc"), b"abc").json()["message"]
    clock(3601)
    wait_for(lambda: not staged())
    asyncio.run(ledger._change("PRAGMA query_only = 1"))
    assert endpoint.put(target_for(endpoint, b"abc"), b"abc").status_code == 503


def test_a_ledger_that_swallows_a_cancellation_does_not_keep_a_file_for_ever(server, start, tmp_path, staged):
    renewing = asyncio.Event()

    class Deaf(SqliteLedger):
        async def extend(self, key, seconds):
            if running and not renewing.is_set():
                renewing.set()
                with suppress(asyncio.CancelledError):
                    await asyncio.sleep(60)
            return await super().extend(key, seconds)

    @server.tool()
    async def slow(file: File) -> None:
        running.append(file)
        await renewing.wait()

    running, endpoint = [], start(ledger=Deaf(tmp_path / "ledger.db"), download_lifetime=4, sweep_interval=0.5)
    assert value_of(endpoint.call("slow", {"file": endpoint.file_uri(b"abc")})) is None
    wait_for(lambda: not staged(), seconds=60)


def test_a_tool_that_outlasts_its_call_keeps_its_file(server, start, staged):
    begun, expired = threading.Event(), threading.Event()

    @server.tool()
    def slow(file: File) -> int:
        begun.set()
        expired.wait(60)
        with file.open() as stream:
            return len(stream.read())

    endpoint = start(download_lifetime=4, sweep_interval=1)
    uri = endpoint.file_uri(b"abc")
    endpoint.file_uri(b"a file that nobody uses")
    with ThreadPoolExecutor() as pool:
        response = pool.submit(endpoint.call, "slow", {"file": uri})
        assert begun.wait(60)
        wait_for(lambda: len(staged()) < 2)
        expired.set()
    assert value_of(response.result()) == 3
    wait_for(lambda: not staged())


@pytest.mark.parametrize("host", ["hypercorn", "uvicorn"])
def test_an_upload_under_way_at_shutdown_finishes_and_the_next_process_runs_its_call(tmp_path, host):
    def refuses_connections():
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", replica.port)):
            return False
        return True

    with Replica(tmp_path, host) as replica:
        endpoint, body = replica.endpoint, bytes(2 * MIB)
        first = endpoint.call("record", arguments := {"ticket": "1", "files": [announced(body)]})
        with endpoint.begin_put(only_target(first), len(body), body[:-1]) as connection:
            wait_for(lambda: list(replica.files.iterdir()))
            replica.process.terminate()
            wait_for(refuses_connections)
            time.sleep(0.2)
            connection.sendall(b"\0")
            assert b" 200 " in connection.recv(100)
        replica.process.wait(60)
        assert replica.log.read_text() == ""
        replica.start()
        assert value_of(endpoint.retry("record", arguments, first))


def test_workers_that_start_together_agree_on_one_state_directory(tmp_path):
    program = """if True:
        import sys, pathlib
        from mcp_files.storage import SqliteLedger, state_dir
        print(flush=True), sys.stdin.readline()
        for number in range(20):
            directory = state_dir.prepare(pathlib.Path(sys.argv[1], str(number)))
            SqliteLedger(directory / "ledger.db", durable=False), print(state_dir.default_key(directory))"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", program, tmp_path], **pipes) for _ in range(4)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        print(file=worker.stdin, flush=True)
    assert len({worker.communicate()[0] for worker in workers}) == 1
    assert [worker.returncode for worker in workers] == [0] * 4


@pytest.mark.parametrize("part", ["directory", "sqlite", "redis"])
def test_a_later_format_is_refused(server, tmp_path, request, part):
    ledger = None
    if part == "directory":
        (tmp_path / "format").write_text("2")
    elif part == "sqlite":
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as db:
            db.execute("PRAGMA user_version = 2")
    else:
        redis = request.getfixturevalue("redis_server")
        redis.client.set((ledger := redis.new_url()).rpartition("=")[2] + ":format", 2)
    with pytest.raises(ValueError, match=r"has format '?2'?, and this release reads 1"):
        Files(server, state_dir=tmp_path, ledger=ledger)
