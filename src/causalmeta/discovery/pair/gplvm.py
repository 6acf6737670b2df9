"""The evidence bound of y = f(x, w) + N(0, σ²), with w ~ N(0, 1) and f a Gaussian process, for many fits at once.

The posterior is q(f) Π q(wₙ). Each q(wₙ) is free on a grid rather than Gaussian, so that both factors have exact
updates and a fit takes tens of steps rather than thousands. With q(f) at its optimum the bound is

    L = -(N/2) log 2πσ² - ½ log|B| - yᵀy / 2σ² + ½ gᵀB⁻¹g - Σ KL(q(wₙ) ‖ p(w)),

where B = I + E[ΦᵀΦ] / σ², g = E[Φ]ᵀy / σ², and Φ holds the basis functions, scaled to unit prior variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from causalmeta.discovery.pair.basis import LATENT, LOG_PRIOR, ORDERS, Basis, cosines

LEAST_NOISE = 0.02**2
"""Of σ², on standardised data. Without a floor, nearly tied values would decide the comparison."""
KERNEL_LIMITS = np.log([(1e-4, 0.1, 0.1, 1e-4), (100.0, 100.0, 100.0, 10.0)])


class Start(NamedTuple):
    """The data of one fit, and where it begins."""

    x: np.ndarray
    y: np.ndarray
    latent: np.ndarray
    """A guess at each row's w."""
    doubt: float
    """The variance of that guess; 1 ignores it."""
    noise: float


@dataclass
class Fits:
    """A batch. No operation mixes fits, and padded rows are zero in `design`, so that they add to no sum."""

    design: np.ndarray
    """(fits, columns, padded rows): the cosines of x up to twice the basis's order, then y times those of the basis."""
    rows: np.ndarray
    squares: np.ndarray
    spans: np.ndarray
    kernel: np.ndarray
    noise: np.ndarray
    sums: np.ndarray
    """(fits, nodes, columns): the design summed over rows, weighted by q(wₙ)."""
    divergence: np.ndarray
    best: np.ndarray
    """The highest bound so far."""

    @classmethod
    def begin(cls, starts: Sequence[Start], basis: Basis, padded_rows: int) -> Self:
        design = np.zeros((len(starts), 3 * basis.x_orders - 1, padded_rows))
        sums, divergence = [], []
        for columns, start in zip(design, starts, strict=True):
            waves = cosines(start.x, 2 * basis.x_orders - 1)
            columns[:, : len(start.y)] = filled = np.vstack([waves, waves[: basis.x_orders] * start.y])
            log_q = -0.5 * (LATENT[:, None] - np.sqrt(1 - start.doubt) * start.latent) ** 2 / start.doubt
            q = np.exp(log_q.clip(-50))
            q /= q.sum(axis=0)
            sums.append(q @ filled.T)
            divergence.append(np.sum(q * (np.log(q) - LOG_PRIOR[:, None])))
        return cls(
            design,
            rows=np.array([len(start.y) for start in starts]),
            squares=np.array([start.y @ start.y for start in starts]),
            spans=np.array([(np.ptp(start.x), np.ptp(LATENT)) for start in starts]),
            kernel=np.tile(np.log([1, 2, 4, 0.3]), (len(starts), 1)),
            noise=np.maximum([start.noise for start in starts], LEAST_NOISE),
            sums=np.array(sums),
            divergence=np.array(divergence),
            best=np.full(len(starts), -np.inf),
        )

    def keep(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))


class Weights(NamedTuple):
    """q(f), as moments of the basis's weights."""

    mean: np.ndarray
    second_moment: np.ndarray


def improve(fits: Fits, basis: Basis, steps: int) -> None:
    for _ in range(steps):
        update_latents(fits, basis, update_function(fits, basis))


def update_function(fits: Fits, basis: Basis) -> Weights:
    """The best q(f) for the present q(w). Records the bound there, then moves the noise and the kernel uphill."""
    count, (i, j), split = len(fits.rows), basis.orders, 2 * basis.x_orders - 1
    moments = basis.latent.T @ fits.sums
    gram = np.array([basis.products @ own[:, :split].ravel() for own in moments]).reshape(count, len(i), len(i))
    with_y = moments[:, j, split + i]

    log_variances, derivatives = basis.log_variances(fits.kernel, fits.spans)
    root = np.hstack([np.eye(len(i)), basis.lines]) * np.exp(log_variances / 2)[:, None, :]
    covariance, log_det = _invert(np.eye(len(i) + 2) + root.mT @ gram @ root / fits.noise[:, None, None])
    g = np.vecmat(with_y, root) / fits.noise[:, None]
    mean = np.matvec(covariance, g)
    misfit = fits.rows * np.log(2 * np.pi * fits.noise) + fits.squares / fits.noise - np.vecdot(g, mean)
    fits.best = np.maximum(fits.best, -0.5 * (misfit + log_det) - fits.divergence)

    # MacKay's update of the noise, and a damped scoring step for the kernel: both outrun plain EM.
    determined = 1 - covariance.diagonal(axis1=1, axis2=2)
    error = fits.squares - fits.noise * (np.vecdot(g, mean) + np.vecdot(mean, mean))
    fits.noise = np.maximum(error / np.maximum(fits.rows - determined.sum(axis=1), 1), LEAST_NOISE)
    information = derivatives.mT @ (derivatives * np.maximum(determined**2, mean**2)[:, :, None]) + 0.5 * np.eye(4)
    step = np.linalg.solve(information, np.vecmat(mean**2 - determined, derivatives)[:, :, None])[:, :, 0]
    step /= np.maximum(1, 2 * np.abs(step).max(axis=1, keepdims=True))
    fits.kernel = (fits.kernel + step).clip(*KERNEL_LIMITS)
    return Weights(np.matvec(root, mean), root @ (covariance + mean[:, :, None] * mean[:, None, :]) @ root.mT)


def latent_exponent(fits: Fits, basis: Basis, weights: Weights) -> np.ndarray:
    """The best q(wₙ) ∝ p(w) exp(-(E[f²] - 2 yₙ E[f]) / 2σ²), whose exponent is linear in the design."""
    count, (i, j), split = len(fits.rows), basis.orders, 2 * basis.x_orders - 1
    exponent = np.zeros((count, 2 * ORDERS - 1, fits.design.shape[1]))
    squared = basis.products.T @ weights.second_moment.reshape(count, -1).T
    exponent[:, :, :split] = -0.5 * squared.T.reshape(count, -1, split)
    exponent[:, j, split + i] = weights.mean
    exponent = basis.latent @ exponent / fits.noise[:, None, None]
    exponent[:, :, 0] += LOG_PRIOR  # the design's first column is 1 in every real row
    return exponent


def update_latents(fits: Fits, basis: Basis, weights: Weights) -> None:
    exponent = latent_exponent(fits, basis, weights)
    q = exponent @ fits.design
    peak = q.max(axis=1)
    q -= peak[:, None, :]
    np.exp(np.maximum(q, -50, out=q), out=q)  # underflow is slow
    total = q.sum(axis=1)
    q *= 1 / total[:, None, :]
    fits.sums = q @ fits.design.mT
    expected = (exponent * fits.sums).sum(axis=(1, 2)) - np.vecdot(fits.sums[:, :, 0], LOG_PRIOR)
    fits.divergence = expected - np.vecdot(fits.design[:, 0], peak + np.log(total))


def _invert(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverses and log determinants of positive definite matrices."""
    factors = np.linalg.cholesky(matrices)
    inverses = np.array([lapack.dtrtri(factor.T)[0] for factor in factors])
    return inverses @ inverses.mT, 2 * np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
