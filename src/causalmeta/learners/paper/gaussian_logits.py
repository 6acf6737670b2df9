"""Logits under a Gaussian linear head."""

import numpy as np
from scipy.special import ndtri

QUANTILES = ndtri((np.arange(100) + 0.5) / 100).astype(np.float32)


def design_of(features: np.ndarray) -> np.ndarray:
    """The features, then the intercept's column."""
    return np.c_[features, np.ones(len(features))]


def gaussian_draws(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """(people, draws). Quantiles serve as draws, and carry no sampling noise."""
    return mean.astype(np.float32)[:, None] + np.sqrt(variance, dtype=np.float32)[:, None] * QUANTILES
