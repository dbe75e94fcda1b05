"""Sending the bytes, and what a client does when that goes wrong."""

from ...listen import Response
from ...model import EARLIER, SEP, dig, expect
from ..run import Run
from ..script import SIGNATURE, TEXT, TWO_FILES, UPLOAD, Answer, Step
from ..stage import Stage
from . import earlier, merged, sep
from .forms import FORM

UNBOUNDED = 100
"""No text names a bound, so only this many attempts are taken to show that there is none."""

LISTED = {"Content-Type": "Application/X-Signed; v=1", "X-Amz-Meta-Tag": "header-6e0d52c8", "Cache-Control": "no-store"}
WITH_HEADERS = UPLOAD.but("listed headers", target={"headers": LISTED})
RAW_POST = UPLOAD.but("a raw POST", target={"method": "POST"})
GROWING = UPLOAD.but("a file that grows after its size is declared", grows=True)
UNAVAILABLE = UPLOAD.but("a target that always answers 503", answers=[Response(503)])
SILENT = UPLOAD.but("a target that always hangs up", answers=[Answer.HANG_UP])


@merged.check("merged.transfer.send", "merged.transfer.without-model", defect="corrupts-uploads")
@earlier.check("earlier.transfer.put", "earlier.transfer.without-model", defect="corrupts-uploads")
@sep.check("sep.upload.follow-descriptor", defect="corrupts-uploads")
async def sends_the_bytes(stage: Stage) -> None:
    """In one go, the file is PUT to its target and the call is completed."""
    run = await stage.play(UPLOAD)
    run.expect_success()
    sent = run.transfer
    expect(sent.method == "PUT", "a PUT", sent)
    expect(sent.target == f"/files/file-0?sig={SIGNATURE}", "the target's own path and query", "others")
    expect(sent.body == TEXT.content, "the file as the body", f"{len(sent.body)} other bytes")
    expect(run.events.index(sent) < run.events.index(run.calls[-1]), "the bytes before the last call", "the reverse")


@merged.check("merged.transfer.send", defect="drops-listed-headers")
@earlier.check("earlier.transfer.put", defect="drops-listed-headers")
@sep.check("sep.upload.follow-descriptor", defect="drops-listed-headers", level="SHOULD")  # So says its schema.
async def sends_the_listed_headers(stage: Stage) -> None:
    """An upload carries the headers that its target lists."""
    sent = (await stage.play(WITH_HEADERS)).transfer
    for name in ("X-Amz-Meta-Tag", "Cache-Control"):
        expect(sent.header(name) == LISTED[name], f"{name} as listed", sent.header(name))


@merged.check("merged.transfer.send", defect="always-puts")
@sep.check("sep.upload.follow-descriptor", defect="always-puts")
async def uses_the_listed_method(stage: Stage) -> None:
    """A target that names POST and has no form gets the bare file in a POST."""
    sent = (await stage.play(RAW_POST)).transfer
    expect(sent.method == "POST", "a POST", sent)
    expect(sent.body == TEXT.content, "the file as the body", f"{len(sent.body)} other bytes")


@merged.check("merged.transfer.send", defect="wants-200")
@earlier.check("earlier.transfer.put", defect="wants-200")
async def takes_any_2xx_as_success(stage: Stage) -> None:
    """Any 2xx from a target is success."""
    await stage.each(UPLOAD.with_statuses(201, 202, 204), Run.expect_success)


@merged.check("merged.transfer.send", defect="pairs-targets-by-position")
@earlier.check("earlier.transfer.put", defect="pairs-targets-by-position")
async def pairs_targets_by_id(stage: Stage) -> None:
    """Each file goes to the target with its id, whatever their order."""
    run = await stage.play(TWO_FILES.but("targets in reverse order", targets=lambda targets: targets[::-1]))
    run.expect_success()
    bodies = {transfer.path: transfer.body for transfer in run.transfers}
    for index, sample in enumerate(run.script.samples):
        expect(bodies.get(f"/files/file-{index}") == sample.content, f"{sample.name} at its own target", "other bytes")


@merged.check("merged.transfer.targets-match-files", defect="mends-the-target-list")
async def wants_one_target_for_each_file(stage: Stage) -> None:
    """The call fails unless targets and files correspond one to one."""
    scripts = [
        TWO_FILES.but("no targets", targets=lambda targets: []),
        TWO_FILES.but("a file without a target", targets=lambda targets: targets[:1]),
        TWO_FILES.but("a file listed twice", targets=lambda targets: [*targets, targets[0]]),
        TWO_FILES.but("one file listed in place of another", targets=lambda targets: [targets[0], targets[0]]),
        TWO_FILES.but("an unknown id", targets=lambda targets: [*targets, targets[0] | {"fileId": "no-such-file"}]),
    ]
    await stage.each(scripts, Run.expect_failure)


@merged.check("merged.transfer.content-length", defect="sends-chunks")
async def states_the_length(stage: Stage) -> None:
    """Every upload has a `Content-Length`."""

    def stated(run: Run) -> None:
        length = run.transfer.header("content-length")
        expect(length == str(len(run.transfer.body)), f"Content-Length: {len(run.transfer.body)}", length)

    await stage.each([UPLOAD, RAW_POST, FORM], stated)


