"""`mcp-files check`, as it is typed."""

import asyncio
import json
import sys

import pytest
from click.testing import CliRunner

from mcp_files.cli import check_self, main
from mcp_files.cli.check_inputs import given_headers
from mcp_files.cli.check_reference import USUAL, reference_server
from mcp_files_conformance.model import MERGED
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.server.proxy import DEFECTS, Defect


def check(*words, env=None):
    return CliRunner().invoke(main, ["check", *map(str, words)], env=env, catch_exceptions=False)


def test_a_defect_that_changes_nothing_fails_the_run(monkeypatch):
    all_cases()  # Fills the table.
    monkeypatch.setitem(DEFECTS, "repairs-state", Defect("repairs-state", "does nothing"))
    run = check("self", "--defects", "--dialect", MERGED, "--only", "server/altered-state")
    assert run.exit_code == 1
    assert f"NOT SHOWN {MERGED}/server/altered-state-is-refused" in run.stdout


def test_self_without_defects_checks_the_client_too():
    client_check = next(case for case in all_cases("client") if case.dialect == MERGED)
    run = check("self", "--only", client_check.id)
    assert (run.exit_code, f"{MERGED} client" in run.stdout) == (0, True)


def test_a_reference_that_does_not_start_says_why(monkeypatch):
    monkeypatch.setitem(USUAL.settings, "MAX_INLINE_BYTES", "plenty")
    run = check("self", "--only", "server/altered-state")
    assert run.exit_code == 2
    assert "did not start" in run.stderr


@pytest.mark.anyio
async def test_a_server_with_credentials_from_a_file_and_the_environment(tmp_path):
    async with reference_server() as setup:
        owner, other = setup.headers[0][1], setup.other_headers[0][1]
        (tmp_path / "headers").write_text(f"Authorization: {owner}\n")
        words = ["server", setup.url, "--ca-file", setup.ca_file, "--timeout", 60]
        reports = [
            word for kind in ("json", "junit", "html", "markdown") for word in (f"--{kind}", tmp_path / f"r.{kind}")
        ]
        environment = {"MCP_FILES_OTHER_HEADERS": f"Authorization: {other}"}
        run = await asyncio.to_thread(check, *words, "--header-file", tmp_path / "headers", *reports, env=environment)
        anonymous = await asyncio.to_thread(check, *words)
    assert run.exit_code == 0, run.stdout
    assert all(f"{dialect} server" in run.stdout for dialect in (MERGED, "sep-2631", "link"))
    statuses = {entry["id"]: entry["status"] for entry in json.loads((tmp_path / "r.json").read_text())}
    assert statuses[f"{MERGED}/server/other-principals-retry-is-refused"] == "SUCCESS"
    written = run.output + "".join(path.read_text() for path in tmp_path.glob("r.*"))
    assert not any(secret in written for secret in (owner.split()[1], other.split()[1], "/mcp/files/"))
    assert (anonymous.exit_code, "--header" in anonymous.stderr) == (2, True)


OWN_SERVER = """
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_files import File, Files

server = MCPServer("mailer")
Files(server)

@server.tool()
def send_mail(to: str, attachment: File) -> str:
    if "@" not in to:
        raise ToolError("not an address")
    open("sent", "a").write(to)
    return "Sent."

server.run()
"""


def test_a_real_tool_runs_only_once_it_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MCP_FILES_STATE_DIR", str(tmp_path))
    (tmp_path / "mailer.py").write_text(OWN_SERVER)
    command = ["--wait", 60, "--", sys.executable, "mailer.py"]
    unnamed = check("server", *command)
    assert "mcp-files check server --tool send_mail -- " in unnamed.stdout
    assert not (tmp_path / "sent").exists()
    refused = check("server", "--tool", "send_mail", *command)
    assert (refused.exit_code, "no call of send_mail succeeded" in refused.stderr) == (2, True)
    named = check("server", "--tool", "send_mail", "--arg", "to=me@example.invalid", *command)
    assert named.exit_code == 0, named.stdout
    assert "me@example.invalid" in (tmp_path / "sent").read_text()


def test_a_client(tmp_path):
    client_check = next(case for case in all_cases("client") if case.dialect == MERGED)
    run = check(
        "client", "--dialect", MERGED, "--only", client_check.id, "--timeout", 60, "--", *check_self.REFERENCE_CLIENT
    )
    assert (run.exit_code, "1 pass" in run.stdout) == (0, True)
    assert check("client", "--", tmp_path / "missing").exit_code == 2


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["localhost:8000/mcp"], "http://"),
        (["ftp://a.invalid/"], "must be http"),
        (["http://a.invalid:SECRET/"], "must be http"),
        (["http://me:SECRET@a.invalid/"], "--header"),
        (["http://a.invalid/", "SECRET"], "one URL"),
        (["http://a.invalid/", "--header", "Bearer SECRET"], "--header number 1"),
        (["http://a.invalid/", "--header", "A: SECRET\r\nB: b"], "printable"),
        (["http://a.invalid/", "--header", "Content-Length: 1"], "itself"),
        (["http://a.invalid/", "--arg", "name"], "NAME=VALUE"),
        (["http://a.invalid/", "--ca-file", __file__], "no certificate"),
        (["http://a.invalid/", "--header-file", sys.executable], "UTF-8"),
        (["http://a.invalid/", "--expected-failures", __file__], "test_check_command.py"),
    ],
)
def test_bad_usage_is_explained_without_repeating_a_secret(words, said):
    run = check("server", *words)
    assert (run.exit_code, said in run.stderr, "SECRET" in run.output) == (2, True, False)


def test_a_pattern_that_matches_nothing_is_no_success():
    run = check("self", "--only", "no-such-check")
    assert (run.exit_code, "--only" in run.stderr) == (2, True)


def test_header_files_as_editors_save_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADERS", "a: from the variable\nC: c")
    (tmp_path / "headers").write_bytes(b"\xef\xbb\xbf# Staging\r\nA:from the file  \r\n\r\nB : b: 2\r\n")
    headers = given_headers("--header", ["b: typed"], tmp_path / "headers", "HEADERS")
    assert headers == [("A", "from the file"), ("C", "c"), ("b", "typed")]
