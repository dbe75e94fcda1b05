"""The retry's five steps, and repeated retries."""

import json
from typing import Any

from ....model import CouldNotTest, control, expect
from ....wire import INVALID_PARAMS
from ...calls import Call, listed_tools, takes_files
from ...stimuli import (
    controlled_call,
    early_retry,
    expect_consumed,
    expect_tool_accepts,
    once_only_call,
    plain_call,
    retry_without_bytes,
    simultaneous_retries,
)
from ...subject import Server
from ...tools import MADE_UP_TEXT, Tool
from . import rules


def tampered(state: object) -> str:
    """The state with one character changed. It is in the middle, where no spare bits of an encoding can hide it."""
    text = str(state)
    middle = len(text) // 2
    return text[:middle] + ("1" if text[middle : middle + 1] == "0" else "0") + text[middle + 1 :]


def rename_file(call: Call) -> None:
    call.file.value["name"] = f"other-{call.file.sample.name}"


def respelled(value: Any) -> Any:
    """An equal JSON value with its members in reverse order and its integers written as 1.0."""
    if isinstance(value, dict):
        return {name: respelled(member) for name, member in reversed(value.items())}
    if isinstance(value, list):
        return [respelled(item) for item in value]
    return float(value) if type(value) is int and abs(value) < 2**53 else value


@rules.check("merged.retry.run-tool", "merged.arguments.server-accepts-keyword", defect="loses-uploads")
async def retry_after_the_upload_runs_the_tool(server: Server) -> None:
    """The target takes the file, and the retry gets the tool's result."""
    call, reply = await plain_call(server)
    if not call.targets or reply.is_tool_error:
        expect_tool_accepts(server, reply, "a call with an uploaded file")
    expect(call.targets, "an upload request before the result", reply)
    reply.expect_success("the retry")
    await call.expect_runs(1)


