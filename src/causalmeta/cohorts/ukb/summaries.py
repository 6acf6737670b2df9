"""Diagnoses that stand in the participant files: hospital summaries and first occurrences."""

from collections.abc import Collection, Iterator, Mapping

import polars as pl

from causalmeta.cohorts.study.records import UNDATED
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.baseline import read_identifiers
from causalmeta.cohorts.ukb.codes import CodeMaps, Translator, icd10
from causalmeta.cohorts.ukb.dates import DateColumn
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
CELL = pl.col("cell")


def filled_cells(file: File, headers: list[str]) -> Iterator[pl.DataFrame]:
    """Batches of (`eid`, `row`, `column`, `cell`) without the blanks. `column` is a position in `headers`."""
    names = {str(column): header for column, header in enumerate(headers)}
    for batch in file.batches({"eid": file.header("eid"), **names}):
        batch = read_identifiers(batch, file)
        columns = (
            batch.select("eid", "row", column=pl.lit(int(name), pl.Int32), cell=name).drop_nulls() for name in names
        )
        yield pl.concat(columns, rechunk=True)


def field_cells(export: Export, number: int) -> Iterator[tuple[File, list[int | None], Iterator[pl.DataFrame]]]:
    """For each file with the field: its columns' array positions, and their `filled_cells`."""
    for file in export.participants:
        if columns := {header: place.array for f, header, place in export.columns.get(number, ()) if f is file}:
            yield file, list(columns.values()), filled_cells(file, list(columns))


def cells_of(export: Export, numbers: Collection[int]) -> pl.DataFrame:
    """(`eid`, `row`, `cell`, `field`, `instance`, `array`) of some fields' filled cells, in one pass over each file."""
    parts = []
    for file in export.participants:
        own = {header: place for n in numbers for f, header, place in export.columns.get(n, ()) if f is file}
        rows = [(column, place.field, place.instance, place.array or 0) for column, place in enumerate(own.values())]
        places = pl.DataFrame(rows, dict.fromkeys(("column", "field", "instance", "array"), pl.Int32), orient="row")
        if own:
            parts += [batch.join(places, on="column").drop("column") for batch in filled_cells(file, list(own))]
    return pl.concat(parts)


def listed_items(cells: pl.Expr) -> pl.Expr:
    """The items of `E119|I10`, `['E119', 'I10']` or `[E119, I10]`, in order."""
    inner = cells.str.strip_chars("[]")
    quoted = pl.when(cells.str.contains(r"^\[.*['\"]")).then(inner.str.extract_all(r"'[^']*'|\"[^\"]*\""))
    items = quoted.when(cells.str.starts_with("[")).then(inner.str.split(",")).otherwise(cells.str.split("|"))
    return items.list.eval(pl.element().str.strip_chars("'\" "))


def read_summary(export: Export, number: int, maps: CodeMaps, ledger: Ledger) -> None:
    """Item N of a field of codes pairs with column N of its field of dates."""
    dated, positions = _summary_dates(export, fields.SUMMARIES[number])
    with_dates = present_for(export, fields.SUMMARIES[number])
    for file, arrays, batches in field_cells(export, number):
        # With one column for all codes, only their number shows that they and the dates still line up.
        collapsed = len(arrays) == 1
        start = pl.Series([array or 0 for array in arrays], dtype=pl.Int64)
        parts = []
        for batch in batches:
            items = batch.with_columns(listed_items(CELL), start=start.gather(batch["column"]))
            items = items.select(
                "eid", "row", "cell", position=pl.int_ranges("start", pl.col("start") + CELL.list.len())
            )
            parts.append(items.explode("cell", "position"))
        own_dates = dated.filter(pl.col("eid").is_in(identifiers(file).implode()))
        pairs = pl.concat(parts).filter(pl.col("eid").is_in(with_dates.implode()))
        pairs = pairs.join(own_dates, on=["eid", "position"], how="full", coalesce=True)
        no_date = pl.col("day").is_null() if collapsed else ~pl.col("position").is_in(positions)
        if len(unpaired := pairs.filter(no_date | CELL.is_null())):
            row = unpaired["row"].min() or unpaired["date_row"].min()
            raise InputError(
                f"{file.path}, row {row!s}: {fields.named(number)} and its dates, field {fields.SUMMARIES[number]}, "
                "differ in number. Export every array column of both."
            )
        coded: dict[Translator, pl.Series] = {maps.icd9 if number in fields.IN_ICD9 else icd10: pairs["cell"]}
        ledger.add(
            SUMMARY_SOURCES[number], ledger.persons(pairs["eid"]), pairs["day"].fill_null(UNDATED).to_numpy(), coded
        )


def _summary_dates(export: Export, number: int) -> tuple[pl.DataFrame, list[int]]:
    parts, positions = [], []
    for file, arrays, batches in field_cells(export, number):
        dates = DateColumn(f"{file.path}, field {number}")
        position = pl.Series([array or 0 for array in arrays], dtype=pl.Int64)
        positions += position.to_list()
        for batch in batches:
            day = dates.read(batch["cell"], batch["row"])
            parts.append(batch.select("eid", date_row="row", position=position.gather(batch["column"]), day=day))
        dates.finish()
    return pl.concat(parts), positions


def identifiers(file: File) -> pl.Series:
    return pl.concat(file.records())["eid"]


def present_for(export: Export, number: int) -> pl.Series:
    """The people who have a row in some file with the field."""
    return pl.concat(map(identifiers, {file.path: file for file, _, _ in export.columns[number]}.values()))


def first_occurrence_columns(export: Export, extra: Mapping[str, int]) -> list[tuple[File, str, str]]:
    """(file, header, ICD-10 code) of the fields that are known by number or name their code in their title."""
    known = (fields.FIRST_OCCURRENCES | dict(extra)).items()
    found = {(file, header): code for code, number in known for file, header, _ in export.columns.get(number, ())}
    found |= {(file, h): code for file in export.participants for h in file.headers if (code := first_reported(h))}
    return [(file, header, code) for (file, header), code in found.items()]


def read_first_occurrences(columns: list[tuple[File, str, str]], ledger: Ledger) -> None:
    for file in dict.fromkeys(file for file, _, _ in columns):
        own = {header: code for its_file, header, code in columns if its_file is file}
        dates, codes = DateColumn(f"{file.path}, first occurrences"), pl.Series(list(own.values()))
        for batch in filled_cells(file, list(own)):
            day = dates.read(batch["cell"], batch["row"])
            ledger.add("first occurrences", ledger.persons(batch["eid"]), day, {icd10: codes.gather(batch["column"])})
        dates.finish()
