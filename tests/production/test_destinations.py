import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Annotated

import pytest
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import InputRequiredResult, ToolAnnotations
from starlette.responses import JSONResponse, Response

from mcp_files import Destination, File, HttpDestination, RequireDigest, Store
from mcp_files.reference.extra_fixtures import confirmed
from mcp_files.reference.server import StaticTokens
from tests.production.manual import run_example
from tests.protocol import wire
from tests.server.endpoint import Endpoint, announced, inline, only_target, refusal_of, value_of
from tests.serving import in_thread, wait_for

MIB = 1024**2
Sent = Annotated[File, Destination("api")]


@pytest.fixture
def serve(server, start, backend):
    """A server whose tools send their files to the backend. `steps` replaces arguments of its destination."""

    def serve(destination=None, server=server, steps=(), **settings):
        @server.tool()
        async def keep(files: list[Sent]) -> list:
            return [file.receipt for file in files]

        @server.tool(annotations=ToolAnnotations(idempotent_hint=True))
        async def keep_again(file: Sent) -> dict[str, object]:
            return file.receipt

        place = f"{backend.url}/files/{{key}}"
        usual = {"upload": f"PUT {place}?name={{name}}", "commit": f"POST {place}/publish", "confirm": f"HEAD {place}"}
        destination = destination or HttpDestination(**{**usual, "discard": f"DELETE {place}", **dict(steps)})
        return start(server, destinations={"api": destination}, sweep_interval=0.05, **settings)

    return serve


@pytest.fixture
def from_manual(backend, tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_FILES_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("MCP_FILES_SWEEP_INTERVAL", "0.05")
    with ExitStack() as stack:

        def serve(name):
            names = run_example("destinations.md", f'MCPServer("{name}")', {f"https://{name}.example.com": backend.url})
            return Endpoint(stack.enter_context(in_thread(names["server"].streamable_http_app())))

        yield serve


def test_the_first_example_commits_only_on_the_retry_and_touches_no_disk(from_manual, backend, tmp_path):
    endpoint, body = from_manual("archive"), random.randbytes(3 * MIB)
    arguments = {"file": announced(body, name="../Q3 r\u00e9sum\u00e9&.txt")}
    first = endpoint.call("archive_file", arguments)
    endpoint.upload_all(first, body)
    (upload,) = backend.requests
    assert upload.query_params["name"] == "Q3 r\u00e9sum\u00e9&.txt"
    assert (upload.headers["content-type"], upload.headers["content-length"]) == ("text/plain", str(3 * MIB))
    assert not list((tmp_path / "state" / "files").iterdir())
    assert value_of(endpoint.retry("archive_file", arguments, first)) == "Archived as published"
    assert (backend.completed, backend.count("POST", "/publish")) == ([body], 1)


@pytest.mark.parametrize("size", [3, MIB, 2 * MIB])
@pytest.mark.parametrize(("fault", "status"), [("corrupt", 422), ("short", 400), ("long", 413)])
def test_the_backend_never_sees_a_bad_upload_complete(serve, backend, size, fault, status):
    endpoint, body = serve(), bytes(size)
    target = only_target(endpoint.call("keep", {"files": [announced(body, digest=True)]}))

    def pieces():
        yield {"corrupt": body[:-1] + b"!", "short": body[:-1], "long": body}[fault]
        time.sleep(0.1)  # so that the extra byte comes alone
        yield b"!" if fault == "long" else b""

    assert endpoint.put(target, pieces()).status_code == status
    assert backend.received < size
    assert endpoint.put(target, body).status_code == 200
    assert backend.completed == [body]


def test_a_second_file_part_stops_the_first_from_completing(serve, backend):
    endpoint = serve(form=True)
    target = only_target(endpoint.call("keep", {"files": [announced(bytes(2 * MIB))]}))
    assert endpoint.transfer(target, files=[("file", bytes(2 * MIB)), ("file", b"")]).status_code == 400
    assert backend.completed == []


def test_a_lease_keeps_two_replicas_from_both_sending(serve, backend):
    one, other, body = serve(), serve(server=MCPServer("tests", log_level=None)), bytes(2 * MIB)
    target = only_target(one.call("keep", {"files": [announced(body, digest=True)]}))
    with one.begin_put(target, len(body), body[:-1]) as connection:
        wait_for(lambda: backend.received)
        assert other.put(target, body).status_code == 429
        connection.sendall(body[-1:])
        assert b" 200 " in connection.recv(100)
    assert other.put(target, body).status_code == 200
    assert backend.count("PUT") == 1


def test_a_lease_outlives_its_term_while_bytes_flow(serve, backend):
    endpoint, body = serve(stall_timeout=1), bytes(2 * MIB)
    target = only_target(endpoint.call("keep", {"files": [announced(body)]}))
    with endpoint.begin_put(target, len(body), body[:-25]) as connection:
        for _ in range(24):
            time.sleep(0.1)
            connection.sendall(b"\0")
        assert endpoint.put(target, body).status_code == 429
        connection.sendall(b"\0")
        assert b" 200 " in connection.recv(100)
    assert endpoint.put(target, body).status_code == 409  # without a digest there is nothing to compare


def test_an_abandoned_file_is_discarded_when_its_call_expires_however_often_that_fails(serve, backend, clock):
    endpoint = serve()
    endpoint.upload_all(endpoint.call("keep", {"files": [announced(b"abc")]}), b"abc")
    backend.overrides.append(("DELETE", "", Response(status_code=403)))
    clock(3601)
    wait_for(lambda: backend.count("DELETE"))
    assert backend.files
    wait_for(lambda: clock(31) or not backend.files)


def test_a_committed_file_is_never_discarded_and_is_committed_once(serve, backend, clock):
    endpoint, arguments = serve(), {"file": announced(b"abc")}
    first = endpoint.call("keep_again", arguments)
    endpoint.upload_all(first, b"abc")
    for _ in range(2):
        assert value_of(endpoint.retry("keep_again", arguments, first)) == {"id": "published", "size": 3}
    endpoint.upload_all(endpoint.call("keep", {"files": [announced(b"litter")]}), b"litter")
    clock(3601)
    wait_for(lambda: len(backend.files) < 2)
    assert (list(backend.files.values()), backend.count("POST")) == ([b"abc"], 1)


def test_simultaneous_retries_of_an_idempotent_tool_commit_once(serve, backend):
    endpoint, arguments = serve(), {"file": announced(b"abc")}
    first = endpoint.call("keep_again", arguments)
    endpoint.upload_all(first, b"abc")
    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(lambda _: endpoint.retry("keep_again", arguments, first), range(16)))
    assert "ran" in map(wire.outcome_of, responses)
    assert (backend.count("POST"), backend.count("DELETE")) == (1, 0)


