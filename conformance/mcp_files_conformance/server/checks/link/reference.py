"""What the reference promises of its own links. These are our choices, so only `check self` runs them."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ....http import Response
from ....model import Cases, CheckFunction, Json, Violation, control, dig, expect
from ....wire import LEGACY, MODERN
from ...expectations import expect_refused
from ...links import FILE_INPUT, Link, LinkCall, controlled_link_call, links_in, listed_tools
from ...proxy import Defect, Edit, Hop, table, when
from ...samples import unaccepted_sample
from ...sep.transfers import never_issued
from ...stimuli import lifetime, outlive
from ...subject import LINK_SUFFIX, Server
from ...targets import multipart
from ...transports import parse_message
from ..merged.edits import answer_with, earlier_transfers, is_retry, refused_upload, succeed

rules = Cases("link-reference", "server")

URL = re.compile(r"https?://[^\s'\"]+")
HANDLE = re.compile(r"mcp-file:\S+")


def promise(defect: str) -> Callable[[CheckFunction], CheckFunction]:
    return rules.check(defect=defect, level="MUST")


async def variant_of(server: Server, name: str) -> LinkCall:
    tool = server.choose(
        await listed_tools(server), lambda each: each.name == name + LINK_SUFFIX, f"is {name}'s variant"
    )
    return await LinkCall.of(server, tool)


async def invitation(server: Server, name: str = "describe_file", **how: Any) -> tuple[LinkCall, Link, str]:
    """A call from a client that declares nothing, and the link and the handle that a model would find in its text."""
    call = await variant_of(server, name)
    call.first = await call.send(capabilities={}, **how)
    url, handle = URL.search(call.first.text), HANDLE.search(call.first.text)
    if not (url and handle):
        raise Violation("a link and a handle in the result's text", call.first)
    return call, Link(server, url[0]), handle[0]


async def status_of(link: Link) -> Json:
    return parse_message((await link.send("GET", [("Accept", "application/json")])).body)


async def expect_usable(call: LinkCall, link: Link, after: str) -> None:
    response = await link.post(call.sample())
    expect(response.ok, f"the link to take a file after {after}", response)


def expect_completed(response: Response, size: int) -> None:
    answer = parse_message(response.body)
    is_described = dig(answer, "file", "size") == size and isinstance(dig(answer, "file", "uri"), str)
    expect(response.ok and answer.get("status") == "completed" and is_described, "a status and a FileValue", response)


@promise("link-explains-nothing")
async def model_can_follow_the_text_alone(server: Server) -> None:
    """Without elicitation, on either protocol, the text gives a link, a curl line and a handle that runs the tool."""
    for protocol in (MODERN, LEGACY):
        call, link, handle = await invitation(server, protocol=protocol)
        for word in ("awaiting_upload", "curl "):
            expect(word in call.first.text, f"{word.strip()} in the text", call.first.text)
        sample = call.sample()
        await link.post(sample)
        reply = await call.send(arguments=call.arguments(handle), capabilities={}, protocol=protocol)
        described = reply.expect_success("a call with the handle").result.get("structuredContent")
        expect(dig(described, "size") == sample.size, f"the tool to get {sample.size} bytes", described)


@promise("link-answers-without-json")
async def link_takes_forms_and_raw_bodies(server: Server) -> None:
    """A link takes multipart, a raw PUT and a chunked one, and answers with its status and a FileValue."""
    call, link, _ = await invitation(server)
    sample = call.sample()
    expect_completed(await link.post(sample), sample.size)
    for framing in ([], [("Transfer-Encoding", "chunked")]):
        _, link, _ = await invitation(server)
        expect_completed(await link.send("PUT", framing, sample.data), sample.size)


@promise("link-takes-everything")
async def link_is_good_for_one_upload(server: Server) -> None:
    """A link that has its file refuses another."""
    call, link, _ = await invitation(server)
    with control():
        await expect_usable(call, link, "nothing else")
    expect_refused(await link.post(call.sample()), "a second file")


@promise("link-used-up-by-any-request")
async def looking_does_not_use_a_link_up(server: Server) -> None:
    """A GET, a HEAD and forms without a file leave the link usable."""
    call, link, _ = await invitation(server)
    await link.page()
    await link.send("HEAD")
    urlencoded = await link.send("POST", [("Content-Type", "application/x-www-form-urlencoded")], b"file=a.txt")
    expect_refused(urlencoded, "a URL-encoded form")
    nothing_chosen = replace(call.sample(), name="", data=b"", mime_type="application/octet-stream")
    expect_refused(await link.post(nothing_chosen), "a form in which no file was chosen")
    await expect_usable(call, link, "requests without a file")


@promise("link-takes-everything")
async def second_file_part_is_refused(server: Server) -> None:
    """A form with two files is refused, and the link stays usable."""
    call, link, _ = await invitation(server)
    sample = call.sample()
    content_type, one_file = multipart([], "file", sample.data, sample.name, sample.mime_type)
    two_files = one_file[: one_file.rindex(b"\r\n--") + 2] + one_file
    expect_refused(await link.send("POST", [("Content-Type", content_type)], two_files), "a form with two files")
    await expect_usable(call, link, "a refused form")


@promise("link-takes-everything")
async def link_enforces_max_size_and_accept(server: Server) -> None:
    """A link refuses too many bytes and bytes of another type, whatever they are called, and stays usable."""
    call, link, _ = await invitation(server, "count_pages")
    sample, foreign = call.sample(), unaccepted_sample(call.places[0])
    assert foreign
    expect_refused(await link.post(sample.resized((call.places[0].max_size or 0) + 1)), "a file over maxSize")
    expect_refused(await link.post(replace(sample, data=foreign.data)), "a file of another type")
    await expect_usable(call, link, "refused files")


@promise("link-takes-everything")
async def altered_link_is_refused(server: Server) -> None:
    """A link with a few characters changed takes no file."""
    call, link, _ = await invitation(server)
    expect_refused(await Link(server, never_issued(link.url)).post(call.sample()), "an altered link")
    await expect_usable(call, link, "a guess at it")


@promise("link-takes-everything")
async def link_expires(server: Server) -> None:
    """After its lifetime a link takes no file, and says that it has expired."""
    seconds = lifetime(server)
    call, link, _ = await invitation(server)
    await outlive(server, seconds)
    expect_refused(await link.post(call.sample()), "a file after the lifetime")
    expect((status := await status_of(link)).get("status") == "expired", "the status expired", status)


@promise("link-answers-without-json")
async def link_tells_how_it_stands(server: Server) -> None:
    """A link's status goes from waiting through failed, with the reason, to completed."""
    call, link, _ = await invitation(server, "count_pages")
    seen = [await status_of(link)]
    for sample in (replace(call.sample(), data=b"no PDF"), call.sample()):
        await link.post(sample)
        seen.append(await status_of(link))
    statuses = [each.get("status") for each in seen]
    expect(statuses == ["waiting", "failed", "completed"], "waiting, failed and completed", statuses)
    expect(seen[1].get("message"), "the reason for the failure", seen[1])


