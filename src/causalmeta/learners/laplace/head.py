"""A task's posterior over its base rate and effects, by Newton steps and Laplace's approximation.

The head's parameters are (r, β): r is the logit of the population's mean risk, and β the features' effects. The
intercept follows from them, so a belief about effects implies none about how common the disease is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import block_diag, cholesky, lapack, solve_triangular
from scipy.special import expit, softmax

from causalmeta.learners.laplace.likelihood import MAX_LOG_HAZARD, Likelihood
from causalmeta.learners.laplace.newton import MAX_STEPS, maximise

NODES = np.linspace(-6, 6, 121)
NODE_WEIGHTS = softmax(-(NODES**2) / 2)
CONVERGED_NATS = 0.02
MAX_BASE_LOGIT = 14.0
MAX_SPREAD = 60.0
"""Beyond it the nodes lie too many logits apart, and every risk is 0 or 1 anyway."""
TINY = 1e-100
DRAWS = 256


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
class Posterior:
    """A mixture, with one Gaussian over (r, β) for each prior."""

    modes: np.ndarray
    precision_roots: list[np.ndarray]
    """Upper triangular."""
    log_evidence: np.ndarray
    shares: np.ndarray


def base_logit(intercept: np.ndarray, spread: np.ndarray, hazards: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """r where people's logits are N(intercept, spread²), with its derivatives by the intercept and by spread².

    With `hazards` they are log cumulative hazards, and r is the risk that there would be without death.
    """
    logits = intercept[..., None] + spread[..., None] * NODES
    if hazards:
        hazard = np.exp(np.minimum(logits, MAX_LOG_HAZARD))
        ill, well = -np.expm1(-hazard), np.exp(-hazard)
        slope, bend = hazard * well, 1 - hazard
    else:
        ill, well = expit(logits), expit(-logits)
        slope, bend = ill * well, well - ill
    rate, rest = ill @ NODE_WEIGHTS + TINY, well @ NODE_WEIGHTS + TINY
    slope /= (rate * rest)[..., None]
    return np.log(rate / rest), slope @ NODE_WEIGHTS + TINY, (slope * bend) @ NODE_WEIGHTS / 2


def intercept_for(base: np.ndarray, spread: np.ndarray, hazards: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inverse of `base_logit`, with the intercept's derivatives by r and by spread²."""
    base = np.clip(base, -MAX_BASE_LOGIT, MAX_BASE_LOGIT)
    spread = np.minimum(spread, MAX_SPREAD)
    intercept = base * np.sqrt(1 + spread**2 / 8)
    if hazards:
        intercept -= np.maximum(base - np.log(np.logaddexp(0, base)), 0)
    for _ in range(MAX_STEPS):
        reached, by_intercept, by_variance = base_logit(intercept, spread, hazards)
        intercept = intercept + np.clip((base - reached) / by_intercept, -3 - spread, 3 + spread)
        if np.abs(base - reached).max() < 1e-5:
            break
    return intercept, 1 / by_intercept, -by_variance / by_intercept


def coefficients_of(parameters: np.ndarray, population: Gaussian, hazards: bool) -> tuple[np.ndarray, np.ndarray]:
    """(intercept, β) for each row of (r, β), and the gradient of its intercept. `population` is of the features."""
    effects = parameters[:, 1:]
    covariances = effects @ population.covariance
    spread = np.sqrt(np.maximum((covariances * effects).sum(axis=1), 0))
    centred, by_base, by_variance = intercept_for(parameters[:, 0], spread, hazards)
    gradient = np.c_[by_base, 2 * by_variance[:, None] * covariances - population.mean]
    return np.c_[centred - effects @ population.mean, effects], gradient


def base_logits_of(coefficients: np.ndarray, population: Gaussian, hazards: bool) -> np.ndarray:
    effects = coefficients[:, 1:]
    spread = np.sqrt(np.maximum(((effects @ population.covariance) * effects).sum(axis=1), 0))
    return base_logit(coefficients[:, 0] + effects @ population.mean, spread, hazards)[0]


