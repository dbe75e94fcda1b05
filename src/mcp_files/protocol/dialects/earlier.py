"""draft-2026-10-21: an upload is an input request, answered by an outcome for each file; downloads are links."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any
from urllib.parse import unquote

from mcp_files.protocol.dialects.base import Download, Support, blocks_of, member, with_content
from mcp_files.protocol.dialects.draft import (
    EXTENSION,
    Draft,
    match_targets,
    max_inline_of,
    read_offered_file,
    settings_of,
)
from mcp_files.protocol.errors import INVALID_PARAMS, JSON, Reason, Refusal
from mcp_files.protocol.files import present
from mcp_files.protocol.targets import (
    Target,
    Vantage,
    check,
    read_members,
    read_strings,
    require,
    resolve_securely,
    split_url,
)

REQUEST_KEY = "uploads"
REQUEST_METHOD = f"{EXTENSION}/upload"


class Earlier(Draft):
    name = "draft-2026-10-21"
    has_forms = False
    always_digest = True
    always_once = True
    asks_once = False
    declaration = {}  # noqa: RUF012
    error_codes = MappingProxyType({Reason.INVALID_STATE: INVALID_PARAMS})

    def advertise(self, support: Support) -> JSON | None:
        # Here the mere identifier promises uploads.
        return {"maxInlineBytes": support.max_inline} if support.upload else None

    def declared(self, capabilities: JSON) -> Support | None:
        settings = settings_of(capabilities)
        return None if settings is None else Support(upload=True, download=True, max_inline=max_inline_of(settings))

    def advertised(self, capabilities: JSON) -> Support | None:
        return self.declared(capabilities)

    def request_uploads(self, targets: Mapping[str, Target]) -> JSON:
        files = [{"fileId": file_id, **_write_target(target)} for file_id, target in targets.items()]
        request = {"method": REQUEST_METHOD, "params": {"files": files}}
        return {"resultType": "input_required", "inputRequests": {REQUEST_KEY: request}}

    def is_upload_request(self, result: JSON) -> bool:
        method = member(result, "inputRequests", REQUEST_KEY, "method")
        return result.get("resultType") == "input_required" and bool(method == REQUEST_METHOD)

    def read_upload_request(self, result: JSON, file_ids: Collection[str]) -> dict[str, Target] | None:
        if not self.is_upload_request(result):
            return None
        request = result["inputRequests"][REQUEST_KEY]
        files = read_members(request.get("params"), {"files": list}, {}, closed=False)["files"]
        ids = [read_members(value, {"fileId": str}, {}, closed=False)["fileId"] for value in files]
        targets = [read_target(value, "PUT") for value in files]
        # A round may ask for only some of the files.
        listed = [file_id for file_id in file_ids if file_id in ids or not ids]
        return match_targets(list(zip(ids, targets, strict=True)), listed, result)

    def read_outcomes(self, responses: JSON, file_ids: Collection[str]) -> bool:
        answer = responses.get(REQUEST_KEY)
        if answer is None:
            return False
        if member(answer, "resultType") != "complete" or not isinstance(answer.get("files"), list):
            raise _invalid("inputResponses.uploads is malformed: it needs resultType 'complete' and a list of files")
        statuses: dict[str, str] = {}
        for outcome in answer["files"]:
            file_id, status = member(outcome, "fileId"), member(outcome, "status")
            if not isinstance(file_id, str) or status not in ("completed", "failed"):
                raise _invalid("an outcome is malformed: it needs a fileId, and the status 'completed' or 'failed'")
            if file_id not in file_ids:
                raise _invalid("an outcome names an unknown fileId, for which no upload was requested")
            if file_id in statuses:
                raise _invalid(f"there are duplicate outcomes for the file {file_id!r}")
            statuses[file_id] = status
        if failed := [file_id for file_id, status in statuses.items() if status == "failed"]:
            raise Refusal(Reason.ABANDONED, f"the client reports that the upload of {failed[0]!r} failed")
        return len(statuses) == len(file_ids)

    def report_outcomes(self, completed: Mapping[str, bool]) -> JSON:
        files = [{"fileId": key, "status": "completed" if done else "failed"} for key, done in completed.items()]
        return {REQUEST_KEY: {"resultType": "complete", "files": files}}

    def offer(self, result: JSON, downloads: Sequence[Download]) -> JSON:
        return with_content(result, [_write_link(item, item.target) for item in downloads if item.target])

    def read_downloads(self, result: JSON) -> list[Download]:
        downloads = []
        for link in filter(_is_download, blocks_of(result)):
            target = read_target(link["_meta"][EXTENSION], "GET")
            info = read_offered_file({**link, "digest": link["_meta"][EXTENSION].get("digest")})
            downloads.append(Download(info, link.get("uri"), target))
        return downloads

    def strip_downloads(self, result: JSON) -> JSON:
        def strip(link: JSON) -> JSON:
            return {**link, "_meta": {key: value for key, value in link["_meta"].items() if key != EXTENSION}}

        return {**result, "content": [strip(block) if _is_download(block) else block for block in blocks_of(result)]}

    def resolve(self, target: Target, vantage: Vantage) -> str:
        """This draft also confines the credential to the server's own path."""
        url = resolve_securely(target, vantage)
        if target.include:
            own = split_url(vantage.canonical or vantage.address or "").path.rstrip("/")
            path = split_url(url).path
            inside = f"{path}/".startswith(f"{own}/") and ".." not in unquote(path).replace("\\", "/").split("/")
            require(inside, "it asks for the MCP credential outside the server's path")
        return url


def read_target(value: Any, method: str) -> Target:
    members = read_members(value, {"url": str, "credentials": str}, {"headers": dict}, closed=False)
    require(members["credentials"] in ("omit", "include"), "its credentials is neither 'omit' nor 'include'")
    headers = read_strings(members.get("headers", {}))
    return check(Target(method, members["url"], headers=headers, include=members["credentials"] == "include"))


def _write_target(target: Target) -> JSON:
    credentials = "include" if target.include else "omit"
    return present({"url": target.url, "headers": target.headers or None, "credentials": credentials})


def _write_link(download: Download, target: Target) -> JSON:
    described = download.info.to_wire()
    extension = present({**_write_target(target), "digest": described.pop("digest", None)})
    return {"type": "resource_link", "uri": download.uri, **described, "_meta": {EXTENSION: extension}}


def _is_download(block: Any) -> bool:
    return member(block, "type") == "resource_link" and member(block, "_meta", EXTENSION) is not None


def _invalid(message: str) -> Refusal:
    return Refusal(Reason.INVALID_OUTCOME, message)
