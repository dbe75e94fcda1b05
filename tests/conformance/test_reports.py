import io
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mcp_files.cli import main
from mcp_files_conformance.model import OTHER, REGISTERED, SEP, Check, Exchange, Outcome, Probe, Result
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.reports import BadFile, Baseline, Report, finish, live_progress
from mcp_files_conformance.reports.checks_json import to_checks_json
from mcp_files_conformance.reports.junit import to_junit
from mcp_files_conformance.reports.pages import gist, to_html, to_markdown

HOSTILE = "<script>alert(1)</script>]]>\x00\x1b[2J\u202e\ufffe [bold]x[/bold] ![i](u) | `c` www.a.test\n::error::x &lt;"
NAMING = {"dialect": SEP, "role": "server", "run": None}
DIGEST = Check(
    id="sep-2631/server/sample-digest",
    title="Refuses a wrong digest.",
    requirements=("sep.upload.reject-digest-mismatch",),
    defect="none",
    **NAMING,
)
TASTE = replace(DIGEST, id="sep-2631/server/sample-taste", title="Has good taste.", requirements=(), level="SHOULD")
REUSE = Probe(
    id="sep-2631/server/sample-reuse",
    title="May a URI be used twice?",
    label="S18",
    readings={"once": "The second call is refused.", "again": "Both calls run."},
    variant="none",
    **NAMING,
)
PASSED = Result(TASTE, Outcome.PASS)
EXCHANGE = Exchange('POST /mcp\nHost: a\n\n{"method": "tools/call"}', "HTTP 200\n\n(3 bytes)")
FAILED = Result(DIGEST, Outcome.FAIL, "a refusal", "HTTP 200", exchanges=(EXCHANGE,))


def baseline_of(*ids, role="server"):
    return Baseline({role: frozenset(ids)})


def hostile_report(text=HOSTILE):
    failed = Result(DIGEST, Outcome.FAIL, text, text, exchanges=(Exchange(text, f"{text}\n\n{json.dumps(text)}"),))
    others = [Result(TASTE, Outcome.COULD_NOT_TEST, actual=text), Result(REUSE, Outcome.OBSERVED, "", text, OTHER)]
    return Report(text, [failed, *others], baseline_of(text))


def tags_in(html):
    tags = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update({tag, *(f"{tag}[{name}]" for name, _ in attributes)})
    parser.feed(html)
    return tags


def as_html(markdown):
    return MarkdownIt().enable("table").render(markdown)


@pytest.mark.parametrize(
    ("outcome", "lenient", "strict", "strict_with_baseline"),
    [
        (Outcome.PASS, 0, 0, 1),
        (Outcome.FAIL, 1, 1, 0),
        (Outcome.WARN, 0, 1, 0),
        (Outcome.NOT_APPLICABLE, 0, 0, 1),
        (Outcome.COULD_NOT_TEST, 0, 1, 0),
        (Outcome.HARNESS_ERROR, 1, 1, 1),
    ],
)
def test_exit_status_and_junit_agree(outcome, lenient, strict, strict_with_baseline):
    report = Report("a", [PASSED, Result(DIGEST, outcome)])
    strictly = replace(report, strict=True)
    excused = replace(strictly, baseline=baseline_of(DIGEST.id))
    for each, status in [(report, lenient), (strictly, strict), (excused, strict_with_baseline)]:
        junit = ElementTree.fromstring(to_junit(each))
        assert each.exit_status == status == int(junit.get("failures")) + int(junit.get("errors"))
        assert each.headline.startswith("Failed") == bool(status)


def test_only_a_pass_is_green_in_junit():
    junit = ElementTree.fromstring(to_junit(Report("a", [Result(DIGEST, outcome) for outcome in Outcome])))
    assert [len(case) == 0 for case in junit.iter("testcase")] == [outcome is Outcome.PASS for outcome in Outcome]


def test_a_run_that_judged_nothing_exits_2_and_writes_no_baseline(tmp_path):
    observed = Result(REUSE, Outcome.OBSERVED, reading="once")
    for results in ([], [Result(DIGEST, Outcome.COULD_NOT_TEST), observed]):
        assert finish(Report("a", results), write_baseline=tmp_path / "b.yaml") == 2
        assert ElementTree.fromstring(to_junit(Report("a", results))).get("failures") == "1"
    assert not (tmp_path / "b.yaml").exists()
    assert Report("a", [observed]).exit_status == 0


def test_a_baseline_entry_must_match_a_check_that_ran(monkeypatch):
    monkeypatch.setitem(REGISTERED, DIGEST.id, DIGEST)
    left_out = Report("a", [PASSED], baseline_of(DIGEST.id))
    assert left_out.stale_entries == {DIGEST.id: "it did not run: remove it"}
    assert replace(left_out, partial=True).exit_status == 0

    mistyped = Report("a", [PASSED], baseline_of(DIGEST.id + "s"), partial=True)
    assert mistyped.exit_status == 1
    assert f"did you mean {DIGEST.id}?" in mistyped.stale_entries[DIGEST.id + "s"]


