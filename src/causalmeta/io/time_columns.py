"""Follow-up as columns of tabular_data, in years from the index date.

A `time` column of a task holds when its time at risk ended. One of no task holds when each person was last seen or
died, and fills the blanks of those without the disease. A task with no `time` column has plain labels.
"""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.errors import InputError, Problems
from causalmeta.core.outcomes import SAME_TIME, FollowUp
from causalmeta.io.column_metadata import Entry, Metadata
from causalmeta.io.columns import Table

log = logging.getLogger(__name__)

MAX_YEARS = 120


def read_follow_up(
    table: Table, metadata: Metadata, tasks: Sequence[Task], labels: np.ndarray, problems: Problems
) -> FollowUp | None:
    """A case after the horizon becomes a 0 in `labels`."""
    if not metadata.of("time") or not tasks:
        return None
    own = {entry.task.casefold(): entry.name for entry in metadata.of("time")}
    if list(own) == [""] and len(metadata.tasks) > 1:
        raise InputError(
            f"{metadata.name}: '{own['']}' cannot say when each disease began. "
            "Give each task a column of type time, with the task's name in task_cohort."
        )
    if list(own) == [""]:
        own = {tasks[0].name.casefold(): own[""]}
    last_seen = _years(table, own[""]) if "" in own else np.full(len(table), np.nan)
    deaths = {entry.task.casefold(): table.flags(entry.name) == 1 for entry in metadata.of("death")}
    years, died = np.full_like(labels, np.nan), np.zeros_like(labels, bool)
    for place, key in enumerate(task.name.casefold() for task in tasks):
        with problems.gather():
            if key in own:
                years[:, place] = ends = _ends(table, own[key], labels[:, place], last_seen)
                at_end = ~(ends < last_seen - SAME_TIME)
                died[:, place] = deaths.get(key, deaths.get("", False) & at_end) & (labels[:, place] == 0)
    horizon = next((entry.horizon for entry in metadata.entries if entry.horizon > 0), None)
    if horizon is None:
        horizon = float(np.fmax.reduce(years, axis=None, initial=SAME_TIME))
        log.warning("%s gives no horizon_years, so risks are for the longest time, %.3g years.", metadata.name, horizon)
    late = years > np.float32(horizon)
    labels[late], died[late], years[late] = 0, False, horizon
    return FollowUp(float(horizon), years, died)


def check_horizon(cohort: Cohort) -> None:
    if (times := cohort.follow_up) is not None and cohort.outcomes.lost.any():
        longest = np.nanmax(times.years)
        if longest < times.horizon - SAME_TIME:
            raise InputError(
                f"Nobody was followed for {times.horizon:g} years; the longest time is {longest:.3g}. "
                "Shorten horizon_years in col_metadata."
            )


def _years(table: Table, column: str) -> np.ndarray:
    years = table.numbers(column)
    table.refuse(years < 0, column, "a negative time. Leave the label blank for those who had the disease already.")
    table.refuse(years > MAX_YEARS, column, f"over {MAX_YEARS}. Give times in years, not days or dates.")
    return years


def _ends(table: Table, column: str, labels: np.ndarray, last_seen: np.ndarray) -> np.ndarray:
    ends, counted = _years(table, column), ~np.isnan(labels)
    table.refuse(counted & (ends > last_seen + SAME_TIME), column, "after death or the last contact. Correct either.")
    ends = np.where(np.isnan(ends) & (labels == 0), last_seen, ends)
    table.refuse(counted & np.isnan(ends), column, "blank. Give the years until the disease, death or last contact.")
    return np.where(counted, ends, np.nan)


def follow_up_columns(cohort: Cohort) -> Iterator[tuple[pl.Series, Entry]]:
    if (times := cohort.follow_up) is None:
        return
    last_seen = np.fmax.reduce(times.years, axis=1, initial=np.nan)
    last_seen[~(cohort.labels == 0).any(axis=1)] = np.nan
    yield _column("follow_up_years", last_seen), Entry("follow_up_years", "time", horizon=times.horizon)
    deaths = np.asarray(times.died.any(axis=1))
    yield pl.Series("died_in_follow_up", deaths).cast(pl.Int8), Entry("died_in_follow_up", "death")
    for task, labels, years, died in zip(cohort.task_names, cohort.labels.T, times.years.T, times.died.T, strict=True):
        counted, at_end = ~np.isnan(labels), (labels == 0) & (years == last_seen)
        if np.isnan(years[counted]).all() and counted.any():
            continue
        name = f"{task}_years"
        yield _column(name, np.where(counted & ~at_end, years, np.nan)), Entry(name, "time", task)
        if (counted & (died != (deaths & at_end))).any():
            yield pl.Series(f"{task}_died", died).cast(pl.Int8), Entry(f"{task}_died", "death", task)


def _column(name: str, years: np.ndarray) -> pl.Series:
    return pl.Series(name, years, pl.Float32, nan_to_null=True)
