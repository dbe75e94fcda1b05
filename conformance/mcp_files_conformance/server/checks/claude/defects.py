"""Behaviour, mostly legal, that Claude would not take."""

import asyncio
from datetime import UTC, datetime, timedelta

from ....model import Json
from ....wire import EXTENSION
from ...proxy import Defect, Hop, each, table, when
from ...samples import UNKNOWN_TYPE
from ..merged.edits import advertised, has_file, is_first_call, is_retry, put, refuse, targets, upload_targets


def _is_repeat(hop: Hop) -> bool:
    return is_first_call(hop) and any(other.files == hop.files for other in hop.history)


def _to_path(target: Json) -> None:
    target.pop("url", None)
    target["path"] = "/files/1"


def _expire_soon(target: Json) -> None:
    target["expiresAt"] = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()


# fmt: off
table(
    Defect("claude-slow-discovery", "takes over two seconds to answer server/discover",
           before=when(lambda hop: hop.method == "server/discover", lambda _: asyncio.sleep(2.1))),
    Defect("claude-inline-only", "does not advertise upload",
           after=each(advertised, lambda extensions: extensions[EXTENSION].pop("upload"))),
    Defect("claude-refuses-repeats", "refuses a first call that it has seen before", before=when(_is_repeat, refuse)),
    Defect("claude-asks-a-question", "asks for a confirmation after the upload",
           after=when(is_retry, lambda hop: hop.give_result({"resultType": "input_required", "requestState": "1"}))),
    Defect("claude-trusts-only-known-types", "refuses an unknown type unseen",
           before=when(has_file(lambda file: file["mimeType"] == UNKNOWN_TYPE), refuse)),
    Defect("claude-path-targets", "issues path targets", after=each(targets, _to_path)),
    Defect("claude-includes-elsewhere", "issues include targets on a storage host",
           after=each(targets, put(credentials="include", url="https://storage.invalid/1"))),
    Defect("claude-lists-user-agent", "lists User-Agent among a target's headers",
           after=each(targets, put(headers={"User-Agent": "uploader"}))),
    Defect("claude-long-state", "issues a very long state",
           after=when(upload_targets, lambda hop: hop.result.update(requestState="0" * 32_000))),
    Defect("claude-short-lived-targets", "issues targets that last five minutes", after=each(targets, _expire_soon)),
)
# fmt: on
