"""Starts the reference server for `check self`, in one configuration or another."""

import asyncio
import gc
import json
import multiprocessing
import os
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp_files_conformance.model import MERGED, CannotRun
from mcp_files_conformance.server.setup import Setup

from . import main

STARTUP_SECONDS = 120
ANSWER_SECONDS = 30
EXIT_SECONDS = 5
POLL_SECONDS = 0.03

# Importing the SDK costs more than most servers here ever do, so they are forked from one process that has done it.
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "mcp_files.cli.hosting", "mcp_files.reference.server"])


@dataclass(frozen=True)
class Configuration:
    settings: Mapping[str, object] = field(default_factory=dict)
    """The `MCP_FILES_*` variables, without that prefix."""
    stdio: bool = False


USUAL = Configuration({"CORS_ORIGINS": "*"})


@asynccontextmanager
async def reference_server(draft: str = MERGED, configuration: Configuration = USUAL) -> AsyncIterator[Setup]:
    """Start the reference in a process and a folder of its own, with two principals and all its fixtures."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MCP_FILES_")}
    environment |= {f"MCP_FILES_{name}": str(value) for name, value in configuration.settings.items()}
    with TemporaryDirectory(prefix="mcp-files-self-") as folder:
        words = ["serve", "--dialect", draft, "--extra-fixtures", "--state-dir", str(Path(folder, "state"))]
        if configuration.stdio:
            command = [sys.executable, "-m", "mcp_files", *words, "--stdio"]
            yield Setup(command=command, environment=environment, wait=STARTUP_SECONDS, timeout=ANSWER_SECONDS)
            return
        ready_file, log = Path(folder, "ready.json"), Path(folder, "log")
        words += ["--port", "0", "--tls", "--principals", "2", "--ready-file", str(ready_file)]
        await asyncio.to_thread(log.touch)
        process = _forks.Process(target=_run_command, args=(words, environment, log), daemon=True)
        await asyncio.to_thread(process.start)
        try:
            ready = await _await_ready(process, ready_file, log)
            owner, other = ([("Authorization", f"Bearer {token}")] for token in ready["tokens"])
            lifetime = configuration.settings.get("STATE_LIFETIME")
            yield Setup(
                url=ready["url"],
                ca_file=Path(ready["caFile"]),
                headers=owner,
                other_headers=other,
                state_lifetime=float(str(lifetime)) if lifetime else None,
                timeout=ANSWER_SECONDS,
            )
        finally:
            await _stop(process)


def _run_command(words: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
    """`mcp-files` with these words, in a fork."""
    gc.freeze()  # Or else the collector touches, and so copies, every page that the fork shares.
    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    main(words)


async def _await_ready(process: BaseProcess, ready_file: Path, log: Path) -> Any:
    deadline = time.monotonic() + STARTUP_SECONDS
    while process.is_alive() and time.monotonic() < deadline:
        with suppress(FileNotFoundError):
            return json.loads(await asyncio.to_thread(ready_file.read_bytes))
        await asyncio.sleep(POLL_SECONDS)
    said = await asyncio.to_thread(log.read_text, errors="replace")
    raise CannotRun(f"the reference server did not start:\n{said[-2000:]}")


async def _stop(process: BaseProcess) -> None:
    for signal in (process.terminate, process.kill):
        signal()
        deadline = time.monotonic() + EXIT_SECONDS
        while process.is_alive() and time.monotonic() < deadline:  # noqa: ASYNC110 (a fork has nothing to await)
            await asyncio.sleep(POLL_SECONDS)
