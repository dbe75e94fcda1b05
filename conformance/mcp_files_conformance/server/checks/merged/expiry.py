"""Rules that take a wait to see. They run only if the operator says how long a state lasts."""

from datetime import UTC, datetime

from ....model import CouldNotTest, NotApplicable, control, expect
from ....wire import INVALID_PARAMS
from ...expectations import expect_refused
from ...stimuli import MARGIN_SECONDS, controlled_call, expect_consumed, lifetime, outlive, retry_without_bytes
from ...subject import Server
from . import rules
from .retries import consumed_call

LARGE_FILE_BYTES = 16 * 1024 * 1024


@rules.check("merged.upload.state-expires", "merged.errors.bad-state", defect="never-expires-state")
async def expired_state_is_refused(server: Server) -> None:
    """A retry after the state's lifetime gets -32602."""
    call = await controlled_call(server)
    seconds = lifetime(server)
    await call.stage()
    await outlive(server, seconds)
    (await call.retry()).expect_error(INVALID_PARAMS, f"a retry after more than {seconds:g} s")


@rules.check("merged.upload.target-within-state", defect="never-expires-targets")
async def target_expires_with_its_state(server: Server) -> None:
    """Once the state has expired, its target takes no bytes."""
    call = await controlled_call(server)
    seconds = lifetime(server)
    await call.stage(leaving_first=True)
    await outlive(server, seconds)
    with control():
        (await call.retry()).expect_error(INVALID_PARAMS, "a retry after the state's lifetime")
    expect_refused(await call.upload(), "an upload after the state has expired")


@rules.check("merged.upload.state-covers-transfer", defect="expires-state-with-target")
async def state_outlives_the_targets_deadline(server: Server) -> None:
    """For a large file, the state is still good just after the last moment to start the transfer."""
    call = await controlled_call(server)
    seconds = lifetime(server)
    call.file.value["size"] = min(call.file.place.max_size or LARGE_FILE_BYTES, LARGE_FILE_BYTES)
    await call.stage(leaving_first=True)
    if (deadline := call.target.expires_at) is None:
        raise NotApplicable("the target has no expiresAt")
    remaining = (deadline - datetime.now(UTC)).total_seconds()
    expect(remaining < seconds + MARGIN_SECONDS, "expiresAt within the state's lifetime", f"one in {remaining:.0f} s")
    await server.sleep(remaining + 0.1)
    reply = await retry_without_bytes(call)
    if (datetime.now(UTC) - deadline).total_seconds() > max(2, seconds / 4) and reply.code == INVALID_PARAMS:
        raise CouldNotTest("the retry came too long after expiresAt to judge; run it again")
    expect(reply.result_type, "a state that still verifies at expiresAt", reply)


@rules.check("merged.staging.keep-bytes", defect="drops-staged-bytes-early")
async def staged_bytes_last_as_long_as_the_state(server: Server) -> None:
    """A retry late in the state's life still finds its bytes."""
    call = await controlled_call(server)
    seconds = lifetime(server)
    await call.stage()
    await server.sleep(seconds * 0.6)
    reply = await call.retry()
    if reply.code == INVALID_PARAMS:
        raise CouldNotTest(f"the state had expired after {seconds * 0.6:g} s: give --lifetime its real value")
    reply.expect_success("a late retry")


@rules.check("merged.repeats.keep-record", defect="runs-again")
async def used_state_stays_used(server: Server) -> None:
    """A retry repeated late in the state's life still gets -32602."""
    await controlled_call(server)
    seconds = lifetime(server)
    call, is_once_only = await consumed_call(server)
    await server.sleep(seconds * 0.6)
    expect_consumed(await call.retry(), is_once_only, "a late repeat of the retry")
