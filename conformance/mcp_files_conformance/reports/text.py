"""Keeps a peer's or a user's text inert, wherever it is shown."""

import re
from pathlib import Path

MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~#!@$]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


class BadFile(Exception):
    """A baseline or a report that cannot be read or written. The message is fit to show."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(one_line(f"{path} {problem}"))


def printable(text: str) -> str:
    """Spell out what a terminal would obey, XML forbids or a reader cannot see, keeping line feeds."""
    return "\n".join(one_line(line) for line in text.split("\n"))


def one_line(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def markdown(text: str) -> str:
    """One line that fits a table's cell, and makes no link, image or markup."""
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(text))
