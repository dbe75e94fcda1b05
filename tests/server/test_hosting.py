"""`serve`'s own set-up of hypercorn."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit


def test_a_request_that_is_refused_unread_does_not_keep_its_connection(serve):
    address = urlsplit(serve("--principals", "1").url)
    for size in (10, 300_000, 800_000):
        head = f"POST /mcp HTTP/1.1\r\nHost: {address.netloc}\r\nConnection: close\r\nContent-Length: {size}\r\n\r\n"
        with socket.create_connection((address.hostname, address.port), 30) as connection, suppress(ConnectionError):
            connection.sendall(head.encode() + bytes(size))
            assert connection.makefile("rb").read().startswith(b"HTTP/1.1 401")  # reads until the server hangs up
