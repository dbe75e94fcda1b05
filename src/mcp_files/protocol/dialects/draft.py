"""What the two drafts of `io.modelcontextprotocol/files` share: the identifier and `FileInput`."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

from mcp_files.protocol.dialects.base import Dialect, Download, Support, member
from mcp_files.protocol.encoding import from_base64, to_base64
from mcp_files.protocol.errors import JSON, Reason, Refusal, Violation
from mcp_files.protocol.files import ALGORITHM, Argument, FileInfo, Rule, is_size
from mcp_files.protocol.markers import MARKER
from mcp_files.protocol.targets import Target, Vantage, resolve

EXTENSION = "io.modelcontextprotocol/files"
MAX_ID_LENGTH = 128


class Draft(Dialect):
    always_digest: bool
    always_once: bool
    """Whether even a tool that is safe to run twice takes each retry once."""
    asks_once: bool
    """Whether a logical call has one upload request at most, which lists every file."""
    declaration: JSON
    """The settings of a client that can do everything."""

    # Server side.

    @abstractmethod
    def advertise(self, support: Support) -> JSON | None:
        """The settings for `server/discover`, or None if the extension is not to be advertised."""

    @abstractmethod
    def declared(self, capabilities: JSON) -> Support | None:
        """What a request's client capabilities declare, or None if they leave the extension off."""

    @abstractmethod
    def request_uploads(self, targets: Mapping[str, Target]) -> JSON:
        """The result that asks for bytes, without its `requestState`."""

    @abstractmethod
    def read_outcomes(self, responses: JSON, file_ids: Collection[str]) -> bool:
        """Whether a retry says that every transfer succeeded; False if it leaves one unsaid."""

    def not_declared(self, direction: str, problem: str) -> Refusal:
        settings = {name: value for name, value in self.declaration.items() if name == direction}
        message = f"{problem}, and the request does not declare {EXTENSION} for {direction}"
        return Refusal(Reason.NOT_DECLARED, message, requiredCapabilities={"extensions": {EXTENSION: settings}})

    def file_schema(self, rule: Rule) -> JSON:
        digest = {
            "type": "object",
            "properties": {"algorithm": {"type": "string", "const": ALGORITHM}, "value": {"type": "string"}},
            "required": ["algorithm", "value"],
        }
        return {
            "type": "object",
            MARKER: rule.to_wire(),
            "properties": {
                "id": {"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH},
                "name": {"type": "string"},
                "mimeType": {"type": "string"},
                "size": {"type": "integer", "minimum": 0},
                "digest": digest,
                "data": {"type": "string"},
            },
            "required": self._required(rule),
        }

    def read_file(self, value: Any, rule: Rule) -> Argument:
        if not isinstance(value, dict):
            raise Refusal(
                Reason.INVALID_FILE, "a file is an object with id, mimeType and size, which the host fills in"
            )
        if missing := [name for name in self._required(rule) if value.get(name) is None]:
            raise Refusal(Reason.INVALID_FILE, f"the file object lacks {' and '.join(missing)}")
        file_id, text = value["id"], value.get("data")
        if not (isinstance(file_id, str) and 1 <= len(file_id) <= MAX_ID_LENGTH):
            raise Refusal(Reason.INVALID_FILE, f"id must be a string of 1 to {MAX_ID_LENGTH} characters")
        if not (text is None or isinstance(text, str)):
            raise Refusal(Reason.INVALID_FILE, "data must be a base64 string")
        info = FileInfo.from_wire(value)
        if text is None and info.size != 0:
            return Argument(info, file_id)
        return Argument(info, file_id, from_base64(text or ""))

    def _required(self, rule: Rule) -> list[str]:
        return ["id", "mimeType", "size", *(["digest"] if rule.needs_digest or self.always_digest else [])]

    # Client side.

    @abstractmethod
    def advertised(self, capabilities: JSON) -> Support | None:
        """What a server's capabilities offer, or None if the extension must not be used with it."""

    @abstractmethod
    def is_upload_request(self, result: JSON) -> bool: ...

    @abstractmethod
    def read_upload_request(self, result: JSON, file_ids: Collection[str]) -> dict[str, Target] | None:
        """The checked targets by file id, or None if the result is not an upload request."""

    @abstractmethod
    def report_outcomes(self, completed: Mapping[str, bool]) -> JSON | None:
        """The `inputResponses` of the retry, or None if no retry may be sent."""

    @abstractmethod
    def read_downloads(self, result: JSON) -> list[Download]:
        """The files that a result offers, with their targets checked."""

    @abstractmethod
    def strip_downloads(self, result: JSON) -> JSON:
        """The result without its targets, fit for a model to see."""

    def resolve(self, target: Target, vantage: Vantage) -> str:
        return resolve(target, vantage)

    def write_file(self, file_id: str, info: FileInfo, data: bytes | None) -> JSON:
        return {"id": file_id, **info.to_wire(), **({} if data is None else {"data": to_base64(data)})}


def settings_of(capabilities: JSON) -> JSON | None:
    """The extension's settings. No revision has a name yet, so one that is named is unknown to us."""
    settings = member(capabilities, "extensions", EXTENSION)
    return settings if isinstance(settings, dict) and settings.get("revision") is None else None


def max_inline_of(settings: JSON) -> int:
    limit = settings.get("maxInlineBytes")
    return int(limit) if limit is not None and is_size(limit) else 0


def match_targets(listed: list[tuple[str, Target]], file_ids: Collection[str], result: JSON) -> dict[str, Target]:
    if not isinstance(result.get("requestState"), str):
        raise Violation("the server's upload request has no requestState")
    if sorted(file_id for file_id, _ in listed) != sorted(file_ids):
        raise Violation("the server's upload request does not list each file that waits to be sent exactly once")
    return dict(listed)


def read_offered_file(members: JSON) -> FileInfo:
    """The metadata of a file that a server offers."""
    try:
        return FileInfo.from_wire(members)
    except Refusal as refusal:
        raise Violation(f"the server described a file wrongly: {refusal.message}") from None
