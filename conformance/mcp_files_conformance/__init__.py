"""The conformance suite. It speaks raw JSON-RPC and HTTP, and imports neither `mcp` nor `mcp_files`."""
