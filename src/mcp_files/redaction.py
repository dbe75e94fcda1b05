"""Keeps targets, state and inline bytes out of the logs of the libraries around us."""

import logging
import re

# These log whole protocol messages, mostly at DEBUG. A secret could be anywhere in one, so all of it goes.
_MESSAGE_LOGGERS = (
    "mcp.client.sse",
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
