"""The requirements of each dialect, read from `spec/requirements/`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, Literal

import yaml

from ..model import EARLIER, MERGED, SEP

Level = Literal["MUST", "SHOULD", "MAY"]
Role = Literal["server", "client", "host", "gateway", "operator", "specification"]

DATA = files("mcp_files_spec")
HEADER = "# The format is described in notes/spec.md.\n"
DIALECTS = {"merged": MERGED, "sep": SEP, "earlier": EARLIER, "mrtr": "mrtr"}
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


FIELDS = [field.name for field in fields(Requirement)]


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


def export(directory: Path) -> list[Path]:
    """Copy the vectors and schemas out of the package."""
    written = []
    for folder in ("vectors", "schemas"):
        (directory / folder).mkdir(parents=True, exist_ok=True)
        for file in (DATA / folder).iterdir():
            written.append(directory / folder / file.name)
            written[-1].write_bytes(file.read_bytes())
    return sorted(written)


def update(field: str, values: Mapping[str, object]) -> None:
    """Give each requirement the field's value that is listed under its id, or none, and write the files again."""
    for dialect in DIALECTS.values():
        document = _document(dialect)
        for part in document["texts"]:
            edited = (entry | {field: values.get(entry["id"])} for entry in part["requirements"])
            part["requirements"] = [{key: entry[key] for key in FIELDS if entry.get(key)} for entry in edited]
        dumped = yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=110, allow_unicode=True)
        rewrite(_file(dialect), HEADER + re.sub(r"(?<!:)\n(?= +- id:)", "\n\n", dumped))
    _requirements.cache_clear()


def rewrite(file: Traversable, content: str) -> None:
    Path(str(file)).write_text(content, encoding="utf-8", newline="\n")


class _Dumper(yaml.SafeDumper):
    """Indents lists, and keeps a requirement's fingerprints together on a line."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> yaml.MappingNode:
        node = super().represent_mapping(tag, mapping, flow_style)
        for key, value in node.value:
            if key.value == "fingerprints":
                value.flow_style = True
        return node


def _file(dialect: str) -> Traversable:
    return DATA / "requirements" / f"{dialect}.yaml"


def _document(dialect: str) -> Any:
    return yaml.load(_file(dialect).read_bytes(), yaml.CSafeLoader)


@cache
def _requirements(dialect: str) -> dict[str, Requirement]:
    found = {}
    for part in _document(dialect)["texts"]:
        entries = part.pop("requirements")
        text = Text(dialect=dialect, **part)
        for entry in entries:
            lists = {key: tuple(value) for key, value in entry.items() if isinstance(value, list)}
            found[entry["id"]] = Requirement(text=text, **(entry | lists))
    return found
