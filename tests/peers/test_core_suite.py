"""The core MCP suite finds nothing against the reference that it does not find without our extension."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

from mcp_files import Files
from mcp_files.reference import server as reference_module
from tests.hosts.support import listing
from tests.serving import in_thread

PACKAGE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
MUST_PASS = {
    "2025-11-25": {"server-initialize", "tools-list", "tools-call-simple-text", "tools-call-with-progress"},
    "2026-07-28": {
        *("tools-list", "tools-call-simple-text", "tools-call-error", "resources-read-text"),
        *("input-required-result-request-state", "input-required-result-tampered-state"),
    },
}


@pytest.fixture(scope="module")
def core_suite(tmp_path_factory):
    found = shutil.which("npm") and subprocess.check_output(["node", "--version"], text=True)
    if not found or int(found[1:].partition(".")[0]) < 22:
        pytest.skip("the core suite needs Node 22 and npm")
    folder = tmp_path_factory.mktemp("core-suite")
    quietly = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    subprocess.run(["npm", "install", "--prefix", folder, *quietly, PACKAGE], check=True)
    return folder / "node_modules" / ".bin" / "conformance"


def add_core_fixtures(server):
    """Those of the core suite's fixtures whose requests pass through our middleware."""

    @server.tool()
    def test_simple_text() -> str:
        """Answer in words."""
        return "Some words."

    @server.tool()
    def test_error_handling() -> str:
        """Fail."""
        raise ToolError("as intended")

    @server.tool()
    async def test_tool_with_progress(ctx: Context) -> str:
        """Report three steps."""
        for done in (0, 50, 100):
            await ctx.report_progress(done, 100)
        return "Done."

    @server.tool("test_input_required_result_tampered_state")
    @server.tool("test_input_required_result_request_state")
    def confirm(ctx: Context) -> str | InputRequiredResult:
        """Ask once, under a state."""
        if ctx.request_state == "asked":
            return "state-ok"
        form = {"type": "object", "properties": {"ok": {"type": "boolean"}}}
        question = ElicitRequest(params=ElicitRequestFormParams(message="Go on?", requested_schema=form))
        return InputRequiredResult(input_requests={"confirm": question}, request_state="asked")

    @server.resource("test://static-text", mime_type="text/plain")
    def static_text() -> str:
        """A few words."""
        return "Some words."


def reference_app(state_dir):
    reference = reference_module.Reference(extra_fixtures=True, state_dir=state_dir)
    add_core_fixtures(reference.server)
    return reference.app()


def findings(core_suite, url, version, folder):
    """The status of each check of each scenario."""
    command = [core_suite, "server", "--url", url, "--suite", "all", "--spec-version", version, "-o", folder]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    found = {
        (re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.*", report.parent.name)[1], check["id"], check["status"])
        for report in folder.glob("*/checks.json")
        for check in json.loads(report.read_bytes())
    }
    assert found, run.stdout + run.stderr
    return found


def having(found, *statuses):
    return {(scenario, check) for scenario, check, status in found if status in statuses}


@pytest.mark.parametrize("version", MUST_PASS)
def test_the_extension_adds_no_finding(core_suite, version, tmp_path, monkeypatch):
    extended = reference_app(tmp_path / "state")
    # The same tools on a stock server: the extension goes to one that nobody serves.
    monkeypatch.setattr(reference_module, "Files", lambda server, **settings: Files(MCPServer("idle"), **settings))
    stock = reference_app(tmp_path / "idle")

    with in_thread(extended) as extended_url, in_thread(stock) as stock_url, ThreadPoolExecutor() as pool:
        assert ["echo_file_by_link" in listing(url) for url in (extended_url, stock_url)] == [True, False]
        running = pool.submit(findings, core_suite, stock_url, version, tmp_path / "stock")
        ours, theirs = findings(core_suite, extended_url, version, tmp_path / "extended"), running.result()

    assert having(ours, "FAILURE") <= having(theirs, "FAILURE")
    assert having(ours, "WARNING") <= having(theirs, "WARNING", "FAILURE")
    assert having(ours, "SUCCESS") >= having(theirs, "SUCCESS")
    passed = {scenario for scenario, _ in having(ours, "SUCCESS")}
    failed = {scenario for scenario, _ in having(ours, "FAILURE")}
    assert passed - failed >= MUST_PASS[version]
    assert "tools-call-image" in failed  # for want of its fixture, which shows that failures are read
