"""Columns that say when: dates in any usual spelling, or days from the index date."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from causalmeta.cohorts.study.records import DAYS_PER_YEAR, UNDATED, days
from causalmeta.core.errors import InputError
from causalmeta.io.cells import BLANKS, text_of
from causalmeta.io.columns import Table

DateOrder = Literal["day_first", "month_first"]
OPEN_ORDER = r"\d\d?-\d\d?-\d{4}"
ORDERS: dict[DateOrder, str] = {"day_first": "%d-%m-%Y", "month_first": "%m-%d-%Y"}
FORMATS = {
    r"\d{4}-\d\d?-\d\d?": "%Y-%m-%d",
    r"\d{8}": "%Y%m%d",
    r"\d\d?-[a-z]{3}-\d{4}": "%d-%b-%Y",
    r"[a-z]{3}-\d\d?-\d{4}": "%b-%d-%Y",
}
MAX_DAYS = 130 * DAYS_PER_YEAR
SERIAL_DATES, YEARS = (15_000, 80_000), (1900, 2200)


def holds_days(table: Table, column: str) -> bool:
    """Whether the column counts days from the index date."""
    cells = table.column(column)
    if cells.dtype.is_temporal():
        return False
    text = _filled(cells)
    numbers = text.str.contains(r"^[+\-−]?[\d\s'’,]*([.,]\d+)?(e[+-]\d+)?$") & ~text.str.contains(r"^\d{8}$")
    return numbers.sum() > len(text) / 2


def read_day_counts(table: Table, column: str) -> np.ndarray:
    """`UNDATED` where blank."""
    numbers = table.numbers(column)
    table.refuse(np.abs(numbers) > MAX_DAYS, column, "neither a date nor a number of days within a lifetime.")
    given = numbers[~np.isnan(numbers)]
    for what, (low, high) in {"years": YEARS, "a spreadsheet's serial dates": SERIAL_DATES}.items():
        if "day" not in column.lower() and low <= given.min() and given.max() <= high:
            raise InputError(
                f"{table.name}, column '{column}' seems to hold {what}. Write dates as 2011-04-30, "
                "or put 'days' in the column's name if these are days from the index date."
            )
    return np.nan_to_num(np.floor(numbers), nan=UNDATED).astype(np.int32)


def date_order(table: Table, columns: Sequence[str]) -> DateOrder | None:
    """The order that more of the columns' dates can be read in, if there is one."""
    text = pl.concat([pl.Series(dtype=pl.String), *(_filled(table.column(name)) for name in columns)])
    readable = {order: day.count() for order, day in parse_dates(text).items()}
    return max(readable, key=readable.__getitem__) if len(set(readable.values())) > 1 else None


def read_dates(table: Table, column: str, order: DateOrder | None) -> np.ndarray:
    """Days since 1970, `UNDATED` where blank. Each distinct text is parsed once."""
    cells = table.column(column)
    if cells.dtype.is_temporal():
        return days(cells.dt.date(), UNDATED)
    cells, distinct = text_of(cells), _filled(cells)
    readings = parse_dates(distinct)
    if order is None:
        either = distinct.filter(readings["day_first"] != readings["month_first"])
        remedy = (
            "could be day or month first. Write dates as 2011-04-30, or set date_order to day_first or month_first."
        )
        table.refuse(cells.is_in(either.implode()), column, remedy, cells)
    day = readings[order or "day_first"]
    wrong = cells.is_in(distinct.filter(day.is_null()).implode())
    short = distinct.filter(_plain(distinct).str.contains(r"^\d\d?-(\d\d?|[a-z]{3})-\d\d$"))
    table.refuse(cells.is_in(short.implode()), column, "a year of two digits. Write dates as 2011-04-30.", cells)
    table.refuse(wrong, column, "not a date, or not spelt like the others. Write it as 2011-04-30.", cells)
    return cells.replace_strict(distinct, day, default=UNDATED, return_dtype=pl.Int32).to_numpy(writable=True)


def parse_dates(text: pl.Series) -> dict[DateOrder, pl.Series]:
    """Days since 1970 under each order, which most spellings do not depend on. Null where the text is no date."""
    plain = _plain(text)
    fixed = pl.select(pl.coalesce(_under(plain, shape, layout) for shape, layout in FORMATS.items())).to_series()
    return {order: _under(plain, OPEN_ORDER, layout).fill_null(fixed) for order, layout in ORDERS.items()}


def _filled(cells: pl.Series) -> pl.Series:
    text = text_of(cells.unique()).drop_nulls().unique()
    return text.filter(~text.str.to_lowercase().is_in([*BLANKS, "nat"]))


def _plain(text: pl.Series) -> pl.Series:
    """Without a weekday or a time of day, with short month names, and with dashes between the parts."""
    text = text.str.to_lowercase().str.replace(r"(t|,? +)\d\d?:\d\d.*$", "")
    text = text.str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "").str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
    return text.str.replace(r"([a-z]{3})[a-z]*", "-${1}-").str.replace_all(r"[-/.,\s]+", "-").str.strip_chars("-")


def _under(text: pl.Series, shape: str, layout: str) -> pl.Series:
    shaped = text.set(~text.str.contains(f"^{shape}$"), None)
    return shaped.str.to_date(layout, strict=False).cast(pl.Int32)
