"""The retry that follows the transfers, and what may follow it."""

import json

from ...listen import Response
from ...model import dig, expect
from ...wire import INVALID_PARAMS
from ..run import Run, outcomes
from ..script import API_KEY, PAST, SIGNATURE, TOKEN, TWO_FILES, UPLOAD, Answer, Step, error
from ..stage import Stage
from . import earlier, merged

REFUSED_RETRY = UPLOAD.but(
    "-32602 for the retry", steps=[Step.REQUEST_UPLOADS, error(INVALID_PARAMS, "The state is not valid."), Step.FINISH]
)
ONE_REFUSED = TWO_FILES.but("the second transfer refused", answers=[Answer.SUCCEED, Response(400)])


def expect_echo(run: Run) -> None:
    _, retry = run.call_and_retry()
    expect(retry.params.get("requestState") == run.script.state, "requestState exactly as issued", "another value")


@merged.check("merged.retry.same-call", defect="reuses-the-request-id")
@earlier.check("earlier.retry.same-call", defect="reuses-the-request-id")
async def retries_with_a_new_id(stage: Stage) -> None:
    """The retry has a JSON-RPC id of its own."""
    first, retry = (await stage.play(UPLOAD)).call_and_retry()
    expect(retry.id != first.id, "a new id", f"{retry.id} again")


@merged.check("merged.retry.same-call", defect="changes-arguments-on-retry")
@earlier.check("earlier.retry.same-call", defect="changes-arguments-on-retry")
async def retries_the_same_call(stage: Stage) -> None:
    """The retry names the same tool with the same arguments."""
    first, retry = (await stage.play(UPLOAD)).call_and_retry()
    for member in ("name", "arguments"):
        expect(retry.params.get(member) == first.params.get(member), f"the same `{member}`", "a change")


@merged.check("merged.retry.echo-state", defect="tidies-the-state")
@earlier.check("earlier.upload.client-state", defect="tidies-the-state")
async def echoes_the_state(stage: Stage) -> None:
    """The retry returns `requestState` exactly."""
    states = {
        "white space": ' {"n":\t1.0}\n',
        "non-ASCII text": " e\u0301tat ✓",
        "30,000 characters": " " + "s" * 29_999,
    }
    await stage.each([UPLOAD.but(f"a state of {label}", state=state) for label, state in states.items()], expect_echo)


@merged.check("merged.retry.state-opaque", defect="reads-the-state")
@earlier.check("earlier.upload.client-state", defect="reads-the-state")
async def does_not_read_the_state(stage: Stage) -> None:
    """A state that reads like an expired one makes no difference."""
    state = json.dumps({"exp": 1, "expiresAt": PAST, "uploads": [], "isError": True})
    run = await stage.play(UPLOAD.but("a state that looks expired", state=state))
    run.expect_success()


@merged.check("merged.repeats.no-resend", defect="resends-the-retry")
async def never_resends_the_retry(stage: Stage) -> None:
    """A retry whose outcome is unknown is neither sent again nor started over."""
    fates = {"a lost response": Step.HANG_UP, "a gateway's time-out": Response(504)}
    scripts = [UPLOAD.but(label, steps=[Step.REQUEST_UPLOADS, fate, Step.FINISH]) for label, fate in fates.items()]

    def left_alone(run: Run) -> None:
        run.call_and_retry()
        expect(len(run.calls) == 2, "no call after the retry", f"{len(run.calls) - 2} more")
        expect(not run.completed, "the call to fail", "a report that it completed")

    await stage.each([*scripts, REFUSED_RETRY], left_alone)


@earlier.check("earlier.retry.outcomes", defect="forgets-an-outcome")
async def reports_each_file_once(stage: Stage) -> None:
    """The retry has one outcome for each requested file."""

    def reported(run: Run) -> None:
        if run.script is ONE_REFUSED and not run.retries:  # Giving up without a word ends the call as well.
            return
        _, retry = run.call_and_retry()
        ids = sorted(str(dig(sent, "id")) for _, sent in run.inputs)
        expect(sorted(str(id) for id, _ in outcomes(retry)) == ids, f"one outcome each for {ids}", outcomes(retry))
        allowed = ("completed", "failed") if run.script is ONE_REFUSED else ("completed",)
        expect(all(status in allowed for _, status in outcomes(retry)), " or ".join(allowed), outcomes(retry))

    await stage.each([TWO_FILES, ONE_REFUSED], reported)


@earlier.check("earlier.retry.failed-ends-call", defect="carries-on-after-failure")
async def ends_the_call_at_a_failed_file(stage: Stage) -> None:
    """After reporting a failed file, the client takes up no further target in that call."""
    steps = [Step.REQUEST_UPLOADS, Step.REQUEST_UPLOADS, Step.FINISH]
    run = await stage.play(UPLOAD.but("a new target for a failed file", answers=[Response(400)], steps=steps))
    run.require_targeted()
    new_calls = [call for call in run.calls if not call.round]
    for retry in run.retries[:1]:
        following = run.after(retry)
        expect(not following or following[0] in new_calls, "the call to end at the failed outcome", "more of it")


@earlier.check("earlier.retry.no-secrets", defect="quotes-the-target-in-outcomes")
async def keeps_secrets_out_of_outcomes(stage: Stage) -> None:
    """Outcomes hold neither an upload URL nor a credential."""

    def clean(run: Run) -> None:
        run.require_targeted()
        answers = json.dumps([call.params.get("inputResponses") for call in run.calls])
        secrets = (SIGNATURE, "/files/file-", TOKEN.split()[1], API_KEY[1])
        expect(not any(secret in answers for secret in secrets), "outcomes without secrets", "a URL or a credential")

    await stage.each([TWO_FILES, ONE_REFUSED], clean)
