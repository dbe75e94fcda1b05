"""More tools, which give the conformance suite an occasion for every rule."""

from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult, ToolAnnotations
from pydantic import BaseModel

from mcp_files import Accept, Call, File, MaxSize, RequireDigest, TransferModes, ask_for_file, checked_by
from mcp_files.reference.fixtures import ORDERS, READ_ONLY, Description, describe, saved

CONFIRM = InputRequiredResult(
    input_requests={
        "confirm": ElicitRequest(
            params=ElicitRequestFormParams(
                message="Save this file?",
                requested_schema={"type": "object", "properties": {"confirm": {"type": "boolean"}}},
            )
        )
    }
)


class OlderAttachment(BaseModel):
    filename: str
    content_base64: str


def confirmed(answer: Any) -> InputRequiredResult | None:
    if answer is None:
        return CONFIRM
    if ElicitResult.model_validate(answer).action != "accept":
        raise ToolError("the user did not confirm")
    return None


def confirm_first(call: Call) -> InputRequiredResult | None:
    return confirmed(call.answers.get("confirm"))


def add_extra_fixtures(server: MCPServer[Any]) -> None:
    @server.tool(annotations=ToolAnnotations(idempotent_hint=True))
    async def checksum_file(file: Annotated[File, RequireDigest()]) -> dict[str, Any]:
        """Verify a file against its declared digest."""
        return await saved(file)

    @server.tool()
    async def join_files(files: list[File]) -> dict[str, Any]:
        """Take any number of files."""
        return await saved(*files)

    @server.tool(annotations=READ_ONLY)
    async def count_pages(file: Annotated[File, Accept("application/pdf"), MaxSize(65536)]) -> int:
        """Count the page objects in a small, uncompressed PDF."""
        content = (await file.read()).replace(b" ", b"")
        return content.count(b"/Type/Page") - content.count(b"/Type/Pages")

    @server.tool()
    @checked_by(confirm_first)
    async def ask_then_save(file: File) -> dict[str, Any]:
        """Ask the user to confirm before the upload."""
        return await saved(file)

    @server.tool()
    async def save_then_ask(file: File, ctx: Context) -> dict[str, Any] | InputRequiredResult:
        """Ask the user to confirm after the upload."""
        return confirmed((ctx.input_responses or {}).get("confirm")) or await saved(file)

    @server.tool(name="ask_for_file", annotations=READ_ONLY)
    async def describe_chosen_file() -> Description:
        """Ask the user for a text file in a form."""
        file = await ask_for_file("Choose a text file.", Accept("text/plain"), MaxSize(65536))
        if file is None:
            raise ToolError("the user chose no file")
        return describe(file)

    @server.tool(annotations=READ_ONLY)
    async def take_inline(file: Annotated[File, TransferModes("inline")]) -> Description:
        """Take a file that an SEP-2631 client must send as a data: URI."""
        return describe(file)

    @server.tool(annotations=READ_ONLY)
    async def take_upload(file: Annotated[File, TransferModes("upload")]) -> Description:
        """Take a file that an SEP-2631 client must upload."""
        return describe(file)

    @server.tool()
    async def attach(attachment: OlderAttachment | File) -> dict[str, Any]:
        """Take an attachment in this server's older shape, or as a file."""
        return await saved(attachment) if isinstance(attachment, File) else {"filename": attachment.filename}

    @server.resource("orders://latest.csv", mime_type="text/csv")
    async def latest_orders() -> File:
        """The latest orders, as a file-backed resource."""
        return File(ORDERS, name="latest.csv")
