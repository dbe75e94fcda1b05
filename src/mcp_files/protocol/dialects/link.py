"""For hosts that know no dialect: a URL that a person opens, or that an agent sends to with curl.

A file tool is listed a second time, under another name, with a string in place of each file. The word
`upload` there, or leaving a required file out, asks for a link. A handle there names what was uploaded.
"""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from mcp_files.protocol.dialects.base import Dialect, Download, member, text_block, with_content
from mcp_files.protocol.dialects.sep2631 import SCHEME
from mcp_files.protocol.errors import INVALID_PARAMS, JSON, Reason, Refusal, RpcError
from mcp_files.protocol.files import Argument, FileInfo, Rule
from mcp_files.protocol.markers import branches, is_marked
from mcp_files.protocol.targets import write_time

SUFFIX = "_by_link"
ASK = "upload"
DESCRIPTION = "This variant moves files by link. Use it unless your host attaches and saves this server's files itself."
HOW = (
    "The tool has not run yet. For each upload, run its curl line with the file's absolute path in place of PATH, "
    "or give the user its url and wait until they have uploaded."
)


@dataclass(frozen=True)
class Invitation:
    """One link, and the handle by which a later call names its file."""

    argument: str
    url: str
    handle: str
    rule: Rule
    expires: int


class Link(Dialect):
    name = "link"
    error_codes = MappingProxyType(
        dict.fromkeys([Reason.INVALID_STATE, Reason.WRONG_TOOL, Reason.WRONG_ARGUMENTS], INVALID_PARAMS)
    )

    def file_schema(self, rule: Rule) -> JSON:
        description = (
            f'A file ({_terms(rule)}). Give the word "{ASK}" to get an upload link, or the handle of a file that '
            "was already uploaded. Never give a path or the file's content."
        )
        return {"type": "string", "description": description}

    def read_file(self, value: Any, rule: Rule) -> Argument:
        if is_ask(value):
            return Argument(FileInfo())
        if not (isinstance(value, str) and value.strip().startswith(SCHEME)):
            message = f'give the word "{ASK}" to get an upload link, or a handle that starts with {SCHEME}'
            raise Refusal(Reason.INVALID_FILE, message)
        return Argument(FileInfo(), uri=value.strip())

    def offer(self, result: JSON, downloads: Sequence[Download]) -> JSON:
        lines = [
            f"Download {json.dumps(item.info.name, ensure_ascii=False)} ({item.info.size} bytes) "
            f"before {write_time(item.target.expires)}: {item.target.url}"
            for item in downloads
            if item.target
        ]
        if "structuredContent" in result:  # some hosts show a model nothing else
            urls = {item.uri: item.target.url for item in downloads if item.target}
            result = {**result, "structuredContent": _with_urls(result["structuredContent"], urls)}
        return with_content(result, [text_block("\n".join(lines))])


def is_ask(value: Any) -> bool:
    return isinstance(value, str) and value.strip().lower() in (ASK, "")


def required_files(schema: JSON) -> JSON:
    """What a call that leaves out its required files is taken to have said for them."""
    asks: JSON = {}
    for name in schema.get("required", []):
        options = branches(schema, member(schema, "properties", name))
        if len(options) != 1:
            continue
        if is_marked(options[0]):
            asks[name] = ASK
        elif any(map(is_marked, branches(schema, options[0].get("items")))):
            asks[name] = [ASK] * max(1, options[0].get("minItems", 1))
    return asks


def can_open_urls(capabilities: JSON) -> bool:
    return isinstance(member(capabilities, "elicitation", "url"), dict)


def elicit(invitations: Mapping[str, Invitation]) -> JSON:
    """Ask the person to open each link. With none, the result only asks the client to retry."""
    requests = {
        key: {
            "method": "elicitation/create",
            "params": {"mode": "url", "message": f'Upload a file for "{item.argument}".', "url": item.url},
        }
        for key, item in invitations.items()
    }
    return {"resultType": "input_required", **({"inputRequests": requests} if requests else {})}


def check_answers(answers: JSON) -> None:
    for answer in answers.values():
        if (action := member(answer, "action")) in ("decline", "cancel"):
            what = "declined" if action == "decline" else "cancelled"
            raise Refusal(Reason.ABANDONED, f"the user {what} the upload")
        if answer is not None and action != "accept":
            raise RpcError(INVALID_PARAMS, "an answer's action must be accept, decline or cancel")


def awaiting_upload(tool: str, invitations: Sequence[Invitation]) -> JSON:
    """The result for a host that cannot open a link itself. Its text alone is enough for a model to follow."""
    lines = ["awaiting_upload: the tool has not run yet. Upload each file below, then call again."]
    uploads = []
    for item in invitations:
        # Without the inner quotes, curl reads a comma or a semicolon in the path as its own syntax.
        curl = f"""curl -sS --fail-with-body -F 'file=@"PATH"' {shlex.quote(item.url)}"""
        expires = write_time(item.expires)
        uploads.append(
            {"argument": item.argument, "url": item.url, "curl": curl, "handle": item.handle, "expiresAt": expires}
        )
        lines += [
            f'\nThe argument "{item.argument}" needs one file ({_terms(item.rule)}). Its link expires at {expires}.',
            "If you can run commands and have the file, run this with the file's absolute path in place of PATH:",
            curl,
            "Otherwise give the user this link, exactly as it is, and wait until they say that they have uploaded:",
            item.url,
            f'Handle for "{item.argument}": {item.handle}',
        ]
    then = (
        f"After the upload, call {tool} again with each handle as its argument's value, and the other arguments "
        f'unchanged. Do not give "{ASK}" again unless a link has expired: it starts over with a new one.'
    )
    return {
        "content": [text_block("\n".join([*lines, "", then]))],
        "structuredContent": {"status": "awaiting_upload", "uploads": uploads, "instructions": f"{HOW} {then}"},
        "isError": False,
    }


def _with_urls(value: Any, urls: Mapping[str | None, str | None]) -> Any:
    """A copy in which each returned file has its link beside its URI."""
    if isinstance(value, list):
        return [_with_urls(item, urls) for item in value]
    if not isinstance(value, dict):
        return value
    if url := urls.get(str(value.get("uri"))):
        return {**value, "url": url}
    return {name: _with_urls(item, urls) for name, item in value.items()}


def _terms(rule: Rule) -> str:
    return f"{' or '.join(rule.accept) or 'any type'}, up to {rule.max_size} bytes"