@merged.check("merged.transfer.content-type-as-listed", defect="sends-the-files-own-type")
async def sends_the_listed_content_type(stage: Stage) -> None:
    """A listed `Content-Type` is sent exactly, whatever the file's own type."""
    sent = (await stage.play(WITH_HEADERS)).transfer.header("content-type")
    expect(sent == LISTED["Content-Type"], LISTED["Content-Type"], sent)


@merged.check("merged.transfer.no-unlisted-content-type", defect="sends-the-files-own-type")
async def adds_no_content_type(stage: Stage) -> None:
    """A raw upload has no `Content-Type` unless one is listed."""

    def untyped(run: Run) -> None:
        expect(run.transfer.header("content-type") is None, "no Content-Type", run.transfer.header("content-type"))

    await stage.each([UPLOAD, RAW_POST], untyped)


@merged.check("merged.transfer.no-more-than-size", defect="sends-the-file-as-it-is-now")
@earlier.check("earlier.transfer.no-more-than-size", defect="sends-the-file-as-it-is-now")
async def sends_no_more_than_declared(stage: Stage) -> None:
    """A file that has grown is not sent beyond its declared size."""
    run = await stage.play(GROWING)
    run.require_targeted()
    for transfer in run.transfers[:1]:  # A later one may belong to a new call, with a new size.
        expect(len(transfer.body) <= len(TEXT.content), f"at most {len(TEXT.content)} bytes", len(transfer.body))


@merged.check("merged.transfer.bounded-repeats", defect="never-gives-up")
@earlier.check("earlier.transfer.three-attempts", defect="never-gives-up")
async def gives_up_in_the_end(stage: Stage) -> None:
    """The attempts for one file are bounded: by three, in the earlier draft."""
    limit = 3 if stage.dialect == EARLIER else UNBOUNDED - 1

    def bounded(run: Run) -> None:
        expect(len(run.attempts) <= limit, f"at most {limit} attempts", len(run.attempts))

    await stage.each([UNAVAILABLE, SILENT], bounded)


@earlier.check("earlier.transfer.stop-on-permanent", defect="repeats-every-failure")
async def stops_at_a_permanent_failure(stage: Stage) -> None:
    """A refusal that no repeat could change is not repeated."""
    await stage.each(UPLOAD.with_statuses(405, 410, 413), Run.expect_one_attempt)


@merged.check("merged.transfer.no-post-resend", defect="repeats-every-failure")
async def never_resends_a_post(stage: Stage) -> None:
    """A POST that may have been applied is not sent again."""
    fates = {"a lost response": Answer.HANG_UP, "HTTP 500": Response(500), "HTTP 504": Response(504)}
    scripts = [
        post.but(f"{fate} after {post.label}", answers=[answer, Answer.SUCCEED])
        for post in (RAW_POST, FORM)
        for fate, answer in fates.items()
    ]
    await stage.each(scripts, Run.expect_one_attempt)


@merged.check("merged.transfer.retry-only-after-success", defect="takes-failure-for-success")
@earlier.check("earlier.retry.outcomes", defect="takes-failure-for-success")
@sep.check("sep.upload.follow-descriptor", defect="takes-failure-for-success")
async def goes_on_only_after_success(stage: Stage) -> None:
    """After a failed transfer, the server is not told that the bytes are there."""
    scripts = [*UPLOAD.with_statuses(400, 413), UNAVAILABLE]
    scripts.append(TWO_FILES.but("one of two files refused", answers=[Answer.SUCCEED, Response(400)]))
    if stage.dialect != SEP:  # There, a client may let the call show whether an unanswered upload arrived.
        scripts.append(SILENT)
    await stage.each(scripts, Run.expect_failure)


@merged.check("merged.transfer.stop-others", defect="takes-failure-for-success")
async def stops_the_other_transfers(stage: Stage) -> None:
    """When one file fails, the other's transfer is dropped or never begun."""
    run = await stage.play(TWO_FILES.but("one file refused, one stalled", answers=[Response(400)], stalls_others=True))
    run.require_targeted()
    expect(not any(transfer.outlasted for transfer in run.transfers), "the other transfer to stop", "it went on")


@merged.check("merged.transfer.second-upload-request", defect="serves-a-second-upload-request")
async def refuses_a_second_upload_request(stage: Stage) -> None:
    """A second upload request in a call fails it: no transfer and no retry follow."""
    again = [Step.REQUEST_UPLOADS, Step.REQUEST_UPLOADS, Step.FINISH]
    run = await stage.play(UPLOAD.but("a second upload request", steps=again))
    _, retry = run.call_and_retry()
    expect(not run.after(retry), "nothing after the second upload request", "more requests")
    expect(not run.completed, "the call to fail", "a report that it completed")


@merged.check("merged.transfer.no-reuse", defect="reuses-state-after-giving-up")
async def reuses_nothing_in_a_new_call(stage: Stage) -> None:
    """A call made after giving up uses neither the old target nor the old state."""
    script = UPLOAD.but("a refusal, and then a second try", answers=[Response(400)], tries=2)
    run = await stage.play(script)
    run.require_targeted()
    for call in run.calls[1:]:
        expect(dig(call.params, "requestState") is None, "a new call to have no requestState", "the old one")
        reused = [
            transfer for transfer in run.transfers if transfer in run.after(call) and transfer.path.endswith("-0")
        ]
        expect(not reused, "a new call to use its own target", "the old one")
