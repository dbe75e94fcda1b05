"""`mcp-files check`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from .check_inputs import given_arguments, given_ca_file, given_headers, given_subject

if TYPE_CHECKING:
    from mcp_files_conformance.model import Result
    from mcp_files_conformance.reports import Baseline

DIALECTS = ("draft-2026-11-07", "sep-2631", "draft-2026-10-21", "link")
REPORTS = ("json", "junit", "html", "markdown", "write_baseline")
OUTPUT = click.Path(dir_okay=False, path_type=Path)
INPUT = click.Path(dir_okay=False, exists=True, path_type=Path)
SECONDS = click.FloatRange(0, 86400, min_open=True)

Command = TypeVar("Command", bound=Callable[..., None])


class NothingRan(click.ClickException):
    exit_code = 2


def common_options(dialects: Sequence[str]) -> Callable[[Command], Command]:
    options = [
        click.option(
            "--dialect", "dialects", multiple=True, type=click.Choice(dialects), help="Check this dialect. Repeatable."
        ),
        click.option(
            "--only",
            multiple=True,
            metavar="PATTERN",
            help="Run the checks whose id has this glob in it, or those of this requirement or ambiguity. Repeatable.",
        ),
        click.option("--strict", is_flag=True, help="Also fail on a warning, and on what could not be tested."),
        click.option("--expected-failures", type=INPUT, help="A baseline of checks that are known to fail."),
        click.option("--write-baseline", type=OUTPUT, help="Write a baseline that accepts this run."),
        click.option("--json", type=OUTPUT, help="Write the results as checks.json."),
        click.option("--junit", type=OUTPUT, help="Write the results as JUnit XML."),
        click.option("--html", type=OUTPUT, help="Write the results, with every exchange, as one page."),
        click.option("--markdown", type=OUTPUT, help="Write a summary as Markdown."),
    ]

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.group()
def check() -> None:
    """Run the conformance suite on a server, a client or the reference.

    Exit status: 0 fine; 1 a check failed; 2 bad usage, or nothing was judged.
    """


@check.command()
@click.argument("subject", metavar="(URL | -- COMMAND)", nargs=-1, required=True)
@click.option(
    "--tool", "tools", multiple=True, metavar="NAME", help="A tool that may be called, many times. Repeatable."
)
@click.option("--arg", "arguments", multiple=True, metavar="NAME=VALUE", help="A value for a tool's other argument.")
@click.option("--sample", "samples", multiple=True, type=INPUT, help="A file to send in place of a generated one.")
@click.option("--once-only", is_flag=True, help="The named tools are unsafe to run twice, so repeats must be refused.")
@click.option("--header", multiple=True, metavar="'NAME: VALUE'", help="For MCP requests. Also $MCP_FILES_HEADERS.")
@click.option("--header-file", type=INPUT, help="Such headers, one a line.")
@click.option(
    "--other-header",
    multiple=True,
    metavar="'NAME: VALUE'",
    help="The credential of a second principal, for the rules on ownership. Also $MCP_FILES_OTHER_HEADERS.",
)
@click.option("--other-header-file", type=INPUT, help="Such headers, one a line.")
@click.option("--ca-file", type=INPUT, help="Also trust this certificate authority (PEM).")
@click.option("--allow", multiple=True, metavar="ADDRESS", help="A private host, address or network that targets name.")
@click.option("--host", "hosts", multiple=True, type=click.Choice(["claude"]), help="Also check what this host needs.")
@click.option(
    "--lifetime", type=SECONDS, metavar="SECONDS", help="How long a requestState lasts: wait, and check expiry."
)
@click.option("--wait", type=click.FloatRange(0, 86400), default=0, metavar="SECONDS", help="For the server to start.")
@click.option("--timeout", type=SECONDS, default=10, show_default=True, metavar="SECONDS", help="For each answer.")
@common_options(DIALECTS)
def server(subject: tuple[str, ...], hosts: tuple[str, ...], **options: Any) -> None:
    """Check the server at URL, or the one that COMMAND starts on stdio, in each dialect that it speaks.

    A real tool may send mail or spend money, so only tools named with --tool are called, or a test server's
    fixture tools. Headers never appear in any output.
    """
    import asyncio
    import shlex

    from mcp_files_conformance.reports import live_progress, one_line
    from mcp_files_conformance.server.runner import check_server
    from mcp_files_conformance.server.setup import Setup

    url, command = given_subject(subject)
    setup = Setup(
        url=url,
        command=command,
        headers=given_headers("--header", options["header"], options["header_file"], "MCP_FILES_HEADERS"),
        other_headers=given_headers(
            "--other-header", options["other_header"], options["other_header_file"], "MCP_FILES_OTHER_HEADERS"
        ),
        ca_file=given_ca_file(options["ca_file"]),
        arguments=given_arguments(options["arguments"]),
        state_lifetime=options["lifetime"],
        **{name: options[name] for name in ("allow", "tools", "samples", "once_only", "timeout", "wait")},
    )
    with _plain_errors():
        baseline = _baseline(options)
        with live_progress() as on_result:
            run = check_server(setup, options["dialects"], hosts=hosts, only=options["only"], on_result=on_result)
            findings = asyncio.run(run)
        status = _finish(findings.survey.name or "the server", findings.results, baseline, options)
    if findings.candidates:
        click.echo("\nNo tool was called. Add --tool for one that is safe to call many times with made-up files:")
        for name in findings.candidates[:20]:
            words = ["mcp-files", "check", "server", "--tool", name, *setup.shown]
            click.echo(f"  {one_line(shlex.join(words))}")
    if findings.unwilling and status == 0:  # a green job would say that the tool's transfers had been checked
        names = one_line(", ".join(findings.unwilling))
        raise NothingRan(f"no call of {names} succeeded, so its transfers went unchecked; see --arg and --sample")
    sys.exit(status)


@check.command()
@click.argument("command", metavar="-- COMMAND", nargs=-1, required=True)
@click.option("--timeout", type=SECONDS, default=20, show_default=True, metavar="SECONDS", help="For each case.")
@common_options(DIALECTS[:3])
def client(command: tuple[str, ...], timeout: float, **options: Any) -> None:
    """Check the client that the adapter COMMAND drives, against a server that misbehaves on purpose."""
    import asyncio

    from mcp_files_conformance.client import AdapterError, check_client
    from mcp_files_conformance.reports import live_progress

    with _plain_errors(AdapterError):
        baseline = _baseline(options)
        with live_progress() as on_result:
            run = check_client(
                command, options["dialects"], only=options["only"], on_result=on_result, patience=timeout
            )
            results = asyncio.run(run)
        sys.exit(_finish(" ".join(Path(word).name for word in command[:3]), results, baseline, options))


@check.command("self")
@click.option(
    "--defects", is_flag=True, help="Also show that each check fails under its defect, and each probe differs."
)
@common_options(DIALECTS)
def self_(defects: bool, **options: Any) -> None:
    """Start the reference server over TLS, and run the whole suite on it and on the reference client."""
    import asyncio

    from mcp_files_conformance.client import AdapterError
    from mcp_files_conformance.reports import live_progress

    from .check_self import check_self, print_proofs

    with _plain_errors(AdapterError):
        baseline = _baseline(options)
        with live_progress() as on_result:
            run = check_self(options["dialects"] or DIALECTS, options["only"], defects, on_result)
            results, proofs = asyncio.run(run)
        status = _finish("the reference", results, baseline, options)
    if defects and not print_proofs(proofs):
        status = status or 1
    sys.exit(status)


@contextmanager
def _plain_errors(*others: type[Exception]) -> Iterator[None]:
    from mcp_files_conformance.model import CannotRun
    from mcp_files_conformance.reports import BadFile, one_line

    expected: tuple[type[Exception], ...] = (BadFile, CannotRun, *others)
    try:
        yield
    except expected as error:
        raise NothingRan("\n".join(map(one_line, str(error).splitlines()))) from error


def _baseline(options: dict[str, Any]) -> "Baseline":
    from mcp_files_conformance.reports import Baseline

    return Baseline.read(options["expected_failures"]) if options["expected_failures"] else Baseline()


def _finish(implementation: str, results: "Sequence[Result]", baseline: "Baseline", options: dict[str, Any]) -> int:
    from mcp_files_conformance.reports import Report, finish

    if not results:
        raise NothingRan("no check or probe matches --only" if options["only"] else "there was nothing to check")
    is_partial = bool(options["only"] or options["dialects"])
    report = Report(implementation, results, baseline=baseline, strict=options["strict"], partial=is_partial)
    return finish(report, **{name: options[name] for name in REPORTS})
