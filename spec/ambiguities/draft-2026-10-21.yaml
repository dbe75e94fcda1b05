# The fields are described in mcp_files_conformance/spec/ambiguities.py.
dialect: draft-2026-10-21
ambiguities:
  - label: F1
    title: An input request that the base protocol does not have
    section: Upload required
    harm: breaks
    reporter: fmsg-mcp
    question: >-
      Input requests are a closed set of three, and SDKs enforce that. The upload request needs a fourth. fmsg-mcp
      puts it in at the wire, below its SDK.
    choices:
      - name: server/how-the-upload-request-travels
        question: How does an upload request get past the closed set of input requests?
        readings:
          input-request: As one more kind of input request, which the base protocol does not allow.
          own-result-type: In a result type of its own.
        ours: input-request
    why: >-
      It is what the text shows. We add it after the SDK has checked the result, and take the answer out before
      the SDK sees the retry.
    clashes:
      - client: It validates input requests against the base protocol.
        server: server/how-the-upload-request-travels/input-request
    settled: The merged draft does, with `upload_required`.
    fix: Give the upload request a result type of its own.
    requirements:
      - earlier.upload.request-shape

  - label: F2
    title: Whether the answer needs `resultType`
    section: Retry
    harm: breaks
    reporter: fmsg-mcp
    question: >-
      The answer to an upload request has an example but no type, so its `resultType` may be required or incidental.
      fmsg-mcp requires it.
    choices:
      - name: server/outcomes-without-result-type
        question: Does the answer to an upload request need `resultType`?
        readings:
          runs: "`resultType` is optional."
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
      - name: client/the-type-of-the-upload-answer
        question: Does the answer to an upload request carry `resultType`?
        readings:
          sends-result-type: The answer has `resultType`.
          omits-result-type: The answer has only `files`.
        ours: sends-result-type
    why: The text explains what the member means, so it is part of the answer.
    clashes:
      - client: client/the-type-of-the-upload-answer/omits-result-type
        server: server/outcomes-without-result-type/tool-error
      - client: client/the-type-of-the-upload-answer/omits-result-type
        server: server/outcomes-without-result-type/invalid-params
    settled: The merged draft's retry carries no answer.
    fix: Give the answer a type.
    requirements:
      - earlier.retry.outcomes
      - earlier.retry.reject-bad-outcomes

  - label: F3
    title: A marker on one branch of `anyOf`
    section: File arguments
    harm: breaks
    reporter: fmsg-mcp
    question: >-
      A tool that already takes attachments in its own shape wants to offer a file beside it. The text names only
      objects and array items, and has hosts hide whole properties. fmsg-mcp marks the branch.
    choices:
      - name: server/marker-in-a-union
        question: Where is the marker of an argument that is a file or something else?
        readings:
          on-the-branch: The marker is on the file's own branch.
          on-the-union: It is beside anyOf or oneOf.
        ours: on-the-branch
      - name: client/a-marker-on-one-branch
        question: Is a marker on one branch of `anyOf` found?
        readings:
          branch-counts: A marker on one branch makes a file argument.
          branch-ignored: It sends no file there.
        ours: branch-counts
    why: >-
      Clients that use the older shape then notice nothing. Our client swaps only that branch for a handle.
    clashes:
      - client: client/a-marker-on-one-branch/branch-ignored
        server: server/marker-in-a-union/on-the-branch
    settled: The merged draft does both.
    fix: Allow the marker on a branch, and have hosts hide just that branch.
    requirements:
      - earlier.arguments.marker
      - earlier.hosts.hide-schema

  - label: F4
    title: Requests without the declaration
    section: Negotiation
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      The declaration is for clients that can upload, so an inline file may not need it. No answer is given for
      an undeclared request whose file has no `data`. fmsg-mcp takes the first and gives the second a tool error.
    choices:
      - name: server/undeclared-inline-file
        question: Does an inline file need the declaration?
        readings:
          runs: An inline file needs no declaration.
          missing-capability: It gets -32021.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: runs
      - name: server/undeclared-file-without-data
        question: What does a file without data get when the request declares nothing?
        readings:
          missing-capability: It gets -32021.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
    why: "The same: a tool error reaches the model, which can tell the user."
    settled: The merged draft takes the first, and answers the second with -32021.
    fix: Say that inline files need no declaration, and name the error for the other case.
    requirements:
      - earlier.negotiation.declare
      - earlier.negotiation.missing-capability
      - earlier.upload.only-if-declared

  - label: F5
    title: What `maxInlineBytes` counts
    section: Negotiation
    harm: editorial
    reporter: fmsg-mcp
    question: >-
      A tool may have other base64 arguments, which make a request just as large. fmsg-mcp counts only the `data`
      of files.
    choices:
      - name: server/what-the-inline-limit-counts
        question: Does `maxInlineBytes` count base64 in other arguments?
        readings:
          files-only: Only the `data` of files counts.
          all-base64: Base64 in another argument counts too.
        ours: files-only
    why: A client cannot know which other strings are base64.
    settled: The merged draft speaks of the total of inline files.
    fix: Name `FileInput.data`.
    requirements:
      - earlier.negotiation.oversize-inline
      - earlier.negotiation.advertise

  - label: F6
    title: How a bad retry is rejected
    section: Retry
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      Steps 2 and 3 reject another tool, changed arguments and malformed, duplicate or unknown outcomes, without
      saying how, or whether the call is then over. fmsg-mcp gives a tool error and keeps the call open.
    choices:
      - name: server/retry-with-changed-arguments
        question: How is a retry with changed arguments refused?
        readings:
          tool-error-stays-open: A tool error; a correct retry still runs the tool.
          tool-error-ends-call: A tool error, which ends the call.
          invalid-params-stays-open: -32602; a correct retry still runs the tool.
          invalid-params-ends-call: -32602, which ends the call.
        ours: tool-error-stays-open
      - name: server/retry-with-a-duplicate-outcome
        question: How is a retry with a bad outcome refused?
        readings:
          tool-error-stays-open: A tool error; a correct retry still runs the tool.
          tool-error-ends-call: A tool error, which ends the call.
          invalid-params-stays-open: -32602; a correct retry still runs the tool.
          invalid-params-ends-call: -32602, which ends the call.
        ours: tool-error-stays-open
    why: The same, with a message for each. A mistake in the retry need not cost the upload.
    settled: The merged draft gives -32602 for a changed call, and has no outcomes.
    fix: Name the error, and say that the state stays valid.
    requirements:
      - earlier.retry.check-binding
      - earlier.retry.reject-bad-outcomes

  - label: F7
    title: A retry that leaves an outcome out
    section: Retry
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      The base protocol's handling applies, which is to ask again. That could be with the same targets or with
      new ones, and clients are not told to expect it. fmsg-mcp sends the same.
    choices:
      - name: server/retry-with-a-missing-outcome
        question: What does a retry get that leaves an outcome out?
        readings:
          same-targets: The same targets again.
          new-targets: Replacement targets.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: same-targets
      - name: client/a-further-round-of-targets
        question: What does the client do when its retry is answered with targets again?
        readings:
          answers-again: It takes part in a further round.
          gives-up: It fails the call.
        ours: answers-again
    why: >-
      The same targets keep whatever has arrived. Our client takes part in a further round, within its three attempts
      for each file.
    clashes:
      - client: client/a-further-round-of-targets/gives-up
        server: It answers a retry with replacement targets.
    settled: The merged draft has no outcomes, and forbids a second request.
    fix: Say that the same targets are sent again, and that clients answer a bounded number of rounds.
    requirements:
      - earlier.retry.missing-outcome
      - earlier.retry.replacement-target

  - label: F8
    title: A retry that comes before its bytes
    section: Retry
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      The tool must not run, but no answer is named, and the call may or may not survive. fmsg-mcp gives a tool
      error and keeps it open.
    choices:
      - name: server/retry-ahead-of-the-bytes
        question: What does a retry get that reports an upload which has not happened?
        readings:
          tool-error-stays-open: A tool error; a correct retry still runs the tool.
          tool-error-ends-call: A tool error, which ends the call.
          invalid-params-stays-open: -32602; a correct retry still runs the tool.
          invalid-params-ends-call: -32602, which ends the call.
          asks-again: Another upload request.
        ours: tool-error-stays-open
    why: "The same: a store can be slow to show a write, and a later retry should then work."
    settled: The merged draft names the tool error, and consumes the state only afterwards.
    fix: Name the tool error, and say that the state is not used up.
    requirements:
      - earlier.retry.confirm-bytes

  - label: F9
    title: A repeated or concurrent retry
    section: Retry
    harm: unsafe
    reporter: fmsg-mcp
    question: >-
      A call must not run twice, yet the design is stateless, and no shared record or answer is mentioned. An
      implementation that follows only the steps runs the tool again. fmsg-mcp gives a tool error.
    choices:
      - name: server/retry-sent-twice
        question: What does a repeated retry get?
        readings:
          runs: It is given a result.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
    why: >-
      One atomic write to the shared ledger admits one retry. The error does not claim that the tool did not run.
    settled: The merged draft does, with -32602, for tools that are unsafe to run twice.
    fix: Require an atomic record that all instances share, and name the error.
    requirements:
      - earlier.retry.never-twice
      - earlier.retry.no-stale-state
    tests:
      - tests/protocol/test_drafts.py::test_only_a_repeated_retry_is_not_told_that_the_tool_did_not_run

  - label: F10
    title: The lifetimes of targets and state
    section: Retry
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      A target has no stated expiry, and nothing says whether the state outlives it or what either expiry looks
      like. fmsg-mcp lets the state live longer, and answers 410 to a late PUT and a tool error to a late retry.
    choices:
      - name: server/upload-to-an-expired-target
        question: What does an expired target answer?
        readings:
          http-410: 410 Gone.
          http-4xx: Another refusal, such as the 403 of an object store.
        ours: http-410
      - name: server/retry-with-an-expired-state
        question: What does a retry get whose state has expired?
        readings:
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
    why: We do the same. An expired state is authentic, and a tool error lets the model see why and call again.
    settled: The merged draft adds `expiresAt`, and forbids a target to outlive its state.
    fix: Give targets an expiry, and require the state to outlast them.
    requirements:
      - earlier.retry.no-stale-state
      - earlier.retry.verify-state
    tests:
      - tests/spec/test_choices.py::test_a_retry_after_its_target_expired_gets_a_tool_error

  - label: F11
    title: What uses a target up
    section: Transfer
    harm: breaks
    reporter: fmsg-mcp
    question: >-
      A client has three attempts, and a target serves one call. If the first attempt uses it up, the other two
      are worthless; if none does, the bytes can be replaced. fmsg-mcp allows one successful upload, and then
      answers 409.
    choices:
      - name: server/what-uses-a-target-up
        question: What is single use, given that a client has three attempts?
        readings:
          one-success: Failed attempts leave the target usable, and a complete upload uses it up.
          one-attempt: Even a failed attempt uses it up.
          many-writes: It stays writable.
        ours: one-success
    why: Only a complete, valid upload uses ours up. The same bytes again get 2xx, and others 409.
    clashes:
      - client: It repeats a PUT that broke off.
        server: server/what-uses-a-target-up/one-attempt
    settled: The merged draft recommends one write, and leaves failed attempts open.
    fix: Say that a failed attempt leaves the target usable.
    requirements:
      - earlier.transfer.three-attempts
      - earlier.retry.target-per-call

  - label: F14
    title: The declared type against the PUT's `Content-Type`
    section: Transfer
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      A file's type is given in the call, may be listed in the target's headers, and arrives again with the bytes.
      fmsg-mcp goes by the call.
    choices:
      - name: server/type-of-the-call-against-the-put
        question: Does the declared type or the upload's Content-Type win?
        readings:
          declared-type: The type in the call counts.
          header: The PUT's Content-Type replaces it.
          must-agree: A difference is refused.
        ours: declared-type
      - name: client/a-listed-type-that-differs
        question: Which `Content-Type` is sent when the listed one is not the file's?
        readings:
          listed-type: The PUT has the type in `headers`.
          declared-type: The PUT has the file's own type.
        ours: listed-type
    why: >-
      That is the type which was checked and bound to the state. Our client sends a listed header as it is, since
      it may be signed.
    clashes:
      - client: client/a-listed-type-that-differs/declared-type
        server: Its storage has signed the listed header.
    settled: The merged draft has the header sent exactly as listed, or not at all.
    fix: Say that `mimeType` is the file's type, and the header only the storage's concern.
    requirements:
      - earlier.transfer.put
      - earlier.retry.recheck-size-and-type

  - label: F15
    title: The canonical URI where there is no OAuth
    section: Upload targets
    harm: breaks
    reporter: fmsg-mcp
    question: >-
      `include` is tied to a URI that only the authorization specification defines. With a fixed token there is
      none. fmsg-mcp takes its public MCP URL.
    choices:
      - name: client/the-canonical-uri-without-oauth
        question: With a fixed token and no OAuth, is `include` honoured below the MCP address?
        readings:
          mcp-address: Without OAuth, the MCP address is the canonical URI.
          none: It honours no `include`.
        ours: mcp-address
    why: The token already goes to the MCP address with every request.
    clashes:
      - client: client/the-canonical-uri-without-oauth/none
        server: server/credentials-of-a-target/include
    settled: The merged draft does.
    fix: Fall back on the MCP address.
    requirements:
      - earlier.targets.include-scope

  - label: F16
    title: When to use `include`, and when `omit`
    section: Upload targets
    harm: editorial
    reporter: fmsg-mcp
    question: Both are offered, with no advice on which a server should choose. fmsg-mcp uses `include`.
    choices:
      - name: server/credentials-of-a-target
        question: Does the server choose `include` or `omit`?
        readings:
          omit: The URL authorizes itself.
          include: The upload needs the MCP credential.
        ours: omit
    why: >-
      `omit` works with every client, and past gateways that hold the credential. `include` is a setting.
    settled: The merged draft keeps both, and says no more.
    fix: Recommend `omit`, unless policy forbids URLs that authorize themselves.
    requirements:
      - earlier.upload.target-shape
      - earlier.targets.include-scope

  - label: F20
    title: The length of `id`
    section: File arguments
    harm: confuses
    reporter: fmsg-mcp
    question: It has no limit, though it is copied into targets and state. fmsg-mcp takes 1 to 128 characters.
    choices:
      - name: server/length-of-an-id
        question: How long may a file's `id` be?
        readings:
          unbounded: An id of 129 characters is taken.
          at-most-128: One of 128 is taken, and no longer one.
        ours: at-most-128
    why: That is the limit which the merged draft went on to set.
    settled: The merged draft allows 1 to 128 characters.
    fix: State it.
    requirements:
      - earlier.arguments.file-input-shape

  - label: F22
    title: Secrets in a state that can be read
    section: Upload required
    harm: unsafe
    reporter: fmsg-mcp
    question: >-
      Targets are to be bound to the state, and the base protocol asks only that a state cannot be altered. A
      signed but readable one would carry a URL that authorizes itself, and this draft does not have the state
      redacted. fmsg-mcp never puts one there.
    choices:
      - name: server/url-in-the-state
        question: Can a target's URL be read out of the `requestState`?
        readings:
          hidden: The state does not show the target's URL.
          readable: Whoever has the state can read the URL.
        ours: hidden
    why: Our state is encrypted.
    settled: The merged draft has the state redacted, but still allows it to be readable.
    fix: Require that a state shows no target.
    requirements:
      - earlier.upload.bind-state
      - earlier.security.server-redacts
    tests:
      - tests/protocol/test_tokens.py::test_a_state_cannot_be_read_without_the_key

  - label: F23
    title: A server that takes only inline files
    section: Negotiation
    harm: breaks
    reporter: fmsg-mcp
    question: >-
      Advertising promises uploads, and without it clients may not use the extension at all, inline files included.
      fmsg-mcp does not advertise.
    choices:
      - name: server/advertisement-without-uploads
        question: Does a server that takes only inline files advertise the extension?
        readings:
          silent: It does not advertise the extension.
          advertises: It does, although it takes no uploads.
        ours: silent
    why: A false promise would fail later, and less clearly.
    clashes:
      - client: It uses the extension only where it is advertised.
        server: server/advertisement-without-uploads/silent
    settled: The merged draft does, with `upload`.
    fix: Make uploads a setting of their own.
    requirements:
      - earlier.negotiation.advertise
      - earlier.negotiation.only-if-advertised

  - label: F24
    title: What it means to check the type again
    section: Retry
    harm: unsafe
    reporter: fmsg-mcp
    question: >-
      Once the bytes are there, their type must be checked again, though `accept` is called only a hint. Looking
      at the label a second time proves nothing, and inspecting the bytes is not described. fmsg-mcp does not
      inspect them.
    choices:
      - name: server/meaning-of-rechecking-the-type
        question: What does it mean to check a file's type again?
        readings:
          declared-type: Only the declared type is looked at again.
          content: The bytes are inspected.
        ours: content
    why: >-
      Where a tool limits types, a format with a signature has to carry it, and a text format has to be text.
    settled: The merged draft says so.
    fix: Say that the bytes are inspected if the tool limits types.
    requirements:
      - earlier.retry.recheck-size-and-type
      - earlier.initial.recheck
    tests:
      - tests/protocol/test_media.py::test_a_label_does_not_outweigh_the_bytes

  - label: N5
    title: An empty file without `data`
    section: File arguments
    harm: editorial
    reporter: model
    question: >-
      Leaving `data` out asks for an upload, with no exception for a size of 0. A server may ask for the zero
      bytes, or run the tool at once.
    choices:
      - name: server/empty-file-without-data
        question: What does a file of size 0 get that has no `data`?
        readings:
          runs: There is nothing to transfer, so the tool runs.
          upload-request: It asks for the zero bytes.
        ours: runs
    why: There is nothing to transfer, and any client can take a result in place of an upload request.
    settled: The merged draft does.
    fix: Say that an empty file never gets a target.
    requirements:
      - earlier.arguments.inline
      - earlier.upload.file-id-matches
