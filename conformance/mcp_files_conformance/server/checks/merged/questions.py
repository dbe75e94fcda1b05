"""Calls in which the tool also asks the user something, before the upload or after it."""

from ....model import CouldNotTest, Json, NotApplicable, control, expect
from ....wire import INVALID_PARAMS
from ...calls import Call, answers_to, file_tool, listed_tools, takes_files, upload_targets
from ...reply import Reply
from ...stimuli import controlled_call, expect_consumed, once_only_call, tool_named
from ...subject import Server, shared
from . import rules
from .retries import rename_file, tampered


@shared
async def _asking_tool(server: Server, after_upload: bool) -> str:
    await file_tool(server)
    fixture = "save_then_ask" if after_upload else "ask_then_save"
    for tool in filter(takes_files, server.permitted(await listed_tools(server))):
        if server.setup.tools or tool.name == fixture:
            call = await Call.new(server, tool)
            if after_upload:
                await call.stage()
            call.answers_forms = False
            with control():
                if answers_to(await (call.retry() if after_upload else call.send())):
                    return tool.name
    raise NotApplicable(f"no tool that the suite may call asks {'after' if after_upload else 'before'} the upload")


def _answers(reply: Reply) -> Json:
    if answers := answers_to(reply):
        return answers
    raise CouldNotTest(f"the tool asked a question in one call, but not in the next: {reply}")


async def asked_before_upload(server: Server) -> tuple[Call, Json]:
    """A staged call whose tool asked first, and the answers that it was given."""
    call = await Call.new(server, await tool_named(server, await _asking_tool(server, after_upload=False)))
    call.answers_forms = False
    with control():
        answers = _answers(await call.send())
        call.expect_targets(await call.send(answers))
        await call.upload_all()
    return call, answers


async def asked_after_upload(server: Server, call: Call | None = None) -> tuple[Call, Json]:
    """A call whose retry got a question, and the parameters that would answer it."""
    tool = await tool_named(server, await _asking_tool(server, after_upload=True))
    call = await (call or await controlled_call(server, tool)).stage()
    call.answers_forms = False
    with control():
        return call, _answers(await call.retry())


@rules.check("merged.upload.carry-input-responses", defect="forgets-answers")
async def answers_from_before_the_upload_are_kept(server: Server) -> None:
    """The retry after the upload need not repeat an earlier answer."""
    call, answers = await asked_before_upload(server)
    reply = await call.retry()
    if later := answers_to(reply):
        repeated = later["inputResponses"].keys() & answers["inputResponses"].keys()
        expect(not repeated, "no question that was answered before the upload", f"{', '.join(repeated)} again")
    else:
        reply.expect_success("a retry without the earlier answers")


@rules.check(
    "merged.upload.record-in-state",
    "merged.upload.only-once",
    "merged.retry.later-input-repeats-steps",
    defect="forgets-upload",
)
async def answer_after_the_upload_finishes_the_call(server: Server) -> None:
    """A question after the upload does not make the server ask for the file again."""
    tool = await tool_named(server, await _asking_tool(server, after_upload=True))
    call, answers = await asked_after_upload(server, await Call.new(server, tool))
    call.answers_forms = True
    reply = await call.send(answers)
    expect(upload_targets(server, reply) is None, "no second upload request", reply)
    reply.expect_success("the retry that answers the question")


LATER_BINDING = ("merged.retry.later-input-binds", "merged.retry.later-input-repeats-steps")


@rules.check(*LATER_BINDING, defect="ignores-changed-call")
async def later_state_is_bound_to_the_arguments(server: Server) -> None:
    """The answer to a question after the upload gets -32602 if it comes with other arguments."""
    call, answers = await asked_after_upload(server)
    rename_file(call)
    (await call.send(answers)).expect_error(INVALID_PARAMS, "an answer with another file name")


@rules.check(*LATER_BINDING, defect="ignores-principal")
async def later_state_is_bound_to_the_principal(server: Server) -> None:
    """The answer to a question after the upload gets -32602 from another principal."""
    await _asking_tool(server, after_upload=True)
    server.headers("other")
    call, answers = await asked_after_upload(server)
    (await call.send(answers, principal="other")).expect_error(INVALID_PARAMS, "another principal's answer")


@rules.check("merged.retry.later-input-repeats-steps", defect="repairs-state")
async def later_state_is_verified(server: Server) -> None:
    """The answer to a question after the upload gets -32602 if its state was altered."""
    call, answers = await asked_after_upload(server)
    reply = await call.send(answers | {"requestState": tampered(answers.get("requestState"))})
    reply.expect_error(INVALID_PARAMS, "an answer with an altered state")


@rules.check(
    "merged.retry.later-input-repeats-steps",
    "merged.repeats.at-most-once",
    "merged.repeats.consume-atomically",
    defect="runs-again",
)
async def each_state_after_the_upload_works_once(server: Server) -> None:
    """Neither the retry that got a question nor the one that answered it can be repeated."""
    tool = await tool_named(server, await _asking_tool(server, after_upload=True))
    call, is_once_only = await once_only_call(server, tool)
    call, answers = await asked_after_upload(server, call)
    expect_consumed(await call.retry(), is_once_only, "a repeat of the retry that got the question")
    with control():
        reply = await call.send(answers)
        expect(reply.succeeded or answers_to(reply), "the answer to be taken", reply)
    expect_consumed(await call.send(answers), is_once_only, "a repeat of the answer")
