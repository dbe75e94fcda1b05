"""Every vector that needs no server, run against the reference. Each function shows a porter what to call."""

import json
import re
from types import SimpleNamespace

import pytest

from mcp_files.client import TransferPolicy
from mcp_files.client.arguments import Outgoing
from mcp_files.client.drafts import choose_inline
from mcp_files.client.errors import Failure
from mcp_files.protocol import media, targets
from mcp_files.protocol.addresses import Allowlist
from mcp_files.protocol.dialects import DATA_URI, DRAFTS, MERGED, SEP, earlier, merged
from mcp_files.protocol.encoding import from_base64, is_data_uri
from mcp_files.protocol.equality import fingerprint
from mcp_files.protocol.errors import Refusal, Violation
from mcp_files.protocol.files import FileInfo, Rule, digest_of
from mcp_files.protocol.markers import Slot, find_slots
from mcp_files.protocol.multipart import envelope
from mcp_files.protocol.names import safe_name
from mcp_files.protocol.negotiation import looks_like_file
from mcp_files.protocol.retry import open_state
from mcp_files.protocol.targets import Form, Target, Vantage
from mcp_files.protocol.tokens import Keyring, read_file_uri
from tests.protocol.vectors import TOPICS, cases

BOUNDARY = "0123456789abcdef" * 2
PART = re.compile(
    r'\r\nContent-Disposition: form-data; name="(?P<name>[^"]*)"'
    r'(?:; filename="(?P<filename>[^"]*)"\r\nContent-Type: (?P<contentType>[^\r\n]*))?\r\n\r\n(?P<body>.*)\r\n',
    re.DOTALL,
)


def judge_target(given):
    dialect, value, is_upload = DRAFTS[given["dialect"]], given["target"], given["direction"] == "upload"
    try:
        if dialect is MERGED:
            _, target = merged.read_upload_target(value) if is_upload else merged.read_download_target(value)
        else:
            target = earlier.read_target(value, "PUT" if is_upload else "GET")
        dialect.resolve(target, Vantage(given["mcpAddress"], given["canonicalUri"], Allowlist(given["allowlist"])))
    except Violation:
        return "reject"
    return "include" if target.include else "omit"


def resolve_path(given):
    return targets.resolve(Target("PUT", path=given["path"]), Vantage(given["mcpAddress"]))


def judge_address(given):
    vantage = Vantage(given["mcpAddress"], allow=Allowlist(given["allowlist"]))
    target = Target("PUT", path="/u") if given["target"] == "path" else Target("PUT", url="https://store.example/u")
    exempt = not targets.needs_address_check(target, vantage)
    return "connect" if exempt or vantage.allow.permits("store.example", given["address"]) else "refuse"


def encode_form(given):
    fields = tuple((field["name"], field["value"]) for field in given["form"]["fields"])
    around = envelope(Form(given["form"]["fileField"], fields), FileInfo(given["name"], given["mimeType"]), BOUNDARY)
    preamble, *parts, ending = (around.head.decode() + given["body"] + around.tail.decode()).split(f"--{BOUNDARY}")
    assert (preamble, ending, around.content_type) == ("", "--\r\n", f"multipart/form-data; boundary={BOUNDARY}")
    found = [PART.fullmatch(part).groupdict() for part in parts]
    return [{key: value for key, value in part.items() if value is not None} for part in found]


def form_filename(given):
    form = {"fields": [], "fileField": "file"}
    return encode_form({"form": form, "name": given["name"], "mimeType": "text/plain", "body": ""})[0]["filename"]


def save_name(given):
    return "kept" if safe_name(given["name"], media.UNKNOWN_TYPE) == given["name"] else "changed"


def check_digest(given):
    data = bytes.fromhex(given["hex"])
    try:
        FileInfo.from_wire({"digest": given["digest"]}).check_bytes(len(data), digest_of(data))
    except Refusal:
        return "refuse"
    return "match"


def decode_base64(given):
    return from_base64(given["data"]).hex()


def read_data_uri(given):
    file = (DATA_URI if is_data_uri(given["uri"]) else SEP).read_file(given["uri"], Rule())
    return {"type": media.essence(file.info.mime_type), "hex": file.data.hex()}


def match_accept(given):
    return media.matches(given["accept"] or (), given["mimeType"])


def find_files(given):
    return [list(slot.location) for slot in find_slots(given["inputSchema"], given["arguments"], looks_like_file)]


def compare_arguments(given):
    return fingerprint(json.loads(given["first"])) == fingerprint(json.loads(given["retry"]))


def read_declaration(given):
    support = DRAFTS.get(given["dialect"], SEP).declared(given["capabilities"])
    return [direction for direction in ("upload", "download") if support and getattr(support, direction)]


def choose_transfers(given):
    draft = DRAFTS[given["dialect"]]
    support = draft.advertised(given["capabilities"])
    if support is None:
        return None
    slot = Slot(("file",), None, draft.file_schema(Rule()))
    files = [Outgoing(slot, SimpleNamespace(size=size, info=FileInfo(size=size))) for size in given["sizes"]]
    try:
        inline = choose_inline(files, support, TransferPolicy().max_inline_bytes)
    except Failure:
        return None
    sent = [
        draft.write_file("a", file.source.info, bytes(file.source.size) if file in inline else None) for file in files
    ]
    return ["inline" if "data" in value else "upload" if value["size"] else "empty" for value in sent]


def use_token(given):
    keys = Keyring([bytes.fromhex(secret) for secret in given["secrets"]])
    match given["operation"]:
        case "sign":
            return keys.sign(given["purpose"], given["payload"])
        case "verify":
            return keys.verify(given["purpose"], given["text"])
        case "read-uri":
            return list(read_file_uri(keys, given["text"], given["owner"], given["now"]))
        case "open-state":
            return open_state(keys, given["purpose"], given["text"], given["now"]).id


FUNCTIONS = {
    "accept": match_accept,
    "addresses": judge_address,
    "base64": decode_base64,
    "data-uris": read_data_uri,
    "declarations": read_declaration,
    "digests": check_digest,
    "equality": compare_arguments,
    "form-filenames": form_filename,
    "markers": find_files,
    "multipart": encode_form,
    "paths": resolve_path,
    "saved-names": save_name,
    "targets": judge_target,
    "tokens": use_token,
    "transfer-choice": choose_transfers,
}
LIVE = {"errors", "retries"}  # in test_live_vectors.py


def run(topic, given):
    try:
        return FUNCTIONS[topic](given)
    except Refusal:
        return None


@pytest.mark.parametrize(
    ("topic", "given", "allowed"),
    [pytest.param(topic, *case.values, id=case.id) for topic in FUNCTIONS for case in cases(topic)],
)
def test_vector(topic, given, allowed):
    assert run(topic, given) in allowed


def test_every_file_is_run():
    assert set(TOPICS) == FUNCTIONS.keys() | LIVE
