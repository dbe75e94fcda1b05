"""What the clients do. Connecting and listing tools are outside the clock; each job checks its own result."""

import asyncio
import hashlib
import http.client
import mmap
import os
import re
import secrets
import statistics
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import httpx
import httpx2
import mcp
from mcp_upload import client as peer

from mcp_files import Client, TransferPolicy
from mcp_files.server.settings import Settings
from mcp_files.server.staging import Staging
from mcp_files.storage import Blob, DirectoryStore, Quota, SqliteLedger
from tests.benchmarks.rig import MIB

OUT_OF_BAND = TransferPolicy(max_inline_bytes=0)


async def repeat(run, call, calls=1, at_once=1):
    turns = iter(range(calls))

    async def worker():
        for _ in turns:
            await call()

    with run.timed():
        await asyncio.gather(*(worker() for _ in range(at_once)))


def our_client(run, **options):
    return Client(run.url, allow=["127.0.0.1"], ssl_context=run.ssl_context, **options)


def client_with_middleware(run):
    """The SDK's, with a middleware that does nothing. Ours cannot cost less than that."""
    return mcp.Client(run.url, middleware=[lambda message, call_next: call_next(message)])


def sdk_client(run):
    return mcp.Client(run.url)


async def our_upload(run, path, calls=1, at_once=1, copies=None, **options):
    """From a path to the tool's result."""
    tool, arguments = ("ingest_all", {"files": [path] * copies}) if copies else ("ingest", {"file": path})
    size = path.stat().st_size * (copies or 1)

    async def call():
        result = await client.call_tool(tool, arguments)
        assert result.structured_content["size"] == size, result

    async with our_client(run, **options) as client:
        await client.list_tools()
        await repeat(run, call, calls, at_once)


async def peer_upload(run, path, calls=1, at_once=1, raw=False):
    """The same with mcp-upload's client. It gets one pool of connections; by default it would make one a file."""
    size = path.stat().st_size

    async def send_raw():
        """`upload_file` always posts a form, so this is its steps with the peer's own raw PUT."""
        size, digest = await asyncio.to_thread(peer.sha256_digest, path)
        target = await peer.authorize_upload(client, name=path.name, size=size, digest=digest)
        target["upload"] |= {"method": "PUT", "multipart": None}
        return (await peer.send_file(target, path, http=pool))["uri"]

    async def call():
        uri = await (send_raw() if raw else peer.upload_file(client, path, http=pool))
        result = await client.call_tool("ingest", {"file": uri})
        assert result.structured_content["size"] == size, result

    async with mcp.Client(run.url) as client, httpx.AsyncClient(timeout=60, trust_env=False) as pool:
        await client.list_tools()
        await repeat(run, call, calls, at_once)


async def link_upload(run, path):
    """As a host that knows no dialect: ask for a link, PUT to it, and call again with the handle."""
    async with mcp.Client(run.url) as client:
        await client.list_tools()
        with run.timed():
            (link,) = (await client.call_tool("ingest_by_link", {})).structured_content["uploads"]
            put(link["url"], path)
            result = await client.call_tool("ingest_by_link", {"file": link["handle"]})
        assert result.structured_content["size"] == path.stat().st_size, result


async def plain_calls(run, calls, at_once=1, text="", open_client=sdk_client):
    async def call():
        assert (await client.call_tool("length", {"text": text})).structured_content == {"result": len(text)}

    async with open_client(run) as client:
        await client.list_tools()
        await repeat(run, call, calls, at_once)


async def table_calls(run, calls, rows, open_client=sdk_client):
    """Large arguments and a large result, in which our client has to look for files."""
    table = {"rows": [{"id": number, "name": f"row {number}", "tags": ["a", "b"]} for number in range(rows)]}

    async def call():
        assert (await client.call_tool("mirror", {"table": table})).structured_content == table

    async with open_client(run) as client:
        await client.list_tools()
        await repeat(run, call, calls)


async def bare_exchanges(run, path, calls, at_once):
    """The three requests that any file out of band needs, with nothing behind them."""
    data = path.read_bytes()

    async def call():
        await client.call_tool("length", {"text": ""})
        (await pool.put(f"{run.origin}/sink/", content=data)).raise_for_status()
        await client.call_tool("length", {"text": ""})

    async with mcp.Client(run.url) as client, httpx2.AsyncClient(trust_env=False) as pool:
        await client.list_tools()
        await repeat(run, call, calls, at_once)


