"""The exact posterior of a linear-kernel Gaussian process in weight space, and risks from it."""

from typing import NamedTuple

import numpy as np

from causalmeta.learners.paper.gaussian_logits import design_of, gaussian_draws
from causalmeta.learners.paper.states import DktState, FullGaussian
from causalmeta.learners.recalibration import recalibrate

HYPERPARAMETER_RATE = 0.02
MIN_NOISE = 0.01
SLOPE_SD = 0.4
"""How far a target's slope from score to log-odds may stray, as a share of the sources' slope."""


class Regression(NamedTuple):
    """Weights ~ N(mean, scale I), and label = design @ weights + N(0, noise / importance)."""

    design: np.ndarray
    signs: np.ndarray
    importance: np.ndarray
    mean: np.ndarray
    scale: float
    noise: float

    def posterior(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights' mean and covariance."""
        weighted = self.design.T * (self.importance / self.noise)
        covariance = np.linalg.inv(weighted @ self.design + np.eye(len(self.mean)) / self.scale)
        return self.mean + covariance @ (weighted @ (self.signs - self.design @ self.mean)), covariance

    def left_out(self) -> np.ndarray:
        """Each person's score from everyone else's labels."""
        mean, covariance = self.posterior()
        leverage = ((self.design @ covariance) * self.design).sum(axis=1) * self.importance / self.noise
        return self.signs - (self.signs - self.design @ mean) / (1 - leverage)

    def refined(self, steps: int) -> Regression:
        """After damped expectation-maximisation steps, each of which raises the marginal likelihood."""
        residual = self.signs - self.design @ self.mean
        weighted = self.design.T * self.importance
        spectrum, directions = np.linalg.eigh(weighted @ self.design)
        projected, total = directions.T @ (weighted @ residual), self.importance @ residual**2
        scale, noise = self.scale, self.noise
        for _ in range(steps):
            variance = 1 / (spectrum.clip(0) / noise + 1 / scale)
            shift = variance * projected / noise
            error = total - 2 * shift @ projected + spectrum @ (shift**2 + variance)
            scale += HYPERPARAMETER_RATE * ((shift**2 + variance).mean() - scale)
            noise += HYPERPARAMETER_RATE * (max(error / self.importance.sum(), MIN_NOISE) - noise)
        return self._replace(scale=scale, noise=noise)


def balanced_regression(
    state: DktState, features: np.ndarray, labels: np.ndarray, counts: np.ndarray | float = 1.0
) -> tuple[Regression, float]:
    """The task's regression, and the log-odds of its base rate.

    Meta-training saw balanced samples, so the commoner class is weighted down to match. Unweighted least squares
    would all but ignore the cases of a rare disease.
    """
    centre, sd = state.base_rate
    log_odds = recalibrate(np.zeros(len(labels)), labels, np.array([0, centre]), np.array([0, sd]), counts)[1]
    importance = counts * np.exp(np.minimum(0, np.where(labels == 1, -log_odds, log_odds)))
    hyperparameters = float(state.scale[0]), float(state.noise[0])
    return Regression(design_of(features), 2.0 * labels - 1, importance, state.mean, *hyperparameters), log_odds


def adapt(
    state: DktState, features: np.ndarray, labels: np.ndarray, gp_steps: int, counts: np.ndarray | float = 1.0
) -> FullGaussian:
    regression, log_odds = balanced_regression(state, features, labels, counts)
    regression = regression.refined(gp_steps if len(labels) else 0)
    slope, intercept = state.calibration
    prior = np.array([slope, intercept + log_odds]), np.array([SLOPE_SD * abs(slope), state.base_rate[1]])
    slope, intercept = recalibrate(regression.left_out(), labels, *prior, counts)
    mean, covariance = regression.posterior()
    mean = slope * mean
    mean[-1] += intercept
    return FullGaussian(mean, slope * np.linalg.cholesky(covariance))


def predict(posterior: FullGaussian, features: np.ndarray) -> np.ndarray:
    design = design_of(features)
    variance = ((design @ posterior.root) ** 2).sum(axis=1)
    # The calibrated logit already allows for the score's error, so the draws are centred to average to its risk.
    return gaussian_draws(design @ posterior.mean * np.sqrt(1 + np.pi / 8 * variance), variance)
