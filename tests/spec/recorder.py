"""Records an ASGI app's HTTP exchanges as text, with whatever differs from run to run replaced by a name."""

import json
import re
import textwrap

SHOWN_HEADERS = {"content-length", "content-type", "content-disposition", "etag", "accept-ranges", "mcp-files-token"}
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
WIDTH = 110

VARYING = {
    "state": r"mcpf1s\.[\w-]+",
    "token": r"mcpf1\.[\w-]+\.[\w-]+",
    "file": r"(?<=mcp-file://files/)[\w-]+\.[\w-]+",
    "boundary": r"\b[0-9a-f]{64}\b",
    "id": r"\b[0-9a-f]{24,32}\b",
}


class Recorder:
    def __init__(self, app):
        self._app = app
        self.exchanges = []
        """The request and the response, each `[first line, headers, body]`, in the order of the requests."""

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, response = [f"{scope['method']} {scope['path']}", scope["headers"], b""], ["", [], b""]
        self.exchanges.append((request, response))

        async def note_received():
            message = await receive()
            request[2] += message.get("body", b"")
            return message

        async def note_sent(message):
            if message["type"] == "http.response.start":
                response[:2] = str(message["status"]), message["headers"]
            response[2] += message.get("body", b"")
            await send(message)

        return await self._app(scope, note_received, note_sent)

    def texts(self, skip=()):
        """One text for each exchange, but for calls of the methods in `skip`."""
        texts, names, before = [], {}, None
        for request, response in self.exchanges:
            if request[0] != "POST /mcp":
                texts.append(_shorten(f"> {_transfer(*request)}\n\n< {_transfer(*response)}", names))
                continue
            call, answer = (json.loads(_shorten(message[2].decode(), names)) for message in (request, response))
            if call["method"] not in skip:
                capabilities = call["params"].pop("_meta")[CAPABILITIES]
                declared = "" if capabilities == before else f"\n  declaring {_layout(capabilities, 2)}"
                before = capabilities
                result = _without_server_info(answer["result"])
                texts.append(f"> {call['method']} {_layout(call['params'])}{declared}\n\n< {_layout(result)}")
        return texts


def _transfer(line, headers, body):
    shown = [f"{name.decode()}: {value.decode()}" for name, value in headers if name.decode() in SHOWN_HEADERS]
    is_json = body.startswith(b"{")
    content = _layout(json.loads(body)) if is_json else body.decode().replace("\r\n", "\n").rstrip()
    lines = [header for header in shown if not (is_json and header.startswith("content-length"))]
    return "\n".join([line, textwrap.indent("\n".join([*lines, "", content]), "  ")]).rstrip()


def _without_server_info(result):
    meta = {name: value for name, value in result.pop("_meta", {}).items() if not name.endswith("/serverInfo")}
    return result | ({"_meta": meta} if meta else {})


def _shorten(text, names):
    """Equal values get equal names, so that a reader can follow one from message to message."""
    for kind, pattern in VARYING.items():
        known = names.setdefault(kind, {})
        for value in re.findall(pattern, text):
            text = text.replace(value, known.setdefault(value, f"<{kind} {len(known) + 1}>"))
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z", "<time>", text)
    return re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:<port>", text)


def _layout(value, indent=0):
    """JSON, with each part on one line if it fits there."""
    compact = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or indent + len(compact) <= WIDTH - 20:
        return compact
    if isinstance(value, dict):
        items, brackets = [f"{json.dumps(name)}: {_layout(item, indent + 2)}" for name, item in value.items()], "{}"
    else:
        items, brackets = [_layout(item, indent + 2) for item in value], "[]"
    margin = "\n" + " " * indent
    return brackets[0] + ",".join(f"{margin}  {item}" for item in items) + margin + brackets[1]
