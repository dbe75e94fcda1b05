"""Small inputs that broke other servers, one test a kind. Links and the client have theirs beside their own tests."""

import base64
from typing import Annotated

import pytest
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult
from pydantic import ValidationError

from mcp_files import Accept, File, Files
from tests.protocol.wire import DECLARATIONS, EARLIER, MERGED, SEP, outcome_of, targets_of
from tests.server.endpoint import Endpoint, announced, downloads_of, inline, only_target, refusal_of, text_of, value_of
from tests.serving import reference, wait_for

both_drafts = pytest.mark.parametrize("draft", [MERGED, EARLIER])
HEX_DIGEST = {"algorithm": "sha-256", "value": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}


def with_tools(server):
    @server.tool()
    async def show(file: File) -> list[str]:
        return [file.name, file.mime_type, (await file.read()).decode()]

    @server.tool()
    async def import_csv(file: Annotated[File, Accept("text/csv")]) -> str:
        return file.mime_type

    @server.tool()
    async def count(files: list[File]) -> int:
        return len(files)

    @server.tool()
    async def export() -> list[File]:
        return [File(b"abc", name="a.txt")]

    return server


@pytest.fixture
def server(server):
    return with_tools(server)


def test_multipart_without_a_file_name(start):
    endpoint, arguments = start(form=True), {"file": announced(b"abc", name="a.txt")}
    form = {
        "content": b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\nabc\r\n--b--\r\n',
        "headers": {"Content-Type": "multipart/form-data; boundary=b"},
    }
    first = endpoint.call("show", arguments)
    assert endpoint.transfer(only_target(first), **form).status_code == 200
    assert value_of(endpoint.retry("show", arguments, first)) == ["a.txt", "text/plain", "abc"]
    authorized = endpoint.authorize("Upload", name="b.txt")["result"]
    assert endpoint.transfer(authorized["upload"], **form).json()["file"]["size"] == 3
    assert value_of(endpoint.call("show", {"file": authorized["file"]["uri"]}))[::2] == ["b.txt", "abc"]


@both_drafts
def test_type_parameters(start, draft):
    endpoint, mime_type = start(dialects=[draft, SEP]), "text/csv; charset=utf-8"
    for file in (inline(b"a,b", digest=True, mimeType=mime_type), endpoint.file_uri(b"a,b", mimeType=mime_type)):
        assert value_of(endpoint.call("import_csv", {"file": file})) == mime_type
    assert value_of(endpoint.call("import_csv", {"file": "data:TEXT/CSV;charset=utf-8,a"})) == "TEXT/CSV;charset=utf-8"


@both_drafts
def test_digest_spelling(start, draft):
    endpoint = start(dialects=[draft, SEP])
    file = {**announced(b"abc"), "digest": HEX_DIGEST}
    assert "base64url" in refusal_of(endpoint.call("show", {"file": file}, DECLARATIONS[draft]))
    assert "base64url" in endpoint.authorize("Upload", digest=HEX_DIGEST)["error"]["message"]
    file["digest"] = {**HEX_DIGEST, "value": "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0"}
    endpoint.upload_all(endpoint.call("show", {"file": file}, DECLARATIONS[draft]), b"abc")


@both_drafts
def test_no_name(start, draft):
    endpoint = start(dialects=[draft, SEP])
    for file in (inline(b"hi", digest=True), "data:text/plain,hi", endpoint.file_uri(b"hi", mimeType="text/plain")):
        assert value_of(endpoint.call("show", {"file": file})) == ["file.txt", "text/plain", "hi"]


@both_drafts
def test_lenient_base64(start, draft, tmp_path):
    endpoint = start(dialects=[draft, SEP])
    for file in (announced(b"\x9e\x8b[j\xc7\xba", digest=True) | {"data": "not base64!"}, "data:;base64,not base64!"):
        assert "base64" in refusal_of(endpoint.call("show", {"file": file}))
    assert list((tmp_path / "state" / "files").iterdir()) == []


@both_drafts
def test_shortened_base64(start, draft):
    file = inline(b"abc", digest=True) | {"size": 6}
    assert "3 bytes arrived, but the declared size is 6" in refusal_of(
        start(dialects=[draft]).call("show", {"file": file})
    )


def test_inline_limit_above_the_transports(server, tmp_path):
    with pytest.raises(ValidationError, match="max_request_body_size"):
        Files(server, state_dir=tmp_path, max_inline_bytes=4 << 20)
    with reference(tmp_path / "raised", max_inline_bytes=4 << 20, max_request_bytes=6 << 20) as served:
        assert value_of(Endpoint(served.url).call("describe_file", {"file": inline(bytes(4 << 20))}))["size"] == 4 << 20


@both_drafts
def test_empty_file(start, draft):
    endpoint = start(dialects=[draft, SEP])
    for file in (announced(b"", digest=True), inline(b"", digest=True), "data:,", endpoint.file_uri(b"", size=0)):
        assert value_of(endpoint.call("show", {"file": file}, DECLARATIONS[draft]))[2] == ""


@both_drafts
def test_extra_member(start, draft):
    file = inline(b"abc", digest=True, lastModified=1)
    assert value_of(start(dialects=[draft]).call("show", {"file": file}))[2] == "abc"


