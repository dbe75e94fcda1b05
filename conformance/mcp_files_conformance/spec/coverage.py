"""How much of the catalogue the checks and the reference cover, and where the names that tie them do not hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..model import Case, Check
from . import catalogue
from .catalogue import Requirement, Text
from .code import locate
from .fingerprints import pinned

STATES = ("checked", "not on the wire", "optional", "gateway, not yet checked", "gap")


def state(requirement: Requirement) -> str:
    if requirement.checks:
        return "checked"
    if requirement.role == "gateway":
        return "gateway, not yet checked"
    if requirement.unobservable:
        return "not on the wire"
    return "optional" if requirement.level == "MAY" else "gap"


def tally(requirements: Iterable[Requirement]) -> dict[str, Counter[str]]:
    """For each dialect, how many requirements are in each state."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for requirement in requirements:
        counts[requirement.dialect][state(requirement)] += 1
    return counts


def checks_by_requirement(cases: Iterable[Case]) -> dict[str, list[str]]:
    declared = defaultdict(list)
    for case in cases:
        for name in case.requirements if isinstance(case, Check) else ():
            declared[name].append(case.id)
    return {name: sorted(checks) for name, checks in declared.items()}


def sync(cases: Iterable[Case]) -> None:
    """Rewrite each requirement's `checks` from what the checks declare."""
    catalogue.update("checks", checks_by_requirement(cases))


def problems(requirements: Sequence[Requirement], cases: Iterable[Case]) -> Iterator[str]:
    declared = checks_by_requirement(cases)
    for requirement in requirements:
        found = [*_check_problems(requirement, declared.pop(requirement.id, [])), *_code_problems(requirement)]
        yield from (f"{requirement.id}: {problem}" for problem in found)
    for name, checks in declared.items():
        yield f"{name}: no such requirement, but {', '.join(checks)} names it"
    for text in dict.fromkeys(requirement.text for requirement in requirements):
        yield from _text_problems(text, [requirement for requirement in requirements if requirement.text == text])


def _check_problems(requirement: Requirement, declared: list[str]) -> Iterator[str]:
    if differing := set(requirement.checks) ^ set(declared):
        yield f"it and its checks disagree on {', '.join(sorted(differing))} (--sync takes the checks' word)"
    elif state(requirement) == "gap":
        yield f"no check covers this {requirement.role} {requirement.level}"
    if requirement.unobservable and declared:
        yield "it is said not to show on the wire, yet it has a check"


def _code_problems(requirement: Requirement) -> Iterator[str]:
    if bool(requirement.code) == bool(requirement.unimplemented):
        yield "it needs either `code` or `unimplemented`"
    yield from (f"no such code: {name}" for name in requirement.code if locate(name) is None)


def _text_problems(text: Text, requirements: Sequence[Requirement]) -> Iterator[str]:
    statements = {statement.id: statement for statement in pinned(text)}
    for requirement in requirements:
        for missing in sorted(set(requirement.fingerprints) - statements.keys()):
            yield f"{requirement.id}: {text.name} has no statement with the fingerprint {missing}"
    cited = {fingerprint for requirement in requirements for fingerprint in requirement.fingerprints}
    for statement in statements.values():
        if statement.normative and statement.id not in cited and not text.excerpt:
            yield f"{text.name}: no requirement covers the statement {statement.id} under {statement.section}"
