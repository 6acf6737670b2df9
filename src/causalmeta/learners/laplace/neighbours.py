"""Which history codes go together with those that are named like a disease.

A name links asthma to bronchitis but not to hay fever. People's histories do, and they need no label. The disease's own
code is left out, so nothing is learned from those who already have it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from causalmeta.learners.base import Inputs
from causalmeta.learners.laplace.design import Design

SAME_NAME = 0.99
SHARPNESS = 4
PRIOR_PEOPLE = 1.0


@dataclass(frozen=True)
class Neighbourhood:
    units: np.ndarray
    """(2, axes): the centre and spread that turn z back into similarities; zero on an axis that is none."""
    association: np.ndarray
    """(effects, effects): the log of how much more often than by chance two codes are in one history."""

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros((2, 0)), np.zeros((0, 0)))

    @classmethod
    def of(cls, units: np.ndarray, encoded: Inputs) -> Self:
        if not units.any() or encoded.codes < 2:
            return cls.none()
        had = Inputs(encoded.tabular[:, :0], encoded.history.sign(), 1)
        # Each of a person's codes has one vote, or the very ill would tie everything to everything.
        together = Design(had).grams(1 / np.maximum(np.diff(had.history.indptr) - 1, 1)[:, None])[0, 1:, 1:]
        np.fill_diagonal(together, 0)
        expected = np.outer(together.sum(axis=0), together.sum(axis=0)) / max(together.sum(), 1)
        association = np.log((together + PRIOR_PEOPLE) / (expected + PRIOR_PEOPLE))
        np.fill_diagonal(association, 0)
        return cls(units, np.pad(association, (encoded.tabular.shape[1], 0)).astype(np.float32))

    def around(self, z: np.ndarray, named: np.ndarray) -> np.ndarray:
        """(effects, tasks): each code's mean association with those named like the task."""
        if not self.association.size:
            return np.zeros((named.shape[1], len(z)))
        similarity = self.units[0] + z * self.units[1]
        weights = np.where(similarity < SAME_NAME, np.maximum(similarity, 0), 0) ** SHARPNESS @ named
        weights *= self.association.any(axis=0)
        return self.association @ (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-6)).T
