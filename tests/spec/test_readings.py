"""The reading that each record calls ours is the one that the probes find in the reference."""

import pytest

from mcp_files.cli.check_self import check_self
from mcp_files_conformance.model import EARLIER, MERGED, SEP, Probe
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.spec.ambiguities import ambiguity


def recorded(probe):
    return next(choice.ours for choice in ambiguity(probe.label).choices if probe.id.endswith(choice.name))


@pytest.mark.anyio
@pytest.mark.parametrize("dialect", [MERGED, SEP, EARLIER])
async def test_the_reference_takes_the_recorded_readings(dialect):
    probes = [case for case in all_cases() if isinstance(case, Probe) and case.dialect == dialect]
    results, _ = await check_self([dialect], {probe.label for probe in probes}, False, lambda result: None)
    seen = {result.case.id: result.reading or result.actual for result in results if result.case in probes}
    assert seen == {probe.id: recorded(probe) for probe in probes}
