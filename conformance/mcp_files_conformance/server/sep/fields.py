"""A tool's file field under SEP-2631, and the two ways of giving it a file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from ...model import CouldNotTest, Json, NotApplicable, control, dig
from ...wire import MARKER
from ..reply import Reply
from ..samples import Sample, sample_for, unaccepted_sample
from ..subject import Server, shared
from ..tools import FileArgument, Tool
from .transfers import AUTHORIZE_UPLOAD, Authorized, Ending, as_sep_client, authorize, describe, never_issued, uploaded

Mode = Literal["inline", "upload"]
Fits = Callable[[FileArgument], object]

ANY_FILE = FileArgument(("file",), {"type": "string"})
LARGEST_LIMIT = 16 * 1024 * 1024


def data_uri(sample: Sample, media_type: str | None = None) -> str:
    return f"data:{media_type or sample.mime_type};base64,{sample.base64}"


def modes_of(place: FileArgument) -> list[Any]:
    """A field without a marker has promised nothing about `data:` URIs."""
    modes = place.marker.get("transferModes", ["inline", "upload"]) if MARKER in place.schema else ["upload"]
    return modes if isinstance(modes, list) else []


async def valid_value(server: Server, place: FileArgument) -> str:
    sample = sample_for(place, server.setup.samples)
    return data_uri(sample) if "inline" in modes_of(place) else (await uploaded(server, sample)).uri


@dataclass(frozen=True)
class Field:
    server: Server = field(repr=False)
    tool: Tool
    place: FileArgument

    def sample(self) -> Sample:
        return sample_for(self.place, self.server.setup.samples)

    def unaccepted(self) -> Sample:
        if sample := unaccepted_sample(self.place):
            return sample
        raise CouldNotTest(f"the suite has no sample that {self.tool.name} must refuse")

    async def give(self, value: str, **how: Any) -> Ending:
        """Call the tool with this value in the field, and a valid file in each other that it requires."""
        others = [each for each in self.tool.places() if each.required and each.location != self.place.location]
        values = [(each, await valid_value(self.server, each)) for each in others]
        return Ending("call", await call(self.server, self.tool, [*values, (self.place, value)], **how))

    async def deliver(self, sample: Sample, mode: Mode = "upload", data: bytes | None = None, **changes: Any) -> Ending:
        if mode == "inline":
            return await self.give(data_uri(sample))
        return await deliver(self.server, sample, data, self, **changes)


async def call(server: Server, tool: Tool, files: list[tuple[FileArgument, str]], **how: Any) -> Reply:
    arguments = tool.arguments(files, server.setup.arguments)
    return await server.call(tool, arguments, **await as_sep_client(server, **how))


async def deliver(
    server: Server, sample: Sample, data: bytes | None = None, to: Field | None = None, **changes: Any
) -> Ending:
    """Authorize, upload and call, as far as the server lets it go. Only the last step needs a tool."""
    authorized = Authorized(server, await authorize(server, AUTHORIZE_UPLOAD, describe(sample, **changes)))
    if authorized.reply.error:
        return Ending("authorization", authorized.reply)
    response = await authorized.upload(sample, data)
    if not response.ok:
        return Ending("transfer", response)
    return await (to or await controlled_field(server, "upload")).give(authorized.uri)


async def listed_tools(server: Server) -> list[Tool]:
    how: Json = await as_sep_client(server)
    with control():
        return await server.tools(how["capabilities"], how["protocol"])


def string_fields(tool: Tool) -> list[FileArgument]:
    return [next(each.items()) for each in tool.files if "string" in str(each.schema.get("type"))]


async def find_field(
    server: Server, mode: Mode | None = None, fits: Fits = lambda _: True, described: str = "takes a file"
) -> Field:
    """A field of a tool that may be called. `described` completes "a tool that ..."."""

    def is_wanted(place: FileArgument) -> bool:
        return (mode is None or mode in modes_of(place)) and bool(fits(place))

    tools = await listed_tools(server)
    if not any(map(string_fields, tools)) and is_wanted(ANY_FILE):
        return await unmarked_field(server)
    by_mode = {None: "", "inline": " as a data: URI", "upload": " by upload"}[mode]
    tool = server.choose(tools, lambda each: any(map(is_wanted, string_fields(each))), described + by_mode)
    return Field(server, tool, next(filter(is_wanted, string_fields(tool))))


@shared
async def unmarked_field(server: Server) -> Field:
    """Where nothing is marked: a tool's only string argument, if it tells an uploaded file from a made-up one."""
    for tool in server.permitted(await listed_tools(server)):
        required = dig(tool.resolve(tool.schema), "required") or []
        strings = [name for name, schema in tool.properties.items() if dig(schema, "type") == "string"]
        unfilled = [name for name in strings if name in required and name not in server.setup.arguments]
        if len(unfilled) == 1:
            found = Field(server, tool, FileArgument((unfilled[0],), ANY_FILE.schema))
            uri = (await uploaded(server, found.sample())).uri
            with control():
                if (await found.give(never_issued(uri))).refused and (await found.give(uri)).accepted:
                    return found
    raise CouldNotTest("no argument is marked as a file: add --tool NAME, and --arg for its other string arguments")


@shared
async def plain_delivery(server: Server, to: Field, mode: Mode) -> Ending:
    return await to.deliver(to.sample(), mode)


async def controlled_field(
    server: Server, mode: Mode, fits: Fits = lambda _: True, described: str = "takes a file"
) -> Field:
    """A field to send a faulty file to, once it has been seen to take a good one the same way."""
    found = await find_field(server, mode, fits, described)
    with control():
        (await plain_delivery(server, found, mode)).expect_accepted(f"a plain call of {found.tool.name} (see --arg)")
    return found


def restricts_type(place: FileArgument) -> bool:
    return any(not entry.startswith(".") for entry in place.accept) and unaccepted_sample(place) is not None


async def typed_field(server: Server, mode: Mode) -> Field:
    return await controlled_field(server, mode, restricts_type, "restricts a file's media type")


@shared
async def limited_field(server: Server, mode: Mode) -> tuple[Field, Sample]:
    """A field that has been seen to take a file of exactly its `maxSize`, and a file one byte longer."""
    await find_field(server, mode, lambda place: place.max_size, "limits a file's size")
    try:
        found = await find_field(server, mode, lambda place: 0 < (place.max_size or 0) <= LARGEST_LIMIT)
    except NotApplicable:
        raise CouldNotTest(f"it takes a tool with a maxSize of at most {LARGEST_LIMIT} bytes") from None
    limit = found.place.max_size or 0
    with control():
        (await found.deliver(found.sample().resized(limit), mode)).expect_accepted("a file of exactly maxSize")
    return found, found.sample().resized(limit + 1)


@shared
async def oversize_delivery(server: Server, mode: Mode) -> Ending:
    found, oversize = await limited_field(server, mode)
    return await found.deliver(oversize, mode)


async def upload_sample(server: Server) -> Sample:
    """A fresh file that the server should take, for the rules that need no tool."""
    with suppress(CouldNotTest, NotApplicable):
        return (await find_field(server, "upload")).sample()
    marked = [place for tool in await listed_tools(server) for place in string_fields(tool)]
    return sample_for(marked[0] if marked else ANY_FILE, server.setup.samples)


@shared
async def plain_upload(server: Server) -> tuple[Sample, Authorized]:
    sample = await upload_sample(server)
    return sample, await uploaded(server, sample)


@shared
async def corrupt_delivery(server: Server) -> Ending:
    """Other bytes than the declared digest stands for."""
    await plain_upload(server)
    sample = await upload_sample(server)
    return await deliver(server, sample, sample.altered)
