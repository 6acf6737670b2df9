"""Columns of the people table that tell how follow-up ended, and so would leak the future as predictors."""

import re
from collections.abc import Mapping

import numpy as np

from causalmeta.cohorts.study.records import NEVER
from causalmeta.core.cohort import is_categorical
from causalmeta.core.errors import InputError
from causalmeta.core.names import column_key

LIKE_AN_END = (
    r"(is_|has_)?(dead|death|deceased|alive|mortality|vital|censor(ed)?)(_(flag|status|event|indicator))?|status"
)
ENOUGH_PEOPLE = 20
NEARLY_ALL = 0.98
FEW_VALUES = 5


def refuse_hindsight(
    place: str, predictors: Mapping[str, np.ndarray], death: np.ndarray, followed: np.ndarray, index: np.ndarray
) -> None:
    """`followed` is each person's days from the index date to death or the last contact."""
    died = death != NEVER
    for name, values in predictors.items():
        ignore = f"people={{ignore: [{name}]}}"
        if not died.any() and re.fullmatch(LIKE_AN_END, column_key(name)):
            raise InputError(
                f"{place}, column '{name}' seems to say how follow-up ended, which no predictor may know. If it is 1 "
                f"for a death, set people={{died: {name}}}. Otherwise set {ignore}, or rename it if known earlier."
            )
        if _marks(values, died) or (_rises_with(values, followed) and not _rises_with(values, -index)):
            raise InputError(
                f"{place}, column '{name}' gives away who died or how long they were followed, which no predictor may "
                f"know. Set {ignore}."
            )


def _marks(values: np.ndarray, died: np.ndarray) -> bool:
    if min(died.sum(), (~died).sum()) < ENOUGH_PEOPLE:
        return False
    levels, level = np.unique(values.astype(str) if is_categorical(values) else values, return_inverse=True)
    if len(levels) > FEW_VALUES:
        level = (values == "" if is_categorical(values) else np.isnan(values)).astype(int)
    marked = (np.bincount(level, died) > np.bincount(level) / 2)[level]
    return min(marked[died].mean(), (~marked[~died]).mean()) >= NEARLY_ALL


def _rises_with(values: np.ndarray, days: np.ndarray) -> bool:
    if is_categorical(values) or (known := ~np.isnan(values)).sum() < ENOUGH_PEOPLE:
        return False
    return bool(
        np.ptp(values[known]) and np.ptp(days[known]) and np.corrcoef(values[known], days[known])[0, 1] >= NEARLY_ALL
    )
