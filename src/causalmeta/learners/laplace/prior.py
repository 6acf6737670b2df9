"""The prior that the source tasks give a new task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from causalmeta.learners.base import Weights
from causalmeta.learners.laplace.head import Gaussian
from causalmeta.learners.laplace.meta_training import Site
from causalmeta.learners.laplace.regression import Measurements, Positions, Regression

CORRELATION_SHARES = (0.0, 0.2, 0.4, 0.6, 0.8)
JUDGING_SOURCES = 40
STORED = ("variances", "shared_slope", "z", "z_variance", "named", "effects", "effect_variances", "correlation")


@dataclass(frozen=True)
class TaskPrior:
    regression: Regression
    correlation: np.ndarray
    """Between the effects' departures from the regression."""

    @property
    def slopes(self) -> np.ndarray:
        """The posterior mean of W."""
        return self.regression.slopes(self.regression.dual)

    def effects(self, z: Gaussian, widen: float = 1.0) -> Gaussian:
        """N(θ + Wz, Σ) with θ, W and z integrated out. `widen` multiplies all but the variance that z brings."""
        expected = self.regression.at(z.mean, z.covariance)
        sd = np.sqrt(widen * expected.variance)
        return Gaussian(
            expected.value, sd[:, None] * self.correlation * sd + self.slopes @ z.covariance @ self.slopes.T
        )

    def embedding_given(self, effects: np.ndarray, z: Gaussian) -> np.ndarray:
        """The posterior mean of z, from that of the effects."""
        prior = self.effects(z)
        return z.mean + z.covariance @ self.slopes.T @ np.linalg.solve(prior.covariance, effects - prior.mean)

    def weights(self, prefix: str) -> Weights:
        fit, at, measured = self.regression, self.regression.positions, self.regression.measured
        arrays = [fit.variances, fit.shared_slope, at.mean, at.variance, at.named, measured.value, measured.variance]
        return {f"{prefix}.{name}": np.array(a) for name, a in zip(STORED, [*arrays, self.correlation], strict=True)}

    @classmethod
    def restore(cls, weights: Weights, prefix: str) -> Self:
        variances, shared, z, z_variance, named, value, error, correlation = (weights[f"{prefix}.{n}"] for n in STORED)
        return cls(
            Regression(variances, float(shared), Positions(z, z_variance, named), Measurements(value, error)),
            correlation,
        )


def task_prior(regression: Regression, sites: Sequence[Site]) -> TaskPrior:
    """Effects depart from the regression together, as the sources' do, as far as that predicts a left-out one."""
    priors = regression.left_out()
    sds = np.sqrt(priors.variance.T)
    posteriors = np.array(
        [site.posterior(*prior)[0] for site, *prior in zip(sites, priors.value.T, priors.variance.T, strict=True)]
    )
    departures = (posteriors - priors.value.T) / sds
    scatter = departures.T @ departures

    def correlation(scatter: np.ndarray, tasks: int, share: float) -> np.ndarray:
        # An effect that the labels hardly moved keeps the rest of its variance to itself.
        scale = np.sqrt(np.maximum(np.diag(scatter), max(tasks, 1)))
        shrunk = share * scatter / np.outer(scale, scale)
        np.fill_diagonal(shrunk, 1)
        return shrunk

    def left_out_evidence(share: float) -> float:
        total = 0.0
        for site, mean, sd, own in list(zip(sites, priors.value.T, sds, departures, strict=True))[:JUDGING_SOURCES]:
            others = correlation(scatter - np.outer(own, own), len(sites) - 1, share)
            total += _log_evidence(site, Gaussian(mean, sd[:, None] * others * sd))
        return total

    return TaskPrior(regression, correlation(scatter, len(sites), max(CORRELATION_SHARES, key=left_out_evidence)))


def _log_evidence(site: Site, prior: Gaussian) -> float:
    """Up to a term that depends on the site and the prior mean alone."""
    root = np.linalg.cholesky(prior.covariance)
    pull = root.T @ (site.pull - site.precision @ prior.mean)
    factor = cho_factor(np.eye(len(root)) + root.T @ site.precision @ root)
    return float(pull @ cho_solve(factor, pull) / 2 - np.log(np.diag(factor[0])).sum())
