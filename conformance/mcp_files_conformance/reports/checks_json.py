"""`checks.json`: the core MCP suite's array of checks, with what only this suite knows under `details`."""

import json
from dataclasses import asdict

from ..model import OTHER, Json, Outcome, Probe, Result
from .report import Report, meaning_of, message_of, rules_of, section_of

FORMAT_VERSION = 1
"""Rises only when a member changes its meaning or goes away."""

STATUSES = {
    Outcome.PASS: "SUCCESS",
    Outcome.FAIL: "FAILURE",
    Outcome.WARN: "WARNING",
    Outcome.OBSERVED: "INFO",
    Outcome.NOT_APPLICABLE: "SKIPPED",
    Outcome.COULD_NOT_TEST: "SKIPPED",
    Outcome.HARNESS_ERROR: "FAILURE",
}


def to_checks_json(report: Report) -> str:
    run = {"formatVersion": FORMAT_VERSION, "suite": report.suite, "implementation": report.implementation}
    return json.dumps([_entry(report, result, run) for result in report.results], indent=2) + "\n"


def _entry(report: Report, result: Result, run: Json) -> Json:
    case = result.case
    entry: Json = {
        "id": case.id,
        "name": case.id.rpartition("/")[2],
        "description": case.title,
        "status": STATUSES[result.outcome],
        "timestamp": report.finished.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "specReferences": [{"id": rule.id, "url": rule.url} for rule in rules_of(case)],
    }
    if entry["status"] in ("FAILURE", "WARNING"):
        entry["errorMessage"] = message_of(result)

    details: Json = {
        **run,
        "outcome": result.outcome,
        "dialect": case.dialect,
        "role": case.role,
        "section": section_of(case),
        "requirements": [rule.id for rule in rules_of(case)],
        "inBaseline": report.is_excused(result),
        "expected": result.expected,
        "actual": result.actual,
        "seconds": round(result.seconds, 3),
    }
    if isinstance(case, Probe):
        details["ambiguity"] = case.label
    if result.reading:
        details |= {"reading": result.reading, "meaning": meaning_of(result)}
    if result.outcome is not Outcome.PASS and result.reading in (None, OTHER):
        details["exchanges"] = [asdict(exchange) for exchange in result.exchanges]
    return entry | {"details": details}
