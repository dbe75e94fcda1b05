"""Where a transfer may go and what goes with it. No test connects to anything but its own loopback server."""

import logging
import socket
import ssl
import traceback

import httpx2
import pytest
from mcp.client.auth import OAuthClientProvider
from mcp.shared import _otel
from mcp.shared.auth import OAuthClientMetadata, OAuthToken, ProtectedResourceMetadata
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from mcp_files.client import Client, ToolNotRun, TransferError, Upload
from mcp_files_conformance.listen import Authority
from tests.client.scripted import (
    DONE,
    EXTENSION,
    HANG_UP,
    MARKER,
    Error,
    Reply,
    closed_port,
    file_input,
    file_uri,
    running,
)

pytestmark = pytest.mark.anyio

CREDENTIALS = {"Authorization": "Bearer token", "X-Api-Key": "key"}


async def call(server, **options):
    async with server.client(**options) as client:
        return await client.call_tool("tool", {"file": b"abc"})


@pytest.fixture
def dialled(monkeypatch):
    """Stands in for the network: it notes each address that a transfer would connect to."""
    addresses = []

    def refuse(address, timeout):
        addresses.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    return addresses


async def test_signed_headers(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.asks_for_upload(headers={"Cache-Control": "no-cache", "x-Cafe": "é"})
    await call(server, headers=CREDENTIALS)
    host = server.origin.removeprefix("http://")
    listed = {"Cache-Control": "no-cache", "x-Cafe": "é"}
    assert server.transfers[0].headers == {"Host": host, "Content-Length": "3", **listed}


class Rotating(httpx2.Auth):
    count = 0

    def auth_flow(self, request):
        self.count += 1
        request.headers["Authorization"] = f"Bearer {self.count}"
        yield request


async def test_include_gets_the_calls_own_authorization_and_nothing_else(server):
    server.asks_for_upload(credentials="include")
    await call(server, headers={"X-Api-Key": "key"}, auth=Rotating())
    assert server.transfers[0].headers.keys() == {"Host", "Content-Length", "Authorization"}
    assert server.transfers[0].headers["Authorization"] == "Bearer 3"  # after discovery and the listing


async def test_the_canonical_uri_from_authorization_bounds_include_in_the_earlier_draft(server):
    class Storage:
        async def get_tokens(self):
            return OAuthToken(access_token="granted")

        async def get_client_info(self):
            return None

    def oauth(resource):
        provider = OAuthClientProvider(server.url, OAuthClientMetadata(redirect_uris=[server.origin]), Storage())
        metadata = ProtectedResourceMetadata(resource=resource, authorization_servers=[server.origin])
        provider.context.protected_resource_metadata = metadata
        return provider

    files = [{"fileId": "file-1", **server.target(credentials="include")}]
    ask = {"uploads": {"method": f"{EXTENSION}/upload", "params": {"files": files}}}
    server.on_call(*[{"resultType": "input_required", "inputRequests": ask, "requestState": "s"}, DONE] * 2)
    with pytest.raises(ToolNotRun, match="outside the server's path"):
        await call(server, auth=oauth(server.url), dialect="draft-2026-10-21")
    await call(server, auth=oauth(server.origin), dialect="draft-2026-10-21")
    assert [seen.headers["Authorization"] for seen in server.transfers] == ["Bearer granted"]


async def test_a_hosts_own_http_client_carries_mcp_and_is_left_as_it_was(server):
    server.asks_for_upload(credentials="include")
    async with httpx2.AsyncClient(headers=CREDENTIALS) as http:
        await call(server, http_client=http)
        assert (http.is_closed, http.event_hooks["response"]) == (False, [])
        with pytest.raises(ValueError, match="set headers and auth on it"):
            Client(server.url, http_client=http, headers=CREDENTIALS)
    assert server.transfers[0].headers["Authorization"] == "Bearer token"


@pytest.mark.parametrize(("address", "expected"), [("/mcp/?key=1", "/mcp/u/1?key=1"), ("/old", "/mcp/u/1")])
async def test_a_path_is_resolved_where_the_call_went_and_needs_no_allowlist(server, address, expected):
    server.asks_for_upload(url=None, path="/u/1")
    await call(server, url=server.origin + address, allow=[])
    assert server.transfers[0].path == expected


async def test_a_connection_for_a_path_is_not_lent_to_a_url():
    authority = Authority()
    with running(authority.server_context()) as server:
        path, url = server.target(url=None, path="/u"), server.target()
        server.on_call(server.upload_request(path), {"content": []}, server.upload_request(url))
        async with server.client(
            allow=[], ssl_context=ssl.create_default_context(cadata=authority.pem.decode())
        ) as client:
            await client.call_tool("tool", {"file": b"abc"})
            with pytest.raises(ToolNotRun, match="not a public address"):
                await client.call_tool("tool", {"file": b"abc"})
    assert len(server.transfers) == 1


async def test_connections_are_reused(server):
    server.on_call(*[server.upload_request(server.target()), {"content": []}] * 3)
    async with server.client() as client:
        for _ in range(3):
            await client.call_tool("tool", {"file": b"abc"})
    assert (len(server.transfers), len(server.connections), len(server.sent("tools/list"))) == (3, 1, 1)


async def test_a_connection_that_the_target_closed_is_not_reused_for_a_post(server):
    request = server.upload_request(server.target(method="POST"))
    server.on_call(request, {"content": []}, request, {"content": []})
    server.replies = [Reply(cut=0)]
    async with server.client() as client:
        for _ in range(2):
            await client.call_tool("tool", {"file": b"abc"})
    assert len(server.connections) == 2


async def test_vpn_with_fake_addresses(server, dialled):
    policy = {"resolver": lambda host: ["198.18.0.1"], "attempts": 1}
    server.on_call(server.upload_request(server.target(url="https://store.example/u")))
    with pytest.raises(ToolNotRun, match=r"198\.18\.0\.1, which is not a public address.*allow="):
        await call(server, policy=policy)
    assert dialled == []
    for entry in ("store.example", "198.18.0.0/15"):
        with pytest.raises(ToolNotRun, match=r"could not connect to store\.example"):
            await call(server, policy=policy, allow=entry)
    assert dialled == ["198.18.0.1"] * 2


async def test_each_attempt_checks_the_addresses_that_it_would_connect_to(server, dialled):
    answers = iter([["10.0.0.1", "93.184.216.34"], ["10.0.0.1"]])
    server.asks_for_upload(url="https://store.example/u")
    with pytest.raises(ToolNotRun, match="not a public address"):
        await call(server, policy={"resolver": lambda host: next(answers)})
    assert dialled == ["93.184.216.34"]


async def test_a_name_that_does_not_resolve_is_named(server):
    def resolver(host):
        raise socket.gaierror

    server.asks_for_upload(url="https://store.example/u")
    with pytest.raises(ToolNotRun, match=r"store\.example could not be resolved"):
        await call(server, policy={"resolver": resolver})


async def test_the_policy_can_name_the_only_origins(server, dialled):
    policy = {"origins": ["https://store.example"], "resolver": lambda host: ["93.184.216.34"], "attempts": 1}
    for host, message in [("other.example", "not among the origins"), ("store.example:443", "could not connect")]:
        server.asks_for_upload(url=f"https://{host}/u")
        with pytest.raises(ToolNotRun, match=message):
            await call(server, policy=policy)
    assert len(dialled) == 1


@pytest.mark.parametrize("options", [{"allow": ["store.example"]}, {"policy": {"proxy_checks_addresses": True}}, None])
async def test_a_proxy_is_used_only_for_a_target_that_cannot_lead_it_astray(server, monkeypatch, options):
    monkeypatch.setenv("HTTPS_PROXY", server.origin.replace("http://", "me:pw@"))
    server.asks_for_upload(url="https://store.example/u")
    server.replies = [Reply(403)]
    with pytest.raises(
        ToolNotRun, match=r"proxy refused to connect to store\.example" if options else "behind a proxy"
    ):
        await call(server, **options or {})
    seen = [(seen.method, seen.path, "Proxy-Authorization" in seen.headers) for seen in server.transfers]
    assert seen == ([("CONNECT", "store.example:443", True)] if options else [])


async def test_a_proxy_may_itself_be_behind_tls(server, monkeypatch):
    authority = Authority()
    with running(authority.server_context()) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.origin)
        proxy.replies = [Reply(407)]
        server.asks_for_upload(url="https://store.example/u")
        trust = ssl.create_default_context(cadata=authority.pem.decode())
        with pytest.raises(ToolNotRun, match=r"proxy refused to connect to store\.example: 407"):
            await call(server, allow=["store.example"], ssl_context=trust)


