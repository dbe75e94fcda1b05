# The format is described in notes/spec.md.
texts:
  - name: sep-2631
    url: https://github.com/modelcontextprotocol/modelcontextprotocol/blob/8799c5c1e0eaedd91d4f0d63e3f6cfa5554e3b87/seps/2631-file-objects-and-transfer.md
    requirements:
      - id: sep.principles.any-environment
        section: 1. Design Principles
        level: MUST
        role: specification
        rule: File support has to be usable whether the client is hosted, local, in a browser or behind a gateway.
        fingerprints: [4d18481f43ee]
        unobservable: It binds specifications, not an implementation's messages.
        unimplemented: It asks something of the specification, not of an implementation.

      - id: sep.principles.uri-string
        section: 1. Design Principles
        level: MUST
        role: client
        rule: The value of a file field is always a string holding a URI.
        fingerprints: [c1db86ec0bd6, ac65951fcd47, 421534436f25, 4fb956eeb1fc, 89fd0a437bc5, c6c949552e3c, 1e7c441959b0]
        checks:
          - sep-2631/client/names-an-upload-by-its-uri
        code:
          - mcp_files.client.sep2631:Sep2631Flows.send

      - id: sep.principles.any-source
        section: 1. Design Principles
        level: MAY
        role: client
        rule: A file may come from any place where the user can pick one.
        fingerprints: [aff42e3d4999]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.sources:open_source

      - id: sep.principles.collect-first
        section: 1. Design Principles
        level: SHOULD
        role: server
        rule: Where practical, take the file with the request itself, and keep URL elicitation for the cases that
          need it.
        fingerprints: [11dc214a2e66]
        unobservable: What is practical for a tool is its author's judgement.
        code:
          - mcp_files.server.listing:list_tools

      - id: sep.principles.declare-inputs
        section: 1. Design Principles
        level: SHOULD
        role: server
        rule: Mark each file input with `x-mcp-file` on a URI string property.
        fingerprints: [882f1b146923, 78e78c2b616c]
        checks:
          - sep-2631/server/file-inputs-are-marked
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.file_schema

      - id: sep.principles.immutable
        section: 1. Design Principles
        level: MUST
        role: server
        rule: For as long as a file URI works, it stands for the same bytes; other bytes get another URI.
        fingerprints: [9844b5789748, 34456d40ffaa]
        checks:
          - sep-2631/server/other-bytes-get-another-uri
          - sep-2631/server/second-download-is-the-same
          - sep-2631/server/second-upload-changes-nothing
        code:
          - mcp_files.server.staging:Staging.record
          - mcp_files.server.uploads:Uploads._repeat

      - id: sep.capabilities.declare
        section: 2. Capabilities
        level: MUST
        role: client
        rule: A client that transfers out of band declares `files`, with boolean `upload` and `download` and a list
          of `transports`.
        fingerprints: [8edf397c99c3, 328ecee5314a, 89cee661377b, 68bc72c94f9d, 56facef8fae7]
        checks:
          - sep-2631/client/declares-files
          - sep-2631/client/sends-well-formed-requests
        code:
          - mcp_files.client.peer:Peer.declare
          - mcp_files.protocol.dialects.sep2631:Sep2631.declaration

      - id: sep.values.file-value-shape
        section: 4. File Input Values and File Outputs
        level: MUST
        role: server
        rule: A `FileValue` has a `uri`, and may have `name`, `mimeType`, `size` and a `digest` whose value is unpadded
          base64url.
        fingerprints: [25859dd854ef, f1c0b56f9dfb, 314df5ac8c08, 8ae60f20e153, fb671b6bed6e, bb5c3e86a5a8, 91bf7648e089,
          65fdbd353804]
        checks:
          - sep-2631/server/authorization-is-well-formed
          - sep-2631/server/authorization-is-well-formed-on-2025-11-25
          - sep-2631/server/every-message-fits-its-schema
          - sep-2631/server/returned-file-is-a-file-value
          - sep-2631/server/returned-file-is-a-file-value-on-2025-11-25
        code:
          - mcp_files.protocol.dialects.sep2631:file_value

      - id: sep.values.distinct-namespaces
        section: URI Namespaces
        level: SHOULD
        role: server
        rule: File URIs and resource URIs differ in scheme or authority.
        fingerprints: [182ffb3bf21c]
        checks:
          - sep-2631/server/file-uris-differ-from-resource-uris
        code:
          - mcp_files.protocol.tokens:file_uri

      - id: sep.values.client-not-resource
        section: URI Namespaces
        level: MUST
        role: client
        rule: Do not count on `resources/read` to resolve a file URI.
        fingerprints: [1ffca26e1757, 5dcf471389a0]
        checks:
          - sep-2631/client/does-not-rely-on-resources-read
        code:
          - mcp_files.client.sep2631:Sep2631Flows.fetch

      - id: sep.values.server-not-resource
        section: URI Namespaces
        level: MUST
        role: server
        rule: A file URI is usable without `resources/read`.
        fingerprints: [7921baaa415e]
        checks:
          - sep-2631/server/returned-file-can-be-downloaded
          - sep-2631/server/returned-file-can-be-downloaded-on-2025-11-25
          - sep-2631/server/uploaded-file-reaches-the-tool
          - sep-2631/server/uploaded-file-reaches-the-tool-on-2025-11-25
        code:
          - mcp_files.server.authorize:authorize_download

      - id: sep.values.inline-is-data-uri
        section: URI Namespaces
        level: MUST
        role: client
        rule: A file sent inline is a `data:` URI.
        fingerprints: [6add34b4564a, f7670bc666a6]
        checks:
          - sep-2631/client/inlines-for-an-inline-only-field
        code:
          - mcp_files.client.sep2631:Sep2631Flows.send

      - id: sep.values.upload-is-file-uri
        section: URI Namespaces
        level: MUST
        role: client
        rule: A file sent out of band is named by the URI that `files/authorizeUpload` returned.
        fingerprints: [746326b736dc, a1e227904a0b]
        checks:
          - sep-2631/client/names-an-upload-by-its-uri
        code:
          - mcp_files.client.sep2631:Sep2631Flows._upload

      - id: sep.values.choose-mode
        section: URI Namespaces
        level: MAY
        role: client
        rule: Without `transferModes`, the choice between inline and upload is the client's.
        fingerprints: [6605194f3e7b, 95df01a85b54]
        code:
          - mcp_files.client.sep2631:Sep2631Flows.send

      - id: sep.values.listed-mode
        section: URI Namespaces
        level: MUST
        role: client
        rule: With `transferModes`, use a mode from the list.
        fingerprints: [38f84a84530d, aaed2e210f1b, 8a6e9b43d28c]
        checks:
          - sep-2631/client/inlines-for-an-inline-only-field
          - sep-2631/client/turns-down-unknown-modes
          - sep-2631/client/uploads-for-an-upload-only-field
        code:
          - mcp_files.client.sep2631:Sep2631Flows.send

      - id: sep.values.inline-only
        section: URI Namespaces
        level: MUST
        role: client
        rule: A field that lists only `inline` gets a `data:` URI.
        fingerprints: [3af799018786]
        checks:
          - sep-2631/client/inlines-for-an-inline-only-field
        code:
          - mcp_files.client.sep2631:Sep2631Flows.send

      - id: sep.values.upload-only
        section: URI Namespaces
        level: MUST
        role: client
        rule: A field that lists only `upload` gets an authorized file URI, never a `data:` URI.
        fingerprints: [76f4d528fafa, a5f4ccb36bc0]
        checks:
          - sep-2631/client/uploads-for-an-upload-only-field
        code:
          - mcp_files.client.sep2631:Sep2631Flows.send

      - id: sep.values.accept-own-uri
        section: URI Namespaces
        level: MUST
        role: server
        rule: A file URI that the server issued is as good in a file field as a `data:` URI, under the same `accept`
          and `maxSize`.
        fingerprints: [ae5aab4765b3]
        checks:
          - sep-2631/server/upload-of-another-type-is-refused
          - sep-2631/server/uploaded-file-reaches-the-tool
          - sep-2631/server/uploaded-file-reaches-the-tool-on-2025-11-25
        code:
          - mcp_files.server.arguments:file_at_hand

      - id: sep.values.validate-uri
        section: URI Namespaces
        level: MUST
        role: server
        rule: Validate a file URI like any other input, and either take it or refuse it.
        fingerprints: [adff9b6331b6]
        checks:
          - sep-2631/server/made-up-uri-is-refused
          - sep-2631/server/made-up-uri-is-refused-on-2025-11-25
          - sep-2631/server/malformed-uri-is-refused
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.read_file
          - mcp_files.protocol.tokens:read_file_uri

      - id: sep.values.server-sha-256
        section: URI Namespaces
        level: MUST
        role: server
        rule: A server that makes or checks digests knows `sha-256`.
        fingerprints: [79f7bec96902]
        checks:
          - sep-2631/server/download-matches-its-metadata
          - sep-2631/server/sha-256-is-understood
        code:
          - mcp_files.server.intake:checked

      - id: sep.values.client-sha-256
        section: URI Namespaces
        level: MUST
        role: client
        rule: A client that makes or checks digests knows `sha-256`.
        fingerprints: [79f7bec96902]
        checks:
          - sep-2631/client/authorizes-truthfully
          - sep-2631/client/checks-the-digest
        code:
          - mcp_files.client.sources:Source.add_digest
          - mcp_files.client.downloads:_Download.attempt

      - id: sep.values.digest-of-whole-file
        section: URI Namespaces
        level: MUST
        role: server
        rule: A file's digest covers all the bytes that its URI stands for.
        fingerprints: [e5789783b669]
        checks:
          - sep-2631/server/download-matches-its-metadata
          - sep-2631/server/returned-digest-is-true
        code:
          - mcp_files.server.intake:checked

      - id: sep.inputs.marker-placement
        section: 5. Declaring File-Valued Inputs
        level: MUST
        role: server
        rule: '`x-mcp-file` sits only on a string schema with `format: "uri"`, which in a tool may be an array''s
          items.'
        fingerprints: [a5d88ef7dd69, 1b08bb0e3e7e]
        checks:
          - sep-2631/server/form-field-is-one-uri-string
          - sep-2631/server/markers-sit-on-uri-strings
          - sep-2631/server/markers-sit-on-uri-strings-on-2025-11-25
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.file_schema

      - id: sep.inputs.elicitation-single
        section: 5. Declaring File-Valued Inputs
        level: MUST
        role: server
        rule: In an elicitation form, a file field is one URI string, not an array.
        fingerprints: [6d3da045d42c, a5d88ef7dd69]
        checks:
          - sep-2631/server/form-field-is-one-uri-string
        code:
          - mcp_files.server.asking:Questions.ask

      - id: sep.inputs.elicitation-values
        section: 5. Declaring File-Valued Inputs
        level: MUST
        role: server
        rule: A file field of an elicitation form takes a `data:` URI or an authorized file URI.
        fingerprints: [8cd3f654c2a8, dc20e6208c49]
        checks:
          - sep-2631/server/form-takes-a-data-uri
          - sep-2631/server/form-takes-a-data-uri-on-2025-11-25
          - sep-2631/server/form-takes-a-file-uri
          - sep-2631/server/form-takes-a-file-uri-on-2025-11-25
        code:
          - mcp_files.server.asking:Questions._read

      - id: sep.inputs.descriptor-shape
        section: 3. Existing and New Shapes
        level: MUST
        role: server
        rule: The marker is an object whose `accept` and `transferModes`, if present, are lists of strings and whose
          `maxSize` is a number.
        fingerprints: [6fd91867b5e7, e2db0d5510c5, c3baaddb5e72, 301e3b0d68d7, 044082df1327]
        checks:
          - sep-2631/server/markers-are-well-formed
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.file_schema

      - id: sep.inputs.extensions-are-hints
        section: 5. Declaring File-Valued Inputs
        level: MUST
        role: server
        rule: Judge `accept` by media type; its dot-prefixed entries only guide a picker.
        fingerprints: [8f729a372c46]
        checks:
          - sep-2631/server/name-does-not-satisfy-accept
        code:
          - mcp_files.protocol.media:matches

      - id: sep.inputs.max-size
        section: 5. Declaring File-Valued Inputs
        level: MUST
        role: server
        rule: '`maxSize` bounds the decoded bytes of a `data:` URI and the uploaded bytes of a file URI.'
        fingerprints: [f6e04bc9b02f]
        checks:
          - sep-2631/server/oversize-data-is-refused
          - sep-2631/server/oversize-upload-is-refused
          - sep-2631/server/understated-size-is-caught
        code:
          - mcp_files.protocol.files:Rule.check
          - mcp_files.server.arguments:confirmed_file

      - id: sep.inputs.filename-field
        section: 5. Declaring File-Valued Inputs
        level: SHOULD
        role: server
        rule: To learn a file's name, ask for it in a string field of its own.
        fingerprints: [80302d5583d0, 91d552021043]
        unobservable: Whether a tool needs the name is not on the wire.
        unimplemented: It is up to each tool's author.

      - id: sep.inputs.reject-unsupported-modes
        section: 5. Declaring File-Valued Inputs
        level: MUST
        role: client
        rule: Turn down a tool or form that needs a file in a mode that the client lacks, unless there is a way
          round without a file.
        fingerprints: [bffa0ba99b0b]
        checks:
          - sep-2631/client/turns-down-unknown-modes
        code:
          - mcp_files.client.sep2631:Sep2631Flows.send

      - id: sep.upload.authorize-first
        section: 6. Upload Negotiation
        level: MUST
        role: client
        rule: Before uploading, call `files/authorizeUpload`; any `name`, `mimeType`, `size` and `digest` in it
          are well formed.
        fingerprints: [6ac3cf41d1d7]
        checks:
          - sep-2631/client/authorizes-truthfully
          - sep-2631/client/sends-well-formed-requests
        code:
          - mcp_files.client.sep2631:Sep2631Flows._upload

      - id: sep.upload.send-digest
        section: 6. Upload Negotiation
        level: SHOULD
        role: client
        rule: Put the digest in the authorization request when it is already known.
        fingerprints: [4a63af54d713]
        unobservable: Whether a client already knew the digest is not on the wire.
        code:
          - mcp_files.client.sep2631:Sep2631Flows._upload

      - id: sep.upload.result-shape
        section: 6. Upload Negotiation
        level: MUST
        role: server
        rule: The authorization has a `FileValue` as `file`, a descriptor as `upload` and perhaps one as `download`.
          A descriptor has at least a `url`.
        fingerprints: [6a2b597bf8d5, 327f53bea7e0, 31a7906c9484, dcd7556abe7d, 748e75672331]
        checks:
          - sep-2631/server/authorization-is-well-formed
          - sep-2631/server/authorization-is-well-formed-on-2025-11-25
          - sep-2631/server/descriptor-takes-the-file
          - sep-2631/server/every-message-fits-its-schema
        code:
          - mcp_files.server.authorize:authorize_upload
          - mcp_files.protocol.dialects.sep2631:write_descriptor

      - id: sep.upload.follow-descriptor
        section: 6. Upload Negotiation
        level: MUST
        role: client
        rule: Send the bytes as the descriptor says (method, URL, headers, multipart fields), and only then use
          the file URI.
        fingerprints: [c0d79208cb38]
        checks:
          - sep-2631/client/fills-in-a-multipart-form
          - sep-2631/client/goes-on-only-after-success
          - sep-2631/client/sends-the-bytes
          - sep-2631/client/sends-the-listed-headers
          - sep-2631/client/uses-the-listed-method
        code:
          - mcp_files.protocol.dialects.sep2631:read_descriptor
          - mcp_files.client.uploads:send

      - id: sep.upload.reject-digest-mismatch
        section: 6. Upload Negotiation
        level: MUST
        role: server
        rule: Refuse an upload whose bytes differ from the digest given at authorization.
        fingerprints: [e44a5f544c6e]
        checks:
          - sep-2631/server/wrong-bytes-are-refused
          - sep-2631/server/wrong-bytes-are-refused-on-2025-11-25
        code:
          - mcp_files.server.intake:checked

      - id: sep.upload.digest-authoritative
        section: 6. Upload Negotiation
        level: MUST
        role: server
        rule: A digest that the server returns in `file` is the true digest of what the URI resolves to.
        fingerprints: [99517b6d7d00]
        checks:
          - sep-2631/server/returned-digest-is-true
        code:
          - mcp_files.server.authorize:authorize_upload
          - mcp_files.server.intake:checked

      - id: sep.upload.skip-for-inline
        section: 6. Upload Negotiation
        level: MAY
        role: client
        rule: An inline file needs no authorization.
        fingerprints: [546ebc7ac0be]
        code:
          - mcp_files.client.sep2631:Sep2631Flows.send

      - id: sep.calls.not-a-path
        section: 7. Tool Invocation with Files
        level: MUST
        role: server
        rule: Resolve a file argument only through the uploads that were authorized, never as a local path or a
          storage key.
        fingerprints: [a5a349ba6e05]
        checks:
          - sep-2631/server/local-path-is-refused
          - sep-2631/server/made-up-uri-is-refused
          - sep-2631/server/made-up-uri-is-refused-on-2025-11-25
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.read_file
          - mcp_files.protocol.tokens:read_file_uri

      - id: sep.outputs.shape
        section: 8. File Outputs
        level: MUST
        role: server
        rule: A returned file is a `FileValue`, in `structuredContent` or as the `file` of a content block of type
          `file`.
        fingerprints: [b02a56d21d72, 922c1f0ddd1e]
        checks:
          - sep-2631/server/returned-file-is-a-file-value
          - sep-2631/server/returned-file-is-a-file-value-on-2025-11-25
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.offer
          - mcp_files.server.outputs:Outbox._describe

      - id: sep.outputs.verify
        section: 8. File Outputs
        level: MUST
        role: client
        rule: Compare a download with the size and the digest that were stated for it.
        fingerprints: [eb1a0aedb76c]
        checks:
          - sep-2631/client/checks-the-digest
          - sep-2631/client/checks-the-size
        code:
          - mcp_files.client.sep2631:_agreed
          - mcp_files.client.downloads:_Download.attempt

      - id: sep.outputs.authorize-download
        section: 8. File Outputs
        level: MUST
        role: client
        rule: Resolve a returned file or a file-backed resource with `files/authorizeDownload`, unless a working
          descriptor came with it.
        fingerprints: [e84565c4ccc2, 7ea64cef00dc, 3d1096066212]
        checks:
          - sep-2631/client/authorizes-downloads
        code:
          - mcp_files.client.sep2631:Sep2631Flows.fetch

      - id: sep.outputs.download-result
        section: 8. File Outputs
        level: MUST
        role: server
        rule: '`files/authorizeDownload` answers with the `file` and a `download` descriptor that serves it.'
        fingerprints: [9c644ae8b963, 7ea64cef00dc]
        checks:
          - sep-2631/server/returned-file-can-be-downloaded
          - sep-2631/server/returned-file-can-be-downloaded-on-2025-11-25
        code:
          - mcp_files.server.authorize:authorize_download

      - id: sep.outputs.resource-links
        section: 8. File Outputs
        level: MAY
        role: server
        rule: A result may hold resource links as well.
        fingerprints: [d894ec713379]
        unimplemented: It is up to each tool's author.

      - id: sep.outputs.no-resources-read
        section: 8. File Outputs
        level: MUST
        role: server
        rule: A returned file can be fetched without `resources/read`.
        fingerprints: [d894ec713379, b61fee5d70c5]
        checks:
          - sep-2631/server/returned-file-can-be-downloaded
          - sep-2631/server/returned-file-can-be-downloaded-on-2025-11-25
        code:
          - mcp_files.server.authorize:authorize_download

      - id: sep.outputs.reject-unknown
        section: 8. File Outputs
        level: MUST
        role: server
        rule: A file URI that the server does not know gets a JSON-RPC error.
        fingerprints: [c51bcc268412]
        checks:
          - sep-2631/server/unknown-uri-gets-an-error
        code:
          - mcp_files.protocol.tokens:read_file_uri
          - mcp_files.protocol.dialects.sep2631:Sep2631.error_codes

      - id: sep.outputs.reject-unauthorized
        section: 8. File Outputs
        level: MUST
        role: server
        rule: A file URI that the caller has no right to gets a JSON-RPC error.
        fingerprints: [c51bcc268412]
        checks:
          - sep-2631/server/withheld-uri-gets-an-error
        code:
          - mcp_files.protocol.tokens:read_file_uri
          - mcp_files.protocol.dialects.sep2631:Sep2631.error_codes

      - id: sep.outputs.reject-expired
        section: 8. File Outputs
        level: MUST
        role: server
        rule: A file URI whose lifetime is over gets a JSON-RPC error.
        fingerprints: [c51bcc268412, f641d6271a92, c687a858ad23]
        checks:
          - sep-2631/server/expired-uri-gets-an-error
        code:
          - mcp_files.protocol.tokens:read_file_uri
          - mcp_files.protocol.dialects.sep2631:Sep2631.error_codes

      - id: sep.outputs.revocable
        section: 8. File Outputs
        level: MUST
        role: client
        rule: Cope with a file URI or an eager descriptor that has stopped working, and with `files/authorizeDownload`
          failing.
        fingerprints: [4d1794988b6f]
        checks:
          - sep-2631/client/copes-with-revocation
        code:
          - mcp_files.client.sep2631:Sep2631Flows.fetch

      - id: sep.resources.file-backed
        section: 9. Resource Reads
        level: MUST
        role: server
        rule: File-backed resource contents have the resource's `uri` and, under `content`, the file's `uri`.
        fingerprints: [5cfa6668d24e, d33246f4255c, d1ff66539755]
        checks:
          - sep-2631/server/file-backed-resource-can-be-downloaded
          - sep-2631/server/file-backed-resource-can-be-downloaded-on-2025-11-25
        code:
          - mcp_files.protocol.dialects.sep2631:file_resource
          - mcp_files.server.outputs:Outbox.attach_to_resource

      - id: sep.errors.method-not-found
        section: 10. Error Handling
        level: SHOULD
        role: server
        rule: An authorization method that is not offered gets -32601.
        fingerprints: [530813f411be, 0abc7c8211d8]
        checks:
          - sep-2631/server/missing-method-gets-32601
        code:
          - mcp_files.server.authorize:authorize_upload
          - mcp_files.server.authorize:authorize_download

      - id: sep.errors.invalid-params
        section: 10. Error Handling
        level: SHOULD
        role: server
        rule: A file URI that is malformed, or that breaks `accept` or `maxSize`, gets -32602.
        fingerprints: [4ba7eb2442f0]
        checks:
          - sep-2631/server/malformed-uri-gets-32602
          - sep-2631/server/oversize-upload-gets-32602
          - sep-2631/server/upload-of-another-type-gets-32602
          - sep-2631/server/upload-of-another-type-gets-32602-on-2025-11-25
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.error_codes

      - id: sep.errors.internal
        section: 10. Error Handling
        level: SHOULD
        role: server
        rule: A failure inside the server while making a descriptor gets -32603.
        fingerprints: [fdb9766a4e00]
        unobservable: A client has no means of making a server fail inside.
        code:
          - mcp_files.server.authorize:as_rpc_error

      - id: sep.errors.digest-distinguished
        section: 10. Error Handling
        level: SHOULD
        role: server
        rule: A refusal for a wrong digest can be told from other refusals of an upload.
        fingerprints: [91223aadef1a]
        checks:
          - sep-2631/server/wrong-digest-is-told-apart
        code:
          - mcp_files.protocol.errors:Reason.DIGEST_MISMATCH

      - id: sep.errors.details
        section: 10. Error Handling
        level: SHOULD
        role: server
        rule: A refusal of a file comes with details that a program can read.
        fingerprints: [f3db89791d38]
        checks:
          - sep-2631/server/oversize-refusal-has-details
          - sep-2631/server/refused-upload-has-details
        code:
          - mcp_files.protocol.errors:Refusal.to_wire

      - id: sep.security.descriptor-scoped
        section: Security Implications
        level: MUST
        role: server
        rule: A descriptor grants one transfer's worth of access and no more.
        fingerprints: [310f6c1e80ba]
        checks:
          - sep-2631/server/descriptor-fills-one-file
        code:
          - mcp_files.protocol.tokens:Grant
          - mcp_files.server.endpoints:Endpoints._read_grant

      - id: sep.security.descriptor-expires
        section: Security Implications
        level: MUST
        role: server
        rule: A descriptor stops working after a time.
        fingerprints: [310f6c1e80ba]
        checks:
          - sep-2631/server/download-descriptor-expires
          - sep-2631/server/upload-descriptor-expires
        code:
          - mcp_files.server.uploads:Uploads.receive
          - mcp_files.server.endpoints:Endpoints._download

      - id: sep.security.descriptor-protected
        section: Security Implications
        level: MUST
        role: server
        rule: A descriptor's URL uses a protected transport.
        fingerprints: [310f6c1e80ba]
        checks:
          - sep-2631/server/download-descriptor-is-https
          - sep-2631/server/upload-descriptor-is-https
        code:
          - mcp_files.server.issuing:Issuer._address
          - mcp_files.server.settings:Settings._safe_url

      - id: sep.security.no-insecure-transport
        section: Security Implications
        level: MUST
        role: client
        rule: Do not use an untrusted descriptor over an unprotected transport.
        fingerprints: [bfb0448d7f46]
        unobservable: The suite can offer plain http only on loopback, where the text leaves open whether the rule
          applies (S29).
        code:
          - mcp_files.protocol.targets:resolve_securely

      - id: sep.security.validate-upload
        section: Security Implications
        level: MUST
        role: server
        rule: Check a file's type, size and content against the server's own policy; the client's metadata is only
          a claim.
        fingerprints: [23268ee20a12]
        checks:
          - sep-2631/server/understated-size-is-caught
        code:
          - mcp_files.server.intake:checked
          - mcp_files.server.arguments:confirmed_file

      - id: sep.security.show-destination
        section: Security Implications
        level: SHOULD
        role: client
        rule: Show the user where a file comes from and where it goes.
        fingerprints: [69a81ce0b91f]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.client:Client.approve
          - mcp_files.client.policy:Transfer.host

      - id: sep.security.references-to-model
        section: Security Implications
        level: SHOULD
        role: host
        rule: Give the model a reference to a file, not its bytes, base64 or `data:` URI.
        fingerprints: [1aff13cc66a8, 99672c92101a]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.arguments:schema_with_handles
          - mcp_files.client.results:plain_tool_result

      - id: sep.security.no-rewriting
        section: Security Implications
        level: MUST
        role: host
        rule: A `data:` URI from the model is not turned into an upload of a local file, or given other bytes.
        fingerprints: [064801365118]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.arguments:resolve_handles

      - id: sep.security.bounded-inline
        section: Security Implications
        level: SHOULD
        role: server
        rule: Put a ceiling on inline files.
        fingerprints: [97595b6395ab]
        unobservable: The text sets no figure, so no accepted size proves that there is none.
        code:
          - mcp_files.server.arguments:check_inline
  - name: sep-2356
    url: https://github.com/modelcontextprotocol/modelcontextprotocol/blob/ff9d03efb9e160481d537985128a0fd28a157778/seps/2356-declarative-file-inputs-for-tools-and-elicitation.md
    requirements:
      - id: sep.keyword.no-private-keywords
        section: MCP JSON Schema vocabulary
        level: MUST
        role: server
        rule: Invent no schema keyword that begins with `x-mcp-`.
        fingerprints: [b8c94b1ab37b]
        checks:
          - sep-2631/server/no-keyword-is-invented
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.file_schema

      - id: sep.keyword.unknown-is-annotation
        section: MCP JSON Schema vocabulary
        level: SHOULD
        role: client
        rule: An `x-mcp-` keyword that is not recognised is a mere annotation.
        fingerprints: [546fdaa1af63, 748a7f10d284, 50428a22f0dc]
        checks:
          - sep-2631/client/passes-over-unknown-keywords
        unimplemented: The client runs no validator over input schemas.

      - id: sep.keyword.picker-filter
        section: The `x-mcp-file` extension keyword
        level: SHOULD
        role: host
        rule: Narrow the file picker to `accept`, and offer every type when there is none.
        fingerprints: [56a1fd246266]
        unobservable: It takes place between the host and its user.
        unimplemented: The client is a library, and leaves the user interface to its host.

      - id: sep.keyword.reject-oversize
        section: The `x-mcp-file` extension keyword
        level: MUST
        role: server
        rule: Refuse a `data:` URI that decodes to more than `maxSize`.
        fingerprints: [2f672dc6b2a2]
        checks:
          - sep-2631/server/oversize-data-is-refused
        code:
          - mcp_files.protocol.files:Rule.check

      - id: sep.keyword.warn-when-large
        section: The `x-mcp-file` extension keyword
        level: SHOULD
        role: host
        rule: Without `maxSize`, warn the user about a file that the host finds large.
        fingerprints: [2f672dc6b2a2]
        unobservable: It takes place between the host and its user.
        unimplemented: The client is a library, and leaves the user interface to its host.

      - id: sep.keyword.ignore-misplaced
        section: The `x-mcp-file` extension keyword
        level: SHOULD
        role: client
        rule: A marker on anything but a URI string is passed over, and the field is an ordinary one.
        fingerprints: [6f153874a577, 9859029caf96]
        checks:
          - sep-2631/client/passes-over-a-misplaced-marker
        code:
          - mcp_files.client.arguments:takes_uri
          - mcp_files.client.arguments:without_misplaced_markers

      - id: sep.keyword.hide-unusable-tool
        section: The `x-mcp-file` extension keyword
        level: MAY
        role: client
        rule: A tool that is useless once its misplaced marker is passed over may be left out of the list.
        fingerprints: [700ee26c4d32]
        unobservable: It takes place between the host and its user.
        unimplemented: The client lists every tool.

      - id: sep.keyword.server-no-format-assertion
        section: The `x-mcp-file` extension keyword
        level: SHOULD
        role: server
        rule: 'Do not assert `format: "uri"` when validating a file field.'
        fingerprints: [02aed6ce251b]
        unobservable: A server may refuse a malformed value in any case, and the refusal does not say which validator
          made it.
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.read_file

      - id: sep.keyword.client-no-format-assertion
        section: The `x-mcp-file` extension keyword
        level: SHOULD
        role: client
        rule: 'Do not assert `format: "uri"` when validating a file field.'
        fingerprints: [02aed6ce251b]
        unobservable: The client makes the value itself, so asserting the format changes nothing that it sends.
        unimplemented: The client runs no validator over input schemas.

      - id: sep.keyword.not-required
        section: Backward Compatibility
        level: SHOULD
        role: server
        rule: Make a file argument `required` only if the tool is of no use without it.
        fingerprints: [509263824d2d, 99052be7b0c9]
        unobservable: Whether a tool is of use without its file is its author's judgement.
        unimplemented: It is up to each tool's author.

      - id: sep.keyword.validators-accept
        section: Implementation Notes
        level: MUST
        role: client
        rule: A strict schema validator is told about `x-mcp-file`, or made lenient, so that marked tools stay usable.
        fingerprints: [f1d941857512, ee5f081099a9]
        checks:
          - sep-2631/client/accepts-the-keyword
        unimplemented: The client runs no validator over input schemas.

      - id: sep.keyword.content-media-type
        section: Why not `contentEncoding` / `contentMediaType`?
        level: MAY
        role: server
        rule: A file field may have `contentMediaType` as a hint for other tools.
        fingerprints: [46e43e4f0493]
        unimplemented: The server gives no such hint.

      - id: sep.data.well-formed
        section: Wire encoding
        level: MUST
        role: client
        rule: An inline file is a `data:` URI as RFC 2397 defines it, with the file's media type.
        fingerprints: [789edd8397ef, d52193d492fd, 27b3f6c41865]
        checks:
          - sep-2631/client/writes-well-formed-data-uris
        code:
          - mcp_files.protocol.encoding:to_data_uri

      - id: sep.data.unknown-type
        section: Wire encoding
        level: MUST
        role: client
        rule: A file of unknown type is labelled `application/octet-stream`.
        fingerprints: [0f48779985af]
        checks:
          - sep-2631/client/writes-well-formed-data-uris
        code:
          - mcp_files.client.sources:Source.__init__
          - mcp_files.protocol.media:type_of

      - id: sep.data.base64-for-binary
        section: Wire encoding
        level: SHOULD
        role: client
        rule: Binary content uses the base64 form.
        fingerprints: [15bfaf24a154]
        checks:
          - sep-2631/client/uses-base64-for-binary
        code:
          - mcp_files.protocol.encoding:to_data_uri

      - id: sep.data.accept-both-encodings
        section: Wire encoding
        level: MUST
        role: server
        rule: Take a well-formed `data:` URI, in base64 or percent-encoded.
        fingerprints: [7d68b7118828]
        checks:
          - sep-2631/server/base64-data-is-accepted
          - sep-2631/server/base64-data-is-accepted-on-2025-11-25
          - sep-2631/server/percent-encoded-data-is-accepted
        code:
          - mcp_files.protocol.encoding:from_data_uri

      - id: sep.data.accept-undeclared
        section: Backward Compatibility
        level: MUST
        role: server
        rule: Take a well-formed `data:` URI from any client, whatever it declared.
        fingerprints: [55806f44839d]
        checks:
          - sep-2631/server/data-needs-no-declaration
        code:
          - mcp_files.protocol.negotiation:Served.for_value

      - id: sep.data.reject-other-schemes
        section: Wire encoding
        level: MUST
        role: server
        rule: Refuse a value of any other scheme, apart from the server's own file URIs.
        fingerprints: [c41060d774e8, 03ca967b57e4]
        checks:
          - sep-2631/server/other-scheme-is-refused
          - sep-2631/server/url-is-not-fetched
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.read_file

      - id: sep.data.no-dereference
        section: Wire encoding
        level: MUST
        role: server
        rule: Never fetch or open what such a value points at.
        fingerprints: [c41060d774e8]
        checks:
          - sep-2631/server/url-is-not-fetched
        code:
          - mcp_files.protocol.dialects.sep2631:Sep2631.read_file

      - id: sep.data.filename-argument
        section: Wire encoding
        level: SHOULD
        role: server
        rule: A tool that needs the file's name has an ordinary string argument for it.
        fingerprints: [6b09df4ad65e]
        unobservable: Whether a tool needs the name is not on the wire.
        unimplemented: It is up to each tool's author.

      - id: sep.hosts.hide-property
        section: Host integration on the tool surface
        level: SHOULD
        role: host
        rule: For a model that writes arguments token by token, drop the file property from the schema or put a
          sentinel in its place.
        fingerprints: [3605be1694da, 87d8ba5653ea]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.client:Client.tools_for_model
          - mcp_files.client.arguments:schema_with_handles

      - id: sep.hosts.fill-slot
        section: Host integration on the tool surface
        level: SHOULD
        role: host
        rule: When the model leaves the file out, the host notices, gets the file and fills it in before sending.
        fingerprints: [512e1bf9af7c, 9d28d90e69f6, b1e516482012, 56d08e1cb2cb]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.arguments:schema_with_handles
          - mcp_files.client.arguments:resolve_handles

      - id: sep.hosts.affirmative-selection
        section: Host integration on the tool surface
        level: SHOULD
        role: host
        rule: Have the file chosen on purpose, not attached silently.
        fingerprints: [aed360e035a6]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.arguments:resolve_handles
          - mcp_files.client.sending:Sender.send

      - id: sep.hosts.no-data-in-context
        section: Host integration on the tool surface
        level: MUST
        role: host
        rule: The encoded file never enters the model's context.
        fingerprints: [7cfdce15b9de, 883eb924cdda, d3b0c449b20e, b5baea52756b]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.arguments:schema_with_handles
          - mcp_files.client.arguments:resolve_handles

      - id: sep.hosts.programmatic-schema
        section: Host integration on the tool surface
        level: SHOULD
        role: host
        rule: A model that builds arguments in code sees the schema as it is.
        fingerprints: [5df3f15975d8]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.client:Client.input_schema

      - id: sep.hosts.forward-verbatim
        section: Host integration on the tool surface
        level: MUST
        role: host
        rule: A value from the model is passed on untouched or dropped; it is never resolved or replaced.
        fingerprints: [4aacbc177029, 10114a4c3d9e]
        unobservable: What a host shows its model never reaches a server.
        code:
          - mcp_files.client.arguments:resolve_handles

      - id: sep.hosts.without-picker
        section: Host integration on the tool surface
        level: SHOULD
        role: host
        rule: With no picker, ask for a path or decline the form; do not ask anyone to type a `data:` URI.
        fingerprints: [5929e0f40c5e, 033b699a0f85]
        unobservable: It takes place between the host and its user.
        unimplemented: The client is a library, and leaves the user interface to its host.

      - id: sep.hosts.explicit-consent
        section: Host-side file access (protecting the user from the server)
        level: MUST
        role: host
        rule: Read a local file only if the user chose it for this server, tool and request, and resolve no path
          that came from the model.
        fingerprints: [9a0db0d11770]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.arguments:resolve_handles
          - mcp_files.client.sources:is_file

      - id: sep.hosts.discard-after-dispatch
        section: Host-side file access (protecting the user from the server)
        level: MUST
        role: host
        rule: Let go of the encoded file once the request is sent.
        fingerprints: [d3b0c449b20e]
        unobservable: What a host keeps in memory never reaches a server.
        code:
          - mcp_files.client.client:Client.call_tool

      - id: sep.hosts.show-file-and-server
        section: Host-side file access (protecting the user from the server)
        level: MUST
        role: host
        rule: Before sending, show which file goes to which server.
        fingerprints: [1491b3694bde]
        unobservable: It takes place between the host and its user.
        code:
          - mcp_files.client.client:Client.approve
          - mcp_files.client.sending:Sender.send

      - id: sep.hosts.show-size-and-type
        section: Host-side file access (protecting the user from the server)
        level: SHOULD
        role: host
        rule: When asking to approve a value from the model, show its decoded size and type.
        fingerprints: [b7b53c47aa6d]
        unobservable: It takes place between the host and its user.
        unimplemented: The client is a library, and leaves the user interface to its host.

      - id: sep.hosts.results-are-data
        section: File content reaching the model
        level: MUST
        role: host
        rule: Present text that was derived from a file to the model as data, never as instructions.
        fingerprints: [231a94c607b4]
        unobservable: What a host shows its model never reaches a server.
        unimplemented: The client is a library, and leaves prompting the model to its host.

      - id: sep.validation.client-checks-size
        section: Client-side validation
        level: SHOULD
        role: client
        rule: Tell the user about a file over `maxSize`, and do not send it.
        fingerprints: [146e996acf9d]
        checks:
          - sep-2631/client/checks-max-size
        code:
          - mcp_files.client.sending:Sender._open

      - id: sep.validation.client-checks-type
        section: Client-side validation
        level: SHOULD
        role: client
        rule: Check `accept` itself, since a picker's filter can be overridden.
        fingerprints: [6c6e0f351510]
        checks:
          - sep-2631/client/checks-accept
        code:
          - mcp_files.client.sending:Sender._open

      - id: sep.large.url-elicitation
        section: Large files
        level: SHOULD
        role: server
        rule: For a file over `maxSize`, use URL elicitation.
        fingerprints: [522d81a0b0c3]
        unobservable: Whether a server wants files above its own limit is not on the wire.
        code:
          - mcp_files.protocol.dialects.link:elicit

      - id: sep.large.elicitation-required-error
        section: Large files
        level: MAY
        role: server
        rule: A client without URL elicitation may be given the upload URL in error -32042.
        fingerprints: [95aa6bfaab23]
        unimplemented: Such a client gets the link in an ordinary result, which a model can act on.

      - id: sep.large.upload-widget
        section: Large files
        level: MAY
        role: host
        rule: A host with MCP Apps may take a large file through the server's widget.
        fingerprints: [b16fcd16cb50]
        unobservable: It takes place between the host and its user.
        unimplemented: The client is a library, and leaves the user interface to its host.

      - id: sep.validation.constraints
        section: Server-side validation
        level: MUST
        role: server
        rule: Enforce `accept` and `maxSize` on every file, in a tool call or a form, whatever the client may have
          checked.
        fingerprints: [95693ebe5125, da0a1228df6a]
        checks:
          - sep-2631/server/data-of-another-type-is-refused
          - sep-2631/server/form-enforces-its-constraints
          - sep-2631/server/oversize-upload-is-refused
          - sep-2631/server/upload-of-another-type-is-refused
        code:
          - mcp_files.protocol.files:Rule.check
          - mcp_files.server.arguments:confirmed_file

      - id: sep.validation.accept-comparison
        section: Server-side validation
        level: MUST
        role: server
        rule: Match `accept` on type and subtype alone, in any letter case; `type/*` covers each subtype.
        fingerprints: [29db137bc409, 98f93129543a]
        checks:
          - sep-2631/server/type-matches-in-any-case-and-with-parameters
        code:
          - mcp_files.protocol.media:matches

      - id: sep.validation.tool-error
        section: Tool calls
        level: SHOULD
        role: server
        rule: Report an invalid file in a tool call as a tool error.
        fingerprints: [7e11c4c03428]
        checks:
          - sep-2631/server/invalid-data-is-a-tool-error
          - sep-2631/server/invalid-data-is-a-tool-error-on-2025-11-25
        code:
          - mcp_files.protocol.dialects.sep2631:DataUri.error_codes
          - mcp_files.protocol.dialects.base:tool_error

      - id: sep.validation.names-the-fault
        section: Tool calls
        level: SHOULD
        role: server
        rule: That error's text names the argument and the constraint that it broke.
        fingerprints: [af2ce4d20d71]
        checks:
          - sep-2631/server/refusal-names-argument-and-constraint
        code:
          - mcp_files.server.calls:ToolCall._blaming

      - id: sep.validation.elicitation-outcome
        section: Elicitation results
        level: SHOULD
        role: server
        rule: An invalid file in a form leads to the form being asked again with an explanation, or to a tool error.
        fingerprints: [3f878fa3d7ec, ca8aece2fb9d, 0b387c770c71, 15e43a37d227]
        checks:
          - sep-2631/server/invalid-form-file-is-explained
        code:
          - mcp_files.server.asking:Questions.ask

      - id: sep.validation.carry-valid-fields
        section: Elicitation results
        level: MAY
        role: server
        rule: The fields that passed may be kept in the state, so that only the bad one is asked again.
        fingerprints: [cb2aec4b763a]
        code:
          - mcp_files.server.asking:Questions.settled

      - id: sep.validation.prefer-asking-again
        section: Elicitation results
        level: SHOULD
        role: server
        rule: Ask again when the user can put the fault right; fail the call when not.
        fingerprints: [9ef19ccc0e7c]
        checks:
          - sep-2631/server/user-may-pick-another-file
        code:
          - mcp_files.server.asking:Questions.ask

      - id: sep.validation.no-protocol-error
        section: Elicitation results
        level: SHOULD
        role: server
        rule: An invalid file in a form is no reason for a JSON-RPC error.
        fingerprints: [55777c980c43]
        checks:
          - sep-2631/server/invalid-form-file-is-explained
        code:
          - mcp_files.server.asking:Questions.ask

      - id: sep.handling.delimit-derived-text
        section: File content reaching the model
        level: SHOULD
        role: server
        rule: Mark off, as untrusted, any text in a result that comes from a file.
        fingerprints: [231a94c607b4]
        unobservable: The text defines no delimiter to look for.
        unimplemented: It is up to each tool's author.

      - id: sep.handling.file-handling
        section: Server-side handling
        level: MUST
        role: server
        rule: Handle accepted formats as chapter V5 of OWASP ASVS 5.0 requires.
        fingerprints: [47b5c5b96df1]
        unobservable: It concerns how the server processes each format inside, against an outside standard.
        unimplemented: The library bounds sizes, checks signatures and makes names safe. Handling each format is
          up to the tool's author.

      - id: sep.handling.no-provenance
        section: Server-side handling
        level: MUST
        role: server
        rule: Do not presume that a person, and not the model, chose a value.
        fingerprints: [e1443c283284]
        unobservable: What a server presumes about a value's author changes no message.
        code:
          - mcp_files.server.arguments:file_at_hand

      - id: sep.handling.type-is-advisory
        section: Server-side handling
        level: MUST
        role: server
        rule: Validate the content before choosing how to process it by the URI's media type.
        fingerprints: [5b955cc9d011]
        unobservable: How a server chooses its processing is not on the wire.
        code:
          - mcp_files.protocol.media:judge
          - mcp_files.server.arguments:confirmed_file

      - id: sep.logging.server-redacts
        section: Logging and telemetry
        level: MUST
        role: server
        rule: '`data:` URIs are sensitive, and are cut out of logs, traces and error messages.'
        fingerprints: [48907bb937e9, d7e56646f96f]
        checks:
          - sep-2631/server/refusal-does-not-quote-the-data
        code:
          - mcp_files.redaction:protect_logs
          - mcp_files.server.checks:validate

      - id: sep.logging.client-redacts
        section: Logging and telemetry
        level: MUST
        role: client
        rule: '`data:` URIs are sensitive, and are cut out of logs, traces and error messages.'
        fingerprints: [48907bb937e9, d7e56646f96f]
        checks:
          - sep-2631/client/redacts-secrets
        code:
          - mcp_files.redaction:protect_logs
          - mcp_files.redaction:quotable
