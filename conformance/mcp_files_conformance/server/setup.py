"""What the operator says about the server under test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..http import Headers
from ..transcript import PLAIN_HEADERS


class CannotRun(Exception):
    """Nothing could be checked. The message says why."""


@dataclass(frozen=True, kw_only=True)
class Setup:
    url: str = ""
    command: Sequence[str] = ()
    """Starts a server on stdio, where there is no `url`."""
    environment: Mapping[str, str] | None = field(default=None, repr=False)
    headers: Headers = field(default=(), repr=False)
    other_headers: Headers = field(default=(), repr=False)
    """Those that differ for a second principal."""
    ca_file: Path | None = None
    allow: Sequence[str] = ()
    """Host names, addresses and networks that targets may name although they are not public."""
    tools: Sequence[str] = ()
    arguments: Mapping[str, str] = field(default_factory=dict)
    """Values as typed, which each tool's schema gives a type."""
    samples: Sequence[Path] = ()
    once_only: bool = False
    """Whether the named tools are unsafe to run twice, which the wire does not say."""
    state_lifetime: float | None = None
    """The seconds after which every `requestState` has expired. Rules about expiry run only if it is given."""
    timeout: float = 10.0
    wait: float = 0.0

    @property
    def secrets(self) -> list[str]:
        """The headers' values, whole and without a scheme such as `Bearer`."""
        values = [value for name, value in [*self.headers, *self.other_headers] if not PLAIN_HEADERS.fullmatch(name)]
        return [part for value in values for part in (value, value.rpartition(" ")[2]) if len(part) > 3]
