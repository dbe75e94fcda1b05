"""What a run leaves behind: the terminal's summary, the report files, the baseline and the exit status."""

from pathlib import Path

from .baseline import Baseline
from .checks_json import to_checks_json
from .junit import to_junit
from .pages import to_html, to_markdown
from .report import Report
from .terminal import live_progress, print_summary
from .text import BadFile, one_line

__all__ = ["BadFile", "Baseline", "Report", "finish", "live_progress", "one_line", "write_file"]


def finish(
    report: Report,
    *,
    json: Path | None = None,
    junit: Path | None = None,
    html: Path | None = None,
    markdown: Path | None = None,
    write_baseline: Path | None = None,
) -> int:
    """Print the summary, write the files asked for, and return the exit status."""
    if write_baseline and report.judged:
        report = report.accepted()
        write_file(write_baseline, report.baseline.to_yaml(report.results))
    try:  # Neither a closed pipe nor a full disk should lose the other form of the results.
        print_summary(report)
    finally:
        for path, render in [(json, to_checks_json), (junit, to_junit), (html, to_html), (markdown, to_markdown)]:
            if path:
                write_file(path, render(report))
    return report.exit_status


def write_file(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadFile(path, f"cannot be written: {error.strerror}") from error
