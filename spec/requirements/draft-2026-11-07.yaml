# The format is described in notes/spec.md.
texts:
  - name: draft-2026-11-07
    url: https://github.com/modelcontextprotocol/experimental-ext-file-uploads/blob/0b61430f3cba684493e05759e34b14ee5ef24822/specification/draft/file-uploads.md
    requirements:
      - id: merged.capabilities.declare
        section: Capabilities
        level: MUST
        role: client
        rule: Name the extension among the client capabilities of each request that could need it, `tools/list`
          too. A call with only inline files is exempt.
        fingerprints: [9fe9c60e3533, ac64bdb1db01, a2b59611f2ea, 418f0cd6b0ec]
        checks:
          - draft-2026-11-07/client/declares-the-extension
          - draft-2026-11-07/client/sends-well-formed-requests
        code:
          - mcp_files.client.peer:Peer.declare
          - mcp_files.client.wire:Middleware._declare

      - id: merged.capabilities.same-settings
        section: Capabilities
        level: MUST
        role: client
        rule: Keep the declared settings unchanged from a call's first request to its last retry.
        fingerprints: [9fe9c60e3533]
        checks:
          - draft-2026-11-07/client/keeps-its-settings
        code:
          - mcp_files.client.peer:Peer.declare

      - id: merged.capabilities.advertise
        section: Capabilities
        level: MUST
        role: server
        rule: Announce the extension in `server/discover`, as an object whose `upload`, `maxInlineBytes` and `revision`
          have their defined types and meanings.
        fingerprints: [ee655eab5f7e, ac64bdb1db01, 9a62cd8b7f45, f4c5ee2fbe6e, aed7e071f02e, b8db11003119, 220c6f8e84d7,
          840226ebe9d5, fdca3b610a8d]
        checks:
          - draft-2026-11-07/server/extension-is-advertised
          - draft-2026-11-07/server/inline-file-at-the-limit-is-accepted
        code:
          - mcp_files.server.listing:advertise
          - mcp_files.protocol.dialects.merged:Merged.advertise

      - id: merged.capabilities.server-unknown-revision
        section: Capabilities
        level: SHOULD
        role: server
        rule: Leave the extension off for a request that declares an unknown `revision`.
        fingerprints: [2aa301d18c7e]
        checks:
          - draft-2026-11-07/server/unknown-revision-leaves-uploads-off
        code:
          - mcp_files.protocol.dialects.draft:settings_of

      - id: merged.capabilities.client-unknown-revision
        section: Capabilities
        level: SHOULD
        role: client
        rule: Leave the extension off with a server that advertises an unknown `revision`.
        fingerprints: [2aa301d18c7e]
        checks:
          - draft-2026-11-07/client/shuns-an-unknown-revision
        code:
          - mcp_files.protocol.dialects.draft:settings_of

      - id: merged.capabilities.server-ignores-unknown
        section: Capabilities
        level: MUST
        role: server
        rule: Pass over unknown members of the client's settings.
        fingerprints: [82c2fc345f52]
        checks:
          - draft-2026-11-07/server/unknown-settings-are-ignored
        code:
          - mcp_files.protocol.dialects.merged:Merged.declared

      - id: merged.capabilities.client-ignores-unknown
        section: Capabilities
        level: MUST
        role: client
        rule: Pass over unknown members of the server's settings.
        fingerprints: [82c2fc345f52]
        checks:
          - draft-2026-11-07/client/ignores-unknown-settings
        code:
          - mcp_files.protocol.dialects.merged:Merged.advertised

      - id: merged.capabilities.only-if-advertised
        section: Capabilities
        level: MUST
        role: client
        rule: Send no file to a server that does not announce the extension.
        fingerprints: [722a4b776dd7]
        checks:
          - draft-2026-11-07/client/waits-for-the-advertisement
        code:
          - mcp_files.client.peer:Peer.connected
          - mcp_files.client.peer:Peer.draft_for

      - id: merged.capabilities.inline-limit
        section: Capabilities
        level: MUST
        role: client
        rule: Keep a request's decoded inline bytes, summed over its files, within `maxInlineBytes`; no value means
          none.
        fingerprints: [291b20ecc7dd, 48747436d79c, e11a705c27f0]
        checks:
          - draft-2026-11-07/client/keeps-within-the-inline-limit
        code:
          - mcp_files.client.drafts:choose_inline

      - id: merged.capabilities.upload-only-if-advertised
        section: Capabilities
        level: MUST
        role: client
        rule: Ask for no out-of-band transfer unless the server announces `upload`.
        fingerprints: [9bbe41d81960, 77bea87de956]
        checks:
          - draft-2026-11-07/client/uploads-only-if-advertised
        code:
          - mcp_files.client.drafts:choose_inline

      - id: merged.capabilities.choose-transfer
        section: Capabilities
        level: MAY
        role: client
        rule: A file that fits the inline limit may travel inline, and any other out of band.
        fingerprints: [dad3dcd5ffa7]
        code:
          - mcp_files.client.drafts:choose_inline

      - id: merged.capabilities.inline-undeclared
        section: Capabilities
        level: MUST
        role: server
        rule: Take inline files from a request that does not declare the extension.
        fingerprints: [696d2823c8e3]
        checks:
          - draft-2026-11-07/server/inline-file-needs-no-declaration
        code:
          - mcp_files.protocol.negotiation:Served.for_value

      - id: merged.arguments.marker
        section: File Arguments
        level: MUST
        role: server
        rule: Put `x-mcp-file` on the object schema itself (a property, an array's items, an `anyOf` or `oneOf`
          branch); its `accept` is a list of strings and its `maxSize` a number.
        fingerprints: [c6e1bc8f5606, ef38c712bda9, 26b620342e19, 508b1e222e34, 746a4f3bd46e]
        checks:
          - draft-2026-11-07/server/markers-are-well-formed
        code:
          - mcp_files.protocol.dialects.draft:Draft.file_schema
          - mcp_files.protocol.files:Rule.to_wire

      - id: merged.arguments.find-markers
        section: File Arguments
        level: MUST
        role: client
        rule: Recognise a file argument on a property, on an array's items and on an `anyOf` or `oneOf` branch.
        fingerprints: [ef38c712bda9]
        checks:
          - draft-2026-11-07/client/finds-every-marker
        code:
          - mcp_files.protocol.markers:SlotFinder.find
          - mcp_files.client.arguments:with_schemas

      - id: merged.arguments.schema-requires-shape
        section: File Arguments
        level: MUST
        role: server
        rule: 'A marked schema admits only a `FileInput`: an object with at least `id`, `mimeType` and `size`.'
        fingerprints: [2e6dcbf2c788]
        checks:
          - draft-2026-11-07/server/marked-schemas-require-the-file-shape
        code:
          - mcp_files.protocol.dialects.draft:Draft.file_schema

      - id: merged.arguments.file-input-shape
        section: File Arguments
        level: MUST
        role: client
        rule: 'Send each file as a `FileInput`: an `id` of 1 to 128 characters, `mimeType` (`application/octet-stream`
          when not known), the true `size`, and, where given, a SHA-256 `digest` in unpadded base64url and base64
          `data`.'
        fingerprints: [0dfba88fbbc8, 3c5bd6f23aca, 20ebf9ff3152, dc0a938d279d, 9bbcff8a4d41, 7e5893712a71]
        checks:
          - draft-2026-11-07/client/describes-each-file
        code:
          - mcp_files.protocol.dialects.draft:Draft.write_file
          - mcp_files.client.drafts:Call.describe

      - id: merged.arguments.unique-ids
        section: File Arguments
        level: MUST
        role: client
        rule: Give no two files of one call the same `id`.
        fingerprints: [0fbdb5f28f0e]
        checks:
          - draft-2026-11-07/client/gives-each-file-its-own-id
        code:
          - mcp_files.client.drafts:Call.describe

      - id: merged.arguments.validate-size
        section: File Arguments
        level: MUST
        role: server
        rule: Compare the decoded length with `size` before the bytes are put to use.
        fingerprints: [e1d8b9631320]
        checks:
          - draft-2026-11-07/server/inline-data-of-another-size-is-refused
        code:
          - mcp_files.server.arguments:file_at_hand
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: merged.arguments.required-digest
        section: File Arguments
        level: MUST
        role: server
        rule: Where the schema demands `digest`, verify it for inline files and for empty ones.
        fingerprints: [aadfe68ca7a1]
        checks:
          - draft-2026-11-07/server/empty-file-with-a-wrong-required-digest-is-refused
          - draft-2026-11-07/server/inline-data-with-a-wrong-required-digest-is-refused
        code:
          - mcp_files.server.arguments:file_at_hand
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: merged.arguments.empty-omits-data
        section: File Arguments
        level: MUST
        role: client
        rule: Leave `data` out when `size` is 0.
        fingerprints: [4e4e38c4df60, b12e1742c2b9]
        checks:
          - draft-2026-11-07/client/omits-data-for-an-empty-file
        code:
          - mcp_files.protocol.dialects.merged:Merged.write_file

      - id: merged.arguments.empty-file
        section: File Arguments
        level: MUST
        role: server
        rule: Read `size` 0 without `data` as a file of no bytes.
        fingerprints: [52935f1141f8, 95cfbd704989]
        checks:
          - draft-2026-11-07/server/empty-file-is-accepted
        code:
          - mcp_files.protocol.dialects.draft:Draft.read_file

      - id: merged.arguments.empty-no-target
        section: File Arguments
        level: MUST
        role: server
        rule: Hand out no target for an empty file.
        fingerprints: [52935f1141f8]
        checks:
          - draft-2026-11-07/server/empty-file-gets-no-target
          - draft-2026-11-07/server/inline-and-empty-files-beside-an-upload-get-no-target
        code:
          - mcp_files.protocol.dialects.draft:Draft.read_file

      - id: merged.arguments.empty-data-string
        section: File Arguments
        level: SHOULD
        role: server
        rule: 'Read `size` 0 with `data: ""` as an empty file too, even where inline transfer is off.'
        fingerprints: [32f033a766b9]
        checks:
          - draft-2026-11-07/server/empty-data-string-is-an-empty-file
        code:
          - mcp_files.protocol.dialects.draft:Draft.read_file

      - id: merged.arguments.server-accepts-keyword
        section: File Arguments
        level: MUST
        role: server
        rule: Schema validation, strict or not, does not trip over `x-mcp-file`.
        fingerprints: [4cf01d32ee7c]
        checks:
          - draft-2026-11-07/server/inline-file-is-accepted
          - draft-2026-11-07/server/retry-after-the-upload-runs-the-tool
        code:
          - mcp_files.server.file:File.__get_pydantic_json_schema__
          - mcp_files.server.checks:validate

      - id: merged.arguments.client-accepts-keyword
        section: File Arguments
        level: MUST
        role: client
        rule: Schema validation, strict or not, does not trip over `x-mcp-file`.
        fingerprints: [4cf01d32ee7c]
        checks:
          - draft-2026-11-07/client/accepts-the-keyword
        unimplemented: The client runs no validator over input schemas.

      - id: merged.hosts.hide-schema
        section: File Arguments
        level: SHOULD
        role: host
        rule: Keep a marked schema (of a union, only the marked branch) from a model that writes its arguments token
          by token.
        fingerprints: [c9f61b8e0281, 8cd19b1a39f3]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.client:Client.tools_for_model
          - mcp_files.client.arguments:schema_with_handles

      - id: merged.hosts.substitute-handle
        section: File Arguments
        level: MAY
        role: host
        rule: The model may be given a handle parameter instead, which the host swaps for the `FileInput`.
        fingerprints: [40d7e7f66caa]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.arguments:schema_with_handles
          - mcp_files.client.arguments:resolve_handles

      - id: merged.hosts.bind-on-approval
        section: File Arguments
        level: MUST
        role: host
        rule: Attach a file only if the user picked it or the policy for values from the model approves.
        fingerprints: [cebdb5a247f2, 97c809dbff58]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.arguments:resolve_handles
          - mcp_files.client.sending:Sender.send

      - id: merged.hosts.no-targets-in-context
        section: File Arguments
        level: MUST
        role: host
        rule: Keep every target away from the model.
        fingerprints: [38b45bb4322d]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.results:plain_tool_result
          - mcp_files.protocol.dialects.merged:Merged.strip_downloads

      - id: merged.hosts.no-bytes-in-context
        section: File Arguments
        level: MUST
        role: host
        rule: Never route a file's bytes through the model to build a `FileInput`.
        fingerprints: [38b45bb4322d]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.arguments:schema_with_handles
          - mcp_files.client.arguments:resolve_handles

      - id: merged.initial.all-arguments
        section: Initial Call
        level: MUST
        role: client
        rule: The first call has all its arguments, with no `data` on the files that go out of band.
        fingerprints: [21583c1a35b3]
        checks:
          - draft-2026-11-07/client/sends-all-arguments-at-once
        code:
          - mcp_files.client.drafts:Call.describe

      - id: merged.initial.approval
        section: Initial Call
        level: MUST
        role: host
        rule: Before each new call, get consent (the user's, or the operator's policy if unattended) for the file
          to reach the server and its storage.
        fingerprints: [98519be9db04, 93aecf0e2571]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.client:Client.approve
          - mcp_files.client.sending:Sender.send

      - id: merged.initial.check-metadata
        section: Initial Call
        level: SHOULD
        role: server
        rule: 'Refuse at once, with a tool error, whatever can be judged without the bytes: destination, quota,
          `accept`, `maxSize`.'
        fingerprints: [7484898474bb, 48747436d79c]
        checks:
          - draft-2026-11-07/server/oversized-file-is-refused-before-the-upload
          - draft-2026-11-07/server/unaccepted-type-is-refused-before-the-upload
        code:
          - mcp_files.server.calls:ToolCall._begin
          - mcp_files.protocol.files:Rule.check
          - mcp_files.server.checks:run_checks

      - id: merged.initial.metadata-untrusted
        section: Initial Call
        level: MUST
        role: server
        rule: Take a file's metadata as the client's claim, not as fact.
        fingerprints: [dd6f5dafe628]
        checks:
          - draft-2026-11-07/server/inline-bytes-of-another-type-are-refused
          - draft-2026-11-07/server/inline-data-of-another-size-is-refused
        code:
          - mcp_files.server.intake:checked
          - mcp_files.server.arguments:confirmed_file

      - id: merged.initial.recheck-size
        section: Initial Call
        level: MUST
        role: server
        rule: Measure the bytes that arrived against `size`.
        fingerprints: [d9dc5241e4a6]
        checks:
          - draft-2026-11-07/server/long-upload-does-not-run-the-tool
          - draft-2026-11-07/server/short-upload-does-not-run-the-tool
        code:
          - mcp_files.server.intake:checked
          - mcp_files.server.arguments:confirmed_file

      - id: merged.initial.recheck-type
        section: Initial Call
        level: MUST
        role: server
        rule: Where the tool limits types, judge the type again on the bytes that arrived.
        fingerprints: [d9dc5241e4a6]
        checks:
          - draft-2026-11-07/server/inline-bytes-of-another-type-are-refused
          - draft-2026-11-07/server/uploaded-bytes-of-another-type-are-refused
        code:
          - mcp_files.protocol.media:judge
          - mcp_files.server.arguments:confirmed_file

      - id: merged.initial.unverified-digest
        section: Initial Call
        level: MUST
        role: server
        rule: Base nothing on a `digest` that was not verified.
        fingerprints: [f03567f551fd]
        checks:
          - draft-2026-11-07/server/known-digest-is-no-substitute-for-the-bytes
        code:
          - mcp_files.server.arguments:confirmed_file

      - id: merged.upload.result-shape
        section: Upload Request
        level: MUST
        role: server
        rule: 'Answer accepted out-of-band files with `resultType: "upload_required"`, a list of `uploads` and a
          `requestState` string.'
        fingerprints: [74a1ee4667e6, 88978eecd17a, dcd59a846776, b562f342cd33]
        checks:
          - draft-2026-11-07/server/every-message-fits-its-schema
          - draft-2026-11-07/server/upload-request-has-its-shape
        code:
          - mcp_files.protocol.dialects.merged:Merged.request_uploads
          - mcp_files.server.calls:ToolCall._seal

      - id: merged.upload.target-shape
        section: Upload Request
        level: MUST
        role: server
        rule: Each upload target has `fileId`, `credentials` and either an https `url` or a `path`; `method`, `form`
          (with POST only), `headers` and `expiresAt` are well formed, and no rule makes a client reject it.
        fingerprints: [80553a3d7c46, e16de8ae6887, c481f88d5441, 59f520ed4519, 5204e382b83d, 9472230d730f, 2e546f04c006,
          fa07b03fdbad, 99891246f059, a646b7bb9e58, a8dde74a05dd]
        checks:
          - draft-2026-11-07/server/every-message-fits-its-schema
          - draft-2026-11-07/server/upload-targets-are-acceptable
        code:
          - mcp_files.server.issuing:Issuer.upload_target
          - mcp_files.protocol.dialects.merged:_write_upload
          - mcp_files.server.issuing:_vetted

      - id: merged.upload.only-tools-call
        section: Upload Request
        level: MUST
        role: server
        rule: No method but `tools/call` is answered with `upload_required`.
        fingerprints: [1a639ba01e74]
        checks:
          - draft-2026-11-07/server/only-a-tool-call-gets-an-upload-request
        code:
          - mcp_files.server.layers:Layers._inner

      - id: merged.upload.only-if-declared
        section: Upload Request
        level: MUST
        role: server
        rule: A request without `upload` in its declaration never gets `upload_required`.
        fingerprints: [1a639ba01e74]
        checks:
          - draft-2026-11-07/server/no-upload-request-without-upload
        code:
          - mcp_files.server.calls:ToolCall._require_upload

      - id: merged.upload.file-id-matches
        section: Upload Request
        level: MUST
        role: server
        rule: Each target names a file of the call that has bytes and came without `data`.
        fingerprints: [25716fc96a42]
        checks:
          - draft-2026-11-07/server/every-file-without-data-gets-one-target
          - draft-2026-11-07/server/inline-and-empty-files-beside-an-upload-get-no-target
        code:
          - mcp_files.server.calls:ToolCall._begin

      - id: merged.upload.lists-every-file
        section: Upload Request
        level: MUST
        role: server
        rule: Each file that has bytes and came without `data` gets exactly one target.
        fingerprints: [8c35fc12f523]
        checks:
          - draft-2026-11-07/server/every-file-without-data-gets-one-target
        code:
          - mcp_files.server.calls:ToolCall._begin

      - id: merged.upload.record-in-state
        section: Upload Request
        level: MUST
        role: server
        rule: The state remembers, through every later round of the call, that targets were handed out.
        fingerprints: [e9ffb13a9164]
        checks:
          - draft-2026-11-07/server/answer-after-the-upload-finishes-the-call
          - draft-2026-11-07/server/retry-gets-no-second-upload-request
        code:
          - mcp_files.protocol.retry:State.uploads
          - mcp_files.server.calls:ToolCall._next_state

      - id: merged.upload.only-once
        section: Upload Request
        level: MUST
        role: server
        rule: A call that already got its targets is never given `upload_required` again.
        fingerprints: [4344be2204b1]
        checks:
          - draft-2026-11-07/server/answer-after-the-upload-finishes-the-call
          - draft-2026-11-07/server/retry-gets-no-second-upload-request
        code:
          - mcp_files.server.calls:ToolCall.answer

      - id: merged.upload.target-per-call
        section: Upload Request
        level: MUST
        role: server
        rule: A target serves one call only.
        fingerprints: [07661728f9ed]
        checks:
          - draft-2026-11-07/server/bytes-for-one-call-do-not-serve-another
        code:
          - mcp_files.server.soliciting:grant_for
          - mcp_files.protocol.tokens:Grant.call

      - id: merged.upload.before-task
        section: Upload Request
        level: MUST
        role: server
        rule: With the Tasks extension, the targets come first and the task afterwards.
        fingerprints: [39a5a339a878]
        checks:
          - draft-2026-11-07/server/upload-request-comes-before-any-task
        code:
          - mcp_files.server.calls:ToolCall.answer

      - id: merged.upload.bind-state
        section: Upload Request
        level: MUST
        role: server
        rule: Tie the state to the tool, every argument, the files' targets and the principal where there is one.
        fingerprints: [f3885254bc50]
        checks:
          - draft-2026-11-07/server/bytes-for-one-call-do-not-serve-another
          - draft-2026-11-07/server/changed-file-metadata-is-refused
          - draft-2026-11-07/server/changed-other-argument-is-refused
          - draft-2026-11-07/server/changed-tool-is-refused
          - draft-2026-11-07/server/other-principals-retry-is-refused
        code:
          - mcp_files.protocol.retry:State
          - mcp_files.server.calls:ToolCall._next_state

      - id: merged.upload.carry-input-responses
        section: Upload Request
        level: MUST
        role: server
        rule: Keep in the state any earlier answers that are still needed, since the client will not send them again.
        fingerprints: [f9e701e4b144, f1e068de6465]
        checks:
          - draft-2026-11-07/server/answers-from-before-the-upload-are-kept
        code:
          - mcp_files.protocol.retry:State.answers
          - mcp_files.server.calls:ToolCall._resume

      - id: merged.upload.state-expires
        section: Upload Request
        level: MUST
        role: server
        rule: Every state stops being valid at some time.
        fingerprints: [7758b5c6ca3f]
        checks:
          - draft-2026-11-07/server/expired-state-is-refused
        code:
          - mcp_files.protocol.retry:State.expires
          - mcp_files.protocol.retry:open_state

      - id: merged.upload.state-protected
        section: Upload Request
        level: MUST
        role: server
        rule: Guard the state against tampering, as the base protocol demands for `input_required`.
        fingerprints: [7758b5c6ca3f]
        checks:
          - draft-2026-11-07/server/altered-state-is-refused
        code:
          - mcp_files.protocol.tokens:Keyring.seal
          - mcp_files.protocol.retry:open_state

      - id: merged.upload.target-within-state
        section: Upload Request
        level: MUST
        role: server
        rule: A target stops working no later than its state does.
        fingerprints: [c3d6b8825299]
        checks:
          - draft-2026-11-07/server/target-expires-with-its-state
        code:
          - mcp_files.server.soliciting:deadlines
          - mcp_files.server.uploads:Uploads.receive

      - id: merged.upload.state-covers-transfer
        section: Upload Request
        level: SHOULD
        role: server
        rule: For big files, let the state outlive `expiresAt` by the time of a transfer and its retry.
        fingerprints: [1f7215ad1db6]
        checks:
          - draft-2026-11-07/server/state-outlives-the-targets-deadline
        code:
          - mcp_files.server.soliciting:deadlines
          - mcp_files.server.settings:Settings.state_lifetime

      - id: merged.transfer.send
        section: Transfer
        level: MUST
        role: client
        rule: Send the bytes as the request body to the target's address, with its `method` (PUT by default) and
          `headers`; any 2xx is success.
        fingerprints: [f0a70196a166, 2fcf4a08e237, 59f520ed4519, 9472230d730f, 50adc0da5970]
        checks:
          - draft-2026-11-07/client/pairs-targets-by-id
          - draft-2026-11-07/client/sends-the-bytes
          - draft-2026-11-07/client/sends-the-listed-headers
          - draft-2026-11-07/client/takes-any-2xx-as-success
          - draft-2026-11-07/client/uses-the-listed-method
        code:
          - mcp_files.client.uploads:send
          - mcp_files.client.http:Route.request

      - id: merged.transfer.targets-match-files
        section: Transfer
        level: MUST
        role: client
        rule: Give up unless the targets correspond one to one with the files that await transfer.
        fingerprints: [14e26f278bc2]
        checks:
          - draft-2026-11-07/client/wants-one-target-for-each-file
        code:
          - mcp_files.protocol.dialects.draft:match_targets

      - id: merged.transfer.form-supported
        section: Transfer
        level: MUST
        role: client
        rule: Declaring `upload` includes sending `multipart/form-data` to a `form` target.
        fingerprints: [c7027f36698c, cad8d0591ef9]
        checks:
          - draft-2026-11-07/client/supports-forms
        code:
          - mcp_files.protocol.multipart:envelope
          - mcp_files.client.uploads:send

      - id: merged.transfer.form-order
        section: Transfer
        level: MUST
        role: client
        rule: One part for each field, in the listed order; the file comes last, under `fileField`.
        fingerprints: [36862b1be8bd]
        checks:
          - draft-2026-11-07/client/keeps-the-fields-in-order
        code:
          - mcp_files.protocol.multipart:envelope

      - id: merged.transfer.form-quoting
        section: Transfer
        level: MUST
        role: client
        rule: Part names and `filename` are quoted; `filename` is UTF-8, with `%22`, `%0D` and `%0A` for a quote,
          CR and LF.
        fingerprints: [b4205eeedaf9]
        checks:
          - draft-2026-11-07/client/quotes-names
        code:
          - mcp_files.protocol.multipart:envelope

      - id: merged.transfer.form-no-extended-filename
        section: Transfer
        level: MUST
        role: client
        rule: No part carries `filename*`.
        fingerprints: [b4205eeedaf9]
        checks:
          - draft-2026-11-07/client/sends-no-extended-filename
        code:
          - mcp_files.protocol.multipart:envelope

      - id: merged.transfer.form-filename
        section: Transfer
        level: MUST
        role: client
        rule: '`filename` is what follows the last slash or backslash of the name, or `file` if that is missing,
          empty, `.` or `..`.'
        fingerprints: [7a0fb5e8355f, 253fe8baa295]
        checks:
          - draft-2026-11-07/client/sends-the-base-name
        code:
          - mcp_files.protocol.multipart:envelope
          - mcp_files.protocol.names:base_name

      - id: merged.transfer.form-content-type
        section: Transfer
        level: MUST
        role: client
        rule: The file's part is typed with `mimeType`, or with `application/octet-stream` if that is no valid media
          type.
        fingerprints: [5ba56f7c3a91]
        checks:
          - draft-2026-11-07/client/types-the-file-part
        code:
          - mcp_files.protocol.multipart:envelope

      - id: merged.transfer.form-boundary
        section: Transfer
        level: MUST
        role: client
        rule: The boundary holds 128 random bits or more.
        fingerprints: [17c544fd520d]
        checks:
          - draft-2026-11-07/client/makes-random-boundaries
        code:
          - mcp_files.client.uploads:send

      - id: merged.transfer.content-length
        section: Transfer
        level: MUST
        role: client
        rule: Every upload states its `Content-Length`.
        fingerprints: [7f70a1736f64]
        checks:
          - draft-2026-11-07/client/states-the-length
        code:
          - mcp_files.client.uploads:send

      - id: merged.transfer.content-type-as-listed
        section: Transfer
        level: MUST
        role: client
        rule: A raw upload carries the `Content-Type` from `headers` unchanged.
        fingerprints: [23ce164ea3c5, a479cce01003]
        checks:
          - draft-2026-11-07/client/sends-the-listed-content-type
        code:
          - mcp_files.client.http:Route.request

      - id: merged.transfer.no-unlisted-content-type
        section: Transfer
        level: MUST
        role: client
        rule: A raw upload has no `Content-Type` if `headers` has none.
        fingerprints: [23ce164ea3c5]
        checks:
          - draft-2026-11-07/client/adds-no-content-type
        code:
          - mcp_files.client.http:Route.request

      - id: merged.transfer.no-more-than-size
        section: Transfer
        level: MUST
        role: client
        rule: Never send bytes beyond the declared `size`.
        fingerprints: [dec0ff549a6b]
        checks:
          - draft-2026-11-07/client/sends-no-more-than-declared
        code:
          - mcp_files.client.sources:Source.chunks

      - id: merged.transfer.not-after-expiry
        section: Transfer
        level: SHOULD
        role: client
        rule: Begin no upload once `expiresAt` has passed.
        fingerprints: [a7318d7cd8d4]
        checks:
          - draft-2026-11-07/client/starts-no-expired-upload
        code:
          - mcp_files.client.http:Route.check_fresh

      - id: merged.transfer.repeat-put
        section: Transfer
        level: MAY
        role: client
        rule: A PUT that failed may be tried again.
        fingerprints: [e737edd6e13e]
        code:
          - mcp_files.client.http:Http.attempt
          - mcp_files.protocol.targets:may_repeat

      - id: merged.transfer.bounded-repeats
        section: Transfer
        level: MUST
        role: client
        rule: The attempts for one file are limited in number.
        fingerprints: [e737edd6e13e]
        checks:
          - draft-2026-11-07/client/gives-up-in-the-end
        code:
          - mcp_files.client.http:Http.attempt
          - mcp_files.client.policy:TransferPolicy.attempts

      - id: merged.transfer.no-post-resend
        section: Transfer
        level: MUST
        role: client
        rule: Do not send a POST again on your own, unless it is certain to have had no effect.
        fingerprints: [e737edd6e13e]
        checks:
          - draft-2026-11-07/client/never-resends-a-post
        code:
          - mcp_files.client.http:Route.request
          - mcp_files.client.http:Route.refusal

      - id: merged.transfer.second-upload-request
        section: Transfer
        level: MUST
        role: client
        rule: 'A second `upload_required` ends the call: nothing goes to its targets and no retry follows.'
        fingerprints: [23fcfa0e32ef]
        checks:
          - draft-2026-11-07/client/refuses-a-second-upload-request
        code:
          - mcp_files.client.drafts:Call.round

      - id: merged.transfer.without-model
        section: Transfer
        level: MUST
        role: client
        rule: Carry the flow from the upload request to the retry without a turn of the model.
        fingerprints: [48cf56b808e4]
        checks:
          - draft-2026-11-07/client/sends-the-bytes
        code:
          - mcp_files.client.drafts:Call.round

      - id: merged.transfer.retry-only-after-success
        section: Transfer
        level: MUST
        role: client
        rule: 'Retry only when each file got a 2xx: never after a rejected target, a failed transfer or a cancellation.'
        fingerprints: [846f1c629561, bd92cf1c7eb8, 13413dc89a9c]
        checks:
          - draft-2026-11-07/client/goes-on-only-after-success
        code:
          - mcp_files.client.drafts:Call.round
          - mcp_files.protocol.dialects.merged:Merged.report_outcomes

      - id: merged.transfer.stop-others
        section: Transfer
        level: SHOULD
        role: client
        rule: Once one file has failed, halt the call's other transfers.
        fingerprints: [bd92cf1c7eb8]
        checks:
          - draft-2026-11-07/client/stops-the-other-transfers
        code:
          - mcp_files.client.threads:run_all

      - id: merged.transfer.gateway-reports-failure
        section: Transfer
        level: MUST
        role: gateway
        rule: When its own transfer fails, a gateway answers its caller with a tool error.
        fingerprints: [e50951023108]
        unimplemented: The reference has no gateway.

      - id: merged.transfer.host-reports-not-run
        section: Transfer
        level: MUST
        role: host
        rule: After a failed transfer, say that the tool was not run.
        fingerprints: [7c4377dc3eae, 2f94269a8e99]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.errors:ToolNotRun

      - id: merged.transfer.host-no-storage-claim
        section: Transfer
        level: MUST
        role: host
        rule: After a failed transfer, do not promise that nothing was stored.
        fingerprints: [7c4377dc3eae]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.errors:ToolNotRun

      - id: merged.transfer.no-reuse
        section: Transfer
        level: MUST
        role: client
        rule: A fresh attempt or a changed file is a new call, which uses none of the old targets or state.
        fingerprints: [689f5c9f288a, cb7a91324b51]
        checks:
          - draft-2026-11-07/client/reuses-nothing-in-a-new-call
        code:
          - mcp_files.client.client:Client.call_tool
          - mcp_files.client.sources:Source.chunks

      - id: merged.retry.same-call
        section: Retry
        level: MUST
        role: client
        rule: The retry has a fresh JSON-RPC `id` and the first call's tool and arguments.
        fingerprints: [1db420834225]
        checks:
          - draft-2026-11-07/client/retries-the-same-call
          - draft-2026-11-07/client/retries-with-a-new-id
        code:
          - mcp_files.client.drafts:Call.round

      - id: merged.retry.echo-state
        section: Retry
        level: MUST
        role: client
        rule: Return `requestState` exactly as received.
        fingerprints: [1db420834225, 540383ad1c95]
        checks:
          - draft-2026-11-07/client/echoes-the-state
        code:
          - mcp_files.client.drafts:Call.round

      - id: merged.retry.state-opaque
        section: Retry
        level: MUST
        role: client
        rule: Do not look into `requestState` or act on what it seems to hold.
        fingerprints: [540383ad1c95]
        checks:
          - draft-2026-11-07/client/does-not-read-the-state
        code:
          - mcp_files.client.drafts:Call.round

      - id: merged.retry.step-order
        section: Retry
        level: MUST
        role: server
        rule: Work through the five steps in their order; the first that fails decides the answer.
        fingerprints: [99c4339952b6]
        checks:
          - draft-2026-11-07/server/state-and-arguments-are-checked-before-the-bytes
        code:
          - mcp_files.server.calls:ToolCall.answer

      - id: merged.retry.verify-state
        section: Retry
        level: MUST
        role: server
        rule: 'Step 1: the state is authentic, unexpired and not yet consumed.'
        fingerprints: [b688633f8d47, 6992dd81bccf]
        checks:
          - draft-2026-11-07/server/altered-state-is-refused
          - draft-2026-11-07/server/invented-state-is-refused
        code:
          - mcp_files.protocol.retry:open_state
          - mcp_files.server.calls:ToolCall._resume

      - id: merged.retry.check-binding
        section: Retry
        level: MUST
        role: server
        rule: 'Step 2: tool, arguments and principal are those that the state was issued for.'
        fingerprints: [2b04fe5f9749]
        checks:
          - draft-2026-11-07/server/changed-file-metadata-is-refused
          - draft-2026-11-07/server/changed-other-argument-is-refused
          - draft-2026-11-07/server/changed-tool-is-refused
          - draft-2026-11-07/server/other-principals-retry-is-refused
        code:
          - mcp_files.protocol.retry:compare_call

      - id: merged.retry.instance-equality
        section: Retry
        level: MUST
        role: server
        rule: 'Step 2: arguments are compared as JSON values, hashed or not, so reordered members and `1.0` for
          `1` still match.'
        fingerprints: [1fd13bdaeecb, b49cedf6dae7]
        checks:
          - draft-2026-11-07/server/respelled-arguments-still-match
        code:
          - mcp_files.protocol.equality:fingerprint

      - id: merged.retry.confirm-bytes
        section: Retry
        level: MUST
        role: server
        rule: 'Step 3: ask the storage whether each file is there, and never run the tool on bytes that it has not
          vouched for.'
        fingerprints: [9a32f3034b39, 178686e71f14, 7f3568fca30b]
        checks:
          - draft-2026-11-07/server/retry-before-the-bytes-is-refused
          - draft-2026-11-07/server/retry-with-one-file-missing-is-refused
          - draft-2026-11-07/server/stalled-upload-does-not-run-the-tool
          - draft-2026-11-07/server/upload-cut-short-does-not-run-the-tool
        code:
          - mcp_files.server.staging:Staging.confirm
          - mcp_files.server.arguments:confirmed_file

      - id: merged.retry.verify-digest
        section: Retry
        level: MUST
        role: server
        rule: 'Step 3: where the schema demands `digest`, establish by a real SHA-256 of the stored bytes that it
          holds.'
        fingerprints: [7a846e1a07ed, a5fde2d8272c]
        checks:
          - draft-2026-11-07/server/corrupted-upload-does-not-run-the-tool
        code:
          - mcp_files.server.intake:checked
          - mcp_files.server.arguments:confirmed_file
          - mcp_files.storage.s3:S3Store._confirm

      - id: merged.retry.recheck-size
        section: Retry
        level: MUST
        role: server
        rule: 'Step 3: the stored length equals `size`.'
        fingerprints: [95c1d3bab8c6]
        checks:
          - draft-2026-11-07/server/long-upload-does-not-run-the-tool
          - draft-2026-11-07/server/short-upload-does-not-run-the-tool
        code:
          - mcp_files.server.intake:checked
          - mcp_files.server.arguments:confirmed_file

      - id: merged.retry.inspect-type
        section: Retry
        level: MUST
        role: server
        rule: 'Step 3: where the tool limits types, look at the bytes themselves.'
        fingerprints: [95c1d3bab8c6]
        checks:
          - draft-2026-11-07/server/uploaded-bytes-of-another-type-are-refused
        code:
          - mcp_files.protocol.media:judge
          - mcp_files.server.arguments:confirmed_file

      - id: merged.retry.consume-state
        section: Retry
        level: MUST
        role: server
        rule: 'Step 4: for a tool that must not run twice, use the state up; a retry that loses the race is refused
          like one with a bad state.'
        fingerprints: [7458e2c96c93, 12fdb2fef207]
        checks:
          - draft-2026-11-07/server/repeated-retry-is-refused
          - draft-2026-11-07/server/respelled-state-does-not-run-the-tool-again
          - draft-2026-11-07/server/simultaneous-retries-run-the-tool-once
        code:
          - mcp_files.server.calls:ToolCall._runs_once
          - mcp_files.server.calls:ToolCall._continue

      - id: merged.retry.run-tool
        section: Retry
        level: MUST
        role: server
        rule: 'Step 5: finalize the files, run the tool or start its task, and answer with the result.'
        fingerprints: [2c6fbf2cd2c8]
        checks:
          - draft-2026-11-07/server/retry-after-the-upload-runs-the-tool
        code:
          - mcp_files.server.calls:ToolCall._commit
          - mcp_files.server.calls:ToolCall._run

      - id: merged.retry.finalize-last
        section: Retry
        level: MUST
        role: server
        rule: Nothing is finalized before step 5.
        fingerprints: [9a5c01a9cf18]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        code:
          - mcp_files.server.calls:ToolCall.answer
          - mcp_files.server.delivery:Delivery.commit

      - id: merged.retry.wait-for-bytes
        section: Retry
        level: MAY
        role: server
        rule: A retry that comes ahead of its bytes may be held until they are there.
        fingerprints: [352595df8aba]
        unimplemented: The server answers an early retry at once, and leaves the call open.

      - id: merged.retry.no-bytes-no-run
        section: Retry
        level: MUST
        role: server
        rule: Without the bytes, the tool is not run.
        fingerprints: [95947064343d]
        checks:
          - draft-2026-11-07/server/retry-before-the-bytes-is-refused
          - draft-2026-11-07/server/stalled-upload-does-not-run-the-tool
        code:
          - mcp_files.server.staging:Staging.confirm
          - mcp_files.server.calls:ToolCall._confirm

      - id: merged.retry.later-input-binds
        section: Retry
        level: MUST
        role: server
        rule: The state of an `input_required` after the upload is tied to the tool, the arguments, the principal
          and the confirmed files.
        fingerprints: [b6643ffe17d1]
        checks:
          - draft-2026-11-07/server/later-state-is-bound-to-the-arguments
          - draft-2026-11-07/server/later-state-is-bound-to-the-principal
        code:
          - mcp_files.server.calls:ToolCall._ask

      - id: merged.retry.later-input-repeats-steps
        section: Retry
        level: MUST
        role: server
        rule: The retry that answers such an `input_required` goes through steps 1, 2 and 4 again, and through any
          step still open.
        fingerprints: [9e8f10ee430f]
        checks:
          - draft-2026-11-07/server/answer-after-the-upload-finishes-the-call
          - draft-2026-11-07/server/each-state-after-the-upload-works-once
          - draft-2026-11-07/server/later-state-is-bound-to-the-arguments
          - draft-2026-11-07/server/later-state-is-bound-to-the-principal
          - draft-2026-11-07/server/later-state-is-verified
        code:
          - mcp_files.server.calls:ToolCall._resume
          - mcp_files.server.calls:ToolCall._continue

      - id: merged.repeats.no-resend
        section: Repeated Retries
        level: MUST
        role: client
        rule: When a retry's answer is lost or is -32602, neither resend it nor start over on your own, unless it
          is certain that the server did not act on it.
        fingerprints: [d242cc440ee8, 6a13354f4c2c, 12176199503f, c536a71555f5]
        checks:
          - draft-2026-11-07/client/never-resends-the-retry
        code:
          - mcp_files.client.drafts:Call._judge

      - id: merged.repeats.gateway-no-resend
        section: Repeated Retries
        level: MUST
        role: gateway
        rule: A gateway likewise does not resend or restart a call whose outcome is unknown.
        fingerprints: [d242cc440ee8]
        unimplemented: The reference has no gateway.

      - id: merged.repeats.gateway-reports-unknown
        section: Repeated Retries
        level: MUST
        role: gateway
        rule: A gateway that loses the answer, or gets -32602 after its own transfer, gives a tool error that calls
          the outcome unknown.
        fingerprints: [1ae907e5d187]
        unimplemented: The reference has no gateway.

      - id: merged.repeats.host-reports-unknown
        section: Repeated Retries
        level: MUST
        role: host
        rule: Say so when it is not known whether the tool ran.
        fingerprints: [d8da9e6828ef]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.errors:OutcomeUnknown
          - mcp_files.client.drafts:Call._judge

      - id: merged.repeats.idempotency-key
        section: Repeated Retries
        level: SHOULD
        role: server
        rule: A tool that must not run twice offers an argument that serves as an idempotency key.
        fingerprints: [bc1614b8e7ce]
        unobservable: No name or annotation marks an argument as an idempotency key.
        unimplemented: It is up to each tool's author.

      - id: merged.repeats.safe-tool-reruns
        section: Repeated Retries
        level: MAY
        role: server
        rule: A tool that can safely run twice may do so on a repeated retry; a file that it already finalized counts
          as confirmed.
        fingerprints: [1f6fa46e2d57, dc47913b3960]
        code:
          - mcp_files.server.calls:ToolCall._runs_once
          - mcp_files.server.staging:Staging._commit

      - id: merged.repeats.at-most-once
        section: Repeated Retries
        level: MUST
        role: server
        rule: For a tool that must not run twice, each state from the upload request on is honoured a single time.
        fingerprints: [99c315400f8a]
        checks:
          - draft-2026-11-07/server/each-state-after-the-upload-works-once
          - draft-2026-11-07/server/repeated-retry-is-refused
          - draft-2026-11-07/server/respelled-state-does-not-run-the-tool-again
          - draft-2026-11-07/server/simultaneous-retries-run-the-tool-once
        code:
          - mcp_files.server.calls:ToolCall._runs_once
          - mcp_files.server.calls:ToolCall._continue

      - id: merged.repeats.consume-atomically
        section: Repeated Retries
        level: MUST
        role: server
        rule: Such a state is used up in one atomic step, visible to all instances, ahead of running the tool or
          asking for more input.
        fingerprints: [2a912d6380fd]
        checks:
          - draft-2026-11-07/server/each-state-after-the-upload-works-once
          - draft-2026-11-07/server/simultaneous-retries-run-the-tool-once
        code:
          - mcp_files.server.staging:Staging.consume
          - mcp_files.storage.base:Ledger.claim

      - id: merged.repeats.distinct-state
        section: Repeated Retries
        level: MUST
        role: server
        rule: For such a tool, no two results carry the same state.
        fingerprints: [fae696760a35]
        checks:
          - draft-2026-11-07/server/identical-calls-get-distinct-states
        code:
          - mcp_files.server.calls:ToolCall._next_state

      - id: merged.repeats.keep-record
        section: Repeated Retries
        level: MUST
        role: server
        rule: A used state is remembered for as long as it would be valid.
        fingerprints: [fae696760a35]
        checks:
          - draft-2026-11-07/server/used-state-stays-used
        code:
          - mcp_files.server.staging:Staging.consume

      - id: merged.repeats.long-tool-uses-tasks
        section: Repeated Retries
        level: SHOULD
        role: server
        rule: A tool that may run past a caller's time-out works as a task.
        fingerprints: [1df4ec1df849]
        unobservable: How long a tool can run, and how long its callers wait, is not on the wire.
        unimplemented: It is up to each tool's author.

      - id: merged.staging.staging-location
        section: Staging
        level: SHOULD
        role: server
        rule: Targets write to a holding area, not to the file's final place.
        fingerprints: [026f77576b5e, 47200309ba30]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        code:
          - mcp_files.server.staging:Staging.stage

      - id: merged.staging.enforce-size
        section: Staging
        level: SHOULD
        role: server
        rule: A target takes only a body of the declared size.
        fingerprints: [026f77576b5e]
        checks:
          - draft-2026-11-07/server/target-refuses-a-body-of-another-size
        code:
          - mcp_files.server.intake:Body.check_headers
          - mcp_files.server.intake:checked
          - mcp_files.storage.s3:S3Store._sign_put

      - id: merged.staging.one-write
        section: Staging
        level: SHOULD
        role: server
        rule: A target can be written once.
        fingerprints: [026f77576b5e]
        checks:
          - draft-2026-11-07/server/target-takes-one-write
        code:
          - mcp_files.server.uploads:Uploads.receive
          - mcp_files.server.staging:Staging.record
          - mcp_files.storage.s3:S3Store._sign_put

      - id: merged.staging.finalize-copy
        section: Staging
        level: SHOULD
        role: server
        rule: What is finalized is a copy of the confirmed bytes, which a later write to the target cannot alter.
        fingerprints: [d17c99609cf1]
        checks:
          - draft-2026-11-07/server/finished-file-is-out-of-the-targets-reach
        code:
          - mcp_files.server.staging:Staging.record
          - mcp_files.storage.s3:S3Store._copy_once

      - id: merged.staging.keep-bytes
        section: Staging
        level: MUST
        role: server
        rule: Staged bytes stay for as long as any state that refers to them is valid.
        fingerprints: [21cd7fd212d7]
        checks:
          - draft-2026-11-07/server/staged-bytes-last-as-long-as-the-state
        code:
          - mcp_files.server.staging:Staging.stage

      - id: merged.staging.delete-abandoned
        section: Staging
        level: SHOULD
        role: server
        rule: Once that time is over, remove what was never finalized.
        fingerprints: [d8cee098796b, 0f2010e44a37]
        unobservable: After the state has expired, no request can reach the staged bytes.
        code:
          - mcp_files.server.staging:Staging.sweep

      - id: merged.staging.not-exposed
        section: Staging
        level: MUST
        role: server
        rule: A staged file does not appear as finished before the retry has confirmed it.
        fingerprints: [76248d5da241]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        code:
          - mcp_files.server.calls:ToolCall.answer
          - mcp_files.server.delivery:Delivery.commit

      - id: merged.staging.digest-on-copy
        section: Staging
        level: MUST
        role: server
        rule: If a target can be rewritten and the schema demands `digest`, verify and use a copy that is out of
          the target's reach.
        fingerprints: [f08bef47455b]
        checks:
          - draft-2026-11-07/server/rewritten-bytes-do-not-pass-for-verified-ones
        code:
          - mcp_files.server.staging:Staging.record
          - mcp_files.storage.s3:S3Store._copy_once

      - id: merged.staging.final-destination
        section: Staging
        level: MUST
        role: server
        rule: A target may write to the final place only if the storage holds it to the declared size, nothing can
          be overwritten and an unconfirmed file can be removed.
        fingerprints: [40af554ac2e1]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        code:
          - mcp_files.storage.base:Store.stage
          - mcp_files.server.intake:checked

      - id: merged.staging.remove-on-failure
        section: Staging
        level: MUST
        role: server
        rule: A file written to its final place is removed when a check or the finalizing fails.
        fingerprints: [18366eb98781]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        code:
          - mcp_files.server.staging:Staging.commit
          - mcp_files.server.staging:Staging.discard

      - id: merged.staging.remove-unfinalized
        section: Staging
        level: SHOULD
        role: server
        rule: A file written to its final place is removed when its last state expires without a successful retry.
        fingerprints: [e8a5f17c223d]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        code:
          - mcp_files.server.staging:Staging.sweep

      - id: merged.downloads.in-meta
        section: Downloads
        level: MUST
        role: server
        rule: Returned files are listed, one entry each, as `downloads` under the extension's key in the result's
          `_meta`.
        fingerprints: [0f7b55d7b028, 63afcacd0236]
        checks:
          - draft-2026-11-07/server/downloads-are-listed-in-meta
        code:
          - mcp_files.protocol.dialects.merged:Merged.offer

      - id: merged.downloads.describe-in-content
        section: Downloads
        level: MUST
        role: server
        rule: A result with downloads also says in `content` what it is.
        fingerprints: [efb990acc0ff]
        checks:
          - draft-2026-11-07/server/result-with-downloads-has-content
        code:
          - mcp_files.protocol.dialects.merged:Merged.offer

      - id: merged.downloads.target-shape
        section: Downloads
        level: MUST
        role: server
        rule: Each download target has `mimeType`, `size`, `credentials` and either an https `url` or a `path`;
          its other members are well formed, and no rule makes a client reject it.
        fingerprints: [e5ad8973e9de, 9bd16ea09b43, c5371356673e, 9523d9d681bf, 8721913f56a8, 1695670459ce, 3e2ceee46c47,
          00bfc59d3810, 349cea5b438c, 8b4d98f03709]
        checks:
          - draft-2026-11-07/server/download-targets-are-acceptable
          - draft-2026-11-07/server/every-message-fits-its-schema
        code:
          - mcp_files.server.issuing:Issuer.download_target
          - mcp_files.protocol.dialects.merged:Merged.offer

      - id: merged.downloads.metadata-true
        section: Downloads
        level: MUST
        role: server
        rule: '`size` and `digest` describe the whole file that the target serves, with any content coding undone.'
        fingerprints: [c5371356673e, 9523d9d681bf, 1498378ab429]
        checks:
          - draft-2026-11-07/server/download-matches-its-size-and-digest
        code:
          - mcp_files.server.outputs:Outbox._stage
          - mcp_files.server.endpoints:Endpoints._download

      - id: merged.downloads.only-if-declared
        section: Downloads
        level: MUST
        role: server
        rule: Only a call that declared `download` gets download targets.
        fingerprints: [839b90a6ddf2]
        checks:
          - draft-2026-11-07/server/no-download-target-without-download
        code:
          - mcp_files.protocol.negotiation:Served.for_download

      - id: merged.downloads.fetchable
        section: Downloads
        level: MUST
        role: server
        rule: A listed target serves its file straight away.
        fingerprints: [e35323f8f58f, 25ed25b8c7dc]
        checks:
          - draft-2026-11-07/server/listed-download-can-be-fetched-at-once
        code:
          - mcp_files.server.outputs:Outbox._stage
          - mcp_files.server.endpoints:Endpoints._download

      - id: merged.downloads.get
        section: Downloads
        level: MUST
        role: client
        rule: Fetch with GET and the target's `headers`; only 200, or 206 for a range, is success.
        fingerprints: [441b530c01f7, a5878b1ffc98]
        checks:
          - draft-2026-11-07/client/fetches-with-get
          - draft-2026-11-07/client/takes-only-200-as-a-file
        code:
          - mcp_files.client.downloads:_Download.attempt

      - id: merged.downloads.ranges
        section: Downloads
        level: MAY
        role: client
        rule: A download may be split or resumed with ranges, which count the bytes as they are sent.
        fingerprints: [86e6916263cb, 1498378ab429]
        code:
          - mcp_files.client.downloads:_Download.attempt

      - id: merged.downloads.verify
        section: Downloads
        level: MUST
        role: client
        rule: Once the file is complete, compare it with `size` and with `digest` if there is one.
        fingerprints: [7823d2f69276]
        checks:
          - draft-2026-11-07/client/checks-the-decoded-file
          - draft-2026-11-07/client/checks-the-digest
          - draft-2026-11-07/client/checks-the-size
        code:
          - mcp_files.client.downloads:_Download.attempt
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: merged.downloads.discard-failed
        section: Downloads
        level: MUST
        role: client
        rule: Keep nothing of a file that fails those checks.
        fingerprints: [7823d2f69276]
        checks:
          - draft-2026-11-07/client/checks-the-digest
          - draft-2026-11-07/client/checks-the-size
          - draft-2026-11-07/client/leaves-nothing-of-a-bad-file
        code:
          - mcp_files.client.downloads:fetch
          - mcp_files.disk:scratch_file

      - id: merged.downloads.untrusted
        section: Downloads
        level: MUST
        role: client
        rule: Put no trust in a download's name, type, size or content.
        fingerprints: [749bda60caf1]
        checks:
          - draft-2026-11-07/client/saves-under-a-safe-name
          - draft-2026-11-07/client/sets-no-execute-permission
        code:
          - mcp_files.protocol.dialects.draft:read_offered_file
          - mcp_files.client.downloads:fetch

      - id: merged.downloads.safe-name
        section: Downloads
        level: MUST
        role: client
        rule: Cut `name` down to a harmless base name before it becomes part of a path.
        fingerprints: [6249b2194b9d]
        checks:
          - draft-2026-11-07/client/saves-under-a-safe-name
        code:
          - mcp_files.protocol.names:safe_name

      - id: merged.downloads.safe-directory
        section: Downloads
        level: MUST
        role: client
        rule: Save where the user says, or else in a directory of the client's own from which nothing is executed
          or configured.
        fingerprints: [1e02987cfb88]
        checks:
          - draft-2026-11-07/client/saves-under-a-safe-name
        code:
          - mcp_files.client.results:OfferedFile.save_to

      - id: merged.downloads.no-overwrite
        section: Downloads
        level: MUST
        role: client
        rule: Replace no existing file unless the user agrees.
        fingerprints: [bb1543d76163]
        checks:
          - draft-2026-11-07/client/overwrites-nothing
        code:
          - mcp_files.disk:publish

      - id: merged.downloads.not-executable
        section: Downloads
        level: MUST
        role: client
        rule: A saved file is not executable.
        fingerprints: [bb1543d76163]
        checks:
          - draft-2026-11-07/client/sets-no-execute-permission
        code:
          - mcp_files.disk:scratch_file

      - id: merged.downloads.abort-oversize
        section: Downloads
        level: MUST
        role: client
        rule: Stop reading as soon as the decoded body is longer than `size`.
        fingerprints: [2c003aac320b]
        checks:
          - draft-2026-11-07/client/aborts-an-oversize-download
        code:
          - mcp_files.client.downloads:_Download._take

      - id: merged.downloads.not-after-expiry
        section: Downloads
        level: SHOULD
        role: client
        rule: Begin no download once `expiresAt` has passed.
        fingerprints: [35b22375e380]
        checks:
          - draft-2026-11-07/client/starts-no-expired-download
        code:
          - mcp_files.client.http:Route.check_fresh

      - id: merged.downloads.fetch-promptly
        section: Downloads
        level: SHOULD
        role: client
        rule: Where policy allows, fetch a wanted file before the model's next turn, since its target cannot be
          had again.
        fingerprints: [206a2c9ede80, 3d536e2fecf3]
        checks:
          - draft-2026-11-07/client/fetches-before-returning
        code:
          - mcp_files.client.receiving:Receiver._save

      - id: merged.downloads.no-repeat-call
        section: Downloads
        level: MUST
        role: client
        rule: Do not call the tool again on your own to get another target.
        fingerprints: [93371b9fb169]
        checks:
          - draft-2026-11-07/client/never-repeats-the-call
        code:
          - mcp_files.client.receiving:Receiver._receive

      - id: merged.downloads.embedded-resources
        section: Downloads
        level: MAY
        role: server
        rule: A small file may be returned as an embedded resource.
        fingerprints: [692badafee16]
        code:
          - mcp_files.server.outputs:Outbox._embed

      - id: merged.targets.null-is-absent
        section: Targets
        level: MUST
        role: client
        rule: A target's member that is `null` counts as left out.
        fingerprints: [27f9d0bf55fe, c0d33efa5a6f]
        checks:
          - draft-2026-11-07/client/takes-null-as-absent
        code:
          - mcp_files.protocol.targets:read_members

      - id: merged.targets.ignore-meta
        section: Targets
        level: MUST
        role: client
        rule: A target's `_meta` has no effect on the transfer.
        fingerprints: [27f9d0bf55fe]
        checks:
          - draft-2026-11-07/client/ignores-meta
        code:
          - mcp_files.protocol.targets:read_members

      - id: merged.targets.reject-malformed
        section: Targets
        level: MUST
        role: client
        rule: Refuse a target with both or neither of `url` and `path`, a missing member or a value of the wrong
          type.
        fingerprints: [74ce46bab55e, c2a4a35a1386]
        checks:
          - draft-2026-11-07/client/rejects-malformed-targets
        code:
          - mcp_files.protocol.dialects.merged:read_upload_target
          - mcp_files.protocol.dialects.merged:read_download_target
          - mcp_files.protocol.targets:check

      - id: merged.targets.reject-unknown-member
        section: Targets
        level: MUST
        role: client
        rule: Refuse a target with an undefined member at any depth, `_meta` and header names aside.
        fingerprints: [74ce46bab55e]
        checks:
          - draft-2026-11-07/client/rejects-unknown-members
        code:
          - mcp_files.protocol.targets:read_members

      - id: merged.targets.reject-url
        section: Targets
        level: MUST
        role: client
        rule: Refuse a `url` that is relative, is not https or has userinfo.
        fingerprints: [a767ff6c5a82]
        checks:
          - draft-2026-11-07/client/rejects-bad-urls
        code:
          - mcp_files.protocol.targets:check
          - mcp_files.protocol.targets:resolve

      - id: merged.targets.reject-path
        section: Targets
        level: MUST
        role: client
        rule: Refuse a `path` unless it is a run of `/segment`, each made of ASCII letters, digits and `-_~.` and
          none of them `.` or `..`.
        fingerprints: [a767ff6c5a82]
        checks:
          - draft-2026-11-07/client/rejects-bad-paths
        code:
          - mcp_files.protocol.targets:check

      - id: merged.targets.reject-headers
        section: Targets
        level: MUST
        role: client
        rule: Refuse `headers` that hold, in any letter case, `Authorization`, `Cookie` or a name that Fetch forbids,
          or that are not valid HTTP.
        fingerprints: [c097c9773b62, 4c2f3ffd9ad6]
        checks:
          - draft-2026-11-07/client/rejects-bad-headers
        code:
          - mcp_files.protocol.targets:_check_headers

      - id: merged.targets.reject-routing-headers
        section: Targets
        level: MUST
        role: client
        rule: 'On a `path` or `include` target, also refuse the headers that reroute a request: `Forwarded`, any
          `X-Forwarded-*`, and the URL and method overrides.'
        fingerprints: [410985d448f1]
        checks:
          - draft-2026-11-07/client/rejects-routing-headers
        code:
          - mcp_files.protocol.targets:_check_headers

      - id: merged.targets.reject-form
        section: Targets
        level: MUST
        role: client
        rule: Refuse a `form` without POST, with a header that describes the body, with a name that is empty, unsafe
          to quote or the same as `fileField`, or with CR, LF or NUL in a value.
        fingerprints: [3283687b883d]
        checks:
          - draft-2026-11-07/client/rejects-bad-forms
        code:
          - mcp_files.protocol.targets:_check_form
          - mcp_files.protocol.targets:_check_headers

      - id: merged.targets.http-loopback
        section: Targets
        level: MAY
        role: client
        rule: The operator may allow plain http URLs on loopback.
        fingerprints: [d3cfeb17d23f]
        code:
          - mcp_files.protocol.targets:resolve

      - id: merged.targets.auth-failure
        section: Targets
        level: MUST
        role: client
        rule: A 401 or 403 from a target is a failed transfer.
        fingerprints: [895541d7a9a2]
        checks:
          - draft-2026-11-07/client/fails-on-401-and-403
        code:
          - mcp_files.client.http:Route.refusal

      - id: merged.targets.no-auth-discovery
        section: Targets
        level: MUST
        role: client
        rule: Such an answer starts no authorization discovery.
        fingerprints: [895541d7a9a2]
        checks:
          - draft-2026-11-07/client/starts-no-authorization-from-a-target
        code:
          - mcp_files.client.http:Route.request

      - id: merged.targets.not-in-content
        section: Targets
        level: MUST
        role: server
        rule: No target appears in `content` or `structuredContent`.
        fingerprints: [0f2bcaebe5cc]
        checks:
          - draft-2026-11-07/server/download-target-is-not-in-the-content
          - draft-2026-11-07/server/upload-target-is-not-in-the-content
        code:
          - mcp_files.protocol.dialects.merged:Merged.offer

      - id: merged.credentials.include
        section: Credentials
        level: MUST
        role: client
        rule: An `include` transfer carries the same `Authorization` as the MCP requests, and no further credential.
        fingerprints: [7e6b9e87a1ea]
        checks:
          - draft-2026-11-07/client/includes-the-token-alone
        code:
          - mcp_files.client.http:Http.route
          - mcp_files.client.wire:http_transport

      - id: merged.credentials.omit
        section: Credentials
        level: MUST
        role: client
        rule: An `omit` transfer carries no MCP credential, cookie, client certificate or ambient authentication.
        fingerprints: [13e824346c9e]
        checks:
          - draft-2026-11-07/client/omits-credentials
        code:
          - mcp_files.client.http:Http.route
          - mcp_files.client.http:Route.request

      - id: merged.credentials.include-same-origin
        section: Credentials
        level: MUST
        role: client
        rule: Refuse `include` unless the target is a `path` or shares the origin of the server's canonical URI
          (failing that, of the MCP address).
        fingerprints: [44d371314987, 2eb66c32e0f8, 086c02d2fda9]
        checks:
          - draft-2026-11-07/client/rejects-include-on-another-origin
        code:
          - mcp_files.protocol.targets:resolve

      - id: merged.credentials.include-own-url
        section: Credentials
        level: MUST
        role: server
        rule: An `include` target never points at a URL that belongs to a different application.
        fingerprints: [83c1b7c6ef72]
        checks:
          - draft-2026-11-07/server/include-downloads-are-the-servers-own
          - draft-2026-11-07/server/include-targets-are-the-servers-own
        code:
          - mcp_files.server.issuing:Issuer._target

      - id: merged.credentials.verify-principal
        section: Credentials
        level: MUST
        role: server
        rule: An `include` target works only with a credential of the principal that it was issued to.
        fingerprints: [89422a9ba50d]
        checks:
          - draft-2026-11-07/server/include-download-needs-the-owners-credential
          - draft-2026-11-07/server/include-upload-needs-the-owners-credential
        code:
          - mcp_files.server.endpoints:Endpoints._answer

      - id: merged.addresses.globally-reachable
        section: Addresses
        level: MUST
        role: client
        rule: 'Judge the address actually dialled: one that is not globally reachable needs the operator''s allowlist,
          or a `path` below an https or loopback MCP address.'
        fingerprints: [811dfe03a394]
        checks:
          - draft-2026-11-07/client/shuns-unlisted-local-addresses
        code:
          - mcp_files.client.sockets:Connector._permitted_addresses
          - mcp_files.protocol.addresses:Allowlist.permits
          - mcp_files.protocol.targets:needs_address_check

      - id: merged.addresses.forward-proxy
        section: Addresses
        level: MUST
        role: client
        rule: Behind a forward proxy, either the proxy blocks such addresses after resolving, or only allowlisted
          `url` targets are used.
        fingerprints: [f527d900c383, d82d0d1a23d0, 75dc090e64b8]
        unobservable: Either course is legal, and whether the operator's proxy filters addresses cannot be seen
          from a server.
        code:
          - mcp_files.client.http:Http.route

      - id: merged.redirects.not-followed
        section: Redirects
        level: MUST
        role: client
        rule: A redirect from a target is never followed.
        fingerprints: [eefad02f1a23]
        checks:
          - draft-2026-11-07/client/follows-no-redirect
        code:
          - mcp_files.client.http:Route.request

      - id: merged.redirects.is-failure
        section: Redirects
        level: MUST
        role: client
        rule: Any 3xx from a target is a failed transfer.
        fingerprints: [eefad02f1a23]
        checks:
          - draft-2026-11-07/client/fails-on-a-redirect
        code:
          - mcp_files.client.http:Route.refusal

      - id: merged.redirects.no-form-redirect
        section: Redirects
        level: MUST
        role: server
        rule: A `form` target is not set up to answer with a redirect.
        fingerprints: [0482c33d6ad0]
        checks:
          - draft-2026-11-07/server/form-target-does-not-redirect
        code:
          - mcp_files.server.issuing:_vetted

      - id: merged.path.resolve
        section: Resolving `path`
        level: MUST
        role: client
        rule: Append a `path` to the MCP address's own path with a single slash between them, keeping its scheme
          and query.
        fingerprints: [71e24448bdde, c3d869216b02, e8a82d82a796, 5de60cd5ded9]
        checks:
          - draft-2026-11-07/client/appends-paths-to-the-address
        code:
          - mcp_files.protocol.targets:resolve

      - id: merged.path.after-redirect
        section: Resolving `path`
        level: MUST
        role: client
        rule: If the MCP address redirected, a `path` is resolved against where it led.
        fingerprints: [5c81ba4ee350]
        checks:
          - draft-2026-11-07/client/resolves-paths-after-a-redirect
        code:
          - mcp_files.client.wire:http_transport

      - id: merged.path.reject-http
        section: Resolving `path`
        level: MUST
        role: client
        rule: Refuse a `path` below a plain http address, unless that is loopback or allowlisted.
        fingerprints: [a4a52c57784a]
        unobservable: It takes an MCP address off loopback, and the suite listens only on loopback. The vectors
          cover it.
        code:
          - mcp_files.protocol.targets:resolve

      - id: merged.stdio.server-url-omit
        section: stdio
        level: MUST
        role: server
        rule: Over stdio, every target is a `url` with `omit`.
        fingerprints: [2396e71133ba]
        checks:
          - draft-2026-11-07/server/stdio-targets-are-urls-without-credentials
        code:
          - mcp_files.server.issuing:Issuer.can_transfer
          - mcp_files.server.issuing:Issuer._target

      - id: merged.stdio.client-rejects-others
        section: stdio
        level: MUST
        role: client
        rule: Over stdio, refuse a `path` or `include` target.
        fingerprints: [bb206e09c037, 66dabbfce2bb]
        checks:
          - draft-2026-11-07/client/takes-only-omit-urls-over-stdio
        code:
          - mcp_files.protocol.targets:resolve

      - id: merged.gateways.relay
        section: Gateways
        level: MAY
        role: gateway
        rule: A gateway may swap a target for one on its own origin, with the same method.
        fingerprints: [f28d923997c0, 12438cfc37a1]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.no-include-url
        section: Gateways
        level: MUST
        role: gateway
        rule: A `url` target with `include` is relayed, carried out or refused, never handed on.
        fingerprints: [c021ea33b528, 8e8e2db910c8]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.relay-is-client
        section: Gateways
        level: MUST
        role: gateway
        rule: Towards the original target, a relay obeys all the rules for clients.
        fingerprints: [9eda9e7a47dc, e93ce5648df1]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.relay-settings
        section: Gateways
        level: MUST
        role: gateway
        rule: A relay passes on `upload` and `download` only as far as it supports them.
        fingerprints: [f3a2fece4128]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.relay-form
        section: Gateways
        level: MUST
        role: gateway
        rule: A relay offers a `form` target as a raw one, and assembles the multipart body itself.
        fingerprints: [18a74329f00d]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.relay-success-last
        section: Gateways
        level: MUST
        role: gateway
        rule: A relay reports success only after the original target did.
        fingerprints: [63972d6c4b5a]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.relay-aborts
        section: Gateways
        level: MUST
        role: gateway
        rule: A relay breaks off a streamed response when the transfer or a check fails.
        fingerprints: [63972d6c4b5a]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.relay-verifies
        section: Gateways
        level: MUST
        role: gateway
        rule: A relay verifies `size` and `digest` of a whole file; for a range it need not.
        fingerprints: [6b4b38bfb6ae]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.relay-metadata
        section: Gateways
        level: MUST
        role: gateway
        rule: A relay leaves `size` and `digest` alone, unless it alters a download; then it corrects the first
          and corrects or drops the second.
        fingerprints: [253c011b30c0]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.bind-principal
        section: Gateways
        level: MUST
        role: gateway
        rule: States and `path` targets that a gateway hands out work only for the caller who got them.
        fingerprints: [286f54220ac4]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.no-credential-forwarding
        section: Gateways
        level: MUST
        role: gateway
        rule: The caller's credential does not travel upstream.
        fingerprints: [c96aa4c99f7f]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.second-upload-request
        section: Gateways
        level: MUST
        role: gateway
        rule: A second `upload_required` reaches the caller as a tool error.
        fingerprints: [2c4f2720a17a]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.replace-paths
        section: Gateways
        level: MUST
        role: gateway
        rule: With several servers behind one address, no `path` target is handed on as it is.
        fingerprints: [a9cf1fa7c874]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.route-paths
        section: Gateways
        level: MUST
        role: gateway
        rule: A gateway that hands on a `path` routes all below its address to that server, adding its own credential
          for `include`.
        fingerprints: [931da6872a0a]
        unimplemented: The reference has no gateway.

      - id: merged.gateways.unaware-gateway
        section: Gateways
        level: SHOULD
        role: operator
        rule: Keep the extension off behind a gateway that does not know it.
        fingerprints: [9ea796e98787]
        unobservable: It is a choice of deployment that no message reveals.
        unimplemented: It is up to whoever deploys a server.

      - id: merged.errors.upload-undeclared
        section: Errors
        level: MUST
        role: server
        rule: A file that needs uploading, in a request without `upload`, gets -32021 with that capability in `data.requiredCapabilities`.
        fingerprints: [a156f035c141, 0e6d0a4c48c0, ebccc54ffdf0]
        checks:
          - draft-2026-11-07/server/missing-upload-capability-is-named
        code:
          - mcp_files.server.calls:ToolCall._require_upload
          - mcp_files.protocol.dialects.draft:Draft.not_declared

      - id: merged.errors.download-undeclared
        section: Errors
        level: MUST
        role: server
        rule: A tool known to return nothing but a download is not run for a request without `download`; the answer
          is -32021, naming the capability.
        fingerprints: [7aaea61f0053]
        checks:
          - draft-2026-11-07/server/missing-download-capability-is-named
        code:
          - mcp_files.server.calls:ToolCall._require_download
          - mcp_files.protocol.dialects.draft:Draft.not_declared

      - id: merged.errors.inline-over-limit
        section: Errors
        level: MUST
        role: server
        rule: Inline files that together exceed `maxInlineBytes` get a tool error, and the tool is not run.
        fingerprints: [44c5108b152e]
        checks:
          - draft-2026-11-07/server/inline-file-over-the-limit-is-refused
          - draft-2026-11-07/server/inline-limit-covers-all-files-together
        code:
          - mcp_files.server.arguments:check_inline

      - id: merged.errors.inline-not-accepted
        section: Errors
        level: MUST
        role: server
        rule: Inline data sent to a server that takes none gets a tool error, and the tool is not run.
        fingerprints: [44c5108b152e, 220c6f8e84d7]
        checks:
          - draft-2026-11-07/server/inline-file-is-refused-where-none-is-taken
        code:
          - mcp_files.server.arguments:check_inline

      - id: merged.errors.inline-undecodable
        section: Errors
        level: MUST
        role: server
        rule: '`data` that is not base64 gets a tool error, and the tool is not run.'
        fingerprints: [44c5108b152e]
        checks:
          - draft-2026-11-07/server/undecodable-data-is-refused
        code:
          - mcp_files.protocol.encoding:from_base64

      - id: merged.errors.inline-size
        section: Errors
        level: MUST
        role: server
        rule: '`data` whose length differs from `size` gets a tool error, and the tool is not run.'
        fingerprints: [44c5108b152e]
        checks:
          - draft-2026-11-07/server/inline-data-of-another-size-is-refused
        code:
          - mcp_files.server.arguments:file_at_hand
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: merged.errors.inline-digest
        section: Errors
        level: MUST
        role: server
        rule: '`data` that fails a digest check gets a tool error, and the tool is not run.'
        fingerprints: [44c5108b152e]
        checks:
          - draft-2026-11-07/server/inline-data-with-a-wrong-required-digest-is-refused
        code:
          - mcp_files.server.arguments:file_at_hand
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: merged.errors.empty-digest
        section: Errors
        level: MUST
        role: server
        rule: An empty file that fails a digest check gets a tool error, and the tool is not run.
        fingerprints: [44c5108b152e]
        checks:
          - draft-2026-11-07/server/empty-file-with-a-wrong-required-digest-is-refused
        code:
          - mcp_files.server.arguments:file_at_hand
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: merged.errors.duplicate-id
        section: Errors
        level: MUST
        role: server
        rule: Two files with one `id` get a tool error, and the tool is not run.
        fingerprints: [44c5108b152e]
        checks:
          - draft-2026-11-07/server/duplicate-ids-are-refused
        code:
          - mcp_files.server.arguments:check_together

      - id: merged.errors.no-way-to-accept
        section: Errors
        level: MUST
        role: server
        rule: A file that the server has no means to receive gets a tool error, and the tool is not run.
        fingerprints: [44c5108b152e]
        checks:
          - draft-2026-11-07/server/file-without-data-is-refused-where-nothing-is-uploaded
        code:
          - mcp_files.server.calls:ToolCall._require_upload

      - id: merged.errors.bad-state
        section: Errors
        level: MUST
        role: server
        rule: A state that is forged, altered or expired gets -32602.
        fingerprints: [fcb8fbeb3fcc, b4268534b9fe]
        checks:
          - draft-2026-11-07/server/altered-state-is-refused
          - draft-2026-11-07/server/expired-state-is-refused
          - draft-2026-11-07/server/invented-state-is-refused
        code:
          - mcp_files.protocol.retry:open_state
          - mcp_files.protocol.dialects.merged:Merged.error_codes

      - id: merged.errors.consumed-state
        section: Errors
        level: MUST
        role: server
        rule: A state that was used up gets -32602.
        fingerprints: [fcb8fbeb3fcc]
        checks:
          - draft-2026-11-07/server/repeated-retry-is-refused
        code:
          - mcp_files.protocol.retry:consumed
          - mcp_files.protocol.dialects.merged:Merged.error_codes

      - id: merged.errors.changed-call
        section: Errors
        level: MUST
        role: server
        rule: A retry with another tool or other arguments gets -32602.
        fingerprints: [fcb8fbeb3fcc]
        checks:
          - draft-2026-11-07/server/changed-file-metadata-is-refused
          - draft-2026-11-07/server/changed-other-argument-is-refused
          - draft-2026-11-07/server/changed-tool-is-refused
        code:
          - mcp_files.protocol.retry:compare_call
          - mcp_files.protocol.dialects.merged:Merged.error_codes

      - id: merged.errors.other-principal
        section: Errors
        level: MUST
        role: server
        rule: A retry from another principal gets -32602.
        fingerprints: [fcb8fbeb3fcc]
        checks:
          - draft-2026-11-07/server/other-principals-retry-is-refused
        code:
          - mcp_files.protocol.retry:compare_call
          - mcp_files.protocol.dialects.merged:Merged.error_codes

      - id: merged.errors.bytes-missing
        section: Errors
        level: MUST
        role: server
        rule: A retry whose bytes are absent, or cannot be confirmed or finalized, gets a tool error, and the tool
          is not run.
        fingerprints: [8c7170aa78f2]
        checks:
          - draft-2026-11-07/server/retry-before-the-bytes-is-refused
          - draft-2026-11-07/server/retry-with-one-file-missing-is-refused
          - draft-2026-11-07/server/upload-cut-short-does-not-run-the-tool
        code:
          - mcp_files.server.staging:Staging.confirm
          - mcp_files.server.calls:ToolCall._confirm

      - id: merged.errors.bytes-fail-check
        section: Errors
        level: MUST
        role: server
        rule: A retry whose bytes fail a check gets a tool error, and the tool is not run.
        fingerprints: [8c7170aa78f2]
        checks:
          - draft-2026-11-07/server/corrupted-upload-does-not-run-the-tool
          - draft-2026-11-07/server/long-upload-does-not-run-the-tool
          - draft-2026-11-07/server/short-upload-does-not-run-the-tool
          - draft-2026-11-07/server/uploaded-bytes-of-another-type-are-refused
        code:
          - mcp_files.server.arguments:confirmed_file

      - id: merged.compatibility.hide-file-tools
        section: Backward Compatibility
        level: SHOULD
        role: server
        rule: For a request without the declaration, leave file tools out of the list or offer a variant that gets
          its file differently.
        fingerprints: [d1844327ba14]
        checks:
          - draft-2026-11-07/server/undeclared-client-gets-no-file-tool-without-a-variant
        code:
          - mcp_files.server.listing:list_tools

      - id: merged.security.server-redacts
        section: Security Implications
        level: MUST
        role: server
        rule: Target URLs and headers, form fields, state and inline data stay out of logs, traces and error messages.
        fingerprints: [2aabbc930c52]
        checks:
          - draft-2026-11-07/server/errors-quote-no-state-target-or-data
        code:
          - mcp_files.redaction:protect_logs
          - mcp_files.server.checks:validate

      - id: merged.security.client-redacts
        section: Security Implications
        level: MUST
        role: client
        rule: Target URLs and headers, form fields, state and inline data stay out of logs, traces and error messages.
        fingerprints: [2aabbc930c52]
        checks:
          - draft-2026-11-07/client/redacts-secrets
        code:
          - mcp_files.redaction:protect_logs
          - mcp_files.redaction:quotable

      - id: merged.security.omit-allowlist
        section: Server-Directed Requests
        level: SHOULD
        role: host
        rule: Where the operator can list origins, send `omit` transfers only to those; unattended, do the same
          for `form`.
        fingerprints: [d6a5923884e7]
        unobservable: It is a choice of deployment that no message reveals.
        code:
          - mcp_files.client.policy:TransferPolicy.origins
          - mcp_files.client.http:Http.route

      - id: merged.security.no-shared-origin
        section: Shared Origins
        level: SHOULD
        role: operator
        rule: Do not put an MCP server on one origin with applications run by others.
        fingerprints: ['396104347811']
        unobservable: It is a choice of deployment that no message reveals.
        unimplemented: It is up to whoever deploys a server.

      - id: merged.security.reject-foreign-token
        section: Shared Origins
        level: SHOULD
        role: operator
        rule: Other applications on the server's origin refuse tokens that were not meant for them.
        fingerprints: ['396104347811']
        unobservable: It is a choice of deployment that no message reveals.
        unimplemented: It is up to whoever deploys a server.

      - id: merged.security.short-lifetime
        section: Secret URLs
        level: SHOULD
        role: server
        rule: A self-authorizing URL lives no longer than its transfer is expected to need.
        fingerprints: [9671db38f1ee]
        unobservable: The text sets no figure, and the transfer time that a server expects is not on the wire.
        code:
          - mcp_files.server.settings:Settings.target_lifetime
          - mcp_files.server.settings:Settings.download_lifetime

      - id: merged.security.download-storage-limit
        section: Downloaded Files
        level: SHOULD
        role: host
        rule: Cap the bytes stored for each file and for each result.
        fingerprints: [f451e94f531b]
        unobservable: The text leaves the limits to the host, so no behaviour proves that there are none.
        code:
          - mcp_files.client.policy:TransferPolicy.max_download_bytes
          - mcp_files.client.receiving:Receiver._save

      - id: merged.security.download-count-and-time
        section: Downloaded Files
        level: SHOULD
        role: host
        rule: Cap the number of downloads for each result, and the time for each transfer.
        fingerprints: [f451e94f531b]
        unobservable: The text leaves the limits to the host, so no behaviour proves that there are none.
        code:
          - mcp_files.client.policy:TransferPolicy.max_downloads
          - mcp_files.client.policy:TransferPolicy.max_seconds

      - id: merged.security.file-handling
        section: File Contents
        level: SHOULD
        role: server
        rule: Handle accepted formats as chapter V5 of OWASP ASVS 5.0 advises.
        fingerprints: [329f03b114bd]
        unobservable: It concerns how the server processes each format inside, against an outside standard.
        unimplemented: The library bounds sizes, checks signatures and makes names safe. Handling each format is
          up to the tool's author.
