"""What makes a well-formed cohort unfit to learn from."""

from collections.abc import Iterator, Sequence

import numpy as np

from causalmeta.data.cohort import Cohort, is_categorical

LEAKAGE_NEEDS = 50
"""Cases and controls, each, below which separation may be chance."""
LEAKAGE_SAMPLE = 2_000
# A strong measurement can honestly reach an AUROC of 0.99; a yes-or-no fact or a category cannot.
LEAKY_MEASUREMENT_AUROC = 0.998
LEAKY_CATEGORY_AUROC = 0.98
FEW_VALUES = 10


def source_problems(cohort: Cohort) -> list[str]:
    problems = []
    if not cohort.sources:
        problems.append("The cohort has no source task. Give at least one column the type task_label.")
    if not cohort.predictors and not len(cohort.history):
        problems.append("The cohort has neither predictors nor a history. Give at least one column the type predictor.")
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
        leaks = [f"predictor '{name}'" for name in _leaky_predictors(cohort, cases, controls)]
        gap = (totals[cases] > 0).mean(axis=0) - (totals[controls] > 0).mean(axis=0)
        # Counts can only separate the classes if most of one class has the code.
        for code in np.flatnonzero(np.maximum((totals[cases] > 0).mean(axis=0), np.abs(gap)) > 0.5):
            if _separates(*(totals[rows][:, [code]].toarray()[:, 0].astype(float) for rows in (cases, controls))):
                leaks.append(f"event code '{cohort.history.codes[code]}'")
        problems += [
            f"Leakage: {leak} separates the cases of '{task}' from its controls almost perfectly. "
            "Remove whatever was recorded from the index date on."
            for leak in leaks
        ]
    return problems


def _spread_sample(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // LEAKAGE_SAMPLE + 1]


def _leaky_predictors(cohort: Cohort, cases: np.ndarray, controls: np.ndarray) -> Iterator[str]:
    for name, values in cohort.predictors.items():
        if _separates(values[cases], values[controls]):
            yield name


def _separates(cases: np.ndarray, controls: np.ndarray) -> bool:
    levels, level = np.unique(np.concatenate([cases, controls]), return_inverse=True)
    in_cases, in_controls = (np.bincount(part, minlength=len(levels)) for part in np.split(level, [len(cases)]))
    if is_categorical(levels) or len(levels) <= FEW_VALUES:
        # Each person is scored by the others of their category, or many small categories would always separate.
        others = in_cases + in_controls
        scores = np.concatenate([(in_cases - 0.5) / others, (in_cases + 0.5) / others])
        _, rank = np.unique(scores, return_inverse=True)
        ranks = (
            np.bincount(part, weights, rank.max() + 1)
            for part, weights in zip(np.split(rank, 2), (in_cases, in_controls), strict=True)
        )
        return _auroc(*ranks) >= LEAKY_CATEGORY_AUROC
    # Blanks sort last. Being blank can itself give the label away, as with an age at diagnosis.
    blank_gap = abs(np.isnan(cases).mean() - np.isnan(controls).mean())
    known = ~np.isnan(levels)
    enough = min(in_cases[known].sum(), in_controls[known].sum()) >= LEAKAGE_NEEDS
    return 0.5 + blank_gap / 2 >= LEAKY_CATEGORY_AUROC or (
        enough and abs(_auroc(in_cases[known], in_controls[known]) - 0.5) + 0.5 >= LEAKY_MEASUREMENT_AUROC
    )


def _auroc(cases: np.ndarray, controls: np.ndarray) -> float:
    """From the number of cases and of controls at each score, in rising order."""
    return float(cases @ (np.cumsum(controls) - controls / 2) / (cases.sum() * controls.sum()))
