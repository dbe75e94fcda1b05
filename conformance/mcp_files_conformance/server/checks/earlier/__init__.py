"""The server rules of draft-2026-10-21."""

from ....model import EARLIER, Cases

rules = Cases(EARLIER, "server")