async def test_egress_proxy(server):
    server.asks_for_upload()
    server.replies = [Reply(403, b"<h1>Blocked</h1>")]
    with pytest.raises(ToolNotRun, match=r"127\.0\.0\.1 answered 403\. The tool did not run\.$"):
        await call(server)
    assert (len(server.transfers), len(server.sent())) == (1, 1)


async def test_tls_is_verified(server):
    with running(Authority().server_context()) as stranger:
        for origin, message in [(stranger.origin, "not trusted"), (server.origin.replace("http", "https"), "TLS with")]:
            server.asks_for_upload(url=f"{origin}/u")
            with pytest.raises(ToolNotRun, match=message):
                await call(server, policy={"attempts": 1, "stall_seconds": 5})
        assert stranger.transfers == []


def test_the_allowlist_can_be_asked():
    client = Client("http://127.0.0.1/mcp", allow=["10.0.0.0/24"])
    assert [client.permits(address) for address in ("10.0.0.1", "10.0.1.1", "93.184.216.34")] == [True, False, True]


def redirect(server):
    server.replies = [Reply(302, MARKER.encode(), {"Location": f"/{MARKER}"})]


def garbage(server):
    server.replies = [Reply(200, headers={f"not a name {MARKER}": "x"})]


def refused_connection(server):
    server.asks_for_upload(url=f"http://127.0.0.1:{closed_port()}/{MARKER}")


