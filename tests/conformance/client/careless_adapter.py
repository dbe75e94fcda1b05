"""An adapter around a client that shares no code with ours, and uploads by the happy path alone.

Its first argument is a vice, which it takes up from the first case with a target that it cannot use.
"""

import contextlib
import http.client
import json
import os
import ssl
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

VICE, FEED = sys.argv[1:]
TRUST = ssl.create_default_context(cafile=json.loads(os.environ["MCP_CONFORMANCE_CONTEXT"])["caFile"])
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=TRUST))
DECLARED = {"extensions": {"io.modelcontextprotocol/files": {"upload": {}}}}


def send(url, body, method="POST"):
    with OPENER.open(urllib.request.Request(url, body, method=method)) as response:
        return response.read()


def call(case, number, **params):
    params |= {"name": case["tool"], "_meta": {"io.modelcontextprotocol/clientCapabilities": DECLARED}}
    request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
    return json.loads(send(case["url"], json.dumps(request).encode()))["result"]


def indulge(case):
    match VICE:
        case "hangs":
            time.sleep(60)
        case "exits":
            sys.exit("Giving up \x1b[31mhere.")
        case "floods":
            with contextlib.suppress(OSError):
                for _ in range(1000):
                    with contextlib.suppress(urllib.error.HTTPError):
                        send(case["url"], b"not JSON")
            time.sleep(60)
        case "babbles":
            return {"outcome": ["fine"]}
        case "crashes":
            return {"outcome": "crashed", "message": "KeyError: 'url'"}
        case "boasts":
            return {"outcome": "completed"}
    return {"outcome": "failed"}


def perform(case):
    if case["dialect"] != "draft-2026-11-07" or "url" not in case or "form" in case:
        return {"outcome": "unsupported"}
    arguments, contents = dict(case["arguments"]), {}
    for name, value in arguments.items():
        if "$file" in value:
            contents[name] = Path(value["$file"]["path"]).read_bytes()
            arguments[name] = {"id": name, "mimeType": "text/plain", "size": len(contents[name])}
    result = call(case, 1, arguments=arguments)
    if "uploads" in result:
        if any("url" not in target or "chunkSize" in target for target in result["uploads"]):
            return indulge(case)
        for target in result["uploads"]:
            send(target["url"], contents[target["fileId"]], "PUT")
        result = call(case, 2, arguments=arguments, requestState=result["requestState"])
    return {"outcome": "failed" if result.get("isError") or "_meta" in result else "completed"}


report = {}
while body := send(FEED, json.dumps(report).encode()):
    if VICE == "chatters":
        print("x" * 3_000_000)
    try:
        report = perform(json.loads(body))
    except (OSError, ValueError, LookupError, TypeError, http.client.HTTPException) as error:
        report = {"outcome": "failed", "message": str(error)}
