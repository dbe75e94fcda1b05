"""Faulty transfers, and what the staging rules make of them."""

import base64
import hashlib
import json
from dataclasses import replace

from ....model import CouldNotTest, control, expect
from ....wire import digest_of
from ...calls import download_targets
from ...expectations import expect_refused
from ...reply import Reply
from ...stimuli import (
    controlled_call,
    digest_tool,
    preferred_tool,
    retry_without_bytes,
    second_write,
    wrong_length_upload,
)
from ...subject import Server
from ...targets import decoded, transfer
from . import rules

SIZE_CHECKED = ("merged.initial.recheck-size", "merged.retry.recheck-size", "merged.errors.bytes-fail-check")


@rules.check(*SIZE_CHECKED, defect="trusts-uploaded-size")
async def short_upload_does_not_run_the_tool(server: Server) -> None:
    """After a body that is one byte short, the retry gets a tool error."""
    call, _, reply = await wrong_length_upload(server, -1)
    await call.expect_refused(reply, "a retry after one byte too few")


@rules.check(*SIZE_CHECKED, defect="trusts-uploaded-size")
async def long_upload_does_not_run_the_tool(server: Server) -> None:
    """After a body that is one byte too long, the retry gets a tool error."""
    call, _, reply = await wrong_length_upload(server, 1)
    await call.expect_refused(reply, "a retry after one byte too many")


@rules.check("merged.staging.enforce-size", defect="checks-size-only-on-retry")
async def target_refuses_a_body_of_another_size(server: Server) -> None:
    """The target itself turns down one byte too many or too few."""
    for extra_bytes in (1, -1):
        _, response, _ = await wrong_length_upload(server, extra_bytes)
        expect_refused(response, f"a body whose size is off by {extra_bytes:+}")


@rules.check("merged.retry.confirm-bytes", "merged.errors.bytes-missing", defect="runs-without-bytes")
async def upload_cut_short_does_not_run_the_tool(server: Server) -> None:
    """After a connection that closes in the middle of the body, the retry gets a tool error."""
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    await transfer(server, call.target.upload_request(call.file.sample), cut_short=True)
    await call.expect_refused(await retry_without_bytes(call), "a retry after half a body")


@rules.check("merged.retry.confirm-bytes", "merged.retry.no-bytes-no-run", defect="runs-without-bytes")
async def stalled_upload_does_not_run_the_tool(server: Server) -> None:
    """A retry that comes while half the body is still outstanding gets a tool error."""
    call = await controlled_call(server)
    await call.stage(leaving_first=True)

    async def retry_meanwhile() -> None:
        await call.expect_refused(await retry_without_bytes(call), "a retry in the middle of the upload")

    await transfer(server, call.target.upload_request(call.file.sample), midway=retry_meanwhile, cut_short=True)


@rules.check("merged.retry.verify-digest", "merged.errors.bytes-fail-check", defect="trusts-uploaded-digest")
async def corrupted_upload_does_not_run_the_tool(server: Server) -> None:
    """Where the schema requires a digest, other bytes of the right size get a tool error."""
    call = await controlled_call(server, await digest_tool(server))
    await call.stage(leaving_first=True)
    await call.upload(call.file.sample.altered)
    await call.expect_refused(await retry_without_bytes(call), "a retry after bytes that do not match the digest")


@rules.check("merged.staging.one-write", defect="stays-writable")
async def target_takes_one_write(server: Server) -> None:
    """A target that has its file refuses other bytes."""
    expect_refused(await second_write(server, same_bytes=False), "a second upload with other bytes")


def _mentions_digest(reply: Reply, data: bytes) -> bool:
    digest = hashlib.sha256(data)
    spellings = (digest_of(data)["value"], digest.hexdigest(), base64.b64encode(digest.digest()).decode())
    return any(spelling in json.dumps(reply.result) for spelling in spellings)


@rules.check("merged.staging.digest-on-copy", defect="stays-writable")
async def rewritten_bytes_do_not_pass_for_verified_ones(server: Server) -> None:
    """Where the schema requires a digest, bytes written over the right ones never reach the tool."""
    call = await (await controlled_call(server, await digest_tool(server))).stage()
    sample = call.file.sample
    rewrite = await call.upload(sample.altered)
    reply = await call.retry()
    expect(reply.result_type == "complete", "a result or a tool error", reply)
    expect(not (reply.succeeded and _mentions_digest(reply, sample.altered)), "the first bytes", "the second ones")
    if rewrite.ok and reply.succeeded and not _mentions_digest(reply, sample.data):
        raise CouldNotTest("the target stays writable, and the result does not say which bytes the tool got")


@rules.check("merged.staging.finalize-copy", defect="stays-writable")
async def finished_file_is_out_of_the_targets_reach(server: Server) -> None:
    """A write to the target after the retry does not change the finished file."""
    call = await controlled_call(server, await preferred_tool(server, lambda tool: tool.name == "echo_file"))
    with control():
        reply = (await call.finish()).expect_success()
    rewrite = await call.upload(call.file.sample.altered)
    if not rewrite.ok:
        return expect_refused(rewrite, "a write after the retry")
    for download in download_targets(server, reply)[:1]:
        served = replace(call.file.sample, data=decoded(await download.fetch()))
        expect(served.data != call.file.sample.altered, "the bytes that were confirmed", "those written later")
        if served == call.file.sample:
            return None
    raise CouldNotTest("the target stays writable; to see the finished file, name a --tool that returns it")
