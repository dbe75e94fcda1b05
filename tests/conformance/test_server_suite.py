"""The suite against the reference: no false alarm in any legal configuration, and no crash on any answer."""

import itertools
from dataclasses import replace

import pytest

from mcp_files.cli.check_reference import Configuration, reference_server
from mcp_files_conformance.http import TimedOut
from mcp_files_conformance.model import MERGED, CannotRun, Check, Outcome
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.server import subject
from mcp_files_conformance.server.checks.merged.uploads import TASKS
from mcp_files_conformance.server.proxy import DEFECTS, Defect, with_defect
from mcp_files_conformance.server.runner import check_server
from mcp_files_conformance.wire import INTERNAL_ERROR, MISSING_CAPABILITY, objects_in
from tests.conformance.findings import ALARMS, garbling, named, without_fixtures

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
async def reference():
    all_cases("server")  # Registers the defects.
    async with reference_server() as setup:
        yield setup


@pytest.mark.parametrize(
    ("settings", "passing"),
    [
        ({"MAX_INLINE_BYTES": 0}, "inline-file-is-refused-where-none-is-taken"),
        ({"UPLOAD": "false"}, "file-without-data-is-refused-where-nothing-is-uploaded"),
        ({"FORM": "true"}, "form-target-does-not-redirect"),
        ({"CREDENTIALS": "include"}, "include-upload-needs-the-owners-credential"),
        ({"TARGET": "path"}, "retry-after-the-upload-runs-the-tool"),
    ],
    ids=["no inline", "inline only", "form", "include", "path"],
)
async def test_no_false_alarm_in_another_configuration(settings, passing):
    async with reference_server(MERGED, Configuration(settings)) as setup:
        findings = await check_server(setup, [MERGED])
    assert named(findings, *ALARMS) == {}
    assert passing in named(findings, Outcome.PASS)
    assert all("--lifetime" in reason for reason in named(findings, Outcome.COULD_NOT_TEST).values())


@pytest.mark.parametrize(
    ("variant", "warnings"),
    [
        ("ignores-optional-digests", set()),
        ("checks-size-only-on-retry", {"target-refuses-a-body-of-another-size"}),  # Legal, but against a SHOULD.
        ("answers-like-an-object-store", set()),
        ("serves-downloads-once", set()),
        ("marks-by-reference", set()),
        ("asks-for-no-uploads", set()),
    ],
)
async def test_no_false_alarm_under_another_reading(reference, variant, warnings):
    findings = await check_server(with_defect(reference, DEFECTS[variant]), [MERGED])
    assert named(findings, Outcome.FAIL, Outcome.HARNESS_ERROR) == {}
    assert set(named(findings, Outcome.WARN)) == warnings
    assert len(named(findings, Outcome.PASS)) > 60


async def test_no_tool_is_called_unless_it_is_named(reference):
    calls = []
    findings = await check_server(without_fixtures(reference, calls))
    assert calls == []
    assert named(findings, *ALARMS) == {}
    assert "markers-are-well-formed" in named(findings, Outcome.PASS)
    assert "--tool" in named(findings, Outcome.COULD_NOT_TEST)["altered-state-is-refused"]
    assert "describe_file" in findings.candidates


@pytest.mark.parametrize(
    ("tool", "passing"),
    [
        ("echo_file", "download-matches-its-size-and-digest"),
        ("checksum_file", "corrupted-upload-does-not-run-the-tool"),  # It is idempotent.
        ("join_files", "duplicate-ids-are-refused"),
        ("count_pages", "uploaded-bytes-of-another-type-are-refused"),
        ("ask_then_save", "answers-from-before-the-upload-are-kept"),
        ("save_then_ask", "later-state-is-verified"),
    ],
)
async def test_one_named_tool_gives_a_full_report(reference, tool, passing):
    calls = []
    findings = await check_server(without_fixtures(replace(reference, tools=[tool]), calls), [MERGED])
    assert set(calls) == {tool}
    assert named(findings, *ALARMS) == {}
    assert {passing, "retry-after-the-upload-runs-the-tool", "altered-state-is-refused"} <= set(
        named(findings, Outcome.PASS)
    )


