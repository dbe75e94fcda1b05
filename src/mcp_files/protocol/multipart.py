"""`multipart/form-data` around one streamed file, in both directions."""

import re
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from mcp_files.protocol import media
from mcp_files.protocol.errors import Reason, Refusal
from mcp_files.protocol.files import FileInfo
from mcp_files.protocol.names import base_name
from mcp_files.protocol.targets import Form

FILE_FIELD = "file"
MAX_PARTS = 64
MAX_OVERHEAD = 64 * 1024  # everything in a body but the file: boundaries, part headers and fields

_FILENAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
# RFC 7578 forbids this form, so the parser drops it. .NET and older Python clients send the true name only there.
_EXTENDED_FILENAME = re.compile(rb";\s*filename\*=utf-8'[\w-]*'([^;\s\"]+)\s*(?:;|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Envelope:
    """A form's body is `head`, the file's bytes, then `tail`."""

    content_type: str
    head: bytes
    tail: bytes


def envelope(form: Form, info: FileInfo, boundary: str) -> Envelope:
    """`boundary` must hold at least 128 random bits."""
    opening = f"--{boundary}\r\nContent-Disposition: form-data; name="
    fields = "".join(f'{opening}"{name}"\r\n\r\n{value}\r\n' for name, value in form.fields)
    filename = (base_name(info.name) or "file").translate(_FILENAME_ESCAPES)
    mime_type = info.mime_type if media.is_media_type(info.mime_type) else media.UNKNOWN_TYPE
    head = f'{fields}{opening}"{form.file_field}"; filename="{filename}"\r\nContent-Type: {mime_type}\r\n\r\n'
    return Envelope(
        content_type=f"multipart/form-data; boundary={boundary}",
        head=head.encode(errors="replace"),
        tail=f"\r\n--{boundary}--\r\n".encode(),
    )


class FormReader:
    """Picks the one file out of a body that is fed in pieces. Other fields are dropped.

    The file is the part named `file`, or any part with a file name.
    """

    def __init__(self, content_type: str) -> None:
        self.name: str | None = None
        self.mime_type: str | None = None
        self._found = self._in_file = self._ended = False
        self._parts = self._overhead = self._size = 0
        self._headers: list[list[bytes]] = []
        self._output: list[bytes] = []
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        if media.essence(content_type) != "multipart/form-data" or not boundary:
            raise _invalid("a POST's body must be multipart/form-data, with a boundary")
        try:
            self._parser = MultipartParser(
                boundary,
                {
                    "on_part_begin": self._begin_part,
                    "on_header_begin": lambda: self._headers.append([b"", b""]),
                    "on_header_field": lambda data, start, end: self._add_to_header(0, data[start:end]),
                    "on_header_value": lambda data, start, end: self._add_to_header(1, data[start:end]),
                    "on_headers_finished": self._begin_data,
                    "on_part_data": self._take_data,
                    "on_end": self._end,
                },
            )
        except FormParserError:
            raise _invalid("the multipart boundary is malformed") from None

    def feed(self, data: bytes) -> list[bytes]:
        """The file's bytes within this piece of the body."""
        self._output = []
        try:
            self._parser.write(data)
        except FormParserError:
            raise _invalid("the multipart body is malformed, or a part has too many or too long headers") from None
        self._overhead += len(data) - sum(map(len, self._output))
        if self._overhead > MAX_OVERHEAD:
            raise Refusal(Reason.TOO_LARGE, f"the form's fields and headers are over the limit of {MAX_OVERHEAD} bytes")
        return self._output

    def finish(self) -> None:
        if not self._ended:
            raise _invalid("the multipart body stops before its closing boundary")
        # A browser sends an empty part with an empty name when nothing was chosen.
        if not self._found or (self.name == "" and self._size == 0):
            raise _invalid("the form holds no file; choose one and send it again")

    def _begin_part(self) -> None:
        self._headers = []
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise Refusal(Reason.TOO_LARGE, f"the form is over the limit of {MAX_PARTS} parts")

    def _add_to_header(self, side: int, data: bytes) -> None:
        self._headers[-1][side] += data

    def _begin_data(self) -> None:
        headers = {name.lower(): value for name, value in self._headers}
        disposition = headers.get(b"content-disposition", b"")
        options = parse_options_header(disposition)[1]
        if extended := _EXTENDED_FILENAME.search(disposition):
            options[b"filename"] = unquote_to_bytes(extended[1])
        self._in_file = b"filename" in options or options.get(b"name") == FILE_FIELD.encode()
        if not self._in_file:
            return
        if self._found:
            raise _invalid("the form holds more than one file; send one")
        if headers.get(b"content-transfer-encoding", b"binary").lower() not in (b"binary", b"8bit", b"7bit"):
            raise Refusal(Reason.ENCODED_BODY, "the file's part has a Content-Transfer-Encoding; send its plain bytes")
        self._found = True
        if b"filename" in options:
            self.name = options[b"filename"].decode(errors="replace").replace("%22", '"')
        if b"content-type" in headers:
            self.mime_type = headers[b"content-type"].decode("latin-1")

    def _take_data(self, data: bytes, start: int, end: int) -> None:
        if self._in_file:
            self._size += end - start
            self._output.append(data[start:end])

    def _end(self) -> None:
        self._ended = True


def _invalid(message: str) -> Refusal:
    return Refusal(Reason.INVALID_BODY, message)
