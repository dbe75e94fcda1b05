"""Real servers for tests: the reference in a process of its own, or any ASGI app in a thread."""

import json
import os
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from mcp_files.cli.hosting import listen, url_of

STARTUP_SECONDS = 120


@dataclass
class Served:
    url: str
    ca_file: str | None
    tokens: list[str]
    state_dir: Path
    log: Path
    process: subprocess.Popen

    @property
    def ssl_context(self):
        return ssl.create_default_context(cafile=self.ca_file)


def wait_for(condition, seconds=STARTUP_SECONDS):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return outcome


@contextmanager
def reference(directory, *options, **settings):
    """`mcp-files serve` with these options. Keywords are settings: `form=True` sets MCP_FILES_FORM."""
    directory.mkdir(exist_ok=True)
    ready, log, state_dir = directory / "ready.json", directory / "server.log", directory / "state"
    ready.unlink(missing_ok=True)
    environment = os.environ | {f"MCP_FILES_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, "-m", "mcp_files", "serve", "--port", "0", "--state-dir", state_dir]
    with log.open("ab") as output:
        process = subprocess.Popen(
            [*command, "--ready-file", ready, *options], env=environment, stdout=output, stderr=output
        )
    try:
        wait_for(lambda: ready.exists() or process.poll() is not None)
        assert ready.exists(), log.read_text()
        facts = json.loads(ready.read_text())
        yield Served(facts["url"], facts["caFile"], facts["tokens"], state_dir, log, process)
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def in_thread(app):
    """Serve the app under uvicorn on loopback, and give its MCP address."""
    listener = listen("127.0.0.1", 0)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        wait_for(lambda: server.started or not thread.is_alive())
        yield url_of(listener, tls=False)
    finally:
        server.should_exit = True
        thread.join()
