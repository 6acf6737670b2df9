"""The likelihood of several tasks on the same people, with the derivatives that Newton steps need.

For 0/1 labels it is Bernoulli's. For times it is that of proportional hazards, which given the baseline is a Poisson
regression with each person's cumulative baseline hazard as exposure (Holford, 1980).
"""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from causalmeta.learners.laplace.design import Design, logits_under

DOUBLE_PRECISION_CELLS = 100_000
MAX_LOG_HAZARD = 30.0


@dataclass(frozen=True)
class Likelihood:
    """Σ y·η − weight·A(η), over coefficients (intercept, effects). A is exp for hazards, and else softplus."""

    design: Design
    totals: np.ndarray
    """(tasks, columns): the cases' features, summed. It is all that is needed of the labels."""
    weights: np.ndarray
    """(people, tasks); zero where a person does not count."""
    hazards: bool = False
    offset: float | np.ndarray = 0.0
    spread: np.ndarray | None = None
    """(people, rows): with it, the likelihood is averaged over logits that are this unsure."""

    @classmethod
    def of_labels(cls, design: Design, labels: np.ndarray, weights: np.ndarray, offset: float = 0.0) -> Self:
        return cls(design, design.transposed_times((labels == 1) * weights), _compact(weights), offset=offset)

    @classmethod
    def of_times(cls, design: Design, events: np.ndarray, exposure: np.ndarray) -> Self:
        return cls(design, design.transposed_times(events), _compact(exposure), hazards=True)

    def value(self, coefficients: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each row of `coefficients`, under the task that `rows` names for it. A single task serves all rows."""
        cumulant = sum(weight * self._cumulant(logits) for weight, logits in self._logits(coefficients, rows))
        expected = (cumulant * _columns(self.weights, rows)).sum(axis=0, dtype=float)
        return (_columns(self.totals.T, rows).T * coefficients).sum(axis=1) - expected

    def derivatives(self, coefficients: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradients and the negative Hessians."""
        mean, variance = self.expected(coefficients, rows)
        return _columns(self.totals.T, rows).T - self.design.transposed_times(mean), self.design.grams(variance)

    def expected(self, coefficients: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(people, rows): the number of cases that each person is expected to be, and its variance."""
        moments = []
        for weight, logits in self._logits(coefficients, rows):
            odds = np.exp(np.minimum(logits, MAX_LOG_HAZARD))
            mean = odds * (weight * _columns(self.weights, rows))
            moments.append((mean, mean) if self.hazards else (mean / (1 + odds), mean / (1 + odds) ** 2))
        means, variances = zip(*moments, strict=True)
        return reduce(np.add, means), reduce(np.add, variances)

    def _cumulant(self, logits: np.ndarray) -> np.ndarray:
        if self.hazards:
            return np.exp(np.minimum(logits, MAX_LOG_HAZARD))
        return np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0)

    def _logits(self, coefficients: np.ndarray, rows: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """With their weights in the average over `spread`, by three-point Gauss-Hermite quadrature."""
        shifted = coefficients.astype(self.weights.dtype)
        shifted[:, 0] += _columns(np.atleast_2d(self.offset), rows)[0]
        logits = logits_under(shifted, self.design.encoded)
        if self.spread is None:
            return [(1.0, logits)]
        reach = (3**0.5 * _columns(self.spread, rows)).astype(logits.dtype)
        return [(2 / 3, logits), (1 / 6, logits - reach), (1 / 6, logits + reach)]


def _columns(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return values if values.shape[1] == 1 else values.take(rows, axis=1)


def _compact(weights: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(weights, float if weights.size <= DOUBLE_PRECISION_CELLS else np.float32)
