"""The people table: who was followed, from when and until when, and their predictors."""

import logging
from pathlib import Path

import numpy as np

from causalmeta.cohorts.plain.hindsight import refuse_hindsight
from causalmeta.cohorts.plain.layout import RecordsDesign
from causalmeta.cohorts.plain.roster import Roster
from causalmeta.cohorts.study.date_columns import date_order, read_dates
from causalmeta.cohorts.study.records import DAYS_PER_YEAR, NEVER, RELATIVE_INDEX, UNDATED, People, day_of
from causalmeta.core.errors import InputError, Problems
from causalmeta.io.cohort_tables import read_ids, read_predictor, read_sampling_weights
from causalmeta.io.columns import Table
from causalmeta.io.tables import read_table

log = logging.getLogger(__name__)

TIMES = ("index_date", "end_date", "death_date", "birth_date")
OLDEST = 120
ENOUGH_DEATHS, FEW_SEEN_DYING = 10, 0.05


def read_people(path: Path, design: RecordsDesign) -> tuple[People, Roster]:
    layout = design.people
    table = read_table(path, layout.expected)
    if not len(table):
        raise InputError(f"{table.name} has no rows. Give one row per person.")
    found = {role: layout.column(table, role) for role in (["id"] if design.score_only else ["id", "end_date"])}
    found |= {role: name for role in layout.roles() if (name := layout.find(table, role))}
    roster = _roster(table, found, design)
    everyone = np.arange(len(table))
    when = {role: roster.days(table, found[role], everyone) for role in TIMES[1:] if role in found}
    if design.score_only:
        death, seen = when.get("death_date", np.full(len(table), UNDATED)), np.full(len(table), NEVER, np.int32)
        death = np.where(death == UNDATED, NEVER, death)
    else:
        death, seen = _ends(table, found, when, roster)
    first_day = roster.index + design.index_day_is_history
    roster.note(table, np.minimum(death, seen) < first_day, "follow-up ends before it starts, so they are left out")

    problems, predictors, exclusions = Problems(), {}, {}
    taken = {*found.values(), *(table.column(name).name for name in layout.ignore)}
    for name in (name for name in table.columns if name not in taken):
        with problems.gather():
            predictors[name] = read_predictor(table, name)
    if problems.found:
        raise InputError(*problems.found, "To leave a column out of the predictors, set people={ignore: [NAME]}.")
    if not design.score_only:
        refuse_hindsight(table.name, predictors, death, np.minimum(death, seen) - roster.index, roster.index)
    if "birth_date" in when:
        age = np.where(when["birth_date"] == UNDATED, np.nan, roster.index - when["birth_date"]) / DAYS_PER_YEAR
        table.refuse(age > OLDEST, found["birth_date"], f"over {OLDEST} years before the index date. Correct either.")
        exclusions["born after the index date"] = age < 0
        predictors |= {} if table.find("age") in predictors else {"age": age.round(2)}
    own_dates = "index_date" in found or not roster.dated
    people = People(
        roster.ids,
        predictors,
        table.values(found["environment"]).fill_null("").to_numpy() if "environment" in found else None,
        death,
        seen,
        np.full(len(table), NEVER, np.int32),
        exclusions,
        id_column=found["id"],
        index=first_day if own_dates else None,
        weights=read_sampling_weights(table, found["sampling_weight"]) if "sampling_weight" in found else None,
    )
    return people, roster


def _roster(table: Table, found: dict[str, str], design: RecordsDesign) -> Roster:
    order = date_order(table, [found[role] for role in TIMES if role in found])
    index = np.full(len(table), day_of(design.index_date or RELATIVE_INDEX), np.int32)
    if column := found.get("index_date"):
        own = read_dates(table, column, design.date_order or order)
        if design.index_date:
            log.warning("%s has index dates, so %s applies only where they are blank.", table.name, design.index_date)
        else:
            table.refuse(
                own == UNDATED, column, "blank. Fill it in, remove the row, or give --index-date for such rows."
            )
        index = np.where(own == UNDATED, index, own)
    dated = bool(column or design.index_date)
    return Roster(read_ids(table, found["id"]), index, dated, design.date_order, {table.name: order} if order else {})


def _ends(
    table: Table, found: dict[str, str], when: dict[str, np.ndarray], roster: Roster
) -> tuple[np.ndarray, np.ndarray]:
    """The days of death and of the last contact."""
    seen, death = when["end_date"], when.get("death_date", np.full(len(table), UNDATED))
    if "died" in found:
        died = table.flags(found["died"])
        table.refuse(np.isnan(died) & (death == UNDATED), found["died"], "blank. Write 1 for a death, else 0.")
        table.refuse((died == 0) & (death != UNDATED), found["died"], "0 beside a date of death. Correct either.")
        death = np.where((died == 1) & (death == UNDATED), seen, death)
    elif "death_date" not in found:
        log.warning("%s has no death_date, so deaths count as losses, which overstates risks.", table.name)
    seen = np.where(seen == UNDATED, death, seen)
    table.refuse(seen == UNDATED, found["end_date"], "blank. Give the last day on which a diagnosis would be known.")
    dead = death != UNDATED
    if dead.sum() >= ENOUGH_DEATHS and np.mean(death[dead] <= seen[dead]) < FEW_SEEN_DYING:
        # The column holds the last visit alive. Taken as it stands, it would turn every death into a loss.
        soon = (death > seen) & (death <= seen + DAYS_PER_YEAR)
        roster.note(table, soon, "died within a year of the last contact, so followed until death")
        seen = np.where(soon, death, seen)
    roster.note(table, death > seen, "died after the last contact, so followed only until that contact")
    return np.where(death == UNDATED, NEVER, death).astype(np.int32), seen
