"""One request to an upload target or a link. Only a complete, valid upload uses either up."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from mcp_files.protocol.errors import Reason, Refusal
from mcp_files.protocol.tokens import Grant
from mcp_files.server import telemetry
from mcp_files.server.intake import Body, checked, digest_chunks
from mcp_files.server.settings import MIB, Settings
from mcp_files.server.staging import Staging, best_effort, outage_as_refusal, outlasted
from mcp_files.storage import Blob
from mcp_files.storage.threads import read_chunks

BATCH_BUDGET = 8 * MIB  # shared by the uploads in flight
MIN_BATCH = 32 * 1024
MAX_BATCH = 2 * MIB
MAX_PASSING_BATCH = 256 * 1024  # on its way to a destination, each batch is in several buffers at once


class Uploads:
    def __init__(self, settings: Settings, staging: Staging) -> None:
        self._settings = settings
        self._staging = staging
        self._in_flight = 0
        self._by_owner: Counter[str] = Counter()
        # Once glibc has freed a block this large, it keeps the batches' memory for reuse (see mallopt(3)). Otherwise
        # it returns that to the kernel, and faulting it in again is a tenth of the event loop's work in an upload.
        bytes(BATCH_BUDGET)

    async def receive(self, grant: Grant, body: Body, token: str | None) -> Blob:
        if time.time() >= grant.expires:
            raise Refusal(Reason.EXPIRED, "the time for this upload has passed; start the call again")
        try:
            # Without this deadline, a byte now and then would keep a place for ever.
            async with asyncio.timeout(grant.keep_until - time.time()):
                with self._place(grant.owner), outage_as_refusal():
                    if first := await self._staging.find(grant.id):
                        return await self._repeat(grant, body, first)
                    if grant.tool is None and grant.destination is None:
                        return await self._attempt(grant, body, token)
                    return await self._watched_attempt(grant, body, token)
        except TimeoutError:
            raise outlasted() from None

    @contextmanager
    def _place(self, owner: str) -> Iterator[None]:
        if self._in_flight >= self._settings.max_uploads:
            raise Refusal(Reason.BUSY, f"the server is at its limit of {self._in_flight} uploads (max_uploads)")
        if owner and self._by_owner[owner] >= (limit := self._settings.max_uploads_per_principal):
            raise Refusal(Reason.BUSY, f"you are at the limit of {limit} uploads (max_uploads_per_principal)")
        self._count(owner, 1)
        try:
            yield
        finally:
            self._count(owner, -1)

    def _count(self, owner: str, change: int) -> None:
        self._in_flight += change
        self._by_owner[owner] += change
        if not self._by_owner[owner]:
            del self._by_owner[owner]
        telemetry.uploads_in_flight.add(change)

    async def _watched_attempt(self, grant: Grant, body: Body, token: str | None) -> Blob:
        """A link reports that it is receiving, and a destination must never get two bodies for one file."""
        alone = await self._staging.begin_transfer(grant.id)
        if grant.destination and not alone:
            raise Refusal(Reason.BUSY, "another upload to this target is under way; try again when it has ended")
        try:
            with self._staging.transferring(grant.id):
                if grant.destination and (first := await self._staging.find(grant.id)):
                    return await self._repeat(grant, body, first)
                return await self._attempt(grant, body, token)
        finally:
            await self._staging.end_transfer(grant.id)

    async def _attempt(self, grant: Grant, body: Body, token: str | None) -> Blob:
        try:
            chunks = self._chunks(grant, body)
            head = await anext(chunks)
            room = grant.size if grant.size is not None else min(body.length or len(head), grant.ceiling)
            info, chunks = body.describe(head), _prepend(head, chunks)
            del head  # or it would stay in memory for the whole upload
            at_hand = body.exhausted and grant.destination is None  # a small file, which only needs writing
            blob = await self._staging.stage(grant, info, chunks, room, token, leased=not at_hand)
        except Refusal as refusal:
            with best_effort():
                await self._staging.note_failure(grant, refusal)
            raise
        if await self._staging.record(grant, blob):
            return blob
        try:
            return await self._same_as(await self._staging.find(grant.id), await self._digest(blob))
        finally:
            await self._staging.discard(blob)

    async def _repeat(self, grant: Grant, body: Body, first: Blob) -> Blob:
        """The same bytes again succeed, so that a lost response does not lose the upload."""
        digest = None
        if first.info.digest or self._staging.store_for(first.destination).readable:
            with suppress(Refusal):
                digest = await digest_chunks(self._chunks(grant, body))
        return await self._same_as(first, digest)

    async def _same_as(self, first: Blob | None, digest: str | None) -> Blob:
        if first is None or digest is None or digest != await self._digest(first):
            raise Refusal(Reason.USED, "a file was already uploaded here, and it cannot be replaced")
        return first

    async def _digest(self, blob: Blob) -> str | None:
        store = self._staging.store_for(blob.destination)
        if blob.info.digest or not store.readable:
            return blob.info.digest
        return await digest_chunks(read_chunks(lambda: store.open(blob)))

    def _chunks(self, grant: Grant, body: Body) -> AsyncIterator[bytes]:
        body.check_headers()
        return checked(body, grant.info, partial(self._batch_size, grant))

    def _batch_size(self, grant: Grant) -> int:
        largest = MAX_PASSING_BATCH if grant.destination else MAX_BATCH
        return min(largest, max(MIN_BATCH, BATCH_BUDGET // self._in_flight))


async def _prepend(chunk: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield chunk
    async for chunk in rest:
        yield chunk