def laplace(
    likelihood: Likelihood, priors: Sequence[Prior], population: Gaussian, start: np.ndarray | None = None
) -> Posterior:
    """One task's posterior under each prior, by Gauss-Newton steps, and their shares after the evidence."""
    means = np.array([prior.mean for prior in priors])
    precisions, prior_log_determinants = zip(*(_inverse(prior.covariance) for prior in priors), strict=True)

    def prior_gradients(parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.array([precisions[row] @ (means[row] - point) for row, point in zip(rows, parameters, strict=True)])

    def value(parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
        coefficients = coefficients_of(parameters, population, likelihood.hazards)[0]
        log_prior = (prior_gradients(parameters, rows) * (parameters - means[rows])).sum(axis=1) / 2
        return likelihood.value(coefficients, rows) + log_prior

    def derivatives(parameters: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coefficients, chains = coefficients_of(parameters, population, likelihood.hazards)
        gradients, curvatures = likelihood.derivatives(coefficients, rows)
        # The Jacobian is the identity with its first row replaced, so the chain rule is an update of rank two.
        chains[:, 0] -= 1
        for row, chain, curvature in zip(rows, chains, curvatures, strict=True):
            pair = np.array([chain, curvature[0] + curvature[0, 0] * chain / 2])
            curvature += pair.T @ pair[::-1]
            curvature += precisions[row]
        return gradients + gradients[:, :1] * chains + prior_gradients(parameters, rows), curvatures

    log_weights, log_scales = np.log([prior.weight for prior in priors]), np.array(prior_log_determinants) / 2
    found = maximise(value, derivatives, means if start is None else start, CONVERGED_NATS, log_weights - log_scales)
    log_evidence = found.value - log_scales - [np.log(np.diag(r)).sum() for r in found.roots]
    shares = softmax(log_weights + log_evidence)
    return Posterior(found.parameters, found.roots, log_evidence, shares)


def centred(posterior: Posterior, likelihood: Likelihood, priors: Sequence[Prior], population: Gaussian) -> Posterior:
    """Moved from its modes towards its means, by one round of the variational Gaussian (Opper and Archambeau, 2009).

    The posterior of a rare code's effect is skewed, and draws around its mode would overstate its carriers' risks.
    """
    rows = np.flatnonzero(posterior.shares > 1 / DRAWS)
    if not likelihood.weights.any():
        return posterior
    modes, roots = posterior.modes.copy(), list(posterior.precision_roots)
    spreads, offsets = zip(*(_doubt(modes[row], roots[row], likelihood, population) for row in rows), strict=True)
    averaged = replace(likelihood, spread=np.stack(spreads, axis=1), offset=likelihood.offset + np.array(offsets))
    moved = laplace(averaged, [priors[row] for row in rows.tolist()], population, modes[rows])
    for row, mode, root in zip(rows, moved.modes, moved.precision_roots, strict=True):
        modes[row], roots[row] = mode, root
    return replace(posterior, modes=modes, precision_roots=roots)


def _doubt(
    mode: np.ndarray, root: np.ndarray, likelihood: Likelihood, population: Gaussian
) -> tuple[np.ndarray, float]:
    """The posterior deviation of each person's logit, and how far the intercept's mean lies from that at the mode."""
    covariance, chain = _from_root(root), coefficients_of(mode[None], population, likelihood.hazards)[1][0]
    variances = (
        mode[1:] @ population.covariance @ mode[1:] + np.r_[0, np.vdot(covariance[1:, 1:], population.covariance)]
    )
    intercepts = intercept_for(np.full(2, mode[0]), np.sqrt(np.maximum(variances, 0)), likelihood.hazards)[0]
    with_intercept = covariance @ chain
    covariance[0] = covariance[:, 0] = np.r_[chain @ with_intercept, with_intercept[1:]]
    return np.sqrt(np.maximum(likelihood.design.variances(covariance), 0)), intercepts[1] - intercepts[0]


def draw(posterior: Posterior, population: Gaussian, hazards: bool, rng: np.random.Generator) -> np.ndarray:
    """(DRAWS, 1 + features) coefficients from the mixture, in mirrored pairs, whose noise cancels in the mean."""
    noise = rng.normal(size=(posterior.modes.shape[1], DRAWS // 2))
    ends = np.round(np.cumsum(posterior.shares) * (DRAWS // 2)).astype(int)
    draws = []
    for mode, root, part in zip(posterior.modes, posterior.precision_roots, np.hsplit(noise, ends[:-1]), strict=True):
        offsets = solve_triangular(root, part, check_finite=False).T
        draws += [mode + offsets, mode - offsets]
    return coefficients_of(np.vstack(draws), population, hazards)[0].astype(np.float32)


def _inverse(covariance: np.ndarray) -> tuple[np.ndarray, float]:
    """With the log determinant of `covariance`."""
    variances = np.diag(covariance)
    if np.count_nonzero(covariance) == len(variances):
        return np.diag(1 / variances), np.log(variances).sum()
    root = cholesky(covariance, check_finite=False)
    return _from_root(root), 2 * np.log(np.diag(root)).sum()


def _from_root(root: np.ndarray) -> np.ndarray:
    """The inverse of root' root."""
    upper = lapack.dpotri(root)[0]
    return upper + np.triu(upper, 1).T
