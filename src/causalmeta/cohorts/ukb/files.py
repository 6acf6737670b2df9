"""One table of an export, read in batches."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from causalmeta.cohorts.ukb.headers import IDENTIFIERS, table_column
from causalmeta.core.errors import InputError
from causalmeta.core.progress import progress
from causalmeta.io.cells import as_text
from causalmeta.io.large_tables import scan_table
from causalmeta.io.tables import reading

BINARY = (".gz", ".parquet", ".xlsx")
CELLS_PER_BATCH = 10_000_000
LONGEST_ROW_BYTES = 2**20
KEYS = ("eid", "ins_index")
FRAGMENT_SHARE = 0.001
FREE_TEXT = ("value1", "value2", "value3", "drug_name", "quantity")

# The columns that tell a table, then those it needs; "a|b" means either.
RECORD_TABLES = {
    "hesin": ("epistart|admidate", "eid ins_index"),
    "hesin_diag": ("diag_icd10|diag_icd9", "eid ins_index"),
    "death": ("date_of_death", "eid"),
    "death_cause": ("cause_icd10", "eid"),
    "gp_clinical": ("event_dt|read_3", "eid event_dt read_2|read_3"),
    "gp_scripts": ("issue_date|drug_name|dmd_code", "eid issue_date bnf_code|read_2"),
    "gp_registrations": ("reg_date|deduct_date", "eid reg_date deduct_date"),
}
EXPECTED = (*IDENTIFIERS, *(f"{table}.eid" for table in RECORD_TABLES), "read_code", "icd9")


@dataclass(frozen=True, eq=False)
class File:
    path: Path
    headers: tuple[str, ...]
    head: int | None = None
    """Read only this many rows."""

    def header(self, column: str) -> str | None:
        """The file's own spelling of a record table's column."""
        return next((header for header in self.headers if table_column(header) == column), None)

    def batches(self, columns: Mapping[str, str | None]) -> Iterator[pl.DataFrame]:
        """The headers in `columns` as trimmed text under their new names, null where blank, and each `row` number."""
        present = [header for header in columns.values() if header]
        # Free text can hold stray quotation marks, which would swallow the rows between them.
        free = [place for place, header in enumerate(self.headers) if table_column(header) in FREE_TEXT]
        unquoted = bool(free) and min(free) > max(map(self.headers.index, present))
        with reading(self.path):
            scan = scan_table(self.path, EXPECTED, quoted=not unquoted)
            if free and not unquoted and self.head is None:
                self._refuse_swallowed_rows(scan)
            schema = scan.collect_schema()
            cells = {name: _text(h, schema[h]) if h else pl.lit(None, pl.String) for name, h in columns.items()}
            scan = (scan.head(self.head) if self.head else scan).select(**cells).with_row_index("row", offset=2)
            batches = scan.collect_batches(chunk_size=CELLS_PER_BATCH // len(columns))
            empty = True
            for batch in progress(batches, f"Reading {self.path.name}"):
                empty = False
                yield batch
            if empty:
                yield pl.DataFrame(schema=scan.collect_schema())

    def records(self, *columns: str) -> Iterator[pl.DataFrame]:
        """Columns of a record table, with its keys as numbers. Those that the file lacks are blank."""
        keys = [column for column in ("eid", *columns) if column in KEYS]
        # A line break in free text leaves a fragment of a row, which holds no record.
        tolerated = FRAGMENT_SHARE * any(map(self.header, FREE_TEXT))
        for batch in self.batches({column: self.header(column) for column in ("eid", *columns)}):
            batch = batch.drop_nulls("eid")
            numbered = batch.with_columns(map(whole, keys))
            for key in keys:
                if len(wrong := batch["row"].filter(numbered[key].is_null())) > tolerated * len(batch):
                    raise InputError(
                        f"{self.path}, column '{key}', row {wrong[0]}: not in plain digits. Export it again."
                    )
            yield numbered.drop_nulls("eid")

    def _refuse_swallowed_rows(self, scan: pl.LazyFrame) -> None:
        lines = scan_table(self.path, EXPECTED, quoted=False)
        if len({each.select(pl.first().count()).collect(engine="streaming").item() for each in (scan, lines)}) > 1:
            raise InputError(f"{self.path} has stray quotation marks. Export it without {', '.join(FREE_TEXT)}.")


def whole(column: str) -> pl.Expr:
    """Null where the text is no whole number."""
    return pl.col(column).str.strip_suffix(".0").cast(pl.Int64, strict=False)


def _text(header: str, dtype: pl.DataType) -> pl.Expr:
    cells = pl.selectors.by_name(header).as_expr()
    if isinstance(dtype, pl.List):
        cells = cells.cast(pl.List(pl.String)).list.join("|")
    text = cells.str.strip_chars(' \t\r"\xa0') if dtype == pl.String else as_text(cells, dtype)
    return pl.when(~text.is_in(["", "NA", "NaN", "nan", "N/A", "NULL", "null", "None", "[]"])).then(text)


def refuse_cut_short(path: Path, columns: int) -> None:
    """An interrupted copy ends within a row, which a CSV reader would pad with blanks."""
    if path.suffix.lower() in BINARY:
        return
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - LONGEST_ROW_BYTES))
        last = file.read().replace(b"\0", b"").replace(b"\r", b"\n").rpartition(b"\n")[2]
    if last.strip() and max(last.count(separator) for separator in (b",", b"\t", b";", b"|", b" ")) < columns - 1:
        raise InputError(f"{path} is cut short: its last row is incomplete. Copy or export it again.")
