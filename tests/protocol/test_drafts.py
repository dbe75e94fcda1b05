"""The two drafts: what a server writes fits the wire schemas, and a client reads the same back."""

import pytest

from mcp_files.protocol import retry
from mcp_files.protocol.dialects import EARLIER, MERGED
from mcp_files.protocol.dialects.base import Download, Support, tool_error
from mcp_files.protocol.errors import Reason, Refusal, RpcError, Violation
from mcp_files.protocol.files import Argument, FileInfo, Rule, digest_of
from mcp_files.protocol.targets import Form, Target
from mcp_files_conformance.spec.schemas import validate, validate_message
from tests.protocol.strategies import refused

EXTENSION = "io.modelcontextprotocol/files"
INFO = FileInfo("a.txt", "text/plain", 3, digest_of(b"abc"))
URL = "https://store.example/s3cret"
PUT = Target("PUT", URL, headers={"X-Sig": "1"}, include=True)
RESULT = {"content": [{"type": "text", "text": "Done."}], "_meta": {"x.example/own": 1}}

both = pytest.mark.parametrize("draft", [MERGED, EARLIER], ids=lambda draft: draft.name)


def mismatches(draft, result):
    return validate_message(draft.name, {"jsonrpc": "2.0", "id": 1, "result": result}, method="tools/call")


def outcomes(*pairs):
    return {"uploads": {"resultType": "complete", "files": [{"fileId": id, "status": status} for id, status in pairs]}}


@both
@pytest.mark.parametrize("data", [b"abc", None])
def test_a_file_input_reads_as_it_was_written(draft, data):
    value = draft.write_file("a", INFO, data)
    assert validate(draft.name, "FileInput", value) == []
    file = draft.read_file(value | {"unknown": 1}, Rule())
    assert (file, file.pending) == (Argument(INFO, "a", data), data is None)


@both
@pytest.mark.parametrize(
    ("changes", "words"),
    [({"size": None}, "lacks size"), ({"id": ""}, "1 to 128"), ({"id": "a" * 129}, "1 to 128"), ({"data": 1}, "data")],
)
def test_a_malformed_file_input_is_refused_with_its_cause(draft, changes, words):
    draft.read_file(draft.write_file("a" * 128, INFO, None), Rule())
    with refused(Reason.INVALID_FILE, words):
        draft.read_file(draft.write_file("a", INFO, None) | changes, Rule())


@both
def test_a_path_is_no_file(draft):
    with refused(Reason.INVALID_FILE, "the host fills in"):
        draft.read_file("/tmp/a.txt", Rule())


@both
def test_a_file_of_no_bytes_waits_for_no_upload(draft):
    value = draft.write_file("a", FileInfo(size=0, digest=digest_of(b"")), None)
    assert draft.read_file(value, Rule()).data == b""


@pytest.mark.parametrize(("draft", "asked", "required"), [(MERGED, 0, 0), (MERGED, 1, 1), (EARLIER, 0, 1)])
def test_the_schema_requires_a_digest_where_the_draft_or_the_parameter_does(draft, asked, required):
    schema = draft.file_schema(Rule(("text/csv",), 9, needs_digest=bool(asked)))
    assert validate(draft.name, "MarkedSchema", schema) == []
    assert schema["required"].count("digest") == required


def test_a_server_without_uploads_advertises_only_the_merged_draft():
    assert MERGED.advertise(Support(max_inline=9)) == {"maxInlineBytes": 9}
    assert EARLIER.advertise(Support(max_inline=9)) is None


@both
@pytest.mark.parametrize("limit", [0, 9])
def test_an_advertisement_reads_as_it_was_written(draft, limit):
    support = draft.advertised({"extensions": {EXTENSION: draft.advertise(Support(upload=True, max_inline=limit))}})
    assert (support.upload, support.max_inline) == (True, limit)


@pytest.mark.parametrize(
    ("draft", "target"),
    [(EARLIER, PUT), (MERGED, PUT), (MERGED, Target("POST", path="/u", form=Form("f", (("k", "v"),)), expires=60))],
)
def test_an_upload_request_reads_as_it_was_written(draft, target):
    result = draft.request_uploads({"a": target, "b": PUT}) | {"requestState": "s"}
    assert mismatches(draft, result) == []
    assert draft.read_upload_request(result, ["b", "a"]) == {"a": target, "b": PUT}


