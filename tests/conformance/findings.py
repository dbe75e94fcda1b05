"""What the tests of the server checks share."""

import asyncio

from mcp_files_conformance.model import MERGED, Outcome
from mcp_files_conformance.server.proxy import Defect, with_defect
from mcp_files_conformance.server.subject import GROUP_FIXTURES

ALARMS = (Outcome.FAIL, Outcome.WARN, Outcome.HARNESS_ERROR)


def named(findings, *outcomes):
    """What each result with such an outcome saw, by `dialect/name`, or for the merged draft by its name alone."""
    return {
        each.case.id.replace("/server/", "/").removeprefix(f"{MERGED}/"): each.actual
        for each in findings.results
        if each.outcome in outcomes
    }


def garbling(setup, garble):
    """Its cases run one at a time, so that each run garbles the same answers."""
    server = with_defect(setup, Defect("garbles", "", after=garble))
    server.run.slots = asyncio.Semaphore(1)
    return server


def without_fixtures(setup, calls):
    """The server as one that is no test server. The name of each tool that is called goes into `calls`."""

    def note(hop):
        if hop.method == "tools/call":
            calls.append(hop.params["name"])

    def hide(hop):
        if "tools" in hop.result:
            hop.result["tools"] = [tool for tool in hop.result["tools"] if tool["name"] not in GROUP_FIXTURES]

    return with_defect(setup, Defect("no-fixtures", "is no test server", before=note, after=hide))
