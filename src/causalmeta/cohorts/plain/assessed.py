"""Who has a label for a task that routine records miss."""

import logging
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from causalmeta.cohorts.plain.layout import RecordsDesign
from causalmeta.cohorts.plain.roster import Roster
from causalmeta.cohorts.study.coding import Coding
from causalmeta.data.errors import listing, unknown
from causalmeta.data.icd import find_code
from causalmeta.data.tables import read_table

log = logging.getLogger(__name__)

MISSPELT = 0.8


def read_assessed(
    path: Path | None, design: RecordsDesign, roster: Roster, coding: Coding, recorded: Collection[str]
) -> dict[str, np.ndarray]:
    """By task, or by code where that is no task. A target that neither table mentions has no labels at all."""
    known = {each for code in recorded for each in coding.above(code)}
    tasks = {coding.spell(name): name for name in design.task_names}
    examined: dict[str, np.ndarray] = {}
    if path:
        table = read_table(path, design.assessed.expected)
        owner, what = (design.assessed.column(table, role) for role in ("id", "task"))
        person, cells = roster.persons(table, owner), table.keywords(what)
        table.refuse(cells.is_null(), what, "blank. Name the task, or remove the row.")
        for typed in cells.unique().sort():
            rows, key = (cells == typed).to_numpy(), coding.spell(typed)
            if key not in tasks and (
                key not in known or any(key in map(coding.spell, d.codes) for d, _ in design.diseases)
            ):
                table.refuse(rows, what, f"not the name of a task. They are {listing(design.task_names, 20)}.", cells)
            people = examined.setdefault(tasks.get(key, key), np.zeros(len(roster.ids), bool))
            people[person[rows & (person >= 0)]] = True
    for disease, role in design.diseases:
        codes = [coding.spell(code) for code in disease.codes]
        if known.isdisjoint(codes) and disease.name not in examined:
            misspelt = get_close_matches(codes[0], known, cutoff=MISSPELT) and not find_code(
                codes[0], coding.vocabulary
            )
            if role == "source" or misspelt:
                raise unknown("event code", codes[0], sorted(recorded))
            log.warning("No event has a code of %s, so nobody is labelled for it.", disease.name)
            examined[disease.name] = np.zeros(len(roster.ids), bool)
    return examined
