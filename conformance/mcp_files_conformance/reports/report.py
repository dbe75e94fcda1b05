"""A run's results, and the verdict on them. Every format shows this one object."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cache, cached_property
from importlib.metadata import version
from typing import Self

from ..model import OTHER, REGISTERED, Case, Check, Outcome, Probe, Result
from ..spec import Requirement, requirement, requirements
from .baseline import Baseline

VERDICTS = {Outcome.PASS, Outcome.FAIL, Outcome.WARN}
SHORTFALLS = {Outcome.FAIL, Outcome.WARN, Outcome.COULD_NOT_TEST}
"""What `--strict` fails on, and so what a baseline may excuse. An error of the harness is never excused."""
HEADING_MARKS = re.compile(r"^\d+\. |`")

WORST_FIRST = (
    Outcome.FAIL,
    Outcome.HARNESS_ERROR,
    Outcome.WARN,
    Outcome.COULD_NOT_TEST,
    Outcome.PASS,
    Outcome.OBSERVED,
    Outcome.NOT_APPLICABLE,
)


@dataclass(frozen=True)
class Report:
    implementation: str
    """Its name and version, as it gave them."""
    results: Sequence[Result]
    baseline: Baseline = field(default_factory=Baseline)
    strict: bool = False
    partial: bool = False
    """Whether the user narrowed the run, so that the baseline may name checks that were left out."""
    finished: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def suite(self) -> str:
        return f"mcp-files {version('mcp-files')}"

    @property
    def judged(self) -> bool:
        """Whether any rule got a verdict. A run of probes alone needs an observation instead."""
        has_checks = any(isinstance(result.case, Check) for result in self.results)
        wanted = VERDICTS if has_checks else {Outcome.OBSERVED}
        return any(result.outcome in wanted for result in self.results)

    def is_excused(self, result: Result) -> bool:
        return result.outcome in SHORTFALLS and result in self.baseline

    def fails_run(self, result: Result) -> bool:
        if result.outcome is Outcome.HARNESS_ERROR:
            return True
        return result.outcome in (SHORTFALLS if self.strict else {Outcome.FAIL}) and not self.is_excused(result)

    @cached_property
    def stale_entries(self) -> dict[str, str]:
        """What is wrong with each baseline entry that excuses nothing."""
        stale = {}
        for role in sorted({result.case.role for result in self.results}):
            for entry in sorted(self.baseline.entries.get(role, ())):
                if problem := self._staleness(role, entry):
                    stale[entry] = problem
        return stale

    def _staleness(self, role: str, entry: str) -> str | None:
        known = [case.id for case in REGISTERED.values() if case.role == role]
        outcomes = {result.outcome for result in self.results if (result.case.role, result.case.id) == (role, entry)}
        if outcomes & {*SHORTFALLS, Outcome.HARNESS_ERROR}:
            return None
        if outcomes:
            return f"its outcome is now '{worst(outcomes)}': remove it"
        if entry in known:
            return None if self.partial else "it did not run: remove it"
        guesses = get_close_matches(entry, known, n=1, cutoff=0.8)
        return f"no {role} check has this id" + "".join(f": did you mean {guess}?" for guess in guesses)

    @property
    def exit_status(self) -> int:
        if not self.judged:
            return 2
        return 1 if self.stale_entries or any(map(self.fails_run, self.results)) else 0

    @property
    def headline(self) -> str:
        if not self.judged:
            return "Nothing was judged"
        problems = []
        if failing := sum(map(self.fails_run, self.results)):
            problems.append(f"{_count(failing, 'check', 'checks')} did not pass")
        if self.stale_entries:
            problems.append(f"{_count(len(self.stale_entries), 'baseline entry is', 'baseline entries are')} stale")
        if problems:
            return f"Failed: {', and '.join(problems)}"
        if excused := sum(map(self.is_excused, self.results)):
            return f"No failure beyond the {excused} in the baseline"
        return "No check failed" if any(result.outcome in SHORTFALLS for result in self.results) else "Passed"

    @property
    def findings(self) -> list[Result]:
        """What calls for a look, the worst first."""
        found = [result for result in self.results if result.outcome in {*SHORTFALLS, Outcome.HARNESS_ERROR}]
        return sorted(found, key=lambda result: (self.is_excused(result), WORST_FIRST.index(result.outcome)))

    @property
    def untested(self) -> dict[str, list[Result]]:
        """What could not be tested, by the reason: many checks tend to share one."""
        reasons: dict[str, list[Result]] = {}
        for result in self.results:
            if result.outcome is Outcome.COULD_NOT_TEST:
                reasons.setdefault(result.actual, []).append(result)
        return reasons

    @property
    def sections(self) -> dict[str, dict[str, list[Result]]]:
        """The results by dialect and role, then by section in the order of the text."""
        groups: dict[str, dict[str, list[Result]]] = {}
        for result in self.results:
            groups.setdefault(group_of(result.case), {})
        for result in sorted(self.results, key=lambda result: _position(result.case)):
            groups[group_of(result.case)].setdefault(section_of(result.case), []).append(result)
        return groups

    def accepted(self) -> Self:
        """This run with a baseline that excuses exactly its shortfalls, and keeps what the run says nothing about."""
        entries = {role: ids.difference(self.stale_entries) for role, ids in self.baseline.entries.items()}
        for result in self.results:
            if result.outcome in VERDICTS & SHORTFALLS or (self.strict and result.outcome in SHORTFALLS):
                entries[result.case.role] = entries.get(result.case.role, frozenset()) | {result.case.id}
        return replace(self, baseline=Baseline(entries))


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=WORST_FIRST.index)


def tally(results: Iterable[Result]) -> dict[Outcome, int]:
    counts = Counter(result.outcome for result in results)
    return {outcome: counts[outcome] for outcome in Outcome if counts[outcome]}


def tally_text(results: Iterable[Result]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in tally(results).items())


def rules_of(case: Case) -> list[Requirement]:
    return [requirement(id) for id in case.requirements] if isinstance(case, Check) else []


def group_of(case: Case) -> str:
    return f"{case.dialect} {case.role}"


def section_of(case: Case) -> str:
    """The section's name as plain words."""
    if isinstance(case, Probe):
        return "Ambiguities"
    rules = rules_of(case)
    return HEADING_MARKS.sub("", rules[0].section) if rules else "Beyond the texts"


def meaning_of(result: Result) -> str:
    """What the reading that a probe observed stands for."""
    if isinstance(result.case, Probe) and result.reading not in (None, OTHER):
        return result.case.readings[str(result.reading)]
    return result.actual


def message_of(result: Result) -> str:
    if result.reading:
        return f"{result.reading}: {meaning_of(result)}"
    return f"expected {result.expected}, got {result.actual}" if result.expected else result.actual


def _position(case: Case) -> tuple[int, int]:
    """The dialect's own text, then other texts, then what no text asks for, then the ambiguities."""
    if isinstance(case, Probe):
        return 3, 0
    if not (rules := rules_of(case)):
        return 2, 0
    return int(rules[0].dialect != case.dialect), _positions(rules[0].dialect)[rules[0].id]


@cache
def _positions(dialect: str) -> dict[str, int]:
    return {rule.id: position for position, rule in enumerate(requirements(dialect))}


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
