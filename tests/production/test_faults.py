"""Seeded calls against two replicas, while connections, processes, the disk and Redis fail."""

import random
import resource
import socket
import struct
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import httpx2
import pytest

from mcp_files.protocol.files import digest_of
from tests.production.replicas import BIG, Replica, together
from tests.protocol import wire
from tests.server.endpoint import announced, inline, text_of
from tests.serving import wait_for
from tests.storage.services import Redis

SEED = 2631
CALLS, KILLS, LIFETIME = (2000, 20, 60) if BIG else (80, 2, 15)
FAULTS = ["reset", "stall", "corrupt", "short"]


class Run:
    def __init__(self, replicas):
        self.replicas = replicas
        self.expected = {}  # the digests that each ticket's tool may read
        self.outcomes = {}
        self.seen = Counter()
        self.stalled = ExitStack()
        self.permits = threading.Semaphore(0)  # so that the faults are spread over the calls

    def call(self, number):
        self.permits.acquire()
        try:
            self.outcomes[str(number)] = Call(self, str(number)).make()
        finally:
            self.outcomes.setdefault(str(number), "failed")


class Call:
    def __init__(self, run, ticket):
        self.run, self.ticket, self.dice = run, ticket, random.Random(f"{SEED} {ticket}")
        self.kind = self.dice.choice(["inline", "upload", "upload", "upload", "mixed", "uri", "abandoned"])
        sizes = [self.dice.randrange(2, 2 ** self.dice.choice([8, 14, 17, 17, 21])) for _ in range(2)]
        self.bodies = [self.dice.randbytes(size) for size in sizes[: 2 if self.kind == "mixed" else 1]]
        if self.kind in ("inline", "mixed"):
            self.bodies[0] = self.bodies[0][:5000]
        self.faults = self.dice.sample(FAULTS, self.dice.choice([0, 0, 1, 2]))
        self.expires = int(time.time()) + LIFETIME
        run.expected[ticket] = " ".join(map(digest_of, self.bodies))

    @property
    def endpoint(self):
        return self.dice.choice(self.run.replicas).endpoint

    def make(self):
        body, files = self.bodies[-1], [announced(each, digest=True) for each in self.bodies]
        if self.kind in ("inline", "mixed"):
            files[0] = inline(self.bodies[0], digest=True)
        arguments = {"ticket": self.ticket, "files": files}
        if self.kind == "inline":
            return self.finish(arguments)
        if self.kind == "uri":
            granted = self.insist(lambda: self.endpoint.authorize("Upload", **files[0]).get("result"))
            target, state, arguments["files"] = granted["upload"], None, [granted["file"]["uri"]]
        else:
            first = self.insist(
                lambda: (reply := self.endpoint.call("record", arguments))["result"]["uploads"] and reply
            )
            (target,), state = first["result"]["uploads"], first["result"]["requestState"]
        if "/_files/" in target.get("url", ""):  # any replica will do
            target = {"path": urlsplit(target["url"]).path.removeprefix("/mcp"), "headers": target["headers"]}
        for fault in self.faults:
            with suppress(OSError, httpx2.TransportError):
                self.misbehave(fault, target, body)
                self.run.seen[fault] += 1
                if state:
                    assert wire.outcome_of(self.endpoint.call("record", arguments, requestState=state)) != "ran"
        if not self.insist(lambda: self.upload(target, body), until=self.expires):
            return "expired"
        return "abandoned" if self.kind == "abandoned" else self.finish(arguments, state)

    def misbehave(self, fault, target, body):
        if fault in ("corrupt", "short"):
            wrong = body[:-1] + (bytes([body[-1] ^ 1]) if fault == "corrupt" else b"")
            assert not self.endpoint.put(target, wrong).is_success
            return
        connection = self.run.stalled.enter_context(self.endpoint.begin_put(target, len(body), body[:-1]))
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if fault == "reset":
            connection.close()

    def upload(self, target, body):
        status = self.endpoint.put(target, body).status_code
        self.run.seen[status] += 1
        return status == 200

    def finish(self, arguments, state=None):
        """A retry is sent again, as no client may, until it is refused as used. Any other call is sent once."""
        outcome = "unknown"
        while True:
            try:
                response = self.endpoint.call("record", arguments, **({"requestState": state} if state else {}))
            except httpx2.ConnectError:
                continue
            except httpx2.TransportError:
                if state:
                    continue
                return outcome
            if wire.outcome_of(response) == "ran":
                assert outcome != "ran"
                outcome = "ran"
                if not state:
                    return outcome
            elif "already used" in (text := text_of(response)):
                return outcome
            elif time.time() >= self.expires:
                return "expired" if outcome != "ran" else outcome
            else:
                assert "storage is unavailable" in text, f"an acknowledged upload was lost: {text}"
                self.run.seen["outage"] += 1
                time.sleep(0.05)

    def insist(self, attempt, until=float("inf")):
        while time.time() < until:
            with suppress(httpx2.TransportError, KeyError):
                if outcome := attempt():
                    return outcome
            time.sleep(0.05)
        return None


