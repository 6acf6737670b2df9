"""The one reader of tables, and the one writer. `large_tables` streams what is too large to hold."""

import logging
import lzma
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from causalmeta.core.errors import InputError
from causalmeta.core.names import repeated
from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.cells import as_text
from causalmeta.io.columns import Table
from causalmeta.io.files import atomic_file
from causalmeta.io.outputs import check_table_name
from causalmeta.io.text_files import HEAD_BYTES, decode, find_header, lines_of, read_bytes, read_cells
from causalmeta.io.workbooks import WORKBOOKS, read_sheet

log = logging.getLogger(__name__)

TableLike = Any
"""A path, or a pandas or polars frame."""

MAX_TEXT_BYTES = 2**30
FORMULA_START = r"'*\s*[=+\-@]"
TOTALS = r"(?i)^(grand )?(totals?|sum):?$"


@contextmanager
def reading(name: PathLike) -> Iterator[None]:
    """Word a failed read, also that of a lazy scan when it is collected, without quoting the file's cells."""
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    except pl.exceptions.PolarsError as error:
        ragged = "more fields" in str(error)
        cause = "a row has more cells than the header" if ragged else "it is damaged, cut short or of another format"
        raise InputError(f"{name} is not a readable table: {cause}. Export it again.") from None


def read_table(
    source: TableLike, expect: Sequence[str] = (), *, sheet: str | None = None, short_rows: bool = False
) -> Table:
    """Read CSV, TSV (plain or gzipped), Parquet, a workbook's sheet or a frame.

    `expect` lists column names, in any spelling that may occur, by which the header is told from titles above it.
    `short_rows` is for tables typed by hand, whose rows may leave out their last, empty cells.
    """
    if not isinstance(source, str | Path):
        frame = source.lazy().collect() if isinstance(source, pl.DataFrame | pl.LazyFrame) else _from_pandas(source)
        return _tidy(frame, frame.columns, "the table", first_row=1)
    path, name = as_path(source), str(source)
    with reading(path):
        if path.suffix.lower() == ".parquet":
            frame = pl.read_parquet(path, glob=False)
            return _tidy(frame, frame.columns, name, first_row=1)
        if path.suffix.lower() in WORKBOOKS:
            cells, line = read_sheet(path, expect, sheet)
            columns = [cell or "" for cell in cells.row(line)] if len(cells) else []
            return _without_footer(_tidy(cells[line + 1 :], columns, name, first_row=line + 2))
        if path.stat().st_size > MAX_TEXT_BYTES or len(raw := read_bytes(path, MAX_TEXT_BYTES)) > MAX_TEXT_BYTES:
            raise InputError(f"{path} is larger than {MAX_TEXT_BYTES // 2**30} GiB of text. Save it as Parquet.")
    return _read_delimited(decode(raw, name), expect, name, short_rows)


def _read_delimited(text: str, expect: Sequence[str], name: str, short_rows: bool) -> Table:
    header = find_header(lines_of(text[:HEAD_BYTES]), expect)
    needed, first_row = max(column_names(header.columns, name)) + 1, header.line + 2
    cells, widths = read_cells(lines_of(text), header, name)
    table = _without_footer(_tidy(cells, header.columns, name, first_row))
    short = table.rows[widths[table.rows - first_row] < needed]
    if len(short) and not short_rows:
        raise InputError(
            f"{name}, row {short[0]}: only {widths[short[0] - first_row]} of {needed} cells. If the file was cut "
            "short, export it again. Otherwise give every row all its cells, even empty ones, and remove notes."
        )
    frame = table.frame.with_columns(_unquoted(pl.col(pl.String)))
    frame.columns = pl.select(_unquoted(pl.lit(pl.Series(frame.columns)))).to_series().to_list()
    return Table(frame, name, table.rows, header.separator)


def _unquoted(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({FORMULA_START})", "${1}")


def _from_pandas(frame: Any) -> pl.DataFrame:
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise InputError(f"Expected a path, or a pandas or polars frame, not a {type(frame).__name__}.")
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
    frame = frame.set_axis([str(column) for column in frame.columns], axis="columns")
    column_names(frame.columns, "the table")
    # Arrow refuses mixed columns, and would turn numbered categories into numbers.
    for name in frame:
        if frame[name].dtype == "category":
            frame[name] = frame[name].cat.rename_categories(lambda c: f"{c:.15g}" if isinstance(c, float) else str(c))
        elif frame[name].dtype == "object":
            frame[name] = frame[name].astype("string")
    return pl.from_pandas(frame)


def column_names(header: Sequence[str], name: str) -> dict[int, str]:
    """The named columns by position. Unnamed ones are a saved index or a trailing separator."""
    names = {place: column.strip() for place, column in enumerate(header) if column.strip()}
    if twice := repeated(names.values()):
        raise InputError(f"{name}: column '{twice[0]}' appears twice. Rename or remove one.")
    if not names:
        raise InputError(f"{name} is empty. Its first row should name the columns.")
    return names


def _tidy(frame: pl.DataFrame, header: Sequence[str], name: str, first_row: int) -> Table:
    """Trimmed, and without empty rows and unnamed columns."""
    frame = pl.DataFrame([frame.to_series(i).alias(column) for i, column in column_names(header, name).items()])
    frame = frame.with_columns(as_text(pl.col(pl.String), pl.String()))
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return Table(frame.filter(filled), name, np.flatnonzero(filled.to_numpy()) + first_row)


def _without_footer(table: Table) -> Table:
    """Leaves out notes, which are lone first cells below an empty row at the end, and refuses a row of totals."""
    if len(table.columns) < 2 or len(table) < 2:
        return table
    full = np.flatnonzero(table.frame[:, 1:].select(pl.any_horizontal(pl.all().is_not_null())).to_series())
    gaps = np.flatnonzero(np.diff(table.rows) > 1)
    if len(full) and len(gaps := gaps[gaps >= full[-1]]):
        end = int(gaps[0]) + 1
        log.warning("%s: the notes from row %d on are left out.", table.name, table.rows[end])
        table = Table(table.frame[:end], table.name, table.rows[:end])
    first = table.frame.to_series()
    if first[-1:].str.contains(TOTALS).any() and (first == first[-1]).sum() == 1:
        raise InputError(f"{table.name}, row {table.rows[-1]}: a row of totals is not data. Remove it.")
    return table


def write_table(frame: pl.DataFrame, path: PathLike) -> None:
    """Write Parquet, TSV or CSV, by the suffix.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` takes off again.
    """
    check_table_name(Path(path))
    with atomic_file(path) as staged:
        if staged.suffix.lower() == ".parquet":
            frame.write_parquet(staged)
            return
        formula = f"^({FORMULA_START})"
        text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
        safe = pl.when(text.str.contains(r"^[+-]?[\d.]+$")).then(text).otherwise(text.str.replace(formula, "'${1}"))
        frame = frame.with_columns(safe.name.keep())
        frame.columns = pl.Series(frame.columns).str.replace(formula, "'${1}").to_list()
        frame.write_csv(staged, separator="\t" if staged.suffix.lower() == ".tsv" else ",")