@both
def test_an_upload_request_needs_a_state_and_names_only_waiting_files(draft):
    result = draft.request_uploads({"a": PUT})
    with pytest.raises(Violation, match="requestState"):
        draft.read_upload_request(result, ["a"])
    for waiting in ([], ["b"]):
        with pytest.raises(Violation, match="exactly once"):
            draft.read_upload_request(result | {"requestState": "s"}, waiting)


def test_only_the_earlier_draft_may_ask_for_some_files_at_a_time():
    earlier, merged = (draft.request_uploads({"a": PUT}) | {"requestState": "s"} for draft in (EARLIER, MERGED))
    assert EARLIER.read_upload_request(earlier, ["a", "b"]) == {"a": PUT}
    with pytest.raises(Violation, match="exactly once"):
        MERGED.read_upload_request(merged, ["a", "b"])


@both
def test_other_results_are_no_upload_request(draft):
    question = {"resultType": "input_required", "inputRequests": {"uploads": {"method": "elicitation/create"}}}
    assert [draft.read_upload_request(result, []) for result in (RESULT, question)] == [None, None]


@both
def test_a_retry_after_good_transfers_is_complete(draft):
    assert draft.read_outcomes(draft.report_outcomes({"a": True, "b": True}), ["a", "b"]) is True


def test_a_failed_transfer_is_reported_only_in_the_earlier_draft():
    assert MERGED.report_outcomes({"a": True, "b": False}) is None
    with refused(Reason.ABANDONED, "'b' failed"):
        EARLIER.read_outcomes(EARLIER.report_outcomes({"a": True, "b": False}), ["a", "b"])


@pytest.mark.parametrize("responses", [{}, outcomes(), outcomes(("a", "completed"))])
def test_a_missing_outcome_leaves_the_call_open(responses):
    assert EARLIER.read_outcomes(responses, ["a", "b"]) is False


@pytest.mark.parametrize(
    ("responses", "words"),
    [
        ({"uploads": {"files": [{"fileId": "a", "status": "completed"}]}}, "resultType"),
        ({"uploads": "completed"}, "malformed"),
        (outcomes(("a", "done")), "status"),
        (outcomes((["a"], "completed")), "fileId"),
        (outcomes(("z", "completed")), "unknown"),
        (outcomes(("a", "failed"), ("a", "completed")), "duplicate"),
    ],
)
def test_each_kind_of_bad_outcome_has_its_own_message(responses, words):
    with refused(Reason.INVALID_OUTCOME, words):
        EARLIER.read_outcomes(responses, ["a"])


@pytest.mark.parametrize(("draft", "uri"), [(MERGED, None), (EARLIER, "mcp-file://s/1")])
def test_a_download_reads_as_it_was_offered_and_can_be_stripped(draft, uri):
    download = Download(INFO, uri, Target("GET", URL))
    offered = draft.offer(RESULT, [download])
    assert mismatches(draft, offered) == []
    assert draft.read_downloads(offered) == [download]
    stripped = draft.strip_downloads(offered)
    assert URL not in str(stripped)
    assert (stripped["content"][0], stripped["_meta"]) == (RESULT["content"][0], RESULT["_meta"])
    assert (draft.read_downloads(RESULT), draft.strip_downloads(RESULT)) == ([], RESULT)


@pytest.mark.parametrize(("draft", "needed"), [(MERGED, {"upload": {}}), (EARLIER, {})])
def test_a_missing_declaration_is_spelled_out(draft, needed):
    details = draft.not_declared("upload", "the file has no data").details
    assert details == {"requiredCapabilities": {"extensions": {EXTENSION: needed}}}


@pytest.mark.parametrize(
    ("draft", "codes"),
    [
        (EARLIER, {"invalidRequestState": -32602}),
        (
            MERGED,
            {
                "capabilityNotDeclared": -32021,
                "invalidRequestState": -32602,
                "requestStateExpired": -32602,
                "requestStateConsumed": -32602,
                "toolChanged": -32602,
                "argumentsChanged": -32602,
            },
        ),
    ],
)
def test_these_refusals_are_protocol_errors_and_the_rest_tool_errors(draft, codes):
    found = {}
    for reason in Reason:
        try:
            draft.raise_if_protocol_error(Refusal(reason, "no"))
        except RpcError as error:
            found[error.data["reason"]] = error.code
    assert found == codes


def test_only_a_repeated_retry_is_not_told_that_the_tool_did_not_run():
    early, repeated = (
        tool_error(it, "It did not run.") for it in (Refusal(Reason.NOT_ARRIVED, "No"), retry.consumed())
    )
    assert (early["isError"], early["content"][0]["text"]) == (True, "No. It did not run.")
    assert "did not run" not in repeated["content"][0]["text"]
