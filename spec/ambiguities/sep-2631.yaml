dialect: sep-2631
ambiguities:
  - label: S3
    section: 4. File Input Values and File Outputs
    harm: editorial
    reporter: model
    title: The digests in the examples are made up
    question: Both example digests are well formed, yet neither is the hash of any content that the text shows.
    readings:
      server/placeholders: They only show the format.
      server/test-values: They can be used to test an implementation.
    ours: [server/placeholders]
    why: No bytes are given that could produce them.
    fix: Use the digest of a short file that the text shows, such as the three bytes `abc`.
    requirements: [sep.values.digest-of-whole-file]
    unprobed: It concerns the examples, and no peer's behaviour.
