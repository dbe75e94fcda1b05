"""The checks that an implementation is known not to pass, as YAML with a `server` and a `client` list."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import yaml

from ..model import Result
from .text import BadFile, one_line

ROLES = ("server", "client")


@dataclass(frozen=True)
class Baseline:
    entries: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """Check ids by role."""

    def __contains__(self, result: Result) -> bool:
        return result.case.id in self.entries.get(result.case.role, ())

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            document = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        except OSError as error:
            raise BadFile(path, f"cannot be read: {error.strerror}") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise BadFile(path, f"is not YAML: {' '.join(str(error).split())}") from error
        if document is None:
            return cls()
        if not isinstance(document, yaml.MappingNode):
            raise BadFile(path, "must hold a `server:` list, a `client:` list or both")

        # Nodes rather than values: they know their line, and a key that is repeated is not lost.
        entries: dict[str, frozenset[str]] = {}
        for key, value in document.value:
            role = _text(path, key, "`server` or `client`").lower()
            if role not in ROLES:
                raise _misplaced(path, key, "`server` or `client`")
            entries[role] = entries.get(role, frozenset()) | _ids(path, value)
        return cls(entries)

    def to_yaml(self, results: Iterable[Result]) -> str:
        titles = {result.case.id: result.case.title for result in results}
        lines = ["# Checks that are known not to pass. An entry that passes, or names no check, fails the run."]
        for role in ROLES:
            ids = sorted(self.entries.get(role, ()))
            lines.append(f"{role}:" if ids else f"{role}: []")
            lines += [f"  - {id}  # {one_line(titles[id])}" if id in titles else f"  - {id}" for id in ids]
        return "\n".join(lines) + "\n"


def _ids(path: Path, node: yaml.Node) -> frozenset[str]:
    if node.tag.endswith(":null"):
        return frozenset()
    if not isinstance(node, yaml.SequenceNode):
        raise _misplaced(path, node, "a list, with `- ` before each check's id")
    return frozenset(_text(path, item, "a check's id").lower() for item in node.value if item.value != "")


def _text(path: Path, node: yaml.Node, what: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _misplaced(path, node, what)
    return str(node.value).strip()


def _misplaced(path: Path, node: yaml.Node, what: str) -> BadFile:
    return BadFile(path, f"line {node.start_mark.line + 1}: expected {what}")
