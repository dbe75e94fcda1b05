"""Finds every check and probe: importing a module under `server` or `client` registers those in it."""

import pkgutil
from collections.abc import Collection
from fnmatch import fnmatchcase
from importlib import import_module

from .model import REGISTERED, Case, Probe, Role


def all_cases(role: Role | None = None) -> list[Case]:
    """Every check and probe, or those of one role, module by module in the order written."""
    roles = [role] if role else ["server", "client"]
    for name in roles:
        package = import_module(f"{__package__}.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    cases = [case for case in REGISTERED.values() if case.role in roles]
    return sorted(cases, key=lambda case: (roles.index(case.role), case.run.__module__))


def is_selected(case: Case, patterns: Collection[str]) -> bool:
    """Whether `--only` picks the case: by a glob over part of its id, or by its label or a requirement's id."""
    names = (case.label,) if isinstance(case, Probe) else case.requirements
    return not patterns or any(pattern in names or fnmatchcase(case.id, f"*{pattern}*") for pattern in patterns)
