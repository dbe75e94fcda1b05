"""The defects that turn the merged draft's checks red."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime

from ....http import header
from ....model import Json, dig
from ....wire import EXTENSION, INTERNAL_ERROR, INVALID_PARAMS, MARKER, MISSING_CAPABILITY, digest_of
from ...proxy import Defect, Hop, each, table, when
from .edits import (
    advertised,
    all_of,
    answer_with,
    ask_for_upload,
    bytes_of,
    declarations,
    declare,
    download_targets,
    drop,
    fail_with,
    files,
    forgive,
    has_code,
    has_file,
    inline_files,
    is_first_call,
    is_refused,
    is_retry,
    is_second_write,
    marked_schemas,
    put,
    refuse,
    refused_upload,
    succeed,
    targets,
    upload_targets,
)
from .uploads import TASKS

REWRITTEN = 202


def is_over_limit_as_text(hop: Hop) -> bool:
    limits = (dig(advertised(other), 0, EXTENSION, "maxInlineBytes") for other in hop.history)
    return any(limit and len(file["data"]) > limit for limit in limits for file in inline_files(hop))


def keep_only_file_tools(hop: Hop) -> None:
    if hop.settings is None and "tools" in hop.result:
        hop.result["tools"] = [tool for tool in hop.result["tools"] if MARKER in json.dumps(tool)]


def correct_digest(file: Json) -> None:
    if "digest" in file and ("data" in file or not file["size"]):
        file["digest"] = digest_of(bytes_of(file))


def make_uploadable(file: Json) -> None:
    file.pop("data", None)
    file["size"] = file["size"] or 1


def number_files(hop: Hop) -> None:
    for number, file in enumerate(hop.files):
        if number and file["id"] == hop.files[0]["id"]:
            file["id"] += f"-{number}"


def repeat_first_answer(hop: Hop) -> None:
    for other in hop.history:
        if is_first_call(hop) and upload_targets(other) and other.params["arguments"] == hop.params["arguments"]:
            hop.give_result(other.result)


def repair_state(hop: Hop) -> None:
    """Take the state for the issued one that is most like it."""
    issued = [state for other in hop.history if (state := other.result.get("requestState"))]
    sent = hop.params["requestState"]
    hop.params["requestState"] = max(issued, key=lambda state: sum(map(str.__eq__, state, sent)))


def restore_call(hop: Hop) -> None:
    if issuer := hop.issuer:
        hop.params.update(name=issuer.params["name"], arguments=issuer.params["arguments"])


def restore_principal(hop: Hop) -> None:
    if issuer := hop.issuer:
        hop.set_header("Authorization", issuer.request.header("authorization"))


def use_owners_credential(hop: Hop) -> None:
    if not hop.message:
        hop.set_header("Authorization", header(hop.history[0].request.headers, "authorization"))


def differs_as_text(hop: Hop) -> bool:
    return bool(hop.issuer and json.dumps(hop.issuer.params["arguments"]) != json.dumps(hop.params["arguments"]))


def has_known_digest(hop: Hop) -> bool:
    known = [file.get("digest") for other in hop.history if other.reply.succeeded for file in other.files]
    return any("digest" in file and file["digest"] in known for file in hop.files)


def is_replay(hop: Hop) -> bool:
    return "requestState" in hop.params and hop.reply.code == INVALID_PARAMS


def is_past_deadline(hop: Hop) -> bool:
    issued = upload_targets(hop.issuer) if hop.issuer else []
    return any(datetime.fromisoformat(target["expiresAt"]) < datetime.now(UTC) for target in issued)


def quote_request(hop: Hop) -> None:
    if hop.reply.error:
        hop.reply.error["message"] = f"Cannot serve {json.dumps(hop.params)}"


def stay_writable(hop: Hop) -> None:
    """Take a second write, and from then on serve and report the bytes written last."""
    rewrites = [other.request.body for other in hop.history if other.status == REWRITTEN]
    if is_second_write(hop):
        hop.respond(REWRITTEN)
    for body in rewrites:
        if hop.is_download and hop.response and hop.response.body[:-1] == body[:-1]:
            hop.respond(200, body)
        elif hop.reply.succeeded and is_retry(hop):
            hop.result["content"].append({"type": "text", "text": digest_of(body)["value"]})


def ask_again(hop: Hop) -> None:
    """After the upload, repeat the question that came before it."""
    asked = hop.issuer and upload_targets(hop.issuer) and hop.issuer.issuer
    if asked:
        hop.give_result(asked.result)


def move_to_other_origin(target: Json) -> None:
    target.pop("path", None)
    target["url"] = "https://other-application.invalid/inbox"


def copy_targets(hop: Hop) -> None:
    for target in targets(hop):
        hop.result.setdefault("content", []).append({"type": "text", "text": f"Use {json.dumps(target)}"})


def misplace_downloads(hop: Hop) -> None:
    hop.result["downloads"] = hop.result["_meta"].pop(EXTENSION)["downloads"]


def corrupt_download(hop: Hop) -> None:
    if hop.is_download and hop.response:
        hop.response = replace(hop.response, body=hop.response.body + b"!")


# fmt: off
table(
    # Capabilities and schemas
    Defect("hides-extension", "leaves the extension out of server/discover",
           after=each(advertised, drop(EXTENSION))),
    Defect("ignores-revision", "serves a revision that it does not know",
           before=each(declarations, drop("revision"))),
    Defect("refuses-unknown-settings", "refuses a declaration with a member that it does not know",
           before=when(lambda hop: set(hop.settings or ()) - {"upload", "download"}, fail_with(INVALID_PARAMS))),
    Defect("demands-declaration", "refuses any file from a request that declares nothing",
           before=when(lambda hop: hop.files and hop.settings is None, fail_with(MISSING_CAPABILITY))),
    Defect("assumes-upload", "takes every client for one that can upload", before=declare("upload")),
    Defect("assumes-download", "takes every client for one that can download", before=declare("download")),
    Defect("names-no-capability", "sends -32021 without saying what is missing",
           after=when(has_code(MISSING_CAPABILITY), fail_with(MISSING_CAPABILITY))),
    Defect("lists-no-variants", "shows file tools, and nothing else, to every client", after=keep_only_file_tools),
    Defect("spells-accept-as-text", "gives accept as one string",
           after=each(marked_schemas, lambda schema: schema[MARKER].update(accept="text/plain"))),
    Defect("requires-no-members", "marks schemas that require nothing", after=each(marked_schemas, drop("required"))),
    Defect("trips-over-marker", "validates in a strict mode that does not know the marker",
           before=when(files, fail_with(INTERNAL_ERROR))),

    # Inline and empty files, and metadata
    Defect("limits-encoded-size", "applies maxInlineBytes to the base64 text",
           before=when(is_over_limit_as_text, refuse)),
    Defect("takes-any-inline-size", "does not enforce maxInlineBytes", after=forgive(inline_files)),
    Defect("runs-on-any-inline-data", "takes inline data without advertising it", after=forgive(inline_files)),
    Defect("asks-for-upload-it-lacks", "issues targets without advertising upload",
           after=when(is_refused, ask_for_upload)),
    Defect("decodes-leniently", "skips characters that are not base64",
           before=each(inline_files, lambda file: file.update(data=re.sub(r"[^\w+/=]", "", file["data"])))),
    Defect("trusts-inline-size", "does not compare inline data with size",
           before=each(inline_files, lambda file: file.update(size=len(bytes_of(file))))),
    Defect("trusts-inline-digest", "verifies no digest of an inline or empty file", before=each(files, correct_digest)),
    Defect("refuses-empty-files", "takes size 0 for a missing size",
           before=when(has_file(lambda file: not file["size"]), fail_with(INVALID_PARAMS))),
    Defect("refuses-empty-data", "refuses an empty data string",
           before=when(has_file(lambda file: file.get("data") == ""), refuse)),
    Defect("targets-every-file", "issues targets for inline and empty files too", before=each(files, make_uploadable)),
    Defect("takes-duplicate-ids", "does not mind two files with one id", before=number_files),
    Defect("skips-metadata-checks", "issues targets without a look at accept or maxSize",
           after=when(all_of(is_first_call, is_refused), ask_for_upload)),
    Defect("trusts-declared-type", "judges a file's type by its metadata alone",
           after=forgive(has_file(lambda file: file["mimeType"] == "text/plain"))),

    # The upload request and targets
    Defect("omits-request-state", "sends an upload request without a state",
           after=when(upload_targets, lambda hop: hop.result.pop("requestState"))),
    Defect("lists-forbidden-header", "lists Host among a target's headers",
           after=each(targets, put(headers={"Host": "storage.invalid"}))),
    Defect("adds-undefined-member", "adds a member of its own to each target", after=each(targets, put(region="eu"))),
    Defect("asks-for-upload-anywhere", "looks for files in the parameters of every method",
           before=when(lambda hop: hop.files and hop.method != "tools/call", ask_for_upload)),
    Defect("drops-last-target", "leaves the last of several files without a target",
           after=when(lambda hop: len(upload_targets(hop)) > 1, lambda hop: hop.result["uploads"].pop())),
    Defect("asks-for-upload-again", "answers an early retry with new targets",
           after=when(all_of(is_retry, is_refused), ask_for_upload)),
    Defect("reuses-targets", "derives the state and the targets from the arguments alone", before=repeat_first_answer),
    Defect("starts-task-first", "creates a task for any client that takes tasks",
           before=when(lambda hop: dig(hop.capabilities, "extensions", TASKS) is not None,
                       lambda hop: hop.give_result({"resultType": "task", "taskId": "1", "status": "working"}))),
    Defect("includes-other-origin", "sends the client's credential to another application",
           after=each(targets, move_to_other_origin)),
    Defect("takes-any-credential", "does not look at who uses an include target", before=use_owners_credential),
    Defect("redirects-after-form", "answers a form upload with a redirect",
           after=when(lambda hop: hop.is_upload, answer_with(303))),
    Defect("issues-path-on-stdio", "issues path targets on stdio", after=when(is_first_call, ask_for_upload)),

    # The retry
    Defect("loses-uploads", "never finds the uploaded bytes", before=when(is_retry, refuse)),
    Defect("repairs-state", "does not protect its state against changes", before=when(is_retry, repair_state)),
    Defect("drops-unknown-state", "starts a new call when it does not know the state",
           before=when(lambda hop: not hop.issuer, lambda hop: hop.params.pop("requestState", None))),
    Defect("ignores-changed-call", "runs the first call, whatever the retry says", before=restore_call),
    Defect("ignores-principal", "does not bind the principal to its state", before=restore_principal),
    Defect("compares-argument-text", "compares arguments as serialized text",
           before=when(differs_as_text, fail_with(INVALID_PARAMS))),
    Defect("looks-for-bytes-first", "reports missing bytes ahead of a bad state", after=when(is_replay, refuse)),
    Defect("runs-without-bytes", "takes the retry as proof of the upload", after=forgive(is_retry)),
    Defect("skips-upload-of-known-digest", "runs at once on a digest that it has seen before",
           before=when(all_of(is_first_call, has_known_digest), succeed)),
    Defect("runs-again", "keeps no record of used states", after=when(is_replay, succeed)),
    Defect("quotes-request-in-errors", "repeats the whole request in its errors", after=quote_request),
    Defect("forgets-answers", "drops earlier answers from its state", before=ask_again),
    Defect("forgets-upload", "drops the upload from the state of a later question",
           before=when(lambda hop: hop.issuer and hop.issuer.issuer and upload_targets(hop.issuer.issuer),
                       ask_for_upload)),

    # Transfers, staging and expiry
    Defect("checks-size-only-on-retry", "has targets that take a body of any size",
           after=when(lambda hop: refused_upload(hop) and hop.status in (400, 413), answer_with(200))),
    Defect("trusts-uploaded-size", "never measures an upload", after=forgive(is_retry)),
    Defect("trusts-uploaded-digest", "never hashes an upload", after=forgive(is_retry)),
    Defect("stays-writable", "works on the very object that its target writes to", after=stay_writable),
    Defect("never-expires-state", "takes a state of any age",
           after=when(lambda hop: is_replay(hop) or (is_retry(hop) and is_refused(hop)), succeed)),
    Defect("never-expires-targets", "takes an upload of any age", after=when(refused_upload, answer_with(200))),
    Defect("expires-state-with-target", "ends the state at the target's expiresAt",
           after=when(all_of(is_retry, is_refused), fail_with(INVALID_PARAMS))),
    Defect("drops-staged-bytes-early", "deletes staged bytes at the target's expiresAt",
           before=when(is_past_deadline, refuse)),

    # Downloads
    Defect("misplaces-downloads", "lists downloads beside content", after=when(download_targets, misplace_downloads)),
    Defect("says-nothing-of-downloads", "returns downloads with empty content",
           after=when(download_targets, lambda hop: hop.result.update(content=[]))),
    Defect("lists-download-too-early", "lists a file that it has yet to write",
           before=when(lambda hop: hop.is_download, answer_with(404))),
    Defect("serves-other-bytes", "serves a byte more than it listed", after=corrupt_download),
    Defect("copies-target-into-content", "shows the model its targets", after=copy_targets),
)
# fmt: on
