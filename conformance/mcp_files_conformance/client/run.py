"""What happened when a client played a script: the requests that arrived, its report, and the files it left."""

import base64
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote_to_bytes

import anyio

from ..http import header
from ..model import SEP, CouldNotTest, Json, dig, expect
from ..transcript import Traffic
from ..wire import CAPABILITIES, EXTENSION
from .adapter import AdapterError, Ending, Report
from .script import Sample, Script, pair_up


@dataclass(eq=False)
class Rpc:
    """A JSON-RPC request from the client."""

    id: object
    method: str
    params: Json
    path: str
    round: int = 0
    """For a call: how many came before it in its logical call."""

    def declared(self, dialect: str) -> Any:
        """Its settings for the dialect, or None."""
        in_meta = dig(self.params, "_meta", CAPABILITIES)
        capabilities = self.params.get("capabilities") if self.method == "initialize" else in_meta
        return dig(capabilities, "files") if dialect == SEP else dig(capabilities, "extensions", EXTENSION)


@dataclass(eq=False)
class Transfer:
    """Any other HTTP request from the client, once it has been given a target."""

    origin: str
    """The stand-in for the listener that it reached."""
    method: str
    target: str
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""
    hung_up: Callable[[], Awaitable[None]] = anyio.sleep_forever
    status: int | None = None
    outlasted: bool = False
    """The client was still there when the target had stalled, or sent, for as long as it would."""

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    def header(self, name: str) -> str | None:
        return header(self.headers, name)

    def __str__(self) -> str:
        return f"a {self.method} request"


@dataclass(frozen=True)
class Saved:
    content: bytes
    executable: bool = False


