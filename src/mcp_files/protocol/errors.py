"""Every way that a server refuses a file, in one table.

A reason has one HTTP status, for when a transfer endpoint gives it. On an MCP request it is a tool
error, unless the dialect's `error_codes` makes it a JSON-RPC error.
"""

from enum import StrEnum
from typing import Any, Self

JSON = dict[str, Any]

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
MISSING_CAPABILITY = -32021


class Reason(StrEnum):
    """Why something was refused, as programs see it."""

    status: int

    def __new__(cls, value: str, status: int) -> Self:
        reason = str.__new__(cls, value)
        reason._value_, reason.status = value, status
        return reason

    # What the call says about its files.
    INVALID_ARGUMENTS = "invalidArguments", 400
    INVALID_FILE = "invalidFile", 400
    DUPLICATE_ID = "duplicateId", 400
    TOO_MANY_FILES = "tooManyFiles", 413
    TOO_LARGE = "maxSizeExceeded", 413
    INLINE_TOO_LARGE = "inlineLimitExceeded", 413
    MODE_NOT_ALLOWED = "transferModeNotAllowed", 400
    NOT_DECLARED = "capabilityNotDeclared", 400
    REJECTED = "rejectedByTool", 403

    # The bytes.
    SIZE_MISMATCH = "sizeMismatch", 400
    DIGEST_MISMATCH = "digestMismatch", 422
    TYPE_NOT_ACCEPTED = "typeNotAccepted", 415
    ENCODED_BODY = "encodedBody", 415
    INVALID_BODY = "invalidBody", 400
    STALLED = "stalled", 408

    # The target, link or file URI.
    UNKNOWN = "unknownFile", 404
    EXPIRED = "expired", 410
    USED = "alreadyUsed", 409
    WRONG_OWNER = "wrongOwner", 403
    WRONG_METHOD = "methodNotAllowed", 405
    NOT_ARRIVED = "notArrived", 404

    # The retry.
    INVALID_STATE = "invalidRequestState", 400
    STATE_EXPIRED = "requestStateExpired", 400
    CONSUMED = "requestStateConsumed", 400
    WRONG_TOOL = "toolChanged", 400
    WRONG_ARGUMENTS = "argumentsChanged", 400
    INVALID_OUTCOME = "invalidOutcome", 400
    ABANDONED = "abandoned", 400

    # The server's own state.
    BUSY = "busy", 429
    QUOTA = "quotaExceeded", 507
    UNAVAILABLE = "unavailable", 503


class Refusal(Exception):
    """A reason for programs and a sentence for people. Neither may hold a secret or file bytes."""

    def __init__(self, reason: Reason, message: str, **details: Any) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.details = details

    def about(self, subject: str) -> "Refusal":
        return Refusal(self.reason, f"{subject}: {self.message}", **self.details)

    def to_wire(self) -> JSON:
        return {"reason": self.reason.value, **self.details}


class RpcError(Exception):
    """A JSON-RPC error response."""

    def __init__(self, code: int, message: str, data: JSON | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data


class Violation(Exception):
    """A client found that the server broke a rule. The message never quotes a target."""
