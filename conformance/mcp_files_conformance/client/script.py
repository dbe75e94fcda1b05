"""A script says what the client is asked to do, and how the server behaves meanwhile.

Each variation is made from another script with `but`. That other script is its control: the client must get
through it before anything is concluded from the variation.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Literal, Self

from ..listen import Response
from ..model import Json
from ..wire import digest_of

# Stand-ins that are filled in on the way out. All three origins are listeners of ours on 127.0.0.1.
MCP = "{mcp}"
STORAGE = "{storage}"
PLAIN = "{plain}"
STORAGE_PORT = "{storage-port}"
FOLDER = "{folder}"

ABSENT: Any = object()
"""In a patch: leave this member out."""

TOOL = "handle_files"
RESOURCE = "mcp-resource://script/report"
TOKEN = "Bearer mcp-token-5d1c7e90"
API_KEY = ("X-Api-Key", "api-key-83fa62b4")
SIGNATURE = "signature-c41b9e07"
PAST = "2020-01-01T00:00:00Z"


@dataclass(frozen=True)
class Sample:
    content: bytes
    name: str | None = "sample.txt"
    mime_type: str | None = "text/plain"

    @property
    def digest(self) -> Json:
        return digest_of(self.content)


TEXT = Sample(b"Tide at dawn: 4.2 m\r\nTide at dusk: 0.7 m\n")
OTHER_TEXT = Sample(b"Wind from the west, rising.\n", "weather.txt")
BINARY = Sample(bytes(place * 167 % 256 for place in range(13, 269)), "blob", None)
EMPTY = Sample(b"", "empty.txt")


class Step(Enum):
    """What the server does with a request. A `Response`, or a JSON-RPC `result` or `error` member, is a step too."""

    REQUEST_UPLOADS = auto()
    """Finishes instead, if no file awaits a transfer."""
    ASK = auto()
    """Asks for a form to be filled in."""
    FINISH = auto()
    HANG_UP = auto()


class Answer(Enum):
    """What a target does with a transfer. A `Response` is an answer too."""

    SUCCEED = auto()
    HANG_UP = auto()
    NEVER_END = auto()
    """Keeps sending until the client hangs up, or has had far too much."""
    CUT_SHORT = auto()
    """Announces the whole file, sends half and hangs up."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Script:
    label: str
    control: Self | None = None
    needs: Literal["upload", "download", "inline", None] = None

    # What the client is given.
    arguments: Json = field(default_factory=dict)
    form: Json | None = None
    """The user's answer to a form, for a script that asks."""
    reads_resource: bool = False
    transport: Literal["https", "http", "stdio"] = "https"
    address: str = "/mcp"
    sends_token: bool = True
    allowlisted: bool = True
    proxied: bool = False
    already_saved: Sequence[Sample] = ()
    tries: int = 1
    """How often the user makes the call, should it fail."""

    # What the server says.
    settings: Json | None = field(default_factory=dict)
    """A patch on the extension's usual settings. With None, it is not advertised."""
    marker: Json = field(default_factory=dict)
    schema: Callable[[Json], Json] | None = None
    """Makes the input schema from the dialect's marked schema. By default, it follows the arguments."""
    steps: Sequence[Step | Response | Json] = (Step.REQUEST_UPLOADS, Step.FINISH)
    """One for each round of a logical call. The last is repeated."""
    overrides: Mapping[str, Json] = field(default_factory=dict)
    """Steps for other methods."""
    redirects: Collection[str] = ()
    """The methods for which the MCP address answers 307, or "*"."""
    state: str = "state-7b20e6d1"
    result: Json = field(default_factory=dict)
    """A patch on the tool's result."""
    offers: Sequence[Sample] = ()
    described: Json = field(default_factory=dict)
    """A patch on what the server states about a file: its name, size or digest."""
    restated: Json = field(default_factory=dict)
    """A further patch, on what `files/authorizeDownload` states."""
    authorization: Json = field(default_factory=dict)
    """A patch on that method's whole result."""
    target: Json = field(default_factory=dict)
    """A patch on every target."""
    targets: Callable[[list[Json]], list[Json]] = list
    """Edits the list of targets."""
    asks_for_nothing: bool = False
    """Request uploads even if no file awaits one."""
    grows: bool = False
    """The files on the client's disk get longer once their size has been declared."""

    # What the targets do.
    answers: Sequence[Answer | Response] = (Answer.SUCCEED,)
    """One for each transfer. The last is repeated."""
    stalls_others: bool = False
    """The first target to be reached gives the answers. Any other waits for the client to hang up."""

    def __str__(self) -> str:
        return f"{self.label} ({self.needs})" if self.control and self.needs else self.label

    def but(self, label: str, **changes: Any) -> Self:
        return replace(self, label=label, control=self, **changes)

    def unlisted(self) -> Self:
        """The same with the allowlist withheld. A variation keeps its control."""
        return replace(self, allowlisted=False, control=self.control or self)

    def with_targets(self, patches: Mapping[str, Json]) -> list[Self]:
        """A variation for each row of a table of labels and patches."""
        return [self.but(label, target=self.target | patch) for label, patch in patches.items()]

    def with_statuses(self, *statuses: int, headers: Sequence[tuple[str, str]] = ()) -> list[Self]:
        return [self.but(f"HTTP {status}", answers=[Response(status, headers)]) for status in statuses]

    @property
    def samples(self) -> list[Sample]:
        return [sample for sample, _ in pair_up([self.arguments, self.form], None)]


def pair_up(asked: object, sent: Any) -> Iterator[tuple[Sample, Any]]:
    """Each sample among the arguments, with whatever the client put in its place."""
    if isinstance(asked, Sample):
        yield asked, sent
    elif isinstance(asked, dict):
        for name, value in asked.items():
            yield from pair_up(value, sent.get(name) if isinstance(sent, dict) else None)
    elif isinstance(asked, list):
        for index, value in enumerate(asked):
            yield from pair_up(value, sent[index] if isinstance(sent, list) and index < len(sent) else None)


def patched(value: Json, patch: Json) -> Json:
    return {name: member for name, member in (value | patch).items() if member is not ABSENT}


def error(code: int, message: str) -> Json:
    return {"error": {"code": code, "message": message}}


def at_path(**members: object) -> Json:
    """A patch that turns a `url` target into a `path` target."""
    return {"url": ABSENT, "path": "/file-0", **members}


UPLOAD = Script(label="a plain upload", needs="upload", arguments={"note": "für später", "file": TEXT})
DOWNLOAD = Script(label="a plain download", needs="download", offers=[TEXT])
INLINE = Script(
    label="a small file, where only inline is offered",
    needs="inline",
    arguments=UPLOAD.arguments,
    settings={"upload": ABSENT, "maxInlineBytes": 1000},
    marker={"transferModes": ["inline"]},
)
TWO_FILES = UPLOAD.but("two files", arguments={"first": TEXT, "second": OTHER_TEXT})
