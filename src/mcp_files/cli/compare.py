"""`mcp-files compare`."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("reports", metavar="REPORT.json ...", nargs=-1, required=True, type=FILE)
@click.option("--all", "everything", is_flag=True, help="Also list the rows on which they do not differ.")
@click.option("--markdown", type=FILE, help="Write the comparison as Markdown.")
@click.option("--html", type=FILE, help="Write the comparison as one self-contained page.")
def compare(reports: tuple[Path, ...], everything: bool, markdown: Path | None, html: Path | None) -> None:
    """Show implementations side by side, by requirement and by reading, disagreements first.

    Each REPORT.json comes from `mcp-files check ... --json`. Differences do not change the exit status.
    """
    from mcp_files_conformance.reports import BadFile, comparison, pages, write_file

    if len(reports) < 2:
        raise click.UsageError("Give at least two reports.")
    try:
        compared = comparison.compare(reports)
        for path, template in [(markdown, "comparison.md"), (html, "comparison.html")]:
            if path:
                write_file(path, pages.render(template, comparison=compared))
    except BadFile as error:
        raise click.UsageError(str(error)) from error
    comparison.print_comparison(compared, everything=everything)
