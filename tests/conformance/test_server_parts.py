"""The parts of `check server` that need no server: schemas, samples, addresses and redaction."""

import io
import json
import zipfile

import jsonschema
import puremagic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_files_conformance.http import Response
from mcp_files_conformance.judge import Proof, judge
from mcp_files_conformance.model import MERGED, Cases, Check, CouldNotTest, Outcome, Probe, Violation, control, dig
from mcp_files_conformance.registry import all_cases, is_selected
from mcp_files_conformance.server import targets
from mcp_files_conformance.server.checks.merged.uploads import reasons_to_reject
from mcp_files_conformance.server.proxy import DEFECTS, Defect, table
from mcp_files_conformance.server.samples import made_samples, sample_for
from mcp_files_conformance.server.setup import Setup
from mcp_files_conformance.server.subject import Server
from mcp_files_conformance.server.tools import FileArgument, Tool
from mcp_files_conformance.transcript import Message, Redactor, Traffic

FILE = {"type": "object", "x-mcp-file": {}, "required": ["id", "mimeType", "size"]}
VALUE = {"id": "a", "mimeType": "text/plain", "size": 1}


def tool_with(properties, required=None, **more):
    required = list(properties) if required is None else required
    return Tool(
        {"name": "t", "inputSchema": {"type": "object", "properties": properties, "required": required, **more}}
    )


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (FILE, VALUE),
        ({"$ref": "#/$defs/a~1file"}, VALUE),
        ({"allOf": [{"$ref": "#/$defs/a~1file"}], "description": "x"}, VALUE),
        ({"anyOf": [{"type": "null"}, FILE]}, VALUE),
        ({"type": "array", "items": FILE, "minItems": 2}, [VALUE, VALUE]),
        ({"oneOf": [{"type": "array", "items": {"$ref": "#/$defs/a~1file"}}]}, [VALUE]),
        ({"properties": {"n": {"type": "integer"}, "f": FILE}, "required": ["n", "f"]}, {"n": 1, "f": VALUE}),
        (
            {"type": "array", "items": {"properties": {"f": FILE, "b": {"type": "boolean"}}, "required": ["f", "b"]}},
            [{"f": VALUE, "b": True}],
        ),
    ],
)
def test_file_arguments_are_found_and_filled(argument, expected):
    tool = tool_with({"x": argument}, **{"$defs": {"a/file": FILE}})
    arguments = tool.arguments([(place, VALUE) for place in tool.places()])
    assert arguments == {"x": expected}
    jsonschema.validate(arguments, tool.schema)


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "minLength": 30},
        {"type": "string", "maxLength": 3},
        {"type": "string", "format": "uuid"},
        {"type": ["null", "integer"], "exclusiveMinimum": 7},
        {"type": "number", "minimum": 0, "maximum": 0},
        {"enum": ["b", "a"]},
        {"const": 5},
        {"type": "string", "pattern": "^F[0-9]$", "examples": ["F1"]},
        {"anyOf": [{"type": "null"}, {"type": "boolean"}]},
        {"type": "array", "minItems": 2, "items": {"type": "integer"}},
    ],
)
def test_other_arguments_get_values_that_their_schema_admits(schema):
    tool = tool_with({"x": schema})
    jsonschema.validate(tool.arguments(), tool.schema, format_checker=jsonschema.FormatChecker())


def test_a_pattern_takes_a_given_value():
    tool = tool_with({"code": {"type": "string", "pattern": "^[0-9]+$"}, "count": {"type": "integer"}, "any": {}})
    with pytest.raises(CouldNotTest, match="--arg code=VALUE"):
        tool.arguments()
    given = {"code": "007", "count": "7", "any": "not json", "elsewhere": "x"}
    assert tool.arguments(given=given) == {"code": "007", "count": 7, "any": "not json"}


def test_marked_parameters_are_mirrored_in_headers():
    tool = tool_with({"a": {"x-mcp-header": "A"}, "b": {"x-mcp-header": "B"}, "c": {"x-mcp-header": "C"}})
    assert tool.parameter_headers({"a": True, "b": "é"}) == [
        ("Mcp-Param-A", "true"),
        ("Mcp-Param-B", "=?base64?w6k=?="),
    ]


