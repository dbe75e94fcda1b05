import io
import logging
import random
import ssl
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from botocore.exceptions import ClientError
from mcp import StdioServerParameters
from mcp.types import ToolAnnotations
from starlette.responses import Response

from mcp_files import Accept, Blob, Client, File, FileInfo, Files, RequireDigest
from mcp_files.storage import open_store
from mcp_files.storage.s3 import S3Store
from tests.protocol import wire
from tests.server.endpoint import announced, downloads_of, inline, only_target, refusal_of, text_of, value_of
from tests.serving import in_thread, wait_for
from tests.storage.services import AWS, certificate, free_port, nginx

MIB = 1024**2


@pytest.fixture
def start(server, start, bucket):
    @server.tool(annotations=ToolAnnotations(idempotent_hint=True))
    async def read(file: File) -> str:
        return (await file.read()).decode()

    @server.tool()
    async def digest(file: Annotated[File, RequireDigest(), Accept("text/plain")]) -> str:
        return file.digest

    @server.tool()
    async def echo(file: File) -> File:
        return file

    return lambda **settings: start(**{"store": bucket.url(), "sweep_interval": 0.1, **settings})


def send(endpoint, target, body):
    if "form" not in target:
        return endpoint.put(target, body).status_code
    fields = {field["name"]: field["value"] for field in target["form"]["fields"]}
    return endpoint.transfer(target, data=fields, files={target["form"]["fileField"]: body}).status_code


@pytest.mark.parametrize("form", [False, True])
def test_the_bucket_enforces_size_and_digest_and_the_server_reads_nothing(start, minio, monkeypatch, form):
    endpoint, arguments = start(form=form), {"file": announced(b"abc", digest=True)}
    first = endpoint.call("echo", arguments)
    target = only_target(first)
    assert target["url"].startswith(minio.endpoint)
    monkeypatch.setattr(S3Store, "open", None)
    for body in (b"ab", b"abcd", b"abd"):
        assert send(endpoint, target, body) in (400, 403)
    assert "have not arrived" in refusal_of(endpoint.retry("echo", arguments, first))
    assert send(endpoint, target, b"abc") in (200, 204)
    (download,) = downloads_of(endpoint.retry("echo", arguments, first))
    assert download["digest"] == arguments["file"]["digest"]
    assert endpoint.transfer(download).content == b"abc"


def test_a_put_takes_one_write(start):
    endpoint, arguments = start(), {"file": announced(b"abc")}
    first = endpoint.call("read", arguments)
    target = only_target(first)
    assert send(endpoint, {**target, "headers": {}}, b"abc") in (400, 403)
    assert [send(endpoint, target, body) for body in (b"abc", b"xyz")] == [200, 412]
    assert value_of(endpoint.retry("read", arguments, first)) == "abc"


def test_a_form_stays_writable_but_every_retry_gets_the_first_copy(start, bucket):
    endpoint, arguments = start(form=True), {"file": announced(b"000")}
    first = endpoint.call("read", arguments)
    assert send(endpoint, only_target(first), b"000") == 204

    def replace_and_retry(number):
        assert send(endpoint, only_target(first), b"%03d" % number) == 204
        return endpoint.retry("read", arguments, first)

    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(replace_and_retry, range(16)))
    responses.append(replace_and_retry(16))
    assert len({value_of(each) for each in responses if wire.outcome_of(each) == "ran"}) == 1
    assert value_of(responses[-1]) != "016"
    assert len(bucket.contents()) == 2


@pytest.mark.anyio
async def test_a_copy_that_loses_the_race_replaces_nothing(minio, bucket, monkeypatch):
    store, blob = open_store(bucket.url(), durable=True), Blob("key", FileInfo(size=3), receipt="form", direct=True)
    for body in (b"won", b"two"):
        minio.client.put_object(Bucket=bucket.name, Key="staged/key.incoming", Body=body)
        store._copy_once("key")
    with store.open(await store.confirm(blob)) as stream:
        assert stream.read() == b"won"

    def deny(**_):
        raise ClientError({"ResponseMetadata": {"HTTPStatusCode": 403}}, "any")

    for operation, step in [("upload_part_copy", store._copy_once), ("head_object", store._head)]:
        monkeypatch.setattr(store._s3, operation, deny)
        with pytest.raises(ClientError):
            step("key")
    assert bucket.contents() == ["staged/key", "staged/key.incoming"]


