"""The runner against adapters that are careless, broken or dishonest."""

import os
import sys
from pathlib import Path

import anyio
import pytest

from mcp_files_conformance.client import AdapterError, check_client
from mcp_files_conformance.model import EARLIER, LINK, MERGED, Outcome

pytestmark = pytest.mark.anyio

CARELESS = Path(__file__).with_name("careless_adapter.py")
CARELESS_SOURCE = CARELESS.read_text()
REFUSAL = "rejects-unknown-members"
SOUND = "sends-the-bytes"
LOOP = """
import json, sys, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
def post(report, url=sys.argv[-1]):
    return opener.open(url, json.dumps(report).encode()).read()
"""


def careless(vice="none"):
    return [sys.executable, "-I", str(CARELESS), vice]


def program(source):
    return [sys.executable, "-I", "-c", LOOP + source]


async def verdicts(command, *only, **options):
    results = await check_client(command, only=only, **options)
    return {result.case.id.rpartition("/")[2]: result for result in results}


async def test_another_clients_real_faults_are_found():
    wanted = {
        SOUND: Outcome.PASS,
        "follows-no-redirect": Outcome.PASS,
        "refuses-a-second-upload-request": Outcome.FAIL,
        "adds-no-content-type": Outcome.FAIL,
        "waits-for-the-advertisement": Outcome.FAIL,
        "starts-no-expired-upload": Outcome.WARN,
        "checks-the-digest": Outcome.NOT_APPLICABLE,
        "takes-only-omit-urls-over-stdio": Outcome.NOT_APPLICABLE,
        "supports-forms": Outcome.FAIL,
        "sends-the-base-name": Outcome.COULD_NOT_TEST,
        "an-error-on-the-first-retry": Outcome.COULD_NOT_TEST,
        "rejects-bad-paths": Outcome.COULD_NOT_TEST,
    }
    results = await verdicts(careless(), *wanted)
    assert {name: result.outcome for name, result in results.items()} == wanted
    assert {result.case.dialect for result in results.values()} == {MERGED}


async def test_a_failure_shows_its_exchange_without_secrets():
    (result,) = await check_client(careless(), only=["adds-no-content-type"])
    assert result.actual.startswith("application/x-www-form-urlencoded, with a plain upload; also with a raw POST")
    shown = "".join(exchange.request + exchange.response for exchange in result.exchanges)
    assert "PUT /files/file-0" in shown
    assert "signature-" not in shown
    assert "state-7" not in shown


@pytest.mark.parametrize(
    ("vice", "cause"),
    [
        ("exits", "exited with status 1"),
        ("floods", "flooded the server"),
        ("babbles", "not JSON with an `outcome`"),
        ("crashes", "KeyError"),
    ],
)
async def test_an_accident_is_no_refusal_and_spoils_no_other_case(vice, cause):
    results = await verdicts(careless(vice), REFUSAL, "states-the-length", "takes-any-2xx")
    assert results[REFUSAL].outcome is Outcome.HARNESS_ERROR
    assert cause in results[REFUSAL].actual
    assert results["takes-any-2xx-as-success"].outcome is Outcome.PASS


async def test_a_hang_is_no_refusal():
    results = await verdicts(careless("hangs"), REFUSAL, "takes-any-2xx", patience=6)
    assert "did not report on the case within 6 s" in results[REFUSAL].actual
    assert [result.outcome for result in results.values()] == [Outcome.HARNESS_ERROR, Outcome.PASS]


async def test_an_adapter_that_keeps_exiting_is_given_up():
    results = await verdicts(careless("exits"), "rejects-", "takes-any-2xx")
    assert "already exited, hung or flooded 4 times" in results["takes-any-2xx-as-success"].actual
    assert Outcome.PASS not in {result.outcome for result in results.values()}


async def test_success_claimed_for_a_rejected_target_fails():
    result = (await verdicts(careless("boasts"), REFUSAL))[REFUSAL]
    assert (result.outcome, result.expected) == (Outcome.FAIL, "the call to fail")


async def test_a_flood_of_output_does_no_harm():
    assert (await verdicts(careless("chatters"), SOUND))[SOUND].outcome is Outcome.PASS


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["no-such-adapter"], "cannot start no-such-adapter: No such file"),
        (program(""), "exited with status 0 and did not POST to the URL"),
        (program("sys.exit('No \\x1b[31mgood')"), r"It printed:\nNo \\x1b\[31mgood"),
        (program("opener.open(sys.argv[-1])"), "404"),
        (program("post({})"), "did not report on the case"),
        (program("while post({}): pass"), "not JSON with an `outcome`"),
        (program("while post({'outcome': 'completed'}): pass"), "No plain transfer worked in draft-2026-11-07"),
        (program("while post({'outcome': 'failed', 'message': 'Bad CA.'}): pass"), "reported failed: Bad CA"),
        (program("while post({'outcome': 'unsupported'}): pass"), "supports no transfer in draft-2026-11-07 or"),
    ],
)
async def test_a_broken_contract_stops_the_run_with_its_cause(command, message):
    with pytest.raises(AdapterError, match=message):
        await check_client(command)


async def test_an_adapter_that_calls_everything_completed_is_not_believed(tmp_path):
    liar = tmp_path / "liar.py"
    liar.write_text(CARELESS_SOURCE.replace('"failed"', '"completed"'))
    with pytest.raises(AdapterError, match="reported `completed` for a call that ends in a tool error"):
        await check_client([sys.executable, str(liar), "none"])


@pytest.fixture
def lifeline(tmp_path):
    """Wraps a command so that it holds a pipe open. The pipe must have reached its end when the test has."""
    pipe = tmp_path / "lifeline"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    yield lambda command: ["sh", "-c", f'exec 3> {pipe}; printf x >&3; "$@" & wait', "sh", *command]
    assert os.read(reader, 100).startswith(b"x")
    assert os.read(reader, 100) == b""  # With a writer still alive, this would raise BlockingIOError.
    os.close(reader)


async def test_a_silent_adapter_is_ended_with_its_children(lifeline):
    with pytest.raises(AdapterError, match="did not POST to the URL in its last argument within 1 s"):
        await check_client(lifeline(program("import time; time.sleep(60)")), patience=1)


async def test_a_flooding_adapter_is_ended(lifeline):
    result = (await verdicts(lifeline(careless("floods")), REFUSAL))[REFUSAL]
    assert "flooded" in result.actual


async def test_an_interrupted_run_ends_its_adapter(lifeline):
    with anyio.CancelScope() as scope:
        await check_client(lifeline(careless("hangs")), on_result=lambda result: scope.cancel())
    assert scope.cancelled_caught


async def test_only_the_dialects_asked_for_are_tried():
    with pytest.raises(AdapterError, match=f"supports no transfer in {EARLIER}"):
        await check_client(careless(), [EARLIER])
    assert await check_client(["never-started"], [LINK]) == []
