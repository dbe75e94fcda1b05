"""The places where a text is unclear, read from `spec/ambiguities/`."""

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
class Choice:
    """One decision that an ambiguity leaves to a server or a client."""

    name: str
    """The id of the probe that shows it, less the dialect: `role/words`."""
    question: str
    readings: Mapping[str, str] = field(hash=False)
    """What each reading means, by the name that the probe reports."""
    ours: str
    """The reading of the reference."""
    unprobed: str | None = None
    """Why it has no probe."""

    @property
    def role(self) -> str:
        return self.name.partition("/")[0]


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
    choices: tuple[Choice, ...]
    why: str
    """The reason for our readings."""
    clashes: tuple[tuple[str, str], ...] = ()
    """What a client and a server do that cannot work together: each a key of some `readings`, or a sentence."""
    settled: str | None = None
    """How a later text answers it."""
    fix: str
    requirements: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    """Tests that pin our choice, as `path::function`."""

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.label, *self.aliases)

    @property
    def readings(self) -> dict[str, str]:
        """What each reading of each choice means, by `role/words/reading`."""
        return {f"{it.name}/{name}": meaning for it in self.choices for name, meaning in it.readings.items()}

    @property
    def ours(self) -> list[str]:
        return [f"{choice.name}/{choice.ours}" for choice in self.choices]

    @property
    def unprobed(self) -> list[str]:
        return [choice.unprobed for choice in self.choices if choice.unprobed]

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
    """All of them, the most harmful first. Within a rank the merged draft leads, and within a text the clashes."""
    files = sorted((DATA / "ambiguities").iterdir(), key=lambda file: file.name)
    documents = [yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in files]
    records = [_record(document["dialect"], entry) for document in documents for entry in document["ambiguities"]]
    dialects = list(DIALECTS.values())
    return tuple(sorted(records, key=lambda it: (HARMS.index(it.harm), dialects.index(it.dialect), not it.clashes)))


def _record(dialect: str, entry: dict[str, Any]) -> Ambiguity:
    members: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}
    members["choices"] = tuple(Choice(**choice) for choice in entry["choices"])
    members["clashes"] = tuple((clash["client"], clash["server"]) for clash in entry.get("clashes", ()))
    return Ambiguity(dialect=dialect, **members)
