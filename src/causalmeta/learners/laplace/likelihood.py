"""One task's logistic likelihood, with the derivatives that Newton steps need."""

import numpy as np
from scipy.special import expit

ROWS_AT_ONCE = 2048
DOUBLE_PRECISION_CELLS = 2_000_000
STALE_LOGIT_CHANGE = 0.1
CURVATURE_PEOPLE = 30_000
GOLDEN_RATIO = (1 + 5**0.5) / 2


class Likelihood:
    """Over coefficients (intercept, effects)."""

    def __init__(self, features: np.ndarray, labels: np.ndarray) -> None:
        """People with a NaN label do not count. Where they are few, they are masked, which saves copying the rest."""
        counts = ~np.isnan(labels)
        if 2 * counts.sum() < len(counts):
            features, labels, counts = features[counts], labels[counts], counts[counts]
        self.features = features.astype(float) if features.size <= DOUBLE_PRECISION_CELLS else features
        self.labels, self.counts = np.nan_to_num(labels).astype(float), counts
        self._curvature: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def logits(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients[0] + (self.features @ coefficients[1:].astype(self.features.dtype)).astype(float)

    def value(self, logits: np.ndarray) -> float:
        return float(self.counts @ (self.labels * logits - np.logaddexp(0, logits)))

    def gradient(self, logits: np.ndarray) -> np.ndarray:
        residuals = self.counts * (self.labels - expit(logits))
        return np.r_[residuals.sum(), residuals.astype(self.features.dtype) @ self.features]

    def curvature(self, logits: np.ndarray) -> np.ndarray:
        """The negative Hessian. It is nearly all of the cost, so it is kept until the logits have moved."""
        if self._curvature is not None:
            then, weights, hessian = self._curvature
            if weights @ (logits - then) ** 2 <= STALE_LOGIT_CHANGE**2 * weights.sum():
                return hessian
        weights = self.counts * expit(logits) * expit(-logits)
        hessian = self._weighted_gram(weights) if len(weights) <= CURVATURE_PEOPLE else self._thinned_gram(weights)
        self._curvature = (logits, weights, hessian)
        return hessian

    def _weighted_gram(self, weights: np.ndarray) -> np.ndarray:
        people, size = np.flatnonzero(weights), self.features.shape[1] + 1
        gram = np.zeros((size, size))
        for start in range(0, len(people), ROWS_AT_ONCE):
            rows = people[start : start + ROWS_AT_ONCE]
            scaled = np.ones((len(rows), size), self.features.dtype)
            scaled[:, 1:] = self.features[rows]
            scaled *= np.sqrt(weights[rows, None])
            gram += scaled.T @ scaled
        return gram

    def _thinned_gram(self, weights: np.ndarray) -> np.ndarray:
        """From a sample drawn in proportion to the weights. The gradient stays exact, and so does the mode."""
        chance = np.minimum(weights * CURVATURE_PEOPLE / weights.sum(), 1)
        sampled = np.arange(len(weights)) * GOLDEN_RATIO % 1 < chance
        gram = self._weighted_gram(np.divide(weights, chance, out=np.zeros_like(weights), where=sampled))
        # The sample may miss the few carriers of a rare code, and a step along it would then be far too long.
        exact = np.einsum("i,ij,ij->j", weights.astype(self.features.dtype), self.features, self.features)
        np.fill_diagonal(gram[1:, 1:], np.where(np.diag(gram)[1:] < exact / 2, exact, np.diag(gram)[1:]))
        return gram
