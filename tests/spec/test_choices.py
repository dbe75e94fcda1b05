"""Readings that no probe can show, pinned from the inside. The records in spec/ambiguities/ name these tests."""

import time
from contextlib import ExitStack
from typing import Annotated

import pytest
from mcp.server.mcpserver import MCPServer

from mcp_files import Accept, File, Files
from mcp_files.protocol.files import digest_of
from tests.protocol import wire
from tests.serving import in_thread, wait_for

FILE = {"id": "a", "mimeType": "text/plain", "size": 3, "digest": {"algorithm": "sha-256", "value": digest_of(b"abc")}}
COMPLETED = {"uploads": {"resultType": "complete", "files": [{"fileId": "a", "status": "completed"}]}}


@pytest.fixture
def start(tmp_path):
    """`start(tool, **settings)` gives the address of an instance. A test's instances share their state."""
    with ExitStack() as stack:

        def start_instance(tool, **settings):
            server = MCPServer("choices", log_level=None)
            Files(server, state_dir=tmp_path, **settings)
            server.tool(name="save")(tool)
            return stack.enter_context(in_thread(server.streamable_http_app()))

        yield start_instance


def save(file: Annotated[File, Accept("text/plain")]) -> str:
    return file.mime_type


def call(url, file=FILE, dialect=wire.MERGED, **params):
    params |= {"name": "save", "arguments": {"file": file}}
    return wire.request(url, "tools/call", params, wire.DECLARATIONS[dialect])


def upload(url, request, body="abc"):
    return wire.upload(url, wire.targets_of(request)["a"], body)


def state_of(request):
    return request["result"]["requestState"]


def test_any_instance_sweeps_what_another_left(start, tmp_path):
    def staged():
        return [path for path in tmp_path.glob("*/*") if path.is_file()]

    idle = start(save, target_lifetime=3, state_lifetime=3, stall_timeout=1.5, sweep_interval=3600)
    wait_for(lambda: upload(idle, call(idle)).is_success)  # a busy machine may need several goes
    assert staged()
    call(start(save, sweep_interval=0.05))
    wait_for(lambda: not staged())


def test_a_state_is_consumed_before_the_tool_runs(start):
    replays = []

    def replay_own_retry(file: File) -> None:
        replays.append(wire.outcome_of(call(other, requestState=state_of(request))))

    url, other = start(replay_own_retry), start(save)
    request = call(url)
    upload(url, request)
    assert wire.outcome_of(call(url, requestState=state_of(request))) == "ran"
    assert replays == [-32602]


def test_quota_that_runs_out_late_is_refused_at_the_target(start):
    url = start(save, max_staged_bytes=5)
    first, second = call(url), call(url)
    assert upload(url, first).is_success
    refusal = upload(url, second)
    assert (refusal.status_code, "max_staged_bytes" in refusal.json()["message"]) == (507, True)
    assert wire.outcome_of(call(url)) == "tool-error"


def test_with_a_public_url_targets_need_no_gateway(start):
    target = wire.targets_of(call(start(save, public_url="https://mcp.example/mcp")))["a"]
    assert (target["url"].startswith("https://mcp.example/mcp/"), target["credentials"]) == (True, "omit")


@pytest.mark.parametrize(("body", "outcome"), [("abc", "ran"), ("\0\1\2", "tool-error")])
def test_an_unknown_type_is_judged_on_its_bytes(start, body, outcome):
    url, file = start(save), {"id": "a", "mimeType": "application/octet-stream", "size": 3}
    request = call(url, file)
    upload(url, request, body)
    assert wire.outcome_of(call(url, file, requestState=state_of(request))) == outcome


def test_a_retry_after_its_target_expired_gets_a_tool_error(start):
    url = start(save, dialects=[wire.EARLIER], target_lifetime=1)
    request = call(url, dialect=wire.EARLIER)
    time.sleep(1)
    assert upload(url, request).status_code == 410
    retry = call(url, dialect=wire.EARLIER, requestState=state_of(request), inputResponses=COMPLETED)
    assert wire.outcome_of(retry) == "tool-error"
    assert "expired" in retry["result"]["content"][0]["text"]