@contextmanager
def full_disk(replicas):
    """No file of theirs can grow past 4 KiB."""
    pids = [replica.process.pid for replica in replicas]
    usual = [resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY)) for pid in pids]
    yield
    for pid, limits in zip(pids, usual, strict=True):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)


@pytest.mark.timeout(3600 if BIG else 300)
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit another process's files")
@pytest.mark.parametrize("store", ["directory", "s3"] if BIG else ["directory"])
def test_no_fault_runs_a_tool_wrongly_or_twice_loses_an_upload_or_leaves_litter(tmp_path, request, store):
    redis = Redis(tmp_path / "redis")
    lifetimes = ["target_lifetime", "state_lifetime", "download_lifetime"]
    settings = {
        "ledger": redis.new_url(),
        "stall_timeout": 3,
        "sweep_interval": 0.5,
        **dict.fromkeys(lifetimes, LIFETIME),
    }
    bucket = request.getfixturevalue("bucket") if store == "s3" else None
    settings |= {"store": bucket.url()} if bucket else {}
    run, dice = Run([Replica(tmp_path, host, **settings) for host in ("hypercorn", "uvicorn")]), random.Random(SEED)
    events = ["kill"] * KILLS + ["redis"] + ([] if bucket else ["disk"])
    dice.shuffle(events)
    share = CALLS // len(events)

    with redis, together(*run.replicas), run.stalled, ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(run.call, number) for number in range(CALLS)]
        try:
            for index, event in enumerate(events):
                run.permits.release(share)
                wait_for(lambda: len(run.outcomes) >= index * share + share // 5)  # noqa: B023
                if event == "kill":
                    dice.choice(run.replicas).restart()
                elif event == "redis":
                    redis.kill()
                    wait_for(lambda: run.seen["outage"] or run.seen[503] or bucket)
                    redis.start()
                else:
                    with full_disk(run.replicas):
                        wait_for(lambda: run.seen[507] >= 5)
        finally:
            run.permits.release(CALLS)
        for call in calls:
            call.result()
        run.stalled.close()
        wait_for(lambda: not (bucket.contents() if bucket else list(run.replicas[0].files.iterdir())))
        wait_for(lambda: redis.lasting_keys(settings["ledger"]) == {"format"})

    runs, outcomes = run.replicas[0].runs(), Counter(run.outcomes.values())
    print(f"\n{store}: {dict(outcomes)}; the tool ran {len(runs)} times; met {dict(run.seen)}")
    assert runs == {ticket: [run.expected[ticket]] for ticket in runs}
    assert {ticket for ticket, outcome in run.outcomes.items() if outcome == "ran"} <= runs.keys()
    assert {run.outcomes[ticket] for ticket in runs} <= {"ran", "unknown", "expired"}
    assert outcomes["ran"] > CALLS / 2
    assert all(run.seen[fault] for fault in FAULTS)