@pytest.mark.parametrize(
    ("other", "status", "words"),
    [
        ({}, 200, "abc"),
        ({"keys": ["another key, which is long enough too"]}, 404, "the same MCP_FILES_KEYS"),
        ({"state_dir": "elsewhere"}, 200, "must share one store and ledger"),
    ],
)
def test_replicas(start, tmp_path, monkeypatch, other, status, words):
    monkeypatch.chdir(tmp_path)
    shared = {"keys": ["one key that is shared by two replicas"]}
    a, b = start(**shared), start(with_tools(MCPServer("tests", log_level=None)), **shared | other)
    arguments = {"file": announced(b"abc")}
    first = a.call("show", arguments)
    put = b.put(only_target(first), b"abc")
    assert put.status_code == status
    assert words in (text_of(a.retry("show", arguments, first)) if put.is_success else put.text)


def test_clock_skew(start, clock):
    endpoint, arguments = start(), {"file": announced(b"abc")}
    first = endpoint.call("show", arguments)
    clock(5 * 60)  # the replica that takes the upload and the retry is ahead
    endpoint.upload_all(first, b"abc")
    assert outcome_of(endpoint.retry("show", arguments, first)) == "ran"
    clock(54 * 60)
    assert "already used" in text_of(endpoint.retry("show", arguments, first))


@pytest.mark.parametrize(("minutes", "words"), [(10, "3"), (40, "files[2]: the target of '2.txt' expired")])
def test_slow_batch(start, clock, minutes, words):
    endpoint, arguments = start(), {"files": [announced(b"abc", name=f"{number}.txt") for number in range(3)]}
    first = endpoint.call("count", arguments)
    for target in targets_of(first).values():
        endpoint.put(target, b"abc")
        clock(minutes * 60 - 1)
    assert text_of(endpoint.retry("count", arguments, first)).startswith(words)


def test_early_retry(start):
    endpoint, arguments = start(), {"file": announced(b"abc")}
    first = endpoint.call("show", arguments)
    assert "have not arrived" in refusal_of(endpoint.retry("show", arguments, first))
    early = endpoint.call("show", {"file": endpoint.authorize("Upload")["result"]["file"]["uri"]})
    assert early["error"]["data"] == {"reason": "notArrived", "status": "waiting"}
    endpoint.upload_all(first, b"abc")
    assert outcome_of(endpoint.retry("show", arguments, first)) == "ran"


def test_crash(tmp_path):
    body, settings = bytes(3 << 20), {"stall_timeout": 2, "sweep_interval": 0.1}
    arguments = {"file": announced(body)}
    with reference(tmp_path, **settings) as served:
        endpoint, staged = Endpoint(served.url), served.state_dir / "files"
        first = endpoint.call("describe_file", arguments)
        with endpoint.begin_put(only_target(first), len(body), body[: 2 << 20]):
            wait_for(lambda: list(staged.iterdir()))
            served.process.kill()
    with reference(tmp_path, **settings) as served:
        endpoint = Endpoint(served.url)
        assert "have not arrived" in refusal_of(endpoint.retry("describe_file", arguments, first))
        wait_for(lambda: not list(staged.iterdir()))
        endpoint.upload_all(first, body)
        assert value_of(endpoint.retry("describe_file", arguments, first))["size"] == len(body)


def test_head_on_a_download(start):
    endpoint = start()
    (target,) = downloads_of(endpoint.call("export", {}))
    head, get = endpoint.transfer(target, "HEAD"), endpoint.transfer(target)
    assert (head.content, head.headers["content-length"], get.content) == (b"", "3", b"abc")
    assert head.headers["etag"] == get.headers["etag"]


def test_other_meta(server, start):
    @server.tool()
    def with_meta() -> CallToolResult:
        return CallToolResult(content=[], structured_content={"file": File(b"abc")}, _meta={"example/trace": 1})

    endpoint = start()
    response = endpoint.call("with_meta", {})
    assert (response["result"]["_meta"]["example/trace"], text_of(response)) == (1, "Returned file.bin.")
    assert endpoint.transfer(downloads_of(response)[0]).content == b"abc"


def test_download_not_declared(start):
    text = text_of(start().call("export", {}, {}))
    assert '"a.txt" was not delivered: call export_by_link' in text


@pytest.mark.parametrize(
    "value",
    [
        "/etc/hosts",
        "C:\\report.pdf",
        "file:///etc/hosts",
        "https://files.example/a.pdf",
        base64.b64encode(b"abc").decode(),
        '{"id": "a", "mimeType": "text/plain", "size": 0}',
        "",
        7,
        True,
        ["data:,a"],
        {},
        {"path": "a.txt"},
        {"download_url": "https://files.example/a.pdf", "file_id": "a"},
        {"uri": "mcp-file://files/a"},
        {"id": "a", "mimeType": "text/plain", "size": "3"},
        {"id": 1, "mimeType": None, "size": 1e300},
        "mcp-file://files/made-up",
    ],
)
@pytest.mark.parametrize("capabilities", [*DECLARATIONS.values(), {}], ids=[*DECLARATIONS, "nothing"])
def test_a_confused_value_gets_a_sentence_about_its_argument(serve, value, capabilities):
    for tool in ("describe_file", "describe_file_by_link") if value != "" else ("describe_file",):
        response = Endpoint(serve().url).call(tool, {"file": value}, capabilities)
        assert outcome_of(response) in ("tool-error", -32602)
        assert text_of(response).startswith("file: ")
