"""The records agree with the catalogue, the probes, the tests and the page. test_check_self.py runs the probes."""

import re
from pathlib import Path

import pytest

from mcp_files_conformance.model import Probe
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.spec import requirement
from mcp_files_conformance.spec.ambiguities import HARMS, REPORTERS, ambiguities, ambiguity
from tests.spec import ambiguity_page

ROOT = Path(__file__).parents[2]
PROBES = [case for case in all_cases() if isinstance(case, Probe)]
PUBLISHED = {"F": 24, "G": 9, "X": 1, "D": 41, "S": 34, "Q": 2, "N": 6}
"""How far each series of labels runs. People cite them, so none may vanish."""

each_record = pytest.mark.parametrize("record", ambiguities(), ids=lambda record: record.label)


def probes_of(record):
    return [(probe.id.partition("/")[2], probe) for probe in PROBES if probe.label in record.labels]


def test_each_label_belongs_to_one_record():
    labels = [label for record in ambiguities() for label in record.labels]
    published = [f"{series}{number}" for series, last in PUBLISHED.items() for number in range(1, last + 1)]
    assert sorted(labels) == sorted(published)
    assert ambiguity("f13") is ambiguity("G5")


def test_each_probe_has_a_record():
    assert {probe.label for probe in PROBES} <= {label for record in ambiguities() for label in record.labels}


@each_record
def test_a_record_is_complete(record):
    assert record.harm in HARMS
    assert record.reporter in REPORTERS
    assert (record.reporter == "fmsg-mcp") == (record.label[0] in "FG")
    assert record.dialect in [requirement(id).dialect for id in record.requirements]
    assert record.choices
    for choice in record.choices:
        assert choice.role in ("server", "client")
        assert choice.ours in choice.readings
        assert len(choice.readings) > 1


@each_record
def test_a_choice_has_a_probe_with_the_same_readings_or_says_why_not(record):
    recorded = {(choice.name, frozenset(choice.readings)) for choice in record.choices if not choice.unprobed}
    assert recorded == {(name, frozenset(probe.readings)) for name, probe in probes_of(record)}


@each_record
def test_what_no_probe_shows_is_pinned_by_a_test_that_exists(record):
    assert record.tests or not record.unprobed
    for name in record.tests:
        path, _, function = name.partition("::")
        assert re.search(rf"^(async )?def {function}\(", (ROOT / path).read_text(encoding="utf-8"), re.MULTILINE), name


@pytest.mark.parametrize("label", [f"F{number}" for number in range(1, PUBLISHED["F"] + 1)])
def test_each_report_on_the_earlier_draft_is_tested(label):
    """By a probe under that very label, which test_check_self.py runs, or by a test of its own."""
    assert any(probe.label == label for probe in PROBES) or ambiguity(label).tests


@each_record
def test_a_clash_is_between_a_client_and_a_server_and_not_between_our_own(record):
    same_text = [other for other in ambiguities() if other.dialect == record.dialect]
    known = {name for other in same_text for name in other.readings}
    ours = {name for other in same_text for name in other.ours}
    assert record.clashes or record.harm != "breaks" or record.unprobed
    for clash in record.clashes:
        assert set(clash) & record.readings.keys()
        assert not set(clash) <= ours
        for role, side in zip(("client", "server"), clash, strict=True):
            assert side.endswith(".") or (side in known and side.startswith(role))


def test_the_most_harmful_come_first():
    ranks = [HARMS.index(record.harm) for record in ambiguities()]
    assert ranks == sorted(ranks)


def test_the_page_is_up_to_date():
    is_current = ambiguity_page.PAGE.read_text(encoding="utf-8") == ambiguity_page.render()
    assert is_current, "run `python -m tests.spec.ambiguity_page`"
