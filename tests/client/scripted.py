"""A loopback server that says what a test tells it to, as an MCP endpoint and as the targets that it names."""

import base64
import hashlib
import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mcp_files.client import Client, TransferPolicy

EXTENSION = "io.modelcontextprotocol/files"
MARKER = "planted-marker-0123456789"
STATE = f" state {MARKER} "
DONE = {"content": [{"type": "text", "text": "done"}]}
HANG_UP = object()


def digest(data):
    value = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return {"algorithm": "sha-256", "value": value}


def file_input(*required, without=(), **marker):
    members = [name for name in ("id", "name", "mimeType", "size", "digest", "data") if name not in without]
    properties = {name: {} for name in members}
    return {"type": "object", "x-mcp-file": marker, "properties": properties, "required": ["id", "size", *required]}


def file_uri(**marker):
    return {"type": "string", "format": "uri", "x-mcp-file": marker}


@dataclass
class Error:
    code: int
    message: str = "refused"


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut: int | None = None
    """Hang up after this many bytes of the body."""


@dataclass
class Early:
    """Answer without reading the request's body, then hang up or just sit there."""

    reply: Reply | None
    linger: bool = False


class Scripted(ThreadingHTTPServer):
    """Each list of answers is used in turn, and its last one from then on. An answer may be a function."""

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.settings = {"upload": {}}
        self.properties = {"file": file_input()}
        self.answers = {"tools/call": [DONE]}
        self.replies = [Reply()]
        self.messages = []
        self.transfers = []
        self.connections = set()
        self.arrived = threading.Event()
        self.closing = threading.Event()

    def client(self, policy=None, **options):
        options.setdefault("allow", ["127.0.0.1"])
        return Client(
            options.pop("url", self.url), policy=TransferPolicy(**{"repeat_delay": 0} | (policy or {})), **options
        )

    def on_call(self, *answers):
        self.answers["tools/call"] = list(answers)

    def sent(self, method="tools/call"):
        return [message.get("params") for message in self.messages if message.get("method") == method]

    def target(self, **changes):
        members = {"url": f"{self.origin}/t/{MARKER}?sig={MARKER}", "credentials": "omit"} | changes
        return {name: value for name, value in members.items() if value is not None}

    def upload_request(self, *targets):
        uploads = [{"fileId": f"file-{number}", **target} for number, target in enumerate(targets, 1)]
        return {"resultType": "upload_required", "uploads": uploads, "requestState": STATE}

    def asks_for_upload(self, **changes):
        self.on_call(self.upload_request(self.target(**changes)), DONE)

    def offers(self, data, *more, **changes):
        described = {"name": "out.txt", "mimeType": "text/plain", "size": len(data), "digest": digest(data)}
        self.on_call({**DONE, "_meta": {EXTENSION: {"downloads": [self.target(**described | changes), *more]}}})
        self.replies = [Reply(body=data)]

    def answer(self, message):
        self.messages.append(message)
        extensions = {} if self.settings is None else {EXTENSION: self.settings}
        cache = {"ttlMs": 0, "cacheScope": "private"}
        tool = {"name": "tool", "inputSchema": {"type": "object", "properties": self.properties}}
        usual = {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"extensions": extensions}},
            "tools/list": {"tools": [tool]},
        }
        method = message["method"]
        answer = _next(self.answers.get(method) or [usual.get(method, Error(-32601))], message.get("params"))
        return {"resultType": "complete", **cache, **answer} if isinstance(answer, dict) else answer

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        if self.path.partition("?")[0].rstrip("/") not in ("/mcp", "/old"):
            return self.do_PUT()
        message = json.loads(self.read_body())
        if self.path == "/old":
            return self.reply(Reply(307, headers={"Location": "/mcp"}))
        answer = self.server.answer(message)
        if answer is HANG_UP:
            return self.reply(None)
        outcome = {"error": vars(answer)} if isinstance(answer, Error) else {"result": answer}
        body = json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}).encode()
        return self.reply(Reply(200, body, {"Content-Type": "application/json", "Set-Cookie": "a=b"}))

    def do_PUT(self):
        seen = Seen(self.command, self.path, dict(self.headers), b"")
        self.server.transfers.append(seen)
        self.server.connections.add(self.client_address)
        reply = _next(self.server.replies, seen)
        if not isinstance(reply, Early):
            seen.body = self.read_body()
            return self.reply(reply)
        if reply.reply:
            self.reply(reply.reply)
        self.server.arrived.set()
        if reply.linger:
            self.server.closing.wait()
        return self.reply(None)

    do_GET = do_CONNECT = do_PUT

    def read_body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, reply):
        self.close_connection = reply is None or reply.cut is not None
        if reply is not None:
            self.send_response_only(reply.status)
            for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: reply.cut])

    def log_message(self, *arguments):
        pass


@contextmanager
def running(tls=None):
    with Scripted(tls) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _next(answers, argument):
    answer = answers.pop(0) if len(answers) > 1 else answers[0]
    return answer(argument) if callable(answer) else answer
