"""Legal behaviour other than the reference's, under which the merged draft's probes give another answer."""

import gzip
import json
from dataclasses import replace

from ....model import Json, dig
from ....wire import INVALID_PARAMS, MARKER, MISSING_CAPABILITY, base64url, objects_in
from ...proxy import Defect, Edit, Hop, each, table, when
from ...samples import UNKNOWN_TYPE
from ...subject import declaring
from .edits import (
    answer_with,
    ask_for_upload,
    change_digests,
    drop,
    earlier_transfers,
    fail_with,
    files,
    has_code,
    has_file,
    inline_files,
    is_first_call,
    is_refused,
    is_retry,
    is_second_write,
    marked_schemas,
    refuse,
    refused_upload,
    set_body,
    succeed,
    targets,
    upload_targets,
)

FILE_MEMBERS = {"id", "name", "mimeType", "size", "digest", "data"}


def send_with_200(hop: Hop) -> None:
    hop.response = hop.response and replace(hop.response, status=200)


def swap_true(hop: Hop) -> None:
    if dig(hop.settings, "upload") is True:
        swap_request_and(fail_with(MISSING_CAPABILITY))(hop)


def swap_request_and(refusal: Edit) -> Edit:
    """Refuse where the server asked for an upload, and ask where it refused."""
    return lambda hop: refusal(hop) if upload_targets(hop) else ask_for_upload(hop)


def hide_file_tools(hop: Hop) -> None:
    if hop.settings is None and "tools" in hop.result:
        hop.result["tools"] = [tool for tool in hop.result["tools"] if MARKER not in json.dumps(tool)]


def mark_by_reference(hop: Hop) -> None:
    for schema in (tool["inputSchema"] for tool in hop.result.get("tools", [])):
        for name, argument in schema.get("properties", {}).items():
            if MARKER in argument:
                schema.setdefault("$defs", {})[name] = argument
                schema["properties"][name] = {"$ref": f"#/$defs/{name}"}


def swap_content(hop: Hop) -> None:
    if hop.result.pop("content", None) is None:
        hop.result["content"] = []


def ask_for_no_uploads(hop: Hop) -> None:
    if is_first_call(hop) and hop.files == inline_files(hop) and dig(hop.settings, "upload") is not None:
        hop.give_result({"resultType": "upload_required", "uploads": [], "requestState": "nothing to upload"})
    elif hop.params.get("requestState") == "nothing to upload":
        del hop.params["requestState"]


def issue_http_url(target: Json) -> None:
    if "url" in target:
        target["url"] = target["url"].replace("https:", "http:", 1)


def restore_https(hop: Hop) -> None:
    if not hop.message and hop.history[0].request.url.startswith("https:"):
        hop.request = replace(hop.request, url=hop.request.url.replace("http:", "https:", 1))


def from_hex(value: str) -> str:
    return base64url(bytes.fromhex(value)) if len(value) == 64 else value


def normalize_base64(file: Json) -> None:
    data = file["data"].translate(str.maketrans("-_", "+/", "\r\n="))
    file["data"] = data + "=" * (-len(data) % 4)


def ignore_optional_digests(hop: Hop) -> None:
    listed = [tool for other in hop.history for tool in other.result.get("tools", [])]
    schemas = [found for tool in listed if tool["name"] == hop.params.get("name") for found in objects_in(tool)]
    if not any(MARKER in schema and "digest" in schema.get("required", ()) for schema in schemas):
        each(files, drop("digest"))(hop)


def take_as_text(file: Json) -> None:
    if file["mimeType"] == UNKNOWN_TYPE:
        file["mimeType"] = "text/plain"


def understate_size(file: Json) -> None:
    if "data" not in file:
        file["size"] = min(file["size"], 1000)


def swap_precedence(hop: Hop) -> None:
    if len({file["id"] for file in hop.files}) < len(hop.files) and dig(hop.settings, "upload") is None:
        missing = {"requiredCapabilities": declaring({"upload": {}})}
        if is_refused(hop):
            hop.give_error(MISSING_CAPABILITY, missing)
        else:
            refuse(hop)


def swap_names(hop: Hop) -> None:
    for name in (file["name"] for file in hop.files if "/" in file["name"] and hop.reply.succeeded):
        hop.give_success(name.rpartition("/")[2] if name in json.dumps(hop.result) else name)


def decode_gzip(hop: Hop) -> None:
    if hop.request.header("content-encoding") == "gzip":
        hop.set_header("Content-Encoding", None)
        set_body(hop, gzip.decompress(hop.request.body))


def answer_like_a_store(hop: Hop) -> None:
    if is_second_write(hop):
        hop.respond(412)
    elif refused_upload(hop):
        hop.respond(403)


def is_later_retry(hop: Hop) -> bool:
    return is_retry(hop) and any(
        other.params.get("requestState") == hop.params["requestState"] for other in hop.history
    )


