"""Targets and retries over time, under races, and around questions."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.types import InputRequiredResult
from pydantic import BaseModel

from mcp_files import File, checked_by
from mcp_files.reference.extra_fixtures import CONFIRM, confirm_first
from tests.protocol.wire import DECLARATIONS, EARLIER, MERGED, outcome_of, targets_of
from tests.server.endpoint import announced, inline, only_target, refusal_of, text_of, value_of
from tests.serving import wait_for

ELICITING = {**DECLARATIONS[MERGED], "elicitation": {}}
YES = {"action": "accept", "content": {"confirm": True}}


@pytest.fixture
def runs(server):
    runs = []

    @server.tool()
    async def save(file: File, weight: float = 0) -> str:
        runs.append(await file.read())
        return "saved"

    return runs


def test_fifty_concurrent_retries_run_the_tool_once(start, runs):
    endpoint, arguments = start(), {"file": announced(b"abc")}
    first = endpoint.call("save", arguments)
    endpoint.upload_all(first, b"abc")
    with ThreadPoolExecutor(50) as pool:
        outcomes = list(pool.map(lambda _: outcome_of(endpoint.retry("save", arguments, first)), range(50)))
    assert (outcomes.count("ran"), outcomes.count(-32602), runs) == (1, 49, [b"abc"])


def test_of_fifty_different_bodies_one_is_kept(start, runs, tmp_path):
    bodies = [bytes([65 + number]) * 200_000 for number in range(50)]
    endpoint, arguments = start(), {"file": announced(bodies[0])}
    first = endpoint.call("save", arguments)
    with ThreadPoolExecutor(50) as pool:
        statuses = list(pool.map(lambda body: endpoint.put(only_target(first), body).status_code, bodies))
    assert sorted(statuses) == [200] + [409] * 49
    endpoint.retry("save", arguments, first)
    assert runs == [bodies[statuses.index(200)]]
    assert len(list((tmp_path / "state" / "files").iterdir())) == 1


@pytest.mark.parametrize("digest", [False, True])
def test_only_a_whole_valid_upload_uses_a_target_up(start, runs, digest):
    endpoint, arguments = start(), {"file": announced(b"abc", digest=digest)}
    first = endpoint.call("save", arguments)
    target = only_target(first)
    assert endpoint.put(target, b"abcd").status_code == 413
    assert endpoint.put(target, iter([b"ab", b"cd"])).status_code == 413
    assert endpoint.put(target, b"ab").status_code == 400
    assert endpoint.put(target, iter([b"ab"])).status_code == 400
    assert endpoint.put(target, b"abc", headers={"Content-Encoding": "gzip"}).status_code == 415
    assert endpoint.put(target, b"abc", headers={"Content-Range": "bytes 0-2/3"}).status_code == 400
    assert endpoint.put({**target, "headers": {}}, b"abc").status_code == 404
    assert endpoint.put({**target, "path": "/_files/other"}, b"abc").status_code == 404
    assert endpoint.transfer(target, "GET").headers["allow"] == "PUT"
    if digest:
        assert endpoint.put(target, b"abd").json()["reason"] == "digestMismatch"
        assert "do not match the declared SHA-256" in refusal_of(endpoint.retry("save", arguments, first))
    assert [endpoint.put(target, body).status_code for body in (b"abc", b"abc", b"abd", b"a")] == [200, 200, 409, 409]
    assert value_of(endpoint.retry("save", arguments, first)) == "saved"
    assert runs == [b"abc"]


def test_a_stalled_sender_is_cut_off_and_the_target_still_works(start, runs):
    endpoint = start(stall_timeout=0.5)
    target = only_target(endpoint.call("save", {"file": announced(b"abc")}))
    with endpoint.begin_put(target, 3, b"a") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")
    assert endpoint.put(target, b"abc").status_code == 200


def test_a_slow_sender_has_not_stalled(start, runs):
    endpoint, body = start(stall_timeout=1), b"0123456789"
    with endpoint.begin_put(only_target(endpoint.call("save", {"file": announced(body)})), len(body), b"") as sender:
        for byte in body:  # longer in all than the limit, and all within one batch
            time.sleep(0.15)
            sender.sendall(bytes([byte]))
        assert sender.recv(100).startswith(b"HTTP/1.1 200")


def test_a_sender_that_hangs_up_leaves_nothing(start, runs, tmp_path):
    endpoint, arguments = start(), {"file": announced(bytes(4 << 20))}
    first = endpoint.call("save", arguments)
    staged = tmp_path / "state" / "files"
    with endpoint.begin_put(only_target(first), 4 << 20, bytes(2 << 20)) as connection:
        wait_for(lambda: list(staged.iterdir()))
        connection.shutdown(socket.SHUT_RDWR)
    wait_for(lambda: "connection closed" in refusal_of(endpoint.retry("save", arguments, first)))
    assert (list(staged.iterdir()), runs) == ([], [])


def test_number_spelling_does_not_change_the_arguments(start, runs):
    endpoint, file = start(), announced(b"abc")
    first = endpoint.call("save", {"file": file, "weight": 1})
    endpoint.upload_all(first, b"abc")
    assert outcome_of(endpoint.retry("save", {"file": file, "weight": True}, first)) == -32602
    assert outcome_of(endpoint.retry("nothing", {"file": file, "weight": 1}, first)) == -32602
    assert outcome_of(endpoint.retry("save", {"weight": 1.0, "file": {**file, "size": 3.0}}, first)) == "ran"


def test_a_target_expires_first_and_then_its_state(start, runs, clock):
    endpoint, arguments = start(), {"file": announced(b"abc")}
    first = endpoint.call("save", arguments)
    clock(20 * 60 + 1)
    assert endpoint.put(only_target(first), b"abc").status_code == 410
    assert "expired before its bytes arrived" in refusal_of(endpoint.retry("save", arguments, first))
    clock(40 * 60)
    assert outcome_of(endpoint.retry("save", arguments, first)) == -32602


def test_staged_bytes_wait_for_as_long_as_the_latest_question(server, start, clock, tmp_path):
    @server.tool()
    async def save(file: File, ctx: Context) -> str | InputRequiredResult:
        if not ctx.input_responses:
            return CONFIRM.model_copy(update={"request_state": "the tool's own"})
        return f"{ctx.request_state} {await file.read()}"

    endpoint, arguments = start(sweep_interval=0.02), {"file": announced(b"abc")}
    first = endpoint.call("save", arguments, ELICITING)
    endpoint.upload_all(first, b"abc")
    endpoint.file_uri(b"a file that does expire")
    clock(50 * 60)
    question = endpoint.retry("save", arguments, first, ELICITING)
    clock(50 * 60)
    wait_for(lambda: len(list((tmp_path / "state" / "files").iterdir())) == 1)
    answered = [endpoint.retry("save", arguments, question, ELICITING, inputResponses={"confirm": YES}) for _ in "12"]
    assert (value_of(answered[0]), outcome_of(answered[1])) == ("the tool's own b'abc'", -32602)


def test_an_id_that_spells_another_argument_does_not_swap_their_bytes(server, start):
    @server.tool()
    async def pair(a: File, b: File, ctx: Context) -> str | InputRequiredResult:
        return f"{await a.read()} {await b.read()}" if ctx.input_responses else CONFIRM

    endpoint = start()
    arguments = {"a": announced(b"aaa", id="b"), "b": endpoint.file_uri(b"bbb")}
    first = endpoint.call("pair", arguments, ELICITING)
    endpoint.upload_all(first, b"aaa")
    question = endpoint.retry("pair", arguments, first, ELICITING)
    answered = endpoint.retry("pair", arguments, question, ELICITING, inputResponses={"confirm": YES})
    assert value_of(answered) == "b'aaa' b'bbb'"


def test_a_linked_file_waits_for_the_answer_to_its_check(server, start, clock, tmp_path):
    @server.tool()
    @checked_by(lambda call: CONFIRM if call.files[0].size and not call.answers else None)
    def size(file: File) -> int:
        return file.size

    endpoint, host = start(sweep_interval=0.02), {"elicitation": {"url": {}, "form": {}}}
    first = endpoint.call("size_by_link", {}, host)
    assert endpoint.put(first["result"]["inputRequests"]["file"]["params"], b"abc").is_success
    endpoint.file_uri(b"a file that does expire")
    clock(50 * 60)
    question = endpoint.retry("size_by_link", {}, first, host, inputResponses={"file": {"action": "accept"}})
    clock(50 * 60)
    wait_for(lambda: len(list((tmp_path / "state" / "files").iterdir())) < 2)
    assert value_of(endpoint.retry("size_by_link", {}, question, host, inputResponses={"confirm": YES})) == 3


def test_a_resolver_asks_after_the_upload(server, start):
    class Confirmation(BaseModel):
        confirm: bool

    def ask(file: File) -> Elicit[Confirmation]:
        return Elicit(f"Save {file.name}?", Confirmation)

    @server.tool()
    async def save(file: File, answer: Annotated[Confirmation, Resolve(ask)]) -> bool:
        return answer.confirm

    endpoint, arguments = start(), {"file": announced(b"abc", name="a.txt")}
    first = endpoint.call("save", arguments, ELICITING)
    endpoint.upload_all(first, b"abc")
    question = endpoint.retry("save", arguments, first, ELICITING)
    ((key, request),) = question["result"]["inputRequests"].items()
    assert request["params"]["message"] == "Save a.txt?"
    assert value_of(endpoint.retry("save", arguments, question, ELICITING, inputResponses={key: YES})) is True


def test_the_answer_that_a_check_approved_cannot_be_swapped(server, start):
    @server.tool()
    @checked_by(confirm_first)
    async def save(file: File, ctx: Context) -> bool:
        return ctx.input_responses["confirm"].content["confirm"]

    endpoint, arguments = start(), {"file": announced(b"abc")}
    assert outcome_of(endpoint.call("save", arguments)) == -32021
    question = endpoint.call("save", arguments, ELICITING)
    first = endpoint.retry("save", arguments, question, ELICITING, inputResponses={"confirm": YES})
    endpoint.upload_all(first, b"abc")
    swapped = {"confirm": {"action": "accept", "content": {"confirm": False}}}
    assert value_of(endpoint.retry("save", arguments, first, ELICITING, inputResponses=swapped)) is True


def test_a_tool_without_files_keeps_the_sdks_own_state(server, start):
    @server.tool()
    async def plain(ctx: Context) -> str | InputRequiredResult:
        return ctx.request_state or CONFIRM.model_copy(update={"request_state": "mine"})

    endpoint = start()
    question = endpoint.call("plain", {}, ELICITING)
    assert question["result"]["requestState"].startswith("v1.")
    assert value_of(endpoint.retry("plain", {}, question, ELICITING, inputResponses={"confirm": YES})) == "mine"


def test_the_authors_middleware_guards_targets_links_and_authorizations(start):
    seen = []

    async def watch(ctx, call_next):
        seen.append((ctx.method, ctx.params.get("name")))
        return await call_next(ctx)

    server = MCPServer("guarded", log_level=None, middleware=[watch])

    @server.tool()
    def save(file: File): ...

    endpoint = start(server)
    endpoint.call("save", {"file": announced(b"a")})
    endpoint.call("save_by_link", {}, {})
    endpoint.authorize("Upload")
    assert seen == [("tools/call", "save"), ("tools/call", "save"), ("files/authorizeUpload", None)]


@pytest.mark.parametrize(
    ("settings", "arguments", "limit"),
    [
        ({"max_files": 1}, {"files": [inline(b"a"), inline(b"b")]}, "max_files"),
        ({"max_call_size": 3}, {"files": [announced(b"ab"), announced(b"cd")]}, "max_call_size"),
        ({"max_inline_bytes": 3}, {"files": [inline(b"ab"), inline(b"cd")]}, "maxInlineBytes"),
        ({"max_staged_bytes": 1}, {"files": [announced(b"ab")]}, "max_staged_bytes"),
        ({"max_depth": 4}, {"files": [], "other": [[[[1]]]]}, "max_depth"),
    ],
)
def test_a_call_past_a_limit_is_told_which(server, start, settings, arguments, limit):
    @server.tool()
    def take(files: list[File]): ...

    assert limit in refusal_of(start(**settings).call("take", arguments))


class TestEarlierDraft:
    @pytest.fixture
    def flow(self, start, runs):
        self.endpoint = start(dialects=[EARLIER])
        self.arguments = {"file": announced(b"abc", digest=True, id="a")}
        self.first = self.endpoint.call("save", self.arguments, DECLARATIONS[EARLIER])

    def answer(self, *outcomes):
        files = [{"fileId": file_id, "status": status} for file_id, status in outcomes]
        responses = {"uploads": {"resultType": "complete", "files": files}}
        return self.endpoint.retry("save", self.arguments, self.first, DECLARATIONS[EARLIER], inputResponses=responses)

    def test_a_failed_outcome_ends_the_call_and_frees_its_staging(self, flow, runs, tmp_path):
        self.endpoint.upload_all(self.first, b"abc")
        assert "failed" in refusal_of(self.answer(("a", "failed")))
        assert list((tmp_path / "state" / "files").iterdir()) == []
        assert self.endpoint.put(only_target(self.first), b"abc").status_code == 410
        assert "already used" in refusal_of(self.answer(("a", "completed")))
        assert runs == []

    def test_mistakes_leave_the_call_open_and_each_has_its_own_words(self, flow, runs):
        assert targets_of(self.answer()) == targets_of(self.first)
        mistakes = [[("a", "completed")], [("b", "completed")], [("a", "done")], [("a", "completed")] * 2]
        assert len({refusal_of(self.answer(*outcomes)) for outcomes in mistakes}) == len(mistakes)
        self.endpoint.upload_all(self.first, b"abc")
        assert text_of(self.answer(("a", "completed"))) == "saved"
        assert "already used" in refusal_of(self.answer(("a", "completed")))
        assert runs == [b"abc"]
