"""File transfer for the Model Context Protocol.

These are the public names. Each is imported on first use, because the MCP SDK takes most of a second to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp_files.client import (
        Client,
        DownloadFailed,
        OfferedFile,
        OutcomeUnknown,
        ToolNotRun,
        Transfer,
        TransferError,
        TransferPolicy,
        Upload,
    )
    from mcp_files.protocol.errors import Reason, Refusal
    from mcp_files.protocol.files import FileInfo
    from mcp_files.protocol.targets import Form, Target
    from mcp_files.server.asking import ask_for_file
    from mcp_files.server.context import Call, checked_by
    from mcp_files.server.file import Accept, Destination, File, MaxSize, RequireDigest, TransferModes
    from mcp_files.server.sdk import Files
    from mcp_files.storage import Blob, DirectoryStore, Ledger, Store
    from mcp_files.storage.http import HttpDestination

_HOMES = {
    "client": [
        "Client",
        "DownloadFailed",
        "OfferedFile",
        "OutcomeUnknown",
        "ToolNotRun",
        "Transfer",
        "TransferError",
        "TransferPolicy",
        "Upload",
    ],
    "protocol.errors": ["Reason", "Refusal"],
    "protocol.files": ["FileInfo"],
    "protocol.targets": ["Form", "Target"],
    "server.asking": ["ask_for_file"],
    "server.context": ["Call", "checked_by"],
    "server.file": ["Accept", "Destination", "File", "MaxSize", "RequireDigest", "TransferModes"],
    "server.sdk": ["Files"],
    "storage": ["Blob", "DirectoryStore", "Ledger", "Store"],
    "storage.http": ["HttpDestination"],
}

__all__ = [
    "Accept",
    "Blob",
    "Call",
    "Client",
    "Destination",
    "DirectoryStore",
    "DownloadFailed",
    "File",
    "FileInfo",
    "Files",
    "Form",
    "HttpDestination",
    "Ledger",
    "MaxSize",
    "OfferedFile",
    "OutcomeUnknown",
    "Reason",
    "Refusal",
    "RequireDigest",
    "Store",
    "Target",
    "ToolNotRun",
    "Transfer",
    "TransferError",
    "TransferModes",
    "TransferPolicy",
    "Upload",
    "ask_for_file",
    "checked_by",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
