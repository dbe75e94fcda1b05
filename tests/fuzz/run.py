"""Fuzz one parser with atheris: `python -m tests.fuzz.run PARSER SECONDS`. Add what it finds to test_findings.py."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mcp_files", "python_multipart", "pathvalidate", "urllib"]):
    from tests.fuzz import parsers
from tests.fuzz.seeds import SEEDS

name, seconds = sys.argv[1:]
corpus = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
for number, seed in enumerate(SEEDS[name]):
    (corpus / str(number)).write_bytes(seed)
options = [f"-max_total_time={seconds}", "-max_len=1024", "-timeout=5", f"-artifact_prefix={corpus}/"]
atheris.Setup([sys.argv[0], str(corpus), *options], getattr(parsers, name))
atheris.Fuzz()
