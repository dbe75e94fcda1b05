"""The checks of SEP-2631, the earlier draft and links: no false alarm, no false pass, and no crash on any answer."""

import itertools
from dataclasses import replace

import pytest

from mcp_files.cli.check_reference import Configuration, reference_server
from mcp_files_conformance.model import EARLIER, LINK, MERGED, SEP, Outcome
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.server.proxy import DEFECTS, Defect, with_defect
from mcp_files_conformance.server.runner import check_server
from mcp_files_conformance.wire import objects_in
from tests.conformance.findings import ALARMS, garbling, named, without_fixtures

pytestmark = pytest.mark.anyio

DIALECTS = [SEP, EARLIER, LINK]


@pytest.fixture(scope="module")
async def reference():
    async with reference_server(EARLIER) as setup:
        yield setup


@pytest.mark.parametrize(
    ("settings", "passing"),
    [
        ({"UPLOAD": "false"}, {"sep-2631/missing-method-gets-32601", "sep-2631/base64-data-is-accepted"}),
        (
            {"MAX_INLINE_BYTES": 0, "FORM": "true", "CREDENTIALS": "include"},
            {"sep-2631/uploaded-file-reaches-the-tool", f"{EARLIER}/include-targets-are-under-the-mcp-path"},
        ),
    ],
    ids=["inline only", "no inline, form and include"],
)
async def test_no_false_alarm_in_another_configuration(settings, passing):
    async with reference_server(EARLIER, Configuration(settings)) as setup:
        findings = await check_server(setup, DIALECTS)
    assert named(findings, *ALARMS) == {}
    assert passing <= named(findings, Outcome.PASS).keys()


async def test_no_false_alarm_under_the_other_readings(reference):
    variants = ["sep-bare-descriptors", "sep-judges-at-the-call", "sep-structured-files-only", "sep-returns-no-digest"]
    variants += ["sep-states-no-expiry", "earlier-invalid-params-on-retries", "earlier-marks-the-union"]

    all_cases("server")  # Registers the defects.

    def take_all(hop):
        for name in variants:
            DEFECTS[name].after(hop)

    findings = await check_server(with_defect(reference, Defect("legal", "", after=take_all)), [SEP, EARLIER])
    assert named(findings, Outcome.FAIL, Outcome.HARNESS_ERROR) == {}
    assert len(named(findings, Outcome.PASS)) > 90


async def test_a_server_that_knows_only_2025_gets_every_check_of_the_sep(reference):
    def know_no_newer(hop):
        if hop.request.header("mcp-protocol-version") == "2026-07-28":
            hop.give_error(-32600)

    findings = await check_server(with_defect(reference, Defect("older", "", before=know_no_newer)), [SEP])
    assert named(findings, *ALARMS) == {}
    assert {"sep-2631/user-may-pick-another-file", "sep-2631/oversize-upload-is-refused"} <= set(
        named(findings, Outcome.PASS)
    )


@pytest.mark.parametrize("tools", [[], ["echo_file"], ["count_pages"], ["join_files"]], ids=str)
async def test_only_named_tools_are_called(reference, tools):
    calls = []
    findings = await check_server(without_fixtures(replace(reference, tools=tools), calls), DIALECTS)
    assert {name.removesuffix("_by_link") for name in calls} == set(tools)
    assert named(findings, *ALARMS) == {}
    passed = named(findings, Outcome.PASS).keys()
    assert "sep-2631/wrong-bytes-are-refused" in passed
    needing_a_tool = {"sep-2631/made-up-uri-is-refused", f"{EARLIER}/unknown-status-is-refused"}
    assert not tools or needing_a_tool | {"link/altered-state-is-refused"} <= passed


@pytest.mark.parametrize(
    ("refused", "check", "outcome"),
    [
        ("data:", "form-takes-a-data-uri", Outcome.FAIL),
        (":", "form-takes-a-data-uri", Outcome.COULD_NOT_TEST),
        ("data:", "base64-data-is-accepted", Outcome.FAIL),
        (":", "base64-data-is-accepted", Outcome.COULD_NOT_TEST),
    ],
)
async def test_a_real_tools_refusal_counts_only_if_it_takes_the_file_the_other_way(reference, refused, check, outcome):
    def refuse(hop):
        values = [
            each.get("file") for each in objects_in([hop.params.get("arguments"), hop.params.get("inputResponses")])
        ]
        if any(isinstance(value, str) and refused in value for value in values):
            hop.give_tool_error()

    setup = replace(reference, tools=["ask_for_file", "describe_file"])
    findings = await check_server(with_defect(setup, Defect("picky", "", before=refuse)), [SEP], only=[check])
    assert named(findings, outcome).keys() >= {f"sep-2631/{check}"}


async def test_refusing_every_call_passes_no_check_of_a_refusal(reference):
    def refuse(hop):
        if hop.method == "tools/call":
            hop.give_tool_error("Unknown tool")

    findings = await check_server(with_defect(reference, Defect("refuses", "", before=refuse)), DIALECTS)
    passed = [each for each in findings.results if each.outcome is Outcome.PASS]
    called = [each.case.id for each in passed if any("tools/call" in one.request for one in each.exchanges)]
    assert passed
    assert [id for id in called if not id.endswith("every-message-fits-its-schema")] == []


@pytest.mark.parametrize("junk", [None, -7, [None], {"a": []}], ids=repr)
async def test_answers_of_the_wrong_shape_are_no_error_of_the_harness(reference, junk):
    counter = itertools.count()

    def garble(hop):
        members = [(found, name) for found in objects_in(hop.result) for name in found]
        if hop.method not in ("tools/list", "server/discover") and members and (turn := next(counter)) % 2:
            found, name = members[turn // 2 % len(members)]
            found[name] = junk

    findings = await check_server(garbling(reference, garble), DIALECTS)
    assert named(findings, Outcome.HARNESS_ERROR) == {}
    assert named(findings, Outcome.FAIL)


async def test_a_file_block_with_an_empty_uri_is_no_error_of_the_harness(reference):
    def garble(hop):
        for block in hop.reply.content:
            if block["type"] == "file":
                block["file"]["uri"], hop.result["structuredContent"] = "", {}

    findings = await check_server(garbling(reference, garble), [SEP])
    assert named(findings, Outcome.HARNESS_ERROR) == {}
    assert named(findings, Outcome.FAIL)


async def test_our_own_link_preferences_are_put_to_no_other_server(reference):
    findings = await check_server(reference, only=["link"])
    assert {each.case.dialect for each in findings.results} & {LINK, "link-reference", MERGED} == {LINK}
