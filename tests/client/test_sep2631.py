import os

import pytest

from mcp_files.client import DownloadFailed, ToolNotRun, TransferError, Upload, sep2631
from tests.client.scripted import DONE, MARKER, Error, Reply, digest, file_uri

pytestmark = pytest.mark.anyio

URI = "mcp-file://server/1"
VALUE = {"uri": URI, "name": "a.txt", "size": 3, "digest": digest(b"abc")}
UPLOAD, DOWNLOAD = "files/authorizeUpload", "files/authorizeDownload"


@pytest.fixture
def server(server):
    server.settings, server.properties = None, {"file": file_uri()}
    server.answers[UPLOAD] = [{"file": {"uri": URI}, "upload": {"url": f"{server.origin}/up/{MARKER}"}}]
    server.answers[DOWNLOAD] = [{"file": VALUE, "download": {"url": f"{server.origin}/down/{MARKER}"}}]
    server.replies = [Reply(body=b"abc")]
    return server


async def call(server, **options):
    async with server.client(**options) as client:
        return await client.call_tool("tool", {"file": Upload(b"abc", name="a.txt")})


def paths(server):
    return [seen.path.split("/")[1] for seen in server.transfers]


async def test_a_file_is_authorized_uploaded_and_named_by_its_uri(server):
    await call(server)
    (params,) = server.sent(UPLOAD)
    declared = params.pop("_meta")["io.modelcontextprotocol/clientCapabilities"]
    assert declared == {"files": {"upload": True, "download": True, "transports": ["https"]}}
    assert params == {"name": "a.txt", "mimeType": "text/plain", "size": 3}
    assert (server.transfers[0].body, server.sent()[0]["arguments"]) == (b"abc", {"file": URI})


@pytest.mark.parametrize("marker", [{"transferModes": ["inline"]}, {}])
async def test_a_data_uri_is_used_when_asked_for_or_when_there_is_no_upload(server, marker):
    server.properties["file"] = file_uri(**marker)
    del server.answers[UPLOAD]
    await call(server)
    assert server.sent()[0]["arguments"] == {"file": "data:text/plain;base64,YWJj"}
    assert len(server.sent(UPLOAD)) == (0 if marker else 1)


@pytest.mark.parametrize(
    ("marker", "answer", "message"),
    [
        ({"transferModes": ["upload"]}, Error(-32601), "authorizeUpload failed"),
        ({}, Error(-32602, "too large"), "too large"),
        ({}, {"file": {"uri": URI}}, "not an object"),
        ({"transferModes": ["pigeon"]}, None, "neither inline nor upload"),
        ({"transferModes": ["inline"]}, None, "at most 2 bytes"),
        ({"accept": ["image/*"]}, None, "not accepted"),
    ],
)
async def test_a_file_that_cannot_go_is_refused_before_the_call(server, monkeypatch, marker, answer, message):
    monkeypatch.setattr(sep2631, "MAX_INLINE_BYTES", 2)
    server.properties["file"], server.answers[UPLOAD] = file_uri(**marker), [answer]
    with pytest.raises(ToolNotRun, match=message):
        await call(server)
    assert server.sent() == []


@pytest.mark.parametrize("send_digest", [False, True])
async def test_bytes_that_differ_from_the_servers_digest_are_not_sent(server, send_digest):
    server.answers[UPLOAD][0]["file"]["digest"] = digest(b"abd")
    with pytest.raises(ToolNotRun, match="another digest"):
        await call(server, send_digest=send_digest)
    assert server.transfers == []


async def test_a_block_and_structured_content_offer_each_file_once(server, tmp_path):
    other = {"uri": "mcp-file://server/2"}
    blocks = [{"type": "file", "file": VALUE | {"url": MARKER}}]
    server.on_call({"content": blocks, "structuredContent": {"files": [VALUE, other]}})
    result = await call(server, save_to=tmp_path)
    assert [(file.uri, file.path.read_bytes()) for file in result.files] == [(URI, b"abc"), (other["uri"], b"abc")]
    assert URI in result.content[0].text
    assert MARKER not in result.model_dump_json()


