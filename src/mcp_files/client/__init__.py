"""The SDK's client with files: pass a path, bytes or a stream as an argument, and get files back."""

from mcp_files.client.client import Client
from mcp_files.client.errors import DownloadFailed, OutcomeUnknown, ToolNotRun, TransferError
from mcp_files.client.policy import Transfer, TransferPolicy
from mcp_files.client.results import OfferedFile, ResourceResult, ToolResult
from mcp_files.client.sources import Upload
from mcp_files.protocol.files import FileInfo

__all__ = [
    "Client",
    "DownloadFailed",
    "FileInfo",
    "OfferedFile",
    "OutcomeUnknown",
    "ResourceResult",
    "ToolNotRun",
    "ToolResult",
    "Transfer",
    "TransferError",
    "TransferPolicy",
    "Upload",
]
