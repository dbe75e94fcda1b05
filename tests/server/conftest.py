import time
from contextlib import ExitStack

import pytest
from mcp.server.mcpserver import MCPServer

from mcp_files import Files
from tests.server.endpoint import Endpoint
from tests.serving import in_thread


@pytest.fixture
def server():
    return MCPServer("tests", log_level=None)


@pytest.fixture
def start(server, tmp_path):
    """Give the `server` fixture, or another server, file support with these settings, and serve it."""
    with ExitStack() as stack:

        def start(server=server, **settings):
            Files(server, **{"state_dir": tmp_path / "state", "durable": False, **settings})
            return Endpoint(stack.enter_context(in_thread(server.streamable_http_app())))

        yield start


@pytest.fixture
def clock(monkeypatch):
    """`clock(seconds)` moves the wall clock on."""
    real, offset = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + offset[0])

    def advance(seconds):
        offset[0] += seconds

    return advance
