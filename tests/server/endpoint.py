"""Short words for raw exchanges with one server."""

import base64
import itertools
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx2

from mcp_files.protocol.files import digest_of
from tests.protocol import wire
from tests.protocol.wire import DECLARATIONS, MERGED, SEP

_ids = itertools.count()


def announced(data, /, digest=False, **members):
    digests = {"digest": {"algorithm": "sha-256", "value": digest_of(data)}} if digest else {}
    return {"id": f"file-{next(_ids)}", "mimeType": "text/plain", "size": len(data), **digests, **members}


def inline(content, **members):
    return announced(content, **{"data": base64.b64encode(content).decode(), **members})


def text_of(response):
    return response["error"]["message"] if "error" in response else response["result"]["content"][-1]["text"]


def refusal_of(response):
    """The text of a tool error."""
    assert wire.outcome_of(response) == "tool-error", response
    return text_of(response)


def value_of(response):
    assert wire.outcome_of(response) == "ran", response
    structured = response["result"]["structuredContent"]
    return structured.get("result", structured)


@dataclass
class Endpoint:
    url: str
    token: str | None = None

    def request(self, method, params, capabilities=DECLARATIONS[MERGED]):
        return wire.request(self.url, method, params, capabilities, self.token)

    def call(self, name, arguments, capabilities=DECLARATIONS[MERGED], **params):
        return self.request("tools/call", {"name": name, "arguments": arguments, **params}, capabilities)

    def retry(self, name, arguments, response, capabilities=DECLARATIONS[MERGED], **params):
        return self.call(name, arguments, capabilities, requestState=response["result"]["requestState"], **params)

    def tools(self, capabilities=DECLARATIONS[MERGED]):
        return {tool["name"]: tool for tool in self.request("tools/list", {}, capabilities)["result"]["tools"]}

    def transfer(self, target, method=None, headers=(), **options):
        address = target.get("url") or self.url + target["path"]
        assert address.startswith("http://127.0.0.1:")
        headers = {**target.get("headers", {}), **dict(headers)}
        method = method or target.get("method", "GET")
        return httpx2.request(method, address, headers=headers, verify=False, trust_env=False, timeout=60, **options)

    def put(self, target, body, **options):
        return self.transfer(target, "PUT", content=body, **options)

    def begin_put(self, target, length, part):
        """A connection on which only part of a body has been sent."""
        url = urlsplit(target.get("url") or self.url + target["path"])
        headers = {"Host": url.netloc, "Content-Length": length, **target["headers"]}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        connection = socket.create_connection(("127.0.0.1", url.port), timeout=60)
        connection.sendall(f"PUT {url.path} HTTP/1.1\r\n{head}\r\n".encode() + part)
        return connection

    def upload_all(self, response, *bodies):
        for target, body in zip(wire.targets_of(response).values(), bodies, strict=True):
            assert self.put(target, body).status_code == 200

    def send(self, name, arguments, *bodies):
        """The whole flow of the merged draft."""
        first = self.call(name, arguments)
        self.upload_all(first, *bodies)
        return self.retry(name, arguments, first)

    def authorize(self, method, **params):
        return self.request(f"files/authorize{method}", params, DECLARATIONS[SEP])

    def file_uri(self, body, **params):
        result = self.authorize("Upload", **params)["result"]
        assert self.put(result["upload"], body).status_code == 200
        return result["file"]["uri"]


def only_target(response):
    (target,) = wire.targets_of(response).values()
    return target


def downloads_of(response):
    return response["result"]["_meta"][wire.EXTENSION]["downloads"]