async def list_tools(run, at_least, calls, open_client=sdk_client):
    """The time is for one listing."""

    async def call():
        assert len((await client.list_tools(cache_mode="refresh")).tools) >= at_least

    async with open_client(run) as client:
        await repeat(run, call, calls)
    run.figures["seconds"] /= calls


async def bare_put(run, path):
    with run.timed():
        put(run.origin, path)


async def bare_verified_put(run, path):
    with run.timed():
        put(f"{run.origin}/{_digest(path)}", path)


async def bare_get(run, path, by_link=False):
    """The same lean reader for both servers, so that the figure is the server's."""
    url, buffer, size = run.origin, bytearray(MIB), 0
    if by_link:
        async with our_client(run) as uploader, mcp.Client(run.url) as client:
            result = await client.call_tool("echo_by_link", {"file": await uploader.upload(path)})
        url = re.search(r"http://\S+", result.content[-1].text)[0]
    with run.timed(), connect(url) as connection:
        connection.request("GET", urlsplit(url).path)
        response = connection.getresponse()
        while count := response.readinto(buffer):
            size += count
    assert size == path.stat().st_size


async def our_download(run, path, **options):
    """From a result to a file on the client's disk."""
    async with our_client(run, **options) as client:
        (file,) = (await client.call_tool("echo", {"file": path})).files
        with run.timed():
            saved = await file.save_to(run.directory / "client")
    assert saved.stat().st_size == path.stat().st_size


async def crowd(run, path, uploads):
    """Uploads that are all under way at one time, while another caller makes trivial calls."""
    size, together, waits = path.stat().st_size, threading.Barrier(uploads, timeout=120), []
    loop = asyncio.get_running_loop()
    async with mcp.Client(run.url) as client:
        await client.call_tool("length", {"text": ""})
        targets = [(await peer.authorize_upload(client, size=size))["upload"] for _ in range(uploads)]
        with run.timed(), ThreadPoolExecutor(uploads) as threads:
            sending = asyncio.gather(
                *(loop.run_in_executor(threads, put, each["url"], path, each["headers"], together) for each in targets)
            )
            while not sending.done():
                start = time.perf_counter()
                await client.call_tool("length", {"text": ""})
                waits.append(time.perf_counter() - start)
            await sending
    run.figures |= {"p50": statistics.median(waits), "p99": sorted(waits)[len(waits) * 99 // 100]}


async def sweep(run, count):
    """Expired files under the default, durable ledger. Only making them is done without syncs."""
    directory, ledger = run.directory / "client" / "files", run.directory / "client" / "ledger.db"
    store, filler = DirectoryStore(directory), SqliteLedger(ledger, durable=False)
    for start in range(0, count, 1000):
        blobs = [Blob(secrets.token_hex(16)) for _ in range(start, min(count, start + 1000))]
        for blob in blobs:
            store.path(blob).write_bytes(b"x")
        await asyncio.gather(*(filler.hold(blob.key, "", 1, blob.dump(), 0, Quota(count, count)) for blob in blobs))
    os.sync()  # staged files are on the disk, and removing those costs more
    with run.timed():
        await Staging(Settings(), store, SqliteLedger(ledger), {}).sweep()
    assert not any(directory.iterdir())


async def command(run, words):
    with run.timed():
        _run(words)


async def call_command(run, path, program):
    await command(run, [program, "call", run.url, "ingest", f"file=@{path}"])


async def disk(run, path, times=1):
    """Write the file and sync it, from memory, with nothing else to do."""
    data = path.read_bytes()
    (run.directory / "client").mkdir()
    with run.timed():
        for number in range(times):
            _write_and_sync(run.directory / "client" / str(number), data)


async def sha256(run, path):
    data = path.read_bytes()
    with run.timed():
        hashlib.sha256(data)


def connect(url):
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=120))


def put(url, path, headers=(), together=None):
    """The kernel sends the file, so this costs the client next to nothing."""
    with connect(url) as connection, path.open("rb") as file:
        headers = {**dict(headers), "Content-Length": str(path.stat().st_size)}
        connection.request("PUT", urlsplit(url).path or "/", headers=headers)
        if together:
            together.wait()
        connection.sock.sendfile(file)
        response = connection.getresponse()
        assert response.status == 200, response.read()


def _digest(path):
    """With no time spent on reading. A real client cannot do this: it would crash if the file shrank."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return hashlib.sha256(data).hexdigest()


def _run(words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def _write_and_sync(path, data):
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
