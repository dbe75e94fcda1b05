"""The suite on the other implementation of SEP-2631, and how that differs from the reference."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from mcp_files.cli import main
from tests.serving import wait_for

PEERS = Path(__file__).parents[1] / "peers"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The run that CI keeps, and its report."""
    folder = tmp_path_factory.mktemp("peer")
    ready, report = folder / "ready.json", folder / "mcp-upload.json"
    command = [sys.executable, PEERS / "mcp_upload_server.py", "--port", "0", "--ready-file", ready]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as peer:
        try:
            wait_for(lambda: ready.exists() or peer.poll() is not None)
            options = ["--tool", "ingest", "--tool", "ingest_by_link", "--strict", "--timeout", 60, "--json", report]
            url = json.loads(ready.read_text())["url"]
            return run("check", "server", url, *options, "--expected-failures", PEERS / "mcp-upload.yaml"), report
        finally:
            peer.terminate()


def test_the_baseline_is_exact(checked):
    ran, report = checked
    assert ran.exit_code == 0, ran.output
    passed = [entry["details"]["dialect"] for entry in json.loads(report.read_text()) if entry["status"] == "SUCCESS"]
    assert passed.count("sep-2631") >= 20
    assert passed.count("link") >= 7


def test_compare_shows_where_it_differs_from_the_reference(checked, serve, tmp_path):
    served = serve("--extra-fixtures")
    dialects = ["--dialect", "sep-2631", "--dialect", "link"]
    run("check", "server", served.url, *dialects, "--timeout", 60, "--json", tmp_path / "reference.json")
    ran = run("compare", tmp_path / "reference.json", checked[1], "--markdown", tmp_path / "compared.md")
    assert ran.exit_code == 0

    differences = (tmp_path / "compared.md").read_text().partition("on which they agree")[0]
    rows = [line.strip("| ").split(" | ") for line in differences.splitlines() if line.startswith("| ")]
    found = {row[0].split()[0]: tuple(row[2:]) for row in rows if row[0] not in ("Requirement", "Reading")}
    assert found == {
        "mrtr.only-declared-requests": ("pass", "fail"),
        "sep.principles.declare-inputs": ("pass", "warn"),
        "sep.errors.invalid-params": ("pass", "warn"),
        "S6": ("both", "nowhere"),
        "S7": ("nothing", "extension-key"),
        "S9": ("raw", "multipart"),
        "S13": ("both", "upload-only"),
        "S18": ("reusable", "single-use"),
        "S21": ("invalid-params", "tool-error"),
        "S26": ("eager", "on-request"),
        "S27": ("same-bytes-again", "single-use"),
        "S33": ("by-kind", "tool-error"),
    }
