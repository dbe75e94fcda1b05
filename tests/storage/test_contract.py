"""What the server relies on of every store and every ledger."""

import asyncio
import io
import random
import secrets
from dataclasses import replace

import pytest

from mcp_files import Blob, FileInfo, Reason, Refusal
from mcp_files.storage import Quota, open_ledger, open_store

pytestmark = pytest.mark.anyio

MIB = 1024**2
ROOMY = Quota(2**53, 2**53)
LONG, BRIEF = 600, 0.01


@pytest.fixture(params=["directory", "s3"])
def kept(request, tmp_path):
    """A store, and a function that lists what it holds."""
    if request.param == "directory":
        return open_store(str(tmp_path / "files"), durable=True), lambda: list((tmp_path / "files").iterdir())
    bucket = request.getfixturevalue("bucket")
    return open_store(bucket.url(), durable=True), bucket.contents


@pytest.fixture(params=["sqlite", "redis"])
async def ledgers(request, tmp_path):
    """Two instances of one ledger."""
    if request.param == "sqlite":
        yield [open_ledger(str(tmp_path / "new" / "ledger.db"), durable=False) for _ in range(2)]
        return
    url = request.getfixturevalue("redis_server").new_url()
    pair = [open_ledger(url, durable=True) for _ in range(2)]
    yield pair
    for each in pair:
        await each.aclose()


@pytest.fixture
def ledger(ledgers):
    return ledgers[0]


async def chunks_of(data, then=None):
    for start in range(0, len(data) or 1, MIB):
        yield data[start : start + MIB]
    if then:
        await then()


async def staged(store, data):
    blob = Blob(secrets.token_hex(16), FileInfo(size=len(data)))
    return replace(blob, receipt=await store.stage(blob, chunks_of(data)))


@pytest.mark.parametrize("size", [0, 1, 5 * MIB, 11 * MIB + 1])
async def test_staged_bytes_read_back_until_they_are_discarded(kept, size):
    store, contents = kept
    data, neighbour = random.randbytes(size), await staged(store, b"neighbour")
    blob = await staged(store, data)
    assert await store.confirm(Blob.load(blob.dump())) == blob
    with store.open(blob) as stream:
        assert stream.read() == data
    await store.discard(blob)
    await store.discard(blob)
    assert await store.confirm(blob) is None
    assert await store.confirm(neighbour) == neighbour
    assert len(contents()) == 1


async def test_an_open_blob_can_seek(kept):
    data = random.randbytes(MIB)
    with kept[0].open(await staged(kept[0], data)) as stream:
        assert stream.read(3) == data[:3]
        stream.seek(-4, io.SEEK_END)
        assert stream.read() == data[-4:]
        stream.seek(500_000)
        stream.seek(-200_000, io.SEEK_CUR)
        assert (stream.tell(), stream.read(5)) == (300_000, data[300_000:300_005])
        with pytest.raises(OSError):  # noqa: PT011
            stream.seek(-2 * MIB, io.SEEK_END)


@pytest.mark.parametrize("size", [1, 7 * MIB])
@pytest.mark.parametrize("failure", [Refusal(Reason.DIGEST_MISMATCH, "wrong"), asyncio.CancelledError()])
async def test_an_upload_that_breaks_off_is_not_confirmed_and_leaves_nothing(kept, size, failure):
    store, contents = kept

    async def fail():
        raise failure

    blob = Blob(secrets.token_hex(16), FileInfo(size=size + 1))
    with pytest.raises(type(failure)):
        await store.stage(blob, chunks_of(bytes(size), fail))
    assert await store.confirm(blob) is None
    await store.discard(blob)
    assert contents() == []


async def test_a_record_lasts_until_it_expires_or_is_removed(ledgers):
    writer, reader = ledgers
    for key, value in {"text": "naïve \u2028 ' \" \n", "empty": "", "removed": "x"}.items():
        await writer.put(key, value, LONG)
        assert await reader.get(key) == value
    await writer.put("removed", "", 0)
    await writer.put("brief", "x", BRIEF)
    await asyncio.sleep(2 * BRIEF)
    assert [await reader.get(key) for key in ("removed", "brief", "never")] == [None] * 3


async def test_exactly_one_claim_wins(ledgers):
    won = await asyncio.gather(*(ledgers[number % 2].claim("key", str(number), LONG) for number in range(100)))
    assert won.count(True) == 1
    assert await ledgers[0].get("key") == str(won.index(True))


async def test_an_expired_claim_can_be_made_again(ledger):
    assert await ledger.claim("key", "first", BRIEF)
    await asyncio.sleep(2 * BRIEF)
    assert await ledger.claim("key", "second", LONG)


async def test_simultaneous_holds_stay_within_the_quota(ledgers):
    quota = Quota(total=50, per_owner=30)
    for owner, fitting in [("ann", 10), ("bob", 6)]:
        holds = (ledgers[number % 2].hold(f"{owner}{number}", owner, 3, "", LONG, quota) for number in range(40))
        assert sum(await asyncio.gather(*holds)) == fitting
    assert await ledgers[0].usage("bob") == (48, 18)


@pytest.mark.parametrize("owner", ["", "ann"])
async def test_a_hold_grows_shrinks_and_is_released_once(ledger, owner):
    big = 2**52 + 1
    for key in ("key", "other"):
        assert await ledger.hold(key, owner, 0, "", LONG, ROOMY)
    await ledger.release("other")
    assert await ledger.hold("key", owner, big, "", LONG, ROOMY)
    assert not await ledger.hold("key", owner, big + 1, "", LONG, Quota(big, big))
    assert await ledger.usage(owner) == (big, big)
    assert await ledger.hold("key", owner, 7, "", LONG, Quota(1, 1))
    assert await ledger.usage("someone else") == (7, 0)
    for keys in [("key", "key", "unknown"), ("key",), ()]:
        await ledger.release(*keys)
        assert await ledger.usage(owner) == (0, 0)


async def test_only_extend_moves_a_holds_end_and_never_back(ledger):
    for key, seconds in [("extended", BRIEF), ("resized", BRIEF), ("long", LONG)]:
        await ledger.hold(key, "", 1, "old", seconds, ROOMY)
    assert await ledger.extend("extended", LONG)
    assert await ledger.extend("long", 0)
    assert not await ledger.extend("unknown", LONG)
    await ledger.hold("resized", "", 2, "new", LONG, ROOMY)
    await asyncio.sleep(2 * BRIEF)
    assert await ledger.due(10, LONG) == {"resized": "new"}


async def test_a_quota_may_be_as_good_as_endless(ledger):
    assert await ledger.hold("key", "", 1, "", LONG, Quota(10**30, 10**30))


async def test_a_due_hold_goes_to_one_sweeper_and_cannot_be_revived(ledgers):
    for number in range(30):
        await ledgers[0].hold(f"key{number}", "", 1, f"note{number}", -1, ROOMY)
    batches = await asyncio.gather(*(ledgers[number % 2].due(4, LONG) for number in range(10)))
    assert max(map(len, batches)) == 4
    assert sorted(note for batch in batches for note in batch.values()) == sorted(f"note{n}" for n in range(30))
    assert not await ledgers[0].extend("key0", LONG)
    assert await ledgers[0].usage("") == (30, 30)


async def test_a_hold_comes_due_again_if_its_sweeper_dies(ledger):
    await ledger.hold("key", "", 1, "note", -1, ROOMY)
    assert await ledger.due(1, BRIEF) == {"key": "note"}
    await asyncio.sleep(2 * BRIEF)
    assert await ledger.due(1, LONG) == {"key": "note"}
