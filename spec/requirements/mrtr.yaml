# The format is described in notes/spec.md.
texts:
  - name: mrtr
    url: https://github.com/modelcontextprotocol/modelcontextprotocol/blob/b0f60ba5409db7a6582440a7b473cc0398890f15/docs/specification/2026-07-28/basic/patterns/mrtr.mdx
    excerpt: true
    requirements:
      - id: mrtr.request-kinds
        section: Server Requirements (Basic Workflow)
        level: MUST
        role: server
        rule: Each entry of `inputRequests` is a well-formed elicitation, sampling or roots request.
        fingerprints: [33bd8d8965bb]
        checks:
          - link/server/link-request-is-well-formed
        code:
          - mcp_files.protocol.dialects.link:elicit
          - mcp_files.server.asking:Questions.ask

      - id: mrtr.requests-or-state
        section: Server Requirements (Basic Workflow)
        level: MUST
        role: server
        rule: An `input_required` result has `inputRequests`, `requestState` or both.
        fingerprints: [9af781d851b6]
        checks:
          - link/server/further-rounds-have-requests-or-a-state
        code:
          - mcp_files.server.calls:ToolCall._seal

      - id: mrtr.only-declared-requests
        section: Server Requirements (Basic Workflow)
        level: MUST
        role: server
        rule: Ask only for the kinds of input that the client declared.
        fingerprints: [ffa41508ecd3, a308402deca4]
        checks:
          - link/server/link-goes-only-to-clients-that-open-urls
        code:
          - mcp_files.protocol.dialects.link:can_open_urls
          - mcp_files.server.checks:run_checks

      - id: mrtr.state-integrity
        section: Server Requirements (Basic Workflow)
        level: MUST
        role: server
        rule: A state that affects access or behaviour is guarded against tampering, and refused when it does not
          verify.
        fingerprints: [8aa92ac5f4ec, 6f92696f9596]
        checks:
          - link/server/altered-state-is-refused
        code:
          - mcp_files.protocol.tokens:Keyring.seal
          - mcp_files.protocol.retry:open_state

      - id: mrtr.state-principal
        section: Server Requirements (Basic Workflow)
        level: SHOULD
        role: server
        rule: Refuse a state that another principal presents.
        fingerprints: [467a7b9fff42, 927d482f96f5]
        checks:
          - link/server/other-principals-state-is-refused
        code:
          - mcp_files.protocol.retry:compare_call

      - id: mrtr.state-expiry
        section: Server Requirements (Basic Workflow)
        level: SHOULD
        role: server
        rule: Refuse a state after a short lifetime.
        fingerprints: [611140718ce6]
        checks:
          - link/server/expired-state-is-refused
        code:
          - mcp_files.protocol.retry:State.expires
          - mcp_files.protocol.retry:open_state

      - id: mrtr.state-request
        section: Server Requirements (Basic Workflow)
        level: SHOULD
        role: server
        rule: Refuse a state on a request other than the one that it was issued for.
        fingerprints: [06b165bb806e]
        checks:
          - link/server/state-of-another-request-is-refused
        code:
          - mcp_files.protocol.retry:compare_call

      - id: mrtr.no-assumed-answer
        section: Server Requirements (Basic Workflow)
        level: MUST
        role: server
        rule: Do not presume that the client did what was asked, or that it will retry.
        fingerprints: [816b06f482a7]
        checks:
          - link/server/acceptance-is-not-taken-for-an-upload
        code:
          - mcp_files.server.soliciting:still_missing

      - id: mrtr.validate-responses
        section: Error Handling
        level: SHOULD
        role: server
        rule: Check that `inputResponses` is well formed, and answer with a JSON-RPC error if it is not.
        fingerprints: [6bb93b18d89e, 05594c008aa6]
        checks:
          - link/server/malformed-answer-gets-an-error
        code:
          - mcp_files.protocol.dialects.link:check_answers

      - id: mrtr.ignore-extra-responses
        section: Error Handling
        level: SHOULD
        role: server
        rule: Pass over answers that were not asked for.
        fingerprints: [3858dda8fd0c]
        checks:
          - link/server/extra-answer-is-ignored
        code:
          - mcp_files.server.calls:ToolCall._hear_back

      - id: mrtr.ask-again
        section: Error Handling
        level: SHOULD
        role: server
        rule: When a needed answer is missing, ask for it again instead of failing.
        fingerprints: [6a0557403e89]
        checks:
          - draft-2026-10-21/server/missing-outcome-is-asked-for-again
          - link/server/missing-answer-is-asked-for-again
        code:
          - mcp_files.server.calls:ToolCall._hear_back
