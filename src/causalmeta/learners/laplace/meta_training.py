"""Empirical Bayes over the source tasks.

A task's labels tie its effects together, and the regression ties each effect across tasks. The two sides exchange
one Gaussian message per (effect, task), as in expectation propagation, so nothing of size (tasks x effects)² is built.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from causalmeta.data.progress import progress
from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.newton import Point, maximise
from causalmeta.learners.laplace.regression import TYPICAL_VARIANCE, Measurements, Positions, Regression

ROUNDS = 4
UPDATES_A_ROUND = 2
OPTIMISER_STEPS = 12
EXCHANGES = 3
DAMPING = 0.7
MIN_PRECISION = 1e-4
CONVERGED_NATS = 0.1


@dataclass(frozen=True)
class Site:
    """A source's likelihood near its mode, as exp(pull·β - β'·precision·β / 2), with the intercept integrated out."""

    mode: np.ndarray
    """(intercept, effects)."""
    precision: np.ndarray
    pull: np.ndarray

    @classmethod
    def fit(cls, likelihood: Likelihood, prior_mean: np.ndarray, prior_variance: np.ndarray, start: np.ndarray) -> Self:
        centre, stiffness = np.r_[0, prior_mean], np.r_[MIN_PRECISION, 1 / prior_variance]

        gradient = hessian = np.zeros(0)  # the likelihood's own, where the search last stood

        def evaluate(coefficients: np.ndarray) -> Point:
            logits, offset = likelihood.logits(coefficients), coefficients - centre

            def derivatives() -> tuple[np.ndarray, np.ndarray]:
                nonlocal gradient, hessian
                gradient, hessian = likelihood.gradient(logits), likelihood.curvature(logits)
                return gradient - stiffness * offset, hessian + np.diag(stiffness)

            return Point(coefficients, likelihood.value(logits) - stiffness @ offset**2 / 2, derivatives)

        mode = maximise(evaluate, evaluate(start), CONVERGED_NATS)[0].parameters
        tied = hessian[1:, 0] / (hessian[0, 0] + MIN_PRECISION)
        precision = hessian[1:, 1:] - np.outer(tied, hessian[0, 1:])
        return cls(mode, precision, precision @ mode[1:] + gradient[1:] - tied * gradient[0])

    def posterior(self, prior_mean: np.ndarray, prior_variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the marginal variances of the effects."""
        covariance = np.linalg.inv(self.precision + np.diag(1 / prior_variance))
        return covariance @ (self.pull + prior_mean / prior_variance), np.diag(covariance)


def meta_train(
    likelihoods: Sequence[Likelihood],
    positions: Positions,
    groups: np.ndarray,
    pooling_sd: float,
    starts: Sequence[np.ndarray] | None = None,
) -> tuple[Regression, list[Site]]:
    """`starts` are coefficients to begin from; effects that they lack start at zero."""
    shape = (len(groups), len(likelihoods))
    starts = starts or [np.array([logit(np.average(task.labels, weights=task.counts))]) for task in likelihoods]
    modes = [np.pad(start, (0, len(groups) + 1 - len(start))) for start in starts]
    priors = Measurements(np.zeros(shape), np.ones(shape))
    regression = None
    for _ in progress(range(ROUNDS), "Empirical Bayes"):
        sites = list(map(Site.fit, likelihoods, priors.value.T, priors.variance.T, modes))
        modes = [site.mode for site in sites]
        if regression is None:
            regression = Regression(
                np.full((4, len(groups)), TYPICAL_VARIANCE), 0.0, positions, _messages(sites, priors)
            )
        for _ in range(UPDATES_A_ROUND):
            regression = _exchanged(regression.optimised(groups, pooling_sd, OPTIMISER_STEPS), sites)
        priors = regression.left_out()
    assert regression is not None
    return regression, sites


def _exchanged(regression: Regression, sites: Sequence[Site]) -> Regression:
    for _ in range(EXCHANGES):
        old, new = regression.measured, _messages(sites, regression.left_out())
        precision = DAMPING / new.variance + (1 - DAMPING) / old.variance
        pull = DAMPING * new.value / new.variance + (1 - DAMPING) * old.value / old.variance
        regression = replace(regression, measured=Measurements(pull / precision, 1 / precision))
    return regression


def _messages(sites: Sequence[Site], priors: Measurements) -> Measurements:
    """Each task's posterior marginals, divided by the prior that they came from."""
    mean, variance = np.transpose(list(map(Site.posterior, sites, priors.value.T, priors.variance.T)), (1, 2, 0))
    precision = np.maximum(1 / variance - 1 / priors.variance, MIN_PRECISION)
    return Measurements(mean + (mean - priors.value) / (priors.variance * precision), 1 / precision)
