"""The vectors that need a server, run against `mcp-files serve`."""

import time

import pytest

from tests.protocol import wire
from tests.protocol.vectors import cases

LIFETIME = 1
SHORT_LIVED = {f"{what}_lifetime": LIFETIME for what in ("target", "state", "download")}


def start(serve, dialect, **settings):
    draft = wire.MERGED if dialect == wire.SEP else dialect  # either draft is served beside SEP-2631
    return serve("--dialect", draft, "--principals", "2", "--extra-fixtures", **settings)


class Conversation:
    """Has a method for each kind of step, which returns the step's outcome."""

    def __init__(self, server, given):
        self.server = server
        self.dialect = given["dialect"]
        self.tool = given["tool"]
        self.arguments = dict(given["arguments"])
        self.targets = {}
        self.state = None

    def authorize(self, step):
        for name, params in self.arguments.items():
            result = self._request(step, "files/authorizeUpload", params)["result"]
            self.arguments[name], self.targets[name] = result["file"]["uri"], result["upload"]
        return "authorized"

    def call(self, step, **more):
        params = {"name": step.get("tool", self.tool), "arguments": step.get("arguments", self.arguments), **more}
        response = self._request(step, "tools/call", params)
        if targets := wire.targets_of(response):
            self.targets, self.state = targets, response["result"]["requestState"]
        return wire.outcome_of(response)

    def upload(self, step):
        response = wire.upload(self.server.url, self.targets[step["file"]], step["body"])
        assert response.status_code < 500
        return "stored" if response.is_success else "refused"

    def retry(self, step):
        more = {"requestState": step.get("requestState", self.state)}
        if self.dialect == wire.EARLIER:
            outcomes = step.get("outcomes", [{"fileId": file_id, "status": "completed"} for file_id in self.targets])
            more["inputResponses"] = {"uploads": {"resultType": "complete", "files": outcomes}}
        return self.call(step, **more)

    def wait(self, step):
        time.sleep(LIFETIME)
        return "waited"

    def _request(self, step, method, params):
        token = self.server.tokens[1 if step.get("otherPrincipal") else 0]
        return wire.request(self.server.url, method, params, wire.DECLARATIONS[self.dialect], token)


@pytest.mark.parametrize(("given", "allowed"), cases("errors"))
def test_first_answer(serve, given, allowed):
    settings = {"max_inline_bytes": given["server"]["maxInlineBytes"], "upload": given["server"]["upload"]}
    server = start(serve, given["dialect"], **settings)
    params = {"name": given["tool"], "arguments": given["arguments"]}
    response = wire.request(server.url, "tools/call", params, given["capabilities"], server.tokens[0])
    assert wire.outcome_of(response) in allowed


@pytest.mark.parametrize(("given", "allowed"), cases("retries"))
def test_sequence(serve, given, allowed):
    settings = SHORT_LIVED if {"do": "wait"} in given["steps"] else {"max_inline_bytes": 8, "upload": True}
    conversation = Conversation(start(serve, given["dialect"], **settings), given)
    assert [getattr(conversation, step["do"])(step) for step in given["steps"]] in allowed
