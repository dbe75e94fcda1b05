import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from mcp_files.protocol.files import digest_of
from tests.production.replicas import BIG, Replica
from tests.server.endpoint import announced, only_target, value_of
from tests.serving import wait_for

MIB = 1024**2
HOSTS = ["hypercorn", "uvicorn"] if BIG else ["hypercorn"]


@pytest.mark.parametrize("host", HOSTS)
def test_64_stalled_senders_stop_none_of_100_honest_uploads(tmp_path, host):
    with Replica(tmp_path, host, stall_timeout=600) as replica, ExitStack() as stalled:
        endpoint, large = replica.endpoint, bytes(4 * MIB)
        for _ in range(64):
            target = only_target(endpoint.call("echo", {"file": announced(large)}))
            stalled.enter_context(endpoint.begin_put(target, len(large), large[: MIB + MIB // 2]))
        wait_for(lambda: len(list(replica.files.iterdir())) == 64)

        def upload(number):
            body = random.Random(number).randbytes(200_000)
            arguments = {"ticket": str(number), "files": [announced(body, digest=True)]}
            return value_of(endpoint.send("record", arguments, body)) == digest_of(body)

        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(upload, range(100))) == 100
        assert len(list(replica.files.iterdir())) == 164


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="needs Linux, to read a process's peak memory")
@pytest.mark.parametrize("host", HOSTS)
def test_a_slow_backend_slows_the_sender_and_the_server_does_not_grow(tmp_path, backend, host):
    backend.bytes_per_second, size = 50 * MIB, 1024 * MIB if BIG else 48 * MIB
    with Replica(tmp_path, host, {"BACKEND": backend.url}) as replica:
        endpoint, process = replica.endpoint, Path(f"/proc/{replica.process.pid}")

        def peak():
            return int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1]) * 1024

        assert value_of(endpoint.send("forward", {"file": announced(b"abc")}, b"abc")) == 3  # loads all the code
        (process / "clear_refs").write_text("5")
        before, arguments = peak(), {"file": announced(b"", size=size)}
        first = endpoint.call("forward", arguments)
        body = (bytes(MIB) for _ in range(size // MIB))
        assert endpoint.put(only_target(first), body, headers={"Content-Length": str(size)}).status_code == 200
        assert value_of(endpoint.retry("forward", arguments, first)) == size == backend.received - 3
        growth = (peak() - before) / MIB
    print(f"\n{host}: {size // MIB} MiB grew the server by {growth:.1f} MiB")
    assert growth <= 5
