"""What a source of dated records hands to the epidemiology. Dates are days since 1970."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from causalmeta.cohorts.study.coding import Coding

NEVER = np.iinfo(np.int32).max
UNDATED = np.iinfo(np.int32).min
SIMULATED_MARK = "SIMULATED.md"
"""The file by which an export says that the simulator wrote it."""
SIMULATED_TITLE = "the simulated biobank"
EPOCH = date(1970, 1, 1)
RELATIVE_INDEX = date(2001, 1, 1)
"""Stands for the index date where only the days from it matter."""
DAYS_PER_YEAR = 365.25
STRAY_DATES, SLACK_DAYS = 10, 31


def day_of(when: date) -> int:
    return (when - EPOCH).days


def days(dates: pl.Series, blank: int = NEVER) -> np.ndarray:
    return dates.cast(pl.Int32).fill_null(blank).to_numpy(writable=True)


def as_dates(day: np.ndarray) -> pl.Series:
    return pl.Series(day, dtype=pl.Int32).replace([NEVER, UNDATED], None).cast(pl.Date)


@dataclass(frozen=True)
class Events:
    """Parallel int32 arrays, in any order and with any repeats."""

    person: np.ndarray
    """Rows of `People`."""
    day: np.ndarray
    """`UNDATED` where the record has no usable date."""
    code: np.ndarray
    """Positions in `codes`."""
    codes: tuple[str, ...]
    """At full length, as `Coding` spells them."""

    def __len__(self) -> int:
        return len(self.person)

    def take(self, kept: np.ndarray) -> Self:
        return type(self)(self.person[kept], self.day[kept], self.code[kept], self.codes)


@dataclass(frozen=True)
class People:
    ids: np.ndarray
    covariates: Mapping[str, np.ndarray]
    """As `Cohort.predictors`, all known before the index date."""
    environment: np.ndarray | None
    death: np.ndarray
    lost: np.ndarray
    """The last day of follow-up of someone who left; `NEVER` for the others."""
    covered_until: np.ndarray
    """The last day for which the source of diagnoses is complete."""
    exclusions: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The source's own reasons to leave people out, as masks."""
    index: np.ndarray | None = None
    """The first day of follow-up, where each person has their own."""
    weights: np.ndarray | None = None
    id_column: str = "PATIENT_ID"

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Records:
    people: People
    events: Sequence[Events]
    title: str
    simulated: bool = False
    coding: Coding = field(default_factory=Coding)
    assessed: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For each task that routine records miss, who was examined for it."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Of codes, as the user spells them."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)


def records_end(events: Sequence[Events], enough: int) -> int:
    """The day up to which a source seems complete; `NEVER` with fewer than `enough` records."""
    if sum(map(len, events)) < enough:
        return NEVER
    latest = [np.partition(part.day, -min(STRAY_DATES, len(part)))[-STRAY_DATES:] for part in events if len(part)]
    return int(np.sort(np.concatenate(latest))[-STRAY_DATES]) + SLACK_DAYS
