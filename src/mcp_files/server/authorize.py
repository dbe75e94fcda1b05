"""SEP-2631's two methods. Neither names a tool, so only the operator's limits and the default store apply."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from mcp_files.protocol.dialects import SEP
from mcp_files.protocol.dialects.sep2631 import file_value, write_descriptor
from mcp_files.protocol.errors import INTERNAL_ERROR, INVALID_PARAMS, JSON, METHOD_NOT_FOUND, Reason, Refusal, RpcError
from mcp_files.protocol.files import FileInfo, Rule
from mcp_files.protocol.names import safe_name
from mcp_files.protocol.tokens import Grant, read_file_uri
from mcp_files.server import telemetry
from mcp_files.server.arguments import confirmed_file
from mcp_files.server.context import Caller
from mcp_files.server.core import Core
from mcp_files.server.file import blob_of, info_of
from mcp_files.server.issuing import new_id
from mcp_files.server.staging import outage_as_refusal


async def authorize_upload(core: Core, caller: Caller, params: JSON) -> JSON:
    if not core.issuer.can_upload(caller):
        raise RpcError(METHOD_NOT_FOUND, "this server takes files only inline, as data: URIs")
    with as_rpc_error():
        settings, owner, now = core.settings, caller.identity.owner, int(time.time())
        info = FileInfo.from_wire(params)
        Rule(max_size=settings.max_file_size).check(info)
        await core.staging.check_room(owner, info.size or 0)
        grant = Grant(
            id=new_id(),
            owner=owner,
            expires=now + min(settings.target_lifetime, settings.download_lifetime),
            keep_until=now + settings.download_lifetime,
            ceiling=settings.max_file_size if info.size is None else info.size,
            size=info.size,
            mime_type=info.mime_type,
            digest=info.digest,
            name=info.name and safe_name(info.name, info.mime_type),
        )
        result = {
            "file": file_value(core.issuer.uri(grant), grant.info),
            "upload": write_descriptor(await core.issuer.upload_target(caller, SEP, grant)),
        }
        if not core.staging.store.direct:  # a direct store would serve bytes that nobody has confirmed
            eager = Grant(grant.id, owner, grant.keep_until)
            result["download"] = write_descriptor(await core.issuer.download_target(caller, SEP, eager, None))
        return result


async def authorize_download(core: Core, caller: Caller, params: JSON) -> JSON:
    if not core.issuer.can_transfer(caller):
        raise RpcError(METHOD_NOT_FOUND, "this server returns files only inline")
    with as_rpc_error():
        uri, owner = params.get("uri"), caller.identity.owner
        if not isinstance(uri, str):
            raise Refusal(Reason.INVALID_FILE, "uri must be a file URI")
        file_id, expires = read_file_uri(core.keys, uri, owner, time.time())
        file = await confirmed_file(core, caller.identity, file_id, Rule())
        target = await core.issuer.download_target(caller, SEP, Grant(file_id, owner, expires), blob_of(file))
        return {"file": file_value(uri, info_of(file)), "download": write_descriptor(target)}


@contextmanager
def as_rpc_error() -> Iterator[None]:
    """Outside a tool call there is no tool error to give."""
    try:
        with outage_as_refusal():
            yield
    except Refusal as refusal:
        telemetry.refusals.add(1, {"dialect": SEP.name, "reason": refusal.reason.value})
        code = INTERNAL_ERROR if refusal.reason is Reason.UNAVAILABLE else INVALID_PARAMS
        raise RpcError(code, refusal.message, refusal.to_wire()) from None
