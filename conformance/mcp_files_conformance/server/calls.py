"""A logical call with files, in either draft: the steps from which checks and probes build their stimuli."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..http import Response
from ..model import EARLIER, MERGED, CouldNotTest, Json, NotApplicable, control, dig, expect
from .reply import Reply
from .samples import Sample, sample_for
from .subject import EXTENSION, Server, declaring, shared
from .targets import Target
from .tools import FileArgument, Tool, whole_number

STATUS_TOOL = "file_uploads_fixture_status"
UNSAFE_FOLDER = "unsafe"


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
        return server.dialect == EARLIER or (await server.settings()).get("upload") not in (None, False)


async def inline_limit(server: Server) -> int:
    with control():
        return whole_number((await server.settings()).get("maxInlineBytes")) or 0


def upload_targets(server: Server, reply: Reply) -> list[Target] | None:
    """None unless the reply is an upload request."""
    if server.dialect == EARLIER:
        listed = dig(reply.result, "inputRequests", "uploads", "params", "files")
    else:
        listed = reply.result.get("uploads") if reply.result_type == "upload_required" else None
    return [Target(server, each) for each in listed] if isinstance(listed, list) else None


def download_targets(server: Server, reply: Reply) -> list[Target]:
    """In the earlier draft, each takes on the `name`, `mimeType` and `size` of its link."""
    if server.dialect != EARLIER:
        listed = dig(reply.result, "_meta", EXTENSION, "downloads")
        return [Target(server, each) for each in listed] if isinstance(listed, list) else []
    links = [(block, dig(block, "_meta", EXTENSION)) for block in reply.content]
    return [
        Target(server, {name: block[name] for name in ("name", "mimeType", "size") if name in block} | members)
        for block, members in links
        if isinstance(members, dict)
    ]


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
        return cls(server, tool, files, declaration(server), dict(server.setup.arguments))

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
        return await self.server.call(tool or self.tool, arguments or self.arguments, params, **how)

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
        """A tool error, without a run of the tool."""
        reply.expect_tool_error(what)
        await self.expect_runs(0)


@shared
async def completed_call(server: Server, name: str, inline: bool) -> tuple[Call, Reply]:
    """A call without a fault, and its last reply."""
    call = Call.of(server, next(tool for tool in await listed_tools(server) if tool.name == name), inline=inline)
    if inline:
        return call, await call.send()
    await call.ask()
    return call, await call.finish(call.first)


async def controlled_call(server: Server, tool: Tool | None = None, *, inline: bool | None = False) -> Call:
    """A fresh call to put a fault in, once the same call without a fault has been seen to succeed."""
    call = await Call.new(server, tool, inline=inline)
    with control():
        _, reply = await completed_call(server, call.tool.name, "data" in call.file.value)
        reply.expect_success(f"a plain call of {call.tool.name} (see --arg and --sample)")
    return call


async def once_only_call(server: Server, tool: Tool | None = None) -> tuple[Call, bool]:
    """A call for the rules on repeats, and whether its tool is known to be unsafe to run twice."""
    if server.dialect == MERGED:
        tool = tool or await file_tool(server, lambda each: not each.is_safe_to_repeat, "is not marked safe to repeat")
    call = await controlled_call(server, tool)
    if server.setup.tools:
        return call, server.setup.once_only
    call.given["folderId"] = UNSAFE_FOLDER
    status = await call.status()
    return call, status.get("unsafeSave") is True if status else call.tool.name == "save_then_ask"


@shared
async def download_call(server: Server) -> tuple[Call, Reply]:
    """A call whose result has download targets, and that result."""
    tools = server.permitted(await listed_tools(server))
    if not server.setup.tools:
        tools = [tool for tool in tools if tool.name == "export_orders"]
    if not tools:
        raise CouldNotTest("it has to call a tool that returns a file: add --tool NAME")
    for tool in tools:
        call = await Call.new(server, tool, inline=None) if tool.files else Call.of(server, tool)
        with control():
            reply = (await call.finish()).expect_success(f"a plain call of {tool.name} (see --arg and --sample)")
        is_claimed = tool.name == "export_orders" or EXTENSION in str(reply.result.get("_meta"))
        if is_claimed or download_targets(server, reply):
            return call, reply
    raise NotApplicable("none of the tools named with --tool returns a file")