async def test_a_receipt_for_an_upload_is_not_an_offer(server, tmp_path):
    server.on_call({**DONE, "structuredContent": VALUE})
    assert not (await call(server, save_to=tmp_path)).files


@pytest.mark.parametrize(("eager", "used"), [(Reply(body=b"abc"), ["eager"]), (Reply(403), ["eager", "down"])])
async def test_an_eager_download_is_used_and_refreshed(server, tmp_path, eager, used):
    server.answers[UPLOAD][0]["download"] = {"url": f"{server.origin}/eager"}
    server.replies = [Reply(), eager, Reply(body=b"abc")]
    async with server.client() as client:
        path = await client.download(await client.upload(b"abc"), tmp_path)
    assert (path.read_bytes(), paths(server)) == (b"abc", ["up", *used])


async def test_only_so_many_eager_downloads_are_remembered(server, tmp_path, monkeypatch):
    monkeypatch.setattr(sep2631, "MAX_EAGER", 0)
    server.answers[UPLOAD][0]["download"] = {"url": f"{server.origin}/eager"}
    async with server.client() as client:
        await client.download(await client.upload(b"abc"), tmp_path)
    assert paths(server) == ["up", "down"]


@pytest.mark.parametrize(("status", "authorizations"), [(410, 2), (400, 1)])
async def test_a_revoked_descriptor_is_refreshed_once(server, tmp_path, status, authorizations):
    server.replies = [Reply(status)]
    async with server.client() as client:
        with pytest.raises(DownloadFailed, match=str(status)):
            await client.download(URI, tmp_path)
    assert len(server.sent(DOWNLOAD)) == authorizations


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Error(-32602, "expired"), "expired"),
        ({"file": VALUE}, "no way"),
        ({"file": VALUE | {"size": 4}}, "another size"),
    ],
)
async def test_a_download_that_is_not_authorized_fails_cleanly(server, tmp_path, answer, message):
    server.on_call({"content": [{"type": "file", "file": VALUE}]})
    server.answers[DOWNLOAD] = [answer]
    with pytest.raises(DownloadFailed, match=message):
        await call(server, save_to=tmp_path)
    assert os.listdir(tmp_path) == []


async def test_a_file_backed_resource_is_downloaded_beside_ordinary_contents(server, tmp_path):
    backed = {"uri": "x://a", "mimeType": "text/csv", "content": {"uri": URI}, "_meta": {"own": 1}}
    server.answers["resources/read"] = [{"contents": [{"uri": "x://a", "text": "plain"}, backed]}]
    async with server.client(save_to=tmp_path) as client:
        result = await client.read_resource("x://a")
    (file,) = result.files
    assert (file.path.read_bytes(), file.info.mime_type) == (b"abc", "text/csv")
    assert (result.contents[0].text, result.contents[1].meta["own"]) == ("plain", 1)


@pytest.mark.parametrize("modes", [["upload"], []])
async def test_a_form_takes_a_file_or_fails_with_a_bare_error(server, modes):
    async def answer(context, params):
        return await client.fill_form(params, {"file": b"abc", "note": "x"})

    schema = {"type": "object", "properties": {"file": file_uri(transferModes=modes), "note": {"type": "string"}}}
    form = {"method": "elicitation/create", "params": {"mode": "form", "message": "?", "requestedSchema": schema}}
    server.on_call({"resultType": "input_required", "inputRequests": {"form": form}}, DONE)
    async with server.client(elicitation_callback=answer) as client:
        if modes:
            await client.call_tool("tool")
            assert server.sent()[1]["inputResponses"]["form"]["content"] == {"file": URI, "note": "x"}
        else:
            with pytest.raises(TransferError, match="neither inline nor upload"):
                await client.call_tool("tool")
