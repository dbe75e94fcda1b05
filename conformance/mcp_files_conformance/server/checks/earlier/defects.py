"""The defects and variants that only the earlier draft needs. It borrows the rest from the merged draft."""

import base64
import json
import re
from dataclasses import replace
from urllib.parse import urlsplit

from ....model import Json, dig
from ....wire import EXTENSION, INVALID_PARAMS, MARKER, objects_in
from ...proxy import Defect, Hop, each, table, when
from ..merged.edits import (
    all_of,
    answer_with,
    ask_for_upload,
    earlier_transfers,
    fail_with,
    files,
    is_refused,
    is_retry,
    refuse,
    targets,
    upload_targets,
)


def _links(hop: Hop) -> list[Json]:
    return [block for block in hop.reply.content if dig(block, "_meta", EXTENSION)]


def _ask_for_uploads(hop: Hop) -> None:
    listed = [{"fileId": file["id"], "url": "https://files.invalid/", "credentials": "include"} for file in hop.files]
    request = {"method": f"{EXTENSION}/upload", "params": {"files": listed}}
    hop.give_result({"resultType": "input_required", "inputRequests": {"uploads": request}, "requestState": "made-up"})


def _double_targets(hop: Hop) -> None:
    hop.result["inputRequests"]["uploads"]["params"]["files"] *= 2


def _include_other_path(target: Json) -> None:
    target.update(credentials="include", url=urlsplit(target["url"])._replace(path="/other-application").geturl())


def _echo_targets(hop: Hop) -> None:
    if hop.issuer and "content" in hop.result:
        hop.result["content"].append({"type": "text", "text": f"Uploaded to {upload_targets(hop.issuer)}"})


def _forbid_put(hop: Hop) -> None:
    if hop.method == "OPTIONS" and hop.response:
        kept = [each for each in hop.response.headers if each[0].lower() != "access-control-allow-methods"]
        hop.response = replace(hop.response, headers=kept)


def _report_all_completed(hop: Hop) -> None:
    if hop.issuer:
        outcomes = [{"fileId": target["fileId"], "status": "completed"} for target in upload_targets(hop.issuer)]
        hop.params["inputResponses"] = {"uploads": {"resultType": "complete", "files": outcomes}}


def _run_again(hop: Hop) -> None:
    if is_retry(hop) and is_refused(hop):
        hop.give_success()
    elif "runs" in (status := hop.result.get("structuredContent", {})):
        retries = [other for other in hop.history if is_retry(other)]
        status["runs"] = sum(other.files[0]["id"] == hop.params["arguments"]["fileId"] for other in retries)


def _list_downloads_in_meta(hop: Hop) -> None:
    hop.result["_meta"] = {EXTENSION: {"downloads": [link.pop("_meta")[EXTENSION] for link in _links(hop)]}}


def _mark_the_union(schema: Json) -> None:
    match schema.get("anyOf"):
        case [{"type": "object"} as branch, {"type": "null"}] if MARKER in branch:
            schema[MARKER] = branch.pop(MARKER)


def _reports_a_failure(hop: Hop) -> bool:
    return any(each.get("status") == "failed" for each in objects_in(hop.params.get("inputResponses")))


def _has_long_base64(hop: Hop) -> bool:
    return any(re.fullmatch(r"[\w+/=]{1000,}", str(value)) for value in hop.params.get("arguments", {}).values())


def _make_state_readable(hop: Hop) -> None:
    hop.result["requestState"] += "." + base64.urlsafe_b64encode(json.dumps(upload_targets(hop)).encode()).decode()


# fmt: off
table(
    Defect("earlier-asks-anywhere", "looks for files in the parameters of every method",
           before=when(lambda hop: hop.files and hop.method != "tools/call", _ask_for_uploads)),
    Defect("earlier-includes-on-stdio", "issues include targets on stdio", after=when(files, _ask_for_uploads)),
    Defect("earlier-doubles-targets", "lists each file twice", after=when(upload_targets, _double_targets)),
    Defect("earlier-plain-http", "issues http targets",
           after=each(targets, lambda target: target.update(url=target["url"].replace("https:", "http:")))),
    Defect("earlier-includes-other-path", "asks for the credential outside its own path",
           after=each(targets, _include_other_path)),
    Defect("earlier-echoes-targets", "repeats the targets in its answer to the retry", after=_echo_targets),
    Defect("earlier-quotes-arguments", "repeats the arguments in a refusal",
           after=when(is_refused, lambda hop: hop.give_tool_error(json.dumps(hop.params["arguments"])))),
    Defect("earlier-preflight-without-put", "lets browsers in, but not PUT", after=_forbid_put),
    Defect("earlier-ignores-outcomes", "takes every retry to report success", before=_report_all_completed),
    Defect("earlier-refuses-missing-outcomes", "never asks a second time",
           after=when(all_of(is_retry, upload_targets), refuse)),
    Defect("earlier-replaces-targets-in-name-only", "issues a new URL for the same staged object",
           after=when(is_retry, each(upload_targets, lambda target: target.update(url=target["url"] + "#again")))),
    Defect("earlier-runs-again", "keeps no record of used states", after=_run_again),
    Defect("earlier-lists-downloads-in-meta", "lists downloads as the merged draft does",
           after=when(_links, _list_downloads_in_meta)),
    Defect("earlier-redirects-downloads", "gives a URL that redirects to the file",
           before=when(lambda hop: hop.is_download, answer_with(302))),
    Defect("earlier-signs-the-uri", "puts the signed URL in the link's uri",
           after=each(_links, lambda link: link.update(uri=link["_meta"][EXTENSION]["url"] + "?sig=1"))),

    Defect("earlier-own-result-type", "asks for uploads with upload_required",
           after=when(upload_targets, ask_for_upload)),
    Defect("earlier-marks-the-union", "puts the marker beside anyOf",
           after=each(lambda hop: objects_in(hop.result.get("tools")), _mark_the_union)),
    Defect("earlier-counts-all-base64", "counts any base64 argument as inline data",
           before=when(_has_long_base64, refuse)),
    Defect("earlier-invalid-params-on-retries", "refuses every bad retry with -32602",
           after=when(all_of(is_retry, is_refused, lambda hop: not _reports_a_failure(hop)),
                      fail_with(INVALID_PARAMS))),
    Defect("earlier-one-attempt", "uses a target up as soon as an upload begins",
           before=when(lambda hop: hop.is_upload and earlier_transfers(hop), answer_with(409))),
    Defect("earlier-signs-the-content-type", "refuses an upload of another Content-Type",
           before=when(lambda hop: "/x-" in str(hop.request.header("content-type")), answer_with(403))),
    Defect("earlier-takes-long-ids", "sets no limit to an id",
           before=when(lambda hop: any(len(file["id"]) > 128 for file in hop.files), Hop.give_success)),
    Defect("earlier-readable-state", "keeps the targets in a state that anyone can decode",
           after=when(upload_targets, _make_state_readable)),
    Defect("earlier-always-advertises", "advertises the extension with or without uploads",
           after=when(lambda hop: hop.method == "server/discover",
                      lambda hop: hop.result["capabilities"].update(extensions={EXTENSION: {}}))),
)
# fmt: on
