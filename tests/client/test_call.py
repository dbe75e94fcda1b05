"""`mcp-files call`."""

import filecmp
import json
import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from mcp_files.cli import main
from tests.client.scripted import DONE, Error, Reply, closed_port, file_input
from tests.serving import reference

DIALECTS = ["draft-2026-11-07", "sep-2631", "draft-2026-10-21"]
MIB = 1024**2


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("a.txt").write_text("abc")


def call(*words, **options):
    return CliRunner().invoke(main, ["call", *map(str, words)], catch_exceptions=False, **options)


def served_as(dialect):
    return ("--dialect", dialect) if dialect == "draft-2026-10-21" else ()


def pdf(side):
    """A whole document: one page that shows a square of grey noise."""
    pixels, drawing = random.Random(0).randbytes(side * side), b"200 0 0 200 0 0 cm /Noise Do"
    image = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8" % (side, side)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</XObject<</Noise 5 0 R>>>>>>",
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(drawing), drawing),
        b"<<%s/Length %d>>\nstream\n%s\nendstream" % (image, len(pixels), pixels),
    ]
    document, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(document)
        document += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return document + table + b"trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(document)


@pytest.mark.parametrize("tls", [True, False])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_pdf_and_an_empty_file_come_back_identical(serve, dialect, tls):
    served = serve(*["--tls"] * tls, *served_as(dialect))
    options = [*["--ca-file", served.ca_file] * tls, *["--dialect", dialect] * (dialect == "sep-2631")]
    for name, content in [("Q3 report.pdf", pdf(1500)), ("empty.txt", b"")]:
        Path(name).write_bytes(content)
        result = call(served.url, "echo_file", f"file=@{name}", *options)
        assert (result.exit_code, result.stderr) == (0, f"Saved {Path.cwd()}/mcp-downloads/{name}\n")
        assert Path("mcp-downloads", name).read_bytes() == content


def peak_in(status):
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def peak_of(pid):
    return peak_in(Path(f"/proc/{pid}/status").read_text())


def peak_of_call(*words):
    """The command reports its own peak, because the one that `wait` gives starts at its parent's."""
    program = """if True:
        import atexit, mcp_files.cli
        atexit.register(lambda: print(open("/proc/self/status").read()))
        mcp_files.cli.main()
    """
    return peak_in(subprocess.check_output([sys.executable, "-c", program, "call", *words], text=True))


# The 2 GiB cases exist only when asked for, since a skip fails in CI.
BIG = [(dialect, 2048 * MIB) for dialect in DIALECTS if os.environ.get("MCP_FILES_BIG_TESTS") == "1"]


