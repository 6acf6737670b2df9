"""The one reader of tables, and the one writer.

`read_table` takes whatever fits in memory and gives typed columns with errors that name the row. `scan_table` finds
the header in the same way, and leaves a large file to be read lazily.
"""

import codecs
import logging
import lzma
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from xopen import xopen

from causalmeta.data.cells import BLANKS, EITHER_WAY, FLAGS, as_text, decimal_marks, parse_numbers, text_of
from causalmeta.data.errors import InputError, listing
from causalmeta.data.files import PathLike, atomic_file
from causalmeta.data.names import column_key, fold, repeated
from causalmeta.data.text_files import HEADER_WITHIN_LINES, decode, find_header, lines_of, read_cells
from causalmeta.data.workbooks import read_sheet

log = logging.getLogger(__name__)

TableLike = Any
"""A path, or a pandas or polars frame."""

COMPRESSED = (".gz", ".bgz")
MAX_TEXT_BYTES = 2**30
HEAD_BYTES = 4 * 2**20
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
FORMULA_START = r"'*\s*[=+\-@]"
TOTALS = r"(?i)^(grand )?(totals?|sum):?$"


@dataclass(frozen=True)
class Table:
    """A user's table. Columns are found whatever their letter case."""

    frame: pl.DataFrame
    name: str
    rows: np.ndarray
    """Each row's number as the user's spreadsheet shows it."""
    separator: str = ""
    """That of a text file."""

    def __len__(self) -> int:
        return self.frame.height

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {key(column): column for key in (column_key, fold) for column in self.columns}

    @cached_property
    def _decimal_mark(self) -> str | None:
        """Where no cell tells, semicolons hint at a decimal comma."""
        marks = decimal_marks(self.frame) or ({","} if self.separator == ";" else set())
        return marks.pop() if len(marks) == 1 else None

    def find(self, *spellings: str) -> str | None:
        """The table's own spelling of a column, or None."""
        keys = (key(name) for name in spellings for key in (fold, column_key))
        return next((self._spellings[key] for key in keys if key in self._spellings), None)

    def column(self, *spellings: str) -> pl.Series:
        found = spellings[0] if spellings[0] in self.frame else self.find(*spellings)
        if found is None:
            raise InputError(f"{self.name}: column '{spellings[0]}' is missing. It has {listing(self.columns, 12)}.")
        if self.frame[found].dtype.is_nested() or self.frame[found].dtype in (pl.Object, pl.Duration):
            raise InputError(f"{self.name}: column '{found}' holds neither numbers nor text. Convert it.")
        return self.frame[found]

    def refuse(self, wrong: Any, column: str, problem: str, values: pl.Series | None = None) -> None:
        """Raise if any row is `wrong`. Pass `values` to quote the first; never pass identifiers."""
        places = np.flatnonzero(pl.Series(wrong).fill_null(False).to_numpy())
        if len(places):
            quoted = f" ('{str(values[int(places[0])])[:40]}')" if values is not None else ""
            rows = f"row{'s' * (len(places) > 1)} {listing(self.rows[places], 3)}"
            raise InputError(f"{self.name}, column '{column}', {rows}{quoted}: {problem}")

    def text(self, *spellings: str) -> pl.Series:
        """Null where the cell is empty."""
        return text_of(self.column(*spellings))

    def values(self, *spellings: str) -> pl.Series:
        """Lower-case text, null also where the cell spells a blank, as NA does."""
        values = self.text(*spellings).str.to_lowercase()
        return values.set(values.is_in(BLANKS).fill_null(False), None)

    def numbers(self, *spellings: str) -> np.ndarray:
        """Finite floats, NaN where blank."""
        raw = self.column(*spellings)
        if not (raw.dtype.is_numeric() or raw.dtype == pl.Boolean):
            text = self.values(*spellings)
            numbers = parse_numbers(text, self._decimal_mark if text.str.contains(EITHER_WAY).any() else None)
            remedy = "not a number, or an ambiguous one. Write numbers as 1234.5, and leave unknown ones blank."
            self.refuse(numbers.is_null() & text.is_not_null(), raw.name, remedy, raw)
            raw = numbers.alias(raw.name)
        numbers = raw.cast(pl.Float64)
        self.refuse(numbers.is_infinite(), raw.name, "infinite. Give a finite number, or leave it blank.")
        return numbers.to_numpy(writable=True)

    def flags(self, *spellings: str) -> np.ndarray:
        """0 or 1, from numbers, yes/no or true/false; NaN where blank."""
        raw = self.column(*spellings)
        if raw.dtype.is_numeric():
            flags = raw.cast(pl.Float64).fill_nan(None)
            given = flags.is_not_null()
        else:
            text = self.values(*spellings)
            flags, given = parse_numbers(text.replace(FLAGS)), text.is_not_null()
        wrong = given & ~flags.is_in([0.0, 1.0]).fill_null(False)
        self.refuse(wrong, raw.name, "not binary. Use 0 or 1 (or no or yes), or leave it blank.", raw)
        return flags.to_numpy(writable=True)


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
    path, name = Path(source), str(source)
    with reading(path):
        if path.suffix.lower() == ".parquet":
            frame = pl.read_parquet(path, glob=False)
            return _tidy(frame, frame.columns, name, first_row=1)
        if path.suffix.lower() == ".xlsx":
            cells, line = read_sheet(path, expect, sheet)
            columns = [cell or "" for cell in cells.row(line)] if len(cells) else []
            return _without_footer(_tidy(cells[line + 1 :], columns, name, first_row=line + 2))
        if path.stat().st_size > MAX_TEXT_BYTES or len(raw := _read_bytes(path, MAX_TEXT_BYTES)) > MAX_TEXT_BYTES:
            raise InputError(f"{path} is larger than {MAX_TEXT_BYTES // 2**30} GiB of text. Save it as Parquet.")
    return _read_delimited(decode(raw, name), expect, name, short_rows)


