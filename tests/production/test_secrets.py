"""With every logger at DEBUG and every span exported, on both sides."""

import base64
import json
import os
import subprocess
import sys

import pytest

from tests.production.replicas import ROOT, Replica
from tests.production.verbose import MARKER
from tests.protocol import wire
from tests.server.endpoint import announced, only_target
from tests.serving import wait_for

# Every target, link and requestState of ours has the last of these in it.
SECRETS = [MARKER.decode(), base64.b64encode(MARKER).decode(), "X-Amz-Signature", "mcpf1"]


def lines_of(log, kind):
    return [json.loads(line.removeprefix(kind)) for line in log.split("\n")[:-1] if line.startswith(kind)]


def counters_in(log):
    """The latest value of each of our counters, by name and attribute values."""
    reports = lines_of(log, "METRICS ")
    scopes = reports[-1]["resource_metrics"][0]["scope_metrics"] if reports else []
    ours = [metric for scope in scopes if scope["scope"]["name"] == "mcp_files" for metric in scope["metrics"]]
    points = [(metric["name"], point) for metric in ours for point in metric["data"]["data_points"]]
    return {(name, *point["attributes"].values()): point["value"] for name, point in points}


@pytest.mark.parametrize(
    ("host", "draft", "in_bucket"),
    [("hypercorn", wire.MERGED, False), ("uvicorn", wire.EARLIER, False), ("uvicorn", wire.MERGED, True)],
)
def test_no_target_state_or_inline_byte_is_in_a_log_a_span_or_an_exception(tmp_path, request, host, draft, in_bucket):
    settings = {"dialects": f"{draft},sep-2631,link"}
    settings |= {"store": request.getfixturevalue("bucket").url()} if in_bucket else {}
    with Replica(tmp_path, host, {"VERBOSE": "1"}, **settings) as replica:
        endpoint = replica.endpoint
        command = [sys.executable, "-m", "tests.production.verbose", endpoint.url, tmp_path / "saved", draft, wire.SEP]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        client = subprocess.run(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert client.returncode == 0, client.stdout

        (link,) = endpoint.call("echo_by_link", {}, {})["result"]["structuredContent"]["uploads"]
        assert "mcpf1" in link["url"]
        assert endpoint.transfer(link).is_success
        assert endpoint.transfer(link, "POST", files={"file": MARKER}).is_success
        assert endpoint.put(link, MARKER * 2).status_code == 409
        assert endpoint.put({"url": link["url"][:-1]}, MARKER).status_code == 404
        assert wire.outcome_of(endpoint.call("echo_by_link", {"file": link["handle"]}, {})) == "ran"
        assert wire.outcome_of(endpoint.call("echo", {}, requestState=f"mcpf1s.{MARKER.decode()}")) != "ran"

    server = replica.log.read_text()
    assert "POST /mcp" in server, "the access log must be on"
    assert "The store or the ledger failed" in server
    assert "ToolNotRun" in client.stdout
    for log in (server, client.stdout):
        assert "DEBUG:" in log
        assert [line for line in log.splitlines() if any(secret in line for secret in SECRETS)] == []
        assert (spans := lines_of(log, "SPAN "))
        assert "private-name" not in json.dumps(spans)


def test_spans_and_counters_say_how_transfers_and_calls_went(tmp_path):
    with Replica(tmp_path, "uvicorn", {"VERBOSE": "1"}, state_lifetime=6, sweep_interval=0.1) as replica:
        endpoint, arguments = replica.endpoint, {"file": announced(b"abc", digest=True)}
        first = endpoint.call("echo", arguments)
        endpoint.retry("echo", arguments, first)
        assert [endpoint.put(only_target(first), body).status_code for body in (b"abd", b"abc")] == [422, 200]
        wait_for(lambda: counters_in(replica.log.read_text()).get(("mcp_files.swept",)))
    log = replica.log.read_text()
    assert counters_in(log) == {
        ("mcp_files.refusals", wire.MERGED, "notArrived"): 1,
        ("mcp_files.transfers", "upload", "digestMismatch"): 1,
        ("mcp_files.transfers", "upload", "completed"): 1,
        ("mcp_files.uploads",): 0,
        ("mcp_files.staged",): 3,
        ("mcp_files.swept",): 1,
    }
    spans = [span for span in lines_of(log, "SPAN ") if span["name"] == "mcp_files.upload"]
    assert [(span["attributes"], span["status"]["status_code"], span["events"]) for span in spans] == [
        ({"mcp_files.outcome": "digestMismatch"}, "ERROR", []),
        ({"mcp_files.outcome": "completed"}, "UNSET", []),
    ]
