"""The drafts' upload flow, against a server that misbehaves on cue."""

import base64
import email
import json
import os
import random

import anyio
import pytest
from mcp import MCPError
from mcp_types import ElicitResult

from mcp_files.client import Client, OutcomeUnknown, ToolNotRun, TransferPolicy, Upload
from tests.client.scripted import DONE, EXTENSION, HANG_UP, MARKER, STATE, Early, Error, Reply, digest, file_input

pytestmark = pytest.mark.anyio

BIG = bytes(48 * 1024**2)  # more than loopback's socket buffers hold
FORM = {"method": "POST", "form": {"fields": [{"name": "key", "value": "1"}], "fileField": "upload"}}
QUESTION = {
    "method": "elicitation/create",
    "params": {"mode": "form", "message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}},
}


async def call(server, arguments=None, **options):
    async with server.client(**options) as client:
        return await client.call_tool("tool", arguments or {"file": b"abc"})


async def agree(context, params):
    return ElicitResult(action="accept", content={})


def earlier_request(server, **more):
    params = {"files": [{"fileId": "file-1", **server.target()}]}
    requests = {"uploads": {"method": f"{EXTENSION}/upload", "params": params}, **more}
    server.settings, server.properties = {}, {"file": file_input("digest")}
    return {"resultType": "input_required", "inputRequests": requests, "requestState": STATE}


def outcome(status):
    return {"resultType": "complete", "files": [{"fileId": "file-1", "status": status}]}


async def test_the_retry_repeats_the_call_with_the_state_once_the_bytes_are_there(server):
    server.asks_for_upload()
    result = await call(server, {"file": Upload(b"abc", name="a.txt"), "folder": "x"})
    first, retry = server.sent()
    assert first["arguments"] == {
        "file": {"id": "file-1", "name": "a.txt", "mimeType": "text/plain", "size": 3},
        "folder": "x",
    }
    assert retry == {**first, "requestState": STATE}
    assert [(seen.method, seen.body) for seen in server.transfers] == [("PUT", b"abc")]
    assert result.content[0].text == "done"


async def test_the_smallest_files_go_inline_and_an_empty_one_has_no_data(server):
    server.settings["maxInlineBytes"] = 5
    server.properties = {"files": {"type": "array", "items": file_input()}}
    server.asks_for_upload()
    await call(server, {"files": (b"four", b"", b"12", b"123")})
    described = server.sent()[0]["arguments"]["files"]
    assert [file.get("data") for file in described] == [None, None, "MTI=", "MTIz"]
    assert len({file["id"] for file in described}) == 4
    assert [seen.body for seen in server.transfers] == [b"four"]


@pytest.mark.parametrize(
    ("schema", "policy"), [(file_input(without=["data"]), {}), (file_input(), {"max_inline_bytes": 2})]
)
async def test_the_schema_or_the_policy_can_keep_a_file_out_of_band(server, schema, policy):
    server.settings["maxInlineBytes"], server.properties = 100, {"file": schema}
    server.asks_for_upload()
    await call(server, policy=policy)
    assert server.transfers[0].body == b"abc"


async def test_what_the_schema_requires_is_supplied(server):
    server.settings["maxInlineBytes"] = 100
    server.properties = {"file": file_input("name", "digest", "data")}
    await call(server, {"file": Upload(b"abc", mime_type="text/csv")}, policy={"max_inline_bytes": 0})
    file = server.sent()[0]["arguments"]["file"]
    assert (file["name"], file["digest"], base64.b64decode(file["data"])) == ("file.csv", digest(b"abc"), b"abc")


@pytest.mark.parametrize("size", [0, 3, 2**20, 2**20 + 1, 5 * 2**20 + 1])
async def test_a_digest_is_sent_on_request(server, size):
    data = random.Random(size).randbytes(size)
    await call(server, {"file": data}, send_digest=True)
    assert server.sent()[0]["arguments"]["file"]["digest"] == digest(data)


@pytest.mark.parametrize(
    ("settings", "schema", "options", "message"),
    [
        ({"maxInlineBytes": 2}, file_input(), {}, "only inline, and at most 2 bytes"),
        (None, file_input(), {}, "server does not offer it"),
        ({"upload": {}, "revision": "next"}, file_input(), {}, "server does not offer it"),
        ({"upload": {}}, file_input(), {"dialect": "sep-2631"}, "keeps to sep-2631"),
        ({"upload": {}}, file_input(maxSize=2), {}, "over the limit of 2"),
        ({"upload": {}}, {"type": "string"}, {}, "not marked as a file; to upload"),
        ({"upload": {}}, {"type": "string"}, {"dialect": "draft-2026-11-07"}, "not marked as a file in"),
    ],
)
async def test_a_file_that_cannot_go_is_refused_before_the_call(server, settings, schema, options, message):
    server.settings, server.properties = settings, {"file": schema}
    with pytest.raises(ToolNotRun, match=message):
        await call(server, **options)
    assert server.sent() == []


async def test_a_form_has_its_fields_then_the_file(server):
    server.asks_for_upload(**FORM)
    await call(server, {"file": Upload(b"abc", name='dir\\a".txt', mime_type="not a type")})
    (seen,) = server.transfers
    parts = email.message_from_bytes(f"Content-Type: {seen.headers['Content-Type']}\r\n\r\n".encode() + seen.body)
    field, file = parts.get_payload()
    assert (field.get_payload(), file.get_payload()) == ("1", "abc")
    assert (file.get_filename(), file.get_content_type()) == ("a%22.txt", "application/octet-stream")


@pytest.mark.parametrize(
    ("changes", "reply", "attempts"),
    [
        ({}, Reply(503, headers={"Retry-After": "0"}), 3),
        ({}, None, 3),
        ({}, Reply(409), 1),
        ({}, Reply(307, headers={"Location": "/elsewhere"}), 1),
        (FORM, Reply(503), 1),
        (FORM, None, 1),
    ],
)
async def test_repeats_are_bounded_and_a_failed_transfer_has_no_retry(server, changes, reply, attempts):
    server.asks_for_upload(**changes)
    server.replies = [reply]
    with pytest.raises(ToolNotRun):
        await call(server)
    assert (len(server.transfers), len(server.sent())) == (attempts, 1)


async def test_a_repeated_put_sends_the_whole_file_again(server):
    server.asks_for_upload()
    server.replies = [Reply(500), Reply(200, b"x" * 100_000)]
    await call(server)
    assert [seen.body for seen in server.transfers] == [b"abc", b"abc"]


@pytest.mark.parametrize("linger", [False, True])
async def test_a_refusal_is_read_although_the_body_cannot_be_sent(server, linger):
    server.asks_for_upload()
    body = json.dumps({"message": f"too \x1b[2Jlarge for {MARKER}"}).encode()
    server.replies = [Early(Reply(413, body), linger)]
    with pytest.raises(ToolNotRun, match=r"127.0.0.1 answered 413: too \\x1b\[2Jlarge for \[redacted\]"):
        await call(server, {"file": BIG})


async def test_success_does_not_count_from_a_target_that_left_early(server):
    server.asks_for_upload()
    server.replies = [Early(Reply(200))]
    with pytest.raises(ToolNotRun, match="before it had the whole file"):
        await call(server, {"file": BIG})


@pytest.mark.parametrize(
    ("policy", "message"), [({"stall_seconds": 0.3, "attempts": 1}, "stalled"), ({"max_seconds": 0.3}, "0.3 seconds")]
)
async def test_a_silent_target_is_given_up(server, policy, message):
    server.asks_for_upload()
    server.replies = [Early(None, linger=True)]
    with pytest.raises(ToolNotRun, match=message):
        await call(server, {"file": BIG}, policy=policy)


async def test_one_failure_stops_the_other_transfers(server):
    def reply(seen):
        return Early(None, linger=True) if seen.path == "/slow" else server.arrived.wait() and Reply(403)

    server.properties["other"] = file_input()
    server.on_call(server.upload_request(server.target(), server.target(url=f"{server.origin}/slow")))
    server.replies = [reply]
    with pytest.raises(ToolNotRun, match=r"file: 127\.0\.0\.1 answered 403"):
        await call(server, {"file": b"abc", "other": BIG}, policy={"stall_seconds": 3600})


async def test_a_cancelled_call_sends_no_retry_and_the_client_goes_on(server):
    server.on_call(server.upload_request(server.target()), DONE)
    server.replies = [Early(None, linger=True)]
    async with server.client() as client:
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "tool", {"file": BIG})
            await anyio.to_thread.run_sync(server.arrived.wait)
            group.cancel_scope.cancel()
        await client.call_tool("tool")
    assert ["requestState" in params for params in server.sent()] == [False, False]


