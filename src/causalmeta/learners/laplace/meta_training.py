"""Empirical Bayes over the source tasks.

A task's labels tie its effects together, and the regression ties each effect across tasks. The two sides exchange
one Gaussian message per (effect, task), as in expectation propagation, so nothing of size (tasks x effects)² is built.
"""

from dataclasses import replace

import numpy as np

from causalmeta.core.progress import progress
from causalmeta.learners.laplace.positions import Positions
from causalmeta.learners.laplace.regression import MEAN, RESIDUAL, SLOPE, Measurements, Regression
from causalmeta.learners.laplace.sites import Sites

START_VARIANCE = 0.25
START_NATS, CONVERGED_NATS = 8.0, 0.5
EXCHANGES = 6
SCORING_STEPS = 2
DAMPING = 0.7
MIN_PRECISION = 1e-3


def fit_alone(sites: Sites) -> None:
    """Roughly, and under a plain ridge prior. The rest starts from here."""
    sites.refit(_ridge(sites), START_NATS)


def without_embeddings(sites: Sites, groups: np.ndarray, pooling_sd: float) -> Regression:
    regression = Regression.start(Positions.nowhere(*sites.shift.shape), _messages(sites, _ridge(sites)))
    return _trained(regression, sites, groups, pooling_sd, refits=(1, 4))


def with_embeddings(
    start: Regression, positions: Positions, sites: Sites, groups: np.ndarray, pooling_sd: float
) -> Regression:
    regression = Regression.start(positions, start.measured)
    regression.variances[MEAN] = start.variances[MEAN]
    # The evidence is nearly flat where W is far too small to matter, so it starts with half of what is to be explained.
    regression.variances[RESIDUAL] = start.variances[RESIDUAL] / 2
    regression.variances[SLOPE] = start.variances[RESIDUAL] / 2 / positions.part_count
    return _trained(regression, sites, groups, pooling_sd, refits=(3,))


def _trained(
    regression: Regression, sites: Sites, groups: np.ndarray, pooling_sd: float, refits: tuple[int, ...]
) -> Regression:
    """`refits` are the exchanges before which the sites are taken anew, which costs passes over the people."""
    for step in progress(range(EXCHANGES), "Empirical Bayes"):
        for _ in range(SCORING_STEPS):
            regression = regression.improved(groups, pooling_sd)
        if step in refits:
            sites.move_to(regression.effects.T)
            sites.refit(regression.left_out(), CONVERGED_NATS)
        regression = exchanged(regression, sites)
    return regression


def exchanged(regression: Regression, sites: Sites) -> Regression:
    old, new = regression.measured, _messages(sites, regression.left_out())
    precision = DAMPING / new.variance + (1 - DAMPING) / old.variance
    shift = DAMPING * new.value / new.variance + (1 - DAMPING) * old.value / old.variance
    return replace(regression, measured=Measurements(shift / precision, 1 / precision))


def _ridge(sites: Sites) -> Measurements:
    return Measurements(np.zeros_like(sites.shift.T), np.full_like(sites.shift.T, START_VARIANCE))


def _messages(sites: Sites, priors: Measurements) -> Measurements:
    """Each task's posterior marginals, divided by the prior that they came from."""
    posterior = sites.marginals(priors)
    precision = np.maximum(1 / posterior.variance - 1 / priors.variance, MIN_PRECISION)
    moved = (posterior.value - priors.value) / priors.variance
    return Measurements(posterior.value + moved / precision, 1 / precision)
