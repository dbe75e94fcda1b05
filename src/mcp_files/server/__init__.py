"""The server side. `sdk` is the only module here that knows the MCP SDK."""
