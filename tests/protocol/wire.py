"""A client of a few lines that sends exactly what it is told to, and names each answer as the vectors do."""

import httpx2

MERGED, EARLIER, SEP = "draft-2026-11-07", "draft-2026-10-21", "sep-2631"
EXTENSION = "io.modelcontextprotocol/files"
VERSION = "2026-07-28"
DECLARATIONS = {
    MERGED: {"extensions": {EXTENSION: {"upload": {}, "download": {}}}},
    EARLIER: {"extensions": {EXTENSION: {}}},
    SEP: {"files": {"upload": True, "download": True, "transports": ["https"]}},
}


def request(url, method, params, capabilities, token=None):
    """The JSON-RPC response."""
    meta = {
        "io.modelcontextprotocol/protocolVersion": VERSION,
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    }
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": VERSION, "Mcp-Method": method}
    if method in ("tools/call", "resources/read"):
        headers["Mcp-Name"] = params.get("name") or params["uri"]
    if token:
        headers["Authorization"] = f"Bearer {token}"
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": meta}}
    return _send("POST", url, headers=headers, json=message).json()


def upload(url, target, body):
    """The response of a raw target, which has to be on the server itself."""
    address = target.get("url") or url + target["path"]
    assert address.startswith(url + "/")
    return _send("PUT", address, headers=target.get("headers"), content=body)


def targets_of(response):
    """An upload request's targets by file id, in either draft."""
    result = response.get("result", {})
    listed = result.get("uploads") or result.get("inputRequests", {}).get("uploads", {}).get("params", {}).get("files")
    return {target["fileId"]: target for target in listed or []}


def outcome_of(response):
    if "error" in response:
        return response["error"]["code"]
    if targets_of(response):
        return "upload-request"
    assert response["result"]["resultType"] == "complete"
    return "tool-error" if response["result"].get("isError") else "ran"


def _send(method, url, **options):
    # Plain http on loopback: loading certificates or proxy settings would be most of each test's time.
    return httpx2.request(method, url, verify=False, trust_env=False, timeout=60, **options)
