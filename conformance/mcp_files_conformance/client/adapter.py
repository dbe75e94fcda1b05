"""Runs the adapter that wraps the client under test, and feeds it one case at a time.

The adapter POSTs to the feed's URL: each request's body reports on the last case, and its response is the next case.
An adapter that exits or hangs is replaced, so one case's accident never reaches another.
"""

import asyncio
import json
import os
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from uuid import uuid4

import anyio

from ..listen import Request, Response, listen
from ..model import Json
from ..wire import MODERN

SCENARIO = "mcp-files-cases"
MAX_KEPT_OUTPUT = 256 * 1024
MAX_REPORT_BYTES = 1024 * 1024
MAX_LOSSES = 4
EXIT_SECONDS = 5


class AdapterError(Exception):
    """The adapter does not meet its contract, so nothing can be said about the client."""


class Ending(StrEnum):
    """How a case ended, in the adapter's words."""

    COMPLETED = "completed"
    FAILED = "failed"
    NOT_RUN = "not-run"
    UNKNOWN = "unknown"
    UNSUPPORTED = "unsupported"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Report:
    ending: Ending
    message: str = ""
    output: str = ""
    """What the adapter printed meanwhile."""

    def __str__(self) -> str:
        return f"{self.ending}: {self.message[:500]}" if self.message else self.ending


@dataclass
class _Poll:
    """The adapter's request for a case, which carries its report on the one before."""

    body: bytes
    answer: asyncio.Future[Json | None] = field(default_factory=asyncio.Future)


class _Process:
    """One life of the adapter."""

    def __init__(self, child: asyncio.subprocess.Process, path: str) -> None:
        self.path = path
        self.polls: asyncio.Queue[_Poll | None] = asyncio.Queue()
        self._child = child
        self._output = bytearray()
        self._watcher = asyncio.create_task(self._watch())

    async def next_poll(self, seconds: float, awaited: str) -> _Poll:
        try:
            poll = await asyncio.wait_for(self.polls.get(), seconds)
        except TimeoutError:
            raise AdapterError(f"the adapter did not {awaited} within {seconds:g} s{self._last_words()}") from None
        if poll is None:
            status = self._child.returncode
            raise AdapterError(f"the adapter exited with status {status} and did not {awaited}{self._last_words()}")
        return poll

    def take_output(self) -> str:
        output = self._output.decode(errors="replace")
        self._output.clear()
        return output

    async def end(self, grace: float = 0) -> None:
        """Also runs when the case is cancelled, as on a flood or Ctrl-C, and must leave no process even then."""
        try:
            await asyncio.wait([self._watcher], timeout=grace)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)  # The whole group: a wrapper script may have children.
            with anyio.CancelScope(shield=True):
                await asyncio.wait([self._watcher], timeout=EXIT_SECONDS)
            self._watcher.cancel()

    async def _watch(self) -> None:
        assert self._child.stdout
        while data := await self._child.stdout.read(MAX_KEPT_OUTPUT):
            self._output += data
            del self._output[:-MAX_KEPT_OUTPUT]
        await self._child.wait()
        self.polls.put_nowait(None)

    def _last_words(self) -> str:
        output = self.take_output().strip()[-800:]
        return f". It printed:\n{output}" if output else ""


class Adapter:
    def __init__(self, command: Sequence[str], context: Json, timeout: float) -> None:
        self._command = command
        self._context = {"name": SCENARIO, **context}
        self._timeout = timeout
        self._feed = ""
        self._process: _Process | None = None
        self._waiting: _Poll | None = None
        self._losses = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with listen(self._on_poll) as feed:
            self._feed = feed.origin
            try:
                yield
            finally:
                if self._waiting and not self._waiting.answer.done():
                    self._waiting.answer.set_result(None)
                await self._end(grace=EXIT_SECONDS)

    async def perform(self, case: Json) -> Report:
        """Hand over one case and wait for its report. A lost adapter is reported as a crash."""
        process, waiting = await self._ready()
        self._waiting = None
        waiting.answer.set_result(case)
        try:
            self._waiting = await process.next_poll(self._timeout, "report on the case")
        except AdapterError as error:
            return Report(Ending.CRASHED, str(error))
        finally:
            if not self._waiting:
                self._losses += 1
                await self._end()
        return _read_report(self._waiting.body, process.take_output())

    async def _ready(self) -> tuple[_Process, _Poll]:
        if self._process and self._waiting:
            return self._process, self._waiting
        if self._losses >= MAX_LOSSES:
            raise AdapterError(f"not tried: the adapter has already exited, hung or flooded {MAX_LOSSES} times")
        self._process = process = await self._spawn()
        try:
            self._waiting = await process.next_poll(self._timeout, "POST to the URL in its last argument")
        except AdapterError:
            self._losses += 1
            await self._end()
            raise
        return process, self._waiting

    async def _spawn(self) -> _Process:
        path = f"/cases/{uuid4().hex}"
        environment = {
            "MCP_CONFORMANCE_SCENARIO": SCENARIO,
            "MCP_CONFORMANCE_PROTOCOL_VERSION": MODERN,
            "MCP_CONFORMANCE_CONTEXT": json.dumps(self._context),
        }
        try:
            child = await asyncio.create_subprocess_exec(
                *self._command,
                self._feed + path,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                env=os.environ | environment,
                start_new_session=True,
            )
        except OSError as error:
            raise AdapterError(f"cannot start {self._command[0]}: {error.strerror}") from None
        return _Process(child, path)

    async def _end(self, grace: float = 0) -> None:
        if process := self._process:
            self._process = None
            await process.end(grace)

    async def _on_poll(self, request: Request) -> Response:
        poll = _Poll(await request.body(MAX_REPORT_BYTES))
        process = self._process
        if not process or (request.method, request.path) != ("POST", process.path):
            return Response(404)
        process.polls.put_nowait(poll)
        case = await poll.answer
        if case is None:
            return Response(204)
        return Response(200, [("Content-Type", "application/json")], json.dumps(case).encode())


def _read_report(body: bytes, output: str) -> Report:
    try:
        report = json.loads(body)
        return Report(Ending(report["outcome"]), str(report.get("message") or ""), output)
    except (ValueError, LookupError, TypeError, RecursionError):
        return Report(Ending.CRASHED, f"the report is not JSON with an `outcome` of {', '.join(Ending)}")
