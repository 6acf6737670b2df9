"""CDC's SAS transport files: their names, and their numbers."""

from pathlib import Path

import polars as pl

from causalmeta.cohorts.survey_files import fetch, find_file, parse_transport
from causalmeta.core.errors import InputError
from causalmeta.core.paths import PathLike
from causalmeta.io.tables import reading
from causalmeta.io.text_files import open_bytes

CYCLES = {"E": 2007, "F": 2009, "G": 2011, "H": 2013, "I": 2015, "J": 2017}
"""The first of each cycle's two years. CDC's `P_` files repeat cycle J's people, so no name here matches them."""
COMPONENTS = ("DEMO", "BPQ", "DIQ", "MCQ", "SMQ")


def years_of(cycle: str) -> str:
    return f"{CYCLES[cycle]}-{CYCLES[cycle] + 1}"


def cycle_files(folder: Path, cycle: str) -> list[Path]:
    return [find_file(folder, f"{component}_{cycle}", (".xpt", ".xpt.gz")) for component in COMPONENTS]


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


def download(path: PathLike, url_pattern: str, timeout: float = 60) -> None:
    """Save the file that `path` names, such as MCQ_J.xpt."""
    name = Path(path).stem.upper()
    year = CYCLES.get(name.rpartition("_")[2])
    if year is None:
        raise InputError(f"{path} is not named after a file of cycles E to J, such as MCQ_J.xpt.")
    fetch(url_pattern.replace("{year}", str(year)).replace("{name}", name), path, parse_xpt, timeout)