@pytest.mark.parametrize("bad", [{"surprise": 1}, {"fileId": "other"}, {"url": "http://127.0.0.2/"}])
async def test_no_byte_is_sent_until_every_target_has_passed(server, bad):
    server.properties["other"] = file_input()
    server.on_call(server.upload_request(server.target(), server.target(**bad)))
    with pytest.raises(ToolNotRun):
        await call(server, {"file": b"abc", "other": b"def"})
    assert server.transfers == []


async def test_an_expired_target_is_not_used(server):
    server.asks_for_upload(expiresAt="2001-01-01T00:00:00Z")
    with pytest.raises(ToolNotRun, match="expired"):
        await call(server)
    assert server.transfers == []


async def test_a_second_upload_request_fails_the_call_even_after_a_question(server):
    request = server.upload_request(server.target())
    server.on_call(request, {"resultType": "input_required", "inputRequests": {"q": QUESTION}}, request)
    with pytest.raises(ToolNotRun, match="a second time"):
        await call(server, elicitation_callback=agree)
    assert (len(server.transfers), len(server.sent())) == (1, 3)


async def test_the_retry_does_not_repeat_earlier_answers(server):
    question = {"resultType": "input_required", "inputRequests": {"q": QUESTION}, "requestState": "one"}
    server.on_call(question, server.upload_request(server.target()), DONE)
    await call(server, elicitation_callback=agree)
    assert ["inputResponses" in params for params in server.sent()] == [False, True, False]


