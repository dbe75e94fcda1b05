name: MCP file transfer conformance
description: Checks an MCP server or client against the file transfer drafts and SEP-2631.

inputs:
  mode:
    description: What to check, `server` or `client`.
    default: server
  url:
    description: The MCP address of a server that is running, or starting.
  command:
    description: >-
      In place of a URL: the command of a server on stdio, or of a client's adapter. It is split into words as a shell
      would split it, but no shell runs it.
  dialect:
    description: The dialects to check, one a line. By default, all that are detected.
  tool:
    description: The tools that may be called, many times and with made-up files, one a line.
  arg:
    description: Values for the tools' other arguments, one NAME=VALUE a line.
  headers:
    description: "Headers for MCP requests, one `Name: value` a line. They appear in no output."
  other-headers:
    description: The credential of a second principal, in the same form.
  host:
    description: "`claude` also checks what that host needs."
  ca-file:
    description: A certificate authority to trust, as a PEM file.
  allow:
    description: Private hosts, addresses or networks that targets may name, one a line.
  wait:
    description: The seconds to wait for the server to start.
  lifetime:
    description: The seconds after which states and targets have expired. With it, the rules on expiry are checked.
  only:
    description: Run only the checks that match these patterns, one a line.
  expected-failures:
    description: A baseline of checks that are known not to pass.
  strict:
    description: "`true` also fails on a warning, and on what could not be tested."
    default: "false"
  reports:
    description: The folder that gets checks.json, junit.xml and report.html.
    default: mcp-files-reports

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # The suite that is installed is the one at the action's own ref, apart from the job's Python.
    - name: Install the suite
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/mcp-files"
        "$RUNNER_TEMP/mcp-files/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH/.."

    # The inputs travel as data, and are never part of a script's text.
    - name: Run the suite
      shell: bash
      env:
        MCP_FILES_ACTION_INPUTS: ${{ toJSON(inputs) }}
      run: |
        "$RUNNER_TEMP/mcp-files/bin/python" "$GITHUB_ACTION_PATH/action.py"