def test_the_other_roles_list_neither_excuses_nor_goes_stale():
    report = Report("a", [FAILED], baseline_of(DIGEST.id, role="client"))
    assert report.fails_run(FAILED)
    assert not report.stale_entries


def test_a_written_baseline_excuses_the_run_and_keeps_the_other_role(tmp_path, capsys):
    path = tmp_path / "new" / "baseline.yaml"
    earlier = Baseline({"server": frozenset([TASTE.id]), "client": frozenset(["kept"])})
    assert finish(Report("a", [PASSED, FAILED], earlier), write_baseline=path) == 0
    assert "No failure beyond the 1 in the baseline" in capsys.readouterr().out
    assert Baseline.read(path).entries == {"server": {DIGEST.id}, "client": {"kept"}}


@pytest.mark.parametrize(
    "saved",
    [
        b"server: [a, b]",
        b"\xef\xbb\xbfServer:\r\n- A  # why\r\n-\r\n- 'b '\r\nclient:\r\n",
        "server:\n  - a\nserver:\n  - b\n".encode("utf-16"),
    ],
)
def test_a_baseline_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "b.yaml").write_bytes(saved)
    assert Baseline.read(tmp_path / "b.yaml").entries["server"] == {"a", "b"}


def test_an_empty_baseline_excuses_nothing(tmp_path):
    (tmp_path / "b.yaml").write_text("# nothing yet\n")
    assert Baseline.read(tmp_path / "b.yaml") == Baseline()


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (None, "cannot be read"),
        (b"server: [a", "is not YAML"),
        (b"\xff\xff", "is not YAML"),
        (b"- a", "must hold a `server:` list"),
        (b"client: []\nservers: [a]", "line 2: expected `server` or `client`"),
        (b"server: a", "line 1: expected a list"),
        (b"server:\n- a\n- b: flaky", "line 3: expected a check's id"),
    ],
)
def test_a_bad_baseline_names_the_cause(tmp_path, saved, message):
    if saved is not None:
        (tmp_path / "b.yaml").write_bytes(saved)
    with pytest.raises(BadFile, match=message):
        Baseline.read(tmp_path / "b.yaml")


def test_checks_json_follows_the_core_suite():
    results = [FAILED, PASSED, Result(REUSE, Outcome.OBSERVED, reading="once")]
    failed, passed, observed = json.loads(to_checks_json(Report("peer 1.0", results)))
    assert set(passed) == {"id", "name", "description", "status", "timestamp", "specReferences", "details"}
    assert [failed["status"], passed["status"], observed["status"]] == ["FAILURE", "SUCCESS", "INFO"]
    assert failed["errorMessage"] == "expected a refusal, got HTTP 200"
    assert failed["specReferences"][0]["url"].startswith("https://")
    assert failed["details"]["exchanges"] == [{"request": EXCHANGE.request, "response": EXCHANGE.response}]
    wanted = {"formatVersion": 1, "implementation": "peer 1.0", "ambiguity": "S18", "reading": "once"}
    assert observed["details"].items() >= wanted.items()
    assert "exchanges" not in observed["details"]


def test_the_summary_shows_a_failure_with_its_rule_and_exchange(tmp_path, capsys):
    files = {kind: tmp_path / kind for kind in ("json", "junit", "html", "markdown")}
    assert finish(Report("a", [PASSED, FAILED, Result(TASTE, Outcome.HARNESS_ERROR, actual="a bug")]), **files) == 1
    shown = capsys.readouterr().out
    for part in ("expected: a refusal", "actual:   HTTP 200", "https://", '> POST /mcp {"method": "tools/call"}'):
        assert part in shown
    assert all("a refusal" in path.read_text() for path in files.values())


def test_a_report_that_cannot_be_written_says_so(tmp_path):
    with pytest.raises(BadFile, match="cannot be written"):
        finish(Report("a", [PASSED]), json=tmp_path)


def test_the_page_opens_on_the_failures_and_loads_nothing():
    page = to_html(Report("a", [PASSED, FAILED]))
    assert page.index(DIGEST.title) < page.index(TASTE.title)
    assert re.search(r'<details class="card" data-outcome="fail" open>', page)
    assert not {"script", "link", "img"} & tags_in(page)


def test_passes_link_to_an_exchange_that_the_page_already_has():
    page = to_html(Report("a", [Result(case, Outcome.PASS, exchanges=(EXCHANGE,)) for case in (DIGEST, TASTE)]))
    assert [page.count(part) for part in ('{"method": "tools/call"}', 'id="x0"', 'href="#x0"')] == [1, 1, 1]


