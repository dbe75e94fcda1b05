"""Each attempt at a transfer is plain blocking code in a worker thread.

Disk, hashing and TLS thus stay off the event loop, at the cost of one hop for a file instead of one for a chunk.
"""

import threading
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import TypeVar

import anyio
import anyio.to_thread
from anyio.lowlevel import RunVar

from mcp_files.client.errors import Failure

CHUNK_SIZE = 1024**2
MAX_THREADS = 64
FILES_AT_ONCE = 4
CLEAN_UP_SECONDS = 1

T = TypeVar("T")

_cancelled: ContextVar[threading.Event] = ContextVar("cancelled")
# Transfers are long. On anyio's shared limiter they would starve the host's other threads.
_limiter: RunVar[anyio.CapacityLimiter] = RunVar("limiter")


async def in_thread(work: Callable[[], T]) -> T:
    """Run `work`, which learns of a cancellation from `check_cancelled`."""
    cancelled, running = threading.Event(), threading.Lock()

    def run() -> T:
        _cancelled.set(cancelled)
        with running:
            return work()

    if (limiter := _limiter.get(None)) is None:
        _limiter.set(limiter := anyio.CapacityLimiter(MAX_THREADS))
    try:
        return await anyio.to_thread.run_sync(run, abandon_on_cancel=True, limiter=limiter)
    except Failure as failure:
        failure.__context__ = None  # an HTTP library's error can quote the request or the response
        raise
    finally:
        cancelled.set()
        if running.locked():  # give it time to close and remove what it made, unless it hangs in a system call
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(running.acquire, True, CLEAN_UP_SECONDS)


def in_transfer() -> bool:
    return _cancelled.get(None) is not None


def check_cancelled() -> None:
    if _cancelled.get().is_set():
        raise Failure("the transfer was cancelled")


async def run_all(jobs: Sequence[Callable[[], Awaitable[None]]]) -> None:
    """Run a few at a time. The first error stops the others, and is raised bare."""
    if len(jobs) < 2:  # the usual case needs no task group
        for job in jobs:
            await job()
        return
    waiting = iter(jobs)
    errors: list[Exception] = []

    async def work() -> None:
        try:
            for job in waiting:
                await job()
        except Exception as error:
            errors.append(error)
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for _ in jobs[1:FILES_AT_ONCE]:
            group.start_soon(work)
        await work()
    if errors:
        raise errors[0]
