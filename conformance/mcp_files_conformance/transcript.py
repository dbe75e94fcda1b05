"""Records what a check sends and receives, and turns that into text that holds no secret."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .model import Exchange

REDACTED = "[redacted]"
MAX_SHOWN_CHARACTERS = 4000
MAX_READ_BYTES = 256 * 1024
MAX_SHOWN_EXCHANGES = 40
SHORTEST_SECRET = 8  # Shorter values are still masked where they stand, but not hunted for in prose.

# Any other header's value may be a credential: the operator's, or a target's.
PLAIN_HEADERS = re.compile(
    r"accept(-\w+)?|allow|cache-control|connection|content-(encoding|length|range|type)|date|etag|host|if-range"
    r"|mcp-(method|name|protocol-version)|range|retry-after|server|transfer-encoding|vary|x-content-type-options",
    re.IGNORECASE,
)
SECRET_MEMBERS = {"requestState", "url", "path", "headers", "fields", "blob"}
URL = re.compile(r"""(https?://)(?:[^\s/"'<>]*@)?([^\s/?#"'<>\\]+)[/?#][^\s"'<>\\]*""", re.IGNORECASE)
DATA_URI = re.compile(r"""(data:[^\s,"]{0,200},)[^\s"\\]+""", re.IGNORECASE)
DISCOVERY = re.compile(rb'"method": ?"(server/discover|tools/list|initialize|notifications/initialized)"')


@dataclass
class Message:
    """One direction of an exchange. The first line is shown as it is, but for the paths of URLs."""

    line: str
    headers: Sequence[tuple[str, str]] = ()
    body: bytes = b""

    @cached_property
    def masked(self) -> "_Masked":
        return _Masked(self)


@dataclass(eq=False)
class Traffic:
    request: Message
    response: Message = field(default_factory=lambda: Message("(no response)"))


_recording: ContextVar[list[Traffic] | None] = ContextVar("recording", default=None)


@contextmanager
def recording() -> Iterator[list[Traffic]]:
    """Collect the traffic of this task, and of those that it starts."""
    traffic: list[Traffic] = []
    token = _recording.set(traffic)
    try:
        yield traffic
    finally:
        _recording.reset(token)


def record(*traffic: Traffic) -> None:
    if (recorded := _recording.get()) is not None:
        recorded.extend(each for each in traffic if each not in recorded)


def without_discovery(traffic: Sequence[Traffic]) -> Sequence[Traffic]:
    """Nearly every case begins with the same long exchanges. They stay only where they are all that it looked at."""
    return [each for each in traffic if not DISCOVERY.search(each.request.body)] or traffic


class Redactor:
    """Masks the secrets that it is given and those in the traffic, also where a peer repeats one in its prose."""

    def __init__(self, traffic: Sequence[Traffic], secrets: Iterable[str] = ()) -> None:
        found = {secret for each in traffic for secret in each.request.masked.secrets | each.response.masked.secrets}
        hunted = {secret for secret in found if len(secret) >= SHORTEST_SECRET} | set(filter(None, secrets))
        hunted |= {json.dumps(secret, ensure_ascii=False)[1:-1] for secret in hunted}
        self._secrets = sorted(hunted, key=len, reverse=True)

    def exchanges(self, traffic: Sequence[Traffic]) -> tuple[Exchange, ...]:
        return tuple(
            Exchange(self.text(each.request.masked.text), self.text(each.response.masked.text))
            for each in traffic[-MAX_SHOWN_EXCHANGES:]
        )

    def text(self, text: str) -> str:
        text = DATA_URI.sub(rf"\1{REDACTED}", URL.sub(rf"\1\2/{REDACTED}", text))
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        if len(text) > MAX_SHOWN_CHARACTERS:
            text = f"{text[:MAX_SHOWN_CHARACTERS]}\n({len(text) - MAX_SHOWN_CHARACTERS} more characters)"
        return text.encode(errors="backslashreplace").decode()  # JSON can carry lone surrogates; files cannot.


class _Masked:
    """A message as text with its secret members masked, and the values that they had."""

    def __init__(self, message: Message) -> None:
        self.secrets: set[str] = set()
        self.text = self._mask(message)

    def _mask(self, message: Message) -> str:
        lines = [message.line]
        for name, value in message.headers:
            lines.append(f"{name}: {value if PLAIN_HEADERS.fullmatch(name) else self._hide(value)}")
        if message.body:
            lines += ["", self._mask_body(message)]
        return "\n".join(lines)

    def _mask_body(self, message: Message) -> str:
        """JSON is shown, and so is the start of an error's text. Anything else may be a file or a form."""
        if len(message.body) <= MAX_READ_BYTES:
            try:
                return json.dumps(self._mask_json(json.loads(message.body)), ensure_ascii=False)
            except (ValueError, RecursionError):
                if re.match(r"HTTP [45]", message.line):
                    return message.body.decode(errors="replace")
        return f"({len(message.body)} bytes)"

    def _mask_json(self, value: Any, secret: bool = False) -> Any:
        if isinstance(value, list):
            return [self._mask_json(item, secret) for item in value]
        if isinstance(value, dict):
            return {name: self._mask_member(name, member, secret) for name, member in value.items()}
        return self._hide(value) if secret and isinstance(value, str) else value

    def _mask_member(self, name: str, value: Any, secret: bool) -> Any:
        if name == "properties" and not secret:  # A schema: its members only describe values.
            return value
        if secret and (name == "name" or PLAIN_HEADERS.fullmatch(name)):
            return value
        is_inline = name == "data" and isinstance(value, str) and value != ""
        return self._mask_json(value, secret or is_inline or name in SECRET_MEMBERS)

    def _hide(self, value: str) -> str:
        self.secrets.add(value)
        return REDACTED
