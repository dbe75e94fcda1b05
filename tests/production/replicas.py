"""The test server in processes of its own."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.server.endpoint import Endpoint
from tests.storage.services import Service, free_port

BIG = os.environ.get("MCP_FILES_BIG_TESTS") == "1"
ROOT = Path(__file__).parents[2]
KEY = "a key that the replicas all share"


def environment_of(settings):
    return {f"MCP_FILES_{name.upper()}": str(value) for name, value in settings.items()}


class Replica(Service):
    """Replicas made from one directory share its state directory and journal."""

    def __init__(self, directory, host="hypercorn", environment=(), **settings):
        port, self.journal, self.files = free_port(), directory / "journal", directory / "state" / "files"
        self.journal.mkdir(exist_ok=True)
        environment = {"PYTHONPATH": str(ROOT), "JOURNAL": str(self.journal), **dict(environment)}
        environment |= environment_of({"state_dir": self.files.parent, **settings})
        command = [sys.executable, "-u", "-m", "tests.production.app", port, host]
        super().__init__(directory / f"replica-{port}", port, command, environment)
        self.endpoint = Endpoint(f"http://127.0.0.1:{port}/mcp")

    def runs(self):
        """What the tool read, each time that it ran, by ticket."""
        runs = {}
        for path in self.journal.glob("[!.]*"):
            runs.setdefault(path.stem, []).append(path.read_text())
        return runs


@contextmanager
def together(*services):
    """Start them all at once."""
    with ExitStack() as stack:
        with ThreadPoolExecutor() as pool:
            list(pool.map(stack.enter_context, services))
        yield services
