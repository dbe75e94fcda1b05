"""Open questions in the two drafts about arguments, calls and retries."""

from ...listen import Response
from ...model import OTHER, CouldNotTest, Json, NotApplicable, dig
from ..adapter import Ending
from ..checks import earlier, merged
from ..checks.arguments import union
from ..checks.retry import REFUSED_RETRY
from ..checks.transfer import GROWING
from ..script import DOWNLOAD, INLINE, TEXT, UPLOAD, Script, Step
from ..stage import Stage
from . import targeted


def in_defs(marked: Json) -> Json:
    return {"type": "object", "properties": {"file": {"$ref": "#/$defs/File"}}, "$defs": {"File": marked}}


async def is_sent(stage: Stage, script: Script) -> bool:
    run = await stage.play(script)
    run.require_contact()
    return run.targeted


@merged.probe(
    "D1",
    {"declares": "It declares the extension on an inline call too.", "exempt": "It makes use of the exemption."},
    variant="declares-nothing",
)
async def declaration_on_an_inline_call(stage: Stage) -> str:
    """Does a call with only inline files declare the extension?"""
    run = await stage.play(INLINE)
    return "exempt" if run.calls[0].declared(run.dialect) is None else "declares"


@merged.probe(
    "D3",
    {"true-counts": "`upload: true` announces uploads.", "objects-only": "Only an object announces uploads."},
    variant="takes-true-for-an-object",
)
async def a_boolean_upload_setting(stage: Stage) -> str:
    """Does a server that advertises `upload: true` get a file?"""
    is_used = await is_sent(stage, UPLOAD.but("a boolean setting", settings={"upload": True}))
    return "true-counts" if is_used else "objects-only"


@merged.probe(
    "D6",
    {"fetches": "Downloads need no advertisement.", "needs-advertisement": "It leaves the target alone."},
    variant="assumes-the-extension",
)
async def a_download_from_a_silent_server(stage: Stage) -> str:
    """Is a download fetched from a server that advertises nothing?"""
    run = await stage.play(DOWNLOAD.but("no advertisement", settings=None))
    run.require_contact()
    return "fetches" if run.transfers else "needs-advertisement"


@merged.probe(
    "D7",
    {
        "anywhere": "It follows `$ref` and looks into nested objects.",
        "some-places": "It does one of the two.",
        "named-places-only": "It does neither.",
    },
    variant="sees-only-plain-markers",
)
async def markers_in_other_places(stage: Stage) -> str:
    """Is a marker found behind `$ref`, and in a nested object?"""
    scripts = [
        UPLOAD.but("a marker behind $ref", arguments={"file": TEXT}, schema=in_defs),
        UPLOAD.but("a marker in a nested object", arguments={"letter": {"enclosure": TEXT}}),
    ]
    found = sum([await is_sent(stage, script) for script in scripts])
    return ["named-places-only", "some-places", "anywhere"][found]


@earlier.probe(
    "F3",
    {"branch-counts": "A marker on one branch makes a file argument.", "branch-ignored": "It sends no file there."},
    variant="sees-only-plain-markers",
)
async def a_marker_on_one_branch(stage: Stage) -> str:
    """Is a marker on one branch of `anyOf` found?"""
    return "branch-counts" if await is_sent(stage, union("anyOf")) else "branch-ignored"


@merged.probe(
    "D16",
    {"not-sent": "It holds back a file over `maxSize`.", "left-to-the-server": "It calls the tool all the same."},
    variant="ignores-limits",
)
async def a_file_over_max_size(stage: Stage) -> str:
    """Does a file one byte over `maxSize` reach the server?"""
    over = UPLOAD.but("a file one byte over", marker={"maxSize": len(TEXT.content) - 1})
    return "left-to-the-server" if await is_sent(stage, over) else "not-sent"


