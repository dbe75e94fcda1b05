"""Runs the suite on the reference. No one configuration meets every rule, so it is started in several."""

import asyncio
import sys
from collections.abc import Callable, Collection, Coroutine, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

import click

from mcp_files_conformance.client import check_client
from mcp_files_conformance.judge import Proof
from mcp_files_conformance.model import EARLIER, LINK, MERGED, SEP, Case, Check, Outcome, Result
from mcp_files_conformance.registry import all_cases, is_selected
from mcp_files_conformance.reports import one_line
from mcp_files_conformance.reports.report import WORST_FIRST, message_of
from mcp_files_conformance.server.runner import prove, run_cases, server_cases
from mcp_files_conformance.server.subject import Server

from .check_reference import USUAL, Configuration, reference_server

REFERENCE_CLIENT = (sys.executable, "-m", "mcp_files.reference.client")
CLIENT_SECONDS = 60
UNJUDGED = (Outcome.NOT_APPLICABLE, Outcome.COULD_NOT_TEST)
LINK_GROUPS = (LINK, "link-reference")
SHORT_LIFETIMES = (3, 15)
"""The second is for a machine so busy that something expired before a check was ready for it."""
WITHOUT_UPLOADS = (Configuration(stdio=True), Configuration({"UPLOAD": "false", "MAX_INLINE_BYTES": 0}))


def short_lived(seconds: int, *, for_links: bool) -> Configuration:
    """The other kind of target in every respect, and all that it issues expires within twice these seconds."""
    targets = {"CREDENTIALS": "include", "FORM": "true", "TARGET": "path", "MAX_INLINE_BYTES": 0}
    download = seconds if for_links else 2 * seconds  # A link's state lasts twice as long as a download.
    lifetimes = {"TARGET_LIFETIME": seconds, "DOWNLOAD_LIFETIME": download, "STATE_LIFETIME": 2 * seconds}
    return Configuration({**targets, **lifetimes})


@dataclass
class _SelfCheck:
    defects: bool
    on_result: Callable[[Result], object]
    results: dict[str, Result] = field(default_factory=dict)
    proofs: dict[str, Proof] = field(default_factory=dict)

    async def check_server(self, draft: str, cases: Sequence[Case]) -> None:
        """What the usual configuration gives no occasion for is tried on the others."""
        await self._run(draft, USUAL, cases)
        left = self._having(UNJUDGED, cases)
        await _together(
            self._run_short_lived(draft, [case for case in left if case.dialect not in LINK_GROUPS], for_links=False),
            self._run_short_lived(draft, [case for case in left if case.dialect in LINK_GROUPS], for_links=True),
            self._run_without_uploads(draft, left),
        )

    async def _run_short_lived(self, draft: str, cases: Sequence[Case], *, for_links: bool) -> None:
        for seconds in SHORT_LIFETIMES:
            await self._run(draft, short_lived(seconds, for_links=for_links), cases)
            cases = self._having([Outcome.COULD_NOT_TEST], cases) + [case for case in cases if self._is_unproven(case)]

    async def _run_without_uploads(self, draft: str, cases: Sequence[Case]) -> None:
        for configuration in WITHOUT_UPLOADS:
            await self._run(draft, configuration, self._having([Outcome.NOT_APPLICABLE], cases))

    def _having(self, outcomes: Collection[Outcome], cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if self.results[case.id].outcome in outcomes]

    def _is_unproven(self, case: Case) -> bool:
        return case.id in self.proofs and self.proofs[case.id].altered.outcome is Outcome.COULD_NOT_TEST

    async def check_client(self, dialects: Collection[str], only: Collection[str]) -> None:
        wanted = {case.dialect for case in all_cases("client") if is_selected(case, only)}.intersection(dialects)
        if wanted:
            on_proof = self._keep_proof if self.defects else None
            await check_client(
                REFERENCE_CLIENT, wanted, only=only, on_result=self._keep, on_proof=on_proof, patience=CLIENT_SECONDS
            )

    async def _run(self, draft: str, configuration: Configuration, cases: Sequence[Case]) -> None:
        if not cases:
            return
        async with reference_server(draft, configuration) as setup:
            async with aclosing(Server(setup)) as server:
                results = await run_cases(server, cases, self._keep)
            if self.defects:
                kept = [each for each in results if each is self.results[each.case.id] and each.outcome not in UNJUDGED]
                for proof in await prove(setup, kept):
                    self._keep_proof(proof)

    def _keep_proof(self, proof: Proof) -> None:
        self.proofs[proof.case.id] = proof

    def _keep(self, result: Result) -> None:
        """A verdict counts for more than none, and of two verdicts the worse."""
        earlier = self.results.get(result.case.id)
        if result.outcome not in UNJUDGED and (earlier is None or earlier.outcome in UNJUDGED):
            self.on_result(result)
        self.results[result.case.id] = min(
            filter(None, [result, earlier]),
            key=lambda each: (each.outcome in UNJUDGED, WORST_FIRST.index(each.outcome)),
        )


async def _together(*jobs: Coroutine[Any, Any, None]) -> None:
    """Let every job end, and so stop its servers, before the first failure is raised."""
    for outcome in await asyncio.gather(*jobs, return_exceptions=True):
        if outcome is not None:
            raise outcome


async def check_self(
    dialects: Collection[str], only: Collection[str], defects: bool, on_result: Callable[[Result], object]
) -> tuple[list[Result], list[Proof]]:
    """The results in the suite's order and, if asked for, a proof for each."""
    run = _SelfCheck(defects, on_result)
    groups = [*dialects, *(LINK_GROUPS if LINK in dialects else ())]
    cases = server_cases(groups, only)
    await _together(
        # An adapter is dear to start and takes one case at a time. These two have about as much to do.
        run.check_client({MERGED}.intersection(dialects), only),
        run.check_client({SEP, EARLIER}.intersection(dialects), only),
        run.check_server(MERGED, [case for case in cases if case.dialect != EARLIER]),
        run.check_server(EARLIER, [case for case in cases if case.dialect == EARLIER]),
    )
    results = [run.results[case.id] for case in all_cases() if case.id in run.results]
    results.sort(key=lambda each: (each.case.role == "client", groups.index(each.case.dialect)))
    return results, [run.proofs.get(each.case.id) or Proof(each.case, each, each) for each in results if defects]


def print_proofs(proofs: Sequence[Proof]) -> bool:
    """Say which defect turned each check red, and return whether all did."""
    click.echo()
    for proof in sorted(proofs, key=lambda each: not each.holds):
        before, after = (each.reading or each.outcome for each in (proof.baseline, proof.altered))
        line = f"{proof.case.id}: {before}, and under {proof.defect}: {after}"
        click.echo(line if proof.holds else f"NOT SHOWN {line} {one_line(message_of(proof.altered))}")
    for noun, verb, is_check in [
        ("checks", "turn red under their defect", True),
        ("probes", "give two answers", False),
    ]:
        kind = [proof for proof in proofs if isinstance(proof.case, Check) is is_check]
        click.echo(f"{sum(proof.holds for proof in kind)} of {len(kind)} {noun} {verb}")
    return all(proof.holds for proof in proofs)
