"""The cells of an Excel workbook."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import polars as pl

from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import position
from causalmeta.io.text_files import HEADER_WITHIN_LINES, header_score

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import fastexcel

    try:
        yield fastexcel.read_excel(path.read_bytes())
    except fastexcel.FastExcelError:
        raise InputError(f"{path} is not a readable workbook. Save it again as .xlsx or CSV.") from None


def sheet_names(path: Path) -> list[str]:
    with _opened(path) as book:
        return book.sheet_names


def read_sheet(path: Path, expect: Sequence[str], sheet: str | None) -> tuple[pl.DataFrame, int]:
    """Every cell as text, and the header's place, of the named sheet or else the one that best fits `expect`."""

    def cells(name: str, kind: Literal["string", "float"], rows: int | None = None) -> pl.DataFrame:
        return book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes=kind).to_polars()

    def rank(row: Sequence[object]) -> tuple[int, int]:
        found, width = header_score(row, expect)
        return found, width if found else min(width, 2)

    with _opened(path) as book:
        names = book.sheet_names
        names = names if sheet is None else [names[position(sheet, names, f"sheet of {path}")]]
        tops = {name: cells(name, "string", HEADER_WITHIN_LINES).rows() or [()] for name in names}
        places = [(name, line) for name in names for line in range(len(tops[name]))]
        name, line = max(places, key=lambda place: rank(tops[place[0]][place[1]]))
        texts, numbers = cells(name, "string"), cells(name, "float")
    # A draft beside its correction, or a sheet for each expert: to take the first would be a guess.
    header = tops[name][line]
    if len(alike := [other for other in names if header in tops[other]]) > 1 and any(header):
        raise InputError(f"{path}: the sheets {listing(alike)} have the same columns. Keep one, or join them.")
    # As text, fastexcel rounds numbers to nine decimals, which would make a small p-value zero.
    return pl.DataFrame(
        exact.cast(pl.String).zip_with((text.cast(pl.Float64, strict=False) != exact).fill_null(False), text)
        for text, exact in zip(texts, numbers, strict=True)
    ), line
