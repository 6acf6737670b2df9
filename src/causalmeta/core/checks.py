"""What makes a cohort unfit to learn from."""

from collections.abc import Iterator

import numpy as np

from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.errors import listing
from causalmeta.core.wild_values import MOST_STRAYS, WildValues, rows_holding, wild_values


def source_problems(cohort: Cohort) -> list[str]:
    problems = []
    if not cohort.sources:
        problems.append("The cohort has no source task. Give at least one column the type task_label.")
    if not cohort.predictors and not len(cohort.history):
        problems.append("The cohort has neither predictors nor a history. Give at least one column the type predictor.")
    return problems + one_class_problems(cohort) + mixed_unit_problems(cohort)


def one_class_problems(cohort: Cohort) -> list[str]:
    held = {word: (cohort.labels == label).any(axis=0) for word, label in (("cases", 1), ("controls", 0))}
    problems = []
    for column, task in enumerate(cohort.tasks):
        if task.role == "source" and (absent := [word for word in held if not held[word][column]]):
            problems.append(
                f"Source task '{task.name}' has no {' and no '.join(absent)}. It needs both classes; remove it."
            )
    return problems


def mixed_unit_problems(cohort: Cohort) -> list[str]:
    return [
        f"Predictor '{name}' seems to be in two units: many values lie far from the others, which are around "
        f"{np.nanmedian(wild.blanked(values)):.2g} ({rows_holding(apart, values)}). "
        "Convert them to one unit, or if they are right, give logarithms."
        for name, values, wild in _measurements(cohort)
        if (apart := wild.strays | wild.far).sum() > MOST_STRAYS * (~np.isnan(values)).sum()
        and len(np.unique(values[apart])) >= 5
    ]


def wild_value_notes(cohort: Cohort) -> list[str]:
    """The values that learners will take for blanks, and those that are kept but worth a look."""
    notes = []
    for name, values, wild in _measurements(cohort):
        if wild.codes:
            codes = listing(f"{code:.15g}" for code in wild.codes)
            where = rows_holding(np.isin(values, wild.codes), values)
            notes.append(f"Predictor '{name}' seems to use {codes} for 'no answer' ({where}). That counts as blank.")
        if wild.strays.any():
            where = rows_holding(wild.strays, values)
            notes.append(f"Predictor '{name}' holds what cannot be a measurement ({where}). It counts as blank.")
        if wild.far.any():
            where = rows_holding(wild.far, values)
            notes.append(f"Predictor '{name}' holds values far above the rest ({where}). They count as very high.")
    return notes


def _measurements(cohort: Cohort) -> Iterator[tuple[str, np.ndarray, WildValues]]:
    return ((name, x, wild_values(x)) for name, x in cohort.predictors.items() if not is_categorical(x))
