"""The baseline fields of the participant files, typed by their field and joined by identifier."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import NEVER, UNDATED
from causalmeta.cohorts.ukb import fields
from causalmeta.cohorts.ukb.dates import EARLIEST, read_column
from causalmeta.cohorts.ukb.design import Covariate
from causalmeta.cohorts.ukb.files import File, whole
from causalmeta.cohorts.ukb.folder import Export
from causalmeta.cohorts.ukb.headers import Place
from causalmeta.cohorts.ukb.people import AGE_FIELDS
from causalmeta.core.errors import InputError, Problems, listing
from causalmeta.io.columns import Table

DESIGN_FIELDS = (*AGE_FIELDS, fields.BIRTH_MONTH, fields.ASSESSED, fields.CENTRE, fields.LOST)
NO_ANSWER = {"-1": "do not know", "-3": "prefer not to answer"}
"""The codes with which touchscreen questions record no answer."""
LESS_THAN_ONE = -10
SPECIAL_CODES = (-1.0, -2.0, -3.0, -4.0, -5.0, -6.0, -7.0, -10.0, -11.0, -13.0, -17.0, -21.0, -23.0, -121.0, -818.0)
"""Answers that are no amounts, such as -2 for "unable to walk". A signed measurement has other negatives too."""
YEARS_OF_BIRTH = (1900, 2030)


def read_baseline(export: Export, covariates: Sequence[Covariate], problems: Problems) -> pl.DataFrame:
    """`eid`, in order, and a column for each exported field that is used. Dates are days, as from `read_days`."""
    kinds = dict.fromkeys(DESIGN_FIELDS, "number") | {covariate.field: covariate.kind for covariate in covariates}
    frames = []
    for file in export.participants:
        with problems.gather():
            frames.append(_read_file(file, export.columns_of(file, kinds), kinds, problems))
    joined = pl.concat([pl.DataFrame(schema={"eid": pl.Int64}), *frames], how="diagonal_relaxed")
    if not joined["eid"].is_duplicated().any():
        return joined.sort("eid")
    values = pl.exclude("eid")
    lowest, highest = (joined.group_by("eid").agg(end).sort("eid") for end in (values.min(), values.max()))
    for column in lowest.columns:
        if (lowest[column] != highest[column]).any():
            files = listing(file.path for file in export.files_with([int(column)]))
            problems.add(f"{files}: {fields.named(int(column))} has two values for one person. Keep one export of it.")
    return lowest


def read_identifiers(batch: pl.DataFrame, file: File) -> pl.DataFrame:
    """Without the empty rows, and with `eid` as a number."""
    batch = batch.filter(pl.any_horizontal(pl.exclude("row").is_not_null())).with_columns(whole("eid"))
    table = Table(batch, str(file.path), batch["row"].to_numpy())
    table.refuse(batch["eid"].is_null(), "eid", "not an identifier. Give every row its participant's number.")
    return batch


def read_days(cells: pl.Series, rows: pl.Series, place: str) -> np.ndarray:
    """For a death, a loss or a visit: `NEVER` where blank, and `UNDATED` where given but not a real day."""
    day = read_column(cells, rows, place)
    return np.where(cells.is_null().to_numpy(), NEVER, np.where(day < EARLIEST, UNDATED, day)).astype(np.int32)


def _read_file(file: File, places: Mapping[str, Place], kinds: Mapping[int, str], problems: Problems) -> pl.DataFrame:
    """Each field's first column. Later visits postdate the index date, so only instance 0 is read."""
    at_baseline = {n: [(p.array, h) for h, p in places.items() if p.field == n and not p.instance] for n in kinds}
    headers = {str(number): min(own)[1] for number, own in at_baseline.items() if own}
    cells = read_identifiers(pl.concat(file.batches({"eid": file.header("eid"), **headers})), file)
    table = Table(cells.select(pl.col(n).alias(h) for n, h in headers.items()), str(file.path), cells["row"].to_numpy())
    columns = [cells["eid"]]
    for number, header in headers.items():
        with problems.gather():
            columns.append(_typed(table, header, int(number), kinds[int(number)]).alias(number))
    return pl.DataFrame(columns)


def _typed(table: Table, header: str, number: int, kind: str) -> pl.Series:
    field = fields.FIELDS.get(number)
    if field is None:
        return _other_field(table, header, kind)
    if field.kind == "date":
        days = read_days(table.column(header), pl.Series(table.rows), f"{table.name}, column '{header}'")
        return pl.Series(days).replace(NEVER, None)
    if field.kind != "choice":
        values = pl.Series(table.numbers(header), nan_to_null=True)
        if number == fields.BIRTH_YEAR:
            table.refuse(~values.is_between(*YEARS_OF_BIRTH), header, "not a year of birth. Write it as 1950.", values)
        return values
    cells = table.values(header).str.strip_suffix(".0")
    if len(cells) and cells.is_null().all():
        raise InputError(
            f"{table.name}, column '{header}': all blank. Export it with the coding option RAW or REPLACE."
        )
    codes = cells.replace({label.lower(): str(code) for code, label in field.coding.items()})
    if number == fields.CENTRE:
        return codes
    codes = codes.cast(pl.Int64, strict=False)
    wrong = cells.is_not_null() & ~codes.is_in(list(field.coding)).fill_null(False)
    table.refuse(wrong, header, f"not a value of {fields.named(number)}. Use {listing(field.coding.values())}.", cells)
    return codes


def _other_field(table: Table, header: str, kind: str) -> pl.Series:
    """A field whose coding is unknown here. Raw codes for no answer are told from measurements by being whole."""
    cells = table.values(header)
    unanswered = [*NO_ANSWER.values(), *(NO_ANSWER if kind == "category" else ())]
    cells = cells.set(cells.is_in(unanswered).fill_null(False), None)
    if kind == "category":
        return cells.str.strip_suffix(".0")
    cells = cells.str.replace(r"^less than (one|an? \w+.*)$", str(LESS_THAN_ONE))
    try:
        values = pl.Series(Table(cells.to_frame(), table.name, table.rows).numbers(header), nan_to_null=True)
    except InputError as error:
        raise InputError(f"{error} If the field is a choice, list it under covariates with kind: category.") from None
    if (values == values.round()).all() and values.filter(values < 0).is_in(SPECIAL_CODES).all():
        return values.replace(dict.fromkeys(SPECIAL_CODES) | {float(LESS_THAN_ONE): 0.5})
    return values
