"""One task's logistic likelihood, with the derivatives that Newton steps need."""

import numpy as np
from scipy.special import expit

ROWS_AT_ONCE = 8192
DOUBLE_PRECISION_CELLS = 2_000_000
STALE_LOGIT_CHANGE = 0.05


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
        size = self.features.shape[1] + 1
        hessian = np.zeros((size, size))
        for start in range(0, len(logits), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            root = np.sqrt(weights[rows, None]).astype(self.features.dtype)
            scaled = np.hstack([root, root * self.features[rows]])
            hessian += scaled.T @ scaled
        self._curvature = (logits, weights, hessian)
        return hessian
