"""Vets the adapter, then runs the client checks and probes through it."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory

import anyio

from ..judge import Proof, judge
from ..listen import Authority
from ..model import Case, CouldNotTest, NotApplicable, Outcome, Result, Violation
from ..registry import all_cases, is_selected
from ..reports.text import printable
from ..transcript import Redactor, record
from . import defects  # noqa: F401  (importing it fills DEFECTS)
from .adapter import Adapter, AdapterError, Ending
from .proxy import DEFECTS, SOUND, Defect
from .scene import play
from .script import DOWNLOAD, INLINE, SIGNATURE, UPLOAD, Script
from .stage import Stage
from .wording import WORDINGS

PATIENCE = 20.0
"""Seconds that the adapter gets to start, and for each case."""
CONTRACT = "See notes/client-adapter.md for what an adapter must do."
TOOL_ERROR = Script(label="a call that ends in a tool error", result={"isError": True})

StageMaker = Callable[[str, Defect], Stage]


async def check_client(
    command: Sequence[str],
    dialects: Collection[str] = (),
    *,
    only: Collection[str] = (),
    on_result: Callable[[Result], object] = lambda result: None,
    on_proof: Callable[[Proof], object] | None = None,
    patience: float = PATIENCE,
) -> list[Result]:
    """Judge the client behind the adapter `command` in these dialects, or else in all that it supports.

    With `on_proof`, each case also runs behind its own defect.
    Raises `AdapterError` if the adapter does not meet its contract.
    """
    results = []
    async with _theatre(command, patience) as new_stage:
        stages = await _vetted_stages(new_stage, dialects)
        for case in _selected(stages, only):
            results.append(await _judge(case, stages[case.dialect]))
            on_result(results[-1])
            if on_proof:
                on_proof(Proof(case, results[-1], await _judge(case, new_stage(case.dialect, DEFECTS[case.defect]))))
    return results


@asynccontextmanager
async def _theatre(command: Sequence[str], patience: float) -> AsyncIterator[StageMaker]:
    authority = Authority()
    tls = authority.server_context()
    with TemporaryDirectory(prefix="mcp-files-client-") as folder:
        ca_file = anyio.Path(folder, "authority.pem")
        await ca_file.write_bytes(authority.pem)
        adapter = Adapter(command, {"caFile": str(ca_file)}, patience)
        async with adapter.running():
            yield lambda dialect, defect: Stage(
                dialect, partial(play, dialect=dialect, adapter=adapter, tls=tls, defect=defect)
            )


def _selected(stages: Collection[str], only: Collection[str]) -> Iterable[Case]:
    cases = [case for case in all_cases("client") if is_selected(case, only)]
    return [case for dialect in stages for case in cases if case.dialect == dialect]


async def _vetted_stages(new_stage: StageMaker, dialects: Collection[str]) -> dict[str, Stage]:
    stages = [new_stage(dialect, SOUND) for dialect in WORDINGS if dialect in dialects or not dialects]
    supported = {stage.dialect: stage for stage in stages if await _vet(stage)}
    if stages and not supported:
        raise AdapterError(f"The adapter supports no transfer in {' or '.join(stage.dialect for stage in stages)}.")
    return supported


async def _vet(stage: Stage) -> bool:
    """Whether the dialect is supported. If so, a plain transfer must work, and a failure must be called one."""
    problems = []
    for script in (UPLOAD, DOWNLOAD, INLINE):
        try:
            (await stage.play(script)).expect_success()
            break
        except (NotApplicable, Violation) as problem:
            if stage.judged[-1].report.ending is not Ending.UNSUPPORTED:
                problems.append(f"{script.label}: {problem}; the adapter reported {stage.judged[-1].report}")
        except AdapterError as error:
            raise AdapterError(f"{_printable(error)}\n{CONTRACT}") from None
    else:
        if not problems:
            return False
        listed = "".join(f"\n- {_printable(problem)}" for problem in problems)
        advice = "If the client does not speak it, report `unsupported` or choose with --dialect."
        raise AdapterError(f"No plain transfer worked in {stage.dialect}.{listed}\n{advice} {CONTRACT}")
    with suppress(NotApplicable):
        if (await stage.play(TOOL_ERROR)).completed:
            raise AdapterError(f"The adapter reported `completed` for {TOOL_ERROR.label}. {CONTRACT}")
    return True


def _printable(problem: object) -> str:
    return printable(Redactor([]).text(str(problem)))


async def _judge(case: Case, stage: Stage) -> Result:
    """Only a violation that was seen stands in spite of a crash. Anything else is then a harness error."""
    trouble: list[AdapterError] = []
    stage.judged.clear()
    stage.shown = None

    async def run(stage: Stage) -> str | None:
        try:
            reading = await case.run(stage)
            for judged in stage.judged:
                judged.require_sound()
            return reading
        except AdapterError as error:
            trouble.append(error)
            raise CouldNotTest(str(error)) from None
        finally:
            record(*stage.shown.traffic if stage.shown else [])

    result = await judge(replace(case, run=run), stage, [SIGNATURE])  # type: ignore[arg-type]
    return replace(result, case=case, outcome=Outcome.HARNESS_ERROR if trouble else result.outcome)
