"""Finds the files of an export by their columns, whatever they are called."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from causalmeta.cohorts.ukb.fields import DEATH
from causalmeta.cohorts.ukb.headers import IDENTIFIERS, Place, first_reported, place_of, table_column
from causalmeta.data.errors import InputError, Problems
from causalmeta.data.progress import progress
from causalmeta.data.tables import as_text, reading, scan_table
from causalmeta.data.text_files import read_text

BINARY = (".gz", ".parquet", ".xlsx")
SUFFIXES = (".csv", ".tsv", ".txt", ".tab", *BINARY)
CELLS_PER_BATCH = 10_000_000
LIST_BYTES = 2**20
WITHDRAWAL_NAME = re.compile(r"^w\d+[_.-]|withdr", re.IGNORECASE)
LIST_FORMAT = "A withdrawal list must be plain text with one identifier a line."
LISTED_ID = re.compile(r'[\s"\ufeff]*(\d+)(\.0)?[\s",;]*')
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
SHEETS = {
    "read_v2_icd10": ("read_code", "icd10_code", "icd10_code_def"),
    "read_ctv3_icd10": ("read_code", "icd10_code", "mapping_status", "refine_flag", "element_num", "block_num"),
    "icd9_icd10": ("icd9", "icd10"),
    "read_v2_drugs_bnf": ("read_code", "bnf_code"),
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


@dataclass
class Export:
    folder: Path
    participants: list[File] = field(default_factory=list)
    columns: dict[int, list[tuple[File, str, Place]]] = field(default_factory=lambda: defaultdict(list))
    """Where each field stands."""
    tables: dict[str, list[File]] = field(default_factory=lambda: defaultdict(list))
    sheets: dict[str, tuple[Path, str | None]] = field(default_factory=dict)
    """Each code map's file, and its sheet if that is a workbook."""
    withdrawals: list[Path] = field(default_factory=list)
    unused: list[Path] = field(default_factory=list)

    @property
    def dates_deaths(self) -> bool:
        return bool(self.tables["death"]) or DEATH in self.columns

    def roles(self) -> list[tuple[Path, str]]:
        return [
            *((file.path, "participant fields") for file in self.participants),
            *((file.path, name) for name, files in self.tables.items() for file in files),
            *((path, f"code map {name}") for name, (path, _) in self.sheets.items()),
            *((path, "withdrawal list") for path in self.withdrawals),
        ]


def holds_export(folder: Path) -> bool:
    problems = Problems()
    return bool(survey(folder, [], problems).roles() or problems.found)


def candidate_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the exported files.")
    files = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in SUFFIXES and path.is_file()]
    # A cohort that was written into the export is no part of it.
    cohorts = {path.parent for path in files if path.stem == "col_metadata"} - {folder}
    files = [path for path in files if path.parent not in cohorts]
    return [path for path in files if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)]


def survey(folder: Path, others: Sequence[Path], problems: Problems, head: int | None = None) -> Export:
    """Reads headers only. `others` are files outside the folder."""
    export = Export(folder)
    for path in dict.fromkeys([*candidate_files(folder), *others]):
        with problems.gather():
            if not path.is_file():
                raise InputError(f"{path} is not a file. Check the path.")
            if not (_add_withdrawals(export, path) or _add_workbook(export, path) or _add_table(export, path, head)):
                export.unused.append(path)
    return export


def read_withdrawals(path: Path) -> list[int]:
    """One identifier a line. A heading is allowed."""
    if path.suffix.lower() in BINARY:
        raise InputError(f"{path}: {LIST_FORMAT}")
    lines = [(number, line) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip(' \t",;')]
    ids = []
    for number, line in lines:
        if match := LISTED_ID.fullmatch(line):
            ids.append(int(match[1]))
        elif number > lines[0][0] or re.search(r"\d", line):
            raise InputError(f"{path}, line {number}: not an identifier. {LIST_FORMAT}")
    return ids


def _add_withdrawals(export: Export, path: Path) -> bool:
    """A bare column of numbers, or any single column whose name says so."""
    if path.stat().st_size > LIST_BYTES or path.suffix.lower() in BINARY:
        return False
    lines = path.read_bytes().replace(b"\0", b"").decode("ascii", "ignore").strip().splitlines()
    bare = bool(lines) and all(LISTED_ID.fullmatch(line) for line in lines if line)
    one_column = not any(re.search(r"[,;\t].*\w", line) for line in lines[:1])
    if listed := bare or bool(one_column and WITHDRAWAL_NAME.search(path.name)):
        export.withdrawals.append(path)
    return listed


def _add_workbook(export: Export, path: Path) -> bool:
    import fastexcel

    if path.suffix.lower() != ".xlsx":
        return False
    try:
        names = [name for name in fastexcel.read_excel(path).sheet_names if name in SHEETS]
    except fastexcel.FastExcelError:
        raise InputError(f"{path} is not a readable workbook. Download it again.") from None
    for name in names:
        _add_sheet(export, name, path, name)
    return bool(names)


def _add_sheet(export: Export, name: str, path: Path, sheet: str | None) -> None:
    if name in export.sheets and not export.sheets[name][0].samefile(path):
        raise InputError(f"{path} and {export.sheets[name][0]} both hold the code map {name}. Keep one.")
    export.sheets[name] = (path, sheet)


def _add_table(export: Export, path: Path, head: int | None) -> bool:
    if not path.stat().st_size:
        raise InputError(f"{path} is empty. Export it again, or remove it.")
    with reading(path):
        file = File(path, tuple(scan_table(path, EXPECTED, quoted=False).collect_schema()), head)
    columns = set(map(table_column, file.headers))
    if sheet := next((name for name, needed in SHEETS.items() if columns >= set(needed)), None):
        _add_sheet(export, sheet, path, None)
        return True
    tables = [name for name, (telling, _) in RECORD_TABLES.items() if columns & set(telling.split("|"))]
    places = {header: place for header in file.headers if (place := place_of(header))}
    is_participants = not tables and (bool(places) or any(map(first_reported, file.headers)))
    if not (tables or is_participants):
        if WITHDRAWAL_NAME.search(path.name):
            raise InputError(f"{path}: {LIST_FORMAT}")
        if file.headers[0].isdigit():
            raise InputError(f"{path} has no header. Export it again with a header style other than NONE.")
        return False
    needed = [column for name in tables for column in RECORD_TABLES[name][1].split()] or ["eid"]
    if lacking := [column.replace("|", " or ") for column in needed if not columns & set(column.split("|"))]:
        raise InputError(
            *(f"{path}: column '{column}' is missing. Export it, or remove the file." for column in lacking)
        )
    _refuse_cut_short(path, len(file.headers))
    for name in tables:
        export.tables[name].append(file)
    if is_participants:
        export.participants.append(file)
        for header, place in places.items():
            export.columns[place.field].append((file, header, place))
    return True


def _refuse_cut_short(path: Path, columns: int) -> None:
    """An interrupted copy ends within a row, which a CSV reader would pad with blanks."""
    if path.suffix.lower() in BINARY:
        return
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - LIST_BYTES))
        last = file.read().replace(b"\0", b"").replace(b"\r", b"\n").rpartition(b"\n")[2]
    if last.strip() and max(last.count(separator) for separator in (b",", b"\t", b";", b"|", b" ")) < columns - 1:
        raise InputError(f"{path} is cut short: its last row is incomplete. Copy or export it again.")
