import asyncio
import signal
import sys
from urllib.parse import quote

import pytest
import redis

from mcp_files import File
from mcp_files.storage import Quota, open_ledger, open_store
from tests.server.endpoint import announced, refusal_of, value_of
from tests.storage.services import Redis, certificate, free_port

PASSWORD = "hun/ter#2?@secret"


def problem_with(url):
    with pytest.raises(ValueError, match="ledger") as caught:
        open_ledger(url, durable=True)
    assert caught.value.__context__ is None
    return str(caught.value)


@pytest.mark.anyio
async def test_every_kind_of_url_reaches_the_same_ledger(tmp_path, tmp_path_factory):
    (public, key), tls_port, path = certificate(tmp_path), free_port(), tmp_path_factory.mktemp("s") / "s"
    tls = ["--tls-port", tls_port, "--tls-cert-file", public, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with Redis(tmp_path, "--unixsocket", path, *tls, password=PASSWORD) as service:
        login = f":{quote(PASSWORD, safe='')}@"
        urls = [
            f"redis://{login}127.0.0.1:{service.port}/0",
            f" Valkey://{login}127.0.0.1:{service.port}\n",
            f"rediss://{login}127.0.0.1:{tls_port}?ssl_ca_certs={public}",
            f"unix://{login}{path}",
            f"unix://{path}?password={quote(PASSWORD, safe='')}",
        ]
        won = []
        for url in urls:
            ledger = open_ledger(url, durable=True)
            won.append(await ledger.claim("key", "", 60))
            await ledger.aclose()
        assert won == [True, False, False, False, False]
        assert "hunter" not in problem_with(f"redis://:hunter@127.0.0.1:{service.port}")
        assert "certificate" in problem_with(f"rediss://{login}127.0.0.1:{tls_port}")


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("redis://:hunter@127.0.0.1:{closed}", "connecting"),
        ("redis://:hunter/2@127.0.0.1:{port}", "percent-encode"),
        ("redis://:hunter#2@127.0.0.1:{port}", "percent-encode"),
        ("redis://:hunter?2@127.0.0.1:{port}", "percent-encode"),
        ("redis://127.0.0.1:hunter", "malformed"),
        ("redis://127.0.0.1:{port}?hunter=2", "unsupported parameter"),
        ("redis://127.0.0.1:{port}?retry_on_timeout=true", "unsupported parameter"),
        ("redis:/127.0.0.1", "malformed"),
        ("postgres://user:hunter@127.0.0.1", "redis://"),
    ],
)
def test_a_bad_url_is_refused_without_its_password(redis_server, url, words):
    problem = problem_with(url.format(port=redis_server.port, closed=free_port()))
    assert words in problem
    assert "hunter" not in problem


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--maxmemory", "100mb", "--maxmemory-policy", "volatile-lru"], "noeviction"),
        (["--cluster-enabled", "yes", "--cluster-port", free_port()], "cluster"),
    ],
)
def test_a_redis_that_could_forget_a_record_is_refused(tmp_path, options, words):
    with Redis(tmp_path, *options) as service:
        assert words in problem_with(service.new_url())


def test_a_doubtful_set_up_is_warned_of(server, start, tmp_path, caplog):
    with Redis(tmp_path, "--appendonly", "no") as service:
        start(ledger=service.new_url(), durable=True, state_dir=None, store=str(tmp_path / "files"), keys=["k" * 32])
        assert ["appendonly" in message for message in caplog.messages] == [True]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("mcp_files.server.core.user_state_path", lambda name: tmp_path)
            start(type(server)("other", log_level=None), ledger=service.new_url(), state_dir=None)
        assert any("must also share MCP_FILES_KEYS" in message for message in caplog.messages)


@pytest.mark.parametrize(("extra", "module", "opener"), [("redis", "redis", open_ledger), ("s3", "boto3", open_store)])
def test_a_missing_extra_is_named(monkeypatch, extra, module, opener):
    monkeypatch.delitem(sys.modules, f"mcp_files.storage.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"pip install 'mcp-files\[{extra}\]'"):
        opener(f"{extra}://127.0.0.1", durable=True)


@pytest.mark.anyio
async def test_the_ledger_carries_on_after_a_restart_and_gives_up_on_a_frozen_server(tmp_path):
    with Redis(tmp_path) as service:
        ledger = open_ledger(service.new_url() + "&socket_timeout=2", durable=True)
        assert await ledger.claim("key", "", 600)
        assert await ledger.hold("blob", "", 3, "", 600, Quota(9, 9))
        await asyncio.to_thread(service.restart)
        assert not await ledger.claim("key", "", 600)
        assert await ledger.extend("blob", 600)
        before = service.client.info("stats")["total_connections_received"]
        service.process.send_signal(signal.SIGSTOP)
        with pytest.raises(redis.TimeoutError):
            await ledger.claim("unanswered", "", 600)
        service.process.send_signal(signal.SIGCONT)
        assert await ledger.usage("") == (3, 3)
        assert service.client.info("stats")["total_connections_received"] == before + 1  # a repeat makes another
        await ledger.aclose()


def test_an_unsafe_tool_does_not_run_while_the_ledger_is_away(server, start, tmp_path):
    runs = []

    @server.tool()
    async def send(file: File) -> int:
        runs.append(await file.read())
        return len(runs)

    with Redis(tmp_path / "redis") as service:
        endpoint, arguments = start(ledger=service.new_url()), {"file": announced(b"abc")}
        first = endpoint.call("send", arguments)
        endpoint.upload_all(first, b"abc")
        service.kill()
        assert "unavailable; try again later. The tool did not run." in refusal_of(
            endpoint.retry("send", arguments, first)
        )
        service.start()
        assert value_of(endpoint.retry("send", arguments, first)) == 1
        service.restart()
        assert endpoint.retry("send", arguments, first)["error"]["code"] == -32602
    assert runs == [b"abc"]