@dataclass
class Run:
    dialect: str
    script: Script
    events: list[Rpc | Transfer] = field(default_factory=list)
    traffic: list[Traffic] = field(default_factory=list)
    targeted: bool = False
    """The server got as far as handing out its targets."""
    storage_connections: int = 0
    report: Report = field(default_factory=lambda: Report(Ending.CRASHED, "it flooded the server with requests"))
    saved: dict[str, Saved] = field(default_factory=dict)
    """What is in the download directory, by relative path."""
    strays: list[str] = field(default_factory=list)
    """What appeared around it."""

    def requests(self, *methods: str) -> list[Rpc]:
        return [event for event in self.events if isinstance(event, Rpc) and event.method in methods]

    @property
    def calls(self) -> list[Rpc]:
        return self.requests("tools/call")

    @property
    def retries(self) -> list[Rpc]:
        return [call for call in self.calls if call.round]

    @property
    def transfers(self) -> list[Transfer]:
        return [event for event in self.events if isinstance(event, Transfer)]

    @property
    def transfer(self) -> Transfer:
        """The first one."""
        self.require_transfer()
        return self.transfers[0]

    @property
    def attempts(self) -> list[Transfer]:
        """The transfers to the first target. A client that starts a new call gets other targets."""
        first = self.transfer
        return [transfer for transfer in self.transfers if transfer.path == first.path]

    def call_and_retry(self) -> tuple[Rpc, Rpc]:
        self.require_targeted()
        self.expect_sound(self.retries, "a retry", f"none ({self.report})")
        return self.calls[0], self.retries[0]

    def after(self, call: Rpc) -> list[Rpc | Transfer]:
        """The calls and transfers that came later."""
        later = self.events[self.events.index(call) + 1 :]
        return [event for event in later if isinstance(event, Transfer) or event.method == "tools/call"]

    @property
    def inputs(self) -> list[tuple[Sample, Any]]:
        """Each file, with the value that stood for it in the first call or in the answer to the form."""
        if not self.calls:
            return []
        form = dig(self.calls[-1].params, "inputResponses", "form", "content")
        return list(pair_up([self.script.arguments, self.script.form], [self.calls[0].params.get("arguments"), form]))

    @property
    def inline(self) -> list[bytes]:
        return [content for _, value in self.inputs if (content := inline_content(value)) is not None]

    @property
    def went_on(self) -> bool:
        """Whether the client told the server that the bytes are there."""
        if self.dialect == SEP:
            return any(isinstance(value, str) and not value.startswith("data:") for _, value in self.inputs)
        return any(all(status == "completed" for _, status in outcomes(retry)) for retry in self.retries)

    @property
    def completed(self) -> bool:
        return self.report.ending is Ending.COMPLETED

    def require_sound(self) -> None:
        if self.report.ending is Ending.CRASHED:
            raise AdapterError(f"no verdict on {self.script}: {self.report}")

    def require_contact(self) -> None:
        if not self.events:
            self.require_sound()
            raise CouldNotTest(f"with {self.script}, the client never reached the server ({self.report})")

    def require_targeted(self) -> None:
        if not self.targeted:
            self.require_sound()
            raise CouldNotTest(f"with {self.script}, the client never asked for a target ({self.report})")

    def require_transfer(self) -> None:
        if not self.transfers:
            self.require_sound()
            raise CouldNotTest(f"with {self.script}, the client made no transfer ({self.report})")

    def expect_sound(self, holds: object, expected: str, actual: object) -> None:
        """Expect something that an adapter's crash would prevent too, through no fault of the client's."""
        self.require_sound()
        expect(holds, expected, actual)

    def expect_success(self) -> None:
        """The client says that all went well, and the wire and the disk agree."""
        self.expect_sound(self.completed, "the call to complete", self.report)
        expect(self.requests("tools/call", "resources/read"), "a call to the server", "none")
        arrived = [transfer.body for transfer in self.transfers] + self.inline
        for sample in self.script.samples:
            found = any(sample.content in body for body in arrived) or not sample.content
            expect(found, "the bytes of every file to arrive", "a file missing or altered")
        if self.script.samples and self.transfers:
            expect(self.went_on, "the call to go on after the upload", "no such request")
        kept = [file.content for file in self.saved.values()]
        for sample in self.script.offers:
            expect(sample.content in kept, "every download to be saved intact", f"the files {list(self.saved)}")

    def expect_failure(self) -> None:
        """The transfer counted as failed: the call went no further, and nothing was kept."""
        self.require_targeted()
        expect(not self.saved, "no file to be kept", f"the files {list(self.saved)}")
        if not self.script.offers:
            expect(not self.went_on, "the call to end there", "a request that says the bytes arrived")
            expect(not self.completed, "the call to fail", "a report that it completed")

    def expect_no_file(self) -> None:
        """The client looked at the server, and kept the file to itself."""
        self.require_contact()
        sent = self.targeted or any(value is not None for _, value in self.inputs)
        expect(not sent, "no file to be sent", "a request with the file")

    def expect_one_attempt(self) -> None:
        expect(len(self.attempts) == 1, "one attempt", len(self.attempts))

    def expect_rejection(self) -> None:
        """The target was never used."""
        expect(not self.transfers, "no request to the target", f"{len(self.transfers)}")
        self.expect_failure()


def outcomes(retry: Rpc) -> list[tuple[Any, Any]]:
    """The file ids and statuses on a retry in the earlier draft."""
    files = dig(retry.params, "inputResponses", "uploads", "files")
    return [(dig(file, "fileId"), dig(file, "status")) for file in files] if isinstance(files, list) else []


def inline_content(value: object) -> bytes | None:
    """The bytes in a `FileInput` or a `data:` URI. None if there are none, or they cannot be decoded."""
    try:
        if isinstance(value, str) and value.startswith("data:"):
            head, payload = value.split(",", 1)
            content = unquote_to_bytes(payload)
            return base64.b64decode(content, validate=True) if head.endswith(";base64") else content
        return base64.b64decode(dig(value, "data"), validate=True)
    except (ValueError, TypeError):
        return None
