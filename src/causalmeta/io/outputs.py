"""Whether an output would replace an input or a file of another kind, known before the work that makes it."""

from collections.abc import Sequence
from fnmatch import filter as matching
from pathlib import Path

from causalmeta.core.errors import InputError
from causalmeta.core.names import column_key
from causalmeta.io.files import check_file

OTHER_FORMATS = (
    *(".xlsx", ".xls", ".xlsm", ".ods", ".dta", ".sav", ".rds", ".sas7bdat", ".feather", ".pdf", ".png"),
    *(".zip", ".gz", ".bgz", ".bz2", ".xz", ".zst"),
)
"""Suffixes that CSV text would belie."""
PARTS_OF_FOLDERS = ("tabular_data", "col_metadata", "longitudinal_data", "about.json", "manifest.json", ".safetensors")
"""What commands read in a cohort, a model or a predictor."""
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
"""The tables that commands write, told apart by their columns."""


def check_table_name(path: Path) -> None:
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"Cannot write {path}: name a .csv, .tsv or .parquet file.")


def check_apart(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """No output may take the place of an input, of a part of one, or of another output."""
    for number, output in enumerate(outputs):
        is_part = any(part in output.name.lower() for part in PARTS_OF_FOLDERS)
        places = [output, output.resolve().parent] if is_part else [output]
        if any(_same(place, given) for place in places for given in inputs):
            raise InputError(f"{output} would overwrite an input. Choose another output.")
        if any(_same(place, other) for place in places for other in (*outputs[:number], *outputs[number + 1 :])):
            raise InputError(f"{output} is named twice, so it would be overwritten. Give each output its own name.")


def _same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def check_replaceable(path: Path, signature: Sequence[str], what: str) -> None:
    """The table must be new or empty, or have a column for each pattern of `signature`."""
    check_table_name(path)
    check_file(path)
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


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"Cannot draw {path}: name a .png, .pdf or .svg file.")
    check_file(path)
    if path.exists() and path.stat().st_size and b"Matplotlib" not in path.read_bytes():
        raise InputError(f"{path} exists and is no such figure, so it would be lost. Choose another output.")
