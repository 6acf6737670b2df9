"""The one reader of tables, and the one writer.

`read_table` takes whatever fits in memory and gives typed columns with errors that name the row. `scan_table` finds
the header in the same way, and leaves a large file to be read lazily.
"""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from causalmeta.data.errors import InputError, listing
from causalmeta.data.files import PathLike, atomic_file
from causalmeta.data.names import fold, repeated
from causalmeta.data.text_files import HEADER_WITHIN_LINES, Header, decode, find_header, header_score

TableLike = Any
"""A path, or a pandas or polars frame."""

BLANKS = ["", "na", "n/a", "nan", "null", "#n/a", "<na>", "."]
FLAGS = {"yes": "1", "y": "1", "true": "1", "t": "1", "no": "0", "n": "0", "false": "0", "f": "0"}
COMPRESSED = (".gz", ".bgz")
MAX_TEXT_BYTES = 4 * 2**30
HEAD_BYTES = 4 * 2**20
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
FORMULA_START = r"[=+\-@]"


@dataclass(frozen=True)
class Table:
    """A user's table. Columns are found whatever their letter case."""

    frame: pl.DataFrame
    name: str
    rows: np.ndarray
    """Each row's number as the user's spreadsheet shows it."""

    def __len__(self) -> int:
        return self.frame.height

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    def find(self, *spellings: str) -> str | None:
        """The table's own spelling of a column, or None."""
        present = {fold(column): column for column in self.columns}
        return next((present[fold(name)] for name in spellings if fold(name) in present), None)

    def column(self, *spellings: str) -> pl.Series:
        found = spellings[0] if spellings[0] in self.frame else self.find(*spellings)
        if found is None:
            raise InputError(f"{self.name}: column '{spellings[0]}' is missing. It has {listing(self.columns, 12)}.")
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
        values = self.column(*spellings)
        return values.to_frame("cell").select(as_text(pl.col("cell"), values.dtype)).to_series().alias(values.name)

    def values(self, *spellings: str) -> pl.Series:
        """Lower-case text, null also where the cell spells a blank, as NA does."""
        values = self.text(*spellings).str.to_lowercase()
        return values.set(values.is_in(BLANKS).fill_null(False), None)

    def numbers(self, *spellings: str) -> np.ndarray:
        """Finite floats, NaN where blank."""
        raw = self.column(*spellings)
        if not (raw.dtype.is_numeric() or raw.dtype == pl.Boolean):
            text = self.values(*spellings)
            numbers = parse_numbers(text)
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


