"""What a host must tell apart. No message holds a target, a `requestState` or a file's bytes."""

from typing import Any


class TransferError(Exception):
    """A call with files did not end well. The message is fit for a person or a model."""


class ToolNotRun(TransferError):
    """The call stopped before the tool could run, so it is safe to make again. Some bytes may have been stored."""

    def __str__(self) -> str:
        return f"{super().__str__().rstrip('.')}. The tool did not run."


class OutcomeUnknown(TransferError):
    """The server may have run the tool. A new call needs the user's approval."""

    def __str__(self) -> str:
        advice = "check whether the tool ran before you call it again"
        return f"{super().__str__().rstrip('.')}. The outcome is unknown, so {advice}."


class DownloadFailed(TransferError):
    """A file could not be fetched, and nothing of it was kept."""

    result: Any = None
    """What the tool or resource returned, when this comes from `call_tool` or `read_resource`."""


class Failure(Exception):
    """Why one file could not be moved. The caller knows what that means for the call."""

    def __init__(self, problem: str, *, status: int | None = None, repeat: bool = False, wait: float = 0) -> None:
        super().__init__(problem)
        self.status = status
        self.repeat = repeat
        """Whether another attempt is safe and could succeed."""
        self.wait = wait
        """The seconds for which the other end asked to be left alone."""
