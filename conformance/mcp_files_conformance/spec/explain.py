"""Describes a requirement, a check or an ambiguity, with its links to the others and to the code."""

import json
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

from ..model import Case, Check, Probe
from ..registry import all_cases
from .ambiguities import Ambiguity, ambiguities
from .catalogue import DATA, Requirement, requirements
from .code import locate
from .coverage import state

LABEL_WIDTH = 15
SUGGESTIONS = 8


class UnknownName(LookupError):
    def __init__(self, name: str, known: Mapping[str, str]) -> None:
        """`known` has each name under its case-folded form."""
        containing = [key for key in known if name.casefold() in key]
        near = [known[key] for key in containing or get_close_matches(name.casefold(), known, SUGGESTIONS)]
        hint = "".join(f"\n  {found}" for found in near[:SUGGESTIONS])
        more = f"\n  and {len(near) - SUGGESTIONS} more" if len(near) > SUGGESTIONS else ""
        advice = f"Did you mean one of these?{hint}{more}" if near else "`spec coverage --list` lists the requirements."
        super().__init__(f"No requirement, check or ambiguity is called {name!r}. {advice}")


@dataclass(frozen=True)
class Card:
    """A title over labelled rows. A row has any number of values, and is left out if it has none."""

    title: str
    rows: Mapping[str, str | Sequence[str] | None]

    def render(self, width: int) -> str:
        lines = [self.title]
        for label, values in self.rows.items():
            for index, value in enumerate([values] if isinstance(values, str) else values or ()):
                lines += textwrap.wrap(
                    value,
                    width,
                    initial_indent=f"  {'' if index else label}".ljust(LABEL_WIDTH),
                    subsequent_indent=" " * (LABEL_WIDTH + 2),
                    break_long_words=False,
                    break_on_hyphens=False,
                )
        return "\n".join(lines)


def explain(name: str) -> Card:
    """Raises UnknownName, with suggestions. Letter case does not count."""
    subjects: dict[str, Requirement | Case | Ambiguity] = {
        **{requirement.id: requirement for requirement in requirements()},
        **{case.id: case for case in all_cases()},
        **{label: ambiguity for ambiguity in ambiguities() for label in ambiguity.labels},
    }
    known = {key.casefold(): key for key in subjects}
    match subjects.get(known.get(name.strip().casefold(), "")):
        case Requirement() as requirement:
            return _requirement_card(requirement)
        case Check() as check:
            return _check_card(check)
        case Probe() as probe:
            return _probe_card(probe)
        case Ambiguity() as ambiguity:
            return _ambiguity_card(ambiguity)
    raise UnknownName(name, known)


def links(touched: Collection[Requirement]) -> dict[str, list[str]]:
    """The rows for all that rests on some requirements."""
    ids = {requirement.id for requirement in touched}
    return {
        "checks": _distinct(check for requirement in touched for check in requirement.checks),
        "ambiguities": [_titled(found) for found in ambiguities() if ids & set(found.requirements)],
        "vectors": [name for name, tested in _vectors().items() if ids & tested],
        "code": [_located(name) for name in _distinct(name for requirement in touched for name in requirement.code)],
    }


def summary(requirement: Requirement) -> str:
    return f"{requirement.id} ({requirement.role} {requirement.level}): {requirement.rule}"


def _requirement_card(requirement: Requirement) -> Card:
    rows = {
        "rule": requirement.rule,
        "level": f"{requirement.level}, for the {requirement.role}",
        "section": [f"{requirement.text.name}, {requirement.section}", requirement.url],
        "state": ": ".join(filter(None, [state(requirement), requirement.unobservable])),
        **links([requirement]),
        "no code": requirement.unimplemented,
    }
    return Card(requirement.id, rows)


def _check_card(check: Check) -> Card:
    covered = _named(check.requirements)
    related = links(covered)
    rows = {
        "check": check.title,
        "written in": _source(check),
        "fails under": f"the defect {check.defect}",
        "requirements": [summary(requirement) for requirement in covered],
        "section": _distinct(requirement.url for requirement in covered),
        "ambiguities": related["ambiguities"],
        "code": related["code"],
    }
    return Card(check.id, rows)


def _probe_card(probe: Probe) -> Card:
    rows = {
        "probe": probe.title,
        "written in": _source(probe),
        "readings": [f"{name}: {meaning}" for name, meaning in probe.readings.items()],
        "varies under": f"the variant {probe.variant}",
        "ambiguity": [_titled(found) for found in ambiguities() if probe.label in found.labels],
    }
    return Card(probe.id, rows)


def _ambiguity_card(ambiguity: Ambiguity) -> Card:
    concerned = _named(ambiguity.requirements)
    related = links(concerned)
    rows = {
        "also called": ", ".join(ambiguity.aliases),
        "section": [f"{ambiguity.dialect}, {ambiguity.section}", ambiguity.url],
        "harm": ambiguity.harm,
        "question": ambiguity.question,
        "readings": [f"{name}: {meaning}" for name, meaning in ambiguity.readings.items()],
        "clashes": [f"{client} with {server}" for client, server in ambiguity.clashes],
        "ours": ", ".join(ambiguity.ours),
        "why": ambiguity.why,
        "settled": ambiguity.settled,
        "fix": ambiguity.fix,
        "reported by": ambiguity.credit,
        "probes": [case.id for case in all_cases() if isinstance(case, Probe) and case.label in ambiguity.labels],
        "no probe": ambiguity.unprobed,
        "tests": ambiguity.tests,
        "requirements": [summary(requirement) for requirement in concerned],
        "checks": related["checks"],
        "code": related["code"],
    }
    return Card(_titled(ambiguity), rows)


def _named(ids: Collection[str]) -> list[Requirement]:
    return [requirement for requirement in requirements() if requirement.id in ids]


def _titled(ambiguity: Ambiguity) -> str:
    return f"{ambiguity.label}: {ambiguity.title}"


def _source(case: Case) -> str:
    return _located(f"{case.run.__module__}:{case.run.__name__}")


def _located(name: str) -> str:
    place = locate(name)
    return f"{name} (line {place[1]})" if place else name


@cache
def _vectors() -> dict[str, set[str]]:
    """The requirements that each file of vectors tests."""
    files = sorted((DATA / "vectors").iterdir(), key=lambda file: file.name)
    groups = {file.name: json.loads(file.read_bytes()).get("groups", []) for file in files}
    return {name: {tested for group in groups[name] for tested in group["requirements"]} for name in groups}


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))
