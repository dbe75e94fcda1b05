# The fields are described in mcp_files_conformance/spec/ambiguities.py.
dialect: sep-2631
ambiguities:
  - label: S1
    title: A listed multipart type has no boundary
    section: 6. Upload Negotiation
    harm: breaks
    reporter: model
    question: >-
      The example lists `Content-Type: multipart/form-data`. Sent as listed, it leaves the receiver no way to
      split the body.
    choices:
      - name: client/a-listed-multipart-type
        question: "Does a listed `Content-Type: multipart/form-data` get a boundary?"
        readings:
          adds-boundary: It completes the listed header.
          as-listed: It sends the header without a boundary.
        ours: adds-boundary
    why: Only the client knows its boundary. Our server lists no such header.
    clashes:
      - client: client/a-listed-multipart-type/as-listed
        server: server/body-form/multipart
    settled: The merged draft forbids a form target to list it.
    fix: Drop the header from the example, and say that the client sets it for a multipart upload.
    requirements:
      - sep.upload.follow-descriptor

  - label: S2
    title: One URI with two contents in the examples
    section: 8. File Outputs
    harm: editorial
    reporter: model
    question: >-
      Sections 4 and 8 use one file URI with different names, sizes and digests. Either the examples have nothing
      to do with each other, or metadata may change.
    choices:
      - name: server/metadata-of-one-uri
        question: May a file URI's metadata change?
        readings:
          stable: A URI's name, type, size and digest stay the same.
          changing: They differ from one answer to the next.
          resolves-once: A second authorization is refused.
        ours: stable
    why: A URI stands for one sequence of bytes, so its size and digest cannot change.
    fix: Use two URIs in the examples.
    requirements:
      - sep.principles.immutable
      - sep.values.digest-of-whole-file

  - label: S3
    title: The digests in the examples are made up
    section: 4. File Input Values and File Outputs
    harm: editorial
    reporter: model
    question: >-
      Both are well formed, and neither is the hash of anything that the text shows. The first begins with 23
      bytes of the SHA-256 of `hello world`, and then departs from it.
    choices:
      - name: server/example-digests
        question: Can the examples' digests serve as test values?
        readings:
          placeholders: They only show the format.
          test-values: They are the digests of known bytes.
        ours: placeholders
        unprobed: It concerns the examples, and no peer's behaviour.
    why: No bytes are given that could produce them. Our digest vectors are real.
    fix: Use the digest of a short file that the text shows.
    requirements:
      - sep.values.digest-of-whole-file
    tests:
      - tests/protocol/test_vectors.py::test_vector

  - label: S4
    title: The prose never defines a descriptor
    section: 3. Existing and New Shapes
    harm: breaks
    reporter: model
    question: >-
      Its members are only in the schema that came with the pull request, where `transport`, `method` and `url`
      are all required. Someone who reads only the prose may give just a `url`.
    choices:
      - name: server/descriptor-members
        question: Does a descriptor spell out its transport and its method?
        readings:
          complete: A descriptor has transport, method and url.
          url-alone: It leaves out transport or method.
        ours: complete
      - name: client/a-descriptor-with-only-a-url
        question: Is a descriptor used that has neither `method` nor `transport`?
        readings:
          url-suffices: It fills in what is missing.
          all-required: It turns the descriptor down.
        ours: url-suffices
    why: We write all three, and need only the `url`.
    clashes:
      - client: client/a-descriptor-with-only-a-url/all-required
        server: server/descriptor-members/url-alone
    settled: The pull request's schema requires all three.
    fix: Put the types of the descriptor and of both methods in the text.
    requirements:
      - sep.upload.result-shape
      - sep.upload.follow-descriptor

  - label: S5
    title: Whether an authorization needs name, type and size
    section: 6. Upload Negotiation
    harm: breaks
    reporter: model
    question: >-
      The example has all three, and the prose calls none of them optional. A client with a stream may not know
      the size, and a server that signs a length cannot do without it.
    choices:
      - name: server/authorization-without-metadata
        question: Must an authorization give the file's name, type and size?
        readings:
          optional: An upload is authorized with no metadata.
          required: It is refused with -32602.
        ours: optional
    why: We follow the schema. Without a size, the operator's limit is the ceiling.
    clashes:
      - client: It leaves out the size of a stream.
        server: server/authorization-without-metadata/required
    settled: The pull request's schema makes them optional. Both drafts require type and size.
    fix: Say that they are optional, and give a server that needs one a reason code to ask with.
    requirements:
      - sep.upload.authorize-first

  - label: S6
    title: Where the capability goes without `initialize`
    section: 2. Capabilities
    harm: breaks
    reporter: model
    question: >-
      It is declared during initialization, yet the proposal means to suit the stateless protocol, which has none.
      There it could go under `files` in each request, or under `extensions`.
    choices:
      - name: server/where-the-capability-goes
        question: Where does the server look for the client's capability?
        readings:
          both: "`files` counts in initialize and in each request's _meta."
          initialize: It counts only in initialize.
          per-request: It counts only in a request's _meta.
          extensions: The capability counts only under `extensions`.
          nowhere: No declaration changes what the server lists or authorizes.
        ours: both
      - name: client/where-the-capability-goes
        question: Where does the client declare `files`?
        readings:
          per-request: In each request's `_meta`, under `files`.
          initialize: In `initialize`.
          extensions: Under `extensions`.
        ours: per-request
    why: >-
      `files` keeps its place among the client's capabilities, wherever the protocol version carries those.
    clashes:
      - client: client/where-the-capability-goes/per-request
        server: server/where-the-capability-goes/initialize
      - client: client/where-the-capability-goes/per-request
        server: server/where-the-capability-goes/extensions
      - client: client/where-the-capability-goes/initialize
        server: server/where-the-capability-goes/per-request
      - client: client/where-the-capability-goes/extensions
        server: server/where-the-capability-goes/both
    settled: Both drafts use `extensions`, in each request.
    fix: Say so for both protocol versions.
    requirements:
      - sep.capabilities.declare

  - label: S7
    title: Servers have no capability
    section: 2. Capabilities
    harm: breaks
    reporter: model
    question: >-
      A client can try the method and read -32601, infer support from `transferModes`, or look for a key that
      some server invented.
    choices:
      - name: server/how-the-server-advertises
        question: How does a client learn that the server authorizes uploads?
        readings:
          nothing: The server does not say; a client has to try.
          files-capability: It has a `files` capability, as a client does.
          extension-key: It names the methods in the settings of an extension.
        ours: nothing
      - name: client/a-server-that-shows-no-support
        question: Is `files/authorizeUpload` tried, for a large file, on a server that gives no sign of it?
        readings:
          tries: It asks, and would read -32601.
          wants-a-sign: It asks only a server that shows support.
        ours: tries
    why: Trying works with every server, so our client tries and our server invents nothing.
    clashes:
      - client: client/a-server-that-shows-no-support/wants-a-sign
        server: server/how-the-server-advertises/nothing
    settled: Both drafts have the server advertise.
    fix: Add a server capability.
    requirements:
      - sep.errors.method-not-found
      - sep.values.choose-mode

  - label: S8
    title: Clients that declared nothing
    section: 2. Capabilities
    harm: breaks
    reporter: model
    question: >-
      No rule ties `files/*` or `file` blocks to the declaration. Refusing the methods shuts out clients that
      forgot it; sending the blocks makes an older client reject the whole result.
    choices:
      - name: server/undeclared-authorization
        question: May a client that declared nothing use files/authorizeUpload?
        readings:
          served: A client that declared nothing may authorize an upload.
          refused: It gets an error.
        ours: served
    why: >-
      Calling a method shows well enough that the client knows it. `file` blocks go only to clients that declared
      `download`.
    clashes:
      - client: It calls `files/authorizeUpload` without declaring `files`.
        server: server/undeclared-authorization/refused
    settled: Both drafts tie targets to the declaration.
    fix: Require the declaration for new result shapes, and not for the methods.
    requirements:
      - sep.capabilities.declare
      - sep.outputs.shape

  - label: S9
    title: Whether every client has to send multipart
    section: 2. Capabilities
    harm: breaks
    reporter: model
    question: >-
      `https` is defined to include multipart forms, while an open question asks whether both kinds of body must
      be supported.
    choices:
      - name: server/body-form
        question: Does a client need multipart to upload here?
        readings:
          raw: The descriptor asks for the file as the whole body.
          multipart: It asks for a multipart form.
        ours: raw
      - name: client/a-multipart-descriptor
        question: Does a client that declares `https` send multipart?
        readings:
          both-forms: It sends multipart too.
          raw-only: It turns multipart down.
        ours: both-forms
    why: >-
      Our client sends either. Our server asks for a raw body unless set otherwise, since every client can send
      one.
    clashes:
      - client: client/a-multipart-descriptor/raw-only
        server: server/body-form/multipart
    settled: The merged draft does just that.
    fix: Require both of clients, and let servers choose.
    requirements:
      - sep.upload.follow-descriptor
      - sep.capabilities.declare

  - label: S10
    title: The details of a multipart body
    section: 6. Upload Negotiation
    harm: breaks
    reporter: model
    question: >-
      `fields` is an object, so it has no order. The place of the file's part, its `filename` and its type are
      not given, though object stores ignore whatever follows the file.
    choices:
      - name: server/part-without-filename
        question: Does the file's part in a multipart upload need a filename?
        readings:
          filename-optional: The file's part needs no filename.
          filename-required: It is refused without one.
        ours: filename-optional
      - name: client/the-place-of-the-file-part
        question: Where among the parts does the file go?
        readings:
          file-last: The fields come first, as object stores want.
          file-earlier: A field follows the file.
        ours: file-last
    why: We send the file last, with a name and a type, and accept it anywhere, with or without them.
    clashes:
      - client: client/the-place-of-the-file-part/file-earlier
        server: Its storage needs every field before the file.
      - client: It sends the file's part without a `filename`.
        server: server/part-without-filename/filename-required
    settled: The merged draft does all three.
    fix: Make `fields` a list, put the file last, and require a `filename`.
    requirements:
      - sep.upload.follow-descriptor

  - label: S11
    title: The rule to accept a file URI points the wrong way
    section: 4. File Input Values and File Outputs
    harm: confuses
    reporter: model
    question: >-
      A server must take its file URI wherever it would take a `data:` URI. To the letter, that covers fields
      that list only `inline`, and leaves out those that list only `upload`.
    choices:
      - name: server/file-uri-in-an-inline-field
        question: Does a field that lists only `inline` take a file URI?
        readings:
          accepted: "A file URI is taken wherever a data: URI is."
          refused: An inline-only field refuses it.
        ours: accepted
    why: We follow the letter, which costs nothing, and take it in upload-only fields too.
    fix: Say "in every field whose `transferModes` allows `upload`".
    requirements:
      - sep.values.accept-own-uri
      - sep.values.inline-only

  - label: S12
    title: "`transferModes` binds only clients"
    section: 5. Declaring File-Valued Inputs
    harm: confuses
    reporter: model
    question: >-
      A server may want to refuse a mode that it did not list, but SEP-2356 has it take any well-formed `data:`
      URI. An empty list and unknown modes are not defined.
    choices:
      - name: server/data-uri-in-an-upload-field
        question: "Does a field that lists only `upload` take a data: URI?"
        readings:
          accepted: "Any well-formed data: URI is taken."
          refused: An upload-only field refuses it.
        ours: refused
      - name: client/an-empty-list-of-modes
        question: "Is a file sent for a field with `transferModes: []`?"
        readings:
          no-mode: An empty list allows nothing.
          any-mode: An empty list is like none.
        ours: no-mode
    why: An author who lists only `upload` means to keep bytes out of messages. An empty list allows nothing.
    fix: Let servers refuse an unlisted mode, require one entry at least, and have clients skip unknown ones.
    requirements:
      - sep.values.listed-mode
      - sep.values.upload-only
      - sep.data.accept-both-encodings

  - label: S13
    title: A field without `transferModes`
    section: 4. File Input Values and File Outputs
    harm: breaks
    reporter: model
    question: >-
      Such a field looks exactly like one of a SEP-2356 server, which must refuse every scheme but `data:`. The
      proposal never says that it overrides that rule, and lets the client choose.
    choices:
      - name: server/field-without-transfer-modes
        question: What does a field without transferModes take?
        readings:
          both: "It takes data: URIs and file URIs."
          inline-only: "Only data: URIs."
          upload-only: Only file URIs.
        ours: both
      - name: client/a-field-without-modes
        question: How does a small file travel when `transferModes` is absent?
        readings:
          inline: A small file goes as a `data:` URI, which any server takes.
          upload: It asks for an upload.
        ours: upload
    why: >-
      Our server takes both. Our client asks for an upload, which keeps the file's name, and goes inline on -32601.
    clashes:
      - client: client/a-field-without-modes/inline
        server: server/field-without-transfer-modes/upload-only
      - client: client/a-field-without-modes/upload
        server: server/field-without-transfer-modes/inline-only
    fix: Have an absent list mean `inline` only.
    requirements:
      - sep.values.choose-mode
      - sep.data.reject-other-schemes

  - label: S14
    title: A field's limit cannot be known at authorization
    section: 6. Upload Negotiation
    harm: confuses
    reporter: model
    question: >-
      `maxSize` belongs to a field and is to be enforced when the upload is negotiated, but that request names
      no tool and no field.
    choices:
      - name: server/where-max-size-is-enforced
        question: Where is a file refused that is over one field's maxSize?
        readings:
          at-authorization: The authorization is refused, although it names no field.
          at-transfer: The upload is refused.
          at-call: The file is uploaded, and the call is refused.
        ours: at-call
    why: We apply the operator's limit at authorization, and the field's at the call.
    settled: Both drafts issue the target in answer to the call itself.
    fix: Let the authorization name the tool and the argument.
    requirements:
      - sep.inputs.max-size
      - sep.values.accept-own-uri

  - label: S15
    title: What `accept` is compared with, for a file URI
    section: 5. Declaring File-Valued Inputs
    harm: confuses
    reporter: model
    question: >-
      It is held against the media type in the URI, and a file URI has none. The declared type, the upload's header
      and the bytes are all candidates. Extension entries are only hints, which leaves a list of nothing else
      undefined.
    choices:
      - name: server/which-type-meets-accept
        question: Which type of an uploaded file is held against accept?
        readings:
          declared-type: The type given at authorization decides.
          content: The bytes are inspected.
        ours: content
      - name: client/an-extension-in-accept
        question: Is `sample.txt` sent for a field that accepts only `.pdf`?
        readings:
          hint-only: An extension in `accept` stops no file.
          matches-names: It holds the file's name to it.
        ours: matches-names
    why: >-
      The declared type has to match and the bytes have to bear it out. Both our sides read a known extension
      as its usual type, since an author who lists only `.pdf` hardly means everything.
    fix: Name the type given at authorization, and say that a list without media types accepts everything.
    requirements:
      - sep.inputs.extensions-are-hints
      - sep.validation.accept-comparison
      - sep.security.validate-upload

  - label: S16
    title: The edges of a `data:` URI
    section: 5. Declaring File-Valued Inputs
    harm: breaks
    reporter: model
    question: >-
      A `name=` parameter is "not carried", which may mean ignored or refused. Missing padding, white space and
      a missing media type are treated differently by RFC 2397 and by browsers.
    choices:
      - name: server/data-uri-edges
        question: "Are a name= parameter and unpadded base64 taken in a data: URI?"
        readings:
          takes-both: A name= parameter and unpadded base64 are both taken.
          takes-name: A name= parameter is taken, unpadded base64 is not.
          takes-unpadded: Unpadded base64 is taken, a name= parameter is not.
          takes-neither: Both are refused.
        ours: takes-name
      - name: client/a-name-in-a-data-uri
        question: Does the client put the file's name in a `data:` URI?
        readings:
          no-name: Its `data:` URIs carry no name.
          name-parameter: They have `name=`.
        ours: no-name
    why: >-
      Parameters are to be ignored, so `name=` is. Base64 is as strict as everywhere else, and a missing type
      is `text/plain`, as in the RFC.
    clashes:
      - client: client/a-name-in-a-data-uri/name-parameter
        server: server/data-uri-edges/takes-neither
      - client: client/a-name-in-a-data-uri/name-parameter
        server: server/data-uri-edges/takes-unpadded
    fix: Cite one algorithm for decoding, and say that unknown parameters are ignored.
    requirements:
      - sep.data.accept-both-encodings
      - sep.data.well-formed
      - sep.inputs.filename-field

  - label: S17
    title: Whether an output can be an input
    section: 4. File Input Values and File Outputs
    harm: confuses
    reporter: model
    question: >-
      An input's URI has to come from `files/authorizeUpload`, yet one goal is that outputs can be used again.
    choices:
      - name: server/output-as-input
        question: May a returned file be given to a tool?
        readings:
          accepted: A returned file's URI is taken as an input.
          refused: Only uploaded files are.
        ours: accepted
    why: Otherwise a client would download a file only to send it back.
    fix: Allow any file URI that the same server issued to the same principal.
    requirements:
      - sep.values.upload-is-file-uri
      - sep.values.accept-own-uri

  - label: S18
    title: Whether an uploaded file can be used twice
    section: 8. File Outputs
    harm: breaks
    reporter: model
    question: >-
      Section 4 says that a server must accept its URI. Section 8 leaves the lifetime to the server, and whether
      a URI resolves more than once.
    choices:
      - name: server/uri-reuse
        question: May one file URI be used in two calls?
        readings:
          reusable: An uploaded file's URI works in a second call.
          single-use: The first call uses it up.
        ours: reusable
    why: "A file URI is a value: its owner may use it until it expires."
    clashes:
      - client: It uploads once for several calls, or repeats a call that failed.
        server: server/uri-reuse/single-use
    fix: Return an expiry with the URI, and require it to work until then.
    requirements:
      - sep.values.accept-own-uri
      - sep.outputs.reject-expired
      - sep.outputs.revocable

  - label: S19
    title: How a client rejects a tool or a form
    section: 5. Declaring File-Valued Inputs
    harm: confuses
    reporter: model
    question: >-
      For a tool, it could hide it or fail the call. For a form, it could decline, cancel or fail the call around
      it.
    choices:
      - name: client/a-form-that-cannot-be-filled
        question: How is a form rejected whose file field has no mode that the client knows?
        readings:
          declines: It answers `decline`.
          cancels: It answers `cancel`.
          fails: It fails the whole call.
        ours: declines
    why: >-
      Our client sends no such call, and raises an error that names the field. The reference host declines such
      a form, so that the tool can go on without the file.
    fix: Say that a tool is left out of the model's list, and a form is declined.
    requirements:
      - sep.inputs.reject-unsupported-modes

  - label: S20
    title: File fields in forms, on the stateless protocol
    section: 5. Declaring File-Valued Inputs
    harm: breaks
    reporter: model
    question: >-
      The example shows a request from the server, which protocol 2026-07-28 no longer has. SDKs that validate
      a form against the base schema may also drop the marker without a word.
    choices:
      - name: server/marker-in-a-form
        question: Does x-mcp-file survive in an elicitation form?
        readings:
          keyword-kept: The form's URI field carries x-mcp-file.
          keyword-dropped: It arrives as a plain URI field.
        ours: keyword-kept
    why: We ask in the way that the request's protocol version does, and keep the marker.
    clashes:
      - client: It offers a file picker only for a marked field.
        server: server/marker-in-a-form/keyword-dropped
    settled: SEP-2356 shows that form. The drafts put file fields in forms off.
    fix: Show the `input_required` form, and add the keyword to the base schema's string field.
    requirements:
      - sep.inputs.elicitation-values
      - sep.inputs.marker-placement

  - label: S21
    title: Nothing marks an upload complete
    section: 6. Upload Negotiation
    harm: confuses
    reporter: model
    question: >-
      The storage's answer reaches only the client, and the statuses that mean success are not named. A call can
      arrive before its bytes.
    choices:
      - name: server/call-before-the-upload
        question: What does a call get whose file has not been uploaded yet?
        readings:
          invalid-params: The call gets -32602.
          tool-error: It gets a tool error.
          waits: The server waits for the bytes.
        ours: invalid-params
      - name: client/statuses-that-complete-an-upload
        question: Which statuses tell the client that its upload is complete?
        readings:
          any-2xx: 201, 202 and 204 all complete an upload.
          not-every-2xx: Some of them do not.
        ours: any-2xx
    why: >-
      Any 2xx is success. A call that is early gets -32602 with the upload's status, and may be made again.
    settled: The merged draft takes any 2xx, and has the server confirm the bytes.
    fix: Say both.
    requirements:
      - sep.upload.follow-descriptor
      - sep.values.validate-uri

  - label: S22
    title: Where a wrong digest is refused
    section: 6. Upload Negotiation
    harm: confuses
    reporter: model
    question: >-
      The upload must be rejected, but that could happen at the transfer or at the call. For a wrong size there
      is no rule at all.
    choices:
      - name: server/where-a-wrong-digest-is-refused
        question: Where are bytes refused that differ from the declared digest?
        readings:
          at-transfer: The upload itself is refused.
          at-call: The upload gets 2xx, and the call is refused.
        ours: at-transfer
    why: >-
      At the transfer, the client can still send the right bytes. A call in between is told of the mismatch too.
    fix: Require that the URI never resolves to bytes of another size or digest, and allow either place.
    requirements:
      - sep.upload.reject-digest-mismatch
      - sep.errors.digest-distinguished

  - label: S23
    title: An authoritative digest before there are any bytes
    section: 6. Upload Negotiation
    harm: unsafe
    reporter: model
    question: >-
      The server has seen nothing yet, so its digest can only echo the client's. If it differs and still prevails,
      the URI stands for some other file than the user chose.
    choices:
      - name: server/digest-before-the-bytes
        question: What digest does the server return before it has any bytes?
        readings:
          echo: The digest in the authorization is the client's own.
          omitted: The authorization has none.
        ours: echo
      - name: client/another-digest-in-the-authorization
        question: What if the authorization comes back with another file's digest?
        readings:
          stops: A digest that is not its file's ends the call.
          goes-on: It takes the digest for an echo.
        ours: stops
    why: Our server echoes. Our client sends nothing under a digest that is not its file's.
    fix: Say that it must equal the client's, and that a client stops if it does not.
    requirements:
      - sep.upload.digest-authoritative
      - sep.upload.send-digest

  - label: S24
    title: Digests in other algorithms
    section: 4. File Input Values and File Outputs
    harm: breaks
    reporter: model
    question: >-
      Only `sha-256` has to be supported, yet any digest that is present has to be verified. Letter case is not
      mentioned, and the encoding only in a comment.
    choices:
      - name: server/other-digest-algorithm
        question: What becomes of a digest in another algorithm than sha-256?
        readings:
          refused: An authorization with another algorithm is refused.
          verified: A sha-512 digest is checked.
          skipped: It is accepted and not checked.
        ours: refused
      - name: client/an-unknown-digest-algorithm
        question: What becomes of a download whose digest has an unknown algorithm?
        readings:
          refuses: What it cannot verify, it does not keep.
          skips: It keeps the file unverified.
        ours: refuses
    why: What cannot be verified is refused, on both sides.
    clashes:
      - client: client/an-unknown-digest-algorithm/refuses
        server: It describes its files with `sha-512`.
      - client: It declares a `sha-512` digest.
        server: server/other-digest-algorithm/refused
    settled: Both drafts allow only `sha-256`.
    fix: Allow only `sha-256`, or say that an unknown algorithm is skipped.
    requirements:
      - sep.values.server-sha-256
      - sep.values.client-sha-256
      - sep.outputs.verify

  - label: S25
    title: Which metadata a download is held to
    section: 8. File Outputs
    harm: unsafe
    reporter: model
    question: >-
      The tool's result and the authorization both describe the file. A client that checks only the second can
      be given other bytes than the tool announced. Content coding is not mentioned.
    choices:
      - name: client/two-digests-that-disagree
        question: Which digest is a download held to, the result's or the authorization's?
        readings:
          both: The bytes must match the result and the authorization.
          the-result: Only the tool's result counts.
          the-authorization: Only the authorization counts.
        ours: both
    why: The two have to agree, and the decoded bytes have to match.
    settled: Both drafts describe a file once, after decoding.
    fix: Require the two to agree, and say that they describe decoded bytes.
    requirements:
      - sep.outputs.verify
      - sep.principles.immutable

  - label: S26
    title: "`download` is optional everywhere"
    section: 4. File Input Values and File Outputs
    harm: confuses
    reporter: model
    question: >-
      Beside an upload it names bytes that do not exist yet. In the answer to `files/authorizeDownload`, its absence
      has no meaning.
    choices:
      - name: server/download-before-the-upload
        question: Does an upload's authorization come with a download descriptor?
        readings:
          on-request: An upload's authorization has no `download`.
          eager: It has one before the bytes exist.
        ours: eager
      - name: client/an-authorization-without-a-descriptor
        question: What follows a download authorization that has only `file`?
        readings:
          fails: The download fails.
          asks-again: It calls `files/authorizeDownload` once more.
        ours: fails
    why: >-
      Our eager descriptor starts to work when the upload is complete. Our client fails a download that it was
      given no way to make.
    settled: The pull request's schema requires it for `files/authorizeDownload`.
    fix: Require it for `files/authorizeDownload`, and say when an eager one becomes usable.
    requirements:
      - sep.upload.result-shape
      - sep.outputs.download-result

  - label: S27
    title: Whether a descriptor works more than once
    section: 6. Upload Negotiation
    harm: unsafe
    reporter: model
    question: >-
      If a second upload replaces the first, the URI has changed its bytes, perhaps after a tool has checked them.
      If any second request is refused, one lost response loses the upload.
    choices:
      - name: server/descriptor-reuse
        question: What does a descriptor do with a second upload?
        readings:
          single-use: A used descriptor refuses everything.
          same-bytes-again: It answers 2xx to the same bytes, and refuses others.
          reusable: It answers 2xx to other bytes too.
        ours: same-bytes-again
      - name: client/an-upload-that-fails-once
        question: Is a descriptor used again after a 503?
        readings:
          reusable: It returns to the same descriptor.
          single-use: It gives up, or asks for a new one.
        ours: reusable
    why: Only a complete, valid upload uses our descriptor up, and the same bytes are acknowledged again.
    clashes:
      - client: It sends the bytes again after a response was lost.
        server: server/descriptor-reuse/single-use
    fix: Require that other bytes are refused, and that a failed attempt may be repeated.
    requirements:
      - sep.principles.immutable
      - sep.security.descriptor-scoped

  - label: S28
    title: Credentials and redirects on a transfer
    section: Security Implications
    harm: unsafe
    reporter: model
    question: >-
      Descriptors are called bearer-style, which does not say whether the MCP token goes along. A client that
      attaches it hands it to whatever host the server names, or redirects to.
    choices:
      - name: server/credential-on-the-transfer
        question: Does an upload need the MCP credential?
        readings:
          descriptor-alone: The descriptor is all that an upload needs.
          mcp-token: It needs the MCP token too.
        ours: descriptor-alone
      - name: client/credentials-and-redirects
        question: Does a transfer carry the MCP token, and follow a redirect?
        readings:
          bare-and-direct: It sends no token and follows no redirect.
          follows-redirects: It sends no token, and follows a download's redirect.
          sends-the-token: It attaches its MCP credential.
        ours: bare-and-direct
    why: The descriptor is the whole authority. We attach no token and follow no redirect.
    clashes:
      - client: client/credentials-and-redirects/bare-and-direct
        server: server/credential-on-the-transfer/mcp-token
    settled: Both drafts have `credentials` on each target, and forbid redirects.
    fix: Forbid both.
    requirements:
      - sep.upload.follow-descriptor
      - sep.security.descriptor-scoped

  - label: S29
    title: Plain http
    section: Security Implications
    harm: breaks
    reporter: model
    question: >-
      The prohibition is only half in capitals, and covers only descriptors that are untrusted, a word that is
      not defined. Servers on loopback issue http descriptors.
    choices:
      - name: client/an-http-descriptor-on-loopback
        question: Is a plain http descriptor used, on loopback, when the server itself is on https?
        readings:
          never-http: It turns the descriptor down.
          loopback-is-safe: It uses plain http on loopback.
        ours: never-http
    why: Our client uses http only for a listed loopback host, and never if the MCP address is https.
    clashes:
      - client: client/an-http-descriptor-on-loopback/never-http
        server: Its storage is on loopback, without a certificate.
    settled: The merged draft does so.
    fix: Require https, but for loopback hosts that the operator allows.
    requirements:
      - sep.security.no-insecure-transport
      - sep.security.descriptor-protected

  - label: S30
    title: What `expiresAt` means
    section: Security Implications
    harm: confuses
    reporter: model
    question: >-
      Descriptors must be limited in time, but the prose never defines the member: whether it is required, and
      whether a transfer must start or end by then.
    choices:
      - name: server/meaning-of-expires-at
        question: Must an upload begin before expiresAt, or end before it?
        readings:
          start-deadline: An upload that began before expiresAt may end after it.
          finish-deadline: It is refused once expiresAt has passed.
          unstated: The descriptor has no expiresAt.
        ours: start-deadline
      - name: client/an-expired-descriptor
        question: Is a descriptor used whose `expiresAt` is long past?
        readings:
          heeds: It starts no transfer after `expiresAt`.
          left-to-the-server: It tries all the same.
        ours: heeds
    why: >-
      It is the latest start, as with presigned URLs. Otherwise a slow link could never finish a large file.
    settled: The pull request's schema makes it optional. The merged draft makes it the latest start.
    fix: Define it as the latest start.
    requirements:
      - sep.security.descriptor-expires

  - label: S31
    title: How a `FileValue` is recognised
    section: 8. File Outputs
    harm: breaks
    reporter: model
    question: >-
      In `structuredContent` it is any object with a `uri`, and the scheme `mcp-file` is only an example. A client
      can go by the scheme, by the shape or by the output schema.
    choices:
      - name: server/place-of-a-returned-file
        question: Where does a client find a returned file?
        readings:
          content-block: A returned file is a content block of type `file`.
          structured: It is only in structuredContent, where a client has to recognise it.
          both: It is in both places.
        ours: both
      - name: client/a-file-value-in-structured-content
        question: How is a `FileValue` in `structuredContent` told from any other object?
        readings:
          by-shape: Any object with a `uri` is a file.
          by-scheme: Only one whose scheme is `mcp-file`.
          not-by-looks: Neither is, unless something else says so.
        ours: by-scheme
    why: >-
      Many objects have a `uri` and are not files, so we go by the scheme. Our server adds a `file` block for
      each.
    clashes:
      - client: client/a-file-value-in-structured-content/not-by-looks
        server: server/place-of-a-returned-file/structured
    settled: Both drafts list returned files in one fixed place.
    fix: Require a `file` block for each file, or a marker in the output schema.
    requirements:
      - sep.outputs.shape
      - sep.values.distinct-namespaces

  - label: S32
    title: Resource contents with neither `text` nor `blob`
    section: 9. Resource Reads
    harm: breaks
    reporter: model
    question: >-
      Validators of the base protocol refuse them, and no rule keeps them from clients that declared nothing.
    choices:
      - name: server/file-backed-resource-undeclared
        question: What does a client without the capability get for a file-backed resource?
        readings:
          inline: A client that declared nothing gets text or a blob.
          file-backed: It gets contents with neither.
          refused: It gets an error.
        ours: inline
    why: Such a client gets the bytes as a blob, as far as the inline limit goes.
    clashes:
      - client: It validates results against the base protocol.
        server: server/file-backed-resource-undeclared/file-backed
    settled: The drafts leave resources as they are.
    fix: Allow them only for a client that declared `download`.
    requirements:
      - sep.resources.file-backed

  - label: S33
    title: A protocol error or a tool error
    section: 10. Error Handling
    harm: confuses
    reporter: model
    question: >-
      Section 10 wants -32602 for a file that breaks `accept` or `maxSize`, and SEP-2356 wants a tool error. The
      answer to a form cannot be given an error at all.
    choices:
      - name: server/error-channel
        question: Is an invalid file a JSON-RPC error or a tool error?
        readings:
          by-kind: "A bad file URI gets -32602, and a bad data: URI a tool error."
          invalid-params: Both get -32602.
          tool-error: Both get a tool error.
        ours: by-kind
    why: Each text is followed for its own kind of value.
    settled: Both drafts use tool errors.
    fix: Make it a tool error in both cases, so that the model can put it right.
    requirements:
      - sep.errors.invalid-params
      - sep.validation.tool-error
      - sep.values.validate-uri

  - label: S34
    title: The vocabulary of errors
    section: 10. Error Handling
    harm: confuses
    reporter: model
    question: There is one example of details, with no word on where they go, and no reason for expiry or quota.
    choices:
      - name: server/error-vocabulary
        question: Where does an error say which limit a file broke?
        readings:
          reason-code: "`data.reason` holds a code."
          error-code: "`data.error` holds a code."
          message-only: The error has no code beyond its number.
        ours: reason-code
    why: We put them in `data`, with a code in `reason` as the example has it.
    fix: Place the details in `error.data`, and list the reasons.
    requirements:
      - sep.errors.details
      - sep.errors.digest-distinguished

  - label: Q1
    title: One shape for a returned file, or two
    section: Open Questions
    harm: confuses
    reporter: text
    question: >-
      The proposal allows both a `file` block and a `FileValue` in `structuredContent`, and asks whether it should
      keep only one. Until then a client has to search both, and may meet a file twice.
    choices:
      - name: client/places-searched-for-files
        question: Where does a client look for returned files?
        readings:
          both: In content blocks and in `structuredContent`.
          blocks: Only in content blocks.
          structured: Only in `structuredContent`.
        ours: both
        unprobed: The probes of S31 show this, for both sides.
    why: We write a block for every file, and read both places, counting each URI once.
    settled: Each draft has a single place for returned files.
    fix: Make the block the one normative shape; structured content may repeat its URI.
    requirements:
      - sep.outputs.shape
    tests:
      - tests/protocol/test_sep2631.py::test_files_are_found_in_both_result_shapes_and_once_each

  - label: Q2
    title: A store of files that the client owns
    section: Open Questions
    harm: editorial
    reporter: text
    question: >-
      The proposal asks whether later work should define a store on the client's side, apart from resources. With
      one, a server would fetch files instead of receiving them.
    choices:
      - name: server/owner-of-the-store
        question: Whose store does a file URI name?
        readings:
          server-owned: Always the server's.
          client-owned: It may be the client's.
        ours: server-owned
        unprobed: No wire shape exists for it.
    why: It is out of scope here. Every file URI is the server's own, and no other is ever opened.
    fix: Leave it to a proposal of its own, since it reverses who connects to whom.
    requirements:
      - sep.calls.not-a-path
      - sep.data.no-dereference
    tests:
      - tests/protocol/test_tokens.py::test_every_changed_bit_and_every_truncation_is_refused
