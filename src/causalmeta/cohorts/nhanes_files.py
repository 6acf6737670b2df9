"""CDC's SAS transport files: their names, and their numbers."""

from pathlib import Path

import polars as pl

from causalmeta.cohorts.sas_files import parse_transport
from causalmeta.core.errors import InputError
from causalmeta.io.tables import reading
from causalmeta.io.text_files import open_bytes

CYCLES = {"E": 2007, "F": 2009, "G": 2011, "H": 2013, "I": 2015, "J": 2017}
"""The first of each cycle's two years. CDC's `P_` files repeat cycle J's people, so no name here matches them."""
COMPONENTS = ("DEMO", "BPQ", "DIQ", "MCQ", "SMQ")


def years_of(cycle: str) -> str:
    return f"{CYCLES[cycle]}-{CYCLES[cycle] + 1}"


def cycle_files(folder: Path, cycle: str) -> list[Path]:
    """For each component, the file that exists, in any letter case and plain or gzipped, else where it belongs."""
    present = {path.name.lower(): path for path in sorted(folder.glob("*"))}
    names = [f"{component}_{cycle}.xpt" for component in COMPONENTS]
    return [present.get(name.lower()) or present.get(f"{name.lower()}.gz") or folder / name for name in names]


def read_xpt(path: Path) -> pl.DataFrame:
    with reading(path), open_bytes(path) as file:
        return parse_xpt(file.read(), str(path))


def parse_xpt(raw: bytes, name: str) -> pl.DataFrame:
    """The numeric columns as whole numbers, under upper-case names."""
    frame = parse_transport(raw, name)
    # Rounding also mends zeros.
    numbers = pl.from_pandas(frame.select_dtypes("number").round()).rename(str.upper).cast(pl.Int64, strict=False)
    if "SEQN" not in numbers or numbers["SEQN"].has_nulls() or numbers["SEQN"].is_duplicated().any():
        raise InputError(f"{name} does not have one row per SEQN, as NHANES files do. Download it again.")
    return numbers
