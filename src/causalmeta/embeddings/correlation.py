"""Each predictor's correlation with the label: association, not cause. It needs no history."""

from collections.abc import Sequence

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.disclosure import enough
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError
from causalmeta.core.settings import BaseSettings
from causalmeta.embeddings.base import assemble
from causalmeta.embeddings.people import Known, People, numeric_columns

USES_LABELS = True


class Settings(BaseSettings):
    pass


def embed(cohort: Cohort, settings: Settings, seed: int, tasks: Sequence[str]) -> Embeddings:
    columns = dict(numeric_columns(cohort))
    if not columns:
        raise InputError("correlation needs predictors, and the cohort has none that vary. Use chi2 or icp.")
    estimates = np.full((2, len(tasks), len(columns)), np.nan)
    for row, known in enumerate(map(People(cohort).known, tasks)):
        for axis, values in enumerate(columns.values()):
            estimates[:, row, axis] = _correlation(values[known.rows], known)
    return assemble(cohort, tasks, list(columns), *estimates)


def _correlation(values: np.ndarray, known: Known) -> tuple[float, float]:
    """Pearson's r and its standard error, over the people with a value; blank where it would give a few away."""
    measured = ~np.isnan(values)
    values, labels, weights = values[measured], known.labels[measured], known.weights[measured]
    if not enough(labels.sum(), (1 - labels).sum()) or not enough(np.count_nonzero(values != np.median(values))):
        return np.nan, np.nan
    covariance = np.cov(values, labels, aweights=weights)
    r = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    return r, (1 - r**2) / np.sqrt(max(weights.sum() - 3, 1))
