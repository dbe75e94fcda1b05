"""The life of staged bytes: received, recorded, confirmed, committed or discarded, and swept.

Every attempt writes its own blob, under a hold in the ledger. One atomic claim then decides which blob is
the file, so no store has to settle a race. Whatever a crash leaves behind is under a hold that runs out.

    file:ID      the blob that is this file; empty once the file was discarded
    target:ID    the store's own target for it, since a call that asks again must get the same one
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
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, replace

from mcp_files.protocol.errors import JSON, Reason, Refusal, RpcError
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.retry import State
from mcp_files.protocol.targets import Form, Target
from mcp_files.protocol.tokens import Grant
from mcp_files.server import telemetry
from mcp_files.server.settings import Settings
from mcp_files.storage import Blob, Ledger, Quota, Store

logger = logging.getLogger("mcp_files")

CLOCK_SKEW = 600  # records outlive their tokens by this much, in case replicas' clocks differ
GROWTH = 64 * 1024**2  # how far ahead an upload of unknown length reserves
MAX_LEASE = 30  # how long a dead process's transfer can stand in the way of another
SWEEP_BATCH = 100  # discarded at once, which for a destination is as many connections
CONTAINER = "container:"


@contextmanager
def outage_as_refusal() -> Iterator[None]:
    """A store or ledger that fails must stop the request, with a reason and without its own text."""
    try:
        yield
    except (Refusal, RpcError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            logger.error("The disk that holds staged files is full")
            raise Refusal(Reason.QUOTA, "the server's disk is full; try again later") from None
        logger.exception("The store or the ledger failed")
        raise Refusal(Reason.UNAVAILABLE, "the server's storage is unavailable; try again later") from None


@contextmanager
def best_effort() -> Iterator[None]:
    """For a step whose failure is logged, and then made good by an expiry or the sweeper."""
    with suppress(Refusal), outage_as_refusal():
        yield


class Staging:
    def __init__(self, settings: Settings, store: Store, ledger: Ledger, destinations: Mapping[str, Store]) -> None:
        self.store = store
        self.ledger = ledger
        self._settings = settings
        self._destinations = destinations
        self._lease = min(2 * settings.stall_timeout, MAX_LEASE)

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

    async def expect(self, grant: Grant, form: bool, token: str | None) -> Target:
        """Reserve room for bytes that will bypass the server, note where they will be, and get the store's target."""
        if issued := await self.ledger.get(f"target:{grant.id}"):
            return _load_target(issued)
        blob = Blob(grant.id, grant.info, grant.destination, grant.container, direct=True)
        seconds, store = grant.keep_until - time.time(), self.store_for(grant.destination)
        await self._hold(blob, grant.owner, grant.ceiling, seconds)
        target, receipt = await store.upload_target(replace(blob, token=token), grant.expires, form)
        blob = replace(blob, receipt=receipt)
        if receipt is not None:
            await self._hold(blob, grant.owner, grant.ceiling, seconds)
        await self.record(grant, blob)
        await self.ledger.put(f"target:{grant.id}", json.dumps(asdict(target)), seconds)
        return target

    async def stage(
        self,
        grant: Grant,
        info: FileInfo,
        chunks: AsyncIterator[bytes],
        room: int,
        token: str | None = None,
        *,
        leased: bool = True,
    ) -> Blob:
        """Write one attempt, which lasts until the grant's `keep_until` unless it is discarded.

        A lease lets the sweeper remove half a file soon after a crash, and costs one more write to the ledger.
        """
        blob = Blob(secrets.token_hex(16), info, grant.destination, grant.container, token=token)
        lease = min(self._lease, grant.keep_until - time.time())

        async def make_room(size: int) -> int:
            await self._prolong(blob, lease)  # or `hold` would revive a blob that was swept
            with suppress(Refusal):
                ahead = min(grant.ceiling, size + min(size, GROWTH))
                await self._hold(blob, grant.owner, ahead, lease)
                return ahead
            await self._hold(blob, grant.owner, size, lease)  # the file may yet fit
            return size

        feed, store = _Feed(chunks, room, make_room), self.store_for(grant.destination)
        await self._hold(blob, grant.owner, room, lease if leased else grant.keep_until - time.time())
        try:
            with _renewing(lambda: self.ledger.extend(blob.key, lease), self._lease):
                receipt = await store.stage(blob, feed.chunks())
            if feed.size != info.size or receipt is not None:
                blob = replace(blob, info=replace(info, size=feed.size), receipt=receipt)
            if not feed.ended:
                raise RuntimeError("the store's `stage` returned before it had read the whole file")
            if leased or time.time() >= grant.keep_until:
                await self._prolong(blob, grant.keep_until - time.time())
            if feed.size != feed.room or receipt is not None:
                await self._hold(blob, grant.owner, feed.size, lease)
        except Exception:
            await self.discard(blob)
            if feed.failure:  # whatever the store made of it
                raise feed.failure from None
            raise
        telemetry.staged_bytes.add(feed.size)
        return blob

    async def record(self, grant: Grant, blob: Blob) -> bool:
        """Make the blob the grant's file. False if another attempt got there first."""
        return await self.ledger.claim(f"file:{grant.id}", blob.dump(), _record_life(grant.keep_until))

    async def begin_transfer(self, file_id: str) -> bool:
        """Note that bytes are arriving. False if some already are."""
        return await self.ledger.claim(f"busy:{file_id}", "", self._lease)

    def transferring(self, file_id: str) -> AbstractContextManager[None]:
        return _renewing(lambda: self.ledger.put(f"busy:{file_id}", "", self._lease), self._lease)

    async def end_transfer(self, file_id: str) -> None:
        with best_effort():  # the lease runs out by itself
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
        blob = replace(recorded, token=token) if token else recorded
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

    def in_use(self, blobs: Sequence[Blob]) -> AbstractContextManager[None]:
        """Keep the sweeper from a running tool's files. A tool that ends at once costs the ledger nothing."""
        lease = 2 * self._settings.sweep_interval
        return _renewing(lambda: self._extend_all(blobs, lease), lease, first=0.1) if blobs else nullcontext()

    # Running a call once.

    async def is_consumed(self, state: State) -> bool:
        return await self.ledger.get(f"state:{state.id}") is not None

    async def consume(self, state: State) -> bool:
        return await self.ledger.claim(f"state:{state.id}", "", _record_life(state.expires))

    async def commit(self, blobs: Sequence[Blob], until: int) -> list[Blob]:
        """Make a call's files final at their destinations, each once. They stay held until all of them are."""
        with _renewing(lambda: self._extend_all(blobs, self._lease), self._lease):
            committed = [await self._commit(blob, until) for blob in blobs]
        await self.ledger.release(*(blob.key for blob in blobs))
        return committed

    async def _commit(self, blob: Blob, until: int) -> Blob:
        key = f"commit:{blob.key}"
        if await self.ledger.claim(key, "", _record_life(until)):
            await self._prolong(blob, self._lease)
            answer = json.dumps(await self.store_for(blob.destination).commit(blob))
        elif not (answer := await self.ledger.get(key) or ""):
            raise Refusal(Reason.BUSY, "another request is finalizing this file, or failed to")
        await self.ledger.put(key, answer, _record_life(until))
        return replace(blob, receipt=json.loads(answer))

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

    async def withdraw(self, blobs: Iterable[Blob], until: int) -> None:
        """Discard a failed call's files and containers, but none that an earlier run handed over for good."""
        for blob in blobs:
            with best_effort():
                if await self.ledger.extend(blob.key, 0):
                    await self.ledger.put(f"commit:{blob.key}", "", _record_life(until))
                    await self.discard(blob)

    async def discard(self, blob: Blob) -> None:
        """The hold stays until this works, so the sweeper will try again."""
        with best_effort():
            await self._discard(blob)
            if not blob.direct:  # a store's own target cannot be revoked, so the client may yet write again
                await self.ledger.release(blob.key)

    async def sweep(self) -> None:
        """Discard whatever has run out. Any number of instances may do this at once."""
        while due := await self.ledger.due(SWEEP_BATCH, self._lease):
            outcomes = await asyncio.gather(*map(self._discard_noted, due.values()), return_exceptions=True)
            gone = [key for key, outcome in zip(due, outcomes, strict=True) if outcome is None]
            await self.ledger.release(*gone)
            telemetry.swept.add(len(gone))
            if failure := next(filter(None, outcomes), None):
                logger.warning("%d expired files could not be discarded yet", len(due) - len(gone), exc_info=failure)
            if not gone:
                return

    async def sweep_forever(self) -> None:
        await _every(self._settings.sweep_interval, self.sweep)

    async def _discard_noted(self, note: str) -> None:
        await self._discard(Blob.load(note))

    async def _discard(self, blob: Blob) -> None:
        store = self.store_for(blob.destination)
        async with asyncio.timeout(self._settings.stall_timeout):  # one silent backend must not stop the sweeper
            if blob.key.startswith(CONTAINER) and blob.container is not None:
                await store.discard_container(blob.container, blob.token)
            else:
                await store.discard(blob)

    async def _prolong(self, blob: Blob, seconds: float) -> None:
        if seconds <= 0 or not await self.ledger.extend(blob.key, seconds):
            raise outlasted()

    async def _extend_all(self, blobs: Sequence[Blob], seconds: float) -> None:
        for blob in blobs:
            await self.ledger.extend(blob.key, seconds)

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