@pytest.mark.parametrize("answer", [HANG_UP, Error(-32602, f"bad {STATE}"), Error(-32603)])
async def test_a_retry_without_a_result_is_an_unknown_outcome_and_is_not_resent(server, answer):
    server.on_call(server.upload_request(server.target()), answer)
    with pytest.raises(OutcomeUnknown, match="outcome is unknown") as caught:
        await call(server)
    assert MARKER not in str(caught.value)
    assert len(server.sent()) == 2


@pytest.mark.parametrize(("inline", "error"), [(0, ToolNotRun), (100, OutcomeUnknown)])
async def test_a_lost_first_response_is_unknown_only_if_the_server_had_the_bytes(server, inline, error):
    server.settings["maxInlineBytes"] = inline
    server.on_call(HANG_UP)
    with pytest.raises(error):
        await call(server)


async def test_a_server_that_cannot_be_reached_did_not_run_the_tool(server):
    server.settings["maxInlineBytes"] = 100
    async with server.client(headers={"Connection": "close"}) as client:
        await client.input_schema("tool")
        server.shutdown()
        server.socket.close()
        with pytest.raises(ToolNotRun, match="could not be reached"):
            await client.call_tool("tool", {"file": b"abc"})


async def test_the_servers_own_error_on_a_first_call_is_the_sdks(server):
    server.on_call(Error(-32021))
    async with server.client() as client:
        with pytest.raises(MCPError) as caught:
            await client.call_tool("tool", {"file": b"abc"})
    assert caught.value.code == -32021


@pytest.mark.parametrize("change", [b"abcd", b"ab", b"xyz", None])
async def test_file_changes(server, tmp_path, change):
    path = tmp_path / "a.txt"
    path.write_bytes(b"abc")
    os.utime(path, (1, 1))

    def change_then_ask(params):
        path.write_bytes(change) if change else path.unlink()
        return server.upload_request(server.target())

    server.on_call(change_then_ask)
    with pytest.raises(ToolNotRun, match="changed during the call" if change else "could not be read"):
        await call(server, {"file": path})
    assert len(server.sent()) == 1
    assert not any(seen.body for seen in server.transfers)


