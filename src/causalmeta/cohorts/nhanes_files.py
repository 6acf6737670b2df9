"""CDC's SAS transport files: their names, and their numbers."""

import io
import warnings
from pathlib import Path

import polars as pl

from causalmeta.data.errors import InputError
from causalmeta.data.tables import reading
from causalmeta.data.text_files import open_bytes

CYCLES = {"E": 2007, "F": 2009, "G": 2011, "H": 2013, "I": 2015, "J": 2017}
"""The first of each cycle's two years. CDC's `P_` files repeat cycle J's people, so no name here matches them."""
COMPONENTS = ("DEMO", "BPQ", "DIQ", "MCQ", "SMQ")
CARD_BYTES = 80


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
    import pandas as pd

    if raw.lstrip().startswith(b"<"):
        raise InputError(f"{name} is a web page, not an XPT file. Check the address, and download the file again.")
    damaged = InputError(f"{name} is damaged, cut short or not a SAS transport file. Download it again.")
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = pd.read_sas(io.BytesIO(raw), format="xport", encoding="latin-1", iterator=True)
            frame = reader.read()
    except Exception:  # pandas fails in half a dozen ways on a damaged header
        raise damaged from None
    # pandas drops a partial last record without a word. Only blanks may follow the last whole one.
    if len(raw) % CARD_BYTES or raw[reader.record_start + reader.nobs * reader.record_length :].strip():
        raise damaged
    # Rounding also mends zeros, which pandas reads as 5e-79.
    numbers = pl.from_pandas(frame.select_dtypes("number").round()).rename(str.upper).cast(pl.Int64, strict=False)
    if "SEQN" not in numbers or numbers["SEQN"].has_nulls() or numbers["SEQN"].is_duplicated().any():
        raise InputError(f"{name} does not have one row per SEQN, as NHANES files do. Download it again.")
    return numbers
