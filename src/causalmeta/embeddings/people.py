"""The people behind one task's row, weighted so that those whose outcome is known stand for the lost."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from causalmeta.core.censoring import censoring_weights
from causalmeta.core.cohort import Cohort, is_categorical
from causalmeta.core.disclosure import enough
from causalmeta.core.randomness import permanent_random_numbers
from causalmeta.core.wild_values import measured
from causalmeta.learners.predictor_features import CLIP_SD, Category


@dataclass(frozen=True)
class Known:
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    """All 1 if nobody was lost. Otherwise scaled so that a test may take them for numbers of people."""

    @property
    def shareable(self) -> bool:
        """A statistic of a few cases, or of a few controls, gives their values away."""
        return bool(enough(self.labels.sum(), (1 - self.labels).sum()))

    def shareable_events(self, counts: sparse.csr_array) -> np.ndarray:
        """For each column of everyone's counts. An event that few have, or lack, gives their labels away."""
        with_event = (counts[self.rows] > 0).sum(axis=0)
        return self.shareable & enough(with_event, len(self.rows) - with_event)


@dataclass(frozen=True)
class People:
    """A cohort, with what all its tasks share."""

    cohort: Cohort
    seed: int = 0

    def known(self, task: str) -> Known:
        outcomes = self.cohort.outcomes_of(task)
        weights = censoring_weights(outcomes, self._standardised if outcomes.lost.any() else None).astype(float)
        rows = np.flatnonzero(weights)
        labels, weights = outcomes.labels[rows].astype(float), weights[rows]
        if labels.any() and not labels.all():
            squares = (labels - np.average(labels, weights=weights)) ** 2
            weights *= (weights * squares).sum() / (weights**2 * squares).sum()
        return Known(rows, labels, weights)

    def repeated(self, known: Known) -> np.ndarray:
        """Rows, each as often as its weight rounded at random, for methods that take no weights."""
        if (known.weights == 1).all():
            return known.rows
        return np.repeat(known.rows, (known.weights + self._rounding[known.rows]).astype(int))

    @cached_property
    def _rounding(self) -> np.ndarray:
        return permanent_random_numbers(self.cohort.ids, self.seed, "weights")

    @cached_property
    def _standardised(self) -> np.ndarray:
        columns = [np.zeros((len(self.cohort), 0))]
        for _, values in numeric_columns(self.cohort):
            known = values[~np.isnan(values)]
            if len(known) and np.ptp(known):
                columns.append(np.nan_to_num((values - known.mean()) / known.std()).clip(-CLIP_SD, CLIP_SD))
        return np.column_stack(columns)


def numeric_columns(cohort: Cohort) -> Iterator[tuple[str, np.ndarray]]:
    """Categories give a column per level, named as the learners name their features."""
    for name, values in cohort.predictors.items():
        if is_categorical(values):
            category = Category.fit(name, values)
            yield from zip(category.features, category.apply(values), strict=True)
        else:
            yield name, measured(values)
