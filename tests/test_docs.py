"""The README and the manual: every command and program runs as written, and every relative link resolves.

A page runs in an empty folder, its blocks in order in one shell. A `python` block that begins with `# NAME.py` is
saved under that name, and any other is run. A `text` block straight after a command is lines of its output.
"""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "notes").glob("*.md"))]}
PORT = re.compile(r"(?:(?<=port[ =])|(?<=127\.0\.0\.1:))\d{4}\b")
RUN_ELSEWHERE = (
    "python3 -m venv .venv && ",  # by .ci/run
    "python -m tests.benchmarks",  # at a small size, by its own test
)

# What a page's examples must have printed, and the files that they must have left.
PRINTED = {
    "README.md": ["Saved todo.txt, 17 bytes", "Saved todo (1).txt, 17 bytes"],
    "client.md": ["Sending orders.csv, 9 bytes, to echo_file", "For the user: ['orders.csv']"],
}
LEFT = {
    "README.md": {"saved/todo.txt": b"Water the plants\n", "saved/todo (1).txt": b"Water the plants\n"},
    "client.md": {"copies/orders.csv": b"id,total\n", "inbox/orders.csv": b"id,total\n"},
    "server.md": {"exports/orders.csv": b"id,total\r\n1,30\r\n"},
}


def parse(text):
    return MarkdownIt().enable("table").parse(text)


def examples(text):
    """Each block to run, and the output that the page shows for it."""
    tokens = parse(text)
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.info in ("sh", "python") and not token.content.startswith(RUN_ELSEWHERE):
            yield token, following.content if following and following.info == "text" else ""


@contextmanager
def with_free_ports(text):
    """The ports stay bound but not listening: a server can take one, and nobody else is handed it."""
    with ExitStack() as stack:
        ports = {}
        for written in set(PORT.findall(text)):
            holder = stack.enter_context(socket.socket())
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
            ports[written] = str(holder.getsockname()[1])
        yield PORT.sub(lambda match: ports[match[0]], text)


def as_commands(block):
    if block.info == "sh":
        return block.content
    named = re.match(r"# (\w+\.py)\n", block.content)
    reader = f"cat > {named[1]}" if named else "python -"
    return f"{reader} <<'END_OF_BLOCK'\n{block.content}END_OF_BLOCK\n"


def run_shell(script, folder):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_STATE_HOME": str(folder / ".state"),
    }
    command = ["bash", "-eu", "-o", "pipefail", "-c", script]
    shell = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        return shell.wait()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


def run_page(text, folder):
    """Run the examples, compare what the page shows of their output, and return the lines that they printed."""
    with with_free_ports(text) as text:
        steps = {folder / f".line-{block.map[0] + 1}": (block, shown) for block, shown in examples(text)}
        script = "".join(f"{{\n{as_commands(block)}}} > {log.name} 2>&1\n" for log, (block, _) in steps.items())
        status = run_shell(script, folder)
    outputs = {log: log.read_text(encoding="utf-8") for log in steps if log.exists()}
    assert status == 0, "".join(f"\nThe block at {log.name[1:]}:\n{output}" for log, output in outputs.items())
    for log, (_, shown) in steps.items():
        remaining = iter(outputs[log].splitlines())
        for line in shown.splitlines():
            assert line in remaining, f"{line!r} is shown, but the block at {log.name[1:]} printed:\n{outputs[log]}"
    return "".join(outputs.values()).splitlines()


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sorted({name for name, page in PAGES.items() if any(examples(read(page)))} | {*LEFT}))
def test_a_pages_examples_run(name, tmp_path):
    printed = run_page(read(PAGES[name]), tmp_path)
    for line in PRINTED.get(name, []):
        assert line in printed
    for path, content in LEFT.get(name, {}).items():
        assert (tmp_path / path).read_bytes() == content


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```sh\necho first\nfalse\necho last\n```", "line-1:\nfirst"),
        ("```python\nraise SystemExit('broken')\n```", "broken"),
        ("```sh\necho 1\necho 2\n```\n\n```text\n2\n1\n```", "'1' is shown"),
    ],
)
def test_a_wrong_example_is_noticed(page, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint.replace("\n", r"\s+")):
        run_page(page, tmp_path)


@cache
def anchors(page):
    """As GitHub makes them from headings, and those written in HTML."""
    text = read(page)
    tokens = parse(text)
    headings = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    slugs = {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
    return slugs | set(re.findall(r'<a (?:id|name)="([^"]+)"', text))


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_relative_links_resolve(name):
    page = PAGES[name]
    inline = [child for token in parse(read(page)) for child in token.children or []]
    links = {urlsplit(token.attrs["href"]) for token in inline if token.type == "link_open"}
    for link in links:
        if not link.scheme:
            target = page.parent / unquote(link.path) if link.path else page
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in anchors(target), link.geturl()
