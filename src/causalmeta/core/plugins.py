"""Learners, embedding methods and cohort sources: any module that defines a class `Settings` is one."""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from causalmeta.core.errors import InputError, listing, unknown
from causalmeta.core.names import fold

PACKAGE = Path(__file__).parents[1]


def plugin_names(package: str) -> list[str]:
    """Of a package such as "learners", with its subpackages. Nothing is imported."""
    return sorted(path.stem for path in (PACKAGE / package).rglob("*.py") if _defines_settings(path))


def plugin_module(package: str, name: str, kind: str = "name") -> str:
    """Its dotted name below the top package, such as "learners.paper.hbm"."""
    found = [path for path in (PACKAGE / package).rglob("*.py") if path.stem == fold(name) and _defines_settings(path)]
    if not found:
        raise unknown(kind, name, plugin_names(package))
    if len(found) > 1:
        raise InputError(f"{listing(sorted(found))} both define the {kind} '{name}'. Rename one.")
    return ".".join(found[0].relative_to(PACKAGE).with_suffix("").parts)


def load_plugin(package: str, name: str, kind: str) -> Any:
    return import_module(f"causalmeta.{plugin_module(package, name, kind)}")


@cache
def _defines_settings(path: Path) -> bool:
    return any(isinstance(node, ast.ClassDef) and node.name == "Settings" for node in ast.parse(path.read_bytes()).body)
