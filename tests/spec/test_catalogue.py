import re
from dataclasses import replace
from typing import get_args

import pytest

from mcp_files_conformance.model import MERGED, Check
from mcp_files_conformance.spec import requirement, requirements
from mcp_files_conformance.spec.catalogue import DIALECTS, Level, Role
from mcp_files_conformance.spec.code import locate
from mcp_files_conformance.spec.coverage import problems, state
from mcp_files_conformance.spec.fingerprints import pinned

CHECK = Check(
    id="a/check", title="", dialect=MERGED, role="server", requirements=("mrtr.ask-again",), defect="", run=None
)
RULE = replace(requirement("mrtr.ask-again"), checks=(CHECK.id,), code=("json:loads",), unimplemented=None)


def test_every_requirement_is_well_formed():
    assert len({found.id for found in requirements()}) == len(requirements())
    for found in requirements():
        assert re.fullmatch(r"[a-z]+(\.[a-z0-9-]+)+", found.id)
        assert DIALECTS[found.id.partition(".")[0]] == found.dialect
        assert found.level in get_args(Level)
        assert found.role in get_args(Role)
        assert found.section == {known.id: known.section for known in pinned(found.text)}[found.fingerprints[0]]


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("merged.path.resolve", "/file-uploads.md#resolving-path"),
        ("sep.outputs.verify", "/2631-file-objects-and-transfer.md#8-file-outputs"),
        ("sep.data.unknown-type", "-for-tools-and-elicitation.md#wire-encoding"),
        ("mrtr.state-expiry", "/mrtr.mdx#server-requirements-basic-workflow"),
    ],
)
def test_a_link_leads_to_the_section_at_the_pinned_commit(name, ending):
    assert re.search(r"/blob/[0-9a-f]{40}/", requirement(name).url)
    assert requirement(name).url.endswith(ending)


@pytest.mark.parametrize("name", ["merged.nothing", "nothing", ""])
def test_an_unknown_id_is_a_key_error(name):
    with pytest.raises(KeyError):
        requirement(name)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({}, "gap"),
        ({"checks": ("a",)}, "checked"),
        ({"level": "MAY"}, "optional"),
        ({"role": "gateway"}, "gateway, not yet checked"),
        ({"unobservable": "It is hidden."}, "not on the wire"),
    ],
)
def test_only_a_gap_or_a_checked_rule_needs_a_check(edit, expected):
    edited = replace(RULE, **{"checks": ()} | edit)
    assert (state(edited), edited.needs_check) == (expected, expected in ("gap", "checked"))


def test_a_rule_tied_to_its_check_and_code_has_no_problem():
    assert list(problems([RULE], [CHECK])) == []


@pytest.mark.parametrize(
    ("edit", "checks", "words"),
    [
        ({"checks": ()}, [], "no check covers this server SHOULD"),
        ({"checks": ()}, [CHECK], "disagree on a/check"),
        ({}, [], "disagree on a/check"),
        ({}, [CHECK, replace(CHECK, id="b", requirements=("mrtr.typo",))], "mrtr.typo: no such requirement, but b"),
        ({"unobservable": "It is hidden."}, [CHECK], "yet it has a check"),
        ({"code": ("json:lods",)}, [CHECK], "no such code: json:lods"),
        ({"code": ()}, [CHECK], "either `code` or `unimplemented`"),
        ({"unimplemented": "Not ours."}, [CHECK], "either `code` or `unimplemented`"),
        ({"fingerprints": ("abc",)}, [CHECK], "no statement with the fingerprint abc"),
    ],
)
def test_each_gap_and_dangling_name_is_a_problem(edit, checks, words):
    (problem,) = problems([replace(RULE, **edit)], checks)
    assert words in problem


def test_a_normative_statement_that_no_requirement_cites_is_a_problem():
    dropped = requirement("merged.transfer.content-length")
    rest = [found for found in requirements(MERGED) if found != dropped]
    assert [problem for problem in problems(rest, []) if "no requirement covers" in problem] == [
        f"{MERGED}: no requirement covers the statement {dropped.fingerprints[0]} under Transfer"
    ]


def test_code_is_found_without_being_run(tmp_path, monkeypatch):
    (tmp_path / "depot").mkdir()
    (tmp_path / "depot/__init__.py").write_text("raise SystemExit\nOPEN: bool = True\n")
    (tmp_path / "depot/van.py").write_text("WHEELS = 4\nclass Van:\n    async def drive(self): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert locate("depot:OPEN") == (tmp_path / "depot/__init__.py", 2)
    assert locate("depot.van:WHEELS") == (tmp_path / "depot/van.py", 1)
    assert locate("depot.van:Van.drive") == (tmp_path / "depot/van.py", 3)
    for dangling in ["depot.van:drive", "depot.van", "depot.bus:Van", "no_such_package:Van", ""]:
        assert locate(dangling) is None
