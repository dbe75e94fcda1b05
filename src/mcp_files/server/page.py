"""The page that a person sees at an upload link."""

from starlette.responses import PlainTextResponse, Response

from mcp_files.protocol.errors import JSON
from mcp_files.protocol.tokens import Grant


def render(server: str, grant: Grant | None, status: JSON, http_status: int, *, uploaded: bool) -> Response:
    return PlainTextResponse(str(status["status"]), http_status)