@pytest.mark.parametrize("form", [False, True])
def test_the_type_is_judged_on_the_bytes_in_the_bucket(start, form):
    endpoint = start(form=form)
    for body, outcome in [(b"text", "ran"), (b"\0\1\2\3", "tool-error")]:
        arguments = {"file": announced(body, digest=True)}
        first = endpoint.call("digest", arguments)
        send(endpoint, only_target(first), body)
        assert wire.outcome_of(endpoint.retry("digest", arguments, first)) == outcome


@pytest.mark.parametrize("body", [b"", b"abc"])
def test_a_file_uri_is_written_once_even_where_forms_are_preferred(start, body):
    endpoint = start(form=True)
    result = endpoint.authorize("Upload", size=len(body))["result"]
    assert [send(endpoint, result["upload"], each) for each in (body, body.upper())] == [200, 412]
    assert value_of(endpoint.call("read", {"file": result["file"]["uri"]})) == body.decode()


def test_a_file_of_unknown_size_goes_through_the_server_and_reserves_nothing(server, start, bucket):
    @server.tool()
    def last_member(file: File) -> int:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            return len(archive.read(archive.namelist()[-1]))

    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        archive.writestr("large", random.randbytes(6 * MIB))
        archive.writestr("small", b"abc")
    endpoint = start(max_staged_bytes=20 * MIB)
    assert endpoint.authorize("Upload")["result"]["upload"]["url"].startswith(endpoint.url)
    assert value_of(endpoint.call("last_member", {"file": endpoint.file_uri(body.getvalue())})) == 3
    assert len(bucket.contents()) == 1


def test_a_download_is_an_attachment_under_its_own_name(start):
    endpoint = start()
    file = inline(b"<script>", name='r\u00e9sum\u00e9 "1".html', mimeType="text/html")
    (download,) = downloads_of(endpoint.call("echo", {"file": file}))
    response = endpoint.transfer(download, headers={"Range": "bytes=1-"})
    assert (response.status_code, response.content) == (206, b"script>")
    assert response.headers["content-disposition"] == "attachment; filename*=UTF-8''r%C3%A9sum%C3%A9%20_1_.html"
    assert response.headers["content-type"] == "text/html"


def test_issuing_a_target_reserves_its_size(start):
    endpoint = start(max_staged_bytes=5)
    assert only_target(endpoint.call("read", {"file": announced(b"abc")}))
    assert "max_staged_bytes" in refusal_of(endpoint.call("read", {"file": announced(b"abc")}))


@pytest.mark.parametrize("form", [False, True])
def test_expiry_empties_the_bucket_and_frees_the_quota(start, bucket, clock, form):
    endpoint = start(form=form, max_staged_bytes=6)
    for retried in (False, True):
        arguments = {"file": announced(b"abc")}
        first = endpoint.call("read", arguments)
        send(endpoint, only_target(first), b"abc")
        assert not retried or value_of(endpoint.retry("read", arguments, first)) == "abc"
    assert len(bucket.contents()) == 2
    clock(3601)
    wait_for(lambda: not bucket.contents())
    wait_for(lambda: wire.targets_of(endpoint.call("read", {"file": announced(b"abcdef")})))


def test_bytes_that_arrive_after_their_call_was_abandoned_are_swept_too(start, bucket, clock):
    endpoint, earlier = start(dialects=[wire.EARLIER]), wire.DECLARATIONS[wire.EARLIER]
    arguments = {"file": announced(b"abc", digest=True)}
    first = endpoint.call("read", arguments, earlier)
    clock(5)
    again = endpoint.retry("read", arguments, first, earlier, inputResponses={"uploads": outcomes()})
    assert only_target(again) == only_target(first)
    failed = outcomes({"fileId": arguments["file"]["id"], "status": "failed"})
    assert "did not run" in text_of(
        endpoint.retry("read", arguments, again, earlier, inputResponses={"uploads": failed})
    )
    assert send(endpoint, only_target(again), b"abc") == 200
    clock(3601)
    wait_for(lambda: not bucket.contents())


