"""Each predictor's correlation with the label: association, not cause. It needs no history."""

from collections.abc import Iterator, Sequence

import numpy as np

from causalmeta.data.cohort import Cohort, is_categorical
from causalmeta.data.embeddings import Embeddings
from causalmeta.data.errors import InputError
from causalmeta.data.settings import BaseSettings
from causalmeta.embeddings.base import assemble
from causalmeta.learners.features import Category


class Settings(BaseSettings):
    pass


def embed(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> Embeddings:
    columns = dict(_numeric_columns(cohort))
    if not columns:
        raise InputError("correlation needs predictors, and the cohort has none that vary. Use chi2 or icp.")
    estimates = np.full((2, len(tasks), len(columns)), np.nan)
    for row, task in enumerate(tasks):
        labels = cohort.labels_of(task)
        counted = np.flatnonzero(~np.isnan(labels))
        for axis, values in enumerate(columns.values()):
            estimates[:, row, axis] = _correlation(values[counted], labels[counted])
    return assemble(cohort, tasks, list(columns), *estimates)


def _numeric_columns(cohort: Cohort) -> Iterator[tuple[str, np.ndarray]]:
    """Categories give an axis per level, named as the learners name their features."""
    for name, values in cohort.predictors.items():
        if is_categorical(values):
            category = Category.fit(name, values)
            yield from zip(category.features, category.apply(values), strict=True)
        else:
            yield name, values


def _correlation(values: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Pearson's r and its standard error, over the people with a value."""
    known = ~np.isnan(values)
    values, labels = values[known], labels[known]
    if len(values) < 4 or np.ptp(values) == 0 or np.ptp(labels) == 0:
        return np.nan, np.nan
    r = np.corrcoef(values, labels)[0, 1]
    return r, (1 - r**2) / np.sqrt(len(values) - 3)
