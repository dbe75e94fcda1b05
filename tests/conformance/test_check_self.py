"""What one whole `check self --defects --strict` shows."""

import fcntl
import json
import os
import re

import pytest
from click.testing import CliRunner

from mcp_files.cli import main
from mcp_files_conformance.model import EARLIER, MERGED, OTHER, SEP, Probe
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.spec.ambiguities import ambiguity

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The run takes long, so of xdist's workers only the first to come makes it."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    report = folder / "check-self.json"
    with (folder / "check-self-run.json").open("a+") as saved:
        fcntl.flock(saved, fcntl.LOCK_EX)
        saved.seek(0)
        if not (text := saved.read()):
            words = ["check", "self", "--defects", "--strict", "--json", str(report)]
            ended = CliRunner().invoke(main, words, catch_exceptions=False)
            saved.write(text := json.dumps({"status": ended.exit_code, "output": ended.output}))
    ran = json.loads(text)
    assert report.exists(), ran["output"]
    return ran | {"details": {entry["id"]: entry["details"] for entry in json.loads(report.read_bytes())}}


def test_the_reference_passes_everything_and_every_check_can_fail(run):
    assert run["status"] == 0, run["output"]
    counts = re.findall(r"(\d+) of (\d+) (?:checks turn red|probes give two answers)", run["output"])
    assert [shown == total for shown, total in counts] == [True, True]
    assert run["details"].keys() == {case.id for case in all_cases() if case.dialect != "claude"}


def test_every_probe_of_a_client_has_a_name_for_both_of_its_answers(run):
    answers = {id: both for id, *both in re.findall(r"(?m)^(\S+): (.+), and under \S+: (.+)$", run["output"])}
    assert [case.id for case in all_cases("client") if OTHER in answers[case.id]] == []


def recorded(probe):
    return next(choice.ours for choice in ambiguity(probe.label).choices if probe.id.endswith(choice.name))


@pytest.mark.parametrize("dialect", [MERGED, SEP, EARLIER])
def test_the_reference_takes_the_readings_that_the_records_call_ours(run, dialect):
    probes = [case for case in all_cases() if isinstance(case, Probe) and case.dialect == dialect]
    seen = {id: details.get("reading") or details["actual"] for id, details in run["details"].items()}
    assert {probe.id: seen[probe.id] for probe in probes} == {probe.id: recorded(probe) for probe in probes}
