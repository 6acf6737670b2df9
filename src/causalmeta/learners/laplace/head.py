"""A task's posterior over its base rate and effects, by Newton steps and Laplace's approximation.

The head's parameters are (r, β): r is the logit of the population's mean risk, and β the effects of the centred
features. The intercept follows from them, so a belief about effects implies none about how common the disease is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve, solve_triangular
from scipy.special import expit, ndtri, softmax

from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.newton import MAX_STEPS, Point, maximise

NODES = np.linspace(-6, 6, 121)
NODE_WEIGHTS = softmax(-(NODES**2) / 2)
CONVERGED_NATS = 1e-4
MAX_BASE_LOGIT = 14.0
MAX_SPREAD = 60.0
"""Beyond it the nodes lie too many logits apart, and every risk is 0 or 1 anyway."""
DRAWS = 400


@dataclass(frozen=True)
class Gaussian:
    mean: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True)
class Prior(Gaussian):
    """Over (r, β), as one of several."""

    weight: float

    @classmethod
    def of(cls, weight: float, base: Gaussian, effects: Gaussian) -> Self:
        return cls(np.r_[base.mean, effects.mean], block_diag(base.covariance, effects.covariance), weight)


@dataclass(frozen=True)
class Laplace:
    mode: np.ndarray
    precision_root: np.ndarray
    """Upper triangular."""
    log_evidence: float


def base_logit(intercept: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """r where people's logits are N(intercept, spread²), with its derivatives by the intercept and by spread²."""
    logits = intercept[..., None] + spread[..., None] * NODES
    ill, well = expit(logits), expit(-logits)
    rate, rest = ill @ NODE_WEIGHTS, well @ NODE_WEIGHTS
    slope = ill * well / (rate * rest)[..., None]
    return np.log(rate / rest), slope @ NODE_WEIGHTS, (slope * (well - ill)) @ NODE_WEIGHTS / 2


def intercept_for(base: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inverse of `base_logit`, with the intercept's derivatives by r and by spread²."""
    base = np.clip(base, -MAX_BASE_LOGIT, MAX_BASE_LOGIT)
    spread = np.minimum(spread, MAX_SPREAD)
    intercept = base * np.sqrt(1 + spread**2 / 8)
    for _ in range(MAX_STEPS):
        reached, by_intercept, by_variance = base_logit(intercept, spread)
        intercept = intercept + np.clip((base - reached) / by_intercept, -3 - spread, 3 + spread)
        if np.abs(base - reached).max() < 1e-5:
            break
    return intercept, 1 / by_intercept, -by_variance / by_intercept


def coefficients_of(parameters: np.ndarray, feature_covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(intercept, β) for each row of (r, β), and the gradient of its intercept."""
    effects = parameters[..., 1:]
    pull = effects @ feature_covariance
    spread = np.sqrt(np.maximum((pull * effects).sum(axis=-1), 0))
    intercept, by_base, by_variance = intercept_for(parameters[..., 0], spread)
    gradient = np.concatenate([by_base[..., None], 2 * by_variance[..., None] * pull], axis=-1)
    return np.concatenate([intercept[..., None], effects], axis=-1), gradient


def laplace(
    likelihood: Likelihood, prior: Gaussian, feature_covariance: np.ndarray, start: np.ndarray | None = None
) -> Laplace:
    """Gauss-Newton steps with backtracking, from `start` or the prior mean, whichever is better."""
    prior_root = cho_factor(prior.covariance)
    prior_precision = cho_solve(prior_root, np.eye(len(prior.mean)))

    def evaluate(parameters: np.ndarray) -> Point:
        coefficients, chain = coefficients_of(parameters, feature_covariance)
        logits, offset = likelihood.logits(coefficients), parameters - prior.mean

        def derivatives() -> tuple[np.ndarray, np.ndarray]:
            gradient = _chained(likelihood.gradient(logits), chain) - prior_precision @ offset
            return gradient, _chained(_chained(likelihood.curvature(logits), chain).T, chain) + prior_precision

        return Point(parameters, likelihood.value(logits) - offset @ prior_precision @ offset / 2, derivatives)

    starts = [evaluate(point) for point in (prior.mean, start) if point is not None]
    mode, root = maximise(evaluate, max(starts, key=lambda point: point.value), CONVERGED_NATS)
    log_determinants = np.log(np.diag(prior_root[0])).sum() + np.log(np.diag(root)).sum()
    return Laplace(mode.parameters, root, float(mode.value - log_determinants))


def _chained(derivative: np.ndarray, chain: np.ndarray) -> np.ndarray:
    """From derivatives by (intercept, β) to derivatives by (r, β), along the first axis."""
    result = np.multiply.outer(chain, derivative[0])
    result[1:] += derivative[1:]
    return result


def average(
    likelihood: Likelihood, priors: Sequence[Prior], feature_covariance: np.ndarray
) -> tuple[list[Laplace], np.ndarray]:
    """The posterior under each prior, and their weights after the evidence."""
    posteriors: list[Laplace] = []
    for prior in priors:
        posteriors.append(laplace(likelihood, prior, feature_covariance, posteriors[-1].mode if posteriors else None))
    return posteriors, softmax(np.log([prior.weight for prior in priors]) + [p.log_evidence for p in posteriors])


def draw(
    posteriors: Sequence[Laplace], weights: np.ndarray, feature_covariance: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(DRAWS, 1 + features) coefficients from the mixture, in mirrored pairs, whose noise cancels in the mean."""
    pairs = np.diff(np.round(np.r_[0, np.cumsum(weights)] * (DRAWS // 2))).astype(int)
    draws = []
    for posterior, count in zip(posteriors, pairs, strict=True):
        offsets = solve_triangular(posterior.precision_root, rng.normal(size=(len(posterior.mode), count))).T
        draws += [posterior.mode + offsets, posterior.mode - offsets]
    return coefficients_of(np.vstack(draws), feature_covariance)[0].astype(np.float32)


def logits_under(draws: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ draws[:, 1:].T + draws[:, 0]


def blurred(logits: np.ndarray, error: float) -> np.ndarray:
    """Draws with N(0, error²) added, around centres that keep each person's mean risk."""
    grid = np.linspace(-MAX_BASE_LOGIT, MAX_BASE_LOGIT, 57)
    shifts = intercept_for(grid, np.full_like(grid, error))[0] - grid
    noise = np.random.default_rng(0).permutation(ndtri((np.arange(logits.shape[1]) + 0.5) / logits.shape[1]))
    return (logits + np.interp(logits, grid, shifts) + error * noise).astype(np.float32)
