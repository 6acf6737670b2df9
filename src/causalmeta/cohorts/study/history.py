"""Yearly counts of the codes recorded before the index date."""

from collections.abc import Collection, Sequence
from datetime import timedelta

import numpy as np

from causalmeta.cohorts.study.design import Design
from causalmeta.cohorts.study.diseases import CATEGORY
from causalmeta.cohorts.study.records import UNDATED, Events, day_of
from causalmeta.data.cohort import History

PEOPLE_PER_PASS = 100_000


def history_code(code: str, listed: Collection[str]) -> str:
    """A diagnosis is cut to three characters, or to the longest code of a disease's list that covers it."""
    if ":" in code:
        return code
    return next((code[:n] for n in range(len(code), CATEGORY, -1) if code[:n] in listed), code[:CATEGORY])


def yearly_history(events: Sequence[Events], row_of: np.ndarray, design: Design) -> History:
    """A code counts once a day, however many episodes or sources repeat it. `row_of` is -1 for people left out."""
    listed = {code for disease, _ in design.diseases for code in disease.codes}
    shortened = {code: history_code(code, listed) for code in {code for part in events for code in part.codes}}
    codes = sorted(set(shortened.values()))
    place = {code: number for number, code in enumerate(codes)}
    index = day_of(design.index_date)
    last_year = (design.index_date - timedelta(days=1)).year

    # One sortable number per event, (row, year, code, day of the year), grouped so that each sort stays small.
    passes: list[list[np.ndarray]] = [[] for _ in range(0, row_of.max() + 1, PEOPLE_PER_PASS)]
    for part in events:
        part = part.take((part.day < index) & (part.day != UNDATED) & (row_of[part.person] >= 0))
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
        return History(last_year=last_year)
    tallies = [_tally(np.concatenate(passes.pop(0)), len(codes), last_year + 1) for _ in range(len(passes))]
    person, year, code, count = (np.concatenate(column) for column in zip(*tallies, strict=True))
    used = np.bincount(code, minlength=len(codes)) > 0
    renumbered = (np.cumsum(used) - 1).astype(np.int32)
    return History(person, year, renumbered[code], count, tuple(np.array(codes)[used].tolist()), last_year)


def _tally(key: np.ndarray, codes: int, years: int) -> tuple[np.ndarray, ...]:
    key.sort()
    key = key[np.diff(key, prepend=-1) > 0] // 512
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    count = np.diff(starts, append=len(key))
    key, code = np.divmod(key[starts], codes)
    person, year = np.divmod(key, years)
    return person.astype(np.int32), year.astype(np.int16), code.astype(np.int32), count.astype(np.int32)
