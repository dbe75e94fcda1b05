"""Turns the inputs of `action.yml` into a run of `mcp-files check`."""

import json
import os
import secrets
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

OPTIONS = ("dialect", "tool", "arg", "host", "ca-file", "allow", "wait", "lifetime", "only", "expected-failures")
REPORTS = {"json": "checks.json", "junit": "junit.xml", "html": "report.html"}


def arguments_for(inputs: dict[str, str], summary: Path) -> list[str]:
    mode, url, command = (inputs.get(name, "").strip() for name in ("mode", "url", "command"))
    strict = inputs["strict"].strip().lower()
    if mode not in ("server", "client"):
        raise ValueError("`mode` must be server or client")
    if bool(url) == bool(command) or (url and mode == "client"):
        raise ValueError("give a server's `url` or its `command`, or a client's `command`")
    if strict not in ("true", "false", ""):
        raise ValueError("`strict` must be true or false")

    arguments = [mode, f"--markdown={summary}", *(["--strict"] if strict == "true" else [])]
    arguments += [f"--{option}={Path(inputs['reports'], name)}" for option, name in REPORTS.items()]
    for option in OPTIONS:
        arguments += [f"--{option}={line.strip()}" for line in inputs.get(option, "").splitlines() if line.strip()]
    return [*arguments, "--", *([url] if url else shlex.split(command))]


def main(summary: Path) -> int:
    inputs = json.loads(os.environ.pop("MCP_FILES_ACTION_INPUTS"))
    try:
        arguments = arguments_for(inputs, summary)
    except ValueError as error:
        print(f"::error::Bad inputs: {error}")
        return 2
    for name in ("headers", "other-headers"):  # Kept off the command line, which other processes can read.
        if inputs.get(name):
            os.environ[f"MCP_FILES_{name.upper().replace('-', '_')}"] = inputs[name]

    # The output quotes the peer, which must not be able to give the runner commands.
    pause = secrets.token_hex(16)
    print(f"::stop-commands::{pause}", flush=True)
    status = subprocess.call([sys.executable, "-P", "-m", "mcp_files", "check", *arguments], stderr=subprocess.STDOUT)
    print(f"\n::{pause}::")
    if summary.exists():
        with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("ab") as job_summary:
            job_summary.write(summary.read_bytes())
    return status


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch, "summary.md")))
