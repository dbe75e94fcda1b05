import subprocess
import sys

import pytest

from mcp_files.cli import COMMANDS


def run(*words):
    command = [sys.executable, "-X", "importtime", "-m", "mcp_files", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=["root", *COMMANDS])
def test_help_appears_without_loading_the_sdk(command):
    shown = run(*command, "--help")
    assert (shown.returncode, shown.stdout.startswith("Usage:")) == (0, True)
    assert "mcp_types" not in shown.stderr


def test_an_unknown_command_is_bad_usage():
    assert run("upload").returncode == 2
