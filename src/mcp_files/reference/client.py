"""The reference client as a conformance adapter: `python -m mcp_files.reference.client URL`.

`MCP_CONFORMANCE_SCENARIO` says who is asking: this project's suite (notes/client-adapter.md), or the working group's.
"""

import json
import os
import ssl
import sys
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import MCPError, StdioServerParameters
from mcp.types import ElicitResult

from mcp_files.client import Client, OutcomeUnknown, ToolNotRun, TransferError, TransferPolicy, Upload

Json = dict[str, Any]

BRISK = TransferPolicy(repeat_delay=0.001)
"""The scripted failures do not heal with time, so waiting between attempts would only slow the run."""


async def work_through_cases(feed: str, context: Json) -> None:
    trust = ssl.create_default_context(cafile=context["caFile"])
    report: Json = {}
    async with httpx2.AsyncClient(verify=trust, trust_env=False, timeout=None) as http:
        while (answer := (await http.post(feed, json=report)).raise_for_status()).status_code == 200:
            try:
                report = await perform(answer.json(), trust)
            except Exception as error:
                report = {"outcome": "crashed", "message": repr(error)}


async def perform(case: Json, trust: ssl.SSLContext) -> Json:
    async def answer_form(context: object, params: Any) -> ElicitResult:
        try:
            return await client.fill_form(params, with_uploads(case["form"]))
        except TransferError:
            return ElicitResult(action="decline")

    server = case.get("url") or StdioServerParameters(command=case["command"][0], args=case["command"][1:])
    use_proxy(case.get("proxy"))
    async with Client(
        server,
        dialect=case["dialect"],
        allow=case["allowedTransferAddresses"],
        headers=case.get("headers"),
        ssl_context=trust,
        save_to=Path(case["downloadDirectory"]),
        policy=BRISK,
        elicitation_callback=answer_form if "form" in case else None,
    ) as client:
        reports = [await attempt(client, case) for _ in range(case.get("tries", 1))]
    return reports[-1]


async def attempt(client: Client, case: Json) -> Json:
    try:
        if "resource" in case:
            await client.read_resource(case["resource"])
        elif (await client.call_tool(case["tool"], with_uploads(case["arguments"]))).is_error:
            return {"outcome": "failed", "message": "The tool answered with an error."}
    except ToolNotRun as error:
        return {"outcome": "not-run", "message": str(error)}
    except OutcomeUnknown as error:
        return {"outcome": "unknown", "message": str(error)}
    except (TransferError, MCPError) as error:
        return {"outcome": "failed", "message": str(error)}
    return {"outcome": "completed"}


def with_uploads(value: Any) -> Any:
    match value:
        case {"$file": file}:
            return Upload(Path(file["path"]), name=file["name"] or "", mime_type=file["mimeType"])
        case dict():
            return {name: with_uploads(member) for name, member in value.items()}
        case list():
            return [with_uploads(item) for item in value]
    return value


def use_proxy(url: str | None) -> None:
    """The client finds its proxy in the environment. An operator's own must not carry the suite's traffic."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    if url:
        os.environ["HTTPS_PROXY"] = url


async def upload_scenario(url: str, context: Json) -> None:
    """The working group's five uploads. The tools, names and bytes are fixed by its suite."""

    def text(content: bytes, name: str) -> Upload:
        return Upload(content, name=name, mime_type="text/plain")

    pair = {"first": text(b"abc", "first.txt"), "second": text(b"second file", "second.txt")}
    single = {"file": text(b"abc", "file.txt")}
    awkward = {"file": text(b"form bytes", 'nested\\other/ordérs"\r\n.txt')}
    cases = {"raw": pair, "form": awkward, "failed": pair, "second": single, "invalid": single}
    allowed = context["allowedTransferAddresses"]
    async with (
        Client(url, dialect="draft-2026-11-07", allow=allowed) as client,
        httpx2.AsyncClient(trust_env=False) as http,
    ):
        for name, files in cases.items():
            tool = "save_files" if files is pair else "save_to_folder"
            outcome = await attempt(client, {"tool": tool, "arguments": {"folderId": name, **files}})
            report = {"case": name, "failed": outcome["outcome"] != "completed"}
            if name == "invalid" and allowed:  # Its one allowed address is the host of this case's target.
                report |= {"address": allowed[0], "addressAllowed": client.permits(allowed[0])}
            await http.post(context["reportUrl"], json=report)


async def download_scenario(url: str, context: Json) -> None:
    """The working group's three downloads, each into a folder named after its variant."""
    for variant in ("valid", "short", "wrong-digest"):
        async with Client(
            url, dialect="draft-2026-11-07", save_to=Path(context["downloadDirectory"], variant)
        ) as client:
            await client.list_tools()  # Its suite wants to see the declaration on a listing first.
            await attempt(client, {"tool": "export_orders", "arguments": {"variant": variant}})


SCENARIOS = {
    "mcp-files-cases": work_through_cases,
    "file-uploads-client-upload": upload_scenario,
    "file-uploads-client-download": download_scenario,
}


def main() -> None:
    scenario = SCENARIOS.get(os.environ.get("MCP_CONFORMANCE_SCENARIO", ""))
    if scenario is None or len(sys.argv) < 2:
        print(f"Pass a URL, and set MCP_CONFORMANCE_SCENARIO to one of: {', '.join(SCENARIOS)}.", file=sys.stderr)
        sys.exit(2)
    anyio.run(scenario, sys.argv[-1], json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")))


if __name__ == "__main__":
    main()
