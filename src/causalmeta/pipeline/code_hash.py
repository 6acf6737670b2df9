"""Snakemake does not notice edits to imported modules, so each rule carries a hash of the code that it runs."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from causalmeta.core.plugins import plugin_module
from causalmeta.io.files import checksum

PACKAGE = Path(__file__).parents[1]


@cache
def code_hash(script: Path, *modules: str) -> str:
    """Of the syntax trees of a script, of `modules` (such as "learners.hbm"), and of all they import from the package.

    Weights and vectors beside those modules count too. Nothing is imported. Comments, docstrings and layout
    do not count.
    """
    waiting, digests = [script, *(path for module in modules for path in _named(module))], {}
    while waiting:
        if (path := waiting.pop()) not in digests:
            digests[path], imports = _read(path)
            waiting += imports
    shipped = [digest for folder in {path.parent for path in digests if path != script} for digest in _shipped(folder)]
    return hashlib.sha256("".join(sorted([*digests.values(), *shipped])).encode()).hexdigest()[:16]


@cache
def _shipped(folder: Path) -> list[str]:
    """The checksums of what is not code, in a folder and in those of its subfolders that are no packages."""
    entries = [
        entry for entry in folder.glob("[!._]*") if entry.suffix != ".py" and not (entry / "__init__.py").exists()
    ]
    return [digest for entry in entries for digest in (_shipped(entry) if entry.is_dir() else [checksum(entry)])]


def _named(module: str) -> list[Path]:
    """A plugin is named without the subpackage that it lies in."""
    package, _, name = module.partition(".")
    return _files(module.split(".")) or _files(plugin_module(package, name).split("."))


def _files(parts: list[str]) -> list[Path]:
    stem = PACKAGE.joinpath(*parts)
    return [path for path in (stem.with_suffix(".py"), stem / "__init__.py") if parts and path.is_file()]


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, without the expressions, which are most of a tree."""
    yield node
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield from _statements(child)


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    tree = ast.parse(path.read_bytes())
    names: list[str] = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                line for line in node.body if not (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
            ]
    imports = [path for name in names if name.startswith("causalmeta.") for path in _files(name.split(".")[1:])]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imports
