"""The reference client after `initialize`, and under the working group's contract."""

import gzip
import json
import os
import subprocess
import sys

import anyio
import pytest

from mcp_files_conformance.client import check_client
from mcp_files_conformance.client.proxy import DEFECTS
from mcp_files_conformance.listen import Response, listen
from mcp_files_conformance.model import SEP, Check, Outcome
from mcp_files_conformance.registry import all_cases
from mcp_files_conformance.spec import requirements
from mcp_files_conformance.wire import EXTENSION, digest_of

pytestmark = pytest.mark.anyio

REFERENCE = [sys.executable, "-m", "mcp_files.reference.client"]


async def test_sep_2631_is_judged_after_initialize_too():
    legacy = (
        "import functools, mcp_files.reference.client as adapter;"
        "adapter.Client = functools.partial(adapter.Client, mode='legacy');"
        "adapter.main()"
    )
    only = ["declares-files", "by-its-uri", "authorizes-downloads", "S6", "S19"]
    results = await check_client([sys.executable, "-c", legacy], [SEP], only=only, patience=60)
    assert [result.reading or result.outcome for result in results] == [
        *[Outcome.PASS] * 3,
        "initialize",
        Outcome.NOT_APPLICABLE,
    ]


def test_every_observable_client_rule_has_a_check():
    named = {id for case in all_cases("client") if isinstance(case, Check) for id in case.requirements}
    assert {rule.id for rule in requirements() if rule.role == "client" and rule.needs_check} - named == set()


def test_every_defect_is_used():
    assert {case.defect for case in all_cases("client")} == set(DEFECTS)


def test_without_a_scenario_it_says_what_it_needs():
    ended = subprocess.run([*REFERENCE, "http://127.0.0.1/"], capture_output=True, text=True)
    assert ended.returncode == 2
    assert "set MCP_CONFORMANCE_SCENARIO" in ended.stderr


class WorkingGroup:
    """Enough of the working group's mock server to see that the client keeps its side of that contract."""

    def __init__(self, settings, tools, call):
        self.settings, self.tools, self.call = settings, tools, call
        self.methods, self.others, self.bodies = [], [], {}

    async def handle(self, request):
        body = await request.body()
        if request.path != "/mcp":
            self.others.append((request.path, body))
            return self.bodies.get(request.path, Response(204))
        message = json.loads(body)
        self.methods.append(message["method"])
        result = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        if message["method"] == "server/discover":
            capabilities = {"tools": {}, "extensions": {EXTENSION: self.settings}}
            result |= {"supportedVersions": ["2026-07-28"], "capabilities": capabilities}
        else:
            result |= {"tools": self.tools} if message["method"] == "tools/list" else self.call(message["params"])
        answer = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
        return Response(200, [("Content-Type", "application/json")], answer.encode())

    async def run(self, scenario, context):
        async with listen(self.handle) as listener:
            context = {"name": scenario, "reportUrl": f"{listener.origin}/report", **context}
            variables = {"MCP_CONFORMANCE_SCENARIO": scenario, "MCP_CONFORMANCE_CONTEXT": json.dumps(context)}
            await anyio.run_process([*REFERENCE, f"{listener.origin}/mcp"], env=os.environ | variables)
        assert self.methods.index("tools/list") < self.methods.index("tools/call")


def tool(name, *files):
    properties = {file: {"type": "object", "x-mcp-file": {}} for file in files}
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


async def test_the_working_groups_uploads():
    def call(params):
        files = dict(params["arguments"])
        case = files.pop("folderId")
        if "requestState" in params and case != "second":
            return {"content": []}
        extra = {
            "form": {"method": "POST", "form": {"fields": [], "fileField": "payload"}},
            "invalid": {"path": "/../outside"},
        }
        uploads = [
            {"fileId": file["id"], "path": f"/{case}/{name}", "credentials": "omit", **extra.get(case, {})}
            for name, file in files.items()
        ]
        return {"resultType": "upload_required", "uploads": uploads, "requestState": "s"}

    server = WorkingGroup({"upload": {}}, [tool("save_files", "first", "second"), tool("save_to_folder", "file")], call)
    server.bodies["/mcp/failed/first"] = Response(400)
    await server.run("file-uploads-client-upload", {"allowedTransferAddresses": ["127.0.0.1"]})
    received = dict(server.others)
    assert (received["/mcp/raw/first"], received["/mcp/raw/second"]) == (b"abc", b"second file")
    assert 'filename="ordérs%22%0D%0A.txt"'.encode() in received["/mcp/form/file"]
    assert [json.loads(body) for path, body in server.others if path == "/report"] == [
        {"case": "raw", "failed": False},
        {"case": "form", "failed": False},
        {"case": "failed", "failed": True},
        {"case": "second", "failed": True},
        {"case": "invalid", "failed": True, "address": "127.0.0.1", "addressAllowed": True},
    ]


async def test_the_working_groups_downloads(tmp_path):
    orders = b"id,total\n1,3\n"
    digest = digest_of(orders)

    def call(params):
        target = {"path": f"/{params['arguments']['variant']}", "credentials": "omit"}
        target |= {"name": "orders.csv", "mimeType": "text/csv", "size": len(orders), "digest": digest}
        return {"content": [], "_meta": {EXTENSION: {"downloads": [target]}}}

    server = WorkingGroup({}, [tool("export_orders")], call)
    server.bodies = {
        "/mcp/valid": Response(200, [("Content-Encoding", "gzip")], gzip.compress(orders)),
        "/mcp/short": Response(200, body=orders[:-1]),
        "/mcp/wrong-digest": Response(200, body=orders.upper()),
    }
    await server.run("file-uploads-client-download", {"downloadDirectory": str(tmp_path)})
    assert {path for path, _ in server.others} == set(server.bodies)
    kept = {path: await path.read_bytes() async for path in anyio.Path(tmp_path).glob("*/*")}
    assert kept == {anyio.Path(tmp_path, "valid", "orders.csv"): orders}
