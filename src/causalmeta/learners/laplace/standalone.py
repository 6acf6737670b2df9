"""Linear features, and the prior of a task that borrows nothing."""

import numpy as np
from scipy.linalg import block_diag

from causalmeta.learners.base import Inputs
from causalmeta.learners.laplace.head import Gaussian
from causalmeta.learners.laplace.likelihood import ROWS_AT_ONCE

RIDGE_SDS = (0.06, 0.15, 0.4, 1.0, 2.5)
UNUSED_VARIANCE = 1e-8


def centred(inputs: Inputs, centre: np.ndarray) -> np.ndarray:
    return inputs.flat() - centre


def moments(features: np.ndarray) -> np.ndarray:
    """The covariance of centred features."""
    parts = (features[start : start + ROWS_AT_ONCE].astype(float) for start in range(0, len(features), ROWS_AT_ONCE))
    return sum((part.T @ part for part in parts), np.zeros(1)) / len(features)


def ridge_priors(linear: int, features: int, base: Gaussian) -> list[tuple[float, Gaussian]]:
    """Equally likely L2 penalties on the first `linear` effects; any others are held at zero."""
    priors = []
    for sd in RIDGE_SDS:
        effects = np.diag(np.where(np.arange(features) < linear, sd**2, UNUSED_VARIANCE))
        priors.append(
            (1 / len(RIDGE_SDS), Gaussian(np.r_[base.mean, np.zeros(features)], block_diag(base.covariance, effects)))
        )
    return priors
