"""A logical call with files, in either draft: the steps from which checks and probes build their stimuli."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..http import Response
from ..model import EARLIER, CouldNotTest, Json, NotApplicable, control, dig, expect
from ..wire import EXTENSION, INVALID_PARAMS
from .expectations import expect_answer, is_refusal
from .reply import Reply
from .samples import Sample, sample_for
from .subject import Server, declaring
from .targets import Target
from .tools import FileArgument, Tool, whole_number

STATUS_TOOL = "file_uploads_fixture_status"
ANSWERS_FORMS: Json = {"elicitation": {"form": {}}}
MAX_QUESTIONS = 5


def declaration(server: Server) -> Json:
    """The capabilities of a client that does all that the draft offers."""
    return declaring({} if server.dialect == EARLIER else {"upload": {}, "download": {}})


async def listed_tools(server: Server) -> list[Tool]:
    with control():
        return await server.tools(declaration(server))


def takes_files(tool: Tool) -> bool:
    return bool(tool.files) and not any(argument.is_string for argument in tool.files)


async def file_tool(
    server: Server, fits: Callable[[Tool], object] = takes_files, described: str = "takes a file"
) -> Tool:
    return server.choose(await listed_tools(server), lambda tool: takes_files(tool) and fits(tool), described)


async def takes_uploads(server: Server) -> bool:
    with control():
        if server.dialect == EARLIER:
            return dig((await server.discover()).result, "capabilities", "extensions", EXTENSION) is not None
        return (await server.settings()).get("upload") not in (None, False)


async def inline_limit(server: Server) -> int:
    with control():
        return whole_number((await server.settings()).get("maxInlineBytes")) or 0


def upload_targets(server: Server, reply: Reply) -> list[Target] | None:
    """None unless the reply is an upload request."""
    if server.dialect == EARLIER:
        listed = dig(reply.result, "inputRequests", "uploads", "params", "files")
    else:
        listed = reply.result.get("uploads") if reply.result_type == "upload_required" else None
    return _targets(server, listed) if isinstance(listed, list) else None


def _targets(server: Server, listed: list[Any]) -> list[Target]:
    """An entry that is no object counts as a target that lacks every member."""
    return [Target(server, each if isinstance(each, dict) else {}) for each in listed]


def expect_no_upload_request(
    server: Server, reply: Reply, expected: str = "an answer that is no upload request"
) -> None:
    expect_answer(reply, expected)
    expect(upload_targets(server, reply) is None, expected, reply)


def download_targets(server: Server, reply: Reply) -> list[Target]:
    """In the earlier draft, each takes on the `name`, `mimeType` and `size` of its link."""
    if server.dialect != EARLIER:
        listed = dig(reply.result, "_meta", EXTENSION, "downloads")
        return _targets(server, listed) if isinstance(listed, list) else []
    links = [(block, dig(block, "_meta", EXTENSION)) for block in reply.content]
    return [
        Target(server, {name: block[name] for name in ("name", "mimeType", "size") if name in block} | members)
        for block, members in links
        if isinstance(members, dict)
    ]


def answers_to(reply: Reply) -> Json | None:
    """The parameters of a retry that says yes to the reply's forms. None if it is anything but forms."""
    requests = reply.result.get("inputRequests") if reply.result_type == "input_required" else None
    if not (requests and isinstance(requests, dict)):
        return None
    responses = {}
    for key, request in requests.items():
        if not (schema := dig(request, "params", "requestedSchema")):
            return None
        form = Tool({"name": "the form", "inputSchema": schema})
        ticked = {name: True for name, field in form.properties.items() if dig(field, "type") == "boolean"}
        responses[key] = {"action": "accept", "content": form.arguments() | ticked}
    state = {"requestState": reply.result["requestState"]} if "requestState" in reply.result else {}
    return {"inputResponses": responses} | state


@dataclass
class File:
    place: FileArgument
    sample: Sample
    value: Json
    """The `FileInput` as it will be sent. A check breaks it here."""

    def use(self, sample: Sample, *, inline: bool = False) -> None:
        """Describe this sample in place of the earlier one."""
        self.sample = sample
        self.value = {"id": self.value["id"], "name": sample.name, "mimeType": sample.mime_type, "size": sample.size}
        if self.place.requires_digest:
            self.value["digest"] = sample.digest
        if inline:
            self.value["data"] = sample.base64


