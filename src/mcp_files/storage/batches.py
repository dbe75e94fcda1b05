"""For blocking jobs so short that the hop to a thread and back would cost more than the job."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
Job = Callable[[], Any]
Waiting = list[tuple[Job, asyncio.Future[Any]]]


class Batches:
    """One thread, to which the jobs that wait at the same time go together.

    `run_all` gives a batch's results. If it raises, each job is run again alone, so that only those at fault fail.
    """

    def __init__(self, name: str, run_all: Callable[[list[Job]], list[Any]]) -> None:
        self._thread = ThreadPoolExecutor(1, name)
        self._run_all = run_all
        self._waiting: dict[asyncio.AbstractEventLoop, Waiting] = {}
        """A loop is listed for as long as a batch of its own is under way or about to be."""

    def submit(self, job: Callable[[], T]) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        if loop not in self._waiting:
            loop.call_soon(self._start, loop)  # so that the rest of this turn's jobs can join
        outcome = loop.create_future()
        self._waiting.setdefault(loop, []).append((job, outcome))
        return outcome

    def _start(self, loop: asyncio.AbstractEventLoop) -> None:
        if batch := [(job, outcome) for job, outcome in self._waiting.pop(loop) if not outcome.cancelled()]:
            jobs = [job for job, _ in batch]
            self._thread.submit(lambda: loop.call_soon_threadsafe(self._settle, loop, batch, self._run(jobs)))
            self._waiting[loop] = []

    def _run(self, jobs: list[Job]) -> list[Any]:
        try:
            return self._run_all(jobs)
        except Exception as error:
            return [error] if len(jobs) == 1 else [self._run([job])[0] for job in jobs]

    def _settle(self, loop: asyncio.AbstractEventLoop, batch: Waiting, results: list[Any]) -> None:
        for (_, outcome), result in zip(batch, results, strict=True):
            if not outcome.cancelled():
                (outcome.set_exception if isinstance(result, Exception) else outcome.set_result)(result)
        self._start(loop)
