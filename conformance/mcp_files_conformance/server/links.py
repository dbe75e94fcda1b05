"""The stimuli of upload links: a tool sends a person to a URL, and runs once a file has arrived there."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import Any

from ..http import Headers, Request, Response
from ..model import CouldNotTest, Json, NotApplicable, control, dig, expect
from .reply import Reply
from .samples import Sample, sample_for
from .subject import LINK_SUFFIX, Server, shared
from .targets import multipart, transfer
from .tools import MADE_UP_TEXT, FileArgument, Tool

OPENS_URLS: Json = {"elicitation": {"url": {}}}
ASK_FOR_A_LINK = "upload"
"""What a tool's link variant is given in place of a file."""
FILE_INPUT = re.compile(rb"<input\b(?=[^>]*\btype=[\"']?file)[^>]*\bname=[\"']?([\w.-]+)", re.IGNORECASE)
HEAD_START_SECONDS = 1.0


@dataclass(frozen=True)
class Link:
    server: Server
    url: str

    async def send(self, method: str, headers: Headers = (), body: bytes = b"") -> Response:
        return await transfer(self.server, Request(method, self.url, headers, body))

    async def page(self) -> Response:
        return await self.send("GET", [("Accept", "text/html")])

    async def post(self, sample: Sample, file_field: str = "file") -> Response:
        """As a browser would."""
        content_type, body = multipart([], file_field, sample.data, sample.name, sample.mime_type)
        return await self.send("POST", [("Content-Type", content_type)], body)


@dataclass
class LinkCall:
    server: Server
    tool: Tool
    places: list[FileArgument]
    """The file arguments of the tool that this one is a variant of, if it is."""
    first: Reply = field(default_factory=lambda: Reply({}))
    file_field: str = "file"

    @classmethod
    async def of(cls, server: Server, tool: Tool) -> "LinkCall":
        originals = [each for each in await listed_tools(server) if each.name + LINK_SUFFIX == tool.name]
        return cls(server, tool, originals[0].places() if originals else [])

    def arguments(self, value: str = ASK_FOR_A_LINK) -> Json:
        return self.tool.arguments([(place, value) for place in self.places], self.server.setup.arguments)

    def sample(self) -> Sample:
        return sample_for(self.places[0] if self.places else FileArgument((), {}), self.server.setup.samples)

    async def send(self, params: Json | None = None, arguments: Json | None = None, **how: Any) -> Reply:
        how.setdefault("capabilities", OPENS_URLS)
        return await self.server.call(self.tool, arguments or self.arguments(), params, **how)

    @property
    def state(self) -> Any:
        return self.first.result.get("requestState")

    @property
    def links(self) -> dict[str, Link]:
        return links_in(self.server, self.first)

    async def upload(self) -> None:
        """As a control."""
        with control():
            for link in self.links.values():
                response = await link.post(self.sample(), self.file_field)
                expect(response.status < 400, "the link to take a file (see --sample)", response)

    def answers(self, action: str = "accept") -> Json:
        return {key: {"action": action} for key in self.links}

    async def retry(self, params: Json | None = None, **how: Any) -> Reply:
        own = {"inputResponses": self.answers()} | ({} if self.state is None else {"requestState": self.state})
        return await self.send(own | (params or {}), **how)

    async def retry_before_the_upload(self, params: Json | None = None) -> tuple[Reply, bool]:
        """The reply, and whether it came without a file. A server that waits for the person is sent one."""
        retry = asyncio.ensure_future(self.retry(params))
        try:
            await asyncio.wait([retry], timeout=HEAD_START_SECONDS)
            if is_early := retry.done():
                return retry.result(), is_early
            await self.upload()
            return await retry, is_early
        finally:
            retry.cancel()


def links_in(server: Server, reply: Reply) -> dict[str, Link]:
    """The URL elicitations, by their keys."""
    requests = reply.result.get("inputRequests")
    urls = {key: dig(each, "params", "url") for key, each in requests.items()} if isinstance(requests, dict) else {}
    return {key: Link(server, url) for key, url in urls.items() if isinstance(url, str)}


async def listed_tools(server: Server) -> list[Tool]:
    with control():
        return await server.tools(OPENS_URLS)


@shared
async def first_link_call(server: Server) -> LinkCall:
    """A call that got a link to a page with a file input. It is for looking at: nothing is sent to the link."""
    listed = await listed_tools(server)
    tools = [
        tool
        for tool in server.permitted(listed)
        if tool.name.endswith(LINK_SUFFIX) or (tool.name in server.setup.tools and not tool.files)
    ]
    if not tools:
        server.choose(listed, lambda tool: tool.name.endswith(LINK_SUFFIX), "offers an upload link")
    for tool in tools:
        call = await LinkCall.of(server, tool)
        with control():
            call.first = await call.send()
            for link in call.links.values():
                if file_input := FILE_INPUT.search((await link.page()).body):
                    call.file_field = file_input[1].decode()
                if file_input or tool.name.endswith(LINK_SUFFIX):
                    return call
    raise NotApplicable("no tool that may be called offers an upload link by URL elicitation")


async def link_call(server: Server) -> LinkCall:
    """A fresh call that has got its links."""
    first = await first_link_call(server)
    call = LinkCall(server, first.tool, first.places, file_field=first.file_field)
    with control():
        call.first = await call.send()
        expect(call.links, "a link for a second call too", call.first)
    return call


@shared
async def completed_link_call(server: Server) -> Reply:
    call = await link_call(server)
    await call.upload()
    return await call.retry()


async def controlled_link_call(server: Server) -> LinkCall:
    """A fresh call with its links, once the same call has been seen to succeed."""
    with control():
        (await completed_link_call(server)).expect_success("the retry after an upload")
    return await link_call(server)


async def uploaded_link_call(server: Server, *, needs_state: bool = False) -> LinkCall:
    """The same with its file uploaded, so that only the retry can be at fault."""
    call = await controlled_link_call(server)
    if needs_state and call.state is None:
        raise NotApplicable("the server sends no requestState")
    await call.upload()
    return call


def changed_arguments(call: LinkCall) -> Json:
    """Values that the operator gave stay as they are: another folder or recipient might be somebody's own."""
    for name, value in call.arguments().items():
        if value == MADE_UP_TEXT:
            return call.arguments() | {name: MADE_UP_TEXT.upper()}
    raise CouldNotTest("it takes a link tool with a string argument that --arg leaves to the suite")