async def test_running_twice_fails_only_a_tool_that_is_known_to_be_unsafe(reference):
    for once_only, outcome in [(False, Outcome.COULD_NOT_TEST), (True, Outcome.FAIL)]:
        server = with_defect(replace(reference, tools=["save_files"], once_only=once_only), DEFECTS["runs-again"])
        findings = await check_server(server, [MERGED], only=["merged.retry.consume-state"])
        assert {each.outcome for each in findings.results} == {outcome}


async def test_a_second_principal_must_be_another_that_the_server_accepts(reference):
    for headers, advice in [(reference.headers, "repeats --header"), ([("Authorization", "Bearer typo")], "HTTP 401")]:
        with pytest.raises(CannotRun, match=advice):
            await check_server(replace(reference, other_headers=headers), [MERGED])


async def test_a_race_is_failed_unasked_if_the_server_refuses_a_later_repeat(reference):
    def let_losers_win(hop):
        retries = [other for other in hop.history if other is not hop and "requestState" in other.params]
        if hop.reply.error and sum(other.params == hop.params for other in retries) < 4:
            hop.give_success()

    server = with_defect(replace(reference, tools=["save_files"]), Defect("races", "", after=let_losers_win))
    findings = await check_server(server, [MERGED], only=["simultaneous-retries-run"])
    assert [each.outcome for each in findings.results] == [Outcome.FAIL]


async def test_a_file_name_in_a_targets_header_is_no_secret(reference):
    def mention_name(hop):
        for target in hop.result.get("uploads", []):
            target["headers"]["X-File-Name"] = hop.files[0]["name"]
            hop.result["content"] = [{"type": "text", "text": f"Waiting for {hop.files[0]['name']}"}]

    server = with_defect(reference, Defect("names-files", "", after=mention_name))
    findings = await check_server(server, [MERGED], only=["upload-target-is-not-in-the-content"])
    assert [each.outcome for each in findings.results] == [Outcome.PASS]


async def test_a_server_that_refuses_everything_passes_no_check_that_calls_a_tool(reference):
    def refuse(hop):
        if hop.method == "tools/call":
            hop.give_tool_error("Unknown tool")

    server = with_defect(replace(reference, tools=["echo_file"]), Defect("refuses", "", before=refuse))
    findings = await check_server(server, [MERGED])
    assert set(named(findings, Outcome.PASS)) == {
        "extension-is-advertised",
        "markers-are-well-formed",
        "marked-schemas-require-the-file-shape",
        "undeclared-client-gets-no-file-tool-without-a-variant",
        "every-message-fits-its-schema",
    }


async def test_a_crash_is_no_proof_that_a_reply_holds_no_upload_request(reference):
    def crash(hop):
        if hop.reply.code == MISSING_CAPABILITY:
            hop.give_error(INTERNAL_ERROR)

    check = "no-upload-request-without-upload"
    findings = await check_server(with_defect(reference, Defect("crashes", "", after=crash)), [MERGED], only=[check])
    assert named(findings, Outcome.COULD_NOT_TEST).keys() == {check}


async def test_a_real_tools_own_refusal_says_nothing_about_tasks(reference):
    def refuse(hop):
        if hop.method == "tools/call" and TASKS in hop.capabilities["extensions"]:
            hop.give_tool_error("Over the quota.")

    check = "upload-request-comes-before-any-task"
    server = with_defect(replace(reference, tools=["describe_file"]), Defect("full", "", before=refuse))
    assert named(await check_server(server, [MERGED], only=[check]), Outcome.COULD_NOT_TEST).keys() == {check}


@pytest.mark.parametrize(
    ("check", "defect", "shows_the_listing"),
    [
        ("altered-state-is-refused", "marks-by-reference", False),
        ("altered-state-is-refused", "repairs-state", True),
        ("markers-are-well-formed", "marks-by-reference", True),
    ],
    ids=["a pass", "a failure", "a pass that is about the listing"],
)
async def test_discovery_is_shown_only_where_it_may_matter(reference, check, defect, shows_the_listing):
    findings = await check_server(with_defect(reference, DEFECTS[defect]), [MERGED], only=[check])
    [result] = findings.results
    assert any("tools/list" in exchange.request for exchange in result.exchanges) is shows_the_listing


