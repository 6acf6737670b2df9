"""The priors of a task that borrows nothing."""

import numpy as np

from causalmeta.learners.laplace.head import Gaussian, Prior

RIDGE_SDS = (0.06, 0.15, 0.4, 1.0, 2.5)
UNUSED_VARIANCE = 1e-8


def ridge_priors(weight: float, base: Gaussian, used: np.ndarray) -> list[Prior]:
    """Equally likely L2 penalties on the effects that the mask `used` picks; any others are held at zero."""
    variances = (np.where(used, sd**2, UNUSED_VARIANCE) for sd in RIDGE_SDS)
    return [Prior.of(weight / len(RIDGE_SDS), base, Gaussian(np.zeros(len(used)), np.diag(v))) for v in variances]


def even_odds(sd: float) -> Gaussian:
    return Gaussian(np.zeros(1), np.array([[sd**2]]))