KEYWORDS = ["properties", "items", "anyOf", "allOf", "$ref", "required", "type", "x-mcp-file", "minItems", "default"]
SCHEMAS = st.recursive(
    st.sampled_from([None, True, -1, 3, 1e300, "#", "#/properties/items", "object", "array", "items"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=5),
    max_leaves=25,
)


@given(SCHEMAS, SCHEMAS)
def test_any_schema_gives_arguments(first, second):
    tool = tool_with({"items": first, "type": second})
    assert isinstance(tool.arguments([(place, VALUE) for place in tool.places(2)]), dict)


def test_a_schema_that_refers_to_itself_ends():
    tool = tool_with({name: {"$ref": "#"} for name in "abcdefghijklmnopqrstuvwxyz"} | {"file": FILE})
    assert ("file",) in [argument.location for argument in tool.files]
    assert tool.arguments([(FileArgument(("file",), FILE), VALUE)])["file"] == VALUE


@pytest.mark.parametrize("suffix", [".pdf", ".png", ".jpg", ".wav"])
def test_samples_carry_their_formats_signature(suffix):
    sample = sample_for(FileArgument(("f",), {"x-mcp-file": {"accept": [suffix.upper()]}}))
    assert sample.mime_type.partition("/")[2][:3] in puremagic.from_string(sample.data, mime=True)


def test_an_altered_sample_differs_but_is_still_valid():
    samples = {sample.mime_type: sample for sample in made_samples()}
    assert all(len(each.altered) == each.size and each.altered != each.data for each in samples.values())
    assert json.loads(samples["application/json"].altered)
    assert zipfile.ZipFile(io.BytesIO(samples["application/zip"].altered)).testzip() is None


def test_samples_fit_accept_and_max_size(tmp_path):
    assert sample_for(FileArgument((), {"x-mcp-file": {"accept": ["image/*"]}})).mime_type == "image/png"
    assert sample_for(FileArgument((), {"x-mcp-file": {"maxSize": 5}})).size == 5
    movie = FileArgument((), {"x-mcp-file": {"accept": ["video/mp4"]}})
    with pytest.raises(CouldNotTest, match="--sample"):
        sample_for(movie)
    (tmp_path / "a.mp4").write_bytes(b"movie")
    assert sample_for(movie, [tmp_path / "a.mp4"]).data == b"movie"
    with pytest.raises(CouldNotTest, match="--sample"):
        sample_for(FileArgument((), {"x-mcp-file": {"accept": [".pdf"], "maxSize": 5}}))


@pytest.fixture
def stub_resolver(monkeypatch):
    answers = {"mcp.test": ["10.0.0.1"], "alias.test": ["10.0.0.1"], "mixed.test": ["10.0.0.2", "93.184.216.34"]}

    async def resolve(host):
        return answers.get(host, [host])

    monkeypatch.setattr(targets, "resolve", resolve)


@pytest.mark.anyio
@pytest.mark.usefixtures("stub_resolver")
@pytest.mark.parametrize(
    ("url", "allow", "addresses"),
    [
        ("https://mcp.test:9000/x", [], ["10.0.0.1"]),
        ("https://alias.test/x", [], ["10.0.0.1"]),
        ("https://mixed.test/x", [], ["93.184.216.34"]),
        ("https://10.0.0.9/x", ["store.test", "10.0.0.0/24"], ["10.0.0.9"]),
        ("http://mixed.test/x", ["MIXED.test"], ["10.0.0.2", "93.184.216.34"]),
        ("http://mixed.test/x", [], None),
        ("https://10.0.0.9/x", [], None),
        ("https://127.0.0.1/x", [], None),
        ("https://169.254.169.254/x", [], None),
        ("https://[::ffff:10.0.0.9]/x", [], None),
        ("https://[64:ff9b::a00:9]/x", [], None),
        ("https://224.0.0.1/x", [], None),
    ],
)
async def test_which_addresses_a_target_may_name(url, allow, addresses):
    """Only the decision is made: nothing connects."""
    server = Server(Setup(url="https://mcp.test/mcp", allow=allow))
    if addresses:
        assert await targets.permitted_addresses(server, url) == addresses
    else:
        with pytest.raises(CouldNotTest, match="--allow"):
            await targets.permitted_addresses(server, url)


def target(address="https://mcp.test/mcp/?key=1", **members):
    server = Server(Setup(url=address, headers=[("Authorization", "Bearer t"), ("X-Key", "k")]))
    return targets.Target(server, {"fileId": "a", "credentials": "omit"} | members)


def test_a_path_goes_under_the_mcp_address():
    assert target(path="/up/1").url == "https://mcp.test/mcp/up/1?key=1"
    with pytest.raises(Violation):
        assert target(path="/../admin").url


def test_the_credential_goes_only_to_include_targets_on_the_servers_origin():
    assert target(path="/a").headers() == []
    assert target(path="/a", credentials="include").headers() == [("Authorization", "Bearer t")]
    for url in ("https://mcp.test:444/a", "http://mcp.test/a", "https://mcp.test:x/"):
        with pytest.raises(Violation):
            target(url=url, credentials="include").headers()


FORM = {"url": "https://a.test/", "method": "POST", "form": {"fields": [{"name": "k", "value": ""}], "fileField": "f"}}


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        (FORM | {"headers": {"X-Forwarded-For": "a", "X-Method-Override": "PUT"}}, None),
        ({"path": "/a", "url": None, "headers": {"Content-Type": "a/b"}}, None),
        ({"url": "https://a.test/", "headers": {"Sec-Token": "a"}}, "no target may list"),
        ({"url": "https://a.test/", "headers": {"X-HTTP-Method": "get, TRACE"}}, "no target may list"),
        ({"url": "https://a.test/", "headers": {"A": "a\r\nB: b"}}, "HTTP does not allow"),
        ({"path": "/a", "headers": {"X-Forwarded-For": "a"}}, "path or include"),
        (FORM | {"headers": {"content-type": "a/b"}}, "form target"),
        (FORM | {"form": FORM["form"] | {"fileField": "k"}}, "name of fileField"),
        ({"path": "/a", "address": "http://mcp.test/mcp"}, "not on loopback"),
    ],
)
def test_reasons_to_reject_a_target(members, reason):
    reasons = list(reasons_to_reject(target(**members), "UploadTarget"))
    assert [reason in each for each in reasons] == ([True] if reason else [])