def scan_table(path: PathLike, expect: Sequence[str] = (), *, quoted: bool = True) -> pl.LazyFrame:
    """A large table, lazily; collect it inside `reading`. Text files give text columns, which may need trimming.

    `quoted=False` is for files whose free text holds stray quotation marks.
    """
    path = Path(path)
    with reading(path):
        if path.suffix.lower() == ".parquet":
            return pl.scan_parquet(path, glob=False)
        head = _read_bytes(path, HEAD_BYTES)
        scannable = path.suffix.lower() != ".xlsx" and not head.startswith(UTF16_MARKS) and b"\n" in head
        if not scannable or (quoted and len(head) <= HEAD_BYTES):
            return read_table(path, expect).frame.lazy()
        header = find_header(head.decode("utf-8-sig", errors="replace").split("\n"), expect)
        scan = pl.scan_csv(
            path,
            separator=header.separator,
            skip_lines=header.line,
            infer_schema=False,
            quote_char='"' if quoted else None,
            encoding="utf8-lossy",
            glob=False,
        )
        return scan.select(pl.nth(i).alias(name) for i, name in _column_names(header.columns, str(path)).items())


def _read_bytes(path: Path, most: int) -> bytes:
    """All of the file, or a little over `most` bytes of it."""
    with xopen(path, "rb", threads=0) as file:
        return b"".join(islice(iter(lambda: file.read(2**20), b""), most // 2**20 + 1))


def _read_delimited(text: str, expect: Sequence[str], name: str, short_rows: bool) -> Table:
    header = find_header(list(islice(lines_of(text[:HEAD_BYTES]), HEADER_WITHIN_LINES)), expect)
    needed, first_row = max(_column_names(header.columns, name)) + 1, header.line + 2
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
    _column_names(frame.columns, "the table")
    # Arrow refuses mixed columns, and would turn numbered categories into numbers.
    for name in frame:
        if frame[name].dtype == "category":
            frame[name] = frame[name].cat.rename_categories(lambda c: f"{c:.15g}" if isinstance(c, float) else str(c))
        elif frame[name].dtype == "object":
            frame[name] = frame[name].astype("string")
    return pl.from_pandas(frame)


def _column_names(header: Sequence[str], name: str) -> dict[int, str]:
    """The named columns by position. Unnamed ones are a saved index or a trailing separator."""
    names = {place: column.strip() for place, column in enumerate(header) if column.strip()}
    if twice := repeated(names.values()):
        raise InputError(f"{name}: column '{twice[0]}' appears twice. Rename or remove one.")
    if not names:
        raise InputError(f"{name} is empty. Its first row should name the columns.")
    return names


def _tidy(frame: pl.DataFrame, header: Sequence[str], name: str, first_row: int) -> Table:
    """Trimmed, and without empty rows and unnamed columns."""
    frame = pl.DataFrame([frame.to_series(i).alias(column) for i, column in _column_names(header, name).items()])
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
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".zip", ".bz2", ".xz", ".zst", *COMPRESSED):
        raise InputError(f"Cannot write {path}: name a .csv, .tsv or .parquet file.")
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
