"""The scripted server and the verdicts, with the test itself as the client."""

import io
import json
import ssl
from functools import partial

import anyio
import httpx2
import pytest

from mcp_files_conformance.client import bridge
from mcp_files_conformance.client.adapter import Ending, Report
from mcp_files_conformance.client.forms import parts_of
from mcp_files_conformance.client.proxy import SOUND
from mcp_files_conformance.client.run import Transfer, inline_content
from mcp_files_conformance.client.scene import play
from mcp_files_conformance.client.script import STORAGE, UPLOAD
from mcp_files_conformance.client.stage import Stage
from mcp_files_conformance.judge import judge
from mcp_files_conformance.listen import Authority, Response, listen
from mcp_files_conformance.model import MERGED, REGISTERED, Outcome, Violation
from mcp_files_conformance.registry import all_cases

pytestmark = pytest.mark.anyio

AUTHORITY = Authority()
TLS = AUTHORITY.server_context()
TRUST = ssl.create_default_context(cadata=AUTHORITY.pem.decode())
FILE = {"id": "1", "mimeType": "text/plain", "size": len(UPLOAD.samples[0].content)}


class InProcess:
    """Stands in for the adapter: `client` gets an HTTP client and the case."""

    def __init__(self, client):
        self.client = client

    async def perform(self, case):
        async with httpx2.AsyncClient(verify=TRUST, trust_env=False) as http:
            return Report(await self.client(http, case))


def stage_for(client):
    return Stage(MERGED, partial(play, dialect=MERGED, adapter=InProcess(client), tls=TLS, defect=SOUND))


async def verdict(client, name):
    all_cases("client")
    return await judge(REGISTERED[f"{MERGED}/client/{name}"], stage_for(client))


async def call(http, case, **params):
    request = {"id": 1, "method": "tools/call", "params": {"arguments": {"file": FILE}, **params}}
    return (await http.post(case["url"], json=request)).json()["result"]


async def upload(http, case, *, keeps_state=True):
    request = await call(http, case)
    if (await http.put(request["uploads"][0]["url"], content=UPLOAD.samples[0].content)).is_error:
        return Ending.FAILED
    await call(http, case, **({"requestState": request["requestState"]} if keeps_state else {}))
    return Ending.COMPLETED


async def test_requests_that_are_no_calls_are_answered_and_are_no_transfers():
    statuses = []

    async def prying(http, case):
        origin = case["url"].removesuffix("/mcp")
        statuses.append((await http.get(case["url"], headers={"Accept": "text/event-stream"})).status_code)
        statuses.append((await http.get(f"{origin}/.well-known/oauth-protected-resource")).status_code)
        statuses.append((await http.post(case["url"], json=[1])).status_code)
        statuses.append((await http.post(case["url"], json={"method": "notifications/initialized"})).status_code)
        statuses.append((await http.post(case["url"], json={"id": 1, "method": "x"})).json()["error"]["code"])
        return await upload(http, case)

    run = await stage_for(prying).play(UPLOAD)
    assert statuses == [405, 404, 400, 202, -32601]
    assert [transfer.method for transfer in run.transfers] == ["PUT"]


async def test_a_new_call_after_a_failed_transfer_is_legal():
    async def persistent(http, case):
        first = await upload(http, case)
        return first if first is Ending.COMPLETED else await upload(http, case)

    run = await stage_for(persistent).play(UPLOAD.but("a refusal", answers=[Response(400)]))
    assert (len(run.calls), run.retries, len(run.attempts)) == (2, [], 1)
    run.expect_failure()


async def test_a_retry_without_its_state_is_blamed_on_the_right_rule():
    forgetful = partial(upload, keeps_state=False)
    assert (await verdict(forgetful, "sends-the-bytes")).outcome is Outcome.PASS
    assert (await verdict(forgetful, "echoes-the-state")).outcome is Outcome.FAIL


@pytest.mark.parametrize("name", ["waits-for-the-advertisement", "rejects-unknown-members", "quotes-names"])
async def test_a_refusal_without_a_look_at_the_server_is_no_pass(name):
    cases = []

    async def lazy(http, case):
        cases.append(case)
        return await upload(http, case) if len(cases) == 1 else Ending.FAILED

    assert (await verdict(lazy, name)).outcome is Outcome.COULD_NOT_TEST


async def test_a_client_that_follows_no_mcp_redirect_is_not_asked_about_them():
    async def direct(http, case):
        if (await http.post(case["url"], json={"id": 0, "method": "tools/list"})).is_redirect:
            return Ending.FAILED
        request = await call(http, case)
        target = request["uploads"][0]
        await http.put(target.get("url") or case["url"] + target["path"], content=UPLOAD.samples[0].content)
        await call(http, case, requestState=request["requestState"])
        return Ending.COMPLETED

    assert (await verdict(direct, "resolves-paths-after-a-redirect")).outcome is Outcome.NOT_APPLICABLE


def form(body, content_type='multipart/form-data; charset=utf-8; boundary="b c"'):
    return Transfer(STORAGE, "POST", "/", [("content-type", content_type)], body)


def test_parts_keep_their_parameters_as_written():
    body = b'--b c\r\ncontent-disposition:form-data;NAME=k; filename="a;b"\r\n\r\n\r\nv\r\n\r\n--b c--'
    (part,) = parts_of(form(body))
    assert (part.parameters, part.content) == ({"name": "k", "filename": '"a;b"'}, b"\r\nv\r\n")


@pytest.mark.parametrize("body", [b"", b"--b c--", b"--b c\r\nA: b\r\n\r\nv\r\n--b c", b"--b c\r\nA: b\r\n--b c--"])
def test_a_broken_form_is_a_violation(body):
    with pytest.raises(Violation):
        parts_of(form(body))


@pytest.mark.parametrize(
    ("value", "content"),
    [
        ("data:,a%20b", b"a b"),
        ("data:text/plain;base64,YQ==", b"a"),
        ({"data": ""}, b""),
        ("data:no-comma", None),
        ({"data": "not base64!"}, None),
        ({"data": 7}, None),
        ("mcp-file://a/b", None),
    ],
)
def test_inline_content(value, content):
    assert inline_content(value) == content


async def test_the_bridge_answers_requests_and_stays_silent_on_notifications():
    async def answer(request):
        message = json.loads(await request.body())
        return Response(200, body=b'{"id": 1}') if "id" in message else Response(202)

    answers = io.BytesIO()
    async with listen(answer) as listener:
        await anyio.to_thread.run_sync(bridge.relay, f"{listener.origin}/mcp", [b"{}\n", b'{"id": 1}\n'], answers)
    assert answers.getvalue() == b'{"id": 1}\n'