def test_content_codings_that_cannot_be_undone():
    with pytest.raises(CouldNotTest):
        targets.decoded(Response(200, [("Content-Encoding", "br")], b"x"))
    with pytest.raises(Violation):
        targets.decoded(Response(200, [("Content-Encoding", "gzip")], b"xyz"))


def test_no_secret_survives_redaction():
    upload = {
        "url": "https://user:SECRET-0@store.test/SECRET-1?sig=SECRET-2",
        "headers": {"X-Sig": "SECRET-3", "Content-Type": "text/plain"},
        "form": {"fields": [{"name": "policy", "value": "SECRET-4"}]},
    }
    result = {"uploads": [upload], "requestState": "SECRET-5", "text": "SECRET-5, SECRET-6, data:a/b,SECRET-7 \ud800"}
    traffic = [
        Traffic(
            Message("POST https://mcp.test/mcp?SECRET-8", [("X-Key", "SECRET-9")], b'{"data": "SECRET-A"}'),
            Message("HTTP 200", [("Set-Cookie", "SECRET-B")], json.dumps(result).encode()),
        ),
        Traffic(Message("PUT https://store.test/SECRET-1", body=b"SECRET-C"), Message("HTTP 403", body=b"no SECRET-3")),
    ]
    shown = str(Redactor(traffic, ["SECRET-6"]).exchanges(traffic))
    assert "SECRET" not in shown
    assert all(kept in shown for kept in ("store.test", "text/plain", "policy", "X-Key", "no [redacted]", "(8 bytes)"))


def case_running(run, probe=False):
    naming = {"id": "x", "title": "", "dialect": MERGED, "role": "server", "run": run}
    if probe:
        return Probe(**naming, label="D1", readings={"a": ""}, variant="v")
    return Check(**naming, requirements=("merged.staging.one-write",), defect="d")


@pytest.mark.anyio
async def test_outcomes():
    async def violate(_):
        raise Violation("a", "b")

    async def violate_control(_):
        with control():
            await violate(_)

    async def return_unknown_reading(_):
        return "b"

    assert (await judge(case_running(violate), None)).outcome is Outcome.WARN
    assert (await judge(case_running(violate_control), None)).outcome is Outcome.COULD_NOT_TEST
    other = await judge(case_running(violate, probe=True), None)
    assert (other.outcome, other.reading) == (Outcome.OBSERVED, "other")
    assert not Proof(other.case, other, other).holds
    assert (await judge(case_running(return_unknown_reading, probe=True), None)).outcome is Outcome.HARNESS_ERROR


def test_every_server_case_has_a_title_and_a_defect_that_exists():
    cases = all_cases("server")
    assert [case.id for case in cases if not case.title or case.defect not in DEFECTS] == []


def test_names_are_taken_once():
    case = all_cases("server")[0]
    with pytest.raises(ValueError, match="two checks"):
        Cases(case.dialect, "server").check(defect="d")(case.run)
    with pytest.raises(ValueError, match="two defects"):
        table(Defect(case.defect, ""))


def test_only_selects_by_id_label_or_requirement():
    def selected(pattern):
        return {case.id.rpartition("/")[2] for case in all_cases("server") if is_selected(case, [pattern])}

    assert selected("D11") >= {"wrong-optional-digest"}
    assert selected("merged.staging.one-write") == {"target-takes-one-write"}
    assert selected("11-07/*/invented") == {"invented-state-is-refused"}


def test_dig_takes_any_json():
    assert [dig({"a": [1]}, "a", 0), dig({"a": "text"}, "a", 0), dig([1], "a"), dig({}, 0)] == [1, None, None, None]
