"""Who has a label for a task that routine records miss."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from causalmeta.cohorts.plain.layout import RecordsDesign
from causalmeta.cohorts.plain.roster import Roster
from causalmeta.cohorts.study.coding import Coding
from causalmeta.core.errors import listing
from causalmeta.io.tables import read_table


def read_assessed(
    path: Path | None, design: RecordsDesign, roster: Roster, coding: Coding, known: Collection[str]
) -> dict[str, np.ndarray]:
    """By task, or by code where that is no task."""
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
    return examined
