"""The upload request and its targets."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from ....model import MERGED, NotApplicable, control, dig, expect, expect_none
from ....spec.schemas import validate
from ...calls import (
    Call,
    declaration,
    download_targets,
    expect_no_upload_request,
    file_tool,
    inline_limit,
    listed_tools,
    upload_targets,
)
from ...expectations import expect_answer, expect_refused
from ...reply import Reply
from ...stimuli import (
    controlled_call,
    early_retry,
    expect_tool_accepts,
    first_targets,
    preferred_tool,
    retry_without_bytes,
    upload_request,
)
from ...subject import Server
from ...targets import Target, is_loopback, origin
from . import rules

TASKS = "io.modelcontextprotocol/tasks"
TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
FIELD_VALUE = re.compile(r"([!-~\x80-\xff]([\t -~\x80-\xff]*[!-~\x80-\xff])?)?")
NEVER_LISTED = re.compile(
    r"authorization|accept-(charset|encoding)|access-control-request-(headers|method)|connection|content-length"
    r"|cookie2?|date|dnt|expect|host|keep-alive|origin|referer|set-cookie|te|trailer|transfer-encoding|upgrade|via"
    r"|(proxy|sec)-.*"
)
METHOD_OVERRIDE = re.compile(r"x-http-method(-override)?|x-method-override")
FORBIDDEN_METHOD = re.compile(r"(^|,)\s*(connect|trace|track)\s*(,|$)", re.IGNORECASE)
REROUTING = re.compile(rf"forwarded|x-forwarded-.*|x-original-url|x-rewrite-url|{METHOD_OVERRIDE.pattern}")
DESCRIBES_BODY = re.compile(r"content-(type|encoding|range|digest)|repr-digest")


def reasons_to_reject(target: Target, shape: str) -> Iterator[str]:
    """Each rule of the section Targets by which a client has to turn the target down."""
    server = target.server
    yield from map(str, validate(server.dialect, shape, target.members))
    is_routed = target.get("path") is not None or target.get("credentials") == "include"
    for listed_name, value in target.listed_headers:
        name = listed_name.lower()
        if not (TOKEN.fullmatch(name) and FIELD_VALUE.fullmatch(value)):
            yield "a header whose name or value HTTP does not allow"
        elif NEVER_LISTED.fullmatch(name) or (METHOD_OVERRIDE.fullmatch(name) and FORBIDDEN_METHOD.search(value)):
            yield f"the header {name}, which no target may list"
        elif server.dialect == MERGED and is_routed and REROUTING.fullmatch(name):
            yield f"the header {name} on a path or include target"
        elif target.get("form") is not None and DESCRIBES_BODY.fullmatch(name):
            yield f"the header {name} on a form target"
    if target.get("form") is not None and target.get("form", "fileField") in _field_names(target):
        yield "a form field with the name of fileField"
    scheme, host, _ = origin(server.setup.url)
    if target.get("path") is not None and scheme == "http" and not (is_loopback(host) or server.setup.allow):
        yield "a path under an http address that is not on loopback"


def _field_names(target: Target) -> list[object]:
    fields = target.get("form", "fields")
    return [dig(field, "name") for field in fields] if isinstance(fields, list) else []


def expect_acceptable(targets: list[Target], shape: str) -> None:
    reasons = [reason for target in targets for reason in reasons_to_reject(target, shape)]
    expect_none(reasons, "targets that a client may use")


def expect_own_origin(server: Server, targets: list[Target]) -> None:
    included = [target for target in targets if target.get("credentials") == "include"]
    if not included:
        raise NotApplicable("the server issues no include targets")
    for target in included:
        own, named = origin(server.setup.url), origin(target.url)
        expect(named == own, "an include target on the origin of the MCP address", f"one on {named[1]}:{named[2]}")


def expect_not_in_content(reply: Reply, secrets: list[str]) -> None:
    for member in ("content", "structuredContent"):
        text = json.dumps(reply.result.get(member), ensure_ascii=False)
        expect(not any(secret in text for secret in secrets), f"no target in {member}", "a copy of one")


@rules.check("merged.upload.result-shape", defect="omits-request-state")
async def upload_request_has_its_shape(server: Server) -> None:
    """A file without data gets `upload_required`, with `uploads` and a `requestState`."""
    reply = (await upload_request(server)).first
    expect(reply.result_type == "upload_required", 'resultType "upload_required"', reply)
    mismatches = [each for each in validate(server.dialect, "UploadRequiredResult", reply.result) if len(each.path) < 2]
    expect_none(mismatches, "a well-formed upload request")


@rules.check("merged.upload.target-shape", defect="lists-forbidden-header")
async def upload_targets_are_acceptable(server: Server) -> None:
    """No rule makes a client reject an upload target."""
    expect_acceptable(await first_targets(server), "UploadTarget")


@rules.check("merged.targets.not-in-content", defect="copies-target-into-content")
async def upload_target_is_not_in_the_content(server: Server) -> None:
    """An upload request that has `content` or `structuredContent` repeats no target there."""
    target = (await first_targets(server))[0]
    call = await upload_request(server)
    expect_not_in_content(call.first, target.secrets(call.file.value))


@rules.check("merged.upload.only-tools-call", defect="asks-for-upload-anywhere")
async def only_a_tool_call_gets_an_upload_request(server: Server) -> None:
    """Other methods are not answered with an upload request, even with a file among their parameters."""
    call = await controlled_call(server)
    for method in ("tools/list", "server/discover"):
        reply = await server.request(method, {"arguments": call.arguments}, capabilities=declaration(server))
        expect_no_upload_request(server, reply, f"no upload request in answer to {method}")


def _expect_one_target_each(call: Call) -> None:
    wanted = sorted(file.value["id"] for file in call.out_of_band)
    listed = sorted(str(target.get("fileId")) for target in call.targets)
    expect(listed == wanted, f"one target each for {', '.join(wanted)}", f"targets for {', '.join(listed) or 'none'}")


@rules.check("merged.upload.lists-every-file", "merged.upload.file-id-matches", defect="drops-last-target")
async def every_file_without_data_gets_one_target(server: Server) -> None:
    """The upload request lists each file of the call once."""
    tool = await preferred_tool(server, lambda each: len(each.places(2)) > 1)
    call = await Call.new(server, tool, 2)
    with control():
        await call.ask()
    _expect_one_target_each(call)


@rules.check("merged.upload.file-id-matches", "merged.arguments.empty-no-target", defect="targets-every-file")
async def inline_and_empty_files_beside_an_upload_get_no_target(server: Server) -> None:
    """In a call that mixes the ways to send a file, only the files to upload are listed."""
    tool = await file_tool(server, lambda each: len(each.places(2)) > 1, "takes 2 files")
    call = await Call.new(server, tool, 3)
    for position, file in enumerate(call.files[1:]):
        if position == 0 and file.sample.size <= await inline_limit(server):
            file.use(file.sample, inline=True)
        else:
            file.use(replace(file.sample, data=b""))
    with control():
        await call.ask()
    _expect_one_target_each(call)


@rules.check("merged.upload.only-once", "merged.upload.record-in-state", defect="asks-for-upload-again")
async def retry_gets_no_second_upload_request(server: Server) -> None:
    """A retry ahead of its bytes is not asked to upload again."""
    _, reply = await early_retry(server)
    expect_no_upload_request(server, reply)


@rules.check("merged.upload.target-per-call", "merged.upload.bind-state", defect="reuses-targets")
async def bytes_for_one_call_do_not_serve_another(server: Server) -> None:
    """Of two calls with the same arguments, the one whose target got no bytes is not run."""
    call = await controlled_call(server)
    twin = call.twin()
    with control():
        await twin.ask()
    await call.stage()
    await twin.expect_refused(await retry_without_bytes(twin), "a retry whose bytes went to another call's target")


@rules.check("merged.upload.before-task", defect="starts-task-first")
async def upload_request_comes_before_any_task(server: Server) -> None:
    """A client that takes tasks is still asked to upload first."""
    call = await controlled_call(server)
    call.capabilities["extensions"][TASKS] = {}
    reply = await call.send()
    if reply.is_tool_error:
        expect_tool_accepts(server, reply, "a plain first call")
    call.expect_targets(reply)


@rules.check("merged.credentials.include-own-url", defect="includes-other-origin")
async def include_targets_are_the_servers_own(server: Server) -> None:
    """An `include` upload target is a path, or on the origin of the MCP address."""
    expect_own_origin(server, await first_targets(server))


@rules.check("merged.credentials.verify-principal", defect="takes-any-credential")
async def include_upload_needs_the_owners_credential(server: Server) -> None:
    """An `include` target refuses bytes from another principal, and from nobody."""
    if (await first_targets(server))[0].get("credentials") != "include":
        raise NotApplicable("the server issues no include targets")
    server.headers("other")
    call = await controlled_call(server)
    await call.stage(leaving_first=True)
    expect_refused(await call.target.upload(call.file.sample, principal="other"), "another principal's upload")
    expect_refused(await call.target.upload(call.file.sample, principal="nobody"), "an upload with no credential")


@rules.check("merged.redirects.no-form-redirect", defect="redirects-after-form")
async def form_target_does_not_redirect(server: Server) -> None:
    """A form upload is not answered with a redirect."""
    if (await first_targets(server))[0].get("form") is None:
        raise NotApplicable("the server issues no form targets")
    call = await Call.new(server)
    await call.stage(leaving_first=True)
    response = await call.upload()
    expect(not 300 <= response.status < 400, "no redirect", response)
    with control():
        expect(response.ok, "2xx from the target", response)


@rules.check("merged.stdio.server-url-omit", defect="issues-path-on-stdio")
async def stdio_targets_are_urls_without_credentials(server: Server) -> None:
    """On stdio, a client that asks for targets gets none but `url` ones with `omit`."""
    if not server.on_stdio:
        raise NotApplicable("the server is not on stdio")
    await file_tool(server)
    for tool in server.permitted(await listed_tools(server))[:4]:
        with control():
            reply = await Call.of(server, tool).send()
            expect_answer(reply, "an answer")
        for target in [*(upload_targets(server, reply) or []), *download_targets(server, reply)]:
            seen = ("path" if target.get("path") is not None else "url", target.get("credentials"))
            expect(seen == ("url", "omit"), "a url target with omit", "a {} target with {}".format(*seen))
