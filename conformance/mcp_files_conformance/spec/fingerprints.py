"""What is kept of a statement in place of its words: enough to know it again after an edit, too little to restore it."""

import hashlib
import re
from dataclasses import dataclass

from .statements import Statement

TOKEN = re.compile(r"\w+|[^\w\s`]")
LEVEL_WORDS = frozenset({"must", "shall", "should", "may", "required", "recommended", "optional"})
NEGATED_LEVEL = re.compile(r"\b(?<=must|hall|ould) not\b|\bnot (?=recommended)")
FIGURE = re.compile(r"(?<![\w-])-?\d+(?:\.\d+)?")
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
        )

    def likeness(self, other: "Fingerprint") -> float:
        """The share of their words that two statements have in common, from 0 to 1."""
        return 2 * len(self.sketch & other.sketch) / max(1, len(self.sketch) + len(other.sketch))


def _hash(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:digits]
