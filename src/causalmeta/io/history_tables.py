"""The longitudinal table of a cohort: one row per event before the index date."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort, History
from causalmeta.core.errors import InputError, Problems
from causalmeta.io.cells import KEEP_AS_TEXT, ROUNDED, identifiers_of, one_spelling, parse_numbers, text_of
from causalmeta.io.columns import Table
from causalmeta.io.large_tables import scan_table
from causalmeta.io.tables import TableLike, read_table, reading

log = logging.getLogger(__name__)

COLUMNS = ("PATIENT_ID", "EVENT_YEAR", "ENDPOINT")
MAX_YEAR = 3000
BATCH_ROWS = 500_000

# An event is held as one integer, which sorts by person, year and code.
CODE_BITS, PERSON_SHIFT = 19, 32
MAX_CODES = 500_000
BLANK, STRANGER, NOT_A_YEAR = -1, -2, -2


def read_history(source: TableLike, ids: np.ndarray, problems: Problems | None = None) -> History:
    """The events of the people in `ids`. The table is streamed, and only its distinct values are parsed.

    Faulty rows raise an error, or are left out and added to `problems` if that is given.
    """
    name = str(source) if isinstance(source, str | Path) else "the longitudinal table"
    events = _Events(name, ids)
    with reading(name):
        for batch in _batches(source, name):
            events.add(batch)
    events.judge_strangers()
    found = problems or Problems()
    found.add(*events.problems.values())
    if problems is None:
        found.raise_any()
    return _tally(events.keys, list(events.codes), max(events.years)) if events.years else History()


def _batches(source: TableLike, name: str) -> Iterator[pl.DataFrame]:
    scan = scan_table(source, COLUMNS) if isinstance(source, str | Path) else read_table(source).frame.lazy()
    header = Table(pl.DataFrame(schema=scan.collect_schema()), name, np.zeros(0))
    problems, cells = Problems(), {}
    for column in COLUMNS:
        with problems.gather():
            cells[column] = pl.col(header.column(column).name)
    problems.raise_any()
    yield from scan.select(**cells).collect_batches(chunk_size=BATCH_ROWS)


class _Events:
    """Gathers batches of events, and what is wrong with them."""

    def __init__(self, name: str, ids: np.ndarray) -> None:
        self.name = name
        self.people = pl.Series(ids.tolist(), dtype=pl.String)
        self.row_of = {person: row for row, person in reversed(list(enumerate(ids.tolist())))}
        self.keys: list[np.ndarray] = []
        self.codes: dict[str, int] = {}
        self.strangers = pl.Series(dtype=pl.String)
        self.years: set[int] = set()
        self.rows_read = 0
        self.problems: dict[str, str] = {}
        """The first of each kind."""

    def add(self, batch: pl.DataFrame) -> None:
        # A person's events usually stand together, and identifiers are the costliest cells to look up.
        runs = batch["PATIENT_ID"].rle().struct
        numbers = {
            "PATIENT_ID": np.repeat(self._parsed(runs.field("value"), self._rows), runs.field("len").to_numpy()),
            "EVENT_YEAR": self._parsed(batch["EVENT_YEAR"], self._years),
            "ENDPOINT": self._parsed(batch["ENDPOINT"], self._codes),
        }
        empty = np.all([values == BLANK for values in numbers.values()], axis=0)
        for column, values in numbers.items():
            for row in self.rows_read + np.flatnonzero((values == BLANK) & ~empty)[:1] + 1:
                self._note(column, f"blank, first in event {row:,}. Fill in or remove such rows.", kind="blank")
        self.rows_read += len(batch)
        person, year, code = numbers.values()
        self.keys.append((person << PERSON_SHIFT | year << CODE_BITS | code)[(person >= 0) & (year >= 0) & (code >= 0)])

    def _parsed(self, cells: pl.Series, parse: Callable[[pl.Series], pl.Series]) -> np.ndarray:
        distinct = cells.drop_nulls().unique()
        if distinct.dtype == pl.String and distinct.str.contains("\ufffd").any():
            raise InputError(f"{self.name} is large, and not in UTF-8. Save it again as UTF-8, or as Parquet.")
        parsed = parse(distinct).fill_null(BLANK)
        return cells.replace_strict(distinct, parsed, default=BLANK, return_dtype=pl.Int64).to_numpy()

    def _note(self, column: str, problem: str, kind: str = "") -> None:
        self.problems.setdefault(column + kind, f"{self.name}, column '{column}': {problem}")

    def _rows(self, cells: pl.Series) -> pl.Series:
        owners = identifiers_of(cells)
        found = pl.Series([self.row_of.get(owner, STRANGER) for owner in owners.to_list()], dtype=pl.Int64)
        found = found.set(owners.is_null(), None)
        self.strangers = pl.concat([self.strangers, owners.filter(found == STRANGER)]).unique()
        return found

    def _years(self, cells: pl.Series) -> pl.Series:
        text = text_of(cells)
        years = parse_numbers(text)
        wrong = text.is_not_null() & ~((years.abs() <= MAX_YEAR) & (years == years.round())).fill_null(False)
        if wrong.any():
            self._note("EVENT_YEAR", f"'{text.filter(wrong).sort()[0][:40]}' is not a whole year, such as 2009.")
        whole = years.set(wrong, None).cast(pl.Int64)
        self.years.update(whole.drop_nulls())
        return (whole + MAX_YEAR).set(wrong, NOT_A_YEAR)

    def _codes(self, cells: pl.Series) -> pl.Series:
        codes = one_spelling(text_of(cells)).str.to_uppercase()
        numbers = [None if code is None else self.codes.setdefault(code, len(self.codes)) for code in codes]
        if len(self.codes) > MAX_CODES:
            raise InputError(f"{self.name} has more than {MAX_CODES:,} distinct codes. Group them.")
        return pl.Series(numbers, dtype=pl.Int64)

    def judge_strangers(self) -> None:
        """Events of people outside the cohort are fine, unless they look like its people under another spelling."""
        # Without identifiers, which is a problem already reported, everyone would be a stranger.
        if len(self.strangers) and self.people.is_not_null().any():
            nobody_known = not any(map(len, self.keys)) and not self.problems
            if self.strangers.str.contains(ROUNDED).any():
                self._note("PATIENT_ID", f"identifiers are rounded. {KEEP_AS_TEXT}")
            elif nobody_known or loosely(self.strangers) & loosely(self.people):
                self._note(
                    "PATIENT_ID",
                    f"{len(self.strangers):,} identifiers are not in tabular_data. "
                    "Spell them alike in both, with the same letter case and leading zeros.",
                )
            else:
                log.warning("%s: events of people who are not in tabular_data are left out.", self.name)


def loosely(ids: pl.Series) -> set[str]:
    return set(ids.drop_nulls().str.to_lowercase().str.strip_chars_start("0"))


def _tally(batches: list[np.ndarray], codes: list[str], last_year: int) -> History:
    """One entry per (person, year, code), in that order, whatever the order of the rows. Empties `batches`."""
    renumbering = np.argsort(np.argsort(np.array(codes, object))) - np.arange(len(codes))
    keys = np.empty(sum(map(len, batches)), np.int64)
    end = len(keys)
    while batches:
        batch = batches.pop()
        keys[end - len(batch) : end] = batch + renumbering[batch % 2**CODE_BITS]
        end -= len(batch)
    keys.sort()
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    person = np.right_shift(keys, PERSON_SHIFT, out=np.empty(len(keys), np.int32), casting="unsafe")[first]
    rest = keys.astype(np.uint32)[first]
    del keys
    count = np.diff(np.flatnonzero(first).astype(np.int32), append=np.int32(len(first)))
    year = (rest >> CODE_BITS).astype(np.int16) - MAX_YEAR
    rest %= 2**CODE_BITS
    return History(person, year, rest.view(np.int32), count, tuple(sorted(codes)), last_year, last_year_inferred=True)


def write_history(cohort: Cohort, path: Path) -> None:
    """A batch at a time, because an event costs several times as much in a table as in a `History`."""
    from pyarrow.parquet import ParquetWriter

    history = cohort.history
    people, codes = pl.Series(cohort.ids, dtype=pl.String), pl.Series(history.codes, dtype=pl.String)

    def batch(start: int, rows: int) -> Any:
        entries = np.repeat(np.arange(start, min(start + rows, len(history))), history.count[start : start + rows])
        cells = people.gather(history.person[entries]), history.year[entries], codes.gather(history.code[entries])
        return pl.DataFrame(dict(zip(COLUMNS, cells, strict=True))).to_arrow()

    with ParquetWriter(path, batch(0, 0).schema, compression="zstd") as file:
        for start in range(0, len(history), BATCH_ROWS):
            file.write_table(batch(start, BATCH_ROWS))
