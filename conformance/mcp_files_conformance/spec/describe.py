"""Puts the results of `spec diff`, `lint` and `coverage` into words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .catalogue import Requirement
from .coverage import STATES, state, tally
from .diff import Change, Kind
from .explain import Card, links, summary
from .fingerprints import Fingerprint
from .lint import Example


def change_card(change: Change) -> Card:
    old, new = change.old, change.new
    latest = new or old
    assert latest is not None
    place = latest.fingerprint.section or "the top"
    if new and new.statement:
        place += f", line {new.statement.line}"
    edited = old is not None and change.kind != Kind.REORDERED
    rows = {
        "was": old.statement.text if edited and old and old.statement else None,
        "now": new.statement.text if new and new.statement else None,
        **(_differences(old.fingerprint, new.fingerprint) if old and new else {}),
        "follows": [requirement.id for requirement in change.follows],
    }
    if not change.is_rule:
        return Card(f"prose {change.kind}: {place}", rows)
    touched = old.requirements if old else ()
    return Card(
        f"{change.kind}: {place}",
        {
            **rows,
            "requirements": [summary(requirement) for requirement in touched],
            **links(touched),
            "fingerprint": new.fingerprint.id if new and change.kind != Kind.REORDERED else None,
        },
    )


def change_total(changes: Sequence[Change]) -> str:
    counts = Counter(change.kind for change in changes if change.is_rule)
    rules = ", ".join(f"{counts[kind]} {kind}" for kind in Kind if counts[kind]) or "no change"
    prose = len(changes) - counts.total()
    return f"Rules: {rules}." + (f" Other sentences changed: {prose}." if prose else "")


def _differences(old: Fingerprint, new: Fingerprint) -> dict[str, str]:
    pairs = {"level": (old.keywords, new.keywords), "figures": (old.figures, new.figures)}
    return {
        label: f"{', '.join(before) or 'none'} -> {', '.join(after) or 'none'}"
        for label, (before, after) in pairs.items()
        if before != after
    }


def lint_lines(name: str, dialect: str, examples: Sequence[Example]) -> Iterator[str]:
    problems = [f"{name}:{line}: {problem}" for example in examples for line, problem in example.problems]
    unknown = [str(example.line) for example in examples if not example.shapes and not example.problems]
    yield from problems
    yield f"JSON examples: {len(examples)}. Problems, by the schemas of {dialect}: {len(problems)}."
    if unknown:
        yield f"Only the syntax was checked where no shape was recognised: line {', '.join(unknown)}."


def coverage_lines(requirements: Sequence[Requirement], *, listed: bool) -> Iterator[str]:
    if listed:
        width = max(len(requirement.id) for requirement in requirements)
        for requirement in requirements:
            yield f"{requirement.id:{width}}  {requirement.level:6}  {requirement.role:13}  {state(requirement)}"
        yield ""
    counts = tally(requirements)
    yield f"{'':24}" + "".join(f"{dialect:>18}" for dialect in counts)
    for name in STATES:
        yield f"{name:24}" + "".join(f"{states[name]:18}" for states in counts.values())
    yield f"{'requirements':24}" + "".join(f"{states.total():18}" for states in counts.values())
