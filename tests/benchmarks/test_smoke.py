import subprocess
import sys
from pathlib import Path


def test_the_benchmark_runs_both_sides_and_prints_their_rows(tmp_path):
    parts = ["--only", "small", "--only", "download", "--only", "crowd", "--only", "sweeper"]
    command = [sys.executable, "-m", "tests.benchmarks", "--quick", "--directory", tmp_path, *parts]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    for row in ("out of band", "granian", "peak server memory", "directory and SQLite"):
        assert row in done.stdout
    assert not any(tmp_path.iterdir())