@pytest.mark.parametrize(("method", "earlier"), [("POST", 1), ("PUT", 0)])
def test_if_one_file_fails_at_the_last_step_none_stays(serve, backend, method, earlier):
    endpoint, arguments = serve(), {"files": [announced(b"abc"), inline(b"def")]}
    first = endpoint.call("keep", arguments)
    endpoint.upload_all(first, b"abc")
    backend.overrides += [(method, "", None)] * earlier + [(method, "", Response(status_code=500))]
    assert "The tool did not run" in refusal_of(endpoint.retry("keep", arguments, first))
    assert backend.files == {}


def test_a_file_that_the_backend_lost_is_not_confirmed(serve, backend):
    endpoint, arguments = serve(), {"files": [announced(b"abc")]}
    first = endpoint.call("keep", arguments)
    endpoint.upload_all(first, b"abc")
    backend.files.clear()
    assert "have not arrived" in refusal_of(endpoint.retry("keep", arguments, first))


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Response("private", 413), 413),
        (Response("private", 409), 403),
        (Response("private", 429), 503),
        (Response("private", 307, {"location": "/elsewhere"}), 503),
        (JSONResponse("private" * 10_000), 503),
    ],
)
def test_a_backends_refusal_is_passed_on_without_its_words(serve, backend, answer, status):
    endpoint = serve()
    target = only_target(endpoint.call("keep", {"files": [announced(b"abc")]}))
    backend.overrides.append(("PUT", "", answer))
    response = endpoint.put(target, b"abc")
    assert (response.status_code, "private" in response.text) == (status, False)
    assert endpoint.put(target, b"abc").status_code == 200


