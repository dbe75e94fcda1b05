import gzip
import os
import random
import zlib

import anyio
import pytest

from mcp_files.client import DownloadFailed
from tests.client.scripted import DONE, EXTENSION, MARKER, Early, Reply, digest

pytestmark = pytest.mark.anyio

DATA = random.Random(0).randbytes(3000)
ZEROS = bytes(3 * 1024**2)
ETAG = {"ETag": '"v1"'}


async def call(server, directory, **options):
    async with server.client(save_to=directory, **options) as client:
        return await client.call_tool("tool")


def rest(data, start, etag='"v1"'):
    return Reply(206, data[start:], {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}", "ETag": etag})


def link(server, **members):
    server.settings = {}
    block = {"type": "resource_link", "uri": "x://1", "name": "a.txt", "_meta": {EXTENSION: server.target()}}
    server.on_call({"content": [block | members]})


async def test_a_file_is_saved_under_a_safe_new_name_that_cannot_be_run(server, tmp_path):
    (tmp_path / "out.txt").write_text("mine")
    server.offers(DATA, name="../..\\.out.txt")
    (file,) = (await call(server, tmp_path)).files
    assert (file.path, file.path.read_bytes()) == (tmp_path / "out (1).txt", DATA)
    assert (tmp_path / "out.txt").read_text() == "mine"
    assert file.path.stat().st_mode & 0o111 == 0


async def test_nothing_is_fetched_until_the_host_asks_and_the_result_holds_no_target(server, tmp_path):
    server.offers(DATA)
    async with server.client() as client:
        result = await client.call_tool("tool")
        assert server.transfers == []
        assert MARKER not in result.model_dump_json() + repr(result) + repr(result.files)
        assert (await result.files[0].save_to(tmp_path / "new")).read_bytes() == DATA


async def test_other_meta(server, tmp_path):
    server.offers(DATA)
    server.answers["tools/call"][0]["_meta"]["own"] = 1
    result = await call(server, tmp_path)
    assert (result.meta, result.files[0].path.read_bytes()) == ({"own": 1}, DATA)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(body=DATA[:-1]), "2999 bytes arrived"),
        (Reply(body=DATA + b"x"), "more bytes arrived"),
        (Reply(body=DATA[::-1]), "SHA-256"),
        (Reply(204), "answered 204"),
        (rest(DATA, 0), "answered 206"),
        (Reply(302, headers={"Location": "/x"}), "redirects are not followed"),
        (Reply(body=DATA, cut=5), "broke"),
        (Reply(body=DATA, headers={"Content-Encoding": "br"}), "neither gzip nor deflate"),
        (Reply(body=DATA, headers={"Content-Encoding": "gzip"}), "do not fit"),
        (Reply(body=gzip.compress(DATA)[:-4], headers={"Content-Encoding": "gzip"}), "stop short"),
        (Reply(body=gzip.compress(ZEROS), headers={"Content-Encoding": "gzip"}), "more bytes arrived"),
        (Reply(body=gzip.compress(b"") * 60_000, headers={"Content-Encoding": "gzip"}), "more bytes arrived"),
    ],
)
async def test_a_bad_download_leaves_nothing_and_keeps_the_result(server, tmp_path, reply, message):
    server.offers(DATA)
    server.replies = [reply]
    with pytest.raises(DownloadFailed, match=message) as caught:
        await call(server, tmp_path)
    assert os.listdir(tmp_path) == []
    assert caught.value.result.content[0].text == "done"
    assert len(server.sent()) == 1


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(ZEROS)),
        ("GZIP", gzip.compress(ZEROS[:5]) + gzip.compress(ZEROS[5:])),
        ("deflate", zlib.compress(ZEROS)),
        ("identity", ZEROS),
    ],
    ids=["gzip", "two members", "deflate", "identity"],
)
async def test_an_encoding_is_removed(server, tmp_path, encoding, body):
    server.offers(ZEROS)
    server.replies = [Reply(body=body, headers={"Content-Encoding": encoding})]
    assert (await call(server, tmp_path)).files[0].path.read_bytes() == ZEROS