async def test_a_file_that_changes_while_it_is_sent_never_arrives_whole(server, tmp_path):
    path = tmp_path / "a.bin"
    path.write_bytes(bytes(3 * 1024**2))
    server.asks_for_upload()
    with pytest.raises(ToolNotRun, match="changed during the call"):
        await call(server, {"file": path}, on_progress=lambda transfer: transfer.done and os.utime(path, (1, 1)))
    assert all(len(seen.body) < 3 * 1024**2 for seen in server.transfers)


async def test_the_earlier_draft_is_worked_out_and_gets_its_outcomes(server):
    server.on_call(earlier_request(server), DONE)
    await call(server)
    first, retry = server.sent()
    assert first["arguments"]["file"]["digest"] == digest(b"abc")
    assert retry["inputResponses"] == {"uploads": outcome("completed")}


async def test_the_earlier_draft_hears_of_a_failure(server):
    server.on_call(earlier_request(server), Error(-32603))
    server.replies = [Reply(403)]
    with pytest.raises(ToolNotRun, match="403"):
        await call(server, dialect="draft-2026-10-21")
    assert server.sent()[1]["inputResponses"] == {"uploads": outcome("failed")}


async def test_a_question_beside_an_upload_is_answered_with_it(server):
    server.on_call(earlier_request(server, q=QUESTION), DONE)
    await call(server, elicitation_callback=agree)
    answers = server.sent()[1]["inputResponses"]
    assert (answers["uploads"], answers["q"]["action"]) == (outcome("completed"), "accept")


async def test_an_upload_request_in_another_dialect_is_named(server):
    server.asks_for_upload()
    with pytest.raises(ToolNotRun, match="draft-2026-11-07, which this client is not speaking"):
        await call(server, dialect="draft-2026-10-21")


def test_bad_options_are_refused_at_once():
    with pytest.raises(ValueError, match="dialect must be"):
        Client("http://127.0.0.1/mcp", dialect="link")
    with pytest.raises(ValueError, match="attempts"):
        TransferPolicy(attempts=4)


async def test_the_earlier_draft_may_ask_file_by_file_and_again_within_three_attempts(server):
    first, second = earlier_request(server), earlier_request(server)
    second["inputRequests"]["uploads"]["params"]["files"][0]["fileId"] = "file-2"
    server.properties["other"] = file_input("digest")
    server.on_call(first, second)
    with pytest.raises(ToolNotRun, match="other: the server asked for it again after 3 attempts"):
        await call(server, {"file": b"a", "other": b"b"})
    assert [seen.body for seen in server.transfers] == [b"a", b"b", b"b", b"b"]
    assert server.sent()[1]["inputResponses"] == {"uploads": outcome("completed")}


async def test_while_the_draft_is_in_doubt_all_that_fits_goes_inline(server):
    server.settings, server.properties = {"maxInlineBytes": 3}, {"file": file_input("digest")}
    await call(server, policy={"max_inline_bytes": 0})
    assert server.sent()[0]["arguments"]["file"]["data"] == "YWJj"


async def test_extra_member(server):
    server.settings["maxInlineBytes"] = 3
    await call(server, {"file": Upload(b"abc", name="a.txt")}, send_digest=True)
    assert server.sent()[0]["arguments"]["file"].keys() == {"id", "name", "mimeType", "size", "digest", "data"}


async def test_empty_file(server):
    await call(server, {"file": b""})
    assert server.sent()[0]["arguments"]["file"] == {"id": "file-1", "mimeType": "application/octet-stream", "size": 0}
    assert server.transfers == []


async def test_slow_batch(server):
    server.properties = {"files": {"type": "array", "items": file_input()}}
    server.on_call(server.upload_request(server.target(), server.target(expiresAt="2001-01-01T00:00:00Z")))
    with pytest.raises(ToolNotRun, match=r"files\[1\] \(late\.txt\): the target expired"):
        await call(server, {"files": [b"abc", Upload(b"def", name="late.txt")]})