class Careless(Store):
    def __init__(self, habit):
        self.habit, self.discarded = habit, 0

    async def stage(self, blob, chunks):
        if self.habit == "stops early":
            return
        with suppress(Exception):
            async for _ in chunks:
                pass
        if self.habit == "wraps errors":
            raise OSError("the request failed")

    async def discard(self, blob):
        self.discarded += 1


@pytest.mark.parametrize(("habit", "status"), [("stops early", 503), ("swallows errors", 422), ("wraps errors", 422)])
def test_a_careless_store_cannot_make_a_bad_upload_count(serve, habit, status):
    endpoint, body = serve(store := Careless(habit)), bytes(2 * MIB)
    arguments = {"files": [announced(body, digest=True)]}
    first = endpoint.call("keep", arguments)
    assert endpoint.put(only_target(first), body[:-1] + b"!").status_code == status
    assert "did not run" in refusal_of(endpoint.retry("keep", arguments, first))
    assert store.discarded == 1


@pytest.mark.parametrize("credentials", ["include", "omit"])
def test_the_backend_gets_the_callers_token_whenever_there_is_one(serve, backend, credentials):
    auth = AuthSettings(issuer_url="https://issuer.invalid", resource_server_url=None)
    guarded = MCPServer("tests", log_level=None, token_verifier=StaticTokens(["ann"]), auth=auth)
    steps = {"forward_token": True, "headers": {"authorization": "Bearer own"}}
    endpoint, arguments = serve(server=guarded, steps=steps, credentials=credentials), {"file": announced(b"abc")}
    endpoint.token = "ann"
    first = endpoint.call("keep_again", arguments)
    assert endpoint.put(only_target(first), b"abc", headers={"Authorization": "Bearer ann"}).status_code == 200
    assert value_of(endpoint.retry("keep_again", arguments, first))
    upload = "Bearer ann" if credentials == "include" else "Bearer own"
    assert [each.headers["authorization"] for each in backend.requests] == [upload, "Bearer ann", "Bearer ann"]


def test_a_form_api_that_names_its_own_files(serve, backend, clock):
    destination = HttpDestination(
        upload=f"POST {backend.url}/form", field="file", discard=f"DELETE {backend.url}/slots/{{receipt.id}}"
    )
    endpoint = serve(destination)
    assert value_of(endpoint.call("keep_again", {"file": inline(b"abc", name="a.txt")})) == {
        "id": "own",
        "name": "a.txt",
    }
    assert backend.files.pop("/slots/own") == b"abc"
    for answer in (Response(status_code=500), JSONResponse({"id": ".."}), Response("no JSON"), None):
        backend.overrides.append(("POST", "", answer))
        endpoint.put(only_target(endpoint.call("keep", {"files": [announced(b"abc")]})), b"abc")
    clock(3601)
    wait_for(lambda: not backend.files)
    assert [each.url.path for each in backend.requests if each.method == "DELETE"] == ["/slots/own"]


@pytest.mark.parametrize(
    ("upload", "words"),
    [
        ("https://api.invalid/{key}", "a method and a URL"),
        ("PUT https://{name}.invalid/", "fixed host"),
        ("PUT https://api.invalid/{name}", "put it in the query"),
        ("PUT https://api.invalid/{id}", "may hold only"),
        ("PUT https://api.invalid/{receipt.id}", "after the upload"),
    ],
)
def test_a_mistaken_request_is_named_at_once(upload, words):
    with pytest.raises(ValueError, match=words):
        HttpDestination(upload=upload, discard="DELETE https://api.invalid/{key}")


def test_a_file_uri_waits_in_the_default_store_and_a_link_does_not(serve, backend, tmp_path):
    endpoint = serve()
    (asked,) = endpoint.call("keep_again_by_link", {}, {})["result"]["structuredContent"]["uploads"]
    assert endpoint.put({"url": asked["url"]}, iter([b"by ", b"link"])).status_code == 200
    uri = endpoint.file_uri(b"by uri")
    assert backend.completed == [b"by link"]
    assert [path.read_bytes() for path in (tmp_path / "state" / "files").iterdir()] == [b"by uri"]
    assert [value_of(endpoint.call("keep_again", {"file": each}))["size"] for each in (asked["handle"], uri)] == [7, 6]


