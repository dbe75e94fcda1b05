"""The vector files are well formed, and the porting page's program runs. tests/protocol runs the cases."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from mcp_files.cli import main
from mcp_files_conformance.spec import requirement
from mcp_files_conformance.spec.ambiguities import ambiguity
from tests.protocol.vectors import TOPICS, cases, document

ROOT = Path(__file__).parents[2]
PORTING = ROOT / "notes" / "porting.md"


@pytest.mark.parametrize("topic", TOPICS)
def test_a_file_fits_the_schema_and_explains_its_input(topic):
    Draft202012Validator(document("schema")).validate(document(topic))
    assert {name for case in cases(topic) for name in case.values[0]} == document(topic)["input"].keys()
    assert len({case.id for case in cases(topic)}) == len(cases(topic))


@pytest.mark.parametrize("topic", TOPICS)
def test_a_file_names_real_requirements_and_ambiguities(topic):
    for group in document(topic)["groups"]:
        assert all(requirement(id).id == id for id in group["requirements"])
        for case in group["cases"]:
            if "ambiguity" in case:
                assert ambiguity(case["ambiguity"])
                assert len(case["allowed"]) > 1


def test_the_porting_page_names_every_file_and_module():
    page = PORTING.read_text(encoding="utf-8")
    protocol = ROOT / "src" / "mcp_files" / "protocol"
    modules = [path.relative_to(protocol).as_posix() for path in protocol.rglob("*.py") if path.stem != "__init__"]
    assert set(re.findall(r"`([\w-]+)\.json`", page)) == {*TOPICS, "schema"}
    assert set(modules) <= set(re.findall(r"`([\w/]+\.py)`", page))


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_porting_pages_program_passes_and_can_fail(tmp_path):
    assert CliRunner().invoke(main, ["spec", "export", str(tmp_path / "mcp-files-spec")]).exit_code == 0
    [program] = re.findall(r"```js\n(.*?)```", PORTING.read_text(encoding="utf-8"), re.DOTALL)

    def run(source):
        (tmp_path / "paths.mjs").write_text(source, encoding="utf-8")
        return subprocess.run(["node", "paths.mjs"], cwd=tmp_path, capture_output=True, text=True, check=False)

    assert run(program).stdout == f"{len(cases('paths'))} passed, 0 failed\n"
    assert run(program.replace("url.href", "new URL(path, mcpAddress).href")).returncode == 1
