"""The outcomes that a retry reports, and retries that come late or twice."""

import asyncio
from typing import Any

from ....model import CouldNotTest, Json, NotApplicable, control, expect
from ...calls import Call, upload_targets
from ...expectations import expect_refused, is_refusal
from ...reply import Reply
from ...stimuli import SIMULTANEOUS_RETRIES, controlled_call, lifetime, outlive, retry_without_bytes
from ...subject import Server, shared
from . import rules


def outcome(call: Call, status: str = "completed", **changes: Any) -> Json:
    """The first file's."""
    return {"fileId": call.file.value["id"], "status": status} | changes


async def retry_with(call: Call, *outcomes: Json) -> Reply:
    """A retry with these outcomes in place of the first file's."""
    others = [{"fileId": file.value["id"], "status": "completed"} for file in call.out_of_band[1:]]
    return await call.retry({"inputResponses": {"uploads": {"resultType": "complete", "files": [*outcomes, *others]}}})


async def staged_call(server: Server) -> Call:
    """Its bytes are all there, so that only the retry can be at fault."""
    return await (await controlled_call(server)).stage()


@shared
async def retry_without_outcome(server: Server) -> tuple[Call, Reply]:
    call = await staged_call(server)
    return call, await retry_with(call)


@shared
async def repeated_retry(server: Server) -> tuple[Call, list[Reply]]:
    call = await staged_call(server)
    with control():
        first = (await call.retry()).expect_success("the first retry")
    return call, [first, await call.retry()]


async def expect_one_run(call: Call, replies: list[Reply]) -> None:
    """The repeats may be refused, or be given the result of the one run."""
    for reply in replies:
        expect(reply.succeeded or is_refusal(reply), "a result or a refusal", reply)
    if sum(reply.succeeded for reply in replies) > 1 and await call.status() is None:
        raise CouldNotTest("a repeated retry succeeded; only the fixture tools tell whether the tool ran again")
    await call.expect_runs(1)


async def _expect_outcomes_refused(call: Call, what: str, *outcomes: Json) -> None:
    expect_refused(await retry_with(call, *outcomes), what)
    await call.expect_runs(0)


@rules.check("earlier.retry.reject-bad-outcomes", defect="earlier-ignores-outcomes")
async def duplicate_outcome_is_refused(server: Server) -> None:
    """A retry with two outcomes for one file is refused."""
    call = await staged_call(server)
    await _expect_outcomes_refused(call, "two outcomes for one file", outcome(call), outcome(call))


@rules.check("earlier.retry.reject-bad-outcomes", defect="earlier-ignores-outcomes")
async def outcome_for_an_unknown_file_is_refused(server: Server) -> None:
    """A retry with an outcome for a file that was not asked for is refused."""
    call = await staged_call(server)
    await _expect_outcomes_refused(call, "an unknown fileId", outcome(call), outcome(call, fileId="never-asked-for"))


@rules.check("earlier.retry.reject-bad-outcomes", defect="earlier-ignores-outcomes")
async def unknown_status_is_refused(server: Server) -> None:
    """A retry with a status other than `completed` and `failed` is refused."""
    call = await staged_call(server)
    await _expect_outcomes_refused(call, "an unknown status", outcome(call, "pending"))


@rules.check("earlier.retry.failed-outcome", defect="earlier-ignores-outcomes")
async def failed_outcome_is_a_tool_error(server: Server) -> None:
    """A `failed` outcome gets a tool error, even though the bytes did arrive."""
    call = await staged_call(server)
    (await retry_with(call, outcome(call, "failed"))).expect_tool_error("a failed outcome")
    await call.expect_runs(0)


@rules.check("earlier.retry.missing-outcome", defect="earlier-ignores-outcomes")
async def missing_outcome_does_not_run_the_tool(server: Server) -> None:
    """The tool does not run while a file has no outcome, even though the bytes did arrive."""
    call, reply = await retry_without_outcome(server)
    expect(is_refusal(reply) or reply.result_type == "input_required", "a new request or a refusal", reply)
    await call.expect_runs(0)


@rules.check("mrtr.ask-again", defect="earlier-refuses-missing-outcomes")
async def missing_outcome_is_asked_for_again(server: Server) -> None:
    """A retry that leaves an outcome out gets the upload request again."""
    _, reply = await retry_without_outcome(server)
    with control():
        expect(not reply.succeeded, "the tool not to run without an outcome", reply)
    expect(upload_targets(server, reply), "the upload request again", reply)


@rules.check("earlier.retry.replacement-target", defect="earlier-replaces-targets-in-name-only")
async def old_target_does_not_satisfy_a_new_round(server: Server) -> None:
    """A second round has the same target, or else a new state for which the old target's bytes do not count."""
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    old_target, old_state = call.target, call.state
    with control():
        if is_refusal(reply := await retry_with(call)):
            raise NotApplicable("the server offers no second round")
        call.expect_targets(reply)
        new_target = call.target
    if new_target.members != old_target.members:
        expect(call.state != old_state, "a new requestState with the new target", "the old one")
        listed = [target.get("fileId") for target in call.targets]
        await call.upload_all([file for file in call.out_of_band[1:] if file.value["id"] in listed])
        await old_target.upload(call.file.sample)
        await call.expect_refused(await retry_without_bytes(call), "a retry whose bytes went to the replaced target")


@rules.check("earlier.retry.no-stale-state", defect="runs-without-bytes")
async def expired_state_is_refused(server: Server) -> None:
    """A retry after the state's lifetime is refused."""
    call = await controlled_call(server)
    seconds = lifetime(server)
    await call.stage()
    await outlive(server, seconds)
    expect_refused(await call.retry(), f"a retry after more than {seconds:g} s")


@rules.check("earlier.retry.never-twice", "earlier.retry.no-stale-state", defect="earlier-runs-again")
async def repeated_retry_does_not_run_the_tool_again(server: Server) -> None:
    """A retry that is sent a second time does not run the tool a second time."""
    await expect_one_run(*await repeated_retry(server))


@rules.check("earlier.retry.never-twice", defect="earlier-runs-again")
async def simultaneous_retries_run_the_tool_once(server: Server) -> None:
    """Several retries sent at once run the tool once."""
    call = await staged_call(server)
    replies = await asyncio.gather(*(call.retry() for _ in range(SIMULTANEOUS_RETRIES)))
    expect(any(reply.succeeded for reply in replies), "one of the retries to succeed", replies[0])
    await expect_one_run(call, replies)
