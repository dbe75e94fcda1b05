"""A server that hangs, floods, sends garbage or dies gets a bounded, clear result."""

import asyncio
import json
import socket
import sys
from contextlib import aclosing

import pytest

from mcp_files_conformance import http
from mcp_files_conformance.listen import Authority, Response, listen
from mcp_files_conformance.model import MERGED, CannotRun, CouldNotTest, Outcome
from mcp_files_conformance.reports import Report
from mcp_files_conformance.server.runner import check_server
from mcp_files_conformance.server.setup import Setup
from mcp_files_conformance.server.subject import Server
from mcp_files_conformance.server.targets import transfer
from mcp_files_conformance.wire import LEGACY

pytestmark = pytest.mark.anyio

FILE = {"type": "object", "x-mcp-file": {}, "required": ["id", "mimeType", "size"]}
TOOL = {"name": "save", "inputSchema": {"type": "object", "properties": {"file": FILE}, "required": ["file"]}}
SETTINGS = {"io.modelcontextprotocol/files": {"upload": {}, "maxInlineBytes": 1000}}
RESULTS = {"server/discover": {"capabilities": {"extensions": SETTINGS}}, "tools/list": {"tools": [TOOL]}}
EVENTS = [("Content-Type", "text/event-stream")]


def answer(message, **outcome):
    return Response(200, [], json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}).encode())


def serving(on_call, results=RESULTS):
    async def handler(request):
        message = json.loads(await request.body())
        if message["method"] == "tools/call":
            return await on_call(request)
        if message["method"] in results:
            return answer(message, result=results[message["method"]])
        return answer(message, error={"code": -32601, "message": "No"})

    return handler


async def endless(piece):
    while True:
        yield piece


async def hang(request):
    await request.hung_up()


async def die(request):
    return None


async def send_garbage(request):
    await request.send(b"\x00\xff garbage\r\n\r\n")


async def flood(request):
    return Response(200, [], endless(b"x" * 65536))


async def flood_with_events(request):
    return Response(200, EVENTS, endless(b'data: {"method": "notifications/progress"}\n\n' * 1000))


async def send_html(request):
    return Response(200, [], b"<html>")


async def nest_deeply(request):
    return Response(200, [], b"[" * 100_000)


async def crash(request):
    return Response(500, [], b"Internal Server Error")


MISBEHAVIOURS = {
    hang: "none within",
    die: "closed early",
    send_garbage: "broken HTTP",
    flood: "more than 200000 bytes",
    flood_with_events: "more than 200000 bytes",
    send_html: "without a JSON-RPC response",
    nest_deeply: "without a JSON-RPC response",
    crash: "HTTP 500",
}


@pytest.fixture(autouse=True)
def _low_limit(monkeypatch):
    monkeypatch.setattr(http, "MAX_RESPONSE_BYTES", 200_000)


def patience(misbehave):
    return 1.5 if misbehave is hang else 30


@pytest.mark.parametrize("misbehave", MISBEHAVIOURS)
async def test_misbehaving_calls_fail_the_run_and_pass_no_refusal(misbehave):
    async with listen(serving(misbehave)) as listener:
        findings = await check_server(Setup(url=listener.origin, tools=["save"], timeout=patience(misbehave)))
    results = {result.case.id.rpartition("/")[2]: result for result in findings.results}
    assert Report("", findings.results).exit_status == 1
    assert MISBEHAVIOURS[misbehave] in results["inline-file-is-accepted"].actual
    assert [name for name, each in results.items() if each.outcome is Outcome.HARNESS_ERROR] == []
    assert [name for name, each in results.items() if each.outcome is Outcome.PASS and "refused" in name] == []


@pytest.mark.parametrize("misbehave", MISBEHAVIOURS)
async def test_misbehaving_from_the_start_runs_nothing(misbehave):
    async with listen(misbehave) as listener:
        with pytest.raises(CannotRun, match=MISBEHAVIOURS[misbehave]):
            await check_server(Setup(url=listener.origin, timeout=patience(misbehave)))


async def test_a_list_of_tools_is_followed_page_by_page_but_not_for_ever():
    async def handler(request):
        message = json.loads(await request.body())
        if message["method"] != "tools/list":
            return answer(message, result=RESULTS.get(message["method"], {}))
        page = int(message["params"].get("cursor", 0))
        is_last = page == 2 and request.path == "/finite"
        return answer(
            message, result={"tools": [TOOL | {"name": f"t{page}"}], "nextCursor": None if is_last else str(page + 1)}
        )

    async with listen(handler) as listener:
        finite = await check_server(Setup(url=listener.origin + "/finite"), only=["markers"])
        endless = await check_server(Setup(url=listener.origin), only=["markers-are"])
    assert finite.candidates == ["t0", "t1", "t2"]
    assert "more than 200 pages" in endless.results[0].actual


@pytest.mark.parametrize(("status", "advice"), [(401, "--header"), (404, "whole MCP address"), (307, "redirects")])
async def test_a_refused_or_redirected_address_says_what_to_do(status, advice):
    async def handler(request):
        return Response(status)

    async with listen(handler) as listener:
        with pytest.raises(CannotRun, match=advice):
            await check_server(Setup(url=listener.origin))


