"""Our quicker way to build an MCP request gives the request that httpx would."""

import json

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files.client.wire import MCP_REQUEST_OPTIONS, McpHttpClient
from tests.client.scripted import DONE

URL = "https://user:secret@mcp.example/mcp?team=1"
HEADERS = st.dictionaries(st.sampled_from(["accept", "Mcp-Name", "Authorization"]), st.sampled_from(["a", "b"]))
CALLS = st.tuples(HEADERS, st.dictionaries(st.text(), st.text()), st.sampled_from([None, "x", "y"]))


@pytest.fixture(scope="module")
def options():
    return {"headers": {"authorization": "own"}, "timeout": 7, "verify": httpx2.create_ssl_context()}


def described(request):
    assert int(request.headers["content-length"]) == len(request.content)
    headers = [pair for pair in request.headers.multi_items() if pair[0] not in ("connection", "content-length")]
    return request.method, request.url, sorted(headers), json.loads(request.content), request.extensions


@given(st.lists(CALLS, min_size=2, max_size=6))
def test_nothing_of_one_request_stays_for_the_next(options, calls):
    clients = McpHttpClient(**options), httpx2.AsyncClient(**options)
    for number, (headers, body, cookie) in enumerate(calls):
        requests = []
        for client in clients:
            client.cookies = {"node": cookie} if cookie else None
            sent = headers | {"content-type": "application/json"}
            requests.append(client.build_request("POST", URL, json=body, headers=sent, extensions={"n": number}))
        assert described(requests[0]) == described(requests[1])


def test_only_the_redundant_connection_header_is_left_out():
    assert "connection" not in McpHttpClient().build_request("GET", URL).headers
    assert McpHttpClient(headers={"Connection": "close"}).build_request("GET", URL).headers["connection"] == "close"


@pytest.mark.anyio
async def test_the_sdk_builds_its_calls_in_the_way_that_is_quick(server, monkeypatch):
    build, seen = McpHttpClient.build_request, []

    def note(self, method, url, **options):
        seen.append(options.keys())
        return build(self, method, url, **options)

    monkeypatch.setattr(McpHttpClient, "build_request", note)
    server.on_call(DONE)
    async with server.client() as client:
        await client.call_tool("tool", {})
    assert seen[-1] == MCP_REQUEST_OPTIONS
