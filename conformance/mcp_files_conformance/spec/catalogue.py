"""The requirements of each dialect, read from `spec/requirements/`."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import yaml

Level = Literal["MUST", "SHOULD", "MAY"]
Role = Literal["server", "client", "host", "gateway", "operator", "specification"]

DATA = files("mcp_files_spec")
DIALECTS = {"merged": "draft-2026-11-07", "sep": "sep-2631", "earlier": "draft-2026-10-21", "mrtr": "mrtr"}
"""The catalogue's files, by the first word of their ids."""


@dataclass(frozen=True)
class Text:
    """One upstream document, at the commit that we follow."""

    name: str
    dialect: str
    url: str
    excerpt: bool = False
    """Only some of its rules are ours to list."""

    def link(self, section: str) -> str:
        anchor = re.sub(r"[^\w -]", "", section.lower()).replace(" ", "-")
        return f"{self.url}#{anchor}"


@dataclass(frozen=True)
class Requirement:
    id: str
    text: Text
    section: str
    level: Level
    """A prohibition has the level of its keyword: MUST NOT is a MUST."""
    role: Role
    rule: str
    fingerprints: tuple[str, ...]
    """The upstream statements that it comes from."""
    unobservable: str | None = None
    """Why the wire cannot show it."""
    checks: tuple[str, ...] = ()
    code: tuple[str, ...] = ()
    """Where the reference implements it, as `module:qualname`."""
    unimplemented: str | None = None
    """Why the reference has no code for it."""

    @property
    def dialect(self) -> str:
        return self.text.dialect

    @property
    def url(self) -> str:
        return self.text.link(self.section)

    @property
    def needs_check(self) -> bool:
        return self.role in ("server", "client") and self.level != "MAY" and self.unobservable is None


def requirement(id: str) -> Requirement:
    """Raises KeyError for an unknown id. Reads only the file that the id belongs to."""
    dialect = DIALECTS.get(id.partition(".")[0])
    return (_requirements(dialect) if dialect else {})[id]


def requirements(dialect: str | None = None) -> list[Requirement]:
    """Those of one dialect, or all, in the order of their texts."""
    dialects = [dialect] if dialect else DIALECTS.values()
    return [found for name in dialects for found in _requirements(name).values()]


def texts() -> list[Text]:
    return list(dict.fromkeys(found.text for found in requirements()))


@cache
def _requirements(dialect: str) -> dict[str, Requirement]:
    document = yaml.load((DATA / "requirements" / f"{dialect}.yaml").read_bytes(), yaml.CSafeLoader)
    found = {}
    for part in document["texts"]:
        entries = part.pop("requirements")
        text = Text(dialect=dialect, **part)
        for entry in entries:
            fields: dict[str, Any] = {key: tuple(v) if isinstance(v, list) else v for key, v in entry.items()}
            found[entry["id"]] = Requirement(text=text, **fields)
    return found
