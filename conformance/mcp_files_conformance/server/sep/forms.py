"""A tool that asks for a file with an elicitation form, on either protocol."""

from dataclasses import dataclass

from ...model import CouldNotTest, Json, NotApplicable, control, dig
from ...wire import MARKER, objects_in
from ..calls import ANSWERS_FORMS
from ..detect import SEP_CAPABILITIES
from ..reply import Reply
from ..subject import Server, shared
from ..tools import FileArgument, Tool
from .fields import call, listed_tools

SEP_WITH_FORMS = SEP_CAPABILITIES | ANSWERS_FORMS
MAX_ROUNDS = 3


@dataclass(frozen=True)
class Conversation:
    forms: list[Json]
    """The parameters of each elicitation, in order."""
    reply: Reply

    @property
    def asked_again(self) -> bool:
        """Whether the next form asks for the same file, rather than going on to something else."""
        asked = [{place.location for place in form_of(form).files} for form in self.forms[:2]]
        return len(asked) == 2 and bool(asked[0] & asked[1])

    @property
    def accepted(self) -> bool:
        return not self.asked_again if len(self.forms) > 1 else self.reply.succeeded

    def __str__(self) -> str:
        return "the form again" if self.asked_again else str(self.reply)


def form_of(params: Json) -> Tool:
    """A form's schema is read and filled in as a tool's is."""
    return Tool({"name": "the form", "inputSchema": params.get("requestedSchema")})


async def converse(server: Server, tool: Tool, content: Json | None = None) -> Conversation:
    """Call the tool, answer its first form with the content, and cancel any other."""
    forms: list[Json] = []

    async def answer(request: Json) -> Json:
        forms.append(params if isinstance(params := dig(request, "params"), dict) else {})
        return {"action": "accept", "content": content} if content and len(forms) == 1 else {"action": "cancel"}

    reply = await call(server, tool, [], capabilities=SEP_WITH_FORMS, answerer=answer)
    while isinstance(requests := reply.result.get("inputRequests"), dict) and requests and len(forms) < MAX_ROUNDS:
        params = {key: reply.result[key] for key in ["requestState"] if key in reply.result}
        params["inputResponses"] = {key: await answer(request) for key, request in requests.items()}
        reply = await call(server, tool, [], capabilities=SEP_WITH_FORMS, params=params)
    return Conversation(forms, reply)


@shared
async def uri_form(server: Server) -> tuple[Tool, Tool]:
    """A tool whose first form has a URI field, marked or not, and that form."""
    tools = [tool for tool in server.permitted(await listed_tools(server)) if not tool.files]
    if not server.setup.tools:
        tools = [tool for tool in tools if tool.name == "ask_for_file"]
    for tool in tools:
        with control():
            forms = (await converse(server, tool)).forms
        if any(MARKER in each or each.get("format") == "uri" for each in objects_in(forms[:1])):
            return tool, form_of(forms[0])
    raise NotApplicable("no tool that may be called (see --tool) asks for a file with a form")


@dataclass(frozen=True)
class FormField:
    server: Server
    tool: Tool
    form: Tool
    place: FileArgument

    async def give(self, value: str) -> Conversation:
        content = self.form.arguments([(self.place, value)], self.server.setup.arguments)
        return await converse(self.server, self.tool, content)


async def form_field(server: Server) -> FormField:
    tool, form = await uri_form(server)
    if not form.files:
        raise NotApplicable(f"the form of {tool.name} marks no field as a file")
    if len(form.places()) > 1:
        raise CouldNotTest(f"the form of {tool.name} requires several files: add --tool with one that asks for one")
    return FormField(server, tool, form, form.places()[0])
