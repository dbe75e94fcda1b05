"""Asking for the bytes that a call still lacks: by a draft's upload request, or by links."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from typing import Any

from mcp_files.protocol.dialects import LINK, link
from mcp_files.protocol.dialects.draft import Draft
from mcp_files.protocol.errors import JSON, Reason, Refusal
from mcp_files.protocol.names import safe_name
from mcp_files.protocol.tokens import Grant
from mcp_files.server.arguments import Entry
from mcp_files.server.context import Caller
from mcp_files.server.core import Core
from mcp_files.server.issuing import LINK_UPLOAD, new_id
from mcp_files.server.settings import Settings

POLL_INTERVAL = 0.2
HANDLE_GRACE = 600  # a file that arrives in a link's last second can still be used


def deadlines(settings: Settings, files: int, *, by_link: bool) -> tuple[int, int]:
    """The latest start of a transfer, and the end of the call. No target outlasts its call."""
    if by_link:
        target = settings.download_lifetime
        state = target + min(target, HANDLE_GRACE)
    elif files > 1:
        target, state = settings.batch_target_lifetime, settings.batch_state_lifetime
    else:
        target, state = settings.target_lifetime, settings.state_lifetime
    now = int(time.time())
    return now + min(target, state), now + state


def grant_for(entry: Entry, caller: Caller, expires: int, keep_until: int, **binding: Any) -> Grant:
    info, rule = entry.argument.info, entry.rule
    # The arguments bring the name again on the retry, so only a destination needs it now.
    name = safe_name(info.name, info.mime_type) if rule.destination and info.name else None
    return Grant(
        id=new_id(),
        owner=caller.identity.owner,
        expires=expires,
        keep_until=keep_until,
        ceiling=(rule.max_size if info.size is None else info.size) or 0,
        size=info.size,
        mime_type=info.mime_type,
        digest=info.digest,
        name=entry.slot.label if entry.dialect is LINK else name,  # a page says which of a call's files it is for
        accept=rule.accept,
        destination=rule.destination,
        **binding,
    )


async def request_uploads(core: Core, caller: Caller, draft: Draft, grants: Mapping[str, Grant]) -> JSON:
    targets = {key: await core.issuer.upload_target(caller, draft, grant) for key, grant in grants.items()}
    return draft.request_uploads(targets)


def invitations(
    core: Core, caller: Caller, entries: Sequence[Entry], grants: Mapping[str, Grant]
) -> dict[str, link.Invitation]:
    """The same grant always gives the same link."""
    return {
        entry.key: link.Invitation(
            entry.slot.label,
            core.issuer.link(caller, LINK_UPLOAD, grant),
            core.issuer.uri(grant),
            entry.rule,
            grant.expires,
        )
        for entry in entries
        if (grant := grants.get(entry.key))
    }


async def still_missing(core: Core, grants: Mapping[str, Grant], wait: float) -> dict[str, Grant]:
    """The links that nobody has used, after giving the person that long."""
    deadline, missing = time.monotonic() + wait, dict(grants)
    while True:
        missing = {key: grant for key, grant in missing.items() if not await core.staging.find(grant.id)}
        for key, grant in missing.items():
            if time.time() >= grant.expires and (await core.staging.progress(grant.id))["status"] != "receiving":
                raise Refusal(Reason.EXPIRED, f"{key}: the link expired before a file was uploaded")
        if not missing or time.monotonic() >= deadline:
            return missing
        await asyncio.sleep(POLL_INTERVAL)