async def test_an_unknown_authority_is_named(tmp_path):
    authority = Authority()
    (tmp_path / "ca.pem").write_bytes(authority.pem)
    async with listen(serving(die), authority.server_context(), named=True) as listener:
        url = f"https://localhost:{listener.port}"
        with pytest.raises(CannotRun, match="--ca-file"):
            await check_server(Setup(url=url))
        assert (await check_server(Setup(url=url, ca_file=tmp_path / "ca.pem"))).survey.dialects == [MERGED]


async def test_a_server_that_is_still_starting_is_waited_for():
    unready = [None, Response(503)]

    async def handler(request):
        return unready.pop() if unready else await serving(die)(request)

    async with listen(handler) as listener:
        assert (await check_server(Setup(url=listener.origin, wait=60))).survey.dialects == [MERGED]


async def test_a_closed_port_runs_nothing():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(CannotRun, match="failed connection"):
            await check_server(Setup(url=f"http://127.0.0.1:{reserved.getsockname()[1]}", wait=0.3))


async def test_a_server_without_files_or_without_the_named_tool_runs_nothing():
    async with listen(serving(die, {"server/discover": {}, "tools/list": {"tools": [{"name": "add"}]}})) as listener:
        with pytest.raises(CannotRun, match="no sign of any dialect"):
            await check_server(Setup(url=listener.origin))
        with pytest.raises(CannotRun, match="no tool save; it has: add"):
            await check_server(Setup(url=listener.origin, tools=["save"]))
        forced = await check_server(Setup(url=listener.origin), [MERGED])
    assert Report("", forced.results).exit_status == 2


async def test_a_server_that_echoes_the_credential_does_not_get_it_into_the_results():
    async def echo(request):
        return Response(
            500, [("X-Echo", request.header("x-key"))], f"bad {request.header('x-key')} {request.query}".encode()
        )

    async with listen(serving(echo)) as listener:
        setup = Setup(url=listener.origin + "/?key=QUERY-SECRET", headers=[("X-Key", "Token SECRET")], tools=["save"])
        findings = await check_server(setup)
    assert "bad [redacted]" in str(findings.results)
    assert "SECRET" not in str(findings.results)


@pytest.mark.parametrize(
    ("program", "said"),
    [
        ("pass", "end of the server's output"),
        ("import time; time.sleep(60)", "none within"),
        ("while True: print('garbage')", "none within"),
        ("print('x' * 40_000_000)", "a line of more than"),
    ],
)
async def test_misbehaving_on_stdio_runs_nothing(program, said):
    setup = Setup(command=[sys.executable, "-c", program], timeout=1 if said == "none within" else 30)
    with pytest.raises(CannotRun, match=said):
        await check_server(setup)
    assert len(asyncio.all_tasks()) <= 2  # This test's own, and its runner's.


async def test_a_command_that_does_not_exist_runs_nothing(tmp_path):
    with pytest.raises(CannotRun, match="could not be started"):
        await check_server(Setup(command=[str(tmp_path / "missing")]))


async def test_an_event_stream_is_read_up_to_its_response_however_it_is_cut():
    answers = []

    async def handler(request):
        message = json.loads(await request.body())
        if "method" not in message:
            answers.append(message)
            return Response(202)
        stream = (
            ": keep-alive\r\n\r\nid: 1\r\ndata:\r\n\r\n"
            'data: {"id": "s", "method": "ping"}\n\n'
            f'event: message\r\ndata: {{"id": {message["id"]},\r\ndata: "result": {{"a": "é"}}}}\r\n\r\n'
        )

        async def byte_by_byte():
            for byte in stream.encode():
                yield bytes([byte])
            await request.hung_up()

        return Response(200, EVENTS, byte_by_byte())

    async with listen(handler) as listener, aclosing(Server(Setup(url=listener.origin, timeout=60))) as server:
        assert (await server.request("tools/list")).result == {"a": "é"}
    assert [(each["id"], each["error"]["code"]) for each in answers] == [("s", -32601)]


ASKING_SERVER = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message.get("method") == "initialize":
        print(json.dumps({"id": message["id"], "result": message["params"]}), flush=True)
    elif message.get("method") == "tools/call":
        print(json.dumps({"id": "question", "method": "elicitation/create"}), flush=True)
        print(json.dumps({"id": message["id"], "result": json.loads(input())["result"]}), flush=True)
"""


async def test_a_question_from_an_older_server_on_stdio_is_answered():
    async def answerer(request):
        return {"asked": request["method"]}

    async with aclosing(Server(Setup(command=[sys.executable, "-c", ASKING_SERVER], timeout=60))) as server:
        reply = await server.request("tools/call", protocol=LEGACY, answerer=answerer)
    assert reply.result == {"asked": "elicitation/create"}


async def test_a_target_on_loopback_is_reached_only_from_there_or_if_allowed():
    async def handler(request):
        return Response(200, [], await request.body())

    async with listen(handler) as listener:
        put = http.Request("PUT", f"http://localhost:{listener.port}/", [("Transfer-Encoding", "chunked")], b"abc")
        with pytest.raises(CouldNotTest, match="--allow localhost"):
            await transfer(Server(Setup(command=["unused"])), put)
        assert listener.connections == 0
        for setup in (Setup(url=listener.origin), Setup(command=["unused"], allow=["localhost"])):
            async with aclosing(Server(setup)) as server:
                assert (await transfer(server, put)).body == b"abc"
