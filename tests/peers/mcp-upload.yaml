# What mcp-upload 1.1.2 does not pass under --strict, as served by mcp_upload_server.py.
server:
  # MUST (multi round-trip requests): only input that the client declared may be asked for. `ask_for_upload` returns a
  # URL elicitation without a look at the client's capabilities.
  - link/server/link-goes-only-to-clients-that-open-urls

  # SHOULD (SEP-2631, section 1). The library has no way to mark an argument; its file is a plain string.
  - sep-2631/server/file-inputs-are-marked

  # SHOULD (SEP-2631, section 10). The library's guide has the tool turn a bad URI into a tool error, which is what
  # SEP-2356 asks for `data:` URIs. Ambiguity S33 records the tension.
  - sep-2631/server/malformed-uri-gets-32602

  # Not tested, and no fault of the library: this server is plain HTTP on loopback, and its tickets last 15 minutes.
  - sep-2631/server/upload-descriptor-is-https
  - sep-2631/server/upload-descriptor-expires
  - sep-2631/server/meaning-of-expires-at
  - link/server/expired-state-is-refused
