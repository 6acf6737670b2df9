"""AUROCs and their differences, with intervals that hold when there are only a handful of cases."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from causalmeta.evaluation.influence import Estimate
from causalmeta.learners.sampling import effective_number

LEVEL = 0.95


@dataclass(frozen=True)
class Ranking:
    """DeLong's (1988) placement values: the share of the other class that each person is ranked rightly against."""

    placements: np.ndarray
    ill: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Self:
        """`scores` is (repeats, people), and the repeats are averaged."""
        ill, placements = labels == 1, np.zeros(scores.shape)
        for row, score in zip(placements, scores, strict=True):
            row[ill] = share_below(score[ill], score[~ill], weights[~ill])
            row[~ill] = 1 - share_below(score[~ill], score[ill], weights[ill])
        return cls(placements.mean(axis=0), ill, weights)

    def auroc(self, inflation: float = 1.0) -> Estimate:
        """Newcombe's (2006) score interval, widened where DeLong's variance exceeds the one that it assumes."""
        value, variance, _ = self._moments(self.placements)
        cases, controls = (effective_number(self.weights[group]) for group in (self.ill, ~self.ill))

        def assumed(auroc: float) -> float:
            shape = (1 - auroc) / (2 - auroc) + auroc / (1 + auroc)
            return auroc * (1 - auroc) * (1 + ((cases + controls) / 2 - 1) * shape) / (cases * controls)

        inside = float(np.clip(value, 1e-6, 1 - 1e-6))
        reach = ndtri((1 + LEVEL) / 2) ** 2 * inflation * max(1.0, variance / assumed(inside))
        low, high = (brentq(lambda a: (a - inside) ** 2 - reach * assumed(a), inside, end) for end in (0, 1))
        return Estimate(value, min(low, value), max(high, value))

    def gain_over(self, other: Self, inflation: float = 1.0) -> Estimate:
        """The paired difference in AUROC, with Welch's t interval. `inflation` multiplies its variance."""
        value, variance, freedom = self._moments(self.placements - other.placements)
        half = float(stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(inflation * variance))
        return Estimate(value, max(value - half, -1.0), min(value + half, 1.0))

    def _moments(self, values: np.ndarray) -> tuple[float, float, float]:
        """Their mean, its variance, and that variance's degrees of freedom."""
        mean = float(np.average(values[self.ill], weights=self.weights[self.ill]))
        parts, freedoms = np.zeros(2), np.zeros(2)
        for place, group in enumerate((self.ill, ~self.ill)):
            shares = self.weights[group] / self.weights[group].sum()
            freedoms[place] = max(effective_number(shares) - 1, 0.5)
            parts[place] = ((shares * (values[group] - mean)) ** 2).sum() * (1 + 1 / freedoms[place])
        return mean, parts.sum(), parts.sum() ** 2 / (parts**2 / freedoms).sum() if parts.sum() > 1e-30 else 1.0


def share_below(values: np.ndarray, reference: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted share of `reference` under each value. Ties count half."""
    order = np.argsort(reference)
    below = np.r_[0, np.cumsum(weights[order])] / weights.sum()
    under, up_to = (below[np.searchsorted(reference[order], values, side)] for side in ("left", "right"))
    return (under + up_to) / 2
