"""What a check, a probe and a result are, and how a check's function says what it found."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import Any, Literal, TypeVar

MERGED = "draft-2026-11-07"
EARLIER = "draft-2026-10-21"
SEP = "sep-2631"
LINK = "link"

OTHER = "other"
"""The reading of a peer that took none of those a probe names."""

MAX_LISTED_FAULTS = 10

Json = dict[str, Any]
Role = Literal["server", "client"]
Level = Literal["MUST", "SHOULD"]


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    WARN = "warn"
    OBSERVED = "observed"
    NOT_APPLICABLE = "not applicable"
    COULD_NOT_TEST = "could not test"
    HARNESS_ERROR = "harness error"


class Violation(Exception):
    """The peer broke the rule. It turns a check red, and makes a probe report `OTHER`."""

    def __init__(self, expected: str, actual: object) -> None:
        super().__init__(f"expected {expected}, got {actual}")
        self.expected = expected
        self.actual = str(actual)


class NotApplicable(Exception):
    """The peer never claimed what the rule is about."""


class CouldNotTest(Exception):
    """The rule applies but could not be tried. The message says what would allow it."""


class CannotRun(Exception):
    """Nothing could be checked. The message says why."""


def expect(holds: object, expected: str, actual: object) -> None:
    if not holds:
        raise Violation(expected, actual)


def expect_none(faults: Iterable[object], expected: str) -> None:
    listed = [*islice(faults, MAX_LISTED_FAULTS)]
    expect(not listed, expected, "; ".join(map(str, listed)))


def dig(value: Any, *keys: str | int) -> Any:
    """`value[a][b]...`, or None where a peer's JSON has no such thing."""
    for key in keys:
        try:
            value = None if isinstance(value, str) else value[key]
        except (LookupError, TypeError):
            return None
    return value


@contextmanager
def control() -> Iterator[None]:
    """Mark the steps that a check builds on. If one goes wrong, the check's own rule was never tried."""
    try:
        yield
    except Violation as violation:
        raise CouldNotTest(f"a step that this builds on must work first: {violation}") from violation


@dataclass(frozen=True, kw_only=True)
class Check:
    """A rule that a peer keeps or breaks. `run` returns if it is kept."""

    id: str
    title: str
    dialect: str
    role: Role
    requirements: tuple[str, ...]
    defect: str
    """The name of the defect that turns this check red."""
    level: Level | None = None
    """Only for rules outside the catalogue. Otherwise the requirements' level decides between fail and warn."""
    last: bool = False
    """Whether it looks back over the whole run, and so waits for the other checks."""
    run: Callable[[Any], Awaitable[None]] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Probe:
    """A question that the text leaves open. `run` returns the name of the reading that the peer took."""

    id: str
    title: str
    dialect: str
    role: Role
    label: str
    readings: Mapping[str, str] = field(hash=False)
    """What each reading means, by its name."""
    variant: str
    """The name of the defect under which the reference takes another reading."""
    run: Callable[[Any], Awaitable[str]] = field(repr=False)

    @property
    def defect(self) -> str:
        return self.variant


Case = Check | Probe


@dataclass(frozen=True)
class Exchange:
    """A request and its response as redacted text."""

    request: str
    response: str


@dataclass(frozen=True)
class Result:
    """All of its text is redacted, but comes partly from the peer: escape it wherever it is shown."""

    case: Case
    outcome: Outcome
    expected: str = ""
    actual: str = ""
    """What was seen instead, or why there is no verdict."""
    reading: str | None = None
    exchanges: tuple[Exchange, ...] = ()
    seconds: float = 0.0


REGISTERED: dict[str, Case] = {}

CheckFunction = TypeVar("CheckFunction", bound=Callable[[Any], Awaitable[None]])
ProbeFunction = TypeVar("ProbeFunction", bound=Callable[[Any], Awaitable[str]])


@dataclass(frozen=True)
class Cases:
    """Registers functions as one dialect's checks and probes. Stack the decorators to serve several dialects.

    The function's name becomes the id, `dialect/role/name-in-words`, and its docstring's first line the title.
    """

    dialect: str
    role: Role

    def check(
        self, *requirements: str, defect: str, level: Level | None = None, last: bool = False
    ) -> Callable[[CheckFunction], CheckFunction]:
        def register(run: CheckFunction) -> CheckFunction:
            _add(Check(**self._naming(run), requirements=requirements, defect=defect, level=level, last=last, run=run))
            return run

        return register

    def probe(
        self, label: str, readings: Mapping[str, str], *, variant: str
    ) -> Callable[[ProbeFunction], ProbeFunction]:
        def register(run: ProbeFunction) -> ProbeFunction:
            _add(Probe(**self._naming(run), label=label, readings=readings, variant=variant, run=run))
            return run

        return register

    def _naming(self, run: Callable[..., object]) -> dict[str, Any]:
        return {
            "id": f"{self.dialect}/{self.role}/{run.__name__.replace('_', '-')}",
            "title": (inspect.getdoc(run) or "").partition("\n")[0],
            "dialect": self.dialect,
            "role": self.role,
        }


def _add(case: Case) -> None:
    if case.id in REGISTERED:
        raise ValueError(f"two checks or probes are called {case.id}")
    REGISTERED[case.id] = case
