"""The places where a text is unclear, read from `spec/ambiguities/`. notes/ambiguities.md describes the fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, get_args

import yaml

from .catalogue import DATA, DIALECTS, requirements

Harm = Literal["unsafe", "breaks", "confuses", "editorial"]
HARMS: tuple[Harm, ...] = get_args(Harm)
"""Worst first."""

REPORTERS = {
    "fmsg-mcp": "the author of fmsg-mcp (markmnl/fmsg-mcp, docs/files-extension-notes.md)",
    "model": "this project (a model-labelled reading)",
    "text": "the text's own open questions",
}


@dataclass(frozen=True, kw_only=True)
class Ambiguity:
    label: str
    aliases: tuple[str, ...] = ()
    """Other labels under which the same question was reported."""
    dialect: str
    section: str
    harm: Harm
    reporter: str
    title: str
    question: str
    readings: Mapping[str, str] = field(hash=False)
    """What each reading means, by `role/name`. A probe of that role reports the name."""
    ours: tuple[str, ...]
    """The readings that the reference takes with its default settings."""
    why: str
    clashes: tuple[tuple[str, str], ...] = ()
    """Pairs of a client's reading and a server's that cannot work together."""
    settled: str | None = None
    """How a later text answers it."""
    fix: str
    requirements: tuple[str, ...] = ()
    unprobed: str | None = None
    """Why it has no probe."""
    tests: tuple[str, ...] = ()
    """Tests that pin our choice, as `path::function`."""

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.label, *self.aliases)

    @property
    def url(self) -> str:
        return requirements(self.dialect)[0].text.link(self.section)

    @property
    def credit(self) -> str:
        return REPORTERS[self.reporter]


def ambiguity(label: str) -> Ambiguity:
    """The record with that label or alias, in any letter case. Raises KeyError if there is none."""
    return {name: found for found in ambiguities() for name in found.labels}[label.upper()]


@cache
def ambiguities() -> tuple[Ambiguity, ...]:
    """All of them, the most harmful first. Within a rank come those with readings that clash, then newer texts."""
    files = sorted((DATA / "ambiguities").iterdir(), key=lambda file: file.name)
    documents = [yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in files]
    records = [_record(document["dialect"], entry) for document in documents for entry in document["ambiguities"]]
    dialects = list(DIALECTS.values())
    return tuple(sorted(records, key=lambda it: (HARMS.index(it.harm), not it.clashes, dialects.index(it.dialect))))


def _record(dialect: str, entry: dict[str, Any]) -> Ambiguity:
    return Ambiguity(dialect=dialect, **{key: _frozen(value) for key, value in entry.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
