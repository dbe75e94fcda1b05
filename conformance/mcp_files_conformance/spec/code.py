"""Finds the reference's code by name. It reads the source, since the suite may not import what it judges."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def locate(name: str) -> tuple[Path, int] | None:
    """The file and line that define `module:qualname`, or None."""
    module, _, qualname = name.partition(":")
    file = _source_file(module)
    if file is None:
        return None
    node: ast.AST = _syntax(file)
    line = 1
    for part in qualname.split("."):
        found = _definitions(node).get(part)
        if found is None:
            return None
        node, line = found, found.lineno
    return file, line


def _source_file(module: str) -> Path | None:
    package, *inner = module.split(".")
    spec = find_spec(package) if package else None  # finding a top-level package does not run it
    if spec is None or spec.origin is None:
        return None
    base = Path(spec.origin).parent.joinpath(*inner)
    return next((file for file in (base / "__init__.py", base.with_suffix(".py")) if file.is_file()), None)


@cache
def _syntax(file: Path) -> ast.Module:
    return ast.parse(file.read_bytes())


def _definitions(scope: ast.AST) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for node in ast.iter_child_nodes(scope):
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                found[name] = node
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                found[name] = node
    return found
