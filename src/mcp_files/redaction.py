"""Keeps targets, state and inline bytes out of the logs of the libraries around us."""

import logging
import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote, urlsplit

from mcp_files.protocol.targets import Form

MAX_QUOTE_LENGTH = 400
MIN_SECRET_LENGTH = 8  # anything shorter would be found in ordinary words

# These log whole protocol messages, mostly at DEBUG. A secret could be anywhere in one, so all of it goes.
_MESSAGE_LOGGERS = (
    "fastmcp.server.mixins.mcp_operations",
    "mcp.client.sse",
    "mcp.client.stdio",
    "mcp.client.streamable_http",
    "mcp.server.sse",
    "mcp.server.streamable_http",
    "sse_starlette.sse",
)
_SENSITIVE = re.compile(
    r"""request_?state|mcpf1|mcp-file:|data:[\w;,]|['"](data|blob|url|uploads?|downloads?)\\*['"]""", re.IGNORECASE
)
# These log request lines, and a link's token is in its URL.
_URL_LOGGERS = ("granian.access", "httpx", "httpx2", "hypercorn.access", "uvicorn.access")
_TOKEN = re.compile(r"mcpf1\.[\w.-]+")


def protect_logs() -> None:
    """Safe to call many times."""
    for name in _MESSAGE_LOGGERS:
        logging.getLogger(name).addFilter(_drop_sensitive_message)
    for name in _URL_LOGGERS:
        logging.getLogger(name).addFilter(_mask_tokens)


def secrets_of(url: str, headers: Mapping[str, str], form: Form | None) -> list[str]:
    """The parts of a target that must not be repeated, whole and in the pieces that a reply might echo."""
    parts = urlsplit(url)
    values = [value for name, value in headers.items() if name.lower() != "content-type"]
    wholes = [parts.path, parts.query, *values, *(value for _, value in (form.fields if form else ()))]
    pieces = [piece for whole in wholes for piece in re.split(r"[/&=; ]", whole)]
    return [url, *wholes, *pieces, *map(unquote, pieces)]


def quotable(text: str, secrets: Iterable[str] = ()) -> str:
    """A peer's words as one short, inert line, without the secrets that they may echo."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, "[redacted]")
    return printable(text[:MAX_QUOTE_LENGTH])


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey or a reader could not see."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def _drop_sensitive_message(record: logging.LogRecord) -> bool:
    text = record.getMessage()
    if _SENSITIVE.search(text + str(record.exc_info and record.exc_info[1])):
        record.msg, record.args, record.exc_info = "[redacted: %d characters about a file transfer]", (len(text),), None
    return True


def _mask_tokens(record: logging.LogRecord) -> bool:
    if not _TOKEN.search(text := record.getMessage()):
        return True
    if isinstance(record.args, tuple) and record.args:  # uvicorn's formatter reads the arguments one by one
        record.args = tuple(
            _TOKEN.sub("[redacted]", str(arg)) if _TOKEN.search(str(arg)) else arg for arg in record.args
        )
    else:
        record.msg, record.args = _TOKEN.sub("[redacted]", text), ()
    return True
