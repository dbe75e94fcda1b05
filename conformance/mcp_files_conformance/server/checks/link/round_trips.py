"""The base protocol's rules for multi round-trip requests, on a tool that offers an upload link."""

import json
import re

from ....model import LINK, Cases, Json, control, dig, expect
from ....wire import CAPABILITIES, INVALID_PARAMS, objects_in
from ...expectations import expect_answer, is_refusal
from ...links import changed_arguments, controlled_link_call, first_link_call, link_call, links_in, uploaded_link_call
from ...proxy import Defect, Hop, each, table, when
from ...reply import Reply
from ...stimuli import lifetime, outlive
from ...subject import Server
from ..merged.edits import fail_with, is_retry, refuse, succeed
from ..merged.retries import tampered

rules = Cases(LINK, "server")

REQUEST_METHODS = ("elicitation/create", "sampling/createMessage", "roots/list")
NOT_YET = re.compile(r"wait|pending|issued|missing|\b(no|not|nothing|none)\b", re.IGNORECASE)


def expect_not_honoured(reply: Reply, what: str) -> None:
    """A refusal, or a fresh start."""
    expect(is_refusal(reply) or reply.result_type == "input_required", f"{what} to be refused", reply)


@rules.check("mrtr.request-kinds", defect="link-without-message")
async def link_request_is_well_formed(server: Server) -> None:
    """Each input request is of a defined kind, and a link has its mode and a message."""
    call = await first_link_call(server)
    for key, request in call.first.result["inputRequests"].items():
        method, params = dig(request, "method"), dig(request, "params")
        expect(method in REQUEST_METHODS, f"one of the methods {', '.join(REQUEST_METHODS)}", method)
        if key in call.links:
            is_complete = dig(params, "mode") == "url" and isinstance(dig(params, "message"), str)
            expect(is_complete and method == REQUEST_METHODS[0], 'an elicitation with mode "url" and a message', params)


@rules.check("mrtr.only-declared-requests", defect="link-for-every-client")
async def link_goes_only_to_clients_that_open_urls(server: Server) -> None:
    """A client that did not declare URL elicitation is sent none."""
    call = await link_call(server)
    declarations: list[Json] = [{}, {"elicitation": {}}, {"elicitation": {"form": {}}}]
    for capabilities in declarations:
        reply = await call.send(capabilities=capabilities)
        expected = f"no URL elicitation for the capabilities {json.dumps(capabilities)}"
        expect_answer(reply, expected)
        expect(not links_in(server, reply), expected, reply)


@rules.check("mrtr.requests-or-state", defect="link-asks-for-nothing")
async def further_rounds_have_requests_or_a_state(server: Server) -> None:
    """Every `input_required` result has `inputRequests` or a `requestState`."""
    call = await controlled_link_call(server)
    with control():
        reply, _ = await call.retry_before_the_upload()
    is_usable = reply.result_type != "input_required" or {"inputRequests", "requestState"} & reply.result.keys()
    expect(is_usable, "inputRequests or a requestState", "input_required with neither")


@rules.check("mrtr.no-assumed-answer", defect="link-believes-the-client")
async def acceptance_is_not_taken_for_an_upload(server: Server) -> None:
    """A retry that accepts the link, with nothing uploaded, does not report success."""
    call = await controlled_link_call(server)
    with control():
        reply, is_early = await call.retry_before_the_upload()
    expect(reply.result_type or is_refusal(reply), "a result or a refusal", reply)
    claims_success = is_early and reply.succeeded and not NOT_YET.search(reply.text)
    expect(not claims_success, "another round, a wait or word that no file came", f"{reply}: {reply.text}")


@rules.check("mrtr.ask-again", defect="link-never-asks-again")
async def missing_answer_is_asked_for_again(server: Server) -> None:
    """A retry without the answer gets another round, or is held until the file comes."""
    call = await controlled_link_call(server)
    with control():
        reply, _ = await call.retry_before_the_upload({"inputResponses": {}})
    expect(reply.result_type == "input_required" or reply.succeeded, "input_required again", reply)


