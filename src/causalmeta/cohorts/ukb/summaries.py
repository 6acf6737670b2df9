"""Diagnoses that stand in the participant files: hospital summaries and first occurrences."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import polars as pl

from causalmeta.cohorts.study.records import UNDATED
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.baseline import read_identifiers
from causalmeta.cohorts.ukb.codes import CodeMaps, Translator, icd10
from causalmeta.cohorts.ukb.dates import with_days
from causalmeta.cohorts.ukb.files import File
from causalmeta.cohorts.ukb.folder import Export
from causalmeta.cohorts.ukb.headers import first_reported
from causalmeta.cohorts.ukb.ledger import Ledger
from causalmeta.core.errors import InputError

SUMMARY_SOURCES = {
    fields.ICD10: "summary ICD-10",
    fields.ICD9: "summary ICD-9",
    fields.MAIN_ICD10: "main ICD-10",
    fields.MAIN_ICD9: "main ICD-9",
}
EID, CELL = pl.col("eid"), pl.col("cell")


def filled_cells(file: File, labels: Mapping[str, Mapping[str, int | pl.Expr]]) -> Iterator[pl.DataFrame]:
    """Batches of `eid`, `row` and `cell` without the blanks. `labels` has the headers, with what their cells carry."""
    names = {str(column): header for column, header in enumerate(labels)}
    for batch in file.batches({"eid": file.header("eid"), **names}):
        batch = read_identifiers(batch, file)
        columns = (batch.select("eid", "row", cell=name, **labels[names[name]]).drop_nulls() for name in names)
        yield pl.concat(columns, rechunk=True)


def field_cells(export: Export, file: File, numbers: Collection[int]) -> Iterator[pl.DataFrame]:
    """The `filled_cells` of some fields, with their `field`, `instance` and `array`."""
    return filled_cells(file, {header: place._asdict() for header, place in export.columns_of(file, numbers).items()})


def cells_of(export: Export, numbers: Collection[int]) -> pl.DataFrame:
    """The `field_cells` of all files, in one pass over each."""
    return pl.concat(batch for file in export.files_with(numbers) for batch in field_cells(export, file, numbers))


def listed_items(cells: pl.Expr) -> pl.Expr:
    """The items of `E119|I10`, `['E119', 'I10']` or `[E119, I10]`, in order."""
    inner = cells.str.strip_chars("[]")
    quoted = pl.when(cells.str.contains(r"^\[.*['\"]")).then(inner.str.extract_all(r"'[^']*'|\"[^\"]*\""))
    items = quoted.when(cells.str.starts_with("[")).then(inner.str.split(",")).otherwise(cells.str.split("|"))
    return items.list.eval(pl.element().str.strip_chars("'\" "))


def itemised(cells: pl.DataFrame) -> pl.DataFrame:
    """A row for each item of a cell, as if each had an `array` column of its own."""
    positions = pl.int_ranges("array", pl.col("array") + CELL.list.len(), dtype=pl.Int32)
    return cells.with_columns(listed_items(CELL)).with_columns(array=positions).explode("cell", "array")


def read_summary(export: Export, number: int, maps: CodeMaps, ledger: Ledger) -> None:
    """Item N of a field of codes pairs with column N of its field of dates."""
    dates, parts = fields.SUMMARIES[number], []
    for file in export.files_with([dates]):
        batches = with_days(field_cells(export, file, [dates]), "cell", f"{file.path}, field {dates}")
        parts += [batch.select("eid", "array", "day", date_row="row") for batch in batches]
    dated, with_dates = pl.concat(parts), people_in(export.files_with([dates]))
    positions = [place.array for _, _, place in export.columns[dates]]
    for file in export.files_with([number]):
        items = pl.concat(itemised(batch.drop("field", "instance")) for batch in field_cells(export, file, [number]))
        items, own_dates = items.filter(EID.is_in(with_dates)), dated.filter(EID.is_in(people_in([file])))
        pairs = items.join(own_dates, on=["eid", "array"], how="full", coalesce=True)
        # With one column for all codes, only their number shows that they and the dates still line up.
        collapsed = len(export.columns_of(file, [number])) == 1
        no_date = pl.col("day").is_null() if collapsed else ~pl.col("array").is_in(positions)
        if len(unpaired := pairs.filter(no_date | CELL.is_null())):
            row = unpaired["row"].min() or unpaired["date_row"].min()
            raise InputError(
                f"{file.path}, row {row!s}: {fields.named(number)} and its dates, field {dates}, "
                "differ in number. Export every array column of both."
            )
        coded: dict[Translator, pl.Series] = {maps.icd9 if number in fields.IN_ICD9 else icd10: pairs["cell"]}
        day = pairs["day"].fill_null(UNDATED).to_numpy()
        ledger.add(SUMMARY_SOURCES[number], ledger.persons(pairs["eid"]), day, coded)


def people_in(files: Iterable[File]) -> pl.Series:
    """Those who have a row in any of the files, as one list for `is_in`."""
    return pl.concat(batch["eid"] for file in files for batch in file.records()).implode()


def first_occurrence_columns(export: Export, extra: Mapping[str, int]) -> list[tuple[File, str, str]]:
    """(file, header, ICD-10 code) of the fields that are known by number or name their code in their title."""
    known = (fields.FIRST_OCCURRENCES | dict(extra)).items()
    found = {(file, header): code for code, number in known for file, header, _ in export.columns.get(number, ())}
    found |= {(file, h): code for file in export.participants for h in file.headers if (code := first_reported(h))}
    return [(file, header, code) for (file, header), code in found.items()]


def read_first_occurrences(columns: list[tuple[File, str, str]], ledger: Ledger) -> None:
    for file in dict.fromkeys(file for file, _, _ in columns):
        own = {header: {"code": pl.lit(code)} for its_file, header, code in columns if its_file is file}
        for batch in with_days(filled_cells(file, own), "cell", f"{file.path}, first occurrences"):
            day = batch["day"].to_numpy()
            ledger.add("first occurrences", ledger.persons(batch["eid"]), day, {icd10: batch["code"]})
