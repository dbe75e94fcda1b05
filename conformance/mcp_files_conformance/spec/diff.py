"""Finds what an edit did to a text's rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum

from .catalogue import Requirement, Text, requirements, texts
from .fingerprints import Fingerprint, pinned
from .statements import Statement

SAME_RULE = 0.55
"""The likeness from which two statements count as versions of one rule."""
SAME_SECTION = 0.1
"""What standing under the same heading adds to it."""
SAME_TEXT = 0.1
"""The share of statements that a document has in common with a pinned text that it is a version of."""


class Kind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    REWORDED = "reworded"
    LEVEL = "level changed"
    REORDERED = "reordered"


@dataclass(frozen=True)
class Version:
    """A statement on one side of a comparison. A pinned one has no words."""

    fingerprint: Fingerprint
    statement: Statement | None = None
    requirements: tuple[Requirement, ...] = ()

    @property
    def is_rule(self) -> bool:
        return self.fingerprint.normative or bool(self.requirements)


@dataclass(frozen=True)
class Change:
    kind: Kind
    old: Version | None
    new: Version | None
    follows: tuple[Requirement, ...] = ()
    """For an addition, the requirements of the statement just before it, which it may well qualify."""

    @property
    def is_rule(self) -> bool:
        return any(side.is_rule for side in (self.old, self.new) if side)


def detect(statements: Sequence[Statement], name: str | None = None) -> Text | None:
    """The pinned text of that name, or else the one that the statements are a version of."""
    if name:
        return {text.name: text for text in texts()}[name]
    ids = {Fingerprint.of(statement).id for statement in statements}
    shared = {text: len(ids & {known.id for known in pinned(text)}) for text in texts()}
    best = max(shared, key=shared.__getitem__)
    return best if shared[best] > SAME_TEXT * min(len(ids), len(pinned(best))) else None


def pinned_versions(text: Text) -> list[Version]:
    citing = defaultdict(list)
    for requirement in requirements(text.dialect):
        for fingerprint in requirement.fingerprints:
            citing[fingerprint].append(requirement)
    return [Version(known, requirements=tuple(citing[known.id])) for known in pinned(text)]


def versions(statements: Sequence[Statement], text: Text | None = None) -> list[Version]:
    """A document's statements, each with the requirements of the pinned statement that it descends from."""
    plain = [Version(Fingerprint.of(statement), statement) for statement in statements]
    known = pinned_versions(text) if text else []
    origins = _align(known, plain)
    return [
        Version(version.fingerprint, version.statement, known[origins[index]].requirements if index in origins else ())
        for index, version in enumerate(plain)
    ]


def compare(old: Sequence[Version], new: Sequence[Version]) -> list[Change]:
    """The changes in the order of the new text, then the removals."""
    origins = _align(old, new)
    reordered = set(_reordered(origins, new))
    changes = []
    for index, version in enumerate(new):
        before = old[origins[index]] if index in origins else None
        if before is None:
            continues = index - 1 in origins and new[index - 1].fingerprint.section == version.fingerprint.section
            changes.append(Change(Kind.ADDED, None, version, old[origins[index - 1]].requirements if continues else ()))
        elif before.fingerprint.id != version.fingerprint.id:
            changes.append(Change(_kind_of_edit(before.fingerprint, version.fingerprint), before, version))
        elif index in reordered:
            changes.append(Change(Kind.REORDERED, before, version))
    kept = set(origins.values())
    return changes + [Change(Kind.REMOVED, version, None) for index, version in enumerate(old) if index not in kept]


def _kind_of_edit(old: Fingerprint, new: Fingerprint) -> Kind:
    """A sentence that only gains or loses a clause of a level that it already had is reworded."""
    as_many = len(old.keywords) == len(new.keywords)
    same_level = old.keywords == new.keywords if as_many else set(old.keywords) == set(new.keywords)
    return Kind.REWORDED if same_level else Kind.LEVEL


def _align(old: Sequence[Version], new: Sequence[Version]) -> dict[int, int]:
    """For each new statement that has one, the index of its old version: the surest matches are made first."""
    unmatched_old = {index: version.fingerprint for index, version in enumerate(old)}
    unmatched_new = {index: version.fingerprint for index, version in enumerate(new)}
    origins = {}

    def match(new_index: int, old_index: int) -> None:
        origins[new_index] = old_index
        del unmatched_new[new_index], unmatched_old[old_index]

    keys: list[Callable[[Fingerprint], object]] = [lambda f: (f.id, f.section), lambda f: f.id, lambda f: f.wording]
    for key in keys:
        waiting = defaultdict(list)
        for index, fingerprint in reversed(unmatched_old.items()):
            waiting[key(fingerprint)].append(index)
        for index, fingerprint in list(unmatched_new.items()):
            if candidates := waiting[key(fingerprint)]:
                match(index, candidates.pop())

    alike = [
        (-likeness, new_index, old_index)
        for new_index, after in unmatched_new.items()
        for old_index, before in unmatched_old.items()
        if (likeness := before.likeness(after) + SAME_SECTION * (before.section == after.section)) >= SAME_RULE
    ]
    for _, new_index, old_index in sorted(alike):
        if new_index in unmatched_new and old_index in unmatched_old:
            match(new_index, old_index)
    return origins


def _reordered(origins: dict[int, int], new: Sequence[Version]) -> Iterator[int]:
    """The numbered steps that changed places within their section. Mere renumbering is no change."""
    sections = defaultdict(list)
    for index in sorted(origins):
        if new[index].fingerprint.numbered:
            sections[new[index].fingerprint.section].append(index)
    for steps in sections.values():
        as_before = sorted(steps, key=origins.__getitem__)
        for tag, _, _, start, end in SequenceMatcher(None, as_before, steps, autojunk=False).get_opcodes():
            if tag != "equal":
                yield from steps[start:end]