def test_a_summary_has_plain_names_and_no_trailing_blanks(capsys):
    finish(Report("a", [Result(case, Outcome.PASS) for case in all_cases() if isinstance(case, Check)]))
    shown = capsys.readouterr().out
    assert "The x-mcp-file extension keyword (1)" in shown
    assert all(line == line.rstrip() and len(line) <= 120 for line in shown.splitlines())


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ({"method": "tools/call", "params": {"name": "save"}}, "tools/call save"),
        ({"method": "tools/list"}, "tools/list"),
        ({"error": {"code": -32602}}, "error -32602"),
        ({"result": {"isError": True}}, "tool error"),
        ({"result": {}}, "complete"),
        ({"status": "completed"}, "HTTP 200"),
    ],
)
def test_a_folded_exchange_says_what_it_was(body, shown):
    assert gist(f"HTTP 200\n\n{json.dumps(body)}") == shown


def test_progress_leaves_marks_in_a_log_and_a_tally_on_a_terminal(capsys, monkeypatch):
    with live_progress() as on_result:
        for result in [PASSED] * 80 + [FAILED]:
            on_result(result)
    assert capsys.readouterr().err == "." * 80 + "\nF\n"

    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with live_progress() as on_result:
        on_result(FAILED)
    assert "1 fail" in capsys.readouterr().err


def test_a_peers_text_stays_text_in_the_terminal(capsys):
    finish(hostile_report())
    shown = capsys.readouterr().out
    assert "[bold]x[/bold]" in shown
    assert all(line.isprintable() and not line.lstrip().startswith("::") for line in shown.split("\n"))


def test_a_terminal_that_lacks_a_character_still_gets_the_summary(monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written, encoding="ascii"))
    assert finish(Report("caf\xe9", [PASSED])) == 0
    assert rb"caf\xe9" in written.getvalue()


@settings(max_examples=15)
@given(st.text(st.characters(), min_size=1).map(lambda text: text + HOSTILE))
def test_a_peers_text_stays_text_in_every_file(text):
    plain, hostile = hostile_report("plain"), hostile_report(text)
    assert tags_in(to_html(hostile).encode().decode()) == tags_in(to_html(plain))
    assert re.findall(r"<\w+", as_html(to_markdown(hostile))) == re.findall(r"<\w+", as_html(to_markdown(plain)))
    assert "<script>alert(1)</script>]]>" in ElementTree.fromstring(to_junit(hostile).encode()).find(".//failure").text
    assert json.loads(to_checks_json(hostile))[0]["details"]["outcome"] == "fail"


@pytest.fixture
def compare(tmp_path):
    def run(*reports, options=()):
        paths = [tmp_path / f"{index}.json" for index in range(len(reports))]
        for path, report in zip(paths, reports, strict=True):
            if report is not None:
                path.write_text(report if isinstance(report, str) else to_checks_json(report), encoding="utf-8-sig")
        return CliRunner().invoke(main, ["compare", *map(str, paths), *map(str, options)])

    return run


def test_compare_puts_disagreements_first(compare, tmp_path):
    one = Report("one", [PASSED, FAILED, Result(REUSE, Outcome.OBSERVED, reading="once")])
    two = Report("two", [PASSED, Result(DIGEST, Outcome.PASS), Result(REUSE, Outcome.OBSERVED, reading="again")])
    ran = compare(one, two, options=["--markdown", tmp_path / "c.md", "--html", tmp_path / "c.html"])
    assert ran.exit_code == 0
    assert "They differ on 2 of the 3" in ran.output
    assert TASTE.title not in ran.output
    assert TASTE.title in compare(one, two, options=["--all"]).output
    markdown = (tmp_path / "c.md").read_text()
    assert markdown.index("| fail | pass |") < markdown.index("| once | again |") < markdown.index("| pass | pass |")
    assert "Both calls run." in (tmp_path / "c.html").read_text()


def test_what_was_not_tried_is_no_disagreement(compare):
    ran = compare(Report("same", [PASSED, FAILED]), Report("same", [Result(DIGEST, Outcome.COULD_NOT_TEST)]))
    assert "They differ on 0 of the 0" in ran.output


def test_compare_keeps_text_as_text(compare, tmp_path):
    other = Report("b", [Result(DIGEST, Outcome.PASS)])
    ran = compare(hostile_report(), other, options=["--markdown", tmp_path / "c.md", "--html", tmp_path / "c.html"])
    assert "\x1b" not in ran.output
    assert not {"script", "img"} & tags_in((tmp_path / "c.html").read_text() + as_html((tmp_path / "c.md").read_text()))


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (None, "cannot be read"),
        ("<html>", "is not JSON"),
        ("[]", "holds no checks"),
        ("{}", "is not a report"),
        ('[{"id": "a", "description": "b"}]', "at 0.details"),
        ('[{"id": "a", "description": "b", "details": {"formatVersion": 2}}]', "later release"),
    ],
)
def test_compare_names_what_is_wrong_with_a_report(compare, saved, message):
    ran = compare(Report("a", [PASSED]), saved)
    assert (ran.exit_code, message in ran.output) == (2, True)


def test_compare_needs_two_reports(compare):
    assert compare(Report("a", [PASSED])).exit_code == 2
