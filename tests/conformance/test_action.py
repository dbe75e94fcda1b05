"""The composite action's last step, run as the runner would run it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

FOLDER = Path(__file__).parents[2] / "conformance"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_bytes())
ONE_CHECK = {"dialect": "sep-2631\n", "only": "markers-sit-on-uri-strings"}


@pytest.fixture
def run_action(tmp_path):
    (tmp_path / "mcp-files").symlink_to(sys.prefix)  # In place of the step that installs.

    def run(**given):
        inputs = {name: each.get("default", "") for name, each in ACTION["inputs"].items()} | given
        environment = os.environ | {
            "MCP_FILES_ACTION_INPUTS": json.dumps(inputs),
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_ACTION_PATH": str(FOLDER),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        }
        script = ACTION["runs"]["steps"][-1]["run"]
        return subprocess.run(["bash", "-ec", script], env=environment, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_no_script_has_an_expression_in_it():
    assert not [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]


def test_a_server_with_a_credential_is_checked(run_action, serve, tmp_path):
    served = serve("--principals", "2")
    header = f"Authorization: Bearer {served.tokens[0]}"
    ran = run_action(url=served.url, headers=header, strict="True", tool="describe_file\r\n\r\necho_file", **ONE_CHECK)
    assert ran.returncode == 0, ran.stdout
    assert ran.stdout.startswith("::stop-commands::")
    assert "**Passed.**" in (tmp_path / "summary.md").read_text()
    reports = {path.name: path.read_text() for path in (tmp_path / "mcp-files-reports").iterdir()}
    assert set(reports) == {"checks.json", "junit.xml", "report.html"}
    assert served.tokens[0] not in ran.stdout + "".join(reports.values())


def test_inputs_reach_no_shell(run_action, tmp_path):
    hostile = "$(touch a) `touch a` ; touch a"
    ran = run_action(command=f"{shlex.quote(sys.executable)} -c pass {hostile}", tool=hostile, only="--help")
    assert (ran.returncode, "no MCP server" in ran.stdout) == (2, True)
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "`url` or its `command`"),
        ({"mode": "client", "url": "http://127.0.0.1:1/mcp"}, "a client's `command`"),
        ({"mode": "self"}, "`mode` must be"),
        ({"command": "true", "strict": "yes"}, "`strict` must be"),
        ({"command": "'open"}, "No closing quotation"),
    ],
)
def test_bad_inputs_are_named(run_action, inputs, message):
    ran = run_action(**inputs)
    assert (ran.returncode, message in ran.stdout) == (2, True)
