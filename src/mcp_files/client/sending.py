"""From the host's files to the values that stand for them on the wire."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mcp_files.client.arguments import Outgoing, takes_object, takes_uri, with_schemas
from mcp_files.client.drafts import Call, choose_inline
from mcp_files.client.errors import Failure
from mcp_files.client.peer import Peer
from mcp_files.client.policy import TransferPolicy
from mcp_files.client.sep2631 import Sep2631Flows
from mcp_files.client.sources import as_upload, open_source
from mcp_files.client.threads import in_thread, run_all
from mcp_files.protocol.dialects import SEP
from mcp_files.protocol.errors import JSON, Refusal
from mcp_files.protocol.files import FileInfo, Rule
from mcp_files.protocol.markers import Slot, fill
from mcp_files.redaction import quotable

Approve = Callable[[str | None, Mapping[str, FileInfo]], Awaitable[bool] | bool]


@dataclass
class Sender:
    peer: Peer
    sep: Sep2631Flows
    policy: TransferPolicy
    approve: Approve | None
    send_digest: bool

    async def send(self, call: Call | None, tool: str | None, schema: JSON, values: JSON, cleanup: ExitStack) -> JSON:
        """`values`, with each file as a `FileInput` or a URI. All are checked and approved before any is sent."""
        slots = [replace(slot, value=await as_upload(slot.value, cleanup)) for slot in with_schemas(schema, values)]
        if self.peer.dialect != SEP.name:  # which uploads for any argument
            _check_names(schema, slots)

        def open_all() -> list[Outgoing]:
            return [self._open(slot, call is not None and takes_object(slot.schema), cleanup) for slot in slots]

        if self.approve and slots:
            files = await in_thread(open_all)
            answer = self.approve(tool, {file.slot.label: file.source.info for file in files})
            # A thread's future is truthy before anyone has answered.
            if not (await answer if inspect.isawaitable(answer) else answer is True):
                raise Failure("Sending the files was not approved")
            wire_values = await in_thread(lambda: self._describe(call, schema, files))
        else:  # one hop to a thread instead of two, which small calls feel
            wire_values = await in_thread(lambda: self._describe(call, schema, open_all()))

        async def send_for_uri(file: Outgoing) -> None:
            wire_values[file] = await self.sep.send(file, self.send_digest)
            if call:
                call.uris.append(wire_values[file])

        await run_all([partial(send_for_uri, file) for file, value in wire_values.items() if value is None])
        return fill(values, slots, list(wire_values.values()))

    def _describe(self, call: Call | None, schema: JSON, files: list[Outgoing]) -> dict[Outgoing, Any]:
        """The `FileInput` of each file, or None where it is to be a URI."""
        described: dict[Outgoing, Any] = dict.fromkeys(files)
        objects = [file for file in files if takes_object(file.slot.schema)]
        if call and objects:
            draft, support = self.peer.draft_for(schema)
            # While the draft is in doubt, an upload is the last resort: one of the two would forbid it.
            preferred = self.policy.max_inline_bytes if len(self.peer.drafts) == 1 else support.max_inline
            inputs = call.describe(draft, objects, choose_inline(objects, support, preferred), self.send_digest)
            described.update(zip(objects, inputs, strict=True))
        return described

    def _open(self, slot: Slot, as_object: bool, cleanup: ExitStack) -> Outgoing:
        label, dialect = quotable(slot.label), self.peer.dialect
        if not (as_object or self.peer.speaks_sep):
            raise Failure(f"{label} is not marked as a file in {dialect}")
        if not (as_object or takes_uri(slot.schema) or dialect == SEP.name):
            raise Failure(f"{label} is not marked as a file; to upload for it anyway, choose the dialect {SEP.name}")
        try:
            file = Outgoing(slot, open_source(slot.value, cleanup))
        except Failure as failure:
            raise Failure(f"{label}: {failure}") from None
        # In the drafts `accept` is for a file picker, and the server is the judge of types.
        rule = Rule(max_size=file.rule.max_size) if as_object else file.rule
        try:
            rule.check(file.source.info)
        except Refusal as refusal:
            raise file.failure(quotable(refusal.message)) from None
        return file


def _check_names(schema: JSON, slots: list[Slot]) -> None:
    names = schema.get("properties")
    for slot in slots:
        if isinstance(names, dict) and names and not slot.schema and slot.location[0] not in names:
            known = quotable(", ".join(names))
            raise Failure(f"{quotable(slot.label)} is not an argument here; the arguments are {known}")
