"""A file field in an elicitation form."""

from ....model import SEP, NotApplicable, control, expect, expect_none
from ....spec.schemas import validate
from ....wire import INVALID_PARAMS, MARKER
from ...expectations import expect_refused
from ...proxy import Defect, Edit, Hop, each, table, when
from ...samples import sample_for, unaccepted_sample
from ...sep.fields import LARGEST_LIMIT, Mode, data_uri, modes_of, restricts_type
from ...sep.forms import Conversation, form_field
from ...sep.transfers import uploaded
from ...subject import Server, shared
from ..merged.edits import marked_schemas
from . import rules


@shared
async def valid_answer(server: Server, mode: Mode) -> Conversation:
    field = await form_field(server)
    if mode not in modes_of(field.place):
        raise NotApplicable(f"the form's transferModes leave out {mode}")
    sample = sample_for(field.place, server.setup.samples)
    return await field.give(data_uri(sample) if mode == "inline" else (await uploaded(server, sample)).uri)


@shared
async def invalid_answer(server: Server) -> Conversation:
    """A form answered with a file that the user should not have picked: of the wrong type, or too large."""
    field = await form_field(server)
    mode: Mode = "inline" if "inline" in modes_of(field.place) else "upload"
    with control():
        valid = await valid_answer(server, mode)
        expect(valid.accepted, "a valid file in the form to be accepted", valid)
    if restricts_type(field.place) and (unaccepted := unaccepted_sample(field.place)):
        sample = unaccepted
    elif 0 < (limit := field.place.max_size or 0) <= LARGEST_LIMIT:
        sample = sample_for(field.place, server.setup.samples).resized(limit + 1)
    else:
        raise NotApplicable("the form's field has no accept, and no maxSize within the suite's reach")
    return await field.give(data_uri(sample) if mode == "inline" else (await uploaded(server, sample)).uri)


async def _expect_taken(server: Server, mode: Mode, other_mode: Mode, what: str) -> None:
    """A real tool may dislike the sample, so its refusal counts only if the same file works the other way."""
    conversation = await valid_answer(server, mode)
    if not conversation.accepted and server.setup.tools:
        with control():
            other = await valid_answer(server, other_mode)
            expect(other.accepted, "the form to take the suite's file (see --sample)", other)
    expect(conversation.accepted, f"{what} in the form to be accepted", conversation)


async def refused_answer(server: Server) -> Conversation:
    with control():
        conversation = await invalid_answer(server)
        expect(not conversation.accepted, "an invalid file in the form not to be accepted", conversation)
    return conversation


@rules.check("sep.inputs.elicitation-single", "sep.inputs.marker-placement", defect="sep-form-asks-for-an-array")
async def form_field_is_one_uri_string(server: Server) -> None:
    """A form's file field is a single URI string."""
    for place in (await form_field(server)).form.files:
        expect(len(place.location) == 1, "a marker on a field of the form", "one inside an array or an object")
        expect_none(validate(SEP, "MarkedSchema", place.schema), "a well-formed file field")


@rules.check("sep.inputs.elicitation-values", defect="sep-form-takes-nothing")
async def form_takes_a_data_uri(server: Server) -> None:
    """A form's file field takes a data: URI."""
    await _expect_taken(server, "inline", "upload", "a data: URI")


@rules.check("sep.inputs.elicitation-values", defect="sep-form-takes-nothing")
async def form_takes_a_file_uri(server: Server) -> None:
    """A form's file field takes the URI of an uploaded file."""
    await _expect_taken(server, "upload", "inline", "a file URI")


@rules.check("sep.validation.constraints", defect="sep-form-takes-anything")
async def form_enforces_its_constraints(server: Server) -> None:
    """A file that breaks a form's accept or maxSize is not accepted."""
    conversation = await invalid_answer(server)
    expect(not conversation.accepted, "an invalid file in the form not to be accepted", conversation)
    if not conversation.asked_again:
        expect_refused(conversation.reply, "an invalid file in the form")


@rules.check("sep.validation.elicitation-outcome", "sep.validation.no-protocol-error", defect="sep-form-protocol-error")
async def invalid_form_file_is_explained(server: Server) -> None:
    """An invalid file in a form leads to the form with a new message, or to a tool error."""
    conversation = await refused_answer(server)
    if conversation.asked_again:
        first, second = (form.get("message") for form in conversation.forms[:2])
        expect(second != first, "a message that explains what was wrong", "the same message again")
    else:
        conversation.reply.expect_tool_error("an invalid file in the form")


@rules.check("sep.validation.prefer-asking-again", defect="sep-form-gives-up")
async def user_may_pick_another_file(server: Server) -> None:
    """After a file of the wrong type or size, the form is asked again."""
    conversation = await refused_answer(server)
    expect(conversation.asked_again, "the form again, since the user can pick another file", conversation)


def _instead_of_asking_again(edit: Edit) -> Edit:
    return when(lambda hop: "inputResponses" in hop.params and hop.reply.result_type == "input_required", edit)


def _into_array(schema: dict[str, object]) -> None:
    schema.update(items={key: schema.pop(key) for key in ("type", "format", MARKER)}, type="array")


def _is_a_call(hop: Hop) -> bool:
    return hop.method == "tools/call"


table(
    Defect(
        "sep-form-asks-for-an-array",
        "puts an array of files in a form",
        after=when(_is_a_call, each(marked_schemas, _into_array)),
    ),
    Defect(
        "sep-form-takes-nothing",
        "fails every call that had a form",
        after=when(lambda hop: _is_a_call(hop) and hop.reply.succeeded, Hop.give_tool_error),
    ),
    Defect(
        "sep-form-takes-anything", "does not validate a form's file", after=_instead_of_asking_again(Hop.give_success)
    ),
    Defect(
        "sep-form-protocol-error",
        "answers an invalid file in a form with -32602",
        after=_instead_of_asking_again(lambda hop: hop.give_error(INVALID_PARAMS)),
    ),
    Defect("sep-form-gives-up", "never asks a form again", after=_instead_of_asking_again(Hop.give_tool_error)),
)