@dataclass
class Call:
    server: Server
    tool: Tool
    files: list[File]
    capabilities: Json
    given: dict[str, str]
    first: Reply = field(default_factory=lambda: Reply({}))
    """The upload request, once `ask` has got it."""
    targets: list[Target] = field(default_factory=list)
    answers_forms: bool = True
    """Whether `send` goes by itself past a tool's questions, and past an upload request for no file."""

    @classmethod
    async def new(
        cls, server: Server, tool: Tool | None = None, count: int = 1, *, inline: bool | None = False
    ) -> "Call":
        """A valid call, not yet sent. With `inline=None` the files go whichever way the server offers."""
        if inline is None:
            inline = not await takes_uploads(server)
        if inline and not await inline_limit(server):
            raise NotApplicable("the server advertises no maxInlineBytes")
        if not inline and not await takes_uploads(server):
            raise NotApplicable("the server does not advertise upload")
        described = f"takes {count} files" if count > 1 else "takes a file"
        tool = tool or await file_tool(server, lambda each: len(each.places(count)) >= count, described)
        call = cls.of(server, tool, count, inline=inline)
        if inline and sum(file.sample.size for file in call.files) > await inline_limit(server):
            raise CouldNotTest("the samples are over maxInlineBytes: add --sample with a smaller file")
        return call

    @classmethod
    def of(cls, server: Server, tool: Tool, count: int = 1, *, inline: bool = False) -> "Call":
        """The same, whatever the server advertises."""
        files = []
        for place in tool.places(count):
            sample = sample_for(place, server.setup.samples)
            files.append(File(place, sample, {"id": f"file-{secrets.token_hex(6)}"}))
            files[-1].use(sample, inline=inline)
        return cls(server, tool, files, declaration(server) | ANSWERS_FORMS, dict(server.setup.arguments))

    def declare(self, settings: Json | None) -> None:
        """Send other settings from now on, or no declaration at all."""
        self.capabilities = ANSWERS_FORMS | ({} if settings is None else declaring(settings))

    def twin(self) -> "Call":
        """Another logical call with the very same arguments."""
        return Call(self.server, self.tool, self.files, self.capabilities, self.given)

    @property
    def file(self) -> File:
        return self.files[0]

    @property
    def arguments(self) -> Json:
        return self.tool.arguments([(file.place, dict(file.value)) for file in self.files], self.given)

    @property
    def state(self) -> Any:
        return self.first.result.get("requestState")

    @property
    def target(self) -> Target:
        return self.target_of(self.file)

    def target_of(self, file: File) -> Target:
        found = [target for target in self.targets if target.get("fileId") == file.value["id"]]
        expect(found, "a target for each file without data", "none for one of them")
        return found[0]

    @property
    def out_of_band(self) -> list[File]:
        return [file for file in self.files if "data" not in file.value and file.value["size"]]

    async def send(
        self, params: Json | None = None, *, tool: Tool | None = None, arguments: Json | None = None, **how: Any
    ) -> Reply:
        """One `tools/call`. The other keywords are those of `Server.request`."""
        how.setdefault("capabilities", self.capabilities)
        for _ in range(MAX_QUESTIONS):
            reply = await self.server.call(tool or self.tool, arguments or self.arguments, params, **how)
            asks_for_nothing = upload_targets(self.server, reply) == []
            params = {"requestState": reply.result.get("requestState")} if asks_for_nothing else answers_to(reply)
            if not (self.answers_forms and params):
                break
        return reply

    def expect_targets(self, reply: Reply) -> list[Target]:
        """Take the reply as this call's upload request."""
        targets = upload_targets(self.server, reply)
        expect(targets is not None, "an upload request", reply)
        self.first, self.targets = reply, targets or []
        return self.targets

    async def ask(self) -> list[Target]:
        return self.expect_targets(await self.send())

    async def upload(self, data: bytes | None = None) -> Response:
        """Transfer the first file, or other data in its place, and return whatever the target answers."""
        return await self.target.upload(self.file.sample, data)

    async def upload_all(self, files: list[File] | None = None) -> None:
        for file in self.out_of_band if files is None else files:
            response = await self.target_of(file).upload(file.sample)
            expect(response.ok, "2xx from the target", response)

    async def stage(self, *, leaving_first: bool = False) -> "Call":
        """As a control: get the targets and transfer the files, or all but the first."""
        with control():
            await self.ask()
            await self.upload_all(self.out_of_band[1:] if leaving_first else None)
        return self

    async def retry(self, params: Json | None = None, **how: Any) -> Reply:
        """The retry that answers the upload request. `params` replace or add to its own."""
        own: Json = {"requestState": self.state}
        if self.server.dialect == EARLIER:
            outcomes = [{"fileId": target.get("fileId"), "status": "completed"} for target in self.targets]
            own["inputResponses"] = {"uploads": {"resultType": "complete", "files": outcomes}}
        return await self.send(own | (params or {}), **how)

    async def finish(self, reply: Reply | None = None) -> Reply:
        """Make the call, or go on from its first reply, as a client would. Returns the last reply."""
        reply = reply or await self.send()
        if upload_targets(self.server, reply) is None:
            return reply
        self.expect_targets(reply)
        await self.upload_all()
        return await self.retry()

    async def status(self) -> Json | None:
        """What the working group's status tool knows of this call, if it is one that the tool follows."""
        permitted = {tool.name: tool for tool in self.server.permitted(await listed_tools(self.server))}
        if self.tool.name != "save_to_folder" or STATUS_TOOL not in permitted:
            return None
        arguments = {"folderId": self.arguments.get("folderId"), "fileId": self.file.value["id"]}
        with control():
            reply = await self.server.call(permitted[STATUS_TOOL], arguments, capabilities=self.capabilities)
            status = reply.expect_success(STATUS_TOOL).result.get("structuredContent")
        return status if isinstance(status, dict) else None

    async def expect_runs(self, count: int) -> None:
        """Where the server tells, that the tool has run this often for the call."""
        if status := await self.status():
            expect(status.get("runs") == count, f"{count} runs of the tool", f"{status.get('runs')} runs")

    async def expect_refused(self, reply: Reply, what: str) -> None:
        """A tool error, without a run of the tool. The earlier draft leaves the form open on a retry."""
        if self.server.dialect == EARLIER and self.targets:
            expect(is_refusal(reply) or upload_targets(self.server, reply) is not None, f"a refusal of {what}", reply)
        else:
            reply.expect_tool_error(what)
        await self.expect_runs(0)

    def expect_mismatch(self, reply: Reply, what: str) -> None:
        """The answer to a retry that is not the call that its state was issued for."""
        if self.server.dialect == EARLIER:
            expect(is_refusal(reply), f"a refusal of {what}", reply)
        else:
            reply.expect_error(INVALID_PARAMS, what)
