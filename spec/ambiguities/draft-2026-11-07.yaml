# The fields are described in mcp_files_conformance/spec/ambiguities.py.
dialect: draft-2026-11-07
ambiguities:
  - label: X1
    title: One identifier, and two meanings of empty settings
    section: Capabilities
    harm: breaks
    reporter: model
    question: >-
      In the earlier draft a client that declares `{}` can upload, and a server that advertises the identifier
      takes uploads. Here the same words promise inline files at most. Neither draft sets `revision`, so no message
      says which is meant.
    choices:
      - name: server/empty-declaration
        question: Can a client that declares `{}` upload?
        readings:
          missing-capability: "`{}` is an inline-only client, as in the merged draft."
          upload-request: "`{}` is a client that uploads, as in the earlier draft."
        ours: missing-capability
    why: >-
      An endpoint serves one draft and reads `{}` as that draft does. Our client guesses from the tool's schema,
      since only the earlier draft requires a digest of every file.
    clashes:
      - client: It follows the earlier draft, and declares `{}` in order to upload.
        server: server/empty-declaration/missing-capability
    fix: Give this text a `revision` value, and say that settings without one belong to the earlier draft.
    requirements:
      - merged.capabilities.declare
      - merged.capabilities.advertise
      - merged.errors.upload-undeclared
      - earlier.negotiation.declare

  - label: G1
    title: The HTTP status of a missing capability
    section: Errors
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      The base protocol sends -32021 with HTTP 400. Some SDKs open the event stream before a tool's code runs,
      and let that code return neither a protocol error nor a new result type. The status is then 200 already.
    choices:
      - name: server/status-of-missing-capability
        question: Which HTTP status carries -32021?
        readings:
          http-400: The error is the body of an HTTP 400.
          http-200: The error comes with HTTP 200, as it must once an event stream has begun.
        ours: http-400
    why: The declaration is checked before anything is streamed, so the 400 is still ours to give.
    clashes:
      - client: It recognises -32021 only in an HTTP 400.
        server: server/status-of-missing-capability/http-200
    fix: Say that clients go by the JSON-RPC code, whatever the HTTP status.
    requirements:
      - merged.errors.upload-undeclared
      - merged.errors.download-undeclared

  - label: G2
    aliases: [F17]
    title: Staged bytes in a backend that has no expiry
    section: Staging
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      Clean-up is left to the storage's own expiry, and a client has no way to say that it gave up. Where the
      staging place is something that users see, such as a draft message, and never expires, someone has to sweep
      it. fmsg-mcp runs a reaper on one instance.
    choices:
      - name: server/who-sweeps
        question: Who removes bytes that no retry claimed?
        readings:
          every-instance: Any instance sweeps, from a shared record.
          one-instance: One instance runs a reaper.
          storage: The storage's own expiry does it.
        ours: every-instance
        unprobed: No request can see whether an expired file is still stored.
    why: >-
      Each staged file has a hold in the shared ledger, so any instance can sweep, and a crash leaks nothing.
    settled: >-
      The merged draft makes the server the owner of staging. A signal for giving up is its fifth open question.
    fix: >-
      Say that the server removes abandoned files itself where the storage cannot, and whether users may see them
      until then.
    requirements:
      - merged.staging.delete-abandoned
      - merged.staging.not-exposed
      - earlier.upload.storage-expiry
    tests:
      - tests/spec/test_choices.py::test_any_instance_sweeps_what_another_left

  - label: G3
    title: Whether a backend's own once-only step can be the shared record
    section: Repeated Retries
    harm: unsafe
    reporter: fmsg-mcp
    question: >-
      A state has to be consumed atomically in shared storage before the tool runs. Some backends have a step
      that can succeed only once, such as sending a draft. Relying on it needs no extra storage, but the state
      is then consumed by the tool, not before it.
    choices:
      - name: server/record-of-a-used-state
        question: What records that a state was used?
        readings:
          ledger: A record that the server writes before the tool runs.
          backend: The backend's refusal to do the work twice.
        ours: ledger
        unprobed: Both can give the same answers to every sequence of requests.
    why: >-
      A record of our own also covers what a tool does before and after that step, and gives the loser -32602
      where the backend would give an error of its own.
    fix: >-
      Allow a backend's atomic step as the record only if it is the tool's first and only effect, and a loser
      still gets -32602.
    requirements:
      - merged.repeats.consume-atomically
      - merged.repeats.at-most-once
    tests:
      - tests/spec/test_choices.py::test_a_state_is_consumed_before_the_tool_runs

  - label: G4
    aliases: [F21]
    title: Whether defaults count when arguments are compared
    section: Retry
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      A server that validates arguments may fill in defaults or drop unknown members before it binds them. A retry
      that spells out a default is then the same call to that server, and another call to one that compares what
      was sent. fmsg-mcp compares after validation.
    choices:
      - name: server/retry-that-spells-out-a-default
        question: Does a retry that spells out a default equal a first call that left it out?
        readings:
          invalid-params: Arguments are compared as sent.
          runs: They are compared with defaults filled in.
        ours: invalid-params
      - name: server/comparison-of-arguments
        question: Are a retry's arguments compared as sent, or after validation?
        readings:
          as-sent: Arguments are compared as sent.
          after-validation: They are compared with defaults filled in.
        ours: as-sent
    why: >-
      Instance equality is defined on JSON values, and what was sent is the only value that both sides know.
    settled: The merged draft names JSON Schema instance equality, but not the values that it applies to.
    fix: Say that the comparison is of `arguments` as received, before validation.
    requirements:
      - merged.retry.instance-equality
      - merged.retry.check-binding
      - earlier.retry.check-binding
    tests:
      - tests/protocol/test_equality.py::test_a_default_spelled_out_is_another_call

  - label: G5
    aliases: [F13]
    title: Content coding on an upload
    section: Transfer
    harm: breaks
    reporter: fmsg-mcp
    question: >-
      For downloads, `size` and `digest` describe the decoded file. For uploads nothing is said, though a raw
      target may list `Content-Encoding` and a client may want to compress. fmsg-mcp decodes gzip and deflate.
    choices:
      - name: server/upload-in-gzip
        question: "What happens to an upload with `Content-Encoding: gzip`?"
        readings:
          decoded: The coding is undone, and `size` describes the result.
          refused: The target refuses the body.
          stored-as-sent: The target takes the coded bytes as the file, which then fails its checks.
        ours: refused
      - name: client/a-listed-content-encoding
        question: "What is sent to a target that lists `Content-Encoding: gzip`?"
        readings:
          sends-as-is: It sends the header, and the file unchanged.
          encodes: It compresses the file to match.
          rejects: It turns the target down.
        ours: sends-as-is
    why: >-
      Object stores keep a coded body as it came, so decoding would make the result depend on the store. Our targets
      answer 415 and stay usable, and our client never recodes a file.
    clashes:
      - client: client/a-listed-content-encoding/encodes
        server: server/upload-in-gzip/stored-as-sent
      - client: client/a-listed-content-encoding/encodes
        server: server/upload-in-gzip/refused
      - client: client/a-listed-content-encoding/sends-as-is
        server: server/upload-in-gzip/decoded
    fix: >-
      Say that the body is the file's own bytes, and that a listed `Content-Encoding` describes the file and asks
      for nothing.
    requirements:
      - merged.transfer.send
      - merged.transfer.no-more-than-size
      - merged.retry.recheck-size
      - earlier.transfer.put

  - label: G6
    aliases: [F12]
    title: Which statuses a target gives, and which are worth another attempt
    section: Transfer
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      A failed PUT may be repeated, but no status is called permanent or passing, and no refusal has a status
      of its own. fmsg-mcp repeats after network errors, 408, 429 and 5xx.
    choices:
      - name: server/status-of-a-used-target
        question: Which status does a target give to other bytes once it has its file?
        readings:
          http-409: 409 Conflict.
          http-412: 412 Precondition Failed, as object stores answer.
          http-4xx: Another refusal, such as 403, 404 or 410.
          http-2xx: The target stays writable.
        ours: http-409
      - name: server/status-of-a-long-body
        question: Which status does a target give to a body that is too long?
        readings:
          http-413: 413 Content Too Large.
          http-400: 400 Bad Request.
          http-4xx: Another refusal, such as 403 or 422.
          http-2xx: The target takes it, and the retry finds out.
        ours: http-413
      - name: client/statuses-worth-repeating
        question: After which statuses is a PUT repeated?
        readings:
          transient-only: It repeats after 503, and not after 403.
          never: It repeats after neither.
          always: It repeats after both.
        ours: transient-only
    why: >-
      We repeat after the same ones, less 507, since a full store does not empty in seconds. Each of our refusals
      has its own status, so that a person can tell them apart.
    fix: >-
      Recommend 409 for a used target, 410 for an expired one and 413 for too many bytes, and repeats only after
      no response, 408, 429 or 5xx.
    requirements:
      - merged.transfer.repeat-put
      - merged.transfer.bounded-repeats
      - merged.staging.one-write
      - merged.staging.enforce-size
      - earlier.transfer.stop-on-permanent
    tests:
      - tests/protocol/test_targets.py::test_only_a_failure_that_may_pass_is_repeated

  - label: G7
    aliases: [F19]
    title: What becomes of a file's name
    section: Initial Call
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      The tool decides what counts as a conflict of names. Whether it may change a name, which names are equal,
      and whether it must report the name it used are left open. fmsg-mcp normalises names and reports the result.
    choices:
      - name: server/name-with-a-folder
        question: What name does the tool report for a file called `folder/name`?
        readings:
          as-sent: The name is reported as the client gave it.
          base-name: It is reduced to what follows the last separator.
          rewritten: It is changed in another way.
          refused: A name with a folder in it is refused.
        ours: base-name
    why: >-
      A tool gets a safe base name, so that none can be talked into a path. Saving never overwrites; a name that
      is taken gets a counter.
    fix: >-
      Say that `name` is a hint that a server may change, and that a tool should report the name it stored.
    requirements:
      - merged.initial.metadata-untrusted
      - merged.initial.check-metadata
      - earlier.initial.check-metadata
    tests:
      - tests/protocol/test_names.py::test_a_name_is_changed_no_more_than_safety_needs

  - label: G8
    aliases: [F18]
    title: Limits that show only once the bytes arrive
    section: Initial Call
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      Quota should be checked before a target is issued, but a backend may reveal its limit only by refusing the
      bytes. The target's status is then all that the client learns. fmsg-mcp passes the backend's refusal on.
    choices:
      - name: server/quota-that-runs-out
        question: What happens when quota runs out after the target was issued?
        readings:
          refused-at-the-target: The target refuses the bytes and says why.
          refused-on-the-retry: The target takes them, and the retry gets a tool error.
          reserved: It cannot happen, because issuing reserves the room.
        ours: refused-at-the-target
        unprobed: It would mean filling the quota of someone else's server.
    why: >-
      We check what we can on the first call, and again as bytes arrive. A late refusal for quota is a 507 whose
      body names the limit, and the target stays usable.
    fix: >-
      Say that a target may refuse for any limit, and that a client should show the user the status and a short
      reason from the body.
    requirements:
      - merged.initial.check-metadata
      - merged.transfer.retry-only-after-success
      - earlier.initial.check-metadata
    tests:
      - tests/spec/test_choices.py::test_quota_that_runs_out_late_is_refused_at_the_target

  - label: G9
    title: What a server on stdio advertises
    section: stdio
    harm: confuses
    reporter: fmsg-mcp
    question: >-
      Over stdio only `url` targets with `omit` exist, and most such servers have no https endpoint to name. The
      text does not say that they then leave `upload` out.
    choices:
      - name: server/advertisement-on-stdio
        question: What does a server on stdio advertise?
        readings:
          inline-only: The extension, without `upload`.
          upload: "`upload` too, for targets that are served elsewhere."
          nothing: Not the extension at all.
        ours: inline-only
    why: >-
      We advertise `upload` on stdio only with a store that issues its own https targets. Inline files always
      work.
    fix: Say that a server advertises `upload` only where it can issue a target that its transport allows.
    requirements:
      - merged.stdio.server-url-omit
      - merged.capabilities.advertise

  - label: D1
    title: Declaring the extension on an inline call
    section: Capabilities
    harm: editorial
    reporter: model
    question: >-
      The section opens by requiring the declaration on every request that may need the extension, and closes
      by exempting inline calls. A checker that reads only the first sentence fails a correct client.
    choices:
      - name: client/declaration-on-an-inline-call
        question: Does a call with only inline files declare the extension?
        readings:
          declares: It declares the extension on an inline call too.
          exempt: It makes use of the exemption.
        ours: declares
    why: Declaring every time is right under both sentences, and lets the call return a download.
    settled: "The same section does, in its last paragraph: the exemption stands."
    fix: Move the exemption into the sentence that has the MUST.
    requirements:
      - merged.capabilities.declare
      - merged.capabilities.inline-undeclared

  - label: D2
    title: A retry that declares other settings
    section: Errors
    harm: confuses
    reporter: model
    question: >-
      Clients must keep their settings through a call, but no answer is given for one that does not. The first
      row of the error table fits such a retry word for word; so, in spirit, does the row on a changed call.
    choices:
      - name: server/retry-without-upload-setting
        question: What does a retry get that no longer declares `upload`?
        readings:
          runs: The bytes are there, so the settings no longer matter.
          missing-capability: The first row of the error table applies to a retry too.
          invalid-params: The settings are part of what the state binds.
        ours: runs
    why: The bytes have arrived and no further target is needed, so a refusal would only lose the upload.
    fix: Say that the first row applies only to a request without `requestState`.
    requirements:
      - merged.capabilities.same-settings
      - merged.errors.upload-undeclared

  - label: D3
    title: The type of `upload` and `download`
    section: Capabilities
    harm: breaks
    reporter: model
    question: >-
      Only the examples show that the value is an object. SEP-2631 has booleans under the same names, and `{}`
      is false in some languages, so `true`, `false` and `null` will all be met.
    choices:
      - name: server/upload-declared-as-true
        question: "Does `upload: true` declare uploads?"
        readings:
          upload-request: "`true` declares the setting."
          missing-capability: Only an object declares it.
        ours: missing-capability
      - name: server/upload-declared-as-false
        question: "Does `upload: false` declare uploads?"
        readings:
          upload-request: The member's presence declares it.
          missing-capability: "`false` does not declare it."
        ours: missing-capability
      - name: client/a-boolean-upload-setting
        question: "Does a server that advertises `upload: true` get a file?"
        readings:
          true-counts: "`upload: true` announces uploads."
          objects-only: Only an object announces uploads.
        ours: objects-only
    why: Capabilities in the base protocol are objects. Counting mere presence would turn `false` into a yes.
    clashes:
      - client: "It declares `upload: true`."
        server: server/upload-declared-as-true/missing-capability
      - client: client/a-boolean-upload-setting/objects-only
        server: "It advertises `upload: true`."
    fix: State that both are objects, and that any other value counts as absent.
    requirements:
      - merged.capabilities.advertise
      - merged.capabilities.declare
      - merged.upload.only-if-declared

  - label: D4
    title: What an unknown `revision` switches off
    section: Capabilities
    harm: confuses
    reporter: model
    question: >-
      If the request then counts as undeclared, inline files still work, and -32021 asks for the very extension
      that the client named. If everything is off, inline data is refused, which another rule forbids. A peer
      cannot offer two revisions.
    choices:
      - name: server/inline-file-under-unknown-revision
        question: Does an unknown `revision` switch off inline files too?
        readings:
          runs: The request counts as undeclared, so inline files work.
          missing-capability: Everything is off, and the server asks for the extension.
          tool-error: Everything is off, and the tool says so.
        ours: runs
    why: Inline data may not be refused for want of a declaration, and that rule is a MUST.
    fix: >-
      Say that such a request counts as undeclared, and have -32021 list the revisions that the server knows.
    requirements:
      - merged.capabilities.server-unknown-revision
      - merged.capabilities.inline-undeclared

  - label: D5
    title: Who is shown the tools that take a file
    section: Backward Compatibility
    harm: breaks
    reporter: model
    question: >-
      A request without the declaration should not be shown file tools, or should get a variant. Hosts exist that
      list without declaring and cache the list for hours. Nothing is said of a client that declares only `download`,
      or of `cacheScope`.
    choices:
      - name: server/who-is-shown-file-tools
        question: Which requests are shown the tools that take a file?
        readings:
          everyone: File tools are listed whatever the request declares.
          any-declaration: They are listed for every request that names the extension.
          able-to-send: They are hidden from a client that declares only `download`, too.
        ours: everyone
    why: >-
      Hiding the tools would hide them from those hosts for good. An undeclared request sees the tool beside its
      link variant, and the list is marked private.
    clashes:
      - client: It lists tools without declaring, and declares only when it calls.
        server: server/who-is-shown-file-tools/any-declaration
      - client: It lists tools without declaring, and declares only when it calls.
        server: server/who-is-shown-file-tools/able-to-send
    fix: >-
      Let servers list file tools to everyone, and require a private `cacheScope` where the list depends on the
      declaration.
    requirements:
      - merged.compatibility.hide-file-tools
      - merged.capabilities.declare

  - label: D6
    title: Whether a server that only returns files has to advertise
    section: Capabilities
    harm: breaks
    reporter: model
    question: >-
      The rule for servers looks only at the client's `download`. Clients, though, may not use the extension with
      a server that did not advertise it, and declaring or fetching may count as use.
    choices:
      - name: server/advertisement-beside-downloads
        question: Does a server that returns downloads advertise the extension?
        readings:
          advertises: It advertises the extension.
          silent: It goes by the client's declaration alone.
        ours: advertises
      - name: client/a-download-from-a-silent-server
        question: Is a download fetched from a server that advertises nothing?
        readings:
          fetches: Downloads need no advertisement.
          needs-advertisement: It leaves the target alone.
        ours: needs-advertisement
    why: >-
      Our server always advertises. Our client neither declares to nor fetches from one that does not, since that
      is what the MUST NOT says.
    clashes:
      - client: client/a-download-from-a-silent-server/needs-advertisement
        server: server/advertisement-beside-downloads/silent
    fix: Require a server that returns downloads to advertise the extension, with `{}` if need be.
    requirements:
      - merged.capabilities.only-if-advertised
      - merged.downloads.only-if-declared

  - label: D7
    title: Where in a schema the marker may sit
    section: File Arguments
    harm: breaks
    reporter: model
    question: >-
      Array items and the branches of `anyOf` and `oneOf` are named. Nested objects, `$ref`, `allOf` and map values
      are not, though schema generators produce them unasked.
    choices:
      - name: server/where-markers-sit
        question: Where in its schemas does the server put `x-mcp-file`?
        readings:
          top-level: Directly on a top-level argument, its items or its branches.
          nested: Also within other objects.
          by-reference: Also behind `$ref`.
        ours: top-level
      - name: client/markers-in-other-places
        question: Is a marker found behind `$ref`, and in a nested object?
        readings:
          anywhere: It follows `$ref` and looks into nested objects.
          some-places: It does one of the two.
          named-places-only: It does neither.
        ours: anywhere
    why: >-
      We find a marker wherever a value can reach it, and write ours directly on the parameter, where every host
      looks.
    clashes:
      - client: client/markers-in-other-places/named-places-only
        server: server/where-markers-sit/nested
      - client: client/markers-in-other-places/named-places-only
        server: server/where-markers-sit/by-reference
    fix: List the places that a client has to search, and forbid the rest.
    requirements:
      - merged.arguments.marker
      - merged.arguments.find-markers

  - label: D8
    title: A value that fits a marked and an unmarked branch
    section: File Arguments
    harm: breaks
    reporter: model
    question: >-
      Under `anyOf`, a `FileInput` can also be valid as, say, any object. If the two sides disagree on whether
      it is a file, either the tool runs without its bytes or the client gets a target that it must treat as an
      error.
    choices:
      - name: server/value-that-fits-two-branches
        question: Is a value that fits a marked and an unmarked branch a file?
        readings:
          upload-request: "The marked branch wins: the value is a file."
          runs: "The unmarked branch wins: the value is plain data."
          tool-error: The value is refused.
        ours: upload-request
    why: An object with `id`, `mimeType` and `size` is meant as a file far more often than not.
    clashes:
      - client: It sends a file there, without `data`.
        server: server/value-that-fits-two-branches/runs
      - client: It sends plain data that has the shape of a file.
        server: server/value-that-fits-two-branches/upload-request
    fix: Say that a value which is valid under a marked branch is a file.
    requirements:
      - merged.arguments.marker
      - merged.upload.lists-every-file
      - merged.transfer.targets-match-files

  - label: D9
    title: How much of `FileInput` a marked schema spells out
    section: File Arguments
    harm: confuses
    reporter: model
    question: >-
      A schema might list all six members or only the three required ones. It is not said whether one without
      `data` rules out inline files, whether a tool may require `name` or `data`, or whether a digest is required
      per tool or per argument.
    choices:
      - name: server/members-that-schemas-describe
        question: How much of `FileInput` do the marked schemas spell out?
        readings:
          all-members: Marked schemas describe all six members.
          some-members: They leave optional members out.
        ours: all-members
    why: >-
      We list all six and require a digest per argument. Our client sends out of band where a schema has no `data`,
      and supplies any member that a schema requires.
    fix: Require all six under `properties`, and say that each marked schema decides on `digest` for itself.
    requirements:
      - merged.arguments.schema-requires-shape
      - merged.arguments.required-digest

  - label: D10
    title: Other spellings of a digest
    section: File Arguments
    harm: confuses
    reporter: model
    question: >-
      The encoding is given only in a comment, and the example schema takes any string. A padded or hexadecimal
      value passes it, and the last character has two spare bits, so comparing strings and comparing bytes differ.
    choices:
      - name: server/padded-digest
        question: Is the right digest taken with `=` at its end?
        readings:
          accepted: Padding is overlooked, or the digest is not read.
          refused-at-once: It is refused before any target is issued.
          refused-late: It is refused only after a target was issued.
        ours: refused-at-once
      - name: server/hex-digest
        question: What happens to the right digest in hex?
        readings:
          accepted: Hex is understood, or the digest is not read.
          refused-at-once: It is refused before any target is issued.
          refused-late: It is refused only after a target was issued.
        ours: refused-at-once
    why: >-
      With one spelling, a mistake is named before any byte is sent, and not after the upload as a mismatch.
    fix: >-
      Put a pattern for 43 characters of base64url in the schema, and have a malformed digest refused on the first
      call.
    requirements:
      - merged.arguments.file-input-shape
      - merged.arguments.required-digest
    tests:
      - tests/protocol/test_files.py::test_a_digest_has_one_spelling

  - label: D11
    title: A wrong digest that the schema did not require
    section: Retry
    harm: unsafe
    reporter: model
    question: >-
      Verifying is required only where the schema requires `digest`, yet the error table speaks of any digest
      check that fails. A client that sends one unasked cannot tell whether it protects anything.
    choices:
      - name: server/wrong-optional-digest
        question: Is a wrong digest noticed where the schema does not require one?
        readings:
          tool-error: Any digest that is given is verified.
          runs: Only a digest that the schema requires is.
        ours: tool-error
    why: A client that went to the trouble of hashing does not want the tool to run on other bytes.
    fix: >-
      Recommend verifying any digest that is given, and tell clients not to count on it unless the schema requires
      it.
    requirements:
      - merged.retry.verify-digest
      - merged.arguments.required-digest
      - merged.initial.unverified-digest
      - merged.errors.inline-digest

  - label: D12
    title: Which base64 `data` is
    section: File Arguments
    harm: breaks
    reporter: model
    question: >-
      RFC 4648 defines two alphabets, and lets the text that cites it allow missing padding and line breaks. The
      digest beside `data` uses the URL-safe form, which invites one encoder for both.
    choices:
      - name: server/url-safe-data
        question: Is `data` taken in the URL-safe alphabet?
        readings:
          runs: The URL-safe alphabet is taken too.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
      - name: server/unpadded-data
        question: Is `data` taken without its padding?
        readings:
          runs: Padding is optional.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
      - name: server/wrapped-data
        question: Is `data` taken with line breaks in it?
        readings:
          runs: Line breaks are skipped.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
    why: >-
      The RFC gives the plain name to its section 4. Lenient decoders skip what they do not know, which turns
      a typing error into other bytes.
    clashes:
      - client: It encodes `data` as it does the digest.
        server: server/url-safe-data/tool-error
      - client: It leaves the padding off.
        server: server/unpadded-data/tool-error
    fix: Cite section 4, with padding and without line breaks.
    requirements:
      - merged.arguments.file-input-shape
      - merged.errors.inline-undecodable

  - label: D13
    title: "`data` that is null or empty"
    section: File Arguments
    harm: breaks
    reporter: model
    question: >-
      That null means absent is said only of targets, though many serialisers write null for a member that is
      unset. An empty string beside a size above 0 is either a wrong size or such an unset member.
    choices:
      - name: server/null-data
        question: "Does `data: null` ask for an upload?"
        readings:
          upload-request: "`null` counts as absent."
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: upload-request
      - name: server/empty-data-with-a-size
        question: "Does `data: \"\"` with a size above 0 ask for an upload?"
        readings:
          upload-request: An empty string counts as absent.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
    why: >-
      Null can mean nothing but absence. An empty string is valid base64 of no bytes, so it fails the size check.
    clashes:
      - client: "It writes `data: null` for a file that goes out of band."
        server: server/null-data/tool-error
      - client: "It writes `data: null` for a file that goes out of band."
        server: server/null-data/invalid-params
    fix: Extend the rule on null to `FileInput`, and say that an empty string is data.
    requirements:
      - merged.arguments.file-input-shape
      - merged.errors.inline-size

  - label: D14
    title: An empty file, where no transfer is on offer
    section: Errors
    harm: editorial
    reporter: model
    question: >-
      A file of size 0 must be taken as empty. A server with neither `upload` nor an inline limit has no way to
      accept a file, which is an error. Both rules fit.
    choices:
      - name: server/empty-file-with-no-transfer-mode
        question: Does a server with neither inline transfer nor uploads take an empty file?
        readings:
          runs: An empty file needs no transfer.
          tool-error: The server has no way to accept any file.
        ours: runs
    why: Nothing has to be transferred, so no way is needed.
    fix: Limit that error to files that have bytes.
    requirements:
      - merged.arguments.empty-file
      - merged.errors.no-way-to-accept

  - label: D15
    title: What `accept` matches
    section: File Arguments
    harm: breaks
    reporter: model
    question: >-
      Wildcards, letter case, parameters and extension entries are not defined. A client must label a file of
      unknown type `application/octet-stream`, which no list matches, although the bytes may be just what the
      tool wants.
    choices:
      - name: server/unknown-type-against-accept
        question: What happens to acceptable bytes that are declared as `application/octet-stream`?
        readings:
          accepted: An unknown type is let in, or judged on its bytes.
          refused-at-once: It is refused before any target is issued.
          refused-late: It is refused only after a target was issued.
        ours: refused-at-once
      - name: server/respelled-type-against-accept
        question: What happens to an accepted type in capitals and with a parameter?
        readings:
          accepted: Case and parameters do not count.
          refused-at-once: It is refused before any target is issued.
          refused-late: It is refused only after a target was issued.
        ours: accepted
    why: >-
      We compare as SEP-2356 does. An unknown type passes the first call and is judged on its bytes, because hosts
      give that label to much that is acceptable. The fixture `save_to_folder`, which the probe calls, adds a
      check that refuses it at once, as the working group's suite expects.
    clashes:
      - client: It does not know the file's type, and says so.
        server: server/unknown-type-against-accept/refused-at-once
      - client: It passes on a type with a charset, as its platform gave it.
        server: server/respelled-type-against-accept/refused-at-once
    fix: Adopt SEP-2356's comparison, and say that an unknown type should be judged on the bytes.
    requirements:
      - merged.initial.check-metadata
      - merged.initial.recheck-type
      - merged.retry.inspect-type
      - merged.arguments.file-input-shape
    tests:
      - tests/spec/test_choices.py::test_an_unknown_type_is_judged_on_its_bytes

  - label: D16
    title: Whether `maxSize` binds anyone
    section: Capabilities
    harm: confuses
    reporter: model
    question: >-
      It is said to limit each file, but checking it is only recommended to servers, is not asked of clients,
      and has no row in the error table.
    choices:
      - name: server/file-over-max-size
        question: When is a file that is one byte over `maxSize` refused?
        readings:
          accepted: "`maxSize` is only advice."
          refused-at-once: It is refused before any target is issued.
          refused-late: It is refused only after a target was issued.
        ours: refused-at-once
      - name: client/a-file-over-max-size
        question: Does a file one byte over `maxSize` reach the server?
        readings:
          not-sent: It holds back a file over `maxSize`.
          left-to-the-server: It calls the tool all the same.
        ours: not-sent
    why: The sooner the refusal, the fewer bytes are wasted.
    fix: Make it a MUST for both sides, and add it to the error table.
    requirements:
      - merged.initial.check-metadata
      - merged.arguments.marker

  - label: D17
    title: Two faults at once, and faults that have no row
    section: Errors
    harm: confuses
    reporter: model
    question: >-
      The table gives no order for a call that breaks several rules, and no row for a `FileInput` that fails its
      schema.
    choices:
      - name: server/duplicate-ids-without-upload
        question: Which error does a call get that has duplicate ids and lacks `upload`?
        readings:
          missing-capability: The capability is checked first.
          tool-error: The ids are checked first.
        ours: tool-error
      - name: server/file-that-fails-its-schema
        question: How is a `FileInput` with a negative size refused?
        readings:
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: tool-error
    why: >-
      We report what is wrong with the files first, since declaring a capability would not cure it. A malformed
      argument is a tool error, as in the base protocol.
    fix: Say that the rows are unordered, and add one for a malformed `FileInput`.
    requirements:
      - merged.errors.duplicate-id
      - merged.errors.upload-undeclared
      - merged.arguments.schema-requires-shape

  - label: D18
    title: An upload request for nothing, and its `content`
    section: Upload Request
    harm: confuses
    reporter: model
    question: >-
      `uploads: []` is not forbidden for a call whose files are all inline, and it passes the client's check.
      Nor is it said whether the result may have `content`, which some SDKs insist on.
    choices:
      - name: server/content-of-upload-request
        question: Does an upload request carry `content`?
        readings:
          absent: The result has no `content`.
          present: It has one, for SDKs that demand it of every result.
        ours: absent
      - name: server/call-with-nothing-to-upload
        question: What does an all-inline call get from a client that declares `upload`?
        readings:
          runs: It runs at once.
          upload-request: It first gets an upload request for nothing.
        ours: runs
      - name: client/an-upload-request-for-nothing
        question: "What follows `uploads: []` on a call that has no file to upload?"
        readings:
          retries: With nothing to send, it retries at once.
          fails: It fails the call.
        ours: retries
    why: >-
      We send neither. Our client retries after an empty list, since every file that was asked for has arrived.
    clashes:
      - client: client/an-upload-request-for-nothing/fails
        server: server/call-with-nothing-to-upload/upload-request
    fix: Require at least one target, and say that clients ignore other members of the result.
    requirements:
      - merged.upload.result-shape
      - merged.transfer.targets-match-files

  - label: D19
    title: A file that changes after its size was declared
    section: Transfer
    harm: unsafe
    reporter: model
    question: >-
      Sending only the first `size` bytes of a file that has grown obeys the rule against sending more. A changed
      file should start a new call, but nobody is told to look. Without a digest, the server takes the stump for
      the file.
    choices:
      - name: client/a-file-that-grows
        question: What happens when the file grows after its size was declared?
        readings:
          fails: It notices the change and fails the call.
          starts-anew: It makes a new call with the new size.
          sends-the-beginning: It sends as many bytes as it declared, and goes on.
        ours: fails
    why: A cut file that is reported as saved is worse than a failed call.
    fix: Require a client to fail the transfer if the file no longer has the declared size.
    requirements:
      - merged.transfer.no-more-than-size
      - merged.transfer.no-reuse

  - label: D20
    title: A lost 2xx from a target that takes one write
    section: Staging
    harm: breaks
    reporter: model
    question: >-
      A PUT may be repeated, a target should take one write, and the retry needs a 2xx. If the first response
      is lost, the repeat is refused, and a finished upload has to be abandoned.
    choices:
      - name: server/same-bytes-sent-twice
        question: What does a client get that lost the 2xx and sends the same bytes again?
        readings:
          http-2xx: The same bytes are acknowledged again.
          http-4xx: Any second write is refused.
        ours: http-2xx
      - name: client/a-conflict-after-a-lost-response
        question: What follows when a PUT's response is lost, and its repeat gets 409?
        readings:
          fails: The repeat's 409 fails the call, though the bytes are stored.
          assumes-stored: It takes the 409 as proof of the first PUT, and retries.
          no-repeat: It does not repeat the PUT.
        ours: fails
    why: >-
      Our targets answer 2xx to the same bytes again. Our client does not take a 409 for success, since the stored
      bytes may be someone else's.
    clashes:
      - client: client/a-conflict-after-a-lost-response/fails
        server: server/same-bytes-sent-twice/http-4xx
    fix: >-
      Have a target acknowledge identical bytes, or let a client retry after 409 or 412 on a repeat and leave
      the rest to step 3.
    requirements:
      - merged.transfer.repeat-put
      - merged.staging.one-write
      - merged.transfer.retry-only-after-success

  - label: D21
    title: Which -32602 is an unknown outcome
    section: Repeated Retries
    harm: unsafe
    reporter: model
    question: >-
      The words "such a retry" point either to any retry after an upload or only to one whose earlier answer was
      lost. On the first reading a plain expiry is reported as "may have run". On the second, a retry that some
      proxy sent twice is reported as "did not run".
    choices:
      - name: client/an-error-on-the-first-retry
        question: Is -32602 on a retry that was sent only once an unknown outcome?
        readings:
          always-unknown: Any -32602 on a retry is an unknown outcome.
          not-run: A first retry's -32602 is a refusal.
        ours: always-unknown
    why: A client cannot know that nothing on the way repeated its request.
    fix: Give a consumed state a `data.reason` of its own, and call only that an unknown outcome.
    requirements:
      - merged.repeats.no-resend
      - merged.repeats.host-reports-unknown
      - merged.errors.consumed-state

  - label: D22
    title: Whether an HTTP status proves that a retry was not processed
    section: Repeated Retries
    harm: unsafe
    reporter: model
    question: >-
      A retry may be sent again only if the server is known not to have processed it. A 401, 429 or 503 suggests
      so, but a proxy can answer 503 after it has passed the request on. Nor is it said whether a PUT may be repeated
      with a fresh token after 401.
    choices:
      - name: client/an-http-error-on-the-retry
        question: Is a retry sent again after an HTTP status that suggests it was never processed?
        readings:
          resends: HTTP 503 shows that the retry was not processed.
          never-resends: No HTTP status proves that.
        ours: never-resends
    why: We do not take a 503 as proof, and we do not repeat a PUT after 401.
    fix: Name the statuses that count as proof, such as a 401 with `WWW-Authenticate`.
    requirements:
      - merged.repeats.no-resend
      - merged.targets.auth-failure

  - label: D23
    title: Which tools are unsafe to run twice
    section: Repeated Retries
    harm: unsafe
    reporter: model
    question: >-
      The whole at-most-once rule hangs on that phrase, and nothing on the wire carries it. It is not tied to
      `idempotentHint`, so neither a client nor a checker can tell whether a replay that ran is a defect.
    choices:
      - name: server/replay-to-a-tool-without-hints
        question: Does a repeated retry run a tool that is marked neither idempotent nor read-only?
        readings:
          invalid-params: A tool with no hint is taken to be unsafe to run twice.
          runs: The hints do not decide, and this tool runs again.
          tool-error: The state still verifies, but the file is gone.
        ours: invalid-params
    why: >-
      We take a tool to be unsafe unless it is annotated idempotent or read-only, so that forgetting is harmless.
    fix: Tie the rule to those two annotations.
    requirements:
      - merged.repeats.at-most-once
      - merged.repeats.safe-tool-reruns
      - merged.retry.consume-state

  - label: D24
    title: The loser of two simultaneous retries
    section: Retry
    harm: unsafe
    reporter: model
    question: >-
      The loser should get -32602 at step 4. If the winner has moved the bytes by then, the loser fails at step
      3 and is told that the tool did not run, although it did. Its user will try again.
    choices:
      - name: server/losers-of-simultaneous-retries
        question: What are the losers among simultaneous retries told?
        readings:
          invalid-params: Every loser is told that the state is used.
          tool-error: A loser can be told that the tool did not run, although it did.
        ours: invalid-params
    why: Staged bytes stay where they are until the state expires, so every loser reaches step 4.
    fix: Require a server to look for consumption once more before it reports a failure at step 3.
    requirements:
      - merged.retry.step-order
      - merged.retry.consume-state
      - merged.errors.bytes-missing
      - merged.staging.keep-bytes

  - label: D25
    title: Keeping the bytes once the call is decided
    section: Staging
    harm: confuses
    reporter: model
    question: >-
      Staged bytes must stay until the state expires, with no exception for a call that has succeeded or was refused.
      For large files that is costly, and for a consumed state it serves nobody. Whether a call stays open after
      a tool error is not said either.
    choices:
      - name: server/replay-to-an-idempotent-tool
        question: Are the bytes still there after a retry has succeeded?
        readings:
          runs: The bytes are kept, and the tool runs again.
          tool-error: The bytes are deleted after the first run.
          invalid-params: The state is used up all the same.
        ours: runs
      - name: server/retry-after-a-refused-retry
        question: Are the bytes still there after a retry was refused?
        readings:
          runs: A refused retry changes nothing.
          tool-error: A refusal deletes the bytes.
          invalid-params: A refusal ends the call.
        ours: runs
    why: >-
      The rule is a MUST, and an idempotent tool needs the bytes for a repeat. A refused retry changes nothing.
    fix: Allow deletion once no valid, unconsumed state refers to the bytes.
    requirements:
      - merged.staging.keep-bytes
      - merged.repeats.safe-tool-reruns
      - merged.errors.bytes-missing

  - label: D26
    title: An elicitation before the upload
    section: Retry
    harm: breaks
    reporter: model
    question: >-
      Sending `requestState` is said to mean that the transfers succeeded, though the answer to an earlier `input_required`
      sends one too. The later retry does not repeat the old answers, but nothing says what a server does if they
      come.
    choices:
      - name: server/retry-that-repeats-old-answers
        question: What happens to answers from before the upload that come again with the retry?
        readings:
          runs: The old answers are ignored.
          invalid-params: They are refused with -32602.
          tool-error: They are refused with a tool error.
        ours: runs
      - name: client/answers-from-before-the-upload
        question: After a form and then an upload, does the last retry repeat the form's answers?
        readings:
          drops-answers: The upload's retry has no `inputResponses`.
          repeats-answers: It has the earlier ones.
        ours: drops-answers
    why: >-
      The answers that we sealed in the state win, so repeats can be ignored. Our client does not send them again.
    clashes:
      - client: client/answers-from-before-the-upload/repeats-answers
        server: server/retry-that-repeats-old-answers/invalid-params
      - client: client/answers-from-before-the-upload/repeats-answers
        server: server/retry-that-repeats-old-answers/tool-error
    fix: >-
      Limit that sentence to the state of an upload request, and have servers ignore answers that they did not
      just ask for.
    requirements:
      - merged.upload.carry-input-responses
      - merged.retry.echo-state

  - label: D27
    title: Members that are only half defined
    section: Targets
    harm: breaks
    reporter: model
    question: >-
      A target with an undefined member is rejected. `fileId` and `method` are defined by the extension, but not
      for downloads. An unknown member that is null may be absent or undefined, and `_meta` may or may not be
      allowed inside `form`.
    choices:
      - name: client/members-that-are-half-defined
        question: Is a target used that has an unknown null member, or a member of the other direction?
        readings:
          lenient: It uses all three targets.
          strict: It rejects all three.
          mixed: It rejects some.
        ours: mixed
    why: We drop nulls and `_meta` at any depth, and hold each target to the members of its own type.
    clashes:
      - client: client/members-that-are-half-defined/strict
        server: It writes both directions from one structure, with `method` on a download.
    fix: Say "that its own type does not define", and that nulls and `_meta` are dropped first, at any depth.
    requirements:
      - merged.targets.reject-unknown-member
      - merged.targets.null-is-absent
      - merged.targets.ignore-meta

  - label: D28
    title: Headers listed twice, and headers that the client needs for itself
    section: Targets
    harm: confuses
    reporter: model
    question: >-
      Names compare without regard to case, but JSON can list two spellings of one. `User-Agent` is not forbidden,
      though some clients will not give it up, and a listed `Range` defeats the check of a download's size.
    choices:
      - name: client/a-header-listed-twice
        question: Is a target used that lists one header in two spellings?
        readings:
          sends: It uses the target.
          rejects: It turns the target down.
        ours: rejects
    why: >-
      No order is defined for two values, and a signature may depend on it, so we refuse. We send a listed `User-Agent`
      or `Range`, and still check the size.
    fix: Reject a name that is listed twice, and forbid `Range` and `If-Range` on downloads.
    requirements:
      - merged.targets.reject-headers
      - merged.downloads.verify

  - label: D29
    title: One bad target among several
    section: Transfer
    harm: confuses
    reporter: model
    question: >-
      A client may vet all targets first or each in its turn, and in the second case bytes leave for a call that
      cannot succeed. For downloads it is open whether one bad target costs one file or the result.
    choices:
      - name: client/one-bad-target-of-two
        question: With a good target and then a bad one, does the first get bytes?
        readings:
          all-first: It vets every target before any transfer.
          as-it-goes: The good target gets its bytes.
        ours: all-first
    why: No byte leaves until every target has passed.
    fix: Require all upload targets to be checked before any transfer.
    requirements:
      - merged.transfer.stop-others
      - merged.transfer.retry-only-after-success
      - merged.targets.reject-malformed

  - label: D30
    title: The format and force of `expiresAt`
    section: Upload Request
    harm: breaks
    reporter: model
    question: >-
      ISO 8601 includes times without an offset, the basic form and week dates. A value that cannot be read is
      either a reason to reject the target or advice to ignore. A client whose clock is fast will refuse targets
      that still work.
    choices:
      - name: server/form-of-expires-at
        question: In which form does the server write `expiresAt`?
        readings:
          rfc-3339: A date and time with an offset.
          other-iso-8601: Another form, such as one without an offset.
          absent: The server gives none.
        ours: rfc-3339
      - name: client/an-expiry-that-is-no-instant
        question: Is a target used whose `expiresAt` has no offset, or is no date at all?
        readings:
          ignores: An expiry that it cannot place in time does not stop it.
          rejects: It turns both targets down.
          mixed: It turns one of them down.
        ours: ignores
    why: >-
      We write UTC with `Z`. We read a missing offset as UTC, and ignore what we cannot read, because the member
      is advisory.
    clashes:
      - client: client/an-expiry-that-is-no-instant/rejects
        server: server/form-of-expires-at/other-iso-8601
    fix: >-
      Require the RFC 3339 `date-time`, and say that a client may try a target that seems just to have expired.
    requirements:
      - merged.transfer.not-after-expiry
      - merged.downloads.not-after-expiry
      - merged.targets.reject-malformed
      - merged.upload.target-shape
    tests:
      - tests/protocol/test_targets.py::test_expiry_is_utc_unless_it_says_otherwise_and_ignored_if_unreadable

  - label: D31
    title: "`include` for a client that has no `Authorization`"
    section: Credentials
    harm: breaks
    reporter: model
    question: >-
      A server that authenticates by another header, or by a client certificate, can issue `include`. The client
      may send nothing, or reject the target; sending its real credential is forbidden.
    choices:
      - name: client/include-without-authorization
        question: What does `include` mean to a client whose only credential is an API key header?
        readings:
          sends-nothing: It transfers without a credential.
          rejects: It turns the target down.
          sends-the-key: It attaches its API key header.
        ours: sends-nothing
    why: Sending nothing leaks nothing, and works where the target needs no more.
    clashes:
      - client: client/include-without-authorization/sends-nothing
        server: It authenticates by an API key header, and expects that header on `include` targets.
      - client: client/include-without-authorization/rejects
        server: It issues `include` whether or not the call had `Authorization`.
    fix: Forbid `include` in answer to a request that had no `Authorization`.
    requirements:
      - merged.credentials.include
      - merged.credentials.verify-principal

  - label: D32
    title: A key in the MCP address's query
    section: Resolving `path`
    harm: confuses
    reporter: model
    question: >-
      The query is kept when a `path` is resolved. If it holds the client's key, a target with `omit` receives
      a credential after all.
    choices:
      - name: client/a-key-in-the-address
        question: Does a token in the MCP address's query travel to an `omit` path?
        readings:
          keeps-the-query: The key travels.
          drops-the-query: It is left off.
          rejects: It does not transfer.
        ours: keeps-the-query
    why: Keeping the query is explicit, and the request goes to the host that has the key already.
    fix: Note under Credentials that `omit` does not cover the address itself.
    requirements:
      - merged.path.resolve
      - merged.credentials.omit

  - label: D33
    title: Which redirect moves the MCP address
    section: Resolving `path`
    harm: unsafe
    reporter: model
    question: >-
      A `path` is resolved against where a redirect led, but requests may be redirected differently, and perhaps
      to another origin. Since `include` is always honoured on a `path`, a redirect can decide where the credential
      goes.
    choices:
      - name: client/a-redirect-of-the-call-alone
        question: If only `tools/call` is redirected, what is a `path` resolved against?
        readings:
          the-calls-own: The base is where the call itself was sent on to.
          the-first-address: It is the one given.
        ours: the-calls-own
    why: The address that answered the call is the one that issued the target.
    fix: >-
      Name the final URL of the request that returned the target, and apply the origin check to `include` after
      a redirect.
    requirements:
      - merged.path.after-redirect
      - merged.credentials.include-same-origin

  - label: D34
    title: Plain http on loopback
    section: Targets
    harm: breaks
    reporter: model
    question: >-
      A `url` has to be https, yet an allowlist may permit http on loopback, and it is not said whether a server
      may issue that. Loopback is not defined, for names least of all. One endpoint passes as a `path` and fails
      as a `url`.
    choices:
      - name: server/target-on-loopback
        question: What kind of target does a server on loopback issue?
        readings:
          https-url: An https `url`.
          http-url: An http `url`.
          path: A `path`, which inherits the scheme.
        ours: https-url
      - name: client/http-on-allowlisted-loopback
        question: Is an http `url` used when its loopback address is on the allowlist?
        readings:
          permits: An allowlisted loopback address may be plain http.
          rejects: A `url` must be https even there.
        ours: permits
    why: >-
      Our server issues an https `url` where it has TLS, and a `path` where it has not. Our client takes 127.0.0.0/8,
      `::1` and `localhost` for loopback, and wants an http `url` on the allowlist.
    clashes:
      - client: client/http-on-allowlisted-loopback/rejects
        server: server/target-on-loopback/http-url
    fix: Define loopback, and say that a server on it should issue a `path`.
    requirements:
      - merged.targets.http-loopback
      - merged.targets.reject-url
      - merged.path.reject-http
      - merged.upload.target-shape
    tests:
      - tests/protocol/test_targets.py::test_loopback_is_an_address_or_the_one_name

  - label: D35
    title: Forward proxies, and names with several addresses
    section: Addresses
    harm: unsafe
    reporter: model
    question: >-
      A client cannot find out whether its proxy refuses private addresses, so read strictly it must reject every
      unlisted `url` once a proxy is set. Few will. For a name with public and private addresses, it may skip
      the latter or give up.
    choices:
      - name: client/a-url-behind-a-forward-proxy
        question: With a forward proxy set, what happens to a `url` that is not on the allowlist?
        readings:
          trusts-the-proxy: It asks the proxy to connect.
          bypasses-the-proxy: It connects by itself.
          rejects: It turns the target down.
        ours: rejects
    why: We reject, unless the operator has said that the proxy checks addresses.
    fix: >-
      Say that a proxy counts as filtering only on the operator's word, and that a client may use any permitted
      address of a name.
    requirements:
      - merged.addresses.forward-proxy
      - merged.addresses.globally-reachable

  - label: D36
    title: A multipart `filename` cannot be decoded
    section: Transfer
    harm: confuses
    reporter: model
    question: >-
      A quote becomes `%22` but a percent sign stays, so two names can be the same on the wire. Other control
      characters are not covered, and it is not said whether a valid media type may have parameters.
    choices:
      - name: client/a-percent-sign-in-a-name
        question: How is a name that holds `%22` written in `filename`?
        readings:
          as-is: "`%22` in a name looks just like a quote."
          escapes-percent: It writes `%` as `%25`.
        ours: as-is
    why: >-
      We escape the three characters that are named and no others, and keep a type's parameters. Our server takes
      the name from `FileInput`.
    fix: Say that `FileInput.name` is authoritative, and cite RFC 9110 for the media type.
    requirements:
      - merged.transfer.form-quoting
      - merged.transfer.form-content-type
      - merged.targets.reject-form

  - label: D37
    title: Whether a download target may work only once
    section: Downloads
    harm: breaks
    reporter: model
    question: >-
      Splitting and resuming take several requests, and a target cannot be renewed. Yet nothing stops a server
      from serving it once.
    choices:
      - name: server/download-fetched-twice
        question: Does a download target outlive its first GET?
        readings:
          reusable: It can be fetched again.
          single-use: It serves its file once.
        ours: reusable
      - name: client/a-download-that-breaks-off
        question: Does the client return to a download target after a broken response?
        readings:
          reusable: It returns to the target.
          single-use: It makes one request for a file, come what may.
        ours: reusable
    why: Our targets work until they expire, and our client resumes.
    clashes:
      - client: client/a-download-that-breaks-off/reusable
        server: server/download-fetched-twice/single-use
    fix: Require a download target to answer any number of GET and HEAD requests until `expiresAt`.
    requirements:
      - merged.downloads.ranges
      - merged.downloads.fetchable

  - label: D38
    title: Empty files, ranges and codings in a download
    section: Downloads
    harm: confuses
    reporter: model
    question: >-
      An empty download is neither allowed nor ruled out, and 204 is no success. A server may ignore a range.
      No coding is required of clients, and a `.gz` file served with `Content-Encoding: gzip` has two sizes.
    choices:
      - name: server/download-of-a-range
        question: How is a range request answered?
        readings:
          partial: 206 with the range.
          whole: 200 with the whole file.
        ours: partial
      - name: server/download-for-a-client-that-takes-gzip
        question: How is a file served to a client that accepts gzip?
        readings:
          identity: As it is.
          compressed: With a content coding, so that ranges and `size` count different bytes.
        ours: identity
      - name: client/an-empty-download
        question: What becomes of a download of size 0 that is answered with 204?
        readings:
          no-request: It saves an empty file unasked.
          accepts-204: 204 will do.
          wants-200: 204 is a failure.
        ours: wants-200
    why: >-
      We serve 200 or 206 and never compress. Our client decodes gzip and deflate, and takes only the two statuses
      that are named.
    fix: Allow size 0 with 200, and forbid a coding that the request did not accept.
    requirements:
      - merged.downloads.get
      - merged.downloads.metadata-true
      - merged.downloads.ranges

  - label: D39
    title: Downloads on an error, in a task and across hops
    section: Downloads
    harm: confuses
    reporter: model
    question: >-
      It is open whether a result with `isError` may list targets, where they sit in a task's result and how long
      they must last there, and how a gateway merges them into `_meta`.
    choices:
      - name: client/a-download-on-an-error-result
        question: Is a target on a result with `isError` fetched?
        readings:
          fetches: An error result's files are fetched.
          skips: They are left alone.
        ours: skips
    why: >-
      A failed call's files are seldom wanted, so we neither list nor fetch them. We do not implement tasks.
    fix: >-
      Forbid targets on an error result, and say that a task's targets are issued when its result is fetched.
    requirements:
      - merged.downloads.in-meta
      - merged.downloads.only-if-declared

  - label: D40
    title: Whether a fallback link is a target
    section: Targets
    harm: breaks
    reporter: model
    question: >-
      The term covers the endpoint as well as the object, and targets are barred from `content`. A signed link
      for a client that cannot download is then either forbidden or simply outside the extension.
    choices:
      - name: server/file-for-a-client-without-download
        question: Is a client that takes no downloads given a link instead?
        readings:
          link-in-content: It puts a link in the result, taking the ban to cover listed targets only.
          no-link: It answers without a link.
          missing-capability: It refuses with -32021.
        ours: no-link
    why: >-
      A tool under its own name never has a link in its content. Links come from a variant with another name,
      which does not use the extension.
    clashes:
      - client: It discards a result whose text has a transfer URL in it.
        server: server/file-for-a-client-without-download/link-in-content
    fix: Limit the ban to targets that the same result lists.
    requirements:
      - merged.targets.not-in-content
      - merged.errors.download-undeclared
      - merged.hosts.no-targets-in-context

  - label: D41
    title: A gateway that passes the declaration on unawares
    section: Gateways
    harm: breaks
    reporter: model
    question: >-
      Such a gateway makes both ends believe in the extension, while a `path` target leads nowhere behind it.
      The only remedy is advice to operators.
    choices:
      - name: server/target-behind-a-gateway
        question: Which target does a server with a public URL issue?
        readings:
          url: A `url`, which goes round any gateway.
          path: A `path`, which the gateway has to route.
        ours: url
        unprobed: The reading is the gateway's, and the suite does not test gateways.
    why: Given an https public URL we issue `url` targets with `omit`, which do not need the gateway.
    fix: Require a gateway to drop the declarations of extensions that it does not implement.
    requirements:
      - merged.gateways.unaware-gateway
      - merged.gateways.route-paths
    tests:
      - tests/spec/test_choices.py::test_with_a_public_url_targets_need_no_gateway

  - label: N1
    title: Which grammar a `url` follows
    section: Targets
    harm: unsafe
    reporter: model
    question: >-
      RFC 3986 and the WHATWG standard read backslashes, white space, missing slashes and empty userinfo differently,
      down to which host is meant. A client that checks with one parser and connects with another can send its
      credential to the wrong one. Fragments are not mentioned.
    choices:
      - name: client/a-url-with-a-backslash
        question: Is a `url` used that has a backslash in its path?
        readings:
          repairs: It uses a URL that RFC 3986 does not allow, as a browser would.
          rejects: It turns the target down.
        ours: rejects
    why: We refuse any URL on which the two could disagree. A fragment is harmless, and is not sent.
    fix: Require the `absolute-URI` of RFC 3986, with a host and with no `@` in its authority.
    requirements:
      - merged.targets.reject-url
      - merged.credentials.include-same-origin
    tests:
      - tests/protocol/test_targets.py::test_a_url_that_parsers_disagree_about_is_refused

  - label: N2
    title: Header values beyond ASCII
    section: Targets
    harm: confuses
    reporter: model
    question: >-
      RFC 9110 allows bytes above 127 in a value, but a target lists characters, and no encoding is named. If
      storage signed such a header, Latin-1 and UTF-8 give different signatures.
    choices:
      - name: client/a-header-value-with-an-accent
        question: How is a listed header sent whose value is not ASCII?
        readings:
          latin-1: Each character becomes one byte.
          utf-8: The value is sent in UTF-8.
          rejects: It turns the target down.
        ours: latin-1
    why: Latin-1 is what `fetch` sends. Characters beyond it are refused.
    fix: Restrict values to visible ASCII, space and tab.
    requirements:
      - merged.targets.reject-headers
      - merged.transfer.send
    tests:
      - tests/protocol/test_targets.py::test_a_header_value_may_be_latin_1_and_no_more

  - label: N3
    title: Addresses that the registries do not settle
    section: Addresses
    harm: unsafe
    reporter: model
    question: >-
      Multicast and site-local addresses are not in the special-purpose registries, and 6to4 and Teredo have no
      verdict there. The NAT64 prefix is marked reachable, though the IPv4 address inside it may be private.
    choices:
      - name: client/an-address-without-a-verdict
        question: May a client connect to an address that is not marked unreachable, but leads somewhere private?
        readings:
          refuses: It refuses all that is not plainly public.
          connects: It refuses only what the registries mark.
        ours: refuses
        unprobed: >-
          A probe would have to invite a connection to such an address. The vectors in addresses.json cover it.
    why: >-
      We allow IPv6 only within 2000::/3, less the listed blocks, and judge a NAT64 address by the address inside
      it.
    fix: Require a global unicast address, and apply the rule to any IPv4 address that an IPv6 one embeds.
    requirements:
      - merged.addresses.globally-reachable
      - earlier.targets.globally-reachable
    tests:
      - tests/protocol/test_targets.py::test_an_ipv4_address_gains_nothing_inside_an_ipv6_one
      - tests/protocol/test_targets.py::test_what_the_registries_leave_open_is_not_global

  - label: N4
    title: Numbers that a double cannot hold
    section: Retry
    harm: editorial
    reporter: model
    question: >-
      Instance equality compares numbers by their mathematical value, but most JSON parsers round to a double
      before any comparison can be made.
    choices:
      - name: server/precision-of-numbers
        question: How exactly are numbers compared?
        readings:
          as-parsed: As the server's JSON parser reads them.
          exactly: By their decimal value.
        ours: as-parsed
        unprobed: It takes a tool with a free numeric argument, and the suite's own JSON would round the stimulus.
    why: Integers are compared exactly, and other numbers as doubles, which is how the tool receives them.
    fix: Allow numbers to be compared with the precision at which the tool receives them.
    requirements:
      - merged.retry.instance-equality
    tests:
      - tests/protocol/test_equality.py::test_a_fraction_is_read_as_a_double_and_an_integer_exactly

  - label: N6
    title: A `mimeType` that is no media type
    section: File Arguments
    harm: confuses
    reporter: model
    question: >-
      The rules for forms expect that `mimeType` can be invalid, and say what a client then sends. What a server
      does with one is not said.
    choices:
      - name: server/type-that-is-no-media-type
        question: Does a tool for files of any type take one whose `mimeType` has no slash?
        readings:
          runs: The file is taken.
          tool-error: It is refused with a tool error.
          invalid-params: It is refused with -32602.
        ours: runs
    why: It says as little as an unknown type does, so we treat it as one and let the bytes decide.
    fix: Require a valid media type, and have servers read anything else as `application/octet-stream`.
    requirements:
      - merged.arguments.file-input-shape
      - merged.transfer.form-content-type
    tests:
      - tests/protocol/test_files.py::test_what_is_no_media_type_is_unknown
