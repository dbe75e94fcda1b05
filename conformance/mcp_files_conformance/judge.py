"""Runs one check or probe and turns what it did into a result."""

import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .http import NoAnswer
from .model import OTHER, Case, Check, CouldNotTest, Level, NotApplicable, Outcome, Probe, Result, Violation
from .spec import requirement
from .transcript import Redactor, recording, without_discovery


def level_of(check: Check) -> Level:
    """The strongest level among the check's requirements."""
    return check.level or ("MUST" if any(requirement(id).level == "MUST" for id in check.requirements) else "SHOULD")


async def judge(case: Case, subject: Any, secrets: Iterable[str] = ()) -> Result:
    """Run the case on its subject. The secrets, and those seen in its traffic, are in no part of the result."""
    started = time.monotonic()
    reading = None
    expected = actual = ""
    with recording() as traffic:
        try:
            reading = await case.run(subject)
            outcome = _outcome_of_return(case, reading)
        except Violation as violation:
            expected, actual = violation.expected, violation.actual
            outcome = _outcome_of_violation(case, violation)
            reading = OTHER if outcome is Outcome.OBSERVED else None
        except NotApplicable as reason:
            outcome, actual = Outcome.NOT_APPLICABLE, str(reason)
        except CouldNotTest as reason:
            outcome, actual = Outcome.COULD_NOT_TEST, str(reason)
        except Exception:
            outcome, actual, reading = Outcome.HARNESS_ERROR, traceback.format_exc(limit=-3), None
    redactor = Redactor(traffic, secrets)
    calls_for_a_look = outcome in (Outcome.FAIL, Outcome.WARN, Outcome.HARNESS_ERROR) or reading == OTHER
    exchanges = redactor.exchanges(traffic if calls_for_a_look else without_discovery(traffic))
    seconds = time.monotonic() - started
    return Result(case, outcome, redactor.text(expected), redactor.text(actual), reading, exchanges, seconds)


def _outcome_of_return(case: Case, reading: str | None) -> Outcome:
    if isinstance(case, Check):
        return Outcome.PASS
    if reading != OTHER and reading not in case.readings:
        raise ValueError(f"{case.id} names no reading {reading!r}")
    return Outcome.OBSERVED


def _outcome_of_violation(case: Case, violation: Violation) -> Outcome:
    if isinstance(case, Probe):
        return Outcome.COULD_NOT_TEST if isinstance(violation, NoAnswer) else Outcome.OBSERVED
    return Outcome.FAIL if level_of(case) == "MUST" else Outcome.WARN


@dataclass(frozen=True)
class Proof:
    """A case's result on the reference, and its result under its defect or variant."""

    case: Case
    baseline: Result
    altered: Result

    @property
    def defect(self) -> str:
        return self.case.defect

    @property
    def holds(self) -> bool:
        """Whether a check went from green to red, or a probe gave two answers."""
        if isinstance(self.case, Check):
            return self.baseline.outcome is Outcome.PASS and self.altered.outcome in (Outcome.FAIL, Outcome.WARN)
        readings = {self.baseline.reading, self.altered.reading}
        return len(readings) == 2 and None not in readings
