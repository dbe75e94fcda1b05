"""One call's dealings with pass-through destinations: their containers, and the commit before the tool runs."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from mcp_files.protocol.errors import JSON, Reason, Refusal
from mcp_files.protocol.tokens import Grant
from mcp_files.server.arguments import Entry
from mcp_files.server.context import Identity
from mcp_files.server.file import File, blob_of, info_of, staged_file
from mcp_files.server.staging import Staging, best_effort, container_blob
from mcp_files.storage import Blob


class Delivery:
    def __init__(self, staging: Staging, identity: Identity, tool: str) -> None:
        self._staging = staging
        self._identity = identity
        self._tool = tool
        self._containers: dict[str, str | None] = {}
        self._blobs: dict[str, Blob] = {}

    def adopt(self, destination: str | None, container: str | None) -> None:
        """Use the container that an earlier round opened."""
        if destination is not None and self._containers.setdefault(destination, container) != container:
            raise Refusal(Reason.INVALID_FILE, "these files were uploaded for different calls; upload them together")

    async def container(self, destination: str | None, arguments: JSON, until: int) -> str | None:
        if destination is None:
            return None
        if destination not in self._containers:
            store = self._staging.store_for(destination)
            container = await store.open_container(self._tool, arguments, self._identity.token)
            self._containers[destination] = container
            if container is not None:
                await self._staging.hold_container(destination, container, self._identity.owner, until)
        return self._containers[destination]

    async def commit(self, entries: Sequence[Entry], call: str, arguments: JSON, until: int) -> None:
        """Send on the files that came inline or by file URI, commit them all, and give each entry its receipt."""
        bound = {f"{call}-{index}": entry for index, entry in enumerate(entries) if entry.rule.destination}
        for file_id, entry in bound.items():
            if blob := await self._already_there(file_id, entry):
                self._blobs[file_id] = blob
        try:
            for file_id, entry in bound.items():
                if file_id not in self._blobs and entry.file:
                    blob = await self._send(file_id, entry.file, entry.rule.destination, arguments, until)
                    self._blobs[file_id] = blob
            committed = await self._staging.commit([self._blobs[file_id] for file_id in bound], until)
        except Exception as error:
            if not (isinstance(error, Refusal) and error.reason is Reason.BUSY):  # then they are another request's
                await self._staging.withdraw([*self._blobs.values(), *self._held()], until)
            raise
        for entry, blob in zip(bound.values(), committed, strict=True):
            entry.file = staged_file(self._staging.store_for(blob.destination), blob)

    def running(self, entries: Sequence[Entry]) -> AbstractContextManager[None]:
        """While the tool runs, neither its staged files nor its containers expire."""
        if not (entries or self._containers):
            return nullcontext()
        staged = [blob for entry in entries if entry.file and (blob := blob_of(entry.file)) and not blob.destination]
        return self._staging.in_use([*staged, *self._held()])

    async def finish(self, *, succeeded: bool) -> None:
        """The call is over, so each container is now the backend's own, or litter."""
        if not (self._containers and (held := self._held())):
            return
        if not succeeded:
            await self._staging.withdraw(held, 0)
        else:
            with best_effort():
                await self._staging.ledger.release(*(blob.key for blob in held))

    async def keep(self, until: int) -> None:
        """The call goes on for another round."""
        for file_id, blob in self._blobs.items():
            await self._staging.keep(file_id, blob, until)
        for blob in self._held():
            await self._staging.ledger.extend(blob.key, until - time.time())

    def _held(self) -> list[Blob]:
        containers = [container_blob(name, container) for name, container in self._containers.items() if container]
        return [replace(blob, token=self._identity.token) for blob in containers]

    async def _already_there(self, file_id: str, entry: Entry) -> Blob | None:
        blob = entry.file and blob_of(entry.file)
        if not (blob and blob.destination):
            blob = await self._staging.find(file_id)  # an earlier round of this call may have sent it
        if blob is None:
            return None
        self.adopt(blob.destination, blob.container)
        return replace(blob, token=self._identity.token)

    async def _send(self, file_id: str, file: File, destination: str | None, arguments: JSON, until: int) -> Blob:
        container = await self.container(destination, arguments, until)
        owner = self._identity.owner
        grant = Grant(file_id, owner, until, until, file.size, destination=destination, container=container)
        blob = await self._staging.stage(grant, info_of(file), file.chunks(), file.size, self._identity.token)
        if not await self._staging.record(grant, blob):
            await self._staging.discard(blob)
            raise Refusal(Reason.BUSY, "another request is finalizing this call's files")
        return blob
