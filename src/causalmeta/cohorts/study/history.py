"""Yearly counts of the codes recorded before the index date."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from causalmeta.cohorts.study.records import RELATIVE_INDEX, UNDATED, Records, day_of
from causalmeta.core.cohort import History

PEOPLE_PER_PASS = 100_000


def yearly_history(records: Records, row_of: np.ndarray, index_date: date, listed: Collection[str]) -> History:
    """A code counts once a day, however many episodes or sources repeat it. `row_of` is -1 for people left out.

    Years are the calendar's, or with each person's own index date run up to 0, the year that ends with it.
    """
    events, own_dates = records.events, records.people.index
    index_date = index_date if own_dates is None else RELATIVE_INDEX
    index, last_year = day_of(index_date), (index_date - timedelta(days=1)).year
    shift, year_zero = (np.zeros(len(row_of), np.int32), 0) if own_dates is None else (index - own_dates, last_year)
    shortened = {code: records.coding.shorten(code, listed) for code in {c for part in events for c in part.codes}}
    codes = sorted(set(shortened.values()))
    place = {code: number for number, code in enumerate(codes)}

    # One sortable number per event, (row, year, code, day of the year), grouped so that each sort stays small.
    passes: list[list[np.ndarray]] = [[] for _ in range(0, row_of.max() + 1, PEOPLE_PER_PASS)]
    for part in events:
        day = part.day + shift[part.person]
        part = replace(part, day=day).take((day < index) & (part.day != UNDATED) & (row_of[part.person] >= 0))
        if not len(part):
            continue
        first = part.day.min()
        dates = np.arange(first, index).astype("datetime64[D]")
        years = dates.astype("datetime64[Y]")
        when = (years.astype(np.int64) + 1970) * len(codes) * 512 + (dates - years).astype(np.int64)
        what = np.array([place[shortened[code]] * 512 for code in part.codes])
        row = row_of[part.person]
        key = row.astype(np.int64) * ((last_year + 1) * len(codes) * 512) + when[part.day - first] + what[part.code]
        group = row // PEOPLE_PER_PASS
        for number, keys in enumerate(passes):
            keys.append(key[group == number])
    if not passes[0]:
        return History(last_year=last_year - year_zero)
    tallies = [_tally(np.concatenate(passes.pop(0)), len(codes), last_year + 1) for _ in range(len(passes))]
    person, year, code, count = (np.concatenate(column) for column in zip(*tallies, strict=True))
    used = np.bincount(code, minlength=len(codes)) > 0
    renumbered = (np.cumsum(used) - 1).astype(np.int32)
    kept = tuple(np.array(codes)[used].tolist())
    return History(person, year - year_zero, renumbered[code], count, kept, last_year - year_zero)


def _tally(key: np.ndarray, codes: int, years: int) -> tuple[np.ndarray, ...]:
    key.sort()
    key = key[np.diff(key, prepend=-1) > 0] // 512
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    count = np.diff(starts, append=len(key))
    key, code = np.divmod(key[starts], codes)
    person, year = np.divmod(key, years)
    return person.astype(np.int32), year.astype(np.int16), code.astype(np.int32), count.astype(np.int32)
