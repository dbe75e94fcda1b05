import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from mcp_files_conformance.model import EARLIER, LINK, MERGED, SEP
from mcp_files_conformance.spec import requirement
from mcp_files_conformance.spec.schemas import DECLARED, shapes, validate, validate_message
from mcp_files_conformance.wire import EXTENSION

DIGEST = {"algorithm": "sha-256", "value": "A" * 43}
UPLOAD = {"fileId": "a", "url": "https://store.example/u?sig=SECRET", "credentials": "omit"}
DOWNLOAD = {"mimeType": "text/csv", "size": 0, "path": "/files/x.y", "credentials": "include"}
FORM = {"fields": [{"name": "key", "value": ""}], "fileField": "file"}


def nested(path, value):
    return {path[0]: nested(path[1:], value)} if path else value


@pytest.mark.parametrize("dialect", [MERGED, EARLIER, SEP])
def test_schemas_are_valid_and_name_requirements_of_their_dialect(dialect):
    Draft202012Validator.check_schema({"$defs": shapes(dialect)})
    named = [shape["x-requirement"] for shape in shapes(dialect).values() if "x-requirement" in shape]
    assert {requirement(name).dialect for name in named} == {dialect}


@pytest.mark.parametrize(
    "edit",
    [
        {},
        {"path": None, "method": None, "form": None, "headers": None, "expiresAt": None, "surprise": None},
        {"url": None, "path": "/a/.b/~c"},
        {"url": "HTTPS://store.example"},
        {"url": "https://store.example/a@b"},
        {"url": "http://127.0.0.1:8000/u"},
        {"method": "POST", "form": FORM, "_meta": {"any": 1}},
    ],
)
def test_legal_upload_targets_pass(edit):
    assert validate(MERGED, "UploadTarget", UPLOAD | edit) == []


@pytest.mark.parametrize(
    ("edit", "sentence"),
    [
        ({"path": "/a"}, "the value should have exactly one of `url` and `path`"),
        ({"url": None}, "the value should have exactly one of `url` and `path`"),
        ({"url": "http://store.example/SECRET"}, "url should be an https URL without userinfo"),
        ({"url": "http://localhost.example/SECRET"}, "url should be an https URL without userinfo"),
        ({"url": "https://SECRET@store.example/"}, "url should be an https URL without userinfo"),
        ({"url": None, "path": "/SECRET/../b"}, "path should be a path of plain segments"),
        ({"surprise": "SECRET"}, "surprise is not a defined member"),
        ({"credentials": "SECRET"}, 'credentials does not meet {"enum": ["omit", "include"]}'),
        ({"headers": {"X-Key": ["SECRET"]}}, "headers.X-Key should be of type string or null"),
        ({"form": FORM}, "the value lacks `method`"),
        ({"form": FORM, "method": "PUT"}, 'method should be "POST"'),
        ({"form": FORM | {"fields": [{}]}, "method": "POST"}, "form.fields[0] lacks `name`, `value`"),
    ],
)
def test_a_mismatch_names_the_place_and_never_the_value(edit, sentence):
    assert [str(found) for found in validate(MERGED, "UploadTarget", UPLOAD | edit)] == [f"UploadTarget: {sentence}"]


def test_only_the_earlier_draft_requires_a_digest():
    file = {"id": "a", "mimeType": "text/plain", "size": 3.0}
    assert validate(MERGED, "FileInput", file) == validate(EARLIER, "FileInput", file | {"digest": DIGEST}) == []
    (mismatch,) = validate(EARLIER, "FileInput", file)
    assert (mismatch.problem, mismatch.requirement) == ("lacks `digest`", "earlier.arguments.file-input-shape")


def test_a_marked_schema_has_to_require_the_members():
    (mismatch,) = validate(MERGED, "MarkedSchema", {"x-mcp-file": {}, "required": ["id", "mimeType"]})
    assert mismatch.problem == 'should list "size"'


def tools(marker):
    return {"tools": [{"inputSchema": {"properties": {"x-mcp-file": 1, "f": {"anyOf": [{"x-mcp-file": marker}]}}}}]}


def upload_request(target):
    request = {"method": f"{EXTENSION}/upload", "params": {"files": [target]}}
    return {"resultType": "input_required", "requestState": "s", "inputRequests": {"uploads": request}}


def link(target):
    return {"type": "resource_link", "uri": "x:1", "name": "n", "_meta": {EXTENSION: target}}


# The dialect, the method, where the part goes in a message, a legal value and one with a single fault.
PARTS = [
    (MERGED, None, (*DECLARED, "extensions", EXTENSION), {"upload": True, "new": 1}, {"revision": 2}),
    (MERGED, None, ("result", "capabilities", "extensions", EXTENSION), {}, {"maxInlineBytes": "1"}),
    (MERGED, None, ("result",), tools({"maxSize": 1}), tools({"accept": "text/plain"})),
    (MERGED, None, ("result", "_meta", EXTENSION), {"downloads": [DOWNLOAD]}, {"downloads": [DOWNLOAD | {"size": -1}]}),
    (
        MERGED,
        None,
        ("result",),
        {"resultType": "upload_required", "uploads": [UPLOAD], "requestState": "s", "content": []},
        {"resultType": "upload_required", "uploads": [UPLOAD]},
    ),
    (MERGED, None, ("error",), {"code": -32021, "data": {"requiredCapabilities": {}}}, {"code": -32021}),
    (EARLIER, None, ("result",), upload_request(UPLOAD | {"new": 1}), upload_request(UPLOAD | {"fileId": 1})),
    (EARLIER, None, ("params", "inputResponses", "uploads"), {"files": []}, {"files": [{"fileId": "a"}]}),
    (EARLIER, None, ("result", "content"), [{"type": "text"}, link(UPLOAD)], [link({"credentials": "omit"})]),
    (SEP, None, (*DECLARED, "files"), {"upload": True}, {"upload": {}}),
    (SEP, None, ("params", "capabilities", "files"), {}, {"transports": "https"}),
    (SEP, "files/authorizeUpload", ("params",), {}, {"digest": DIGEST | {"value": "YQ=="}}),
    (SEP, "files/authorizeUpload", ("result",), {"file": {"uri": "x:1"}, "upload": UPLOAD}, {"upload": UPLOAD}),
    (SEP, "files/authorizeDownload", ("params",), {"uri": "x:1"}, {"uri": "/etc/motd"}),
    (
        SEP,
        None,
        ("result", "content"),
        [{"type": "text"}, {"type": "file", "file": {"uri": "x:1"}}],
        [{"type": "file"}],
    ),
    (SEP, None, ("result", "contents"), [{"text": ""}], [{"uri": "x:1", "content": {}}]),
]


@pytest.mark.parametrize(("dialect", "method", "path", "legal", "faulty"), PARTS)
def test_each_part_of_a_message_is_found(dialect, method, path, legal, faulty):
    assert validate_message(dialect, nested(path, legal), method) == []
    (mismatch,) = validate_message(dialect, nested(path, faulty), method)
    assert mismatch.path[: len(path)] == path
    assert validate_message(LINK, nested(path, faulty), method) == []


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just("SECRET"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*UPLOAD, "downloads", "content", "tools"]), inner),
    max_leaves=8,
)


@given(st.sampled_from(PARTS), JSON)
def test_any_json_is_judged_without_a_crash_or_a_leak(part, value):
    dialect, method, path, _, _ = part
    assert not any("SECRET" in str(found) for found in validate_message(dialect, nested(path, value), method))
