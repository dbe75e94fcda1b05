"""Behind nginx, as the manual configures it, under another host name and a path prefix."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.hosts.support import PDF, Link, both_ways, call, hosted, serving, text_of
from tests.storage.services import free_port, nginx

MANUAL = Path(__file__).parents[2] / "notes" / "frameworks.md"


@contextmanager
def proxied(directory, *, announced=True, **settings):
    port = free_port()
    public_url = f"http://localhost:{port}/team/mcp"
    with hosted(directory / "state", public_url=public_url if announced else None, **settings) as url:
        location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
        location = location.replace("http://127.0.0.1:8000/", url.removesuffix("mcp"))
        with nginx(directory / "nginx", port, f"server {{ listen 127.0.0.1:{port}; {location} }}"):
            yield public_url


@pytest.mark.parametrize(
    ("dialect", "target"),
    [
        ("draft-2026-11-07", "path"),
        ("draft-2026-11-07", "url"),
        ("draft-2026-10-21", "auto"),
        ("sep-2631", "auto"),
        ("link", "auto"),
    ],
)
def test_files_travel_through_the_proxy(tmp_path, report, dialect, target):
    report.write_bytes(PDF * 2000)  # over nginx's default limit, and ours for inline files
    with proxied(tmp_path, dialects=serving(dialect), target=target) as url:
        both_ways(url, dialect, report)
        assert Link.ask(url).url.startswith(f"{url}/_files/")


def test_without_a_public_url_the_server_names_the_setting(tmp_path, report):
    with proxied(tmp_path, announced=False, max_inline_bytes=0) as url:
        assert "MCP_FILES_PUBLIC_URL" in text_of(call(url, "take_by_link"))
        both_ways(url, "draft-2026-11-07", report)  # a `path` target needs none
