"""Files that a server gives out under SEP-2631: in a tool's result, or as a resource."""

from dataclasses import dataclass
from typing import Any

from ...model import CouldNotTest, Json, NotApplicable, control, dig
from ...wire import objects_in
from ..reply import Reply
from ..stimuli import tools_to_try_for_a_file
from ..subject import Server, shared
from ..targets import decoded
from ..tools import Tool
from .fields import call, listed_tools, valid_value
from .transfers import Authorized, authorized_download, request

MAX_RESOURCES_READ = 10


@dataclass(frozen=True)
class Output:
    tool: Tool
    reply: Reply
    blocks: list[Json]
    structured: list[Json]
    """The objects in `structuredContent` that look like a `FileValue`, but for the call's own inputs."""

    @property
    def has_file(self) -> bool:
        return bool(self.blocks or self.structured)

    @property
    def file(self) -> Any:
        return self.blocks[0].get("file") if self.blocks else self.structured[0]

    @property
    def uri(self) -> str:
        if not isinstance(uri := dig(self.file, "uri"), str):
            raise CouldNotTest("the returned file has no URI to go on with")
        return uri


async def output_of(server: Server, tool: Tool) -> Output:
    inputs = [(place, await valid_value(server, place)) for place in tool.places()]
    with control():
        reply = await call(server, tool, inputs)
    blocks = [block for block in reply.content if block.get("type") == "file"]
    schemes = {"mcp-file", *(str(dig(block, "file", "uri")).partition(":")[0] for block in blocks)}
    structured = [
        each
        for each in objects_in(reply.result.get("structuredContent"))
        if isinstance(named := each.get("uri"), str)
        and named.partition(":")[0] in schemes
        and named not in [uri for _, uri in inputs]
    ]
    return Output(tool, reply, blocks, structured)


@shared
async def first_output(server: Server) -> Output:
    """The result of the first tool that returns a file. The SEP lets a URI work only once: see `fresh_output`."""
    for tool in tools_to_try_for_a_file(server, await listed_tools(server)):
        output = await output_of(server, tool)
        if output.has_file:
            return output
    raise NotApplicable("none of the tools named with --tool returns a file")


async def fresh_output(server: Server) -> Output:
    output = await output_of(server, (await first_output(server)).tool)
    if not output.has_file:
        raise CouldNotTest(f"{output.tool.name} returned a file once, but not again")
    return output


@shared
async def first_download(server: Server) -> tuple[Authorized, bytes]:
    uri = (await first_output(server)).uri
    authorized = Authorized(server, await request(server, "files/authorizeDownload", {"uri": uri}))
    return authorized, decoded(await authorized.download())


async def downloaded(server: Server, uri: str) -> bytes:
    return decoded(await (await authorized_download(server, uri)).download())


@shared
async def resource_uris(server: Server) -> list[str]:
    with control():
        listed = (await request(server, "resources/list")).result.get("resources")
    uris = [str(dig(each, "uri")) for each in listed] if isinstance(listed, list) else []
    if not uris:
        raise NotApplicable("the server lists no resource")
    return uris


@shared
async def file_backed_resource(server: Server) -> tuple[str, Json]:
    """A resource's URI, and the entry of its contents that has neither text nor a blob."""
    for uri in (await resource_uris(server))[:MAX_RESOURCES_READ]:
        with control():
            contents = (await request(server, "resources/read", {"uri": uri})).result.get("contents")
        for entry in contents if isinstance(contents, list) else []:
            if isinstance(entry, dict) and not {"text", "blob"} & entry.keys():
                return uri, entry
    raise NotApplicable(f"none of the first {MAX_RESOURCES_READ} resources is backed by a file")
