"""`mcp-files spec`."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from mcp_files_conformance.spec.catalogue import Text
    from mcp_files_conformance.spec.explain import Card
    from mcp_files_conformance.spec.statements import Statement

LARGEST_DRAFT = 500_000
DRAFT = click.Path(exists=True, dir_okay=False, path_type=Path)
text_option = click.option(
    "--dialect",
    "text_name",
    type=click.Choice(["draft-2026-11-07", "sep-2631", "sep-2356", "draft-2026-10-21"], case_sensitive=False),
    help="The pinned text that the draft is a version of. Detected if left out.",
)


@click.group()
def spec() -> None:
    """Look up, diff, lint and export the specifications' rules."""


@spec.command()
@click.option("--list", "listed", is_flag=True, help="Show each requirement with its state.")
@click.option("--sync", is_flag=True, help="In a checkout: first rewrite each requirement's checks from the suite.")
def coverage(listed: bool, sync: bool) -> None:
    """Count the rules that have a check.

    Exits 1 on a gap (a server's or client's MUST or SHOULD that shows on the wire and has no check) or a dangling name.
    """
    from mcp_files_conformance.registry import all_cases
    from mcp_files_conformance.spec import coverage, describe, requirements

    if sync:
        with _writing():
            coverage.sync(all_cases())
    problems = list(coverage.problems(requirements(), all_cases()))
    _echo([*describe.coverage_lines(requirements(), listed=listed), *problems])
    sys.exit(bool(problems))


@spec.command()
@click.argument("name", metavar="ID")
def explain(name: str) -> None:
    """Show a requirement, check or ambiguity, with its links.

    ID is such as merged.retry.verify-state or D11. Part of an id lists those that contain it.
    """
    from mcp_files_conformance.spec import explain

    try:
        _echo([_render(explain.explain(name))])
    except explain.UnknownName as error:
        raise click.UsageError(str(error)) from error


@spec.command()
@click.argument("draft", metavar="DRAFT.md", type=DRAFT)
@click.option("--against", metavar="OLD.md", type=DRAFT, help="Compare with this file instead of the pinned text.")
@text_option
@click.option("--pin", is_flag=True, help="In a checkout: afterwards, make this draft the pinned text.")
def diff(draft: Path, against: Path | None, text_name: str | None, pin: bool) -> None:
    """List the rules that an edit changed, and what rests on them.

    Prints nothing for the same text. Exits 1 if a rule was added, removed, reworded, reordered or changed in level.
    """
    from mcp_files_conformance.spec import describe, diff, fingerprints, statements

    new = statements.extract(_read(draft))
    if against:
        old = statements.extract(_read(against))
        before = diff.versions(old, diff.detect(old, text_name))
    else:
        before = diff.pinned_versions(_pinned_text(draft, new, text_name))
    changes = diff.compare(before, diff.versions(new))
    if changes:
        rules_last = sorted(changes, key=lambda change: change.is_rule)
        _echo(
            [*(_render(describe.change_card(change)) + "\n" for change in rules_last), describe.change_total(changes)]
        )
    if pin:
        with _writing():
            fingerprints.pin(_pinned_text(draft, new, text_name), new)
    sys.exit(any(change.is_rule for change in changes))


@spec.command()
@click.argument("draft", metavar="DRAFT.md", type=DRAFT)
@text_option
def lint(draft: Path, text_name: str | None) -> None:
    """Validate a draft's JSON examples against our schemas.

    Exits 1 if one does not fit.
    """
    from mcp_files_conformance.spec import describe, lint, statements

    markdown = _read(draft)
    dialect = _pinned_text(draft, statements.extract(markdown), text_name).dialect
    if dialect not in lint.RECOGNISERS:
        raise click.UsageError(f"{draft} is a page of the base protocol, for which there are no schemas here.")
    examples = lint.lint(markdown, dialect)
    if not examples:
        raise click.UsageError(f"{draft} has no code block marked as json.")
    _echo(describe.lint_lines(str(draft), dialect, examples))
    sys.exit(any(example.problems for example in examples))


@spec.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def export(directory: Path) -> None:
    """Write the test vectors and JSON Schemas to a directory.

    They go to DIR/vectors and DIR/schemas, in place of any earlier export.
    """
    from mcp_files_conformance.spec.catalogue import export

    with _writing():
        written = export(directory)
    _echo(map(str, written))


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise click.UsageError(f"{error.filename} cannot be written: {error.strerror}.") from error


def _read(draft: Path) -> str:
    try:
        with draft.open(encoding="utf-8-sig") as file:
            markdown = file.read(LARGEST_DRAFT + 1)
    except UnicodeDecodeError as error:
        raise click.UsageError(f"{draft} is not UTF-8 text. Save it as UTF-8.") from error
    if len(markdown) > LARGEST_DRAFT:
        raise click.UsageError(f"{draft} is longer than the limit of {LARGEST_DRAFT:,} characters.")
    return markdown


def _pinned_text(draft: Path, statements: "list[Statement]", name: str | None) -> "Text":
    from mcp_files_conformance.spec.diff import detect

    if text := detect(statements, name):
        return text
    raise click.UsageError(f"{draft} resembles none of the pinned texts. Name the one that it follows with --dialect.")


def _render(card: "Card") -> str:
    """Lines are wrapped only for a terminal, so that a pipe gets each value whole."""
    return card.render(shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize)


def _echo(lines: Iterable[str]) -> None:
    from mcp_files_conformance.reports.text import printable

    click.echo(printable("\n".join(lines)))
