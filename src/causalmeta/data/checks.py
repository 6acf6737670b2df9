"""What makes a cohort unfit to learn from."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from causalmeta.data.cohort import Cohort, is_categorical

LEAKAGE_NEEDS = 50
"""Cases and controls, each, below which separation may be chance."""
LEAKAGE_SAMPLE = 2_000
# A strong measurement can honestly reach an AUROC of 0.99; a yes-or-no fact or a category cannot.
LEAKY_MEASUREMENT_AUROC = 0.998
LEAKY_CATEGORY_AUROC = 0.97
FEW_VALUES = 10


def source_problems(cohort: Cohort) -> list[str]:
    problems = []
    if not cohort.sources:
        problems.append("The cohort has no source task. Give at least one column the type task_label.")
    if not cohort.predictors and not len(cohort.history):
        problems.append("The cohort has neither predictors nor a history. Give at least one column the type predictor.")
    return problems + one_class_problems(cohort)


def one_class_problems(cohort: Cohort) -> list[str]:
    problems = []
    for task in cohort.sources:
        labels = cohort.labels_of(task)
        if absent := [word for word, label in (("cases", 1), ("controls", 0)) if not (labels == label).any()]:
            problems.append(f"Source task '{task}' has no {' and no '.join(absent)}. It needs both classes; remove it.")
    return problems


def leakage_problems(cohort: Cohort, tasks: Sequence[str]) -> list[str]:
    """Predictors and event codes that give away the label of one of `tasks`."""
    totals = cohort.history.totals(len(cohort))
    problems = []
    for task in tasks:
        labels = cohort.labels_of(task)
        cases, controls = (_spread_sample(np.flatnonzero(labels == label)) for label in (1, 0))
        if min(len(cases), len(controls)) < LEAKAGE_NEEDS:
            continue
        leaks = [f"predictor '{name}'" for name, x in cohort.predictors.items() if _separates(x[cases], x[controls])]
        leaks += [
            f"event code '{cohort.history.codes[code]}'" for code in _leaky_codes(totals[cases], totals[controls])
        ]
        problems += [
            f"Leakage: {leak} separates the cases of '{task}' from its controls almost perfectly. "
            "Remove whatever was recorded from the index date on."
            for leak in leaks
        ]
    return problems


def _spread_sample(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // LEAKAGE_SAMPLE + 1]


def _leaky_codes(cases: sparse.csr_array, controls: sparse.csr_array) -> Iterator[int]:
    # Counts can only separate the classes if most of one class has the code.
    for code in np.flatnonzero(np.maximum((cases > 0).mean(axis=0), (controls > 0).mean(axis=0)) > 0.5):
        if _separates(*(counts[:, [code]].toarray()[:, 0].astype(float) for counts in (cases, controls))):
            yield int(code)


def _separates(cases: np.ndarray, controls: np.ndarray) -> bool:
    levels, level = np.unique(np.concatenate([cases, controls]), return_inverse=True)
    in_cases, in_controls = (np.bincount(part, minlength=len(levels)) for part in np.split(level, [len(cases)]))
    if is_categorical(levels) or len(levels) <= FEW_VALUES:
        return _category_auroc(in_cases, in_controls) >= LEAKY_CATEGORY_AUROC
    # One value is a yes-or-no fact of its own, such as a blank age at diagnosis or zero days in hospital.
    if 0.5 + np.abs(in_cases / len(cases) - in_controls / len(controls)).max() / 2 >= LEAKY_CATEGORY_AUROC:
        return True
    in_cases, in_controls = in_cases[~np.isnan(levels)], in_controls[~np.isnan(levels)]
    if min(in_cases.sum(), in_controls.sum()) < LEAKAGE_NEEDS:
        return False
    return 0.5 + abs(_auroc(in_cases, in_controls) - 0.5) >= LEAKY_MEASUREMENT_AUROC


def _category_auroc(cases: np.ndarray, controls: np.ndarray) -> float:
    """Each person is scored by the others of their category, or many small categories would always separate."""
    people = cases + controls
    _, rank = np.unique(np.concatenate([(cases - 0.5) / people, (cases + 0.5) / people]), return_inverse=True)
    of_cases, of_controls = np.split(rank, 2)
    return _auroc(np.bincount(of_cases, cases, len(rank)), np.bincount(of_controls, controls, len(rank)))


def _auroc(cases: np.ndarray, controls: np.ndarray) -> float:
    """From the number of cases and of controls at each score, in rising order."""
    return float(cases @ (np.cumsum(controls) - controls / 2) / (cases.sum() * controls.sum()))
