"""Each parser of a peer's input as a function of bytes, which raises only if the parser is at fault."""

import json
import re
from contextlib import suppress
from urllib.parse import urlsplit

from mcp_files.protocol import targets
from mcp_files.protocol.dialects import DATA_URI, DRAFTS, LINK, SEP, sep2631
from mcp_files.protocol.encoding import to_data_uri
from mcp_files.protocol.equality import fingerprint
from mcp_files.protocol.errors import Refusal, Violation
from mcp_files.protocol.files import Rule
from mcp_files.protocol.markers import fill, find_slots
from mcp_files.protocol.multipart import FormReader
from mcp_files.protocol.names import safe_name
from mcp_files.protocol.negotiation import looks_like_file
from mcp_files.protocol.retry import open_state
from mcp_files.protocol.tokens import Keyring, read_file_uri, read_grant

KEYS = Keyring([b"a secret that signed none of the inputs"])
VANTAGE = targets.Vantage("https://mcp.example/mcp")


def data_uris(data):
    with suppress(Refusal):
        file = DATA_URI.read_file("data:" + _text(data), Rule())
        assert DATA_URI.read_file(to_data_uri(file.info.mime_type, file.data), Rule()).data == file.data


def file_inputs(data):
    value = _json(data)
    fingerprint(value)
    for dialect in [*DRAFTS.values(), SEP, LINK]:
        with suppress(Refusal):
            Rule(accept=("text/*", ".pdf"), max_size=9).check(dialect.read_file(value, Rule()).info)


def upload_targets(data):
    value = _json(data)
    for draft in DRAFTS.values():
        request = {"method": "io.modelcontextprotocol/files/upload", "params": {"files": [value]}}
        members = {"uploads": [value], "inputRequests": {"uploads": request}, "requestState": "s"}
        for kind in ("upload_required", "input_required"):
            with suppress(Violation):
                for target in (draft.read_upload_request({"resultType": kind, **members}, ["a"]) or {}).values():
                    url = urlsplit(draft.resolve(target, VANTAGE))
                    assert (url.scheme, url.username) == ("https", None)
                    assert url.hostname == "mcp.example" or not (target.include or target.path)
    with suppress(Violation):
        targets.resolve(sep2631.read_descriptor(value, ["PUT", "POST"]), VANTAGE)


def results(data):
    result = _json(data)
    if not isinstance(result, dict):
        return
    for read in [sep2631.read_downloads, *(draft.read_downloads for draft in DRAFTS.values())]:
        with suppress(Violation):
            read(result)
    for draft in DRAFTS.values():
        with suppress(Refusal):
            draft.read_outcomes(result, ["a"])


def multipart(data):
    """The first line is the Content-Type. However the body is cut, the reader must come to the same end."""
    content_type, _, body = data.partition(b"\n")
    whole, bytewise = [body], [body[index : index + 1] for index in range(len(body))]
    assert _read_form(content_type, whole) == _read_form(content_type, bytewise)


def tokens(data):
    text = _text(data)
    for read in (
        lambda: read_grant(KEYS, "upload", text),
        lambda: read_file_uri(KEYS, text, "", 0),
        lambda: open_state(KEYS, "tool", text, 0),
    ):
        with suppress(Refusal):
            read()
            raise AssertionError("a forgery was accepted")


def names(data):
    name = safe_name(_text(data), "text/plain")
    assert 0 < len(name.encode()) <= 250
    assert not re.search(r'[\x00-\x1f\x7f/\\:*?"<>|]|^[-. ]|[. ]\Z', name), ascii(name)
    assert not re.fullmatch(r"(con|prn|aux|nul|com[1-9]|lpt[1-9])(\..*)?", name, re.IGNORECASE), ascii(name)


def markers(data):
    call = _json(data)
    if isinstance(call, dict) and all(isinstance(call.get(name), dict) for name in ("inputSchema", "arguments")):
        slots = find_slots(call["inputSchema"], call["arguments"], looks_like_file)
        refilled = fill(call["arguments"], slots, [slot.value for slot in slots])
        assert fingerprint(refilled) == fingerprint(call["arguments"])


PARSERS = [data_uris, file_inputs, upload_targets, results, multipart, tokens, names, markers]


def _text(data):
    """JSON can carry a lone surrogate, so let the fuzzer reach those too."""
    return data.decode(errors="surrogateescape")


def _json(data):
    with suppress(ValueError, RecursionError):
        return json.loads(data)
    return None


def _read_form(content_type, pieces):
    try:
        reader = FormReader(content_type.decode("latin-1"))
        content = b"".join(chunk for piece in pieces for chunk in reader.feed(piece))
        reader.finish()
    except Refusal:
        return None
    return reader.name, reader.mime_type, content
