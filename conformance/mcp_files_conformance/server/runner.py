"""Runs the server checks and probes, several at a time."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from ..judge import Proof, judge
from ..model import CannotRun, Case, Check, Outcome, Result
from ..registry import all_cases, is_selected
from .detect import Survey, survey
from .expectations import is_refusal
from .proxy import DEFECTS, with_defect
from .setup import Setup
from .subject import CASES_AT_ONCE, Server

OnResult = Callable[[Result], object]


@dataclass(frozen=True)
class Findings:
    survey: Survey
    results: list[Result]
    candidates: list[str]
    """The file tools that `--tool` could name, if no tool could be called."""
    unwilling: list[str]
    """The named tools that refused calls and completed none, which left their checks untested."""


def server_cases(groups: Collection[str], only: Collection[str] = ()) -> list[Case]:
    return [case for case in all_cases("server") if case.dialect in groups and is_selected(case, only)]


async def run_cases(server: Server, cases: Sequence[Case], on_result: OnResult | None = None) -> list[Result]:
    """The results, in the order of the cases."""
    results: dict[str, Result] = {}

    async def run(case: Case) -> None:
        async with server.run.slots:
            results[case.id] = await judge(case, server.speaking(case.dialect), server.setup.secrets)
        if on_result:
            on_result(results[case.id])

    last = [case for case in cases if isinstance(case, Check) and case.last]
    await asyncio.gather(*(run(case) for case in cases if case not in last))
    await asyncio.gather(*map(run, last))
    return [results[case.id] for case in cases]


async def check_server(
    subject: Setup | Server,
    dialects: Collection[str] = (),
    *,
    hosts: Collection[str] = (),
    only: Collection[str] = (),
    on_result: OnResult | None = None,
) -> Findings:
    """Check the given dialects, or those that the server speaks, and the needs of the given hosts."""
    async with aclosing(subject if isinstance(subject, Server) else Server(subject)) as server:
        found = await survey(server)
        listed = [tool.name for tool in found.tools]
        if missing := [name for name in server.setup.tools if name not in listed]:
            raise CannotRun(f"the server lists no tool {missing[0]}; it has: {', '.join(listed[:30]) or 'none'}")
        if not (dialects or found.dialects or hosts):
            raise CannotRun("the server shows no sign of any dialect of file transfer; --dialect checks one anyway")
        cases = server_cases([*(dialects or found.dialects), *hosts], only)
        results = await run_cases(server, cases, on_result)
        candidates = [] if server.permitted(found.tools) else [tool.name for tool in found.tools if tool.files]
        untested = any(result.outcome is Outcome.COULD_NOT_TEST for result in results)
        unwilling = [name for name in server.setup.tools if untested and _only_refused(server, name)]
        return Findings(found, results, candidates, unwilling)


def _only_refused(server: Server, tool: str) -> bool:
    replies = [heard.reply for heard in server.run.heard if heard.request["params"].get("name") == tool]
    return any(map(is_refusal, replies)) and not any(reply.succeeded for reply in replies)


async def prove(setup: Setup, baselines: Sequence[Result]) -> list[Proof]:
    """Run each case again, behind a proxy with the defect or variant that it names."""
    slots = asyncio.Semaphore(CASES_AT_ONCE)

    async def run(defect: str) -> list[Proof]:
        mine = [baseline for baseline in baselines if baseline.case.defect == defect]
        async with slots, aclosing(with_defect(setup, DEFECTS[defect])) as server:
            altered = await run_cases(server, [baseline.case for baseline in mine])
        return [Proof(baseline.case, baseline, result) for baseline, result in zip(mine, altered, strict=True)]

    defects = dict.fromkeys(baseline.case.defect for baseline in baselines)
    return [proof for proofs in await asyncio.gather(*map(run, defects)) for proof in proofs]