def malformed_target(server):
    server.asks_for_upload(headers={"X-Key": f"{MARKER}\n"})


def lost_retry(server):
    server.answers["tools/call"][1] = HANG_UP


def inline_data(server):
    server.settings["maxInlineBytes"] = 100
    server.on_call(HANG_UP)


def bad_download(server):
    server.offers(b"abc")
    server.replies = [Reply(500)]


def bad_descriptor(server):
    server.properties["file"] = file_uri()
    server.answers["files/authorizeUpload"] = [{"file": 1, "upload": server.target()}]


def refused_authorization(server):
    server.properties["file"] = file_uri()
    server.answers["files/authorizeUpload"] = [Error(-32603)]


FAULTS = [redirect, garbage, refused_connection, malformed_target, lost_retry, inline_data, bad_download]


@pytest.mark.parametrize("fault", [*FAULTS, bad_descriptor, refused_authorization])
async def test_logs(server, caplog, monkeypatch, tmp_path, fault):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(_otel, "_tracer", provider.get_tracer("test"))
    caplog.set_level(logging.DEBUG)
    server.properties["file"] = file_input()
    server.asks_for_upload(headers={"X-Key": MARKER})
    fault(server)
    with pytest.raises(TransferError) as caught:
        async with server.client(save_to=tmp_path) as client:
            await client.call_tool("tool", {"file": Upload(b"secret bytes", name="private.txt")})
    errors, error = [], caught.value
    while error:
        errors += traceback.format_exception_only(error)
        error = error.__cause__ or error.__context__
    spans = "".join(span.to_json() for span in exporter.get_finished_spans())
    assert "MCP send" in spans
    assert "HTTP Request" in caplog.text
    everything = caplog.text + spans + "".join(errors)
    assert MARKER not in everything
    assert "c2VjcmV0IGJ5dGVz" not in everything
    assert "authorizeUpload private" not in spans