def as_text(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Trimmed text, null where empty. Whole floats lose their '.0', which pandas adds to identifiers and codes."""
    if dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def parse_numbers(text: pl.Series) -> pl.Series:
    """Floats under the one decimal mark that suits the whole column; null where a cell is no number or is ambiguous."""
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    text = text.str.replace("−", "-").str.replace_all(r"(\d)[\s'](\d{3})", "${1}${2}")

    def under(decimal: str, group: str) -> pl.Series:
        shape = rf"^[+-]?(\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{decimal}]\d*)?([eE][+-]?\d+)?$"
        plain = text.set(~text.str.contains(shape).fill_null(True), None).str.replace_all(group, "", literal=True)
        return plain.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)

    point, comma = under(".", ","), under(",", ".")
    if point.null_count() == comma.null_count():
        return point.set((point != comma).fill_null(False), None)
    return min(point, comma, key=pl.Series.null_count)


@contextmanager
def reading(name: PathLike) -> Iterator[None]:
    """Word a failed read, also that of a lazy scan when it is collected, without quoting the file's cells."""
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    except pl.exceptions.PolarsError as error:
        ragged = "more fields" in str(error)
        cause = "a row has more cells than the header" if ragged else "it is cut short, or has an unclosed quote"
        raise InputError(f"{name} is not a readable table: {cause}. Export it again.") from None


def read_table(source: TableLike, expect: Sequence[str] = (), *, sheet: str | None = None) -> Table:
    """Read CSV, TSV (plain or gzipped), Parquet, a workbook's sheet or a frame.

    `expect` lists column names, in any spelling that may occur, by which the header is told from titles above it.
    """
    if not isinstance(source, str | Path):
        frame = source if isinstance(source, pl.DataFrame) else _from_pandas(source)
        return _tidy(frame, frame.columns, "the table", first_row=1)
    path = Path(source)
    with reading(path):
        if path.suffix.lower() == ".parquet":
            frame = pl.read_parquet(path, glob=False)
            return _tidy(frame, frame.columns, str(path), first_row=1)
        if path.suffix.lower() == ".xlsx":
            return _read_sheet(path, expect, sheet)
        raw = _read_bytes(path, MAX_TEXT_BYTES + 1)
        if len(raw) > MAX_TEXT_BYTES:
            raise InputError(f"{path} is larger than {MAX_TEXT_BYTES // 2**30} GiB of text. Save it as Parquet.")
        text = io.StringIO(decode(raw, str(path)), newline=None).read()
        header = find_header(text[:HEAD_BYTES].split("\n"), expect)
        frame = _scan_text(text.encode() + b"\n", header).collect()
        return _tidy(frame, header.columns, str(path), first_row=header.line + 2)


def scan_table(path: PathLike, expect: Sequence[str] = (), *, quoted: bool = True) -> pl.LazyFrame:
    """A large table, lazily; collect it inside `reading`. Text files give text columns, which may need trimming.

    `quoted=False` is for files whose free text holds stray quotation marks.
    """
    path = Path(path)
    with reading(path):
        if path.suffix.lower() == ".parquet":
            return pl.scan_parquet(path, glob=False)
        head = _read_bytes(path, HEAD_BYTES)
        if path.suffix.lower() == ".xlsx" or head.startswith(UTF16_MARKS) or (quoted and len(head) < HEAD_BYTES):
            return read_table(path, expect).frame.lazy()
        header = find_header(head.decode("utf-8-sig", errors="replace").splitlines(), expect)
        names = _column_names(header.columns, str(path))
        return _scan_text(path, header, quoted).select(pl.nth(i).alias(name) for i, name in names.items())


def _read_bytes(path: Path, most: int) -> bytes:
    with gzip.open(path) if path.suffix.lower() in COMPRESSED else path.open("rb") as file:
        return file.read(most if path.suffix.lower() in COMPRESSED else min(most, path.stat().st_size))


def _scan_text(source: Path | bytes, header: Header, quoted: bool = True) -> pl.LazyFrame:
    return pl.scan_csv(
        source,
        separator=header.separator,
        skip_lines=header.line,
        infer_schema=False,
        quote_char='"' if quoted else None,
        encoding="utf8-lossy",
        glob=False,
    )


def _read_sheet(path: Path, expect: Sequence[str], sheet: str | None) -> Table:
    import fastexcel

    try:
        cells = fastexcel.read_excel(path).load_sheet(sheet or 0, header_row=None, skip_rows=0, dtypes="string")
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path} is not a readable workbook: {str(error).splitlines()[0]}.") from None
    frame = cells.to_polars()
    top = frame.head(HEADER_WITHIN_LINES).rows() or [()]
    line = max(range(len(top)), key=lambda number: header_score(top[number], expect)) if expect else 0
    return _tidy(frame[line + 1 :], [cell or "" for cell in top[line]], str(path), first_row=line + 2)


def _from_pandas(frame: Any) -> pl.DataFrame:
    if not hasattr(frame, "reset_index"):
        raise InputError(f"Expected a path, or a pandas or polars frame, not a {type(frame).__name__}.")
    frame = frame.reset_index(drop=all(name is None or name in frame for name in frame.index.names))
    mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype == np.dtype(object)}
    return pl.from_pandas(frame.astype(mixed).rename(columns=str))


def _column_names(header: Sequence[str], name: str) -> dict[int, str]:
    """The named columns by position. Unnamed ones are a saved index or a trailing separator."""
    names = {place: column.strip() for place, column in enumerate(header) if column.strip()}
    if twice := repeated(names.values()):
        raise InputError(f"{name}: column '{twice[0]}' appears twice. Rename or remove one.")
    if not names:
        raise InputError(f"{name} is empty. Its first row should name the columns.")
    return names


def _tidy(frame: pl.DataFrame, header: Sequence[str], name: str, first_row: int) -> Table:
    names = _column_names(header, name)
    frame = frame.select(pl.nth(place).alias(column) for place, column in names.items())
    frame = frame.with_columns(
        as_text(pl.col(pl.String), pl.String()).str.replace(f"^'({FORMULA_START})", "${1}"),
    )
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return Table(frame.filter(filled), name, np.flatnonzero(filled.to_numpy()) + first_row)


def write_table(frame: pl.DataFrame, path: PathLike) -> None:
    """Write Parquet, TSV or CSV, by the suffix.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` takes off again.
    """
    with atomic_file(path) as staged:
        if staged.suffix.lower() == ".parquet":
            frame.write_parquet(staged)
            return
        if staged.suffix.lower() in (".xlsx", *COMPRESSED):
            raise InputError(f"Cannot write {path}: name a .csv, .tsv or .parquet file.")
        formula = f"^({FORMULA_START})"
        text = pl.col(pl.String, pl.Categorical).cast(pl.String)
        safe = pl.when(text.str.contains(r"^[+-]?[\d.]+$")).then(text).otherwise(text.str.replace(formula, "'${1}"))
        frame = frame.with_columns(safe.name.keep())
        frame.columns = pl.Series(frame.columns).str.replace(formula, "'${1}").to_list()
        frame.write_csv(staged, separator="\t" if staged.suffix.lower() == ".tsv" else ",")
