"""Two replicas that share Redis and a bucket."""

import http.client
import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcp_files.protocol.files import digest_of
from tests.production.manual import example
from tests.production.replicas import BIG, KEY, Replica, environment_of, together
from tests.protocol import wire
from tests.server.endpoint import announced
from tests.serving import wait_for
from tests.storage.services import Service, certificate, free_port, nginx

LIFETIME = 30
LAYOUTS = {"put": (wire.MERGED, False), "form": (wire.MERGED, True), "earlier": (wire.EARLIER, False)}


@pytest.mark.parametrize("layout", LAYOUTS if BIG else ["put"])
def test_the_suite_passes_behind_the_manuals_nginx(tmp_path, redis_server, minio, bucket, layout):
    (draft, form), (public, key) = LAYOUTS[layout], certificate(tmp_path)
    front, storage, *ports = (free_port() for _ in range(4))
    url, config = f"https://127.0.0.1:{front}/mcp", example("deployment.md", "nginx")
    for port in (front, storage):
        config = config.replace("listen 443", f"listen 127.0.0.1:{port}", 1)
    for old, port in {"10.0.0.1:8000": ports[0], "10.0.0.2:8000": ports[1], "10.0.0.5:9000": minio.port}.items():
        config = config.replace(old, f"127.0.0.1:{port}")
    store = bucket.url(public_endpoint=f"https://127.0.0.1:{storage}")
    settings = {"store": store, "ledger": redis_server.new_url(), "keys": KEY, "public_url": url, "form": form}
    if BIG:  # which also waits for things to expire
        settings |= dict.fromkeys(["state_lifetime", "batch_state_lifetime"], LIFETIME)
        settings |= dict.fromkeys(["target_lifetime", "batch_target_lifetime", "download_lifetime"], LIFETIME // 2)
    serve = [sys.executable, "-m", "mcp_files", "serve", "--dialect", draft, "--extra-fixtures", "--log-level", "info"]
    serve += ["--token", "first-token", "--token", "second-token"]
    replicas = [
        Service(tmp_path / str(port), port, [*serve, "--port", port], environment_of(settings)) for port in ports
    ]
    check = [sys.executable, "-m", "mcp_files", "check", "server", url, "--ca-file", public, "--timeout", "60"]
    check += ["--header", "Authorization: Bearer first-token", "--other-header", "Authorization: Bearer second-token"]
    check += ["--lifetime", str(LIFETIME)] if BIG else []
    proxy = nginx(tmp_path / "nginx", front, config.replace("/etc/tls", str(key.parent)))

    with together(*replicas, proxy), ThreadPoolExecutor(1) as pool:
        stored = pool.submit(wait_for, bucket.contents)  # by the end, the sweeper may have emptied it
        run = subprocess.run([*check, "--json", tmp_path / "checks.json"], capture_output=True, text=True)

    assert run.returncode == 0, run.stdout + run.stderr
    outcomes = Counter(each["details"]["outcome"] for each in json.loads((tmp_path / "checks.json").read_text()))
    served = [replica.log.read_text().count("POST /mcp ") for replica in replicas]
    print(f"\n{layout}: {dict(outcomes)}; MCP requests by replica: {served}")
    assert outcomes["pass"] > 100
    assert min(served) > sum(served) / 4
    assert stored.result()


def all_at_once(ports, params):
    """Each request is sent but for its last byte, and then they are all let go."""
    meta = {"protocolVersion": wire.VERSION, "clientCapabilities": wire.DECLARATIONS[wire.MERGED]}
    params = {**params, "_meta": {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    headers |= {"MCP-Protocol-Version": wire.VERSION, "Mcp-Method": "tools/call", "Mcp-Name": params["name"]}
    connections = [http.client.HTTPConnection("127.0.0.1", port, timeout=120) for port in ports]
    for connection in connections:
        connection.request("POST", "/mcp", body[:-1], {**headers, "Content-Length": len(body)})
    for connection in connections:
        connection.send(body[-1:])
    responses = [json.load(connection.getresponse()) for connection in connections]
    for connection in connections:
        connection.close()
    return responses


def test_200_simultaneous_retries_run_the_tool_once(tmp_path, redis_server, bucket):
    settings, rounds = {"store": bucket.url(), "ledger": redis_server.new_url(), "keys": KEY}, 20 if BIG else 2
    with together(Replica(tmp_path, **settings), Replica(tmp_path, "uvicorn", **settings)) as (one, other):
        for ticket in map(str, range(rounds)):
            arguments = {"ticket": ticket, "files": [announced(b"abc", digest=True)]}
            first = one.endpoint.call("record", arguments)
            other.endpoint.upload_all(first, b"abc")
            retry = {"name": "record", "arguments": arguments, "requestState": first["result"]["requestState"]}
            responses = all_at_once([one.port, other.port] * 100, retry)
            assert Counter(map(wire.outcome_of, responses)) == {"ran": 1, -32602: 199}
    assert one.runs() == {str(ticket): [digest_of(b"abc")] for ticket in range(rounds)}
