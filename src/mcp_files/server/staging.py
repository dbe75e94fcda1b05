"""The life of staged bytes: received, recorded, confirmed, committed or discarded, and swept.

Every attempt writes its own blob, under a hold in the ledger. One atomic claim then decides which blob is
the file, so no store has to settle a race. Whatever a crash leaves behind is under a hold that runs out.

    file:ID      the blob that is this file; empty once the file was discarded
    busy:ID      a transfer is under way
    failed:ID    why the last transfer failed
    commit:KEY   what a destination answered to the commit; empty while that is under way
    state:ID     a requestState was consumed
"""

import asyncio
import errno
import json
import logging
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from mcp_files.protocol.errors import JSON, Reason, Refusal, RpcError
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.retry import State
from mcp_files.protocol.tokens import Grant
from mcp_files.server import telemetry
from mcp_files.server.settings import Settings
from mcp_files.storage import Blob, Ledger, Quota, Store

logger = logging.getLogger("mcp_files")

CLOCK_SKEW = 600  # records outlive their tokens by this much, in case a replica's clock is ahead
GROWTH = 64 * 1024**2  # how far ahead an upload of unknown length reserves
SWEEP_BATCH = 500
CONTAINER = "container:"


@contextmanager
def outage_as_refusal() -> Iterator[None]:
    """A store or ledger that fails must stop the request, with a reason and without its own text."""
    try:
        yield
    except (Refusal, RpcError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            logger.error("The disk that holds staged files is full")
            raise Refusal(Reason.QUOTA, "the server's disk is full; try again later") from None
        logger.exception("The store or the ledger failed")
        raise Refusal(Reason.UNAVAILABLE, "the server's storage is unavailable; try again later") from None


class Staging:
    def __init__(self, settings: Settings, store: Store, ledger: Ledger, destinations: Mapping[str, Store]) -> None:
        self.store = store
        self.ledger = ledger
        self._settings = settings
        self._destinations = destinations
        self._lease = 2 * settings.stall_timeout

    def store_for(self, destination: str | None) -> Store:
        if destination is None:
            return self.store
        if destination not in self._destinations:
            raise LookupError(f"no destination is registered as {destination!r}; pass it in Files(destinations=...)")
        return self._destinations[destination]

    # Getting bytes in.

    async def check_room(self, owner: str, size: int) -> None:
        total, owned = await self.ledger.usage(owner)
        if not self._quota(owner).allows(total + size, owned + size):
            raise self._over_quota()

    async def expect(self, grant: Grant) -> Blob:
        """Reserve room for bytes that will bypass the server, and note where they will be."""
        blob = Blob(grant.id, grant.info, grant.destination, grant.container)
        await self._hold(blob, grant.owner, grant.ceiling, grant.keep_until - time.time())
        await self.record(grant, blob)
        return blob

    async def stage(
        self, grant: Grant, info: FileInfo, chunks: AsyncIterator[bytes], room: int, token: str | None = None
    ) -> Blob:
        """Write one attempt, which lasts until the grant's `keep_until` unless it is discarded."""
        blob = Blob(secrets.token_hex(16), info, grant.destination, grant.container, token=token)
        size = 0

        async def counted() -> AsyncIterator[bytes]:
            nonlocal size, room
            async for chunk in chunks:
                size += len(chunk)
                if size > room:
                    room = min(grant.ceiling, size + min(size, GROWTH))
                    await self._hold(blob, grant.owner, room, self._lease)
                yield chunk

        store = self.store_for(grant.destination)
        await self._hold(blob, grant.owner, room, self._lease)
        try:
            with self._renewing(lambda: self.ledger.extend(blob.key, self._lease)):
                receipt = await store.stage(blob, counted())
            blob = replace(blob, info=replace(info, size=size), receipt=receipt)
            if time.time() >= grant.keep_until or not await self.ledger.extend(
                blob.key, grant.keep_until - time.time()
            ):
                raise Refusal(Reason.EXPIRED, "the upload outlasted its call; start the call again")
            if size != room or receipt is not None:
                await self._hold(blob, grant.owner, size, self._lease)
        except Exception:
            await self.discard(blob)
            raise
        telemetry.staged_bytes.add(size)
        return blob

    async def record(self, grant: Grant, blob: Blob) -> bool:
        """Make the blob the grant's file. False if another attempt got there first."""
        return await self.ledger.claim(f"file:{grant.id}", blob.dump(), _record_life(grant.keep_until))

    async def begin_transfer(self, file_id: str) -> bool:
        """Note that bytes are arriving. False if some already are."""
        return await self.ledger.claim(f"busy:{file_id}", "", self._lease)

    @contextmanager
    def transferring(self, file_id: str) -> Iterator[None]:
        with self._renewing(lambda: self.ledger.put(f"busy:{file_id}", "", self._lease)):
            yield

    async def end_transfer(self, file_id: str) -> None:
        await self.ledger.put(f"busy:{file_id}", "", 0)

    async def note_failure(self, grant: Grant, refusal: Refusal) -> None:
        note = json.dumps({**refusal.to_wire(), "message": refusal.message})
        await self.ledger.put(f"failed:{grant.id}", note, _record_life(grant.keep_until))

    # Finding them again.

    async def find(self, file_id: str) -> Blob | None:
        note = await self.ledger.get(f"file:{file_id}")
        if note == "":
            raise Refusal(Reason.EXPIRED, "the call that asked for this file has ended", status="expired")
        return None if note is None else Blob.load(note)

    async def progress(self, file_id: str) -> JSON:
        """How things stand with a file that has not arrived."""
        if await self.ledger.get(f"busy:{file_id}") is not None:
            return {"status": "receiving"}
        failure = await self.ledger.get(f"failed:{file_id}")
        return {**json.loads(failure), "status": "failed"} if failure else {"status": "waiting"}

    async def confirm(self, file_id: str, token: str | None = None) -> tuple[FileInfo, Blob]:
        """What was recorded of a file, and the file as its store has it."""
        recorded = await self.find(file_id)
        if recorded is None:
            raise _not_arrived(await self.progress(file_id))
        blob = replace(recorded, token=token)
        if blob.destination and await self.ledger.get(f"commit:{blob.key}"):
            return recorded.info, blob
        found = await self.store_for(blob.destination).confirm(blob)
        if found is None:
            raise _not_arrived({"status": "waiting"})
        return recorded.info, found

    async def keep(self, file_id: str, blob: Blob, until: int) -> bool:
        """Let `file_id` name the blob until then. False if the sweeper got there first."""
        await self.ledger.put(f"file:{file_id}", blob.dump(), _record_life(until))
        return await self.ledger.extend(blob.key, until - time.time())

    # Running a call once.

    async def is_consumed(self, state: State) -> bool:
        return await self.ledger.get(f"state:{state.id}") is not None

    async def consume(self, state: State) -> bool:
        return await self.ledger.claim(f"state:{state.id}", "", _record_life(state.expires))

    async def commit(self, blobs: Sequence[Blob], until: int) -> list[Blob]:
        """Make a call's files final at their destinations, each once. If one fails, none stays."""
        try:
            committed = [await self._commit(blob, until) for blob in blobs]
        except Exception as error:
            if not (isinstance(error, Refusal) and error.reason is Reason.BUSY):
                for blob in blobs:
                    await self.discard(blob)
                    await self.ledger.put(f"commit:{blob.key}", "", _record_life(until))
            raise
        await self.ledger.release(*(blob.key for blob in blobs))
        return committed

    async def _commit(self, blob: Blob, until: int) -> Blob:
        key = f"commit:{blob.key}"
        if await self.ledger.claim(key, "", _record_life(until)):
            receipt = await self.store_for(blob.destination).commit(blob)
            await self.ledger.put(key, json.dumps(receipt), _record_life(until))
            return replace(blob, receipt=receipt)
        if answer := await self.ledger.get(key):
            return replace(blob, receipt=json.loads(answer))
        raise Refusal(Reason.BUSY, "another request is finalizing this file, or failed to")

    # Containers.

    async def hold_container(self, destination: str, container: str, owner: str, until: int) -> None:
        await self._hold(container_blob(destination, container), owner, 0, until - time.time())

    # Letting go.

    async def abandon(self, grant: Grant) -> None:
        """Free what was staged under a grant, and refuse whatever else is sent under it."""
        note = await self.ledger.get(f"file:{grant.id}")
        await self.ledger.put(f"file:{grant.id}", "", _record_life(grant.keep_until))
        if note:
            await self.discard(Blob.load(note))

    async def discard(self, blob: Blob) -> None:
        """Best effort: the hold stays until this works, so the sweeper will try again."""
        with suppress(Refusal), outage_as_refusal():
            await self._discard(blob)
            await self.ledger.release(blob.key)

    async def sweep(self) -> None:
        """Discard whatever has run out. Any number of instances may do this at once."""
        while due := await self.ledger.due(SWEEP_BATCH, self._lease):
            outcomes = await asyncio.gather(
                *(self._discard(Blob.load(note)) for note in due.values()), return_exceptions=True
            )
            gone = [key for key, outcome in zip(due, outcomes, strict=True) if outcome is None]
            await self.ledger.release(*gone)
            telemetry.swept.add(len(gone))
            if len(gone) < len(due):
                logger.warning("%d expired files could not be discarded yet", len(due) - len(gone))
                return

    async def sweep_forever(self) -> None:
        while True:
            with suppress(Refusal), outage_as_refusal():
                await self.sweep()
            await asyncio.sleep(self._settings.sweep_interval)

    async def _discard(self, blob: Blob) -> None:
        store = self.store_for(blob.destination)
        if blob.key.startswith(CONTAINER) and blob.container is not None:
            await store.discard_container(blob.container)
        else:
            await store.discard(blob)

    async def _hold(self, blob: Blob, owner: str, size: int, seconds: float) -> None:
        if not await self.ledger.hold(blob.key, owner, size, blob.dump(), seconds, self._quota(owner)):
            raise self._over_quota()

    def _quota(self, owner: str) -> Quota:
        total = self._settings.max_staged_bytes
        # Without authentication everyone is one owner, whom only the total limits.
        return Quota(total, self._settings.max_staged_bytes_per_principal if owner else total)

    def _over_quota(self) -> Refusal:
        limits = "max_staged_bytes or max_staged_bytes_per_principal"
        return Refusal(Reason.QUOTA, f"this would pass the server's limit on staged bytes ({limits}); try again later")

    @contextmanager
    def _renewing(self, renew: Callable[[], Awaitable[object]]) -> Iterator[None]:
        """Keep a lease alive for as long as this process is."""

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(self._lease / 4)
                with suppress(Refusal), outage_as_refusal():
                    await renew()

        task = asyncio.create_task(keep_alive())
        try:
            yield
        finally:
            task.cancel()


def container_blob(destination: str, container: str) -> Blob:
    """A container as a blob of no size, so that it is held, extended and swept as blobs are."""
    return Blob(f"{CONTAINER}{destination}:{container}", destination=destination, container=container)


def _record_life(until: float) -> float:
    return max(until - time.time(), 0) + CLOCK_SKEW


def _not_arrived(progress: JSON) -> Refusal:
    if progress["status"] == "failed":
        details = {name: value for name, value in progress.items() if name not in ("reason", "message")}
        # Sending the same bytes again would cure neither of these, so they keep their own reasons.
        kept = (Reason.DIGEST_MISMATCH, Reason.TYPE_NOT_ACCEPTED)
        reason = next((each for each in kept if each == progress["reason"]), Reason.NOT_ARRIVED)
        return Refusal(reason, f"its upload failed: {progress['message']}", **details)
    if progress["status"] == "receiving":
        return Refusal(Reason.NOT_ARRIVED, "its bytes are still arriving; call again when they have", **progress)
    advice = "upload them first; if you did, and the server has several instances, they must share one store and ledger"
    return Refusal(Reason.NOT_ARRIVED, f"its bytes have not arrived: {advice}", **progress)
