import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from mcp_files.cli import main
from mcp_files.cli.spec import LARGEST_DRAFT
from mcp_files_conformance.model import MERGED, Check, Probe
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.spec import catalogue, fingerprints, requirement, requirements
from mcp_files_conformance.spec.ambiguities import ambiguities
from mcp_files_conformance.spec.explain import Card
from mcp_files_conformance.spec.fingerprints import Fingerprint
from mcp_files_conformance.spec.statements import extract

DRAFT = """\
# Parcel post

We wrote this on a rainy day.

## Specification

Couriers **MUST** weigh each parcel before it leaves the depot. A parcel **MUST NOT** be heavier than 20 kg.
Couriers **MAY** whistle.

```json
{ "fileId": "a",
  "path": "/depot", "credentials": "omit" }
```

```json
{ "weather": "wet" }
```
"""
WEIGHING = "merged.retry.verify-digest"


def spec(*arguments):
    return CliRunner().invoke(main, ["spec", *map(str, arguments)], catch_exceptions=False)


def forget():
    catalogue._requirements.cache_clear()
    fingerprints.pinned.cache_clear()


@pytest.fixture
def write(tmp_path):
    def write(text, name="draft.md", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A copy of the catalogue that commands may write to."""
    all_cases(), ambiguities()
    shutil.copytree(catalogue.DATA / "requirements", tmp_path / "data/requirements")
    monkeypatch.setattr(catalogue, "DATA", tmp_path / "data")
    monkeypatch.setattr(fingerprints, "PINS", tmp_path / "data/requirements/pinned")
    forget()
    yield tmp_path / "data/requirements"
    forget()


@pytest.fixture
def pinned_draft(data, write):
    """DRAFT in the place of the merged draft, with one of its rules as the source of a real requirement."""
    assert spec("diff", write(DRAFT), "--dialect", MERGED, "--pin").exit_code == 1
    weighing = next(Fingerprint.of(found).id for found in extract(DRAFT) if "weigh" in found.text)
    file = data / f"{MERGED}.yaml"
    file.write_text(file.read_text().replace(requirement(WEIGHING).fingerprints[0], weighing))
    forget()


@pytest.mark.usefixtures("pinned_draft")
class TestDiffWithThePins:
    def test_the_same_text_saved_on_windows_prints_nothing(self, write):
        saved = DRAFT.replace(" before", "\nbefore").replace("# ", "#\N{NO-BREAK SPACE}").replace("\n", "  \r\n")
        result = spec("diff", write(saved, encoding="utf-8-sig"))
        assert (result.exit_code, result.output) == (0, "")

    def test_a_weakened_rule_is_quoted_with_all_that_rests_on_it(self, write):
        result = spec("diff", write(DRAFT.replace("**MUST** weigh", "**SHOULD** weigh")))
        touched = requirement(WEIGHING)
        assert result.exit_code == 1
        assert result.output.startswith("level changed: Specification, line 7\n")
        for words in ["Couriers SHOULD weigh each", "MUST -> SHOULD", WEIGHING, "D11", *touched.checks, *touched.code]:
            assert words in result.output

    def test_a_figure_an_addition_and_a_removal_are_told_apart(self, write):
        edited = DRAFT.replace("20 kg", "25 kg").replace(
            "Couriers **MAY** whistle.", "Dogs SHOULD be \x1b[31m leashed."
        )
        result = spec("diff", write(edited))
        assert "20 -> 25" in result.output
        assert r"Dogs SHOULD be \x1b[31m leashed." in result.output
        assert result.output.endswith("Rules: 1 added, 1 removed, 1 reworded.\n")

    def test_an_addition_names_the_rule_that_it_follows(self, write):
        result = spec("diff", write(DRAFT.replace("the depot.", "the depot. Letters MAY go unweighed.")))
        assert f"follows      {WEIGHING}" in result.output

    def test_edited_prose_is_shown_and_does_not_fail(self, write):
        result = spec("diff", write(DRAFT.replace("rainy", "sunny")))
        assert result.exit_code == 0
        assert "sunny" in result.output
        assert result.output.endswith("Rules: no change. Other sentences changed: 1.\n")

    def test_an_old_text_that_was_itself_edited_keeps_its_requirements(self, write):
        old = DRAFT.replace("each parcel", "every parcel")
        result = spec("diff", write(old.replace("the depot", "the yard")), "--against", write(old, "old.md"))
        assert "before it leaves the depot" in result.output
        assert WEIGHING in result.output

    def test_lint_detects_the_dialect_and_says_what_it_could_not_judge(self, write):
        result = spec("lint", write(DRAFT))
        assert result.exit_code == 0
        assert f"by the schemas of {MERGED}: 0" in result.output
        assert "no shape was recognised: line 16." in result.output


def test_any_two_texts_can_be_compared(write):
    result = spec(
        "diff", write("1. Wait.\n2. You MUST knock."), "--against", write("1. You MUST knock.\n2. Wait.", "old.md")
    )
    assert "reordered" in result.output


def test_lint_names_the_file_and_line(write):
    draft = write(DRAFT.replace('"omit"', '"all"').replace('{ "weather": "wet" }', "{"))
    result = spec("lint", draft, "--dialect", MERGED.upper())
    assert result.exit_code == 1
    assert f"{draft}:12: UploadTarget: credentials" in result.output
    assert f"{draft}:17: not JSON" in result.output


@pytest.mark.parametrize("command", ["diff", "lint"])
@pytest.mark.parametrize(
    ("text", "encoding", "words"),
    [
        (DRAFT, "utf-8", "--dialect"),
        ("", "utf-8", "--dialect"),
        (DRAFT, "utf-16", "not UTF-8"),
        ("a" * (LARGEST_DRAFT + 1), "utf-8", "limit"),
    ],
    ids=["foreign", "empty", "utf-16", "long"],
)
def test_a_draft_that_cannot_be_used_is_bad_usage(write, command, text, encoding, words):
    result = spec(command, write(text, encoding=encoding))
    assert result.exit_code == 2
    assert words in result.output


def test_lint_has_no_schemas_for_the_base_protocol(data, write):
    fingerprints.pin(requirement("mrtr.ask-again").text, extract(DRAFT))
    result = spec("lint", write(DRAFT))
    assert result.exit_code == 2
    assert "base protocol" in result.output


def test_lint_without_examples_has_judged_nothing(write):
    assert spec("lint", write("Words only."), "--dialect", MERGED).exit_code == 2


def test_the_catalogue_has_no_gap_and_no_dangling_name():
    result = spec("coverage", "--list")
    assert result.exit_code == 0, result.output
    assert all(f"{found.id} " in result.output for found in requirements())


def test_sync_restores_the_checks_and_the_files_as_they_were(data):
    before = {file: file.read_bytes() for file in data.glob("*.yaml")}
    catalogue.update("checks", {})
    stale = spec("coverage")
    assert stale.exit_code == 1
    assert "--sync" in stale.output
    assert spec("coverage", "--sync").exit_code == 0
    assert {file: file.read_bytes() for file in data.glob("*.yaml")} == before


def test_explain_links_a_requirement_and_its_check_both_ways():
    rule = requirement(WEIGHING)
    check = next(case for case in all_cases() if isinstance(case, Check) and WEIGHING in case.requirements)
    for words in [rule.rule, rule.url, check.id, f"{rule.code[0]} (line "]:
        assert words in spec("explain", WEIGHING.upper()).output
    for words in [check.title, check.defect, WEIGHING, f"{check.run.__name__} (line "]:
        assert words in spec("explain", check.id).output


def test_explain_links_an_ambiguity_and_its_probe_both_ways():
    probe = next(case for case in all_cases() if isinstance(case, Probe))
    assert probe.id in spec("explain", probe.label).output
    assert all(words in spec("explain", probe.id).output for words in [probe.variant, *probe.readings])


def test_explain_resolves_every_label_and_alias_in_lower_case():
    for ambiguity in ambiguities():
        for label in ambiguity.labels:
            assert spec("explain", label.lower()).output.startswith(f"{ambiguity.label}: {ambiguity.title}\n")


def test_explain_says_why_a_rule_has_no_check():
    assert requirement("merged.hosts.hide-schema").unobservable in spec("explain", "merged.hosts.hide-schema").output


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("merged.retry.verfy-state", "merged.retry.verify-state"),
        ("Verify-State", "earlier.retry.verify-state"),
        ("retry", " more"),
        ("zzzzzz", "coverage --list"),
    ],
)
def test_a_near_miss_gets_suggestions(name, words):
    result = spec("explain", name)
    assert result.exit_code == 2
    assert words in result.output


def test_a_card_wraps_under_its_labels_and_drops_empty_rows():
    card = Card("Title", {"some": ["one two three", "four"], "none": None, "empty": []})
    assert card.render(22).splitlines() == [
        "Title",
        "  some         one two",
        "                 three",
        "               four",
    ]


def test_export_writes_vectors_and_schemas(tmp_path):
    written = [Path(line) for line in spec("export", tmp_path / "out").output.splitlines()]
    assert written == sorted((tmp_path / "out").glob("*/*"))
    assert {file.parent.name for file in written} == {"vectors", "schemas"}
    assert all(json.loads(file.read_bytes()) for file in written)


def test_export_to_an_impossible_place_names_it(write):
    result = spec("export", write("") / "out")
    assert result.exit_code == 2
    assert "cannot be written" in result.output
