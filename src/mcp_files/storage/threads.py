"""Disk and hash work runs here. The pool is our own, so that slow sync tools cannot starve transfers."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO, TypeVar

CHUNK_SIZE = 1024 * 1024

T = TypeVar("T")
_pool = ThreadPoolExecutor(32, "mcp-files")


def in_thread(function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
    """The work starts at once, so the caller can do something else before awaiting it."""
    return asyncio.get_running_loop().run_in_executor(_pool, function, *arguments)


async def read_chunks(opener: Callable[[], BinaryIO]) -> AsyncIterator[bytes]:
    with await in_thread(opener) as stream:
        while chunk := await in_thread(stream.read, CHUNK_SIZE):
            yield chunk
