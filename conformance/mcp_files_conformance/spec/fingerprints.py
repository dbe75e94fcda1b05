"""What is kept in place of a statement: enough to know it again after an edit, too little to restore its words."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from .catalogue import DATA, Text, rewrite
from .statements import Statement

PINS = DATA / "requirements" / "pinned"
TOKEN = re.compile(r"\w+|[^\w\s`;]|;(?!\s*\})")  # a formatter adds `;` before `}` when it wraps a type
LEVEL_WORDS = frozenset({"must", "shall", "should", "may", "required", "recommended", "optional"})
NEGATED_LEVEL = re.compile(r"\b(?<=must|hall|ould) not\b|\bnot (?=recommended)")
FIGURE = re.compile(r"(?<![\w-])-?\d+(?:\.\d+|xx)?")
TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


@dataclass(frozen=True)
class Fingerprint:
    id: str
    """A hash of the words and keywords. Wrapping, emphasis, link addresses and the style of quotes do not count."""
    wording: str
    """The same without the keywords, so that it survives a change of level."""
    keywords: tuple[str, ...]
    figures: tuple[str, ...]
    sketch: frozenset[str]
    """Short hashes of the words, without their order. Statements that share most of them are versions of one rule."""
    section: str
    normative: bool
    numbered: bool

    @classmethod
    def of(cls, statement: Statement) -> "Fingerprint":
        text = statement.text.translate(TYPOGRAPHY)
        tokens = TOKEN.findall(text)
        wording = [token for token in TOKEN.findall(NEGATED_LEVEL.sub("", text.casefold())) if token not in LEVEL_WORDS]
        return cls(
            id=_hash(" ".join([*statement.keywords, *tokens]), 12),
            wording=_hash(" ".join(wording), 12),
            keywords=statement.keywords,
            figures=tuple(FIGURE.findall(text)),
            sketch=frozenset(_hash(token, 3) for token in wording if token[0].isalnum()),
            section=statement.section,
            normative=statement.normative,
            numbered=statement.numbered,
        )

    def likeness(self, other: "Fingerprint") -> float:
        """The share of their words that two statements have in common, from 0 to 1."""
        return 2 * len(self.sketch & other.sketch) / max(1, len(self.sketch) + len(other.sketch))


@cache
def pinned(text: Text) -> list[Fingerprint]:
    """The fingerprints of all the statements in the text, at the commit that we follow."""
    return [_from_row(row) for row in json.loads((PINS / f"{text.name}.json").read_bytes())]


def pin(text: Text, statements: Iterable[Statement]) -> None:
    """Replace the text's stored fingerprints."""
    rows = (asdict(found) | {"sketch": " ".join(sorted(found.sketch))} for found in map(Fingerprint.of, statements))
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    rewrite(PINS / f"{text.name}.json", f"[\n{lines}\n]\n")
    pinned.cache_clear()


def _from_row(row: dict[str, Any]) -> Fingerprint:
    keywords, figures, sketch = tuple(row.pop("keywords")), tuple(row.pop("figures")), row.pop("sketch").split()
    return Fingerprint(keywords=keywords, figures=figures, sketch=frozenset(sketch), **row)


def _hash(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:digits]