def compress(hop: Hop) -> None:
    if hop.is_download and hop.response and hop.request.header("accept-encoding"):
        hop.respond(200, gzip.compress(hop.response.body), [("Content-Encoding", "gzip")])


# fmt: off
table(
    Defect("sends-errors-with-200", "sends -32021 with HTTP 200",
           after=when(has_code(MISSING_CAPABILITY), send_with_200)),
    Defect("binds-settings", "refuses a retry whose settings changed with -32602",
           before=when(lambda hop: hop.issuer and hop.issuer.settings != hop.settings, fail_with(INVALID_PARAMS))),
    Defect("swaps-meaning-of-true", "reads upload: true the other way", after=swap_true),
    Defect("refuses-unknown-revision", "takes no file under a revision that it does not know",
           before=when(lambda hop: dig(hop.settings, "revision"), refuse)),
    Defect("hides-file-tools", "lists file tools only for requests that declare the extension", after=hide_file_tools),
    Defect("marks-by-reference", "keeps its marked schemas in $defs", after=mark_by_reference),
    Defect("prefers-unmarked-branch", "takes a value with other members for the unmarked branch",
           before=when(has_file(lambda file: set(file) - FILE_MEMBERS), succeed)),
    Defect("describes-no-data", "leaves data out of its marked schemas",
           after=each(marked_schemas, lambda schema: schema["properties"].pop("data", None))),
    Defect("has-no-way-for-empty-files", "refuses even an empty file when it has no transfer mode",
           before=when(has_file(lambda file: not file["size"]), refuse)),
    Defect("swaps-content-of-upload-request", "does the opposite about content in an upload request",
           after=when(upload_targets, swap_content)),
    Defect("asks-for-no-uploads", "answers every first call with an upload request, even an empty one",
           before=ask_for_no_uploads),
    Defect("writes-local-time", "writes expiresAt without an offset",
           after=each(targets, lambda target: target.update(expiresAt=target["expiresAt"][:19]))),
    Defect("issues-http-urls", "issues http URLs on loopback",
           before=restore_https, after=each(targets, issue_http_url)),

    Defect("strips-digest-padding", "overlooks a digest's padding", before=change_digests(lambda v: v.rstrip("="))),
    Defect("reads-hex-digests", "understands digests in hex", before=change_digests(from_hex)),
    Defect("ignores-optional-digests", "verifies only digests that the schema requires",
           before=ignore_optional_digests),
    Defect("takes-any-base64", "takes URL-safe, unpadded and wrapped base64",
           before=each(inline_files, normalize_base64)),
    Defect("swaps-meaning-of-null-data", "reads data: null the other way",
           after=when(has_file(lambda file: file.get("data", "") is None), swap_request_and(refuse))),
    Defect("drops-empty-data", "reads an empty data string as absent",
           before=each(inline_files, lambda file: file["data"] or file.pop("data"))),
    Defect("sniffs-unknown-types", "judges an unknown type on its bytes", before=each(files, take_as_text)),
    Defect("matches-types-exactly", "compares media types as strings",
           before=when(has_file(lambda file: not file["mimeType"].islower()), refuse)),
    Defect("enforces-max-size-late", "leaves maxSize to the target", before=each(files, understate_size)),
    Defect("swaps-error-precedence", "checks ids and capabilities in the other order", after=swap_precedence),
    Defect("refuses-with-invalid-params", "answers a FileInput that fails its schema with -32602",
           before=when(has_file(lambda file: file["size"] < 0), fail_with(INVALID_PARAMS))),
    Defect("swaps-treatment-of-names", "does the opposite about folders in a name", after=swap_names),

    Defect("decodes-gzip", "undoes the content coding of an upload", before=decode_gzip),
    Defect("answers-like-an-object-store", "answers 412 to any second write and 403 to other faults",
           after=answer_like_a_store),
    Defect("deletes-bytes-after-a-retry", "deletes the staged bytes at the first retry",
           after=when(lambda hop: is_later_retry(hop) and hop.reply.succeeded, refuse)),
    Defect("refuses-old-answers", "refuses answers on the retry that follows an upload",
           before=when(lambda hop: "inputResponses" in hop.params and hop.issuer and upload_targets(hop.issuer),
                       fail_with(INVALID_PARAMS))),
    Defect("serves-downloads-once", "serves each download once",
           before=when(lambda hop: hop.is_download and earlier_transfers(hop), answer_with(410))),
    Defect("ignores-ranges", "serves the whole file to a range request",
           before=lambda hop: hop.set_header("Range", None)),
    Defect("compresses-downloads", "compresses downloads for a client that accepts it", after=compress),
    Defect("links-for-undeclared-clients", "gives a client without download a link in the text",
           after=when(lambda hop: "arguments" in hop.params and not hop.files and dig(hop.settings, "download") is None,
                      lambda hop: hop.give_success("The file is at https://files.invalid/orders.csv"))),
)
# fmt: on
