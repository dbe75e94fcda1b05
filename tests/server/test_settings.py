"""Settings, the state directory, and `serve`."""

import os
import signal
import socket
import stat
import subprocess
import sys
from typing import Annotated

import pytest
from click.testing import CliRunner

from mcp_files import Blob, Destination, File, Files, Form, Store, Target
from mcp_files.cli import main
from tests.server.endpoint import Endpoint, announced, only_target, refusal_of, value_of
from tests.serving import reference


def test_code_wins_over_the_environment(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_FILES_MAX_FILES", "3")
    monkeypatch.setenv("MCP_FILES_MAX_DEPTH", "8")
    monkeypatch.setenv("MCP_FILES_DIALECTS", "SEP-2631, link")
    settings = Files(server, state_dir=tmp_path, max_depth=9).settings
    assert (settings.max_files, settings.max_depth, settings.dialects) == (3, 9, ["sep-2631", "link"])


class WriteOnly(Store):
    async def stage(self, blob: Blob, chunks): ...

    async def discard(self, blob: Blob): ...


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_filez": 1}, "max_filez"),
        ({"keys": ["hunter2"]}, "32 characters"),
        ({"public_url": "http://files.example/mcp"}, "https"),
        ({"public_url": "https://files.example/mcp?key=1"}, "no query"),
        ({"dialects": ["draft-2026-11-07", "draft-2026-10-21"]}, "only one"),
        ({"store": "ftp://files.example"}, "s3://"),
        ({"ledger": "ftp://files.example"}, "redis://"),
        ({"store": WriteOnly()}, "readable"),
    ],
)
def test_a_bad_setting_is_refused_at_start_up(server, tmp_path, settings, words):
    with pytest.raises(ValueError, match=words) as caught:
        Files(server, state_dir=tmp_path, **settings)
    assert "hunter2" not in str(caught.value)