@pytest.mark.parametrize(("dialect", "size"), [(DIALECTS[0], 96 * MIB), *BIG])
@pytest.mark.timeout(1200)
@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory as Linux reports it")
def test_a_large_file_comes_back_identical_and_neither_process_grows(tmp_path, dialect, size):
    block = random.Random(0).randbytes(MIB)
    with Path("large.bin").open("wb") as file:
        file.writelines(b"%08d" % number + block[8:] for number in range(size // MIB))
    with reference(tmp_path / "server", "--tls", *served_as(dialect)) as served:
        words = [served.url, "echo_file", "--ca-file", served.ca_file, "--dialect", dialect]
        client_before, server_before = peak_of_call(*words, "file=@a.txt"), peak_of(served.process.pid)
        growth = peak_of_call(*words, "file=@large.bin") - client_before, peak_of(served.process.pid) - server_before
    identical = filecmp.cmp("large.bin", "mcp-downloads/large.bin", shallow=False)
    for path in [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size >= size]:
        path.unlink()
    print(f"{dialect}: the client grew by {growth[0] / MIB:.1f} MiB, the server by {growth[1] / MIB:.1f} MiB")
    assert identical
    assert max(growth) <= 32 * MIB


def test_values_are_typed_by_the_schema(server):
    server.settings["maxInlineBytes"] = 100
    server.properties = {
        "text": {"type": "string"},
        "count": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "flag": {"type": "boolean"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "sizes": {"type": "array", "items": {"type": "number"}},
        "files": {"anyOf": [{"type": "array", "items": file_input()}, {"type": "null"}]},
        "piped": file_input(),
    }
    words = "text=@@12=3 count=12 flag=True tags=1 tags=2 sizes=[1.5] files=@~/a.txt piped=@- other={} word=NaN"
    assert call(server.url, "tool", *words.split(), input="de").stdout == "done\n"
    assert server.sent()[0]["arguments"] == {
        "text": "@12=3",
        "count": 12,
        "flag": True,
        "tags": ["1", "2"],
        "sizes": [1.5],
        "files": [{"id": "file-1", "name": "a.txt", "mimeType": "text/plain", "size": 3, "data": "YWJj"}],
        "piped": {"id": "file-2", "mimeType": "application/octet-stream", "size": 2, "data": "ZGU="},
        "other": {},
        "word": "NaN",
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("URL tool @a.txt", "as NAME=VALUE or NAME=@PATH"),
        ("URL tool file=@missing", "'missing' is no file"),
        ("URL tool file=@.", "is a directory"),
        ("URL tool file=a.txt", "write file=@PATH"),
        ("URL tool file=@a.txt file=@a.txt", "not an array"),
        ("URL tool count=many", "count must be integer"),
        ("server.example tool", "Begin the URL with"),
        ("'' tool --stdio", "whole command line"),
        ("./missing tool --stdio", "Could not connect"),
        ("CLOSED tool", "Could not connect"),
    ],
)
def test_what_cannot_be_run_exits_2_and_says_why(server, words, message):
    server.properties["count"] = {"type": "integer"}
    words = words.replace("URL", server.url).replace("CLOSED", f"http://127.0.0.1:{closed_port()}/mcp")
    result = call(*shlex.split(words))
    assert (result.exit_code, server.sent()) == (2, [])
    assert message in result.stderr


def test_an_untrusted_certificate_names_the_option(serve):
    result = call(serve("--tls").url, "echo_file", "file=@a.txt")
    assert (result.exit_code, "--ca-file" in result.stderr) == (2, True)


def test_a_missing_token_names_the_option(serve):
    served = serve("--principals", "1")
    result = call(served.url, "describe_file", "file=@a.txt")
    assert result.exit_code == 2
    assert "401" in result.stderr
    assert "--header" in result.stderr
    token = {"MCP_FILES_HEADERS": f"Authorization: Bearer {served.tokens[0]}"}
    assert call(served.url, "describe_file", "file=@a.txt", "--legacy", env=token).exit_code == 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"content": [{"type": "text", "text": "no\x1b[2J\tway"}], "isError": True}, "no\\x1b[2J\tway\n"),
        (Error(-32602, "bad\x07"), "Error: The call failed with error -32602: bad\\x07\n"),
    ],
)
def test_a_failed_call_exits_1_with_the_servers_words_as_text(server, answer, message):
    server.on_call(answer)
    result = call(server.url, "tool")
    assert (result.exit_code, result.stdout, result.stderr) == (1, "", message)


def test_a_failed_download_still_shows_the_result(server):
    server.offers(b"abc")
    server.replies = [Reply(404)]
    result = call(server.url, "tool")
    assert (result.exit_code, result.stdout) == (1, "done\n")
    assert "The download of out.txt failed: 127.0.0.1 answered 404" in result.stderr


def test_a_result_is_shown_as_json_on_request_or_when_it_has_no_text(server):
    server.offers(b"abc")
    shown = json.loads(call(server.url, "tool", "--json", "--save-to", "here").stdout)
    assert (shown["content"], shown["saved"]) == (DONE["content"], [f"{Path.cwd()}/here/out.txt"])
    server.on_call({"content": [], "structuredContent": {"a": 1}})
    assert json.loads(call(server.url, "tool").stdout) == {"a": 1}


def test_a_terminal_gets_a_bar_for_each_transfer(server):
    server.offers(b"abc", name="[red]\x1b.txt")
    server.answers["tools/call"].insert(0, server.upload_request(server.target()))
    shown = call(server.url, "tool", "file=@a.txt", env={"TTY_COMPATIBLE": "1", "COLUMNS": "120"}).stderr
    assert "a.txt to 127.0.0.1" in shown
    assert "[red]\\x1b.txt from 127.0.0.1" in shown


def test_a_form_is_answered_from_the_command_line_or_declined(serve):
    url = serve("--extra-fixtures").url
    assert json.loads(call(url, "ask_for_file", "--answer", "file=@a.txt").stdout)["size"] == 3
    declined = call(url, "ask_for_file")
    assert (declined.exit_code, "add --answer file=" in declined.stderr) == (1, True)


def test_a_server_on_stdio_is_started(tmp_path):
    command = shlex.join([sys.executable, "-m", "mcp_files", "serve", "--stdio", "--state-dir", str(tmp_path)])
    words = [sys.executable, "-m", "mcp_files", "call", command, "describe_file", "file=@a.txt", "--stdio"]
    assert json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["size"] == 3
