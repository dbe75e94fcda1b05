"""One file's bytes to one target."""

import secrets
from collections.abc import Iterator

from mcp_files.client.errors import Failure
from mcp_files.client.http import Http, Route, read_reply
from mcp_files.client.policy import Transfer
from mcp_files.client.sources import Source
from mcp_files.protocol.multipart import envelope


async def send(http: Http, route: Route, source: Source) -> None:
    transfer = Transfer("upload", source.info, route.host)
    headers, head, tail = {}, b"", b""
    if route.target.form:
        form = envelope(route.target.form, source.info, secrets.token_hex(32))  # a long one is quicker to search for
        headers["Content-Type"], head, tail = form.content_type, form.head, form.tail
    headers["Content-Length"] = str(len(head) + source.size + len(tail))

    def body() -> Iterator[bytes]:
        yield head
        for chunk in source.chunks():
            yield chunk
            http.report(transfer, transfer.done + len(chunk))
        yield tail

    def attempt() -> None:
        source.attempts += 1
        route.check_fresh()
        http.report(transfer, 0)
        with route.request(headers, body()) as response:
            if not 200 <= response.status < 300:
                raise route.refusal(response)
            read_reply(response)  # which frees the connection for the next transfer
        if transfer.done < source.size:
            raise Failure(f"{route.host} answered {response.status}, but hung up before it had the whole file")

    await http.attempt(attempt, made=source.attempts)
