"""Bodies as real HTTP clients send them, with names as real systems make them."""

import json
import subprocess

import httpx
import pytest
import requests

from tests.hosts.support import PDF, Link, curl, facts, http, program

FETCH = """
const [how, url, name] = process.argv.slice(1), chunks = [];
for await (const chunk of process.stdin) chunks.push(chunk);
const blob = new Blob(chunks), form = new FormData();
form.append("note", "dropped");
form.append("upload", blob, name);
const ways = {
    form: {method: "POST", body: form},
    put: {method: "PUT", body: blob},
    stream: {method: "PUT", body: blob.stream(), duplex: "half"},
};
const response = await fetch(`${url}?${new URLSearchParams({name})}`, ways[how]);
console.log(await response.text());
"""
# Past the size at which curl waits for 100 Continue, and full of what looks like a boundary.
CONTENT = (PDF + b"\r\n--\r\n--" + b"-" * 30) * 1100


def fetch(how, url, name):
    command = [program("node"), "--input-type=module", "-e", FETCH, how, url, name]
    return subprocess.run(command, input=CONTENT, capture_output=True, check=True).stdout


def curl_form(url, name, *options):
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    return curl("-F", f'file=@-;filename="{quoted}"', *options, url, input=CONTENT)


FORMS = {
    "curl": curl_form,
    "httpx": lambda url, name: httpx.post(url, files={"file": (name, CONTENT)}, verify=False).content,
    "requests": lambda url, name: requests.post(url, files={"document": (name, CONTENT)}, data={"a": "b"}).content,
    "fetch": lambda url, name: fetch("form", url, name),
}
OTHERS = {
    "curl, a chunked form": lambda url, name: curl_form(url, name, "-H", "Transfer-Encoding: chunked"),
    "curl, a chunked PUT": lambda url, name: curl("-T", "-", f"{url}?name={name}", input=CONTENT),
    "curl, data": lambda url, name: curl("-X", "PUT", "--data-binary", "@-", f"{url}?name={name}", input=CONTENT),
    "httpx, a PUT": lambda url, name: httpx.put(url, content=CONTENT, params={"name": name}, verify=False).content,
    "requests, chunks": lambda url, name: (
        requests.put(url, iter([CONTENT[:3], CONTENT[3:]]), params={"name": name}).text
    ),
    "fetch, a PUT": lambda url, name: fetch("put", url, name),
    "fetch, a stream": lambda url, name: fetch("stream", url, name),
}
NAMES = {
    "Re\u0301sume\u0301 年报 📎.PDF": "Résumé 年报 📎.PDF",
    "C:\\Users\\me\\Q3 report.pdf": "Q3 report.pdf",
    'say "a; name=b", it\'s 100%.pdf': "say _a; name=b_, it's 100%.pdf",
    "../" + "é" * 1000 + ".pdf": "é" * 118 + ".pdf",
}


@pytest.mark.parametrize("sent", NAMES, ids=["unicode", "windows", "punctuation", "long"])
@pytest.mark.parametrize("client", FORMS)
def test_a_form_keeps_its_name(server, client, sent):
    link = Link.ask(server)
    assert json.loads(FORMS[client](link.url, sent))["file"]["size"] == len(CONTENT)
    assert link.finish().structured_content == facts(CONTENT, NAMES[sent], "application/pdf")


@pytest.mark.parametrize("client", OTHERS)
def test_other_bodies(server, client):
    link = Link.ask(server)
    assert json.loads(OTHERS[client](link.url, "a.pdf"))["status"] == "completed"
    assert link.finish().structured_content == facts(CONTENT, "a.pdf", "application/pdf")


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        (b'name="file"', "file.pdf"),
        (b"name=file; filename=a.pdf", "a.pdf"),
        (b"name=\"upload\"; filename*=UTF-8''na%C3%AFve%20plan.pdf", "naïve plan.pdf"),
        (b"name=file; filename=\"=?utf-8?B?w6kucGRm?=\"; filename*=utf-8''%C3%A9.pdf", "é.pdf"),  # .NET
        (b'name="file"; filename="a; filename*=utf-8\'\'b.pdf"', "a; filename_=utf-8''b.pdf"),
        (b'name="file"; filename="\\\\server\\share\\a.pdf"', "a.pdf"),
        (b'name="file"; filename="caf\xe9.pdf"', "caf\ufffd.pdf"),
        (b'name="file"; filename="' + "\u202efdp.exe".encode() + b'"', "fdp.exe"),
    ],
)
def test_part_headers_of_other_clients(server, disposition, name):
    link = Link.ask(server, "take_pdf")
    body = b"--a b\r\ncontent-disposition: form-data; " + disposition + b"\r\n\r\n" + PDF + b"\r\n--a b--"
    http.post(link.url, content=body, headers={"Content-Type": 'Multipart/Form-Data; charset=utf-8; boundary="a b"'})
    assert link.finish().structured_content == facts(PDF, name, "application/pdf")


def test_an_empty_file_is_a_file(server, tmp_path):
    link, path = Link.ask(server), tmp_path / "empty.txt"
    path.touch()
    link.run_curl(path)
    assert link.finish().structured_content == facts(b"", "empty.txt", "text/plain")
