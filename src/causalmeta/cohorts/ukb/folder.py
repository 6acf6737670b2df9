"""Finds the files of an export by their columns, whatever they are called."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from causalmeta.cohorts.ukb.fields import DEATH
from causalmeta.cohorts.ukb.files import BINARY, EXPECTED, RECORD_TABLES, File, refuse_cut_short
from causalmeta.cohorts.ukb.headers import Place, first_reported, place_of, table_column
from causalmeta.cohorts.ukb.withdrawals import LIST_FORMAT, WITHDRAWAL_NAME, is_withdrawal_list
from causalmeta.core.errors import InputError, Problems
from causalmeta.io.large_tables import scan_table
from causalmeta.io.tables import reading
from causalmeta.io.workbooks import sheet_names

SUFFIXES = (".csv", ".tsv", ".txt", ".tab", *BINARY)
SHEETS = {
    "read_v2_icd10": ("read_code", "icd10_code", "icd10_code_def"),
    "read_ctv3_icd10": ("read_code", "icd10_code", "mapping_status", "refine_flag", "element_num", "block_num"),
    "icd9_icd10": ("icd9", "icd10"),
    "read_v2_drugs_bnf": ("read_code", "bnf_code"),
}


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

    def columns_of(self, file: File, numbers: Collection[int]) -> dict[str, Place]:
        return {header: place for n in numbers for its, header, place in self.columns.get(n, ()) if its is file}

    def files_with(self, numbers: Collection[int]) -> list[File]:
        return [file for file in self.participants if self.columns_of(file, numbers)]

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
            if is_withdrawal_list(path):
                export.withdrawals.append(path)
            elif not (_add_workbook(export, path) or _add_table(export, path, head)):
                export.unused.append(path)
    return export


def _add_workbook(export: Export, path: Path) -> bool:
    names = [name for name in sheet_names(path) if name in SHEETS] if path.suffix.lower() == ".xlsx" else []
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
    refuse_cut_short(path, len(file.headers))
    for name in tables:
        export.tables[name].append(file)
    if is_participants:
        export.participants.append(file)
        for header, place in places.items():
            export.columns[place.field].append((file, header, place))
    return True
