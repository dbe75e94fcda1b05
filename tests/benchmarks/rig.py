"""Runs the sides of a comparison in turn, and gives the medians of what each measured."""

import asyncio
import json
import multiprocessing
import os
import shutil
import ssl
import statistics
import tempfile
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import psutil

from tests.benchmarks.servers import USAGE_PATH, Server, serve
from tests.serving import wait_for

MIB = 1024**2
QUICK_DIVISOR = 250
ZEROS = bytes(4 * MIB)

# Every process is forked from one that has done the imports, which would otherwise take longer than the work.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["tests.benchmarks.jobs", "jsonschema", "httpcore"])


@dataclass(frozen=True)
class Side:
    """A server, and a job for its client. The job is given a `Run`, then the options."""

    server: Server | None
    job: object
    options: dict = field(default_factory=dict)


@dataclass
class Run:
    """One job's view of its server, and its stopwatch."""

    directory: Path
    origin: str | None = None
    ca_file: Path | None = None
    figures: dict = field(default_factory=dict)

    @property
    def url(self):
        return f"{self.origin}/mcp"

    @property
    def ssl_context(self):
        return self.ca_file and ssl.create_default_context(cafile=self.ca_file)

    def usage(self):
        if self.origin is None:
            return {"cpu": 0, "memory": 0, "peak": 0}
        direct = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=self.ssl_context)
        with urllib.request.build_opener(*direct).open(self.origin + USAGE_PATH) as response:
            return json.load(response)

    @contextmanager
    def timed(self):
        before, cpu, start = self.usage(), time.process_time(), time.perf_counter()
        yield
        self.figures |= {"seconds": time.perf_counter() - start, "client_cpu": time.process_time() - cpu}
        after = self.usage()
        self.figures |= {"server_cpu": after["cpu"] - before["cpu"], "growth": after["peak"] - before["memory"]}


@dataclass
class Rig:
    directory: Path
    rounds: int
    quick: bool
    verbose: bool

    def scaled(self, amount):
        return max(2, amount // QUICK_DIVISOR) if self.quick else amount

    def file(self, size):
        """Random bytes, which nothing on the way can compress."""
        path = self.directory / f"sample-{size}.bin"
        if not path.exists():
            with path.open("wb") as file:
                for start in range(0, size, MIB):
                    file.write(os.urandom(min(MIB, size - start)))
        return path

    def alternate(self, sides):
        """Each side runs once a round, after a round that warms it up."""
        samples = {name: [] for name in sides}
        with ExitStack() as stack:
            running = {name: stack.enter_context(self._started(side)) for name, side in sides.items()}
            for number in range(self.rounds + (not self.quick)):
                for name in list(sides)[:: -1 if number % 2 else 1]:  # so that no side always follows the same one
                    samples[name].append(running[name]())
        return {name: self._medians(name, each[-self.rounds :]) for name, each in samples.items()}

    def afresh(self, side):
        """Each round has new processes, since a process's peak memory never falls."""
        samples = []
        for _ in range(self.rounds):
            with self._started(side) as once:
                samples.append(once())
        return self._medians(side.job.__name__, samples)

    def _medians(self, name, samples):
        result = SimpleNamespace(**{key: statistics.median(each[key] for each in samples) for key in samples[0]})
        if self.verbose:
            times = " ".join(f"{each['seconds']:.3f}" for each in samples)
            print(f"    {name}: {times} s; CPU {result.server_cpu:.3f} s server, {result.client_cpu:.3f} s client")
        return result

    @contextmanager
    def _started(self, side):
        with ExitStack() as stack:
            run = Run(Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.directory))))
            if side.server:
                stack.enter_context(_serving(side.server, run))
            client = stack.enter_context(ProcessPoolExecutor(1, processes))

            def once():
                if path := side.options.get("path"):
                    _warm_memory(run.directory, path.stat().st_size)
                figures = client.submit(_perform, side, run).result()
                self._settle(run.directory)
                return figures

            yield once

    def _settle(self, directory):
        """What one side wrote must not reach the disk in another's time."""
        for path in directory.glob("files/*"):
            path.unlink()
        shutil.rmtree(directory / "client", ignore_errors=True)
        if not self.quick:
            os.sync()


def _warm_memory(directory, size):
    """Fill and free the page cache that a transfer will need, so that every side finds it in the same state.

    A virtual machine may hand its free blocks of 2 MiB back to the host, and they are then ten times slower to fill.
    That hits a side at random, and spares one whose writes are small enough for the fragments that remain.
    """
    with tempfile.TemporaryFile(dir=directory) as file:
        for _ in range(size * 5 // 4 // len(ZEROS)):
            file.write(ZEROS)


@contextmanager
def _serving(server, run):
    def answers():
        assert process.is_alive(), "the server stopped"
        with suppress(OSError):
            return run.usage()

    receiver, sender = processes.Pipe(duplex=False)
    process = processes.Process(target=serve, args=(server, run.directory, dict(os.environ), sender))
    process.start()
    sender.close()
    try:
        run.origin, run.ca_file = receiver.recv()
        wait_for(answers)
        yield
    finally:
        _stop(process)


def _stop(process):
    """Granian can miss the signal, and a worker that outlived it would hold our output open for ever."""
    workers = psutil.Process(process.pid).children(recursive=True) if process.is_alive() else []
    process.terminate()
    process.join(10)
    for each in (process, *workers):
        with suppress(psutil.NoSuchProcess):
            each.kill()


def _perform(side, run):
    asyncio.run(side.job(run, **side.options))
    return run.figures
