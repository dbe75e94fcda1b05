"""The client checks, a module for each topic. A rule that several dialects share is written once."""

from ...model import EARLIER, MERGED, SEP, Cases

merged = Cases(MERGED, "client")
earlier = Cases(EARLIER, "client")
sep = Cases(SEP, "client")
