# The format is described in notes/spec.md.
texts:
  - name: draft-2026-10-21
    url: https://github.com/modelcontextprotocol/experimental-ext-file-uploads/blob/6101d34eb52b21d4b87028543ecd1fd59ed3d5df/specification/draft/file-uploads.md
    requirements:
      - id: earlier.negotiation.declare
        section: Negotiation
        level: MUST
        role: client
        rule: A client that can upload names the extension, with empty settings, in each request that could need
          it.
        fingerprints: [08a08b1ac37b, 0d5d8f5b8838]
        checks:
          - draft-2026-10-21/client/declares-the-extension
          - draft-2026-10-21/client/sends-well-formed-requests
        code:
          - mcp_files.client.peer:Peer.declare
          - mcp_files.protocol.dialects.earlier:Earlier.declaration

      - id: earlier.negotiation.advertise
        section: Negotiation
        level: MUST
        role: server
        rule: A server that takes uploads announces the extension in `server/discover`; `maxInlineBytes`, if given,
          is a request's inline total in decoded bytes.
        fingerprints: [e8fd74c14621, 2413068afcd9, 0d5d8f5b8838]
        checks:
          - draft-2026-10-21/server/extension-is-advertised
          - draft-2026-10-21/server/inline-file-at-the-limit-is-accepted
        code:
          - mcp_files.server.listing:advertise
          - mcp_files.protocol.dialects.earlier:Earlier.advertise

      - id: earlier.negotiation.small-inline
        section: Negotiation
        level: SHOULD
        role: client
        rule: Without `maxInlineBytes`, send all but small files out of band.
        fingerprints: [dfe73636722c]
        checks:
          - draft-2026-10-21/client/sends-large-files-out-of-band
        code:
          - mcp_files.client.drafts:choose_inline

      - id: earlier.negotiation.only-if-advertised
        section: Negotiation
        level: MUST
        role: client
        rule: Send no file to a server that does not announce the extension.
        fingerprints: [481c3d1b9a84]
        checks:
          - draft-2026-10-21/client/waits-for-the-advertisement
        code:
          - mcp_files.client.peer:Peer.connected
          - mcp_files.client.peer:Peer.draft_for

      - id: earlier.negotiation.oversize-inline
        section: Negotiation
        level: MUST
        role: server
        rule: Too much inline data gets a tool error.
        fingerprints: [2413068afcd9, d22acefe8666]
        checks:
          - draft-2026-10-21/server/inline-file-over-the-limit-is-refused
          - draft-2026-10-21/server/inline-limit-covers-all-files-together
        code:
          - mcp_files.server.arguments:check_inline

      - id: earlier.negotiation.missing-capability
        section: Negotiation
        level: MAY
        role: server
        rule: If the request lacks the declaration, too much inline data may get -32021 instead.
        fingerprints: [d22acefe8666]
        unimplemented: The server always gives the tool error.

      - id: earlier.arguments.marker
        section: File arguments
        level: MUST
        role: server
        rule: Put `x-mcp-file` on an object schema, an array's items included; its `accept` is a list of strings
          and its `maxSize` a number.
        fingerprints: [84d3a75c83dc, af509ccb460c, 52b762d237f7, d5014cacddf2, 6229375e2738]
        checks:
          - draft-2026-10-21/server/markers-are-well-formed
        code:
          - mcp_files.protocol.dialects.draft:Draft.file_schema
          - mcp_files.protocol.files:Rule.to_wire

      - id: earlier.arguments.schema-requires-shape
        section: File arguments
        level: MUST
        role: server
        rule: 'A marked schema admits only a `FileInput`: an object with at least `id`, `mimeType`, `size` and `digest`.'
        fingerprints: [af509ccb460c]
        checks:
          - draft-2026-10-21/server/marked-schemas-require-the-file-shape
        code:
          - mcp_files.protocol.dialects.draft:Draft.file_schema

      - id: earlier.arguments.file-input-shape
        section: File arguments
        level: MUST
        role: client
        rule: 'Send each file as a `FileInput`: `id`, `mimeType` (`application/octet-stream` when not known), the
          true `size`, its SHA-256 as `digest` in unpadded base64url, and base64 `data` if inline.'
        fingerprints: [63f17ac4ec34, 3c5bd6f23aca, 20ebf9ff3152, dc0a938d279d, 2cbf8862968d, ef1a2886585e, 25e38df6fec3]
        checks:
          - draft-2026-10-21/client/describes-each-file
        code:
          - mcp_files.protocol.dialects.draft:Draft.write_file
          - mcp_files.client.drafts:Call.describe

      - id: earlier.arguments.unique-ids
        section: File arguments
        level: MUST
        role: client
        rule: Give no two files of one call the same `id`.
        fingerprints: [f76b7c16e627]
        checks:
          - draft-2026-10-21/client/gives-each-file-its-own-id
        code:
          - mcp_files.client.drafts:Call.describe

      - id: earlier.arguments.inline
        section: File arguments
        level: MUST
        role: server
        rule: A file with `data` is inline, and `""` is an empty one; a file without `data` asks for an upload.
        fingerprints: [04b31d2a67c0]
        checks:
          - draft-2026-10-21/server/empty-data-is-an-empty-file
          - draft-2026-10-21/server/inline-file-is-accepted
        code:
          - mcp_files.protocol.dialects.draft:Draft.read_file

      - id: earlier.arguments.validate-size
        section: File arguments
        level: MUST
        role: server
        rule: Compare the decoded length with `size` before the bytes are put to use.
        fingerprints: [92a548e59de0]
        checks:
          - draft-2026-10-21/server/inline-data-of-another-size-is-refused
        code:
          - mcp_files.server.arguments:file_at_hand
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: earlier.arguments.validate-digest
        section: File arguments
        level: MUST
        role: server
        rule: Verify `digest` before the bytes are put to use.
        fingerprints: [92a548e59de0]
        checks:
          - draft-2026-10-21/server/inline-data-with-another-digest-is-refused
        code:
          - mcp_files.server.arguments:file_at_hand
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: earlier.hosts.hide-schema
        section: File arguments
        level: SHOULD
        role: host
        rule: Keep marked properties from a model that writes its arguments token by token.
        fingerprints: [89474b9e6ff4]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.client:Client.tools_for_model
          - mcp_files.client.arguments:schema_with_handles

      - id: earlier.hosts.bind-on-approval
        section: File arguments
        level: MUST
        role: host
        rule: Attach a file only if the user picked it or the policy for values from the model approves.
        fingerprints: [cebdb5a247f2]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.arguments:resolve_handles
          - mcp_files.client.sending:Sender.send

      - id: earlier.hosts.nothing-in-context
        section: File arguments
        level: MUST
        role: host
        rule: Keep a file's bytes and its upload URL away from the model.
        fingerprints: [5c24f17ed81b]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.arguments:schema_with_handles
          - mcp_files.client.drafts:Call.round

      - id: earlier.initial.all-arguments
        section: Initial call
        level: MUST
        role: client
        rule: The first call has all its arguments, with no `data` on the files that go out of band.
        fingerprints: [aeb84b391f86]
        checks:
          - draft-2026-10-21/client/sends-all-arguments-at-once
        code:
          - mcp_files.client.drafts:Call.describe

      - id: earlier.initial.approval
        section: Initial call
        level: MUST
        role: host
        rule: Before the call, get consent (the user's, or the operator's policy if unattended) for the file to
          reach the server and its storage.
        fingerprints: [5cfd3d87728e]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.client:Client.approve
          - mcp_files.client.sending:Sender.send

      - id: earlier.initial.check-metadata
        section: Initial call
        level: SHOULD
        role: server
        rule: 'Refuse at once, with a tool error, whatever can be judged without the bytes: destination, quota,
          `accept`, `maxSize`, a name already taken.'
        fingerprints: [d89000d9eccd]
        checks:
          - draft-2026-10-21/server/oversized-file-is-refused-before-the-upload
          - draft-2026-10-21/server/unaccepted-type-is-refused-before-the-upload
        code:
          - mcp_files.server.calls:ToolCall._begin
          - mcp_files.protocol.files:Rule.check
          - mcp_files.server.checks:run_checks

      - id: earlier.initial.recheck
        section: Initial call
        level: MUST
        role: server
        rule: Take metadata as the client's claim, and judge size, digest and type again on the bytes that arrive.
        fingerprints: [c07ae7d47a10]
        checks:
          - draft-2026-10-21/server/corrupted-upload-does-not-run-the-tool
          - draft-2026-10-21/server/long-upload-does-not-run-the-tool
          - draft-2026-10-21/server/short-upload-does-not-run-the-tool
        code:
          - mcp_files.server.intake:checked
          - mcp_files.server.arguments:confirmed_file

      - id: earlier.upload.request-shape
        section: Upload required
        level: MUST
        role: server
        rule: Answer accepted out-of-band files with `input_required`, whose `inputRequests.uploads` has the extension's
          upload method and the targets as `params.files`.
        fingerprints: [066672468d85, c0209eddbb45, f263e8f4df8a]
        checks:
          - draft-2026-10-21/server/every-message-fits-its-schema
          - draft-2026-10-21/server/upload-request-has-its-shape
        code:
          - mcp_files.protocol.dialects.earlier:Earlier.request_uploads

      - id: earlier.upload.target-shape
        section: Upload required
        level: MUST
        role: server
        rule: Each upload target has `fileId`, an absolute https `url`, `credentials` and perhaps `headers`, and
          no rule makes a client reject it.
        fingerprints: [80553a3d7c46, 4662382c7fc1, 15db75f3ebeb, a9a2eed54fb3]
        checks:
          - draft-2026-10-21/server/every-message-fits-its-schema
          - draft-2026-10-21/server/include-targets-are-under-the-mcp-path
          - draft-2026-10-21/server/upload-targets-are-acceptable
          - draft-2026-10-21/server/upload-targets-are-https
        code:
          - mcp_files.server.issuing:Issuer.upload_target
          - mcp_files.protocol.dialects.earlier:_write_target
          - mcp_files.server.issuing:_vetted

      - id: earlier.upload.only-tools-call
        section: Upload required
        level: MUST
        role: server
        rule: No method but `tools/call` is answered with an upload request.
        fingerprints: [193037ef341b]
        checks:
          - draft-2026-10-21/server/only-a-tool-call-gets-an-upload-request
        code:
          - mcp_files.server.layers:Layers._inner

      - id: earlier.upload.only-if-declared
        section: Upload required
        level: MUST
        role: server
        rule: A request without the declaration never gets an upload request.
        fingerprints: [193037ef341b]
        checks:
          - draft-2026-10-21/server/no-upload-request-without-the-declaration
        code:
          - mcp_files.server.calls:ToolCall._require_upload

      - id: earlier.upload.file-id-matches
        section: Upload required
        level: MUST
        role: server
        rule: Each target names a file of the call that came without `data`.
        fingerprints: [a3d35e12e310]
        checks:
          - draft-2026-10-21/server/every-file-without-data-gets-one-target
          - draft-2026-10-21/server/inline-file-beside-an-upload-gets-no-target
        code:
          - mcp_files.server.calls:ToolCall._begin

      - id: earlier.upload.one-target-per-file
        section: Upload required
        level: MUST
        role: server
        rule: In one round, no file has two targets.
        fingerprints: [a3d35e12e310]
        checks:
          - draft-2026-10-21/server/every-file-without-data-gets-one-target
        code:
          - mcp_files.server.calls:ToolCall._begin

      - id: earlier.upload.before-task
        section: Upload required
        level: MUST
        role: server
        rule: With the Tasks extension, the targets come first and the task afterwards.
        fingerprints: [172888e3f7b4]
        checks:
          - draft-2026-10-21/server/upload-request-comes-before-any-task
        code:
          - mcp_files.server.calls:ToolCall.answer

      - id: earlier.upload.bind-state
        section: Upload required
        level: MUST
        role: server
        rule: Tie the state, protected as the base protocol demands, to the principal, the tool, every argument
          and the files' present targets.
        fingerprints: [e829cd31dc5b]
        checks:
          - draft-2026-10-21/server/altered-state-is-refused
          - draft-2026-10-21/server/changed-file-metadata-is-refused
          - draft-2026-10-21/server/changed-other-argument-is-refused
          - draft-2026-10-21/server/changed-tool-is-refused
          - draft-2026-10-21/server/other-principals-retry-is-refused
        code:
          - mcp_files.protocol.retry:State
          - mcp_files.server.calls:ToolCall._next_state

      - id: earlier.upload.client-state
        section: Upload required
        level: MUST
        role: client
        rule: Return `requestState` exactly as received, without looking into it.
        fingerprints: [943f2942cb12]
        checks:
          - draft-2026-10-21/client/does-not-read-the-state
          - draft-2026-10-21/client/echoes-the-state
        code:
          - mcp_files.client.drafts:Call.round

      - id: earlier.upload.staging-location
        section: Upload required
        level: SHOULD
        role: server
        rule: Targets write to a holding area, not to the file's final place.
        fingerprints: [acf5e699b60d]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        code:
          - mcp_files.server.staging:Staging.stage

      - id: earlier.upload.enforce-size
        section: Upload required
        level: SHOULD
        role: server
        rule: A target takes only a body of the declared size.
        fingerprints: [acf5e699b60d]
        checks:
          - draft-2026-10-21/server/target-refuses-a-body-of-another-size
        code:
          - mcp_files.server.intake:Body.check_headers
          - mcp_files.server.intake:checked
          - mcp_files.storage.s3:S3Store._sign_put

      - id: earlier.upload.final-destination
        section: Upload required
        level: MUST
        role: server
        rule: A target that writes to the final place holds the body to its size and, if the backend can, to its
          digest.
        fingerprints: [9cb3b303bc06]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        code:
          - mcp_files.storage.base:Store.stage
          - mcp_files.server.intake:checked

      - id: earlier.upload.storage-expiry
        section: Upload required
        level: SHOULD
        role: server
        rule: Let the storage's own expiry clear away uploads that no retry claimed.
        fingerprints: [62b91bfc93d0]
        unobservable: The protocol gives no view of where a server keeps a file, or of what becomes of it there.
        unimplemented: A directory has no expiry of its own, so a sweeper clears every kind of store.

      - id: earlier.transfer.put
        section: Transfer
        level: MUST
        role: client
        rule: PUT the bytes to the target's `url` with its `headers`; any 2xx is success.
        fingerprints: [92881617a290]
        checks:
          - draft-2026-10-21/client/pairs-targets-by-id
          - draft-2026-10-21/client/sends-the-bytes
          - draft-2026-10-21/client/sends-the-listed-headers
          - draft-2026-10-21/client/takes-any-2xx-as-success
        code:
          - mcp_files.client.uploads:send
          - mcp_files.client.http:Route.request

      - id: earlier.transfer.no-more-than-size
        section: Transfer
        level: MUST
        role: client
        rule: Never send bytes beyond the declared `size`.
        fingerprints: [8a55fd53eb3a]
        checks:
          - draft-2026-10-21/client/sends-no-more-than-declared
        code:
          - mcp_files.client.sources:Source.chunks

      - id: earlier.transfer.three-attempts
        section: Transfer
        level: MUST
        role: client
        rule: Make at most three HTTP attempts for one file in one call.
        fingerprints: [8a55fd53eb3a]
        checks:
          - draft-2026-10-21/client/gives-up-in-the-end
        code:
          - mcp_files.client.http:Http.attempt
          - mcp_files.client.policy:TransferPolicy.attempts

      - id: earlier.transfer.stop-on-permanent
        section: Transfer
        level: MUST
        role: client
        rule: Make no further attempt after a failure that will not go away, or when another would be unsafe.
        fingerprints: [dd179404bd5f]
        checks:
          - draft-2026-10-21/client/stops-at-a-permanent-failure
        code:
          - mcp_files.client.http:Http.attempt
          - mcp_files.protocol.targets:may_repeat

      - id: earlier.transfer.relay
        section: Transfer
        level: MAY
        role: gateway
        rule: A gateway may swap an upload target for one on its own origin; it then vets the original and carries
          the bytes there.
        fingerprints: [31ee6d788550, 3eb68c1e5e91, 8c1107772117]
        unimplemented: The reference has no gateway.

      - id: earlier.transfer.without-model
        section: Transfer
        level: MUST
        role: client
        rule: Carry the flow from the upload request to the retry without a turn of the model.
        fingerprints: [a6f7b94982e1]
        checks:
          - draft-2026-10-21/client/sends-the-bytes
        code:
          - mcp_files.client.drafts:Call.round

      - id: earlier.transfer.no-url-in-result
        section: Transfer
        level: SHOULD
        role: server
        rule: The tool's result does not repeat an upload URL.
        fingerprints: [87427d0f153a]
        checks:
          - draft-2026-10-21/server/result-does-not-repeat-the-upload-url
        code:
          - mcp_files.server.calls:ToolCall._run

      - id: earlier.transfer.cors
        section: Transfer
        level: SHOULD
        role: server
        rule: Storage behind an `omit` target for browsers answers the CORS preflight for the target's headers.
        fingerprints: [f419f4e761be]
        checks:
          - draft-2026-10-21/server/omit-target-answers-the-preflight
        code:
          - mcp_files.server.endpoints:Endpoints.__init__
          - mcp_files.server.settings:Settings.cors_origins

      - id: earlier.retry.same-call
        section: Retry
        level: MUST
        role: client
        rule: The retry has a fresh JSON-RPC `id`, the first call's tool and arguments, and the state.
        fingerprints: [8fe72f8adcc4]
        checks:
          - draft-2026-10-21/client/retries-the-same-call
          - draft-2026-10-21/client/retries-with-a-new-id
        code:
          - mcp_files.client.drafts:Call.round

      - id: earlier.retry.outcomes
        section: Retry
        level: MUST
        role: client
        rule: 'Under `inputResponses.uploads`, report each requested file once: `completed` if its transfer succeeded,
          otherwise `failed`.'
        fingerprints: [8fe72f8adcc4, a30311b97097]
        checks:
          - draft-2026-10-21/client/goes-on-only-after-success
          - draft-2026-10-21/client/reports-each-file-once
          - draft-2026-10-21/client/sends-well-formed-requests
        code:
          - mcp_files.protocol.dialects.earlier:Earlier.report_outcomes

      - id: earlier.retry.failed-ends-call
        section: Retry
        level: MUST
        role: client
        rule: After reporting a failed file, do not go on with that call.
        fingerprints: [64a7a024eb33]
        checks:
          - draft-2026-10-21/client/ends-the-call-at-a-failed-file
        code:
          - mcp_files.client.drafts:Call.round

      - id: earlier.retry.no-secrets
        section: Retry
        level: MUST
        role: client
        rule: The outcomes hold no upload URL and no credential.
        fingerprints: [d8d807d53067]
        checks:
          - draft-2026-10-21/client/keeps-secrets-out-of-outcomes
        code:
          - mcp_files.protocol.dialects.earlier:Earlier.report_outcomes

      - id: earlier.retry.verify-state
        section: Retry
        level: MUST
        role: server
        rule: 'Step 1: a state that does not verify gets -32602.'
        fingerprints: [67d4f028ffbf]
        checks:
          - draft-2026-10-21/server/altered-state-is-refused
          - draft-2026-10-21/server/invented-state-is-refused
        code:
          - mcp_files.protocol.retry:open_state
          - mcp_files.server.calls:ToolCall._resume

      - id: earlier.retry.check-binding
        section: Retry
        level: MUST
        role: server
        rule: 'Step 2: refuse a retry whose tool or arguments are not those that the state was issued for.'
        fingerprints: [0e62033700fe]
        checks:
          - draft-2026-10-21/server/changed-file-metadata-is-refused
          - draft-2026-10-21/server/changed-other-argument-is-refused
          - draft-2026-10-21/server/changed-tool-is-refused
          - draft-2026-10-21/server/other-principals-retry-is-refused
        code:
          - mcp_files.protocol.retry:compare_call

      - id: earlier.retry.reject-bad-outcomes
        section: Retry
        level: MUST
        role: server
        rule: 'Step 3: refuse outcomes that repeat a file, name an unknown one or have an unknown status.'
        fingerprints: [a87266b65c67]
        checks:
          - draft-2026-10-21/server/duplicate-outcome-is-refused
          - draft-2026-10-21/server/outcome-for-an-unknown-file-is-refused
          - draft-2026-10-21/server/unknown-status-is-refused
        code:
          - mcp_files.protocol.dialects.earlier:Earlier.read_outcomes

      - id: earlier.retry.failed-outcome
        section: Retry
        level: MUST
        role: server
        rule: 'Step 3: a `failed` outcome gets a tool error, and the tool is not run.'
        fingerprints: [529a735a74ad]
        checks:
          - draft-2026-10-21/server/failed-outcome-is-a-tool-error
        code:
          - mcp_files.protocol.dialects.earlier:Earlier.read_outcomes
          - mcp_files.server.calls:ToolCall._abandon

      - id: earlier.retry.missing-outcome
        section: Retry
        level: MUST
        role: server
        rule: 'Step 3: while a file has no outcome the tool is not run, and the base protocol''s handling of missing
          input applies.'
        fingerprints: [1a438413c32e]
        checks:
          - draft-2026-10-21/server/missing-outcome-does-not-run-the-tool
        code:
          - mcp_files.server.calls:ToolCall._hear_back

      - id: earlier.retry.confirm-bytes
        section: Retry
        level: MUST
        role: server
        rule: 'Step 4: ask the storage whether each file is there, and never run the tool on bytes that it has not
          vouched for.'
        fingerprints: [a7b6ad4ea296, 5da822a94d60]
        checks:
          - draft-2026-10-21/server/retry-before-the-bytes-is-refused
          - draft-2026-10-21/server/retry-with-one-file-missing-is-refused
          - draft-2026-10-21/server/stalled-upload-does-not-run-the-tool
          - draft-2026-10-21/server/upload-cut-short-does-not-run-the-tool
        code:
          - mcp_files.server.staging:Staging.confirm
          - mcp_files.server.arguments:confirmed_file

      - id: earlier.retry.verify-digest
        section: Retry
        level: MUST
        role: server
        rule: 'Step 4: the stored bytes match `digest`.'
        fingerprints: [a7b6ad4ea296]
        checks:
          - draft-2026-10-21/server/corrupted-upload-does-not-run-the-tool
        code:
          - mcp_files.server.intake:checked
          - mcp_files.server.arguments:confirmed_file

      - id: earlier.retry.recheck-size-and-type
        section: Retry
        level: MUST
        role: server
        rule: 'Step 4: the stored bytes have the declared size and an acceptable type.'
        fingerprints: [a7b6ad4ea296]
        checks:
          - draft-2026-10-21/server/long-upload-does-not-run-the-tool
          - draft-2026-10-21/server/short-upload-does-not-run-the-tool
        code:
          - mcp_files.server.arguments:confirmed_file

      - id: earlier.retry.run-tool
        section: Retry
        level: MUST
        role: server
        rule: 'Step 5: finalize the files, run the tool and answer with its result.'
        fingerprints: [a98280283349]
        checks:
          - draft-2026-10-21/server/retry-after-the-upload-runs-the-tool
        code:
          - mcp_files.server.calls:ToolCall._commit
          - mcp_files.server.calls:ToolCall._run

      - id: earlier.retry.replacement-target
        section: Retry
        level: MUST
        role: server
        rule: A new target comes with a new state, and bytes sent to the old target do not count for it.
        fingerprints: [9484b251b3c1, e1fcbe4b33d3]
        checks:
          - draft-2026-10-21/server/old-target-does-not-satisfy-a-new-round
        unimplemented: 'The server never replaces a target: a retry that lacks an outcome gets the same ones again.'

      - id: earlier.retry.no-stale-state
        section: Retry
        level: MUST
        role: server
        rule: Refuse a state that is out of date.
        fingerprints: [3b2776961ac8]
        checks:
          - draft-2026-10-21/server/expired-state-is-refused
          - draft-2026-10-21/server/repeated-retry-does-not-run-the-tool-again
        code:
          - mcp_files.protocol.retry:open_state
          - mcp_files.server.calls:ToolCall._resume

      - id: earlier.retry.target-per-call
        section: Retry
        level: MUST
        role: server
        rule: A target serves one call only.
        fingerprints: [3b2776961ac8]
        checks:
          - draft-2026-10-21/server/bytes-for-one-call-do-not-serve-another
        code:
          - mcp_files.server.soliciting:grant_for
          - mcp_files.protocol.tokens:Grant.call

      - id: earlier.retry.never-twice
        section: Retry
        level: MUST
        role: server
        rule: A retry that is sent again does not run the tool again.
        fingerprints: [3b2776961ac8]
        checks:
          - draft-2026-10-21/server/repeated-retry-does-not-run-the-tool-again
          - draft-2026-10-21/server/simultaneous-retries-run-the-tool-once
        code:
          - mcp_files.server.calls:ToolCall._runs_once
          - mcp_files.server.calls:ToolCall._continue

      - id: earlier.targets.reject-url
        section: Upload targets
        level: MUST
        role: client
        rule: Refuse a `url` that is relative or is not https.
        fingerprints: [2d3b6485c08c]
        checks:
          - draft-2026-10-21/client/rejects-bad-urls
        code:
          - mcp_files.protocol.targets:check
          - mcp_files.protocol.targets:resolve_securely

      - id: earlier.targets.globally-reachable
        section: Upload targets
        level: MUST
        role: client
        rule: 'Judge the address actually dialled: one that is not globally reachable needs the operator''s allowlist.'
        fingerprints: [91b0a74105a4]
        checks:
          - draft-2026-10-21/client/shuns-unlisted-local-addresses
        code:
          - mcp_files.client.sockets:Connector._permitted_addresses
          - mcp_files.protocol.addresses:Allowlist.permits

      - id: earlier.targets.no-redirects
        section: Upload targets
        level: MUST
        role: client
        rule: A redirect from a target is never followed.
        fingerprints: [67c8bd82855d]
        checks:
          - draft-2026-10-21/client/follows-no-redirect
        code:
          - mcp_files.client.http:Route.request

      - id: earlier.targets.reject-headers
        section: Upload targets
        level: MUST
        role: client
        rule: Refuse `headers` that hold `Authorization`, `Cookie` or a name that Fetch forbids, or that are not
          valid HTTP.
        fingerprints: [0afd3b4fdbe1]
        checks:
          - draft-2026-10-21/client/rejects-bad-headers
        code:
          - mcp_files.protocol.targets:_check_headers

      - id: earlier.targets.include-scope
        section: Upload targets
        level: MUST
        role: client
        rule: Attach the MCP credential only for `include` on the canonical URI's origin, at or below its path;
          elsewhere, send none or refuse the target.
        fingerprints: [e9bbc9cc48a5, 186e6a25b47a, a0a6a3f4d123]
        checks:
          - draft-2026-10-21/client/keeps-the-token-under-the-canonical-uri
          - draft-2026-10-21/client/omits-credentials
        code:
          - mcp_files.protocol.dialects.earlier:Earlier.resolve

      - id: earlier.targets.stdio
        section: Upload targets
        level: MUST
        role: server
        rule: Over stdio, every target has `omit`.
        fingerprints: [489ef4d76d9b]
        checks:
          - draft-2026-10-21/server/stdio-targets-are-urls-without-credentials
        code:
          - mcp_files.server.issuing:Issuer.can_transfer
          - mcp_files.server.issuing:Issuer._target

      - id: earlier.downloads.resource-link
        section: Downloads
        level: MUST
        role: server
        rule: A returned file is a `resource_link` in `content`, with its target under the extension's key in the
          link's `_meta`.
        fingerprints: [27990960e7ef, 4a6fd7ad1c30, 8e32467b7ad3]
        checks:
          - draft-2026-10-21/server/returned-file-is-a-resource-link
        code:
          - mcp_files.protocol.dialects.earlier:_write_link

      - id: earlier.downloads.target-shape
        section: Downloads
        level: MUST
        role: server
        rule: A download target has an absolute https `url`, `credentials`, and perhaps `headers` and the file's
          SHA-256 as `digest`.
        fingerprints: [03d03cf69ebf, 3e2ceee46c47, f43fe59f3b46, 921877134ee8]
        checks:
          - draft-2026-10-21/server/download-targets-are-acceptable
          - draft-2026-10-21/server/download-targets-are-https
          - draft-2026-10-21/server/include-downloads-are-under-the-mcp-path
        code:
          - mcp_files.protocol.dialects.earlier:_write_link

      - id: earlier.downloads.target-rules
        section: Downloads
        level: MUST
        role: client
        rule: Vet a download target exactly like an upload target.
        fingerprints: [9699bd017500]
        checks:
          - draft-2026-10-21/client/follows-no-redirect
          - draft-2026-10-21/client/keeps-the-token-under-the-canonical-uri
          - draft-2026-10-21/client/rejects-bad-headers
          - draft-2026-10-21/client/rejects-bad-urls
          - draft-2026-10-21/client/shuns-unlisted-local-addresses
        code:
          - mcp_files.protocol.dialects.earlier:Earlier.read_downloads
          - mcp_files.protocol.dialects.earlier:read_target

      - id: earlier.downloads.only-if-declared
        section: Downloads
        level: MUST
        role: server
        rule: Only a request with the declaration gets download targets.
        fingerprints: [b2adc117cc53]
        checks:
          - draft-2026-10-21/server/no-download-target-without-the-declaration
        code:
          - mcp_files.protocol.negotiation:Served.for_download

      - id: earlier.downloads.uri-has-no-credential
        section: Downloads
        level: MUST
        role: server
        rule: The link's `uri` holds no secret.
        fingerprints: [6b9b3a02c4df, 5062f5893279]
        checks:
          - draft-2026-10-21/server/link-uri-holds-no-credential
        code:
          - mcp_files.protocol.dialects.earlier:_write_link

      - id: earlier.downloads.final-url
        section: Downloads
        level: MUST
        role: server
        rule: The `url` serves the file itself, not a redirect.
        fingerprints: [65906d3b8d8c]
        checks:
          - draft-2026-10-21/server/listed-download-can-be-fetched-at-once
        code:
          - mcp_files.server.issuing:Issuer.download_target

      - id: earlier.downloads.get
        section: Downloads
        level: MUST
        role: client
        rule: Fetch with GET and the target's `headers`; only 200 is success.
        fingerprints: [9b59f5726428]
        checks:
          - draft-2026-10-21/client/fetches-with-get
          - draft-2026-10-21/client/takes-only-200-as-a-file
        code:
          - mcp_files.client.downloads:_Download.attempt

      - id: earlier.downloads.metadata-true
        section: Downloads
        level: MUST
        role: server
        rule: '`size` and `digest` describe the file that the target serves, with any content coding undone.'
        fingerprints: [758eb2935c6d]
        checks:
          - draft-2026-10-21/server/download-matches-its-size-and-digest
        code:
          - mcp_files.server.outputs:Outbox._stage
          - mcp_files.server.endpoints:Endpoints._download

      - id: earlier.downloads.verify
        section: Downloads
        level: MUST
        role: client
        rule: Compare the decoded file with `size` and `digest`, whichever are given.
        fingerprints: [758eb2935c6d]
        checks:
          - draft-2026-10-21/client/checks-the-decoded-file
          - draft-2026-10-21/client/checks-the-digest
          - draft-2026-10-21/client/checks-the-size
        code:
          - mcp_files.client.downloads:_Download.attempt
          - mcp_files.protocol.files:FileInfo.check_bytes

      - id: earlier.downloads.fetch-promptly
        section: Downloads
        level: SHOULD
        role: client
        rule: Fetch a wanted file before the model's next turn, since its target may expire for good.
        fingerprints: [a00606f33f77]
        checks:
          - draft-2026-10-21/client/fetches-before-returning
        code:
          - mcp_files.client.receiving:Receiver._save

      - id: earlier.downloads.no-repeat-call
        section: Downloads
        level: MUST
        role: client
        rule: Do not call the tool again on your own to get another target.
        fingerprints: [86b9d1f63ac2]
        checks:
          - draft-2026-10-21/client/never-repeats-the-call
        code:
          - mcp_files.client.receiving:Receiver._receive

      - id: earlier.downloads.host-strips-target
        section: Downloads
        level: MUST
        role: host
        rule: Take the download target out of a result before the model sees it.
        fingerprints: [11d1c151d582]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.protocol.dialects.earlier:Earlier.strip_downloads

      - id: earlier.downloads.relay
        section: Downloads
        level: MAY
        role: gateway
        rule: A gateway may swap a download target for one on its own origin; it then vets the original and serves
          the bytes to its caller alone.
        fingerprints: [2d5a4d4e3723, 99ac3cf060e4]
        unimplemented: The reference has no gateway.

      - id: earlier.downloads.embedded-resources
        section: Downloads
        level: MAY
        role: server
        rule: A small file may be returned as an embedded resource.
        fingerprints: [b459ac03fe05]
        code:
          - mcp_files.server.outputs:Outbox._embed

      - id: earlier.security.file-handling
        section: Security Implications
        level: SHOULD
        role: server
        rule: Handle accepted formats as chapter V5 of OWASP ASVS 5.0 advises.
        fingerprints: [329f03b114bd]
        unobservable: It concerns how the server processes each format inside, against an outside standard.
        unimplemented: The library bounds sizes, checks signatures and makes names safe. Handling each format is
          up to the tool's author.

      - id: earlier.security.server-redacts
        section: Security Implications
        level: MUST
        role: server
        rule: Target URLs and headers and inline data stay out of logs, traces and error messages.
        fingerprints: [72c5aed12a77]
        checks:
          - draft-2026-10-21/server/errors-quote-no-inline-data
          - draft-2026-10-21/server/errors-quote-no-target
        code:
          - mcp_files.redaction:protect_logs
          - mcp_files.server.checks:validate

      - id: earlier.security.client-redacts
        section: Security Implications
        level: MUST
        role: client
        rule: Target URLs and headers and inline data stay out of logs, traces and error messages.
        fingerprints: [72c5aed12a77]
        checks:
          - draft-2026-10-21/client/redacts-secrets
        code:
          - mcp_files.redaction:protect_logs
          - mcp_files.redaction:quotable