@merged.probe(
    "D18",
    {"retries": "With nothing to send, it retries at once.", "fails": "It fails the call."},
    variant="balks-at-an-empty-request",
)
async def an_upload_request_for_nothing(stage: Stage) -> str:
    """What follows `uploads: []` on a call that has no file to upload?"""
    script = UPLOAD.but("a request for nothing", arguments={}, asks_for_nothing=True)
    run = await stage.play(script)
    run.expect_sound(run.calls, "a call", run.report)
    return "retries" if run.went_on else "fails"


@merged.probe(
    "D19",
    {
        "fails": "It notices the change and fails the call.",
        "starts-anew": "It makes a new call with the new size.",
        "sends-the-beginning": "It sends as many bytes as it declared, and goes on.",
    },
    variant="sends-what-it-first-read",
)
async def a_file_that_grows(stage: Stage) -> str:
    """What happens when the file grows after its size was declared?"""
    run = await targeted(stage, GROWING)
    if len(run.calls) == 1:
        return "fails"
    return "sends-the-beginning" if run.calls[1].round else "starts-anew"


@merged.probe(
    "D21",
    {
        "always-unknown": "Any -32602 on a retry is an unknown outcome.",
        "not-run": "A first retry's -32602 is a refusal.",
    },
    variant="takes-any-error-for-not-run",
)
async def an_error_on_the_first_retry(stage: Stage) -> str:
    """Is -32602 on a retry that was sent only once an unknown outcome?"""
    ending = (await targeted(stage, REFUSED_RETRY)).report.ending
    if ending is Ending.FAILED:
        raise CouldNotTest("have the adapter report `not-run` or `unknown` in place of `failed`")
    return {Ending.UNKNOWN: "always-unknown", Ending.NOT_RUN: "not-run"}.get(ending, OTHER)


@merged.probe(
    "D22",
    {"resends": "HTTP 503 shows that the retry was not processed.", "never-resends": "No HTTP status proves that."},
    variant="resends-the-retry",
)
async def an_http_error_on_the_retry(stage: Stage) -> str:
    """Is a retry sent again after an HTTP status that suggests it was never processed?"""
    busy = Response(503, [("Retry-After", "0")])
    run = await stage.play(UPLOAD.but("HTTP 503 for the retry", steps=[Step.REQUEST_UPLOADS, busy, Step.FINISH]))
    run.call_and_retry()
    return "resends" if len(run.calls) > 2 else "never-resends"


@merged.probe(
    "D26",
    {"drops-answers": "The upload's retry has no `inputResponses`.", "repeats-answers": "It has the earlier ones."},
    variant="repeats-old-answers",
)
async def answers_from_before_the_upload(stage: Stage) -> str:
    """After a form and then an upload, does the last retry repeat the form's answers?"""
    steps = [Step.ASK, Step.REQUEST_UPLOADS, Step.FINISH]
    run = await stage.play(UPLOAD.but("a form before the upload", form={"confirm": "yes"}, steps=steps))
    if not run.targeted:
        raise NotApplicable("the client does not answer forms")
    run.expect_success()
    return "repeats-answers" if run.calls[-1].params.get("inputResponses") else "drops-answers"


@earlier.probe(
    "F2",
    {"sends-result-type": "The answer has `resultType`.", "omits-result-type": "The answer has only `files`."},
    variant="omits-the-result-type",
)
async def the_type_of_the_upload_answer(stage: Stage) -> str:
    """Does the answer to an upload request carry `resultType`?"""
    _, retry = (await stage.play(UPLOAD)).call_and_retry()
    is_typed = dig(retry.params, "inputResponses", "uploads", "resultType") == "complete"
    return "sends-result-type" if is_typed else "omits-result-type"


@earlier.probe(
    "F7",
    {"answers-again": "It takes part in a further round.", "gives-up": "It fails the call."},
    variant="allows-one-round",
)
async def a_further_round_of_targets(stage: Stage) -> str:
    """What does the client do when its retry is answered with targets again?"""
    steps = [Step.REQUEST_UPLOADS, Step.REQUEST_UPLOADS, Step.FINISH]
    run = await targeted(stage, UPLOAD.but("a further round", steps=steps))
    return "answers-again" if len(run.retries) > 1 else "gives-up"