def test_a_question_after_the_upload_sends_and_commits_nothing_twice(server, serve, backend):
    @server.tool()
    async def ask(files: list[Sent], ctx: Context) -> int | InputRequiredResult:
        return confirmed((ctx.input_responses or {}).get("confirm")) or sum(file.receipt["size"] for file in files)

    endpoint, arguments = serve(), {"files": [announced(b"abc"), inline(b"de")]}
    capabilities = {**wire.DECLARATIONS[wire.MERGED], "elicitation": {}}
    first = endpoint.call("ask", arguments, capabilities)
    endpoint.upload_all(first, b"abc")
    asked, answers = endpoint.retry("ask", arguments, first, capabilities), {"confirm": {"action": "accept"}}
    assert value_of(endpoint.retry("ask", arguments, asked, capabilities, inputResponses=answers)) == 5
    assert (backend.count("PUT"), backend.count("POST")) == (2, 2)


def test_a_message_gathers_its_attachments_in_one_draft_and_is_sent_once(from_manual, backend, clock):
    endpoint = from_manual("mail")
    arguments = {"to": "team", "attachments": [announced(b"one"), inline(b"two"), announced(b"three"), announced(b"")]}
    first = endpoint.call("send_message", arguments)
    endpoint.upload_all(first, b"one", b"three")
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda _: endpoint.retry("send_message", arguments, first), range(8)))
    assert [value_of(each) for each in responses if "result" in each] == ["Sent message 1 to team"]
    assert value_of(endpoint.call("send_message", {"to": "all", "attachments": [inline(b"a"), inline(b"b")]}))
    assert backend.sent == [("team", [b"", b"one", b"three", b"two"]), ("all", [b"a", b"b"])]

    endpoint.call("send_message", {"to": "nobody", "attachments": [announced(b"never sent")]})
    assert backend.drafts
    clock(2 * 3601)
    wait_for(lambda: not backend.drafts)
    assert backend.count("DELETE") == 1


def test_attachments_that_were_uploaded_for_different_messages_do_not_mix(from_manual, backend):
    endpoint, handles = from_manual("mail"), []
    for recipient in ("one", "other"):
        asked = endpoint.call("send_message_by_link", {"to": recipient, "attachments": ["upload"]}, {})
        (link,) = asked["result"]["structuredContent"]["uploads"]
        assert endpoint.put(link, b"abc").is_success
        handles.append(link["handle"])
    response = endpoint.call("send_message_by_link", {"to": "one", "attachments": handles}, {})
    assert "uploaded for different calls" in refusal_of(response)
    assert backend.sent == []


def test_a_message_that_cannot_be_sent_leaves_no_draft(from_manual, backend):
    endpoint = from_manual("mail")
    assert refusal_of(endpoint.call("send_message", {"to": 5, "attachments": [announced(b"abc")]}))
    assert backend.requests == []
    for method, ending in [("POST", "/send"), ("PUT", "")]:
        backend.overrides.append((method, ending, Response(status_code=500)))
        assert refusal_of(endpoint.call("send_message", {"to": "team", "attachments": [inline(b"abc")]}))
        assert (backend.drafts, backend.files, backend.sent) == ({}, {}, [])


def test_a_backend_hands_out_its_own_form(server, serve, backend, clock):
    @server.tool()
    async def verified(file: Annotated[Sent, RequireDigest()]) -> None: ...

    endpoint = serve(run_example("destinations.md", "class Media", {"https://media.example.com": backend.url})["media"])

    def send(tool, body):
        arguments = {"file": announced(b"abc", digest=True)}
        first = endpoint.call(tool, arguments)
        assert "have not arrived" in refusal_of(endpoint.retry(tool, arguments, first))
        target = only_target(first)
        assert target["url"] == f"{backend.url}/form"
        endpoint.transfer(target, data={"slot": target["form"]["fields"][0]["value"]}, files={"file": body})
        return endpoint.retry(tool, arguments, first)

    assert "declared size is 3" in refusal_of(send("keep_again", b"ab"))
    assert "verified digest" in refusal_of(send("verified", b"abd"))
    slot = value_of(send("keep_again", b"abc"))["id"]
    clock(3601)
    wait_for(lambda: backend.files == {f"/slots/{slot}": b"abc"})