@rules.check(
    "merged.upload.state-protected", "merged.retry.verify-state", "merged.errors.bad-state", defect="repairs-state"
)
async def altered_state_is_refused(server: Server) -> None:
    """A `requestState` with one character changed, or cut short, gets -32602."""
    call = await (await controlled_call(server)).stage()
    for state in (tampered(call.state), str(call.state)[: len(str(call.state)) // 2]):
        (await call.retry({"requestState": state})).expect_error(INVALID_PARAMS, "an altered requestState")
    await call.expect_runs(0)


@rules.check("merged.retry.verify-state", "merged.errors.bad-state", defect="drops-unknown-state")
async def invented_state_is_refused(server: Server) -> None:
    """A `requestState` that the server never issued gets -32602, and does not start a new call."""
    call = await controlled_call(server)
    (await call.retry({"requestState": "never-issued"})).expect_error(INVALID_PARAMS, "an invented requestState")


BINDING = ("merged.upload.bind-state", "merged.retry.check-binding")


@rules.check(*BINDING, "merged.errors.changed-call", defect="ignores-changed-call")
async def changed_file_metadata_is_refused(server: Server) -> None:
    """A retry that renames its file gets -32602."""
    call = await (await controlled_call(server)).stage()
    rename_file(call)
    call.expect_mismatch(await call.retry(), "a retry with another file name")
    await call.expect_runs(0)


@rules.check(*BINDING, "merged.errors.changed-call", defect="ignores-changed-call")
async def changed_other_argument_is_refused(server: Server) -> None:
    """A retry that changes or adds an argument beside the file gets -32602."""
    call = await (await controlled_call(server)).stage()
    arguments = call.arguments
    # Values that the operator gave stay as they are: another folder or recipient might be somebody's own.
    name = next((name for name, value in arguments.items() if value == MADE_UP_TEXT), "addedOnRetry")
    reply = await call.retry(arguments=arguments | {name: MADE_UP_TEXT.upper()})
    call.expect_mismatch(reply, f"a retry with another value for {name}")


async def _two_tools(server: Server) -> tuple[Tool | None, Tool]:
    """A file tool and another tool, if possible one that the same arguments would suit."""
    listed = await listed_tools(server)
    tools = server.permitted(listed)
    for one in filter(takes_files, tools):
        for other in tools:
            if other is not one and other.properties.keys() == one.properties.keys():
                return one, other
    first = (await Call.new(server)).tool
    return None, server.choose(listed, lambda tool: tool.name != first.name, f"is not {first.name}")


@rules.check(*BINDING, "merged.errors.changed-call", defect="ignores-changed-call")
async def changed_tool_is_refused(server: Server) -> None:
    """A retry that names another tool gets -32602."""
    tool, other = await _two_tools(server)
    call = await (await controlled_call(server, tool)).stage()
    call.expect_mismatch(await call.retry(tool=other), f"a retry of {call.tool.name} sent to {other.name}")


@rules.check(*BINDING, "merged.errors.other-principal", defect="ignores-principal")
async def other_principals_retry_is_refused(server: Server) -> None:
    """A retry from another principal gets -32602."""
    server.headers("other")
    call = await (await controlled_call(server)).stage()
    with control():
        listing = await server.request("tools/list", principal="other")
        listing.expect_success("a request from the second principal")
    call.expect_mismatch(await call.retry(principal="other"), "another principal's retry")
    await call.expect_runs(0)


@rules.check("merged.retry.instance-equality", defect="compares-argument-text")
async def respelled_arguments_still_match(server: Server) -> None:
    """Member order and the spelling of numbers do not make arguments differ."""
    call = await (await controlled_call(server)).stage()
    reply = await call.retry(arguments=respelled(call.arguments))
    reply.expect_success("a retry with members reordered and sizes written as 1.0")


@rules.check("merged.retry.step-order", defect="looks-for-bytes-first")
async def state_and_arguments_are_checked_before_the_bytes(server: Server) -> None:
    """A retry that has no bytes and also a bad state or other arguments gets -32602."""
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    reply = await call.retry({"requestState": tampered(call.state)})
    reply.expect_error(INVALID_PARAMS, "an altered state and no bytes")
    rename_file(call)
    (await call.retry()).expect_error(INVALID_PARAMS, "other arguments and no bytes")


@rules.check(
    "merged.retry.confirm-bytes",
    "merged.retry.no-bytes-no-run",
    "merged.errors.bytes-missing",
    defect="runs-without-bytes",
)
async def retry_before_the_bytes_is_refused(server: Server) -> None:
    """A retry whose file never arrived gets a tool error."""
    call, reply = await early_retry(server)
    await call.expect_refused(reply, "a retry with no upload")


@rules.check("merged.retry.confirm-bytes", "merged.errors.bytes-missing", defect="runs-without-bytes")
async def retry_with_one_file_missing_is_refused(server: Server) -> None:
    """Every file is confirmed, not only the first."""
    call = await controlled_call(server, count=2)
    with control():
        await call.ask()
        await call.upload_all(call.files[:-1])
    await call.expect_refused(await retry_without_bytes(call), "a retry without its last file")


@rules.check("merged.initial.unverified-digest", defect="skips-upload-of-known-digest")
async def known_digest_is_no_substitute_for_the_bytes(server: Server) -> None:
    """Naming the digest of an earlier upload does not get a call run without an upload of its own."""
    earlier, call = await controlled_call(server), await controlled_call(server)
    earlier.file.value["digest"] = earlier.file.sample.digest
    with control():
        (await earlier.finish()).expect_success("a call with a digest")
    call.file.value |= {"digest": earlier.file.sample.digest, "size": earlier.file.sample.size}
    await call.ask()
    await call.upload_all(call.out_of_band[1:])
    await call.expect_refused(await retry_without_bytes(call), "a retry with a known digest and no upload")


AT_MOST_ONCE = ("merged.retry.consume-state", "merged.repeats.at-most-once")


async def consumed_call(server: Server) -> tuple[Call, bool]:
    call, is_once_only = await once_only_call(server)
    await call.stage()
    with control():
        (await call.retry()).expect_success("the first retry")
    return call, is_once_only


@rules.check(*AT_MOST_ONCE, "merged.errors.consumed-state", defect="runs-again")
async def repeated_retry_is_refused(server: Server) -> None:
    """For a tool that is unsafe to run twice, a second retry gets -32602."""
    call, is_once_only = await consumed_call(server)
    expect_consumed(await call.retry(), is_once_only, "a repeated retry")
    await call.expect_runs(1)


@rules.check(*AT_MOST_ONCE, defect="runs-again")
async def respelled_state_does_not_run_the_tool_again(server: Server) -> None:
    """A used state stays used when padding or white space that a decoder may skip is added to it."""
    call, is_once_only = await consumed_call(server)
    for suffix in ("=", "==", "\n"):
        reply = await call.retry({"requestState": f"{call.state}{suffix}"})
        expect_consumed(reply, is_once_only, f"a used state with {json.dumps(suffix)} added")


@rules.check(*AT_MOST_ONCE, "merged.repeats.consume-atomically", defect="runs-again")
async def simultaneous_retries_run_the_tool_once(server: Server) -> None:
    """Of several retries sent at once, one runs the tool and the others are refused."""
    call, is_once_only, replies = await simultaneous_retries(server)
    winners = [reply for reply in replies if reply.succeeded]
    if len(winners) > 1 and not is_once_only:  # A server that refuses a later repeat holds the tool to be unsafe.
        expect_consumed(await call.retry(), is_once_only, "a repeated retry")
    expect(len(winners) == 1, f"one of {len(replies)} simultaneous retries to succeed", len(winners))
    for reply in replies:
        expect(reply.result_type == "complete" or reply.code == INVALID_PARAMS, "-32602 for the others", reply)
    await call.expect_runs(1)


@rules.check("merged.repeats.distinct-state", defect="reuses-targets")
async def identical_calls_get_distinct_states(server: Server) -> None:
    """Two calls with the same arguments never share a `requestState`."""
    call, is_once_only = await once_only_call(server)
    twin = call.twin()
    with control():
        await call.ask()
        await twin.ask()
    if call.state == twin.state and not is_once_only:
        raise CouldNotTest("the states are equal, which is wrong only if the tool is unsafe to repeat: see --once-only")
    expect(call.state != twin.state, "two different states", "the same one twice")


@rules.check("merged.security.server-redacts", defect="quotes-request-in-errors")
async def errors_quote_no_state_target_or_data(server: Server) -> None:
    """Refusals do not repeat the `requestState`, a target's secrets or inline data."""
    call = await controlled_call(server, inline=None)
    secrets: dict[str, str] = {}
    replies = []
    if call.out_of_band:
        await call.stage(leaving_first=True)
        secrets |= dict.fromkeys([str(call.state), tampered(call.state)], "the requestState")
        secrets |= dict.fromkeys(call.target.secrets(call.file.value), "the target")
        rename_file(call)
        replies += [await call.retry({"requestState": tampered(call.state)}), await call.retry()]
    call.file.use(call.file.sample, inline=True)
    call.file.value["size"] += 1
    replies.append(await call.send())
    secrets[call.file.value["data"]] = "the inline data"
    for reply in replies:
        quoted = [what for secret, what in secrets.items() if len(secret) > 15 and secret in json.dumps(reply.message)]
        expect(reply.succeeded or not quoted, "a refusal that quotes no secret", f"one with {' and '.join(quoted)}")
