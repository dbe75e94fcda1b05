"""draft-2026-11-07: `upload_required`, transfer, retry; downloads in the result's `_meta`."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from mcp_files.protocol.dialects.base import Download, Support, member, text_block
from mcp_files.protocol.dialects.draft import (
    EXTENSION,
    Draft,
    match_targets,
    max_inline_of,
    read_offered_file,
    settings_of,
)
from mcp_files.protocol.errors import INVALID_PARAMS, JSON, MISSING_CAPABILITY, Reason
from mcp_files.protocol.files import FileInfo, present
from mcp_files.protocol.targets import Form, Target, check, read_members, read_strings, read_time, require, write_time

_PLACE: dict[str, type] = {"url": str, "path": str, "headers": dict, "expiresAt": str}


class Merged(Draft):
    name = "draft-2026-11-07"
    needs_url = False
    always_digest = False
    always_once = False
    asks_once = True
    declaration = {"upload": {}, "download": {}}  # noqa: RUF012
    error_codes = MappingProxyType(
        {
            Reason.NOT_DECLARED: MISSING_CAPABILITY,
            Reason.INVALID_STATE: INVALID_PARAMS,
            Reason.STATE_EXPIRED: INVALID_PARAMS,
            Reason.CONSUMED: INVALID_PARAMS,
            Reason.WRONG_TOOL: INVALID_PARAMS,
            Reason.WRONG_ARGUMENTS: INVALID_PARAMS,
        }
    )

    def advertise(self, support: Support) -> JSON:
        return present({"upload": {} if support.upload else None, "maxInlineBytes": support.max_inline or None})

    def declared(self, capabilities: JSON) -> Support | None:
        settings = settings_of(capabilities)
        if settings is None:
            return None
        upload, download = (isinstance(settings.get(name), dict) for name in ("upload", "download"))
        return Support(upload, download, max_inline_of(settings))

    def advertised(self, capabilities: JSON) -> Support | None:
        return self.declared(capabilities)

    def request_uploads(self, targets: Mapping[str, Target]) -> JSON:
        uploads = [{"fileId": file_id, **_write_upload(target)} for file_id, target in targets.items()]
        return {"resultType": "upload_required", "uploads": uploads}

    def is_upload_request(self, result: JSON) -> bool:
        return result.get("resultType") == "upload_required"

    def read_upload_request(self, result: JSON, file_ids: Collection[str]) -> dict[str, Target] | None:
        if not self.is_upload_request(result):
            return None
        require(isinstance(result.get("uploads"), list), "uploads is not a list")
        return match_targets([read_upload_target(value) for value in result["uploads"]], file_ids, result)

    def write_file(self, file_id: str, info: FileInfo, data: bytes | None) -> JSON:
        return super().write_file(file_id, info, data or None)  # an empty file has no `data`

    def read_outcomes(self, responses: JSON, file_ids: Collection[str]) -> bool:
        return True  # sending the retry at all is the client's word for it

    def report_outcomes(self, completed: Mapping[str, bool]) -> JSON | None:
        return {} if all(completed.values()) else None

    def offer(self, result: JSON, downloads: Sequence[Download]) -> JSON:
        listed = [{**item.info.to_wire(), **_write_place(item.target)} for item in downloads if item.target]
        content = result.get("content") or [text_block(f"Returned {item.info.name}.") for item in downloads]
        return {**result, "content": content, "_meta": {**result.get("_meta", {}), EXTENSION: {"downloads": listed}}}

    def read_downloads(self, result: JSON) -> list[Download]:
        listed = member(result, "_meta", EXTENSION, "downloads") or []
        require(isinstance(listed, list), "downloads is not a list")
        return [Download(info, target=target) for info, target in map(read_download_target, listed)]

    def strip_downloads(self, result: JSON) -> JSON:
        if member(result, "_meta", EXTENSION) is None:
            return result
        return {**result, "_meta": {key: value for key, value in result["_meta"].items() if key != EXTENSION}}


def read_upload_target(value: Any) -> tuple[str, Target]:
    optional = {**_PLACE, "method": str, "form": dict}
    members = read_members(value, {"fileId": str, "credentials": str}, optional, closed=True)
    method = members.get("method", "PUT")
    require(method in ("PUT", "POST"), "its method is neither PUT nor POST")
    return members["fileId"], _read_place(members, method, _read_form(members["form"]) if "form" in members else None)


def read_download_target(value: Any) -> tuple[FileInfo, Target]:
    optional = {**_PLACE, "name": str, "digest": dict}
    members = read_members(value, {"mimeType": str, "size": object, "credentials": str}, optional, closed=True)
    if "digest" in members:
        read_members(members["digest"], {"algorithm": str, "value": str}, {}, closed=True)
    return read_offered_file(members), _read_place(members, "GET", None)


def _read_place(members: JSON, method: str, form: Form | None) -> Target:
    require(members["credentials"] in ("omit", "include"), "its credentials is neither 'omit' nor 'include'")
    target = Target(
        method=method,
        url=members.get("url"),
        path=members.get("path"),
        headers=read_strings(members.get("headers", {})),
        form=form,
        include=members["credentials"] == "include",
        expires=read_time(members.get("expiresAt")),
    )
    return check(target)


def _read_form(value: JSON) -> Form:
    form = read_members(value, {"fields": list, "fileField": str}, {}, closed=True)
    fields = (read_members(field, {"name": str, "value": str}, {}, closed=True) for field in form["fields"])
    return Form(form["fileField"], tuple((field["name"], field["value"]) for field in fields))


def _write_upload(target: Target) -> JSON:
    members = {**_write_place(target), "method": target.method}
    if target.form:
        fields = [{"name": name, "value": value} for name, value in target.form.fields]
        members["form"] = {"fields": fields, "fileField": target.form.file_field}
    return members


def _write_place(target: Target) -> JSON:
    return present(
        {
            "url": target.url,
            "path": target.path,
            "headers": target.headers or None,
            "credentials": "include" if target.include else "omit",
            "expiresAt": write_time(target.expires),
        }
    )
