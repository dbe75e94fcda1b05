"""A real server against a model of calls, uploads, quota and time."""

import asyncio
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, multiple, rule
from mcp.server.mcpserver import MCPServer

from mcp_files import File, Files
from tests.production.replicas import BIG
from tests.protocol import wire
from tests.server.endpoint import Endpoint, announced, only_target
from tests.serving import in_thread, wait_for

TARGET_LIFETIME, STATE_LIFETIME, QUOTA = 1250, 2750, 12  # time moves in steps of 500, so none lands near an expiry
BODIES = st.binary(min_size=1, max_size=8)


@dataclass
class Call:
    body: bytes
    arguments: dict
    first: dict
    issued: int
    uploaded: bool = False
    ran: bool = False


class Machine(RuleBasedStateMachine):
    issued = Bundle("issued")

    def __init__(self):
        super().__init__()
        self.now, self.calls, self.runs = 0, [], []
        self.cleanup, self.serving, real_time = ExitStack(), ExitStack(), time.time
        self.directory = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.cleanup.enter_context(pytest.MonkeyPatch.context()).setattr(time, "time", lambda: real_time() + self.now)
        self.cleanup.enter_context(self.serving)
        self.restart()

    def teardown(self):
        self.cleanup.close()

    def staged(self):
        return [call.body for call in self.calls if call.uploaded and self.now - call.issued < STATE_LIFETIME]

    def fits(self, body):
        return sum(map(len, self.staged())) + len(body) <= QUOTA

    @rule()
    def restart(self):
        self.serving.close()
        server = MCPServer("model", log_level=None)
        limits = {"target_lifetime": TARGET_LIFETIME, "state_lifetime": STATE_LIFETIME, "max_staged_bytes": QUOTA}
        self.files = Files(server, state_dir=self.directory, durable=False, sweep_interval=0.01, **limits)

        @server.tool()
        async def take(file: File) -> None:
            self.runs.append(await file.read())

        self.endpoint = Endpoint(self.serving.enter_context(in_thread(server.streamable_http_app())))
        self.endpoint.tools()  # which starts the sweeper

    @initialize(target=issued, body=BODIES)
    def begin(self, body):
        return self.issue(body)

    @rule(target=issued, body=BODIES)
    def issue(self, body):
        first = self.endpoint.call("take", arguments := {"file": announced(body, digest=True)})
        assert wire.outcome_of(first) == ("upload-request" if self.fits(body) else "tool-error")
        if not self.fits(body):
            return multiple()
        self.calls.append(Call(body, arguments, first, self.now))
        return self.calls[-1]

    @rule(call=issued, fault=st.sampled_from([None, None, None, 400, 413, 422]))
    def upload(self, call, fault):
        flipped = bytes(byte ^ 1 for byte in call.body)
        body = {None: call.body, 400: call.body[1:], 413: call.body + b"!", 422: flipped}[fault]
        if self.now - call.issued > TARGET_LIFETIME:
            expected = 410
        elif call.uploaded:
            expected = 409 if fault else 200
        else:
            expected = fault or (200 if self.fits(body) else 507)
        assert self.endpoint.put(only_target(call.first), body).status_code == expected
        call.uploaded |= expected == 200

    @rule(call=issued)
    def retry(self, call):
        self.runs.clear()
        live = not call.ran and self.now - call.issued < STATE_LIFETIME
        expected = -32602 if not live else "ran" if call.uploaded else "tool-error"
        assert wire.outcome_of(self.endpoint.retry("take", call.arguments, call.first)) == expected
        assert self.runs == ([call.body] if expected == "ran" else [])
        call.ran |= expected == "ran"

    @rule(seconds=st.sampled_from([500, 500, 1500]))
    def expire(self, seconds):
        self.now += seconds

    @invariant()
    def exactly_the_live_files_are_kept_and_counted(self):
        wait_for(lambda: asyncio.run(self.files.ledger.usage(""))[0] == sum(map(len, self.staged())), seconds=30)
        assert sorted(path.read_bytes() for path in (self.directory / "files").iterdir()) == sorted(self.staged())


TestModel = pytest.mark.timeout(1800 if BIG else 300)(Machine.TestCase)
TestModel.settings = settings(max_examples=40 if BIG else 6, stateful_step_count=30 if BIG else 20)
