"""Inputs to start each parser's fuzzing from, most of them out of the vectors."""

import json

from tests.protocol.vectors import cases

EXTENSION = "io.modelcontextprotocol/files"
FORM = (
    b'multipart/form-data; boundary=b\n--b\r\nContent-Disposition: form-data; name="key"\r\n\r\nk\r\n'
    b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\nContent-Type: text/plain\r\n\r\n'
    b"a\r\n--bc\r\n--b--\r\n"
)


def _inputs(topic):
    return [case.values[0] for case in cases(topic)]


def _texts(texts):
    return [text.encode() for text in texts]


def _result(target):
    link = {"type": "resource_link", "uri": "x:1", "_meta": {EXTENSION: target}}
    return {
        "content": [link, {"type": "file", "file": {"uri": "mcp-file://s/1", "size": 3}}],
        "structuredContent": {"files": [{"uri": "mcp-file://s/2"}]},
        "uploads": {"resultType": "complete", "files": [{"fileId": "a", "status": "completed"}]},
        "_meta": {EXTENSION: {"downloads": [target]}},
    }


_DOWNLOADS = [given["target"] for given in _inputs("targets") if given["direction"] == "download"]
_EXTENDED = FORM.replace(b'filename="a.txt"', b"filename*0*=utf-8''a%20; filename*1=b")

SEEDS = {
    "data_uris": _texts(given["uri"][len("data:") :] for given in _inputs("data-uris")),
    "file_inputs": _texts(json.dumps(file) for given in _inputs("errors") for file in given["arguments"].values()),
    "upload_targets": _texts(json.dumps(given["target"]) for given in _inputs("targets")),
    "results": _texts(json.dumps(_result(target)) for target in _DOWNLOADS),
    "multipart": [FORM, _EXTENDED],
    "tokens": _texts(given["text"] for given in _inputs("tokens") if "text" in given),
    "names": _texts(given["name"] for given in _inputs("saved-names")),
    "markers": _texts(json.dumps(given) for given in _inputs("markers")),
}