@pytest.mark.parametrize("junk", [None, -7, "x", [None], {"a": []}], ids=repr)
async def test_answers_of_the_wrong_shape_are_no_error_of_the_harness(reference, junk):
    counter = itertools.count()

    def garble(hop):
        members = [(found, name) for found in objects_in(hop.result) for name in found]
        if hop.method == "tools/call" and members and (turn := next(counter)) > 40:  # The controls come first.
            found, name = members[turn % len(members)]
            found[name] = junk

    findings = await check_server(garbling(reference, garble), [MERGED])
    assert named(findings, Outcome.HARNESS_ERROR) == {}
    assert any(isinstance(each.case, Check) and each.outcome is Outcome.FAIL for each in findings.results)


@pytest.mark.parametrize(
    ("listing", "check"),
    [("uploads", "upload-targets-are-acceptable"), ("downloads", "download-targets-are-acceptable")],
)
async def test_a_target_that_is_no_object_fails_the_server(reference, listing, check):
    def garble(hop):
        for found in objects_in(hop.result):
            if found.get(listing):
                found[listing] = [None]

    findings = await check_server(garbling(reference, garble), [MERGED], hosts=["claude"])
    assert named(findings, Outcome.HARNESS_ERROR) == {}
    assert check in named(findings, Outcome.FAIL)


async def test_an_upload_request_with_no_target_leaves_its_lifetime_untested(reference):
    def garble(hop):
        if "uploads" in hop.result:
            hop.result["uploads"] = []

    findings = await check_server(garbling(reference, garble), hosts=["claude"], only=["upload-target-lasts"])
    assert [each.outcome for each in findings.results] == [Outcome.COULD_NOT_TEST]


async def test_a_rate_limit_is_waited_out_and_never_fails_a_check(reference):
    for every, outcome in [(2, Outcome.PASS), (1, Outcome.COULD_NOT_TEST)]:
        counter = itertools.count()

        def limit(hop, counter=counter, every=every):
            if hop.method in ("tools/call", "PUT") and next(counter) % every == 0:
                hop.respond(429, headers=[("Retry-After", "0")])

        server = with_defect(reference, Defect("limits", "", before=limit))
        findings = await check_server(server, [MERGED], only=["retry-after-the-upload"])
        assert [each.outcome for each in findings.results] == [outcome]


async def test_a_server_may_hold_a_retry_while_it_waits_for_bytes(reference):
    def hold(hop):
        if "requestState" in hop.params and hop.reply.is_tool_error:
            raise TimedOut("none in time")

    findings = await check_server(with_defect(reference, Defect("waits", "", after=hold)), [MERGED])
    assert named(findings, *ALARMS) == {}
    assert "--timeout" in named(findings, Outcome.COULD_NOT_TEST)["retry-before-the-bytes-is-refused"]
    assert "every-message-fits-its-schema" in named(findings, Outcome.PASS)
    assert not any("gave up" in each.actual for each in findings.results)


async def test_a_run_ends_once_the_server_has_sent_too_much(reference, monkeypatch):
    def pad(hop):
        hop.result["padding"] = "x" * 100_000

    monkeypatch.setattr(subject, "MAX_RUN_BYTES", 2_000_000)
    findings = await check_server(with_defect(reference, Defect("pads", "", after=pad)), [MERGED])
    assert "gave up" in named(findings, Outcome.COULD_NOT_TEST)["altered-state-is-refused"]


async def test_stdio():
    async with reference_server(MERGED, Configuration(stdio=True)) as setup:
        findings = await check_server(setup, [MERGED])
    assert named(findings, Outcome.FAIL, Outcome.HARNESS_ERROR) == {}
    assert {"inline-file-is-accepted", "stdio-targets-are-urls-without-credentials"} <= set(
        named(findings, Outcome.PASS)
    )
