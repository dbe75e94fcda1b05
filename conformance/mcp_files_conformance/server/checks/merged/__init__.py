"""The server rules of draft-2026-11-07, section by section, with the defects that break them."""

from ....model import MERGED, Cases

rules = Cases(MERGED, "server")
