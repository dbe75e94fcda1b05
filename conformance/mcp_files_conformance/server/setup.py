"""What the operator says about the server under test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from ..http import Headers
from ..transcript import PLAIN_HEADERS, SHORTEST_SECRET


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
        """The headers' values, whole and without a scheme such as `Bearer`, and any key in the query."""
        values = [value for name, value in [*self.headers, *self.other_headers] if not PLAIN_HEADERS.fullmatch(name)]
        values += [value for _, value in parse_qsl(urlsplit(self.url).query) if len(value) >= SHORTEST_SECRET]
        return [part for value in values for part in (value, value.rpartition(" ")[2]) if len(part) > 3]

    @property
    def shown(self) -> list[str]:
        """The words that name the server in a suggested command, without a query or arguments that may hold a key."""
        return [self.url.partition("?")[0]] if self.url else ["--", self.command[0], *["..."] * bool(self.command[1:])]
