"""From the host's files to the values that stand for them on the wire."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from mcp_files.client.arguments import Outgoing, takes_object, takes_uri, with_schemas
from mcp_files.client.drafts import Call, choose_inline
from mcp_files.client.errors import Failure
from mcp_files.client.peer import Peer
from mcp_files.client.policy import TransferPolicy
from mcp_files.client.sep2631 import Sep2631Flows
from mcp_files.client.sources import open_source
from mcp_files.client.threads import in_thread, run_all
from mcp_files.protocol.dialects import SEP
from mcp_files.protocol.errors import JSON, Refusal
from mcp_files.protocol.files import FileInfo, Rule
from mcp_files.protocol.markers import Slot, fill
from mcp_files.redaction import quotable

Approve = Callable[[str | None, Mapping[str, FileInfo]], Awaitable[bool]]


@dataclass
class Sender:
    peer: Peer
    sep: Sep2631Flows
    policy: TransferPolicy
    approve: Approve | None
    send_digest: bool

    async def send(self, call: Call | None, tool: str | None, schema: JSON, values: JSON, cleanup: ExitStack) -> JSON:
        """`values`, with each file as a `FileInput` or a URI. All are checked and approved before any is sent."""
        objects: list[Outgoing] = []
        uris: list[Outgoing] = []
        for slot in with_schemas(schema, values):
            as_object = call is not None and takes_object(slot.schema)
            (objects if as_object else uris).append(await self._open(slot, as_object, cleanup))
        if objects:
            draft, support = self.peer.draft_for(schema)
            # While the draft is in doubt, an upload is the last resort: one of the two would forbid it.
            preferred = self.policy.max_inline_bytes if len(self.peer.drafts) == 1 else support.max_inline
            inline = choose_inline(objects, support, preferred)
        described = {file.slot.label: file.source.info for file in objects + uris}
        if described and self.approve and not await self.approve(tool, described):
            raise Failure("Sending the files was not approved")

        wire_values: dict[Outgoing, Any] = {}

        async def send_for_uri(file: Outgoing) -> None:
            wire_values[file] = await self.sep.send(file, self.send_digest)
            if call:
                call.uris.append(wire_values[file])

        if call and objects:
            inputs = await in_thread(partial(call.describe, draft, objects, inline, self.send_digest))
            wire_values.update(zip(objects, inputs, strict=True))
        if uris:
            await run_all([partial(send_for_uri, file) for file in uris])
        return fill(values, [file.slot for file in wire_values], list(wire_values.values()))

    async def _open(self, slot: Slot, as_object: bool, cleanup: ExitStack) -> Outgoing:
        label, dialect = quotable(slot.label), self.peer.dialect
        if not (as_object or self.peer.speaks_sep):
            raise Failure(f"{label} is not marked as a file in {dialect}")
        if not (as_object or takes_uri(slot.schema) or dialect == SEP.name):
            raise Failure(f"{label} is not marked as a file; to upload for it anyway, choose the dialect {SEP.name}")
        try:
            file = Outgoing(slot, await open_source(slot.value, cleanup))
        except Failure as failure:
            raise Failure(f"{label}: {failure}") from None
        # In the drafts `accept` is for a file picker, and the server is the judge of types.
        rule = Rule(max_size=file.rule.max_size) if as_object else file.rule
        try:
            rule.check(file.source.info)
        except Refusal as refusal:
            raise file.failure(quotable(refusal.message)) from None
        return file
