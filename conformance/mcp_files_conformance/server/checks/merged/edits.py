"""The conditions and changes from which the defects and variants of the drafts are put together."""

import base64
import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ....model import Json, dig
from ....wire import CAPABILITIES, EXTENSION, MARKER, objects_in
from ...proxy import Edit, Hop, each, when

Condition = Callable[[Hop], object]


def is_first_call(hop: Hop) -> bool:
    return bool(hop.files) and "requestState" not in hop.params


def is_retry(hop: Hop) -> bool:
    return "requestState" in hop.params


def is_refused(hop: Hop) -> bool:
    return hop.reply.is_tool_error


def has_code(code: int) -> Condition:
    return lambda hop: hop.reply.code == code


def has_file(fits: Callable[[Json], object]) -> Condition:
    return lambda hop: any(map(fits, hop.files))


def all_of(*conditions: Condition) -> Condition:
    return lambda hop: all(condition(hop) for condition in conditions)


def files(hop: Hop) -> list[Json]:
    return hop.files


def inline_files(hop: Hop) -> list[Json]:
    return [file for file in hop.files if isinstance(file.get("data"), str)]


def targets(hop: Hop) -> list[Json]:
    return [found for found in objects_in(hop.result) if isinstance(found.get("credentials"), str)]


def upload_targets(hop: Hop) -> list[Json]:
    return [target for target in targets(hop) if "fileId" in target]


def download_targets(hop: Hop) -> list[Json]:
    return [target for target in targets(hop) if "fileId" not in target]


def marked_schemas(hop: Hop) -> list[Json]:
    return [found for found in objects_in(hop.result) if MARKER in found]


def declarations(hop: Hop) -> list[Json]:
    return [hop.settings] if isinstance(hop.settings, dict) else []


def advertised(hop: Hop) -> list[Json]:
    return objects_in(dig(hop.result, "capabilities", "extensions"))[:1]


def bytes_of(file: Json) -> bytes:
    return base64.b64decode(file.get("data") or "")


def put(**members: Any) -> Callable[[Json], object]:
    return lambda found: found.update(copy.deepcopy(members))


def drop(name: str) -> Callable[[Json], object]:
    return lambda found: found.pop(name, None)


def declare(setting: str) -> Edit:
    """Act as if every request had declared the setting."""

    def edit(hop: Hop) -> None:
        meta = hop.params.get("_meta", {})
        capabilities = meta.get(CAPABILITIES, {})
        capabilities.setdefault("extensions", {}).setdefault(EXTENSION, {})[setting] = {}

    return edit


def succeed(hop: Hop) -> None:
    hop.give_success()


def refuse(hop: Hop) -> None:
    hop.give_tool_error()


def fail_with(code: int) -> Edit:
    return lambda hop: hop.give_error(code)


def answer_with(status: int) -> Edit:
    return lambda hop: hop.respond(status)


def forgive(applies: Condition) -> Edit:
    """Report a run of the tool where the server gave a tool error."""
    return when(all_of(is_refused, applies), succeed)


def ask_for_upload(hop: Hop) -> None:
    uploads = [{"fileId": file["id"], "path": "/nowhere", "credentials": "omit"} for file in hop.files]
    hop.give_result({"resultType": "upload_required", "uploads": uploads, "requestState": "made-up"})


def refused_upload(hop: Hop) -> bool:
    return hop.is_upload and hop.status >= 400


def earlier_transfers(hop: Hop) -> list[Hop]:
    """The requests that the same target has had."""
    same = (hop.request.method, hop.request.url)
    return [other for other in hop.history if not other.message and (other.request.method, other.request.url) == same]


def is_second_write(hop: Hop) -> bool:
    return hop.is_upload and any(other.status < 300 for other in earlier_transfers(hop))


def set_body(hop: Hop, body: bytes) -> None:
    hop.request = replace(hop.request, body=body)


def change_digests(change: Callable[[str], str]) -> Edit:
    def edit(file: Json) -> None:
        if "digest" in file:
            file["digest"]["value"] = change(file["digest"]["value"])

    return each(files, edit)
