"""Linear features, and the prior of a task that borrows nothing."""

import numpy as np

from causalmeta.learners.base import Inputs
from causalmeta.learners.laplace.head import Gaussian, Prior
from causalmeta.learners.laplace.likelihood import ROWS_AT_ONCE

RIDGE_SDS = (0.06, 0.15, 0.4, 1.0, 2.5)
UNUSED_VARIANCE = 1e-8


def centre_of(inputs: Inputs) -> np.ndarray:
    return inputs.flat().mean(axis=0, dtype=float).astype(np.float32)


def centred(inputs: Inputs, centre: np.ndarray) -> np.ndarray:
    features = inputs.flat()
    features -= centre
    return features


def moments(features: np.ndarray) -> np.ndarray:
    """The covariance of centred features."""
    parts = (features[start : start + ROWS_AT_ONCE].astype(float) for start in range(0, len(features), ROWS_AT_ONCE))
    return sum((part.T @ part for part in parts), np.zeros(1)) / len(features)


def ridge_priors(weight: float, base: Gaussian, linear: int, features: int) -> list[Prior]:
    """Equally likely L2 penalties on the first `linear` effects; any others are held at zero."""
    variances = (np.where(np.arange(features) < linear, sd**2, UNUSED_VARIANCE) for sd in RIDGE_SDS)
    return [Prior.of(weight / len(RIDGE_SDS), base, Gaussian(np.zeros(features), np.diag(v))) for v in variances]