@promise("link-page-without-policy")
async def page_stands_alone(server: Server) -> None:
    """A link's page has a file input, a policy that allows nothing by default, and no address of anywhere else."""
    _, link, _ = await invitation(server)
    page = await link.page()
    policy = page.header("content-security-policy") or ""
    expect("default-src 'none'" in policy and "unsafe-" not in policy, "a strict content security policy", policy)
    expect(FILE_INPUT.search(page.body), "a file input", "a page without one")
    expect(not re.search(rb"(src|href)=[\"']?(https?:)?//", page.body), "nothing from elsewhere", "an outside address")


@promise("link-handles-are-public")
async def handle_is_useless_to_another_principal(server: Server) -> None:
    """Only the principal that asked for a link can use its handle."""
    server.headers("other")
    call, link, handle = await invitation(server)
    await link.post(call.sample())
    with control():
        (await call.send(arguments=call.arguments(handle))).expect_success("the owner's call")
    expect_refused(await call.send(arguments=call.arguments(handle), principal="other"), "another principal's call")


@promise("link-new-each-round")
async def retry_mints_no_second_link(server: Server) -> None:
    """A retry ahead of the upload is held until the file comes, or shown the same link."""
    call = await controlled_link_call(server)
    reply, is_early = await call.retry_before_the_upload({"inputResponses": {}})
    if not is_early and reply.result_type == "complete":
        reply.expect_success("the retry that waited")
    else:
        expect(links_in(server, reply) == call.links, "the same link again", f"{reply} with another")


@promise("link-ignores-a-no")
async def decline_or_cancel_ends_the_call(server: Server) -> None:
    """A declined or cancelled link ends the call with a tool error that says so."""
    for action in ("decline", "cancel"):
        call = await controlled_link_call(server)
        reply = (await call.retry({"inputResponses": call.answers(action)})).expect_tool_error(f"a {action}")
        expect(action in reply.text, f"text that speaks of the {action}", reply.text)


@promise("link-downloads-inline")
async def returned_file_is_a_download_link(server: Server) -> None:
    """A returned file comes as a link in the text, and is served as an attachment."""
    call, link, handle = await invitation(server, "echo_file")
    sample = call.sample()
    await link.post(sample)
    reply = await call.send(arguments=call.arguments(handle), capabilities={})
    if not (url := URL.search(reply.text)):
        raise Violation("a download link in the text", reply)
    response = await Link(server, url[0]).send("GET")
    expect(response.body == sample.data, "the bytes that were uploaded", response)
    disposition = response.header("content-disposition") or "none"
    expect(disposition.startswith("attachment"), "Content-Disposition: attachment", disposition)


def _without_header(name: str) -> Edit:
    def edit(hop: Hop) -> None:
        if hop.is_download and hop.response:
            hop.response.headers = [each for each in hop.response.headers if each[0].lower() != name]

    return edit


def _mint_another(hop: Hop) -> None:
    if hop.issuer and not hop.params["inputResponses"]:
        hop.give_result(json.loads(URL.sub(r"\g<0>2", json.dumps(hop.issuer.result))))


def _says_no(hop: Hop) -> bool:
    return is_retry(hop) and any(answer["action"] != "accept" for answer in hop.params["inputResponses"].values())


# fmt: off
table(
    Defect("link-explains-nothing", "gives the link only in structuredContent",
           after=when(lambda hop: "awaiting_upload" in hop.reply.text, lambda hop: hop.result.update(content=[]))),
    Defect("link-answers-without-json", "answers at a link with an empty body",
           after=when(lambda hop: not hop.message, lambda hop: hop.respond(hop.status))),
    Defect("link-takes-everything", "answers 200 to any upload", after=when(refused_upload, answer_with(200))),
    Defect("link-used-up-by-any-request", "uses a link up on the first request of any kind",
           before=when(lambda hop: hop.is_upload and earlier_transfers(hop), answer_with(409))),
    Defect("link-page-without-policy", "serves its page with no policy",
           after=_without_header("content-security-policy")),
    Defect("link-handles-are-public", "lets anyone use a handle",
           after=when(lambda hop: hop.reply.is_tool_error, succeed)),
    Defect("link-new-each-round", "mints a link on every round", before=_mint_another),
    Defect("link-ignores-a-no", "runs the tool after a decline", after=when(_says_no, succeed)),
    Defect("link-downloads-inline", "lets the browser show a download", after=_without_header("content-disposition")),
)
# fmt: on