@pytest.mark.parametrize("encoded", [False, True])
async def test_a_broken_download_resumes_where_the_bytes_as_sent_stopped(server, tmp_path, encoded):
    body, headers = (gzip.compress(DATA), {"Content-Encoding": "gzip"}) if encoded else (DATA, {})
    server.offers(DATA)
    server.replies = [Reply(body=body, headers=ETAG | headers, cut=1000), rest(body, 1000)]
    assert (await call(server, tmp_path)).files[0].path.read_bytes() == DATA
    assert (server.transfers[1].headers["Range"], server.transfers[1].headers["If-Range"]) == ("bytes=1000-", '"v1"')


@pytest.mark.parametrize(
    ("etag", "replies", "ranges"),
    [
        ('W/"v1"', [], [False, False]),
        ('"v1"', [], [False, True]),
        ('"v1"', [rest(DATA, 999)], [False, True, False]),
        ('"v1"', [rest(DATA, 1000, '"v2"')], [False, True, False]),
    ],
)
async def test_it_starts_over_when_it_cannot_resume(server, tmp_path, etag, replies, ranges):
    server.offers(DATA, digest=None)
    server.replies = [Reply(body=DATA[::-1], headers={"ETag": etag}, cut=1000), *replies, Reply(body=DATA)]
    assert (await call(server, tmp_path)).files[0].path.read_bytes() == DATA
    assert ["Range" in seen.headers for seen in server.transfers] == ranges


async def test_a_listed_range_may_be_answered_in_kind(server, tmp_path):
    server.offers(DATA, headers={"Range": "bytes=0-"})
    server.replies = [rest(DATA, 0)]
    assert (await call(server, tmp_path)).files[0].path.read_bytes() == DATA


@pytest.mark.parametrize(
    ("policy", "saved"),
    [({"max_downloads": 1}, 0), ({"max_download_bytes": 2999}, 0), ({"max_download_bytes": 5999}, 1)],
)
async def test_limits_hold_for_a_file_and_for_a_result(server, tmp_path, policy, saved):
    server.offers(DATA, server.target(mimeType="text/plain", size=len(DATA)))
    with pytest.raises(DownloadFailed, match=next(iter(policy))):
        await call(server, tmp_path, policy=policy)
    assert len(os.listdir(tmp_path)) == len(server.transfers) == saved


async def test_a_link_of_the_earlier_draft_needs_no_size_but_is_bounded(server, tmp_path):
    link(server)
    server.replies = [Reply(body=DATA)]
    result = await call(server, tmp_path)
    assert result.files[0].path.read_bytes() == DATA
    assert MARKER not in result.model_dump_json()
    with pytest.raises(DownloadFailed, match="max_download_bytes"):
        await call(server, tmp_path, policy={"max_download_bytes": 10})


async def test_one_bad_target_stops_them_all(server, tmp_path):
    server.offers(DATA, server.target(mimeType="text/plain"))
    with pytest.raises(DownloadFailed, match="lacks size"):
        await call(server, tmp_path)
    assert server.transfers == []


@pytest.mark.parametrize("why", ["error", "not advertised"])
async def test_a_target_that_should_not_be_there_is_dropped(server, tmp_path, why):
    server.offers(DATA, digest=digest(DATA))
    server.answers["tools/call"][0]["isError"] = why == "error"
    server.settings = {} if why == "error" else None
    result = await call(server, tmp_path)
    assert (list(result.files), server.transfers) == ([], [])
    assert MARKER not in result.model_dump_json()


async def test_a_directory_that_cannot_be_written_is_named(server, tmp_path):
    (tmp_path / "taken").touch()
    server.offers(DATA)
    with pytest.raises(DownloadFailed, match=r"could not be saved in .*taken"):
        await call(server, tmp_path / "taken")


async def test_a_cancelled_download_leaves_nothing(server, tmp_path):
    server.offers(DATA)
    server.replies = [Early(Reply(body=DATA, cut=5), linger=True)]
    async with anyio.create_task_group() as group:
        group.start_soon(call, server, tmp_path)
        await anyio.to_thread.run_sync(server.arrived.wait)
        group.cancel_scope.cancel()
    assert os.listdir(tmp_path) == []


async def test_the_bare_session_gives_away_no_target_either(server):
    server.offers(DATA)
    async with server.client() as client:
        result = await client.session.call_tool("tool")
    assert result.model_dump(by_alias=True, include={"content"}, exclude_none=True) == DONE
    assert not result.meta
