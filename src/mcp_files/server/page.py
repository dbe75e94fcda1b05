"""The page that a person sees at a link. Its script shows whatever this renders, so the words exist once."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template
from jinja2.filters import do_filesizeformat
from starlette.responses import HTMLResponse, Response

from mcp_files.protocol import media
from mcp_files.protocol.errors import JSON, Reason
from mcp_files.protocol.names import safe_name
from mcp_files.protocol.tokens import Grant

FAMILIES = {"audio/*": "any audio", "image/*": "any image", "text/*": "any text", "video/*": "any video"}


def render(server: str, grant: Grant | None, answer: JSON, http_status: int, *, uploaded: bool) -> Response:
    """`answer` is what a program would get as JSON."""
    template, policy = _load()
    file, accept = answer.get("file"), _narrowing(grant.accept if grant else ())
    html = template.render(
        server=server,
        grant=grant,
        state=_state(grant, answer, uploaded),
        answer=answer,
        name=file and safe_name(file.get("name"), file["mimeType"]),
        types=list(dict.fromkeys(map(_type_in_words, accept))),
        picker=",".join(dict.fromkeys(filter(None, [*accept, *map(media.extension_of, accept)]))),
        expires=grant and datetime.fromtimestamp(grant.expires, UTC),
    )
    headers = {"content-security-policy": policy, "x-frame-options": "DENY", "x-robots-tag": "noindex"}
    return HTMLResponse(html, http_status, headers)


def _state(grant: Grant | None, answer: JSON, uploaded: bool) -> str:
    status, reason = answer["status"], answer.get("reason")
    if grant is None:
        return "unknown"
    if grant.tool is None:  # a download link has a page only when it has no file to give
        return "download-gone" if reason in (Reason.EXPIRED, Reason.NOT_ARRIVED) else "download-failed"
    if status == "completed":
        return "done" if uploaded else "used"
    return "used" if reason == Reason.USED else str(status)


def _narrowing(accept: Sequence[str]) -> Sequence[str]:
    return () if "*/*" in accept else accept


def _type_in_words(entry: str) -> str:
    extension = entry if entry.startswith(".") else media.extension_of(entry)
    return FAMILIES.get(entry.lower()) or extension[1:].upper() or entry


def _size_in_words(size: int) -> str:
    """Limits are round in one base or the other, and should stay so."""
    binary = size % 1024 == 0 and size % 1000 != 0
    return do_filesizeformat(size, binary).replace(".0 ", " ").replace("Byte", "byte")


@cache
def _load() -> tuple[Template, str]:
    """The template, and a policy that lets only its own style and script run."""
    html, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["size"] = _size_in_words
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    return environment.from_string(html, {"style": style, "script": script}), policy


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
