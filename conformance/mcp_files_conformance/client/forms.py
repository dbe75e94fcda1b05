"""Takes a multipart body apart strictly, keeping each part's headers as they were written."""

import re
from dataclasses import dataclass

from ..http import header
from ..model import Violation, expect
from .run import Transfer

BOUNDARY = re.compile(r'multipart/form-data\s*;.*\bboundary=(?:"([^"]+)"|([^\s;]+))', re.IGNORECASE)
PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;\s]*)')


@dataclass(frozen=True)
class Part:
    parameters: dict[str, str]
    """Those of `Content-Disposition`, with any quotes still on."""
    content_type: str | None
    content: bytes

    @property
    def name(self) -> str:
        return self.parameters.get("name", "").strip('"')


def boundary_of(transfer: Transfer) -> str:
    content_type = transfer.header("content-type")
    found = BOUNDARY.match(content_type or "")
    if not found:
        raise Violation("multipart/form-data with a boundary", f"the Content-Type {content_type}")
    return found[1] or found[2]


def parts_of(transfer: Transfer) -> list[Part]:
    _, *pieces = (b"\r\n" + transfer.body).split(b"\r\n--" + boundary_of(transfer).encode("latin-1"))
    expect(len(pieces) > 1 and pieces[-1].startswith(b"--"), "parts and a closing boundary", "another body")
    return [_part(piece) for piece in pieces[:-1]]


def _part(piece: bytes) -> Part:
    head, blank_line, content = piece.partition(b"\r\n\r\n")
    expect(blank_line, "a blank line after each part's headers", "none")
    lines = [line.partition(":") for line in head.decode(errors="replace").split("\r\n")[1:]]
    headers = [(name, value.strip()) for name, _, value in lines]
    parameters = PARAMETER.findall(header(headers, "content-disposition") or "")
    return Part({name.lower(): value for name, value in parameters}, header(headers, "content-type"), content)
