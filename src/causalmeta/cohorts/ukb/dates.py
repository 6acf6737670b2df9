"""Dates as UK Biobank writes them, its placeholders among them."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from causalmeta.cohorts.study.date_columns import parse_dates
from causalmeta.cohorts.study.records import UNDATED, day_of, days
from causalmeta.core.disclosure import MIN_CELL, in_words
from causalmeta.core.errors import InputError

log = logging.getLogger(__name__)

UNREADABLE, AT_BIRTH = UNDATED + 1, UNDATED + 2
EARLIEST = day_of(date(1910, 1, 1))
"""Real days are at least this. The marks above, and all placeholders but one, lie below."""
BIRTH_PLACEHOLDERS = [day_of(date(1902, 2, 2)), day_of(date(1903, 3, 3))]
FUTURE_PLACEHOLDER = day_of(date(2037, 7, 7))


@dataclass
class DateColumn:
    """Reads one column batch by batch. Call `finish` after the last."""

    place: str
    readable: int = 0
    unreadable: int = 0
    first_unreadable_row: int = 0
    day_first: int = 0
    month_first: int = 0

    def read(self, cells: pl.Series, rows: pl.Series) -> np.ndarray:
        """Days, or `UNDATED`, `AT_BIRTH` or `UNREADABLE`. Each distinct text is parsed once."""
        distinct = cells.drop_nulls().unique()
        parsed = _parse(distinct)
        day = days(cells.replace_strict(distinct, parsed["day"], default=None, return_dtype=pl.Int32), UNDATED)
        wrong = np.flatnonzero(day == UNREADABLE)
        if len(wrong) and not self.unreadable:
            self.first_unreadable_row = rows[int(wrong[0])]
        self.unreadable += len(wrong)
        self.readable += cells.count() - len(wrong)
        self.day_first += int(parsed["day_first"].sum())
        self.month_first += int(parsed["month_first"].sum())
        return day

    def finish(self) -> None:
        where = f"{self.place}, row {self.first_unreadable_row}"
        remedy = "Write dates as 2011-04-03 or 03/04/2011, with the day before the month."
        if self.month_first > self.day_first:
            raise InputError(f"{where}: the month comes before the day. {remedy}")
        if self.unreadable > self.readable and (self.unreadable >= MIN_CELL or not self.readable):
            raise InputError(f"{where}: not a date, and neither are most others. {remedy}")
        if self.unreadable:
            log.warning("%s: unreadable dates (%s), which count as undated.", self.place, in_words(self.unreadable))


def with_days(batches: Iterable[pl.DataFrame], column: str, place: str) -> Iterator[pl.DataFrame]:
    """Each batch with the `day` that its `column` gives."""
    dates = DateColumn(place)
    for batch in batches:
        yield batch.with_columns(day=dates.read(batch[column], batch["row"]))
    dates.finish()


def read_column(cells: pl.Series, rows: pl.Series, place: str) -> np.ndarray:
    """As `DateColumn` reads one that comes in a single batch."""
    return pl.concat(with_days([pl.DataFrame({"cell": cells, "row": rows})], "cell", place))["day"].to_numpy()


def _parse(distinct: pl.Series) -> pl.DataFrame:
    """`day_first` and `month_first` mark the dates that can be read in only that order."""
    day, reverse = map(pl.lit, parse_dates(distinct.str.strip_suffix(".0")).values())
    # With labels instead of raw codes, a placeholder becomes a sentence.
    words = pl.col("text").str.to_lowercase()
    sentence = words.str.starts_with("code has")
    at_birth = day.is_in(BIRTH_PLACEHOLDERS) | (sentence & words.str.contains("matching|same calendar year"))
    undated = sentence | (day < EARLIEST) | (day == FUTURE_PLACEHOLDER)
    marked = pl.when(at_birth).then(AT_BIRTH).when(undated).then(UNDATED).otherwise(day.fill_null(UNREADABLE))
    return distinct.to_frame("text").select(
        day=marked.cast(pl.Int32),
        day_first=day.is_not_null() & reverse.is_null(),
        month_first=reverse.is_not_null() & day.is_null(),
    )
