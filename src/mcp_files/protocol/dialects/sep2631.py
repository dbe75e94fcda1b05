"""SEP-2631: a file is a URI string, either `data:` or one that `files/authorizeUpload` issued."""

from collections.abc import Iterable, Sequence
from types import MappingProxyType
from typing import Any

from mcp_files.protocol import media
from mcp_files.protocol.dialects.base import Dialect, Download, Support, blocks_of, member, with_content
from mcp_files.protocol.dialects.draft import read_offered_file
from mcp_files.protocol.encoding import from_data_uri, is_data_uri
from mcp_files.protocol.errors import INVALID_PARAMS, JSON, Reason, Refusal
from mcp_files.protocol.files import Argument, FileInfo, Rule, present
from mcp_files.protocol.markers import MARKER
from mcp_files.protocol.targets import Form, Target, check, read_members, read_strings, read_time, require, write_time

AUTHORIZE_UPLOAD = "files/authorizeUpload"
AUTHORIZE_DOWNLOAD = "files/authorizeDownload"
SCHEME = "mcp-file:"

FILE_VALUE_SCHEMA: JSON = {
    "type": "object",
    "properties": {
        "uri": {"type": "string"},
        "name": {"type": "string"},
        "mimeType": {"type": "string"},
        "size": {"type": "integer"},
        "digest": {"type": "object"},
    },
    "required": ["uri"],
}


class Sep2631(Dialect):
    """A bad file URI is a JSON-RPC error. A bad `data:` URI is a tool error, as SEP-2356 has it: see `DataUri`."""

    name = "sep-2631"
    declaration = {"upload": True, "download": True, "transports": ["https"]}  # noqa: RUF012
    error_codes = MappingProxyType(
        dict.fromkeys(
            [
                Reason.INVALID_FILE,
                Reason.UNKNOWN,
                Reason.EXPIRED,
                Reason.NOT_ARRIVED,
                Reason.TOO_LARGE,
                Reason.TYPE_NOT_ACCEPTED,
                Reason.SIZE_MISMATCH,
                Reason.DIGEST_MISMATCH,
            ],
            INVALID_PARAMS,
        )
    )

    def declared(self, capabilities: JSON) -> Support | None:
        files = capabilities.get("files")
        if not isinstance(files, dict):
            return None
        transports = files.get("transports")
        usable = not isinstance(transports, list) or "https" in transports
        return Support(upload=usable and files.get("upload") is True, download=usable and files.get("download") is True)

    def file_schema(self, rule: Rule) -> JSON:
        modes = None if rule.transfer_modes is None else list(rule.transfer_modes)
        return {"type": "string", "format": "uri", MARKER: present({**rule.to_wire(), "transferModes": modes})}

    def read_file(self, value: Any, rule: Rule) -> Argument:
        if not (isinstance(value, str) and value.startswith(SCHEME)):
            message = f"a file is a data: URI or a file URI from {AUTHORIZE_UPLOAD}; paths and URLs are never opened"
            raise Refusal(Reason.INVALID_FILE, message)
        return Argument(FileInfo(), uri=value)

    def offer(self, result: JSON, downloads: Sequence[Download]) -> JSON:
        return with_content(result, [{"type": "file", "file": file_value(item.uri, item.info)} for item in downloads])


class DataUri(Sep2631):
    """SEP-2631's inline half, which it takes from SEP-2356."""

    error_codes = MappingProxyType({})

    def read_file(self, value: Any, rule: Rule) -> Argument:
        if rule.transfer_modes is not None and "inline" not in rule.transfer_modes:
            raise Refusal(Reason.MODE_NOT_ALLOWED, f"a data: URI is not taken here; use {AUTHORIZE_UPLOAD}")
        mime_type, data = from_data_uri(value)
        if not media.is_media_type(media.essence(mime_type)):
            raise Refusal(Reason.INVALID_FILE, "the data: URI's media type is malformed")
        info = FileInfo.from_wire({"mimeType": mime_type, "size": len(data)})
        if not media.matches(rule.accept, info.mime_type):  # no benefit of the doubt for a vague type
            raise media.not_accepted(rule.accept, f"the type {info.mime_type!r} is not accepted")
        return Argument(info, data=data)


def is_file_uri(value: Any) -> bool:
    return isinstance(value, str) and (is_data_uri(value) or value.startswith(SCHEME))


def file_value(uri: str | None, info: FileInfo) -> JSON:
    return present({"uri": uri, **info.to_wire()})


def file_resource(resource_uri: str, download: Download) -> JSON:
    """One entry of a `resources/read` result, whose bytes are to be had by download."""
    return {"uri": resource_uri, "mimeType": download.info.mime_type, "content": {"uri": download.uri}}


def write_descriptor(target: Target) -> JSON:
    multipart = target.form and {"fileField": target.form.file_field, "fields": dict(target.form.fields)}
    return present(
        {
            "transport": "https",
            "method": target.method,
            "url": target.url,
            "headers": target.headers or None,
            "multipart": multipart,
            "expiresAt": write_time(target.expires),
        }
    )


def read_descriptor(value: Any, methods: Sequence[str]) -> Target:
    """A descriptor as a target, held to the drafts' rules: the SEP's own are too few to be safe."""
    optional: dict[str, type] = {"transport": str, "method": str, "headers": dict, "multipart": dict, "expiresAt": str}
    members = read_members(value, {"url": str}, optional, closed=False)
    # Servers on loopback say "http". Whether to go there is the allowlist's decision.
    require(members.get("transport", "https") in ("https", "http"), "its transport is not https")
    headers, form = read_strings(members.get("headers", {})), None
    if "multipart" in members:
        multipart = read_members(members["multipart"], {"fileField": str}, {"fields": dict}, closed=False)
        form = Form(multipart["fileField"], tuple(read_strings(multipart.get("fields", {})).items()))
        # A listed Content-Type cannot hold the boundary, which the client chooses.
        headers = {name: text for name, text in headers.items() if name.lower() != "content-type"}
    method = members.get("method", "POST" if form else methods[0])
    require(method in methods, f"its method is not {' or '.join(methods)}")
    return check(
        Target(method, members["url"], headers=headers, form=form, expires=read_time(members.get("expiresAt")))
    )


def read_file_value(value: Any) -> Download:
    members = read_members(value, {"uri": str}, {}, closed=False)
    return Download(read_offered_file(members), members["uri"])


def read_downloads(result: JSON) -> list[Download]:
    """Each file once: those in `file` blocks, then any object in `structuredContent` with an `mcp-file:` URI."""
    blocks = [member(block, "file") for block in blocks_of(result) if member(block, "type") == "file"]
    downloads: dict[str | None, Download] = {}
    for download in map(read_file_value, [*blocks, *_file_values([result.get("structuredContent")], [])]):
        downloads.setdefault(download.uri, download)
    return list(downloads.values())


def _file_values(values: Iterable[Any], found: list[JSON]) -> list[JSON]:
    """Every result passes through here, however large, so this spends little on each value."""
    for value in values:
        if type(value) is list:
            _file_values(value, found)
        elif type(value) is dict:
            if "uri" in value and str(value["uri"]).startswith(SCHEME):
                found.append(value)
            else:
                _file_values(value.values(), found)
    return found
