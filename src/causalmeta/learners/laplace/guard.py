"""The priors that adaptation averages by their evidence, which is the guard against negative transfer."""

from collections.abc import Iterator

import numpy as np

from causalmeta.learners.base import Weights
from causalmeta.learners.laplace.head import Gaussian, Prior
from causalmeta.learners.laplace.prior import TaskPrior
from causalmeta.learners.laplace.standalone import ridge_priors

EMBEDDING, GLOBAL, NO_TRANSFER = KINDS = ("embedding", "global", "no transfer")
NOWHERE = Gaussian(np.zeros(0), np.zeros((0, 0)))
# A target may be less like the sources than they are like each other, so each prior has a wider copy.
WIDE_SHARE, WIDE_EFFECTS, WIDE_BASE_SD = 0.05, 4.0, 1.5
MIN_BASE_SD = 0.15


def candidates(
    weights: Weights, z: Gaussian | None, global_weight: float, no_transfer_weight: float
) -> Iterator[tuple[str, Prior]]:
    """Each prior with its kind. Without a belief about z there is no embedding prior."""
    base = _base_rate(weights["base_rates"])
    wide_base = Gaussian(base.mean, base.covariance + WIDE_BASE_SD**2)
    places = (
        {GLOBAL: (1.0, NOWHERE)} if z is None else {EMBEDDING: (1 - global_weight, z), GLOBAL: (global_weight, NOWHERE)}
    )
    for kind, (share, place) in places.items():
        prior, weight = TaskPrior.restore(weights, kind), share * (1 - no_transfer_weight)
        yield kind, Prior.of(weight * (1 - WIDE_SHARE), base, prior.effects(place))
        yield kind, Prior.of(weight * WIDE_SHARE, wide_base, prior.effects(place, WIDE_EFFECTS))
    for ridge in ridge_priors(
        no_transfer_weight, wide_base, len(weights["centre"]), len(weights["feature_covariance"])
    ):
        yield NO_TRANSFER, ridge


def _base_rate(logits: np.ndarray) -> Gaussian:
    """How common a new disease may be. Few sources understate their own spread, so it gets a floor."""
    tasks = len(logits)
    variance = (((logits - logits.mean()) ** 2).sum() + 1 / tasks) / max(tasks - 1, 1)
    return Gaussian(np.array([logits.mean()]), np.array([[max(variance, MIN_BASE_SD**2) * (1 + 1 / tasks)]]))
