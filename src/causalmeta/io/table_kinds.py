"""Tables that commands write, told apart by their columns, so that none replaces a file of another kind."""

from collections.abc import Sequence
from fnmatch import filter as matching
from pathlib import Path
from typing import Literal

from causalmeta.core.errors import InputError
from causalmeta.core.names import column_key
from causalmeta.io.outputs import check_table

Kind = Literal["embeddings", "risks", "evidence", "variants", "directions", "edges", "sampled graphs", "effects"]
SIGNATURES: dict[str, tuple[str, ...]] = {
    "embeddings": ("task", "z_*"),
    "risks": ("risk", "risk_low", "risk_high"),
    "evidence": ("instruments|sets_accepted", "outcome|task"),
    "variants": ("beta_exposure", "beta_outcome", "dropped"),
    "directions": ("p_forward", "verdict"),
    "edges": ("cause", "effect", "p_adjacent"),
    "sampled graphs": ("sample", "cause", "effect"),
    "effects": ("treatment", "value", "outcome", "assumption"),
}


def check_table_of(kind: Kind, path: Path) -> None:
    check_replaceable(path, SIGNATURES[kind], kind)


def check_replaceable(path: Path, signature: Sequence[str], what: str) -> None:
    """The file must be new or empty, or have a column for each pattern of `signature`."""
    check_table(path)
    if not path.exists() or not path.stat().st_size:
        return
    held = _columns(path)
    if not all(any(matching(held, column_key(name)) for name in names.split("|")) for names in signature):
        raise InputError(
            f"{path} exists and holds no {what}, so it would be lost. Choose another output, or remove it."
        )


def _columns(path: Path) -> list[str]:
    from causalmeta.io.large_tables import scan_table
    from causalmeta.io.tables import reading

    try:
        with reading(path):
            return list(map(column_key, scan_table(path).collect_schema()))
    except InputError:
        return []
