"""The prior that the source tasks give a new task."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from causalmeta.learners.laplace.head import Gaussian
from causalmeta.learners.laplace.regression import Regression
from causalmeta.learners.laplace.sites import Sites

CORRELATION_SHARES = (0.0, 0.3, 0.6, 0.9)
JUDGING_SOURCES = 24


@dataclass(frozen=True)
class TaskPrior:
    regression: Regression
    correlation: np.ndarray
    """Between the effects' departures from the regression."""

    @cached_property
    def slopes(self) -> np.ndarray:
        """The posterior mean of W."""
        return self.regression.slopes(self.regression.weights)

    def effects(self, z: Gaussian) -> tuple[Gaussian, np.ndarray]:
        """N(θ + Wz, Σ) with θ, W and z integrated out, and the part of its covariance that z does not bring."""
        expected = self.regression.at(z.mean, z.covariance)
        sd = np.sqrt(expected.variance)
        own = sd[:, None] * self.correlation * sd
        covariance = own + self.slopes @ z.covariance @ self.slopes.T if z.covariance.any() else own
        return Gaussian(expected.value, covariance), own

    def embedding_given(self, effects: np.ndarray, z: Gaussian) -> np.ndarray:
        """The posterior mean of z, from that of the effects."""
        if not z.covariance.any():
            return z.mean
        prior = self.effects(z)[0]
        return z.mean + z.covariance @ (self.slopes.T @ np.linalg.solve(prior.covariance, effects - prior.mean))


def task_prior(regression: Regression, sites: Sites) -> TaskPrior:
    """Effects depart from the regression together, as the sources' do, as far as that predicts a left-out one."""
    priors = regression.left_out()
    sds, tasks = np.sqrt(priors.variance.T), len(sites.shift)
    departures = (sites.marginals(priors).value - priors.value).T / sds
    scatter = departures.T @ departures

    def correlation(scatter: np.ndarray, tasks: int, share: float) -> np.ndarray:
        # An effect that the labels hardly moved keeps the rest of its variance to itself.
        scale = np.sqrt(np.maximum(np.diag(scatter), max(tasks, 1)))
        shrunk = share * scatter / np.outer(scale, scale)
        np.fill_diagonal(shrunk, 1)
        return shrunk

    evidence = np.zeros(len(CORRELATION_SHARES))
    by_size = np.argsort(np.einsum("tjj->t", sites.precision))
    for task in by_size[:: -(-tasks // JUDGING_SOURCES)]:
        sd, own, precision = sds[task], departures[task], sites.precision[task]
        others = correlation(scatter - np.outer(own, own), tasks - 1, 1.0) - np.eye(len(sd))
        gradient = sd * (sites.shift[task] - precision @ priors.value[:, task])
        evidence += _log_evidences(gradient, (sd[:, None] * precision * sd).astype(precision.dtype), others)
    return TaskPrior(regression, correlation(scatter, tasks, CORRELATION_SHARES[evidence.argmax()]))


def _log_evidences(gradient: np.ndarray, precision: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Of a site under N(0, I + share x `ties`) for each share, up to a term that they have in common."""
    plain, tied = np.eye(len(ties), dtype=precision.dtype) + precision, ties.astype(precision.dtype) @ precision
    evidences = []
    for share in CORRELATION_SHARES:
        factor = lu_factor(plain + share * tied, check_finite=False)
        mean = lu_solve(factor, (gradient + share * ties @ gradient).astype(precision.dtype), check_finite=False)
        evidences.append(gradient @ mean - np.log(np.abs(np.diag(factor[0]))).sum(dtype=float))
    return np.array(evidences) / 2
