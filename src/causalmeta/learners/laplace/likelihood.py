"""The likelihood of several tasks on the same people, with the derivatives that Newton steps need.

For 0/1 labels it is Bernoulli's. For times it is that of proportional hazards, which given the baseline is a Poisson
regression with each person's cumulative baseline hazard as exposure (Holford, 1980).
"""

from dataclasses import dataclass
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
    offset: float = 0.0

    @classmethod
    def of_labels(cls, design: Design, labels: np.ndarray, weights: np.ndarray, offset: float = 0.0) -> Self:
        return cls(design, design.transposed_times((labels == 1) * weights), _compact(weights), offset=offset)

    @classmethod
    def of_times(cls, design: Design, events: np.ndarray, exposure: np.ndarray) -> Self:
        return cls(design, design.transposed_times(events), _compact(exposure), hazards=True)

    def value(self, coefficients: np.ndarray, tasks: np.ndarray) -> np.ndarray:
        """For each row of `coefficients`, under the task that `tasks` names for it."""
        logits = self._logits(coefficients)
        cumulant = np.exp(logits) if self.hazards else np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0)
        cumulant *= self._weights(tasks)
        return (self.totals[tasks] * coefficients).sum(axis=1) - cumulant.sum(axis=0, dtype=float)

    def derivatives(self, coefficients: np.ndarray, tasks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradients and the negative Hessians."""
        mean, variance = self.expected(coefficients, tasks)
        return self.totals[tasks] - self.design.transposed_times(mean), self.design.grams(variance)

    def expected(self, coefficients: np.ndarray, tasks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(people, tasks): the number of cases that each person is expected to be, and its variance."""
        odds = np.exp(np.minimum(self._logits(coefficients), MAX_LOG_HAZARD))
        mean = odds * self._weights(tasks)
        if self.hazards:
            return mean, mean
        odds += 1
        mean /= odds
        return mean, mean / odds

    def _logits(self, coefficients: np.ndarray) -> np.ndarray:
        shifted = coefficients.astype(self.weights.dtype)
        shifted[:, 0] += self.offset
        logits = logits_under(shifted, self.design.encoded)
        return np.minimum(logits, MAX_LOG_HAZARD) if self.hazards else logits

    def _weights(self, tasks: np.ndarray) -> np.ndarray:
        return self.weights if self.weights.shape[1] == 1 else self.weights.take(tasks, axis=1)


def _compact(weights: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(weights, float if weights.size <= DOUBLE_PRECISION_CELLS else np.float32)
