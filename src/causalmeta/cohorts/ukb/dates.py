"""Dates as UK Biobank writes them, its placeholders among them."""

import logging
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import UNDATED, day_of
from causalmeta.core.disclosure import MIN_CELL, in_words
from causalmeta.core.errors import InputError

log = logging.getLogger(__name__)

UNREADABLE, AT_BIRTH = UNDATED + 1, UNDATED + 2
EARLIEST = day_of(date(1910, 1, 1))
"""Real days are at least this. The marks above, and all placeholders but one, lie below."""
BIRTH_PLACEHOLDERS = [day_of(date(1902, 2, 2)), day_of(date(1903, 3, 3))]
FUTURE_PLACEHOLDER = day_of(date(2037, 7, 7))
FORMATS = {
    r"\d{4}-\d\d?-\d\d?": "%Y-%m-%d",
    r"\d\d?-\d\d?-\d{4}": "%d-%m-%Y",
    r"\d{8}": "%Y%m%d",
    r"\d\d?-[a-z]{3}-\d{4}": "%d-%b-%Y",
}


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
        day = cells.replace_strict(distinct, parsed["day"], default=UNDATED, return_dtype=pl.Int32).to_numpy(
            writable=True
        )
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


def _parse(distinct: pl.Series) -> pl.DataFrame:
    """`day_first` and `month_first` mark the dates that can be read in only that order."""
    words = pl.col("text").str.to_lowercase()
    text = words.str.replace(r"(\.0|[t ]\d\d?:\d\d.*)$", "").str.replace_all(r"[/. ]", "-")

    def under(shape: str, layout: str) -> pl.Expr:
        return pl.when(text.str.contains(f"^{shape}$")).then(text).str.to_date(layout, strict=False).cast(pl.Int32)

    day = pl.coalesce(under(*style) for style in FORMATS.items())
    forwards, backwards = (under(r"\d\d?-\d\d?-\d{4}", layout).is_not_null() for layout in ("%d-%m-%Y", "%m-%d-%Y"))
    # With labels instead of raw codes, a placeholder becomes a sentence.
    sentence = words.str.starts_with("code has")
    at_birth = day.is_in(BIRTH_PLACEHOLDERS) | (sentence & words.str.contains("matching|same calendar year"))
    undated = sentence | (day < EARLIEST) | (day == FUTURE_PLACEHOLDER)
    return distinct.to_frame("text").select(
        day=pl.when(at_birth)
        .then(AT_BIRTH)
        .when(undated)
        .then(UNDATED)
        .otherwise(day.fill_null(UNREADABLE))
        .cast(pl.Int32),
        day_first=forwards & ~backwards,
        month_first=backwards & ~forwards,
    )
