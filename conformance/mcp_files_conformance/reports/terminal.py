"""Progress while a run lasts, and its summary. Everything printed is a `Text`, so no markup is ever parsed."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import chain
from textwrap import shorten, wrap

from rich.console import Console
from rich.text import Text

from ..model import Exchange, Outcome, Result
from .report import Report, rules_of, tally
from .text import one_line, printable

STYLES = {
    Outcome.PASS: "green",
    Outcome.FAIL: "bold red",
    Outcome.WARN: "yellow",
    Outcome.OBSERVED: "cyan",
    Outcome.NOT_APPLICABLE: "dim",
    Outcome.COULD_NOT_TEST: "magenta",
    Outcome.HARNESS_ERROR: "bold red",
}
MARKS = dict(zip(Outcome, ".FWo-?E", strict=True))
MARKS_PER_LINE = 80
SUMMARY_WIDTH = 120
NO_BREAK = "\N{NO-BREAK SPACE}"
SHOWN_EXCHANGES = 2
SHOWN_CHARACTERS = 400
# The same in every request, and so long that it would push the declared capabilities off the line.
ENVELOPE = re.compile(r'"(jsonrpc|io\.modelcontextprotocol/(protocolVersion|clientInfo))": ("[^"]*"|\{[^{}]*\}), ')


def new_console(*, stderr: bool = False) -> Console:
    """A log has no width to fit, and a line that is never wrapped cannot begin with a peer's text."""
    console = Console(stderr=stderr, soft_wrap=True, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    if isinstance(console.file, TextIOWrapper):  # Its encoding may lack a character that a peer uses.
        console.file.reconfigure(errors="backslashreplace")
    return console


@contextmanager
def live_progress() -> Iterator[Callable[[Result], None]]:
    """Give a function to call with each result: it updates a status line on a terminal, and adds a mark to a log."""
    console = new_console(stderr=True)
    results: list[Result] = []

    def update_status(result: Result) -> None:
        results.append(result)
        status.update(Text.assemble(_tally(results), (f"  {result.case.id}", "dim")))

    def add_mark(result: Result) -> None:
        results.append(result)
        console.file.write(MARKS[result.outcome] + ("" if len(results) % MARKS_PER_LINE else "\n"))
        console.file.flush()

    if console.is_terminal:
        with console.status("Starting") as status:
            yield update_status
    else:
        yield add_mark
        if len(results) % MARKS_PER_LINE:
            console.line()


def print_summary(report: Report) -> None:
    console = new_console()
    for group, sections in report.sections.items():
        console.print(Text.assemble((f"\n{group}: ", "bold"), _tally(chain(*sections.values()))))
        for line in _by_section(sections, min(console.width, SUMMARY_WIDTH)):
            console.print(line)

    for reason, results in report.untested.items():
        others = f" and {len(results) - 1} more" if len(results) > 1 else ""
        console.print(Text.assemble("\n", _label(Outcome.COULD_NOT_TEST), f" {results[0].case.id}{others}"))
        console.print(f"  why: {one_line(reason)}")
    for result in reversed(report.findings):  # The worst goes last, where the eye rests.
        if result.outcome is not Outcome.COULD_NOT_TEST:
            console.print(Text("\n").join(_finding(report, result)))
    for entry, problem in report.stale_entries.items():
        console.print(Text.assemble("\n", ("STALE", "bold red"), f" baseline entry {one_line(entry)}: {problem}"))

    console.print(Text.assemble(f"\nResults for {one_line(report.implementation)}: ", _tally(report.results)))
    console.print(Text(report.headline, "bold red" if report.exit_status else "bold"))


def _by_section(sections: dict[str, list[Result]], width: int) -> Iterator[Text]:
    """The sections that passed whole run on in one paragraph. Each other has a line of its own."""
    passed = [
        f"{name} ({len(results)})" for name, results in sections.items() if tally(results).keys() == {Outcome.PASS}
    ]
    unbroken = ", ".join(each.replace(" ", NO_BREAK) for each in passed)
    for line in wrap(unbroken, width, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False):
        yield Text(line.replace(NO_BREAK, " "), STYLES[Outcome.PASS])
    for name, results in sections.items():
        if tally(results).keys() != {Outcome.PASS}:
            yield Text.assemble(f"  {name}: ", _tally(results))


def _finding(report: Report, result: Result) -> Iterator[Text]:
    excused = report.is_excused(result)
    yield Text.assemble("\n", _label(result.outcome), f" {result.case.id}", " (in the baseline)" if excused else "")
    yield Text(f"  {result.case.title}")
    if excused:
        return
    if result.expected:
        yield Text(f"  expected: {one_line(result.expected)}")
    yield Text("  actual:   " + printable(result.actual.strip()).replace("\n", "\n          | "))
    for rule in rules_of(result.case):
        yield Text(f"  rule:     {rule.id} ({rule.level}) {rule.url}")
    for exchange in result.exchanges[-SHOWN_EXCHANGES:]:
        yield from _exchange(exchange)


def _exchange(exchange: Exchange) -> Iterator[Text]:
    """The first line and the body of each direction. The HTML report has the headers too."""
    for arrow, message in [(">", exchange.request), ("<", exchange.response)]:
        head, _, body = message.partition("\n\n")
        first_line = head.partition("\n")[0]
        body = ENVELOPE.sub("", body)
        yield Text(f"  {arrow} {one_line(shorten(f'{first_line} {body}', SHOWN_CHARACTERS))}", "dim")


def _label(outcome: Outcome) -> Text:
    return Text(outcome.upper(), STYLES[outcome])


def _tally(results: Iterable[Result]) -> Text:
    return Text(", ").join(Text(f"{count} {outcome}", STYLES[outcome]) for outcome, count in tally(results).items())