class _Feed:
    """The chunks as a store gets them. It notes how they ended, since a store may wrap or swallow an exception."""

    def __init__(self, source: AsyncIterator[bytes], room: int, make_room: Callable[[int], Awaitable[int]]) -> None:
        self._source = source
        self._make_room = make_room
        self.room = room
        self.size = 0
        self.ended = False
        self.failure: Exception | None = None

    async def chunks(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._source:
                self.size += len(chunk)
                if self.size > self.room:
                    self.room = await self._make_room(self.size)
                yield chunk
        except Exception as error:
            self.failure = error
            raise
        self.ended = True


@contextmanager
def _renewing(renew: Callable[[], Awaitable[object]], lease: float, first: float | None = None) -> Iterator[None]:
    """Keep a lease alive for as long as this process is."""
    renewal: asyncio.Handle | asyncio.Task[None]

    def start() -> None:
        nonlocal renewal
        renewal = asyncio.create_task(_every(lease / 4, renew))

    renewal = asyncio.get_running_loop().call_later(first or lease / 4, start)  # most work is done before then
    try:
        yield
    finally:
        renewal.cancel()


async def _every(seconds: float, step: Callable[[], Awaitable[object]]) -> None:
    task = asyncio.current_task()
    while True:
        with best_effort():
            await step()
        if task and task.cancelling():  # on Python 3.11, redis-py can swallow the cancellation
            return
        await asyncio.sleep(seconds)


def outlasted() -> Refusal:
    return Refusal(Reason.EXPIRED, "the upload outlasted its call; start the call again")


def container_blob(destination: str, container: str) -> Blob:
    """A container as a blob of no size, so that it is held, extended and swept as blobs are."""
    return Blob(f"{CONTAINER}{destination}:{container}", destination=destination, container=container)


def _load_target(text: str) -> Target:
    members = json.loads(text)
    form = members.pop("form")
    return Target(**members, form=form and Form(form["file_field"], tuple(map(tuple, form["fields"]))))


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
