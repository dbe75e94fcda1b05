import json

import pytest

from mcp_files_conformance.model import EARLIER, MERGED, SEP
from mcp_files_conformance.spec.lint import lint
from mcp_files_conformance.wire import EXTENSION

TARGET = {"fileId": "a", "url": "https://store.example/a", "credentials": "omit"}
FILE = {"uri": "x-file:1"}
DESCRIPTOR = {"transport": "https", "method": "GET", "url": "https://store.example/a"}


def fenced(source):
    return f"# Title\n\n```json\n{source}\n```\n\n```text\nnot an example\n```\n"


@pytest.mark.parametrize(
    ("dialect", "shape", "example"),
    [
        (MERGED, "ClientSettings", {"extensions": {EXTENSION: {}}}),
        (MERGED, "ServerSettings", {"capabilities": {"extensions": {EXTENSION: {}}}}),
        (MERGED, "MarkedSchema", {"properties": {"f": {"type": "object", "x-mcp-file": {}}}}),
        (MERGED, "FileInput", {"arguments": {"fileId": "theirs", "f": {"id": "a", "mimeType": "a/b", "size": 1}}}),
        (MERGED, "UploadTarget", TARGET),
        (MERGED, "DownloadTarget", {"path": "/a", "mimeType": "a/b", "size": 1, "credentials": "omit"}),
        (MERGED, "UploadRequiredResult", {"resultType": "upload_required", "uploads": [TARGET], "requestState": "s"}),
        (MERGED, "ResultFilesMeta", {"_meta": {EXTENSION: {"downloads": []}}}),
        (EARLIER, "UploadOutcomes", {"inputResponses": {"uploads": {"files": []}}}),
        (
            EARLIER,
            "UploadRequiredResult",
            {
                "resultType": "input_required",
                "requestState": "s",
                "inputRequests": {"uploads": {"method": f"{EXTENSION}/upload", "params": {"files": [TARGET]}}},
            },
        ),
        (EARLIER, "DownloadLink", {"type": "resource_link", "uri": "x:1", "name": "n", "_meta": {EXTENSION: TARGET}}),
        (SEP, "FileInputValue", "data:,a"),
        (SEP, "FilesCapability", {"capabilities": {"files": {"upload": True}}}),
        (SEP, "AuthorizeUploadParams", {"method": "files/authorizeUpload", "params": {"size": 1}}),
        (SEP, "AuthorizeUploadResult", {"result": {"file": FILE, "upload": DESCRIPTOR}}),
        (SEP, "AuthorizeDownloadResult", {"file": FILE, "download": DESCRIPTOR}),
        (SEP, "FileContent", {"type": "file", "file": FILE}),
        (SEP, "FileResourceContents", {"uri": "x-resource:1", "content": FILE}),
        (SEP, "FileValue", FILE),
        (SEP, "FileTransferDescriptor", DESCRIPTOR),
    ],
)
def test_a_fragment_is_recognised_by_its_members(dialect, shape, example):
    (found,) = lint(fenced(json.dumps(example)), dialect)
    assert (found.line, found.shapes, found.problems) == (4, (shape,), ())


@pytest.mark.parametrize("indent", [2, "\t"])
def test_a_problem_has_the_line_of_the_value(indent):
    result = {"resultType": "upload_required", "uploads": [TARGET | {"credentials": "all"}]}
    (found,) = lint(fenced(json.dumps({"result": result}, indent=indent)), MERGED)
    assert [line for line, _ in found.problems] == [5, 11]
    assert "result.uploads[0].credentials" in found.problems[1][1]


@pytest.mark.parametrize("key", [r"\ud83d\ude00", "k" * 2000])
def test_json_that_yaml_reads_differently_falls_back_on_the_first_line(key):
    (found,) = lint(fenced(f'{{\n"{key}": {{"fileId": "a", "path": "/a"}}}}'), MERGED)
    assert found.problems[0][0] == 4


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [('{\n"a": 1\n"b": 2}', 6, "not JSON"), ("[" * 100_000, 4, "too deeply")],
    ids=["comma", "deep"],
)
def test_what_is_not_json_is_a_problem(source, line, words):
    (found,) = lint(fenced(source), MERGED)
    assert found.problems[0][0] == line
    assert words in found.problems[0][1]
