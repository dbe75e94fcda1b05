import os
import time

import pytest

from tests.hosts.support import PDF, hosted

os.environ.update(FASTMCP_CHECK_FOR_UPDATES="off", FASTMCP_SHOW_SERVER_BANNER="false")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("state")) as url:
        yield url


@pytest.fixture
def report(tmp_path):
    path = tmp_path / "Q3 report, final; v2.pdf"
    path.write_bytes(PDF)
    return path


@pytest.fixture
def pass_time(monkeypatch):
    """Move the clock of the servers that run in this process."""
    now = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: now() + seconds)
