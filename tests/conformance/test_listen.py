import ssl

import anyio
import httpx2
import pytest

from mcp_files_conformance.listen import Authority, Response, listen

pytestmark = pytest.mark.anyio


async def echo(request):
    return Response(200, [("X-Seen", f"{request.method} {request.path} [{request.query}]")], await request.body())


async def raw(listener, data):
    """Send these bytes, half-close, and return everything that comes back."""
    async with await anyio.connect_tcp("127.0.0.1", listener.port) as stream:
        await stream.send(data)
        await stream.send_eof()
        return b"".join([chunk async for chunk in stream])


async def test_requests_share_a_connection():
    async with listen(echo) as listener, httpx2.AsyncClient(trust_env=False) as client:
        first = await client.put(listener.origin + "/a?b=1", content=b"abc")
        second = await client.head(listener.origin + "/c?d")
    assert (first.content, first.headers["x-seen"]) == (b"abc", "PUT /a [b=1]")
    assert (second.content, second.headers["x-seen"]) == (b"", "HEAD /c [d]")
    assert listener.connections == 1


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_tls_passes_strict_verification(host):
    authority = Authority()
    trust = ssl.create_default_context(cadata=authority.pem.decode())
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    async with (
        listen(echo, authority.server_context()) as listener,
        httpx2.AsyncClient(verify=trust, trust_env=False) as client,
    ):
        assert (await client.put(f"https://{host}:{listener.port}/", content=b"x")).content == b"x"


async def test_a_failed_handshake_is_counted_and_survived():
    async with listen(echo, Authority().server_context()) as listener, httpx2.AsyncClient(trust_env=False) as client:
        with pytest.raises(httpx2.ConnectError):
            await client.get(listener.origin)
    assert listener.connections == 1


async def test_exact_bytes_then_a_stall():
    async def broken(request):
        await request.send(b"not HTTP")
        await request.hung_up()

    async with listen(broken) as listener:
        assert await raw(listener, b"GET / HTTP/1.1\r\nHost: a\r\n\r\n") == b"not HTTP"


async def test_a_streamed_body_is_chunked():
    async def pieces():
        yield b"ab"
        yield b"c"

    async def stream(request):
        return Response(200, body=pieces())

    async with listen(stream) as listener:
        answer = await raw(listener, b"GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
    assert answer.endswith(b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\n")


@pytest.mark.parametrize(("length", "limit", "complete"), [(3, 9, True), (4, 9, False), (3, 2, False)])
async def test_a_body_that_breaks_off_or_passes_the_limit_is_incomplete(length, limit, complete):
    seen = []

    async def record(request):
        seen.append((await request.body(limit), request.complete, request.header("x-a"), request.header("x-b")))

    async with listen(record) as listener:
        await raw(listener, b"PUT / HTTP/1.1\r\nHost: a\r\nX-A: 1\r\nx-a: 2\r\nContent-Length: %d\r\n\r\nabc" % length)
    assert seen == [(b"abc", complete, "1, 2", None)]


async def test_expect_continue_is_answered():
    async with listen(echo) as listener, await anyio.connect_tcp("127.0.0.1", listener.port) as stream:
        await stream.send(b"PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n")
        assert (await stream.receive()).startswith(b"HTTP/1.1 100")


async def test_garbage_ends_only_its_own_connection():
    async with listen(echo) as listener:
        assert await raw(listener, b"\x00garbage\r\n\r\n") == b""
        assert b" 200 " in await raw(listener, b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")


async def test_the_blocks_own_error_is_not_wrapped():
    with pytest.raises(KeyError):
        async with listen(echo):
            raise KeyError
