"""`--host claude`. Only a server on port 443 meets every need, so one is given such an address and never sent to."""

from dataclasses import replace

import pytest

from mcp_files.cli.check_reference import Configuration, reference_server
from mcp_files_conformance.model import Outcome
from mcp_files_conformance.server.runner import check_server, prove

pytestmark = pytest.mark.anyio

ADDRESS = "claude/server/targets-are-https-urls-on-a-named-host"
MARKERS = "claude/server/markers-are-on-top-level-arguments"


async def shortfalls(setup, only="claude/"):
    findings = await check_server(setup, hosts=["claude"], only=[only])
    return findings.results, {each.case.id: each.actual for each in findings.results if each.outcome != Outcome.PASS}


async def unproved(setup, results):
    proofs = await prove(setup, [each for each in results if each.outcome is Outcome.PASS])
    assert proofs
    return {proof.case.id: proof.altered for proof in proofs if not proof.holds}


async def test_the_reference_meets_each_need_and_each_can_fail():
    async with reference_server() as setup:
        results, unmet = await shortfalls(setup)
        # `attach` takes a file or an older shape, which is legal and which Claude does not know.
        assert unmet.keys() == {ADDRESS, MARKERS}
        assert "on port" in unmet[ADDRESS]
        assert await unproved(setup, results) == {}

        one_tool = replace(setup, tools=["describe_file", "join_files", "save_files"])
        results, unmet = await shortfalls(one_tool, MARKERS)
        assert (unmet, await unproved(one_tool, results)) == ({}, {})

        _, unmet = await shortfalls(replace(setup, tools=["ask_then_save"]), "claude/*asks-nothing")
        assert list(unmet.values()) == ['resultType "input_required"']


@pytest.mark.parametrize(("host", "problem"), [("files.invalid", None), ("127.0.0.1", "the address 127.0.0.1")])
async def test_targets_need_a_host_name_on_port_443(host, problem):
    async with reference_server(configuration=Configuration({"PUBLIC_URL": f"https://{host}/mcp"})) as setup:
        results, unmet = await shortfalls(setup, ADDRESS)
        assert unmet.get(ADDRESS) == problem
        assert problem or await unproved(setup, results) == {}
