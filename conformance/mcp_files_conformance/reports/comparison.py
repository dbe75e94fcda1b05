"""Several `checks.json` files side by side, by requirement and by reading."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from rich.table import Table as RichTable
from rich.text import Text

from ..model import OTHER, Outcome
from ..spec import requirements
from .checks_json import FORMAT_VERSION
from .report import VERDICTS, WORST_FIRST
from .terminal import STYLES, new_console
from .text import BadFile, one_line


class Details(BaseModel):
    format_version: int = Field(alias="formatVersion", le=FORMAT_VERSION)
    implementation: str
    outcome: Outcome
    role: str
    requirements: list[str]
    actual: str = ""
    ambiguity: str | None = None
    reading: str | None = None
    meaning: str = ""


class Entry(BaseModel):
    """As much of one check in `checks.json` as a comparison needs."""

    id: str
    description: str
    details: Details


@dataclass(frozen=True)
class Cell:
    answer: str
    outcome: Outcome = Outcome.NOT_APPLICABLE
    note: str = ""


@dataclass(frozen=True)
class Row:
    id: str
    text: str
    cells: list[Cell]

    @property
    def answers(self) -> list[str]:
        """What was really seen. A rule that was not tried neither agrees nor disagrees."""
        return [cell.answer for cell in self.cells if cell.outcome in {*VERDICTS, Outcome.OBSERVED}]


@dataclass(frozen=True)
class Table:
    title: str
    subject: str
    rows: list[Row]
    disagrees: bool = False


@dataclass(frozen=True)
class Comparison:
    implementations: list[str]
    tables: list[Table]

    @property
    def disagreements(self) -> int:
        return sum(len(table.rows) for table in self.tables if table.disagrees)

    @property
    def headline(self) -> str:
        compared = sum(len(row.answers) > 1 for table in self.tables for row in table.rows)
        return f"They differ on {self.disagreements} of the {compared} requirements and readings that can be compared"


def read_report(path: Path) -> list[Entry]:
    try:
        entries = TypeAdapter(list[Entry]).validate_python(json.loads(path.read_bytes()))
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}") from error
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "less_than_equal":
            raise BadFile(path, "comes from a later release of mcp-files: upgrade to read it") from error
        where = ".".join(map(str, first["loc"])) or "the top"
        raise BadFile(path, f"is not a report from `mcp-files check --json`: at {where}: {first['msg']}") from error
    except (ValueError, RecursionError) as error:
        raise BadFile(path, f"is not JSON: {error}") from error
    if not entries:
        raise BadFile(path, "holds no checks")
    return entries


def compare(paths: Sequence[Path]) -> Comparison:
    reports = [read_report(path) for path in paths]
    names = [report[0].details.implementation for report in reports]
    columns = [name if names.count(name) == 1 else f"{name} ({path})" for name, path in zip(names, paths, strict=True)]

    subjects = {"Requirement": _rows(reports, probes=False), "Reading": _rows(reports, probes=True)}
    differing, agreeing, unmatched = [], [], []
    for subject, rows in subjects.items():
        differ = [row for row in rows if len(set(row.answers)) > 1]
        agree = [row for row in rows if len(row.answers) > 1 and len(set(row.answers)) == 1]
        alone = [row for row in rows if len(row.answers) == 1]
        differing.append(Table(f"{subject}s on which they differ", subject, differ, disagrees=True))
        agreeing.append(Table(f"{subject}s on which they agree", subject, agree))
        unmatched.append(Table(f"{subject}s seen in only one", subject, alone))
    return Comparison(columns, [table for table in [*differing, *agreeing, *unmatched] if table.rows])


def _rows(reports: list[list[Entry]], *, probes: bool) -> list[Row]:
    """One row for each probe, or for each requirement. A check that names no requirement stands for itself."""
    texts = {} if probes else {rule.id: rule.rule for rule in requirements()}
    found: dict[str, list[list[Details]]] = {}
    for column, report in enumerate(reports):
        for entry in report:
            details = entry.details
            if probes != (details.ambiguity is not None):
                continue
            for id in [f"{details.ambiguity} {entry.id}"] if probes else details.requirements or [entry.id]:
                texts.setdefault(id, entry.description)
                found.setdefault(id, [[] for _ in reports])[column].append(details)
    return [Row(id, texts[id], [_cell(column) for column in found[id]]) for id in sorted(found, key=_natural_order)]


def _natural_order(id: str) -> str:
    """S9 comes before S10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(4), id)


def _cell(checks: list[Details]) -> Cell:
    """The worst of the checks on one requirement. One that passed outweighs one that could not be tried."""
    if not checks:
        return Cell("not run")
    judged = [check for check in checks if check.outcome in VERDICTS] or checks
    worst = min(judged, key=lambda check: WORST_FIRST.index(check.outcome))
    note = worst.actual if worst.reading in (None, OTHER) else worst.meaning
    return Cell(worst.reading or worst.outcome, worst.outcome, note)


def print_comparison(comparison: Comparison, *, everything: bool) -> None:
    console = new_console()
    for table in comparison.tables:
        console.print(Text(f"\n{table.title}: {len(table.rows)}", "bold"))
        if table.disagrees or everything:
            grid = RichTable(show_lines=True)
            for heading in [table.subject, *comparison.implementations]:
                grid.add_column(Text(one_line(heading)), overflow="fold", max_width=80)
            for row in table.rows:
                cells = [Text(one_line(cell.answer), STYLES[cell.outcome]) for cell in row.cells]
                grid.add_row(Text.assemble((one_line(row.id), "bold"), "\n", one_line(row.text)), *cells)
            console.print(grid, soft_wrap=False)
    console.print(Text(f"\n{comparison.headline}", "bold"))
