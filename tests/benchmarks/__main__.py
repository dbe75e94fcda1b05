"""`python -m tests.benchmarks`. See notes/speed.md."""

import sys
import tempfile
from pathlib import Path

import click
import pytest

from tests.benchmarks.growth import GROWTH
from tests.benchmarks.rig import Rig
from tests.benchmarks.targets import TARGETS

PARTS = {part.__name__.replace("_", "-"): part for part in TARGETS + GROWTH}
LINE = "  {:<50} {:>9} {:>9} {:<9} {:>7}  {:<9} {}"


@click.command()
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)), help="Run this part. Repeatable.")
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True, help="Timed runs of each side.")
@click.option("--directory", type=click.Path(exists=True, file_okay=False), help="On the disk to measure; needs 4 GiB.")
@click.option("--quick", is_flag=True, help="Tiny sizes and one round, to see that it runs. The figures mean nothing.")
@click.option("--verbose", is_flag=True, help="Also print each side's times, and its CPU time.")
def main(only, rounds, directory, quick, verbose):
    """Measure this library and its rivals in turn, and print medians. Exit status 1 if a target is missed."""
    missed = False
    click.echo(LINE.format("", "ours", "against", "", "ratio", "target", "").rstrip())
    with tempfile.TemporaryDirectory(prefix="mcp-files-benchmark-", dir=directory) as scratch:
        rig = Rig(Path(scratch), 1 if quick else rounds, quick, verbose)
        for name in only or PARTS:
            click.echo(f"{name}: {PARTS[name].__doc__}")
            try:
                for row in PARTS[name](rig):
                    verdict = "" if quick or not row.target else "met" if row.met else "MISSED"
                    figures = _figure(row.ours), _figure(row.other), row.unit, _figure(row.ratio)
                    click.echo(LINE.format(row.work, *figures, row.target, verdict).rstrip())
                    missed |= verdict == "MISSED"
            except pytest.skip.Exception as skipped:
                click.echo(f"  not run: it {skipped}")
    sys.exit(missed)


def _figure(value):
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    main()