def test_places_and_origins_are_taken_as_people_write_them(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    places = {"state_dir": "~/state", "store": tmp_path / "store", "ledger": tmp_path / "ledger.db"}
    settings = Files(server, **places, cors_origins="https://App.example/, *").settings
    assert all((tmp_path / name).exists() for name in ("home/state/key", "store", "ledger.db"))
    assert settings.cors_origins == ["https://app.example", "*"]


def test_a_server_may_change_its_directory_after_start_up(server, start, tmp_path, monkeypatch):
    @server.tool()
    def size(file: File) -> int:
        return file.size

    monkeypatch.chdir(tmp_path)
    endpoint = start(state_dir="state", store="store")
    monkeypatch.chdir(tmp_path / "store")
    assert value_of(endpoint.send("size", {"file": announced(b"abc")}, b"abc")) == 3


def test_a_state_directory_that_cannot_be_made_names_the_setting(server, tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home"))
    with pytest.raises(OSError, match="Not a directory; set MCP_FILES_STATE_DIR"):
        Files(server)


def test_the_key_is_made_once_and_kept_private(server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    Files(server)
    key = tmp_path / "mcp-files" / "tests" / "key"
    made = key.read_text()
    Files(type(server)("tests", log_level=None))
    assert (key.read_text(), stat.S_IMODE(key.stat().st_mode)) == (made, 0o600)


@pytest.mark.parametrize(
    ("settings", "start_of_url"),
    [
        ({}, None),
        ({"public_url": "https://files.example"}, "https://files.example/mcp/_files/"),
        ({"public_url": "https://files.example/team/mcp/"}, "https://files.example/team/mcp/_files/"),
        ({"public_url": "https://files.example", "target": "path"}, None),
        ({"target": "url"}, "http://127.0.0.1:"),
    ],
)
def test_a_target_is_a_url_only_when_one_is_known(server, start, settings, start_of_url):
    @server.tool()
    def take(file: File): ...

    target = only_target(start(**settings).call("take", {"file": announced(b"a")}))
    assert target["url"].startswith(start_of_url) if start_of_url else target["path"].startswith("/_files/")


def test_an_inline_only_server_says_so(server, start):
    @server.tool()
    def take(file: File): ...

    endpoint = start(upload=False, max_inline_bytes=10)
    assert "only inline" in refusal_of(endpoint.call("take", {"file": announced(b"a")}))
    assert endpoint.authorize("Upload")["error"]["code"] == -32601
    assert list(endpoint.tools({})) == ["take"]


def test_an_include_target_takes_only_its_owners_token(serve):
    served = serve("--principals", "2", credentials="include")
    owner, other = (Endpoint(served.url, token) for token in served.tokens)
    target = only_target(owner.call("describe_file", {"file": announced(b"abc")}))
    tokens = [
        {},
        {"Authorization": "Bearer wrong"},
        *({"Authorization": f"Bearer {each.token}"} for each in (other, owner)),
    ]
    assert [owner.put(target, b"abc", headers=headers).status_code for headers in tokens] == [401, 401, 403, 200]
    uri = owner.file_uri(b"abc")
    assert other.call("describe_file", {"file": uri})["error"]["data"]["reason"] == "unknownFile"
    assert value_of(owner.call("describe_file", {"file": uri}))["size"] == 3


def test_the_short_write_folder_meets_the_working_groups_contract(serve):
    endpoint, file = Endpoint(serve().url), announced(b"abc")
    arguments, which = {"folderId": "short-write", "file": file}, {"folderId": "short-write", "fileId": file["id"]}
    first = endpoint.call("save_to_folder", arguments)
    assert endpoint.put(only_target(first), b"ab").is_success
    assert "2 bytes arrived" in refusal_of(endpoint.retry("save_to_folder", arguments, first))
    assert value_of(endpoint.call("file_uploads_fixture_status", which)) == {
        "runs": 0,
        "storedSize": 2,
        "unsafeSave": False,
    }
    assert endpoint.put(only_target(first), b"abc").is_success
    assert value_of(endpoint.retry("save_to_folder", arguments, first))["files"][file["id"]]["size"] == 3
    assert value_of(endpoint.call("file_uploads_fixture_status", which))["runs"] == 1


def test_serve_prints_what_a_client_needs(tmp_path):
    with reference(tmp_path / "tls", "--tls", "--principals", "2") as served:
        said = served.log.read_text()
        assert all(fact in said for fact in [served.url, served.ca_file, *served.tokens])
    assert served.process.returncode == 0
    with reference(tmp_path / "plain") as served:
        assert "Plain HTTP is for development" in served.log.read_text()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
def test_serve_ends_cleanly_from_its_first_word(tmp_path, stop):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-m", "mcp_files", "serve", "--tls", "--port", "0", "--state-dir", tmp_path / "state"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, stdout=subprocess.PIPE) as process:
        try:
            first = process.stdout.readline()
            process.send_signal(stop)
            process.communicate()
        finally:
            process.kill()  # if the test timed out
    assert first.startswith(b"Serving")
    assert process.returncode == 0
    assert list(scratch.iterdir()) == []  # where the authority's file was


def test_serve_says_why_it_cannot_start(tmp_path):
    def refusal(*options, **environment):
        result = CliRunner().invoke(main, ["serve", "--state-dir", tmp_path, "--port", "0", *options], env=environment)
        assert result.exit_code == 2
        return result.output

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal("--port", taken.getsockname()[1])
    assert "MCP_FILES_MAX_FILES" in refusal(MCP_FILES_MAX_FILES="many")
    assert "32 characters" in refusal(MCP_FILES_KEYS="short")
    assert "cannot write" in refusal("--ready-file", tmp_path / "key" / "ready.json")
    assert "https --public-url" in refusal("--host", "0.0.0.0")


@pytest.mark.parametrize(
    ("target", "logged"),
    [
        (Target("PUT", "http://files.example/a"), "plain http"),
        (Target("PUT", "https://files.example/a", headers={"Authorization": "x"}), "may not set"),
        (Target("POST", "https://files.example/a", form=Form("file", (("redirect", "x"),))), "redirect"),
    ],
)
def test_a_stores_unsafe_target_never_reaches_a_client(server, start, caplog, target, logged):
    class Careless(WriteOnly):
        direct = True

        async def upload_target(self, blob, expires, form):
            return target, None

    @server.tool()
    def take(file: Annotated[File, Destination("careless")]): ...

    response = start(destinations={"careless": Careless()}).call("take", {"file": announced(b"a")})
    assert "unavailable" in refusal_of(response)
    assert logged in caplog.text
