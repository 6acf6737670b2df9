"""The longitudinal table of a cohort: one row per event before the index date."""

import logging
from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.data.cohort import Cohort, History
from causalmeta.data.errors import InputError, listing
from causalmeta.data.names import fold
from causalmeta.data.tables import TableLike, as_text, parse_numbers, read_table, reading, scan_table

log = logging.getLogger(__name__)

COLUMNS = ("PATIENT_ID", "EVENT_YEAR", "ENDPOINT")
MAX_YEAR = 3000


def read_history(source: TableLike, ids: np.ndarray) -> History:
    """The events of the people in `ids`. The table is streamed, and only its distinct values are parsed."""
    is_file = isinstance(source, str | Path)
    name = str(source) if is_file else "the longitudinal table"
    scan = scan_table(source, COLUMNS) if is_file else read_table(source, COLUMNS).frame.lazy()
    with reading(name):
        schema = scan.collect_schema()
        present = {fold(column): column for column in schema}
        if missing := [column for column in COLUMNS if fold(column) not in present]:
            raise InputError(f"{name}: column '{missing[0]}' is missing. It has {listing(schema)}.")
        cells = [present[fold(column)] for column in COLUMNS]
        # Categories of this read's own, so that an event costs 12 bytes whatever its text.
        kinds = [pl.Categorical(pl.Categories.random()) for _ in cells]
        events = scan.select(
            as_text(pl.col(cell), schema[cell]).cast(kind).alias(column)
            for cell, kind, column in zip(cells, kinds, COLUMNS, strict=True)
        )
        frame = events.filter(pl.any_horizontal(pl.all().is_not_null())).collect(engine="streaming")
    if frame.is_empty():
        return History()
    for column in COLUMNS:
        if blanks := frame[column].null_count():
            raise InputError(f"{name}, column '{column}': {blanks:,} rows are blank. Fill them in, or remove them.")
    (person, owners), (year, years), (code, spellings) = (_factorise(frame[column]) for column in COLUMNS)
    del frame
    codes, code_of_spelling = np.unique(spellings.str.to_uppercase().to_numpy(), return_inverse=True)
    year_numbers = _parse_years(years, name)
    rows = _rows_of(owners, ids, name)
    return _tally(rows[person], year_numbers[year], code_of_spelling.astype(np.int32)[code], tuple(codes))


def _factorise(values: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each row's position among the distinct values, and those values."""
    distinct = values.unique()
    places = np.zeros(int(distinct.to_physical().to_numpy().max()) + 1, np.int32)
    places[distinct.to_physical().to_numpy()] = np.arange(len(distinct))
    return places[values.to_physical().to_numpy()], distinct.cast(pl.String)


def _parse_years(years: pl.Series, name: str) -> np.ndarray:
    numbers = parse_numbers(years).to_numpy()
    wrong = ~(np.abs(numbers) <= MAX_YEAR) | (numbers != np.round(numbers))
    if wrong.any():
        raise InputError(
            f"{name}, column 'EVENT_YEAR': '{years.filter(wrong).sort()[0]}' is not a whole year, such as 2009."
        )
    return numbers.astype(np.int16)


def _rows_of(owners: pl.Series, ids: np.ndarray, name: str) -> np.ndarray:
    """Each identifier's row in the cohort, or -1."""
    people = pl.Series(ids, dtype=pl.String)
    rows = owners.replace_strict(people, pl.Series(np.arange(len(ids))), default=-1, return_dtype=pl.Int32)
    strangers = owners.filter(rows < 0)

    def loosely(values: pl.Series) -> set[str]:
        return set(values.str.to_lowercase().str.strip_chars_start("0").str.strip_suffix(".0"))

    if len(strangers) == len(owners) or (len(strangers) and loosely(strangers) & loosely(people)):
        raise InputError(
            f"{name}, column 'PATIENT_ID': {len(strangers):,} of {len(owners):,} identifiers are not in tabular_data. "
            "Spell them alike in both, with the same letter case and leading zeros."
        )
    if len(strangers):
        log.warning("%s: events of people who are not in tabular_data are left out.", name)
    return rows.to_numpy()


def _tally(person: np.ndarray, year: np.ndarray, code: np.ndarray, codes: tuple[str, ...]) -> History:
    """One entry per (person, year, code), in that order, whatever the order of the rows."""
    first_year, last_year = int(year.min()), int(year.max())
    span = last_year - first_year + 1
    key = person.astype(np.int64)
    key *= span
    key += year - first_year
    key *= len(codes)
    key += code
    key.sort()
    key = key[np.searchsorted(key, 0) :]
    starts = np.flatnonzero(np.diff(key, prepend=-1)).astype(np.int32)
    count = np.diff(starts, append=np.int32(len(key)))
    key = key[starts]
    code = (key % len(codes)).astype(np.int32)
    key //= len(codes)
    return History(
        (key // span).astype(np.int32), (key % span + first_year).astype(np.int16), code, count, codes, last_year
    )


def history_frame(cohort: Cohort) -> pl.LazyFrame:
    history = cohort.history
    people, codes = pl.Series(cohort.ids, dtype=pl.String), pl.Series(history.codes, dtype=pl.String)
    events = {"person": history.person, "year": history.year, "code": history.code}
    return pl.LazyFrame({name: np.repeat(values, history.count) for name, values in events.items()}).select(
        PATIENT_ID=pl.col("person").cast(pl.UInt32).cat.to(pl.Enum(people)),
        EVENT_YEAR="year",
        ENDPOINT=pl.col("code").cast(pl.UInt32).cat.to(pl.Enum(codes)),
    )
