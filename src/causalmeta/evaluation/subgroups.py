"""Scores within groups of people. A group that cannot be shown keeps its row, with the reason."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.disclosure import MIN_CELL, coarse, common_categories, enough, quantile, stand_apart
from causalmeta.core.eligibility import levels_of
from causalmeta.core.errors import InputError
from causalmeta.core.names import position
from causalmeta.evaluation import shareable
from causalmeta.evaluation.truth import Truth

Subgroups = Sequence[str] | Mapping[str, Sequence[float] | None] | None
"""Predictors (or `environment`), each optionally with the values at which to cut it. None is sex and age."""

DEFAULT = (r"sex|gender|male|female", r"age")
"""Without a choice, the shortest name with one of these words, for each."""
MOST_GROUPS = 30
MOST_VALUES = 4
"""A number with no more values than this is a category."""
OTHERS = "blank or other"
ABSORBED_SHARE = 0.05
COVERS = "hidden, or a smaller group would follow by subtraction"
ABSORBS = "includes the few people of groups that are not shown"


class Group(NamedTuple):
    variable: str
    name: str
    truth: Truth | None
    """None if the group is not shown."""
    note: str

    @property
    def columns(self) -> dict[str, Any]:
        return {"variable": self.variable, "group": self.name, "note": self.note}


def group_people(cohort: Cohort, subgroups: Subgroups = None) -> dict[str, np.ndarray]:
    """Each person's group under each variable, as text; "" for blank and for categories too rare to name."""
    columns = {**cohort.predictors, **({} if cohort.environment is None else {"environment": cohort.environment})}
    if subgroups is None:
        found = (
            [name for name in columns if re.search(rf"(?i)(?<![a-z])({words})(?![a-z])", name)] for words in DEFAULT
        )
        subgroups = [min(names, key=len) for names in found if names]
    groups = {}
    for name, cuts in (subgroups if isinstance(subgroups, Mapping) else dict.fromkeys(subgroups)).items():
        values = list(columns.values())[position(name, list(columns), "subgroup predictor")]
        if is_categorical(values) and cuts:
            raise InputError(f"Subgroups: '{name}' holds categories, so it takes no values to cut at.")
        named = values.astype(str) if is_categorical(values) else _bands(values, cuts)
        groups[name] = np.where(np.isin(named, common_categories(named)[:MOST_GROUPS]), named, "")
    return groups


def _bands(values: np.ndarray, cuts: Sequence[float] | None) -> np.ndarray:
    """In thirds, unless `cuts` are given."""
    known = ~np.isnan(values)
    if not cuts and len(np.unique(values[known])) <= MOST_VALUES:
        return np.where(known, levels_of(values), "")
    low, high = (quantile(values, share) for share in (1 / 3, 2 / 3))
    edges = np.unique(np.array(cuts or (np.round([low, high]) if high - low > 2 else coarse([low, high], 3))))
    names = [f"under {edges[0]:g}", *(f"{a:g} to under {b:g}" for a, b in pairwise(edges)), f"{edges[-1]:g} and over"]
    return np.where(known, np.array(names)[np.searchsorted(edges, values, "right")], "")


def shareable_groups(truth: Truth, groups: Mapping[str, np.ndarray]) -> list[Group]:
    """Such that neither a group nor what is left of the whole without the groups has too few cases or controls."""
    parts = [(variable, *part) for variable, names in groups.items() for part in _partition(truth, truth.align(names))]
    shown = [members for _, _, members, _ in parts if members is not None]
    apart = iter(stand_apart(np.column_stack(shown)) if shown else [])
    clashing = {variable for variable, _, members, _ in parts if members is not None and not next(apart)}
    return [
        Group(variable, name, None, f"hidden: under {MIN_CELL} people tell one of these groups from an earlier one")
        if variable in clashing
        else Group(variable, name, None if members is None else truth.within(members), note)
        for variable, name, members, note in parts
    ]


def _partition(truth: Truth, names: np.ndarray) -> list[tuple[str, np.ndarray | None, str]]:
    def large(members: np.ndarray) -> bool:
        return bool(enough(np.sum(members & truth.cases), np.sum(members & truth.controls)))

    groups = {str(name) or OTHERS: names == name for name in sorted(np.unique(names), key=_reading_order)}
    notes = {name: "" if large(members) else shareable.TOO_FEW for name, members in groups.items()}
    shown = {name: members for name, members in groups.items() if not notes[name]}
    rest = ~np.any([np.zeros(len(names), bool), *shown.values()], axis=0)
    if shown and rest.any() and not large(rest):
        smallest, largest = (pick(shown, key=lambda name: shown[name].sum()) for pick in (min, max))
        if rest.sum() <= max(ABSORBED_SHARE * shown[largest].sum(), MIN_CELL - 1):
            shown[largest], notes[largest] = shown[largest] | rest, ABSORBS
        else:
            del shown[smallest]
            notes[smallest] = COVERS
    return [(name, shown.get(name), note) for name, note in notes.items()]


def _reading_order(name: str) -> tuple[bool, bool, float, str]:
    first = name.split(" ")[0]
    number = float(first) if first.removeprefix("-").replace(".", "", 1).isdecimal() else np.inf
    return not name, not name.startswith("under "), number, name


def subgroup_scores(truth: Truth, risk: np.ndarray, groups: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """For each of `group_people`'s groups, its `columns` and every shareable score with `_low` and `_high`."""
    rows = []
    for group in shareable_groups(truth, groups):
        part, own = (group.truth, truth.risks(risk)) if group.truth else (Truth.of([]), [])
        rows.append(group.columns | shareable.columns_of(shareable.scores(part, own)))
    return rows
