"""Whether an output can be written, known before the work that makes it."""

import os
from collections.abc import Sequence
from pathlib import Path

from causalmeta.core.errors import InputError

OTHER_FORMATS = (
    *(".xlsx", ".xls", ".xlsm", ".ods", ".dta", ".sav", ".rds", ".sas7bdat", ".feather", ".pdf", ".png"),
    *(".zip", ".gz", ".bgz", ".bz2", ".xz", ".zst"),
)
"""Suffixes that CSV text would belie."""
PARTS_OF_FOLDERS = ("tabular_data", "col_metadata", "longitudinal_data", "about.json", "manifest.json", ".safetensors")
"""What commands read in a cohort, a model or a predictor."""


def check_table_name(path: Path) -> None:
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"Cannot write {path}: name a .csv, .tsv or .parquet file.")


def check_table(path: Path) -> None:
    check_table_name(path)
    check_file(path)


def check_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a {'folder' if path.is_dir() else 'device or pipe'}. Name a file to write.")
    _check_room(path, path.resolve().parent)


def check_folder(path: Path, marker: str | None = None) -> None:
    """With a `marker`, the folder must be new or empty, or hold that file of an earlier run."""
    if marker and path.is_dir() and not (path / marker).exists() and any(path.glob("[!.]*")):
        raise foreign_folder(path)
    _check_room(path, path.resolve())


def foreign_folder(path: Path) -> InputError:
    return InputError(f"{path} exists and was not written by this command. Choose another output, or remove it.")


def _check_room(output: Path, folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write {output}: {nearest} is a file, not a folder. Choose another output.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {output}: you may not write in {nearest}. Choose another output.")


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