@rules.check("mrtr.validate-responses", defect="link-reads-no-answers")
async def malformed_answer_gets_an_error(server: Server) -> None:
    """An answer that is no elicitation result gets a JSON-RPC error."""
    call = await uploaded_link_call(server)
    reply = await call.retry({"inputResponses": dict.fromkeys(call.links, "yes")})
    expect(reply.error and is_refusal(reply), "a JSON-RPC error in answer to a string for an answer", reply)


@rules.check("mrtr.ignore-extra-responses", defect="link-refuses-extra-answers")
async def extra_answer_is_ignored(server: Server) -> None:
    """An answer that was not asked for changes nothing."""
    call = await uploaded_link_call(server)
    reply = await call.retry({"inputResponses": call.answers() | {"never-asked": {"action": "decline"}}})
    reply.expect_success("a retry with an extra answer")


@rules.check("mrtr.state-integrity", defect="repairs-state")
async def altered_state_is_refused(server: Server) -> None:
    """A `requestState` with one character changed does not get the uploaded file."""
    call = await uploaded_link_call(server, needs_state=True)
    expect_not_honoured(await call.retry({"requestState": tampered(call.state)}), "an altered requestState")


@rules.check("mrtr.state-principal", defect="ignores-principal")
async def other_principals_state_is_refused(server: Server) -> None:
    """Another principal's retry does not get the uploaded file."""
    await first_link_call(server)
    server.headers("other")
    call = await uploaded_link_call(server, needs_state=True)
    with control():
        (await server.request("tools/list", principal="other")).expect_success("a request from the second principal")
    expect_not_honoured(await call.retry(principal="other"), "another principal's retry")


@rules.check("mrtr.state-request", defect="ignores-changed-call")
async def state_of_another_request_is_refused(server: Server) -> None:
    """A retry with other arguments does not get the uploaded file."""
    call = await uploaded_link_call(server, needs_state=True)
    expect_not_honoured(await call.retry(arguments=changed_arguments(call)), "a retry with other arguments")


@rules.check("mrtr.state-expiry", defect="runs-without-bytes")
async def expired_state_is_refused(server: Server) -> None:
    """A retry after the state's lifetime does not get the uploaded file."""
    await first_link_call(server)
    seconds = lifetime(server)
    call = await uploaded_link_call(server, needs_state=True)
    await outlive(server, seconds)
    expect_not_honoured(await call.retry(), f"a retry after more than {seconds:g} s")


def _link_requests(hop: Hop) -> list[Json]:
    return [found for found in objects_in(hop.result.get("inputRequests")) if "url" in found]


def _declare_urls(hop: Hop) -> None:
    hop.params["_meta"][CAPABILITIES] = {"elicitation": {"url": {}}}


def _is_before_the_upload(hop: Hop) -> bool:
    uploaded = {other.request.url for other in hop.history if other.is_upload}
    return bool(hop.issuer and not uploaded & {request["url"] for request in _link_requests(hop.issuer)})


def _accept_every_link(hop: Hop) -> None:
    hop.params["inputResponses"] = {key: {"action": "accept"} for key in hop.params["inputResponses"]}


# fmt: off
table(
    Defect("link-without-message", "sends a link without a message",
           after=each(_link_requests, lambda params: params.pop("message"))),
    Defect("link-for-every-client", "takes every client for one that opens URLs",
           before=when(lambda hop: hop.method == "tools/call", _declare_urls)),
    Defect("link-asks-for-nothing", "answers an early retry with a bare input_required",
           before=when(_is_before_the_upload, lambda hop: hop.give_result({"resultType": "input_required"}))),
    Defect("link-believes-the-client", "takes an accepted link for an upload",
           before=when(_is_before_the_upload, succeed)),
    Defect("link-never-asks-again", "fails a retry that lacks the answer", before=when(_is_before_the_upload, refuse)),
    Defect("link-reads-no-answers", "takes any answer for acceptance", before=when(is_retry, _accept_every_link)),
    Defect("link-refuses-extra-answers", "refuses answers that it did not ask for",
           before=when(lambda hop: "never-asked" in hop.params.get("inputResponses", {}), fail_with(INVALID_PARAMS))),
)
# fmt: on
