"""What the SDK's client does unaided. When one of these fails, a workaround in our client can go or must move."""

import mcp
import pytest
from pydantic import ValidationError

from tests.client.scripted import HANG_UP

pytestmark = pytest.mark.anyio


async def test_it_raises_on_a_file_block_and_on_an_upload_request(server):
    server.on_call({"content": [{"type": "file", "file": {"uri": "mcp-file:1"}}]}, server.upload_request())
    async with mcp.Client(server.url) as client:
        for _ in range(2):
            with pytest.raises(ValidationError):
                await client.call_tool("tool")


async def test_it_turns_a_path_into_text_before_any_middleware_sees_it(server, tmp_path):
    seen = []

    async def watch(message, call_next):
        seen.append(message.params.get("arguments"))
        return await call_next(message)

    async with mcp.Client(server.url, middleware=[watch]) as client:
        await client.call_tool("tool", {"file": tmp_path})
    assert {"file": str(tmp_path)} in seen


async def test_it_wraps_an_error_that_leaves_its_block(server):
    with pytest.RaisesGroup(KeyError, flatten_subgroups=True):
        async with mcp.Client(server.url):
            raise KeyError


async def test_a_lost_response_closes_it_instead_of_failing_the_call(server):
    server.on_call(HANG_UP)
    with pytest.raises(ExceptionGroup) as caught:
        async with mcp.Client(server.url) as client:
            await client.call_tool("tool")
    assert caught.value.subgroup(mcp.MCPError) is None