def outcomes(*files):
    return {"resultType": "complete", "files": list(files)}


@pytest.mark.parametrize("form", [False, True])
def test_no_signature_is_logged(start, caplog, form):
    caplog.set_level(logging.DEBUG)
    target = only_target(start(form=form).call("read", {"file": announced(b"abc")}))
    signature = target["form"]["fields"][-1]["value"] if form else target["url"].rpartition("=")[2]
    assert len(signature) == 64
    assert "botocore" in caplog.text
    assert signature not in caplog.text


@pytest.mark.anyio
async def test_on_stdio_files_go_both_ways_by_the_buckets_https_address(minio, bucket, tmp_path):
    (public, key), port, body = certificate(tmp_path), free_port(), random.randbytes(2 * MIB)
    proxy = f"""server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate {public}; ssl_certificate_key {key}; client_max_body_size 0;
        location / {{ proxy_pass {minio.endpoint}; proxy_set_header Host $http_host; }}
    }}"""
    store = bucket.url(public_endpoint=f"https://127.0.0.1:{port}")
    arguments = ["-m", "mcp_files", "serve", "--stdio", "--state-dir", str(tmp_path), "--store", store]
    options = {"allow": ["127.0.0.1"], "ssl_context": ssl.create_default_context(cafile=public), "save_to": tmp_path}
    with nginx(tmp_path / "nginx", port, proxy):
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=AWS), **options) as client:
            result = await client.call_tool("echo_file", {"file": body})
    assert result.files[0].path.read_bytes() == body


@pytest.mark.anyio
@pytest.mark.parametrize("https", [False, True])
async def test_with_no_endpoints_of_its_own_a_server_offers_only_what_the_bucket_can(server, bucket, tmp_path, https):
    @server.tool()
    async def take(file: File) -> None: ...

    store = open_store(bucket.url(public_endpoint="https://127.0.0.1:1") if https else bucket.url(), durable=True)
    store.max_direct_size = MIB
    Files(server, store=store, state_dir=tmp_path)
    async with Client(server) as client:
        assert ("upload" in client.server_capabilities.extensions[wire.EXTENSION]) == https
        if https:
            result = await client.call_tool("take", {"file": bytes(2 * MIB)})
            assert f"{MIB} bytes at most" in result.content[0].text


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("s3://key:hunter@bucket", "takes no credentials"),
        ("s3://bucket?secret=hunter", "optional parameters"),
        ("s3:/bucket", "s3://BUCKET/PREFIX"),
        ("gs://hunter", "s3:// URL"),
        ("s3://missing?endpoint={endpoint}", "NoSuchBucket"),
        ("s3://{bucket}?endpoint={endpoint}&public_endpoint=http://files.invalid", "https public_endpoint"),
        ("s3://{bucket}?endpoint=127.0.0.1:1", "Invalid endpoint"),
    ],
)
def test_a_bad_url_is_refused_at_start_up(minio, bucket, url, words):
    with pytest.raises(ValueError, match=words) as caught:
        open_store(url.format(endpoint=minio.endpoint, bucket=bucket.name), durable=True)
    assert "hunter" not in str(caught.value)


def test_a_versioned_bucket_is_refused(minio, bucket):
    minio.client.put_bucket_versioning(Bucket=bucket.name, VersioningConfiguration={"Status": "Enabled"})
    with pytest.raises(ValueError, match="versioning"):
        open_store(bucket.url(), durable=True)
    assert "Versions" not in minio.client.list_object_versions(Bucket=bucket.name)


def test_a_store_that_ignores_conditional_writes_is_refused(minio):
    with in_thread(Response("<Anything/>")) as url, pytest.raises(ValueError, match="ignores If-None-Match"):
        S3Store("bucket", endpoint=url)


def test_include_targets_cannot_bypass_the_server(server, bucket, tmp_path):
    with pytest.raises(ValueError, match="include"):
        Files(server, store=bucket.url(), credentials="include", state_dir=tmp_path)
