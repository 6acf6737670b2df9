"""The measurements table: the last value before the index date is a predictor."""

from pathlib import Path

import numpy as np
import polars as pl

from causalmeta.cohorts.plain.layout import MeasurementsLayout
from causalmeta.cohorts.plain.roster import Roster
from causalmeta.cohorts.study.records import UNDATED
from causalmeta.core.cohort import is_categorical
from causalmeta.core.errors import InputError, Problems, listing
from causalmeta.core.names import fold, position
from causalmeta.io.cohort_tables import read_predictor
from causalmeta.io.columns import Table
from causalmeta.io.large_tables import table_blocks

MAX_MEASUREMENTS = 2_000


def read_measurements(
    path: Path, layout: MeasurementsLayout, roster: Roster, first_day: np.ndarray
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The predictors, and their units."""
    parts, names, separator = [], set(), ""
    for table in table_blocks(path, layout.expected):
        owner, when, what, value = (layout.column(table, role) for role in ("id", "date", "name", "value"))
        unit, separator = layout.find(table, "unit"), table.separator
        person, name = roster.persons(table, owner), table.keywords(what)
        day, given = roster.days(table, when, person), (person >= 0) & table.values(value).is_not_null().to_numpy()
        table.refuse(name.is_null(), what, "blank. Name the measurement, or remove the row.")
        roster.note(table, given & (day == UNDATED), "undated, and left out")
        names |= set(name.unique())
        rows = pl.DataFrame({"person": person, "day": day, "value": table.column(value), "row": table.rows})
        rows = rows.with_columns(
            key=name.str.to_lowercase(), unit=table.text(unit) if unit else pl.lit(None, pl.String)
        )
        parts.append(_last(rows.filter(given & (day != UNDATED) & (day < first_day[person]))))
    spelt = sorted(names)
    ignored = {fold(spelt[position(name, spelt, "measurement")]) for name in layout.ignore}
    if len(names) - len(ignored) > MAX_MEASUREMENTS:
        raise InputError(f"{path} has {len(names):,} measurements, and the limit is {MAX_MEASUREMENTS:,}. Keep fewer.")
    spelling = {name.lower(): name for name in reversed(spelt)}
    problems, predictors, units = Problems(), {}, {}
    for own in _last(pl.concat(parts)).sort("key", "row").partition_by("key") if parts else ():
        if fold(name := spelling[own["key"][0]]) not in ignored:
            with problems.gather():
                table = Table(own.select(pl.col("value").alias(name)), str(path), own["row"].to_numpy(), separator)
                predictors[name] = _by_person(read_predictor(table, name), own["person"].to_numpy(), len(first_day))
                units[name] = _one_unit(own["unit"], f"{path}: '{name}'")
    problems.raise_any()
    return predictors, {name: unit for name, unit in units.items() if unit}


def _last(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("day") == pl.col("day").max().over("person", "key"))


def _one_unit(units: pl.Series, place: str) -> str:
    distinct = {fold(unit): unit for unit in units.drop_nulls().unique().sort()}
    if len(distinct) > 1:
        raise InputError(f"{place} is in several units: {listing(distinct.values())}. Convert it to one.")
    return next(iter(distinct.values()), "")


def _by_person(values: np.ndarray, person: np.ndarray, people: int) -> np.ndarray:
    """Numbers of one day are averaged, and categories that disagree are blank, so that row order does not matter."""
    if is_categorical(values):
        chosen = np.full(people, "", object)
        chosen[person] = values
        chosen[person[chosen[person] != values]] = ""
        return chosen
    counts = np.bincount(person, minlength=people)
    return np.bincount(person, values, people) / np.where(counts, counts, np.nan)
