"""The location-scale model y = f(x) + g(x) e, fitted by penalised splines, and the entropy of a sample."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import digamma

PENALTIES = np.logspace(-3, 6, 19)
OVERFIT_GUARD = 1.4
"""Generalised cross-validation undersmooths unless each degree of freedom is counted about this often."""
LEAST_SCALE = 1e-3


@dataclass(frozen=True)
class LocationScale:
    location: np.ndarray
    log_scale: np.ndarray
    residual: np.ndarray
    """Of the additive model, whose g is constant."""
    noise: np.ndarray
    """e."""
    freedom: float
    """Effective number of parameters of f."""


class Smoother:
    """Cubic splines with knots at the quantiles of x, shrunk towards a straight line."""

    def __init__(self, x: np.ndarray) -> None:
        inner = np.quantile(x, np.linspace(0, 1, int(np.clip(len(x) ** 0.5 / 2, 3, 18))))
        knots = np.pad(inner, 3, mode="edge")
        size = len(knots) - 4
        self.basis = BSpline(knots, np.eye(size), 3)(x)
        centres = np.convolve(knots[1:-1], np.ones(3) / 3, mode="valid")
        bends = np.diff(np.diff(np.eye(size), axis=0) / np.diff(centres)[:, None], axis=0)
        bends /= np.linalg.norm(bends, axis=1, keepdims=True)
        self.roughness = bends.T @ bends

    def fit(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
        """Fitted values and degrees of freedom, at the penalty that cross-validates best."""
        weights = weights / weights.mean()
        weighted = self.basis.T * weights
        whiten = np.linalg.inv(np.linalg.cholesky(weighted @ self.basis + self.roughness))
        rough, rotation = np.linalg.eigh(whiten @ self.roughness @ whiten.T)
        rough, directions = rough.clip(0, 1), whiten.T @ rotation
        projected = (weighted @ y) @ directions
        gain = 1 / (1 - rough + PENALTIES[:, None] * rough)
        freedom = gain @ (1 - rough)
        error = weights @ y**2 - (2 * gain - gain**2 * (1 - rough)) @ projected**2
        best = np.argmin(error / np.maximum(len(y) - OVERFIT_GUARD * freedom, 1) ** 2)
        return self.basis @ (directions @ (gain[best] * projected)), float(freedom[best])


def fit_location_scale(x: np.ndarray, y: np.ndarray) -> LocationScale:
    """Alternates weighted least squares for f with scoring steps for log g. Absolute residuals resist outliers."""
    smoother, even = Smoother(x), np.ones(len(x))
    location, freedom = smoother.fit(y, even)
    residual = y - location
    log_scale = even * np.log(np.abs(residual).mean() + LEAST_SCALE)
    for _ in range(3):
        size = np.abs(y - location) + LEAST_SCALE
        log_scale, _ = smoother.fit(log_scale + np.minimum(size * np.exp(-log_scale), 8) - 1, even)
        location, freedom = smoother.fit(y, np.exp(-2 * log_scale))
    return LocationScale(location, log_scale, residual, (y - location) * np.exp(-log_scale), freedom)


def entropy(values: np.ndarray) -> float:
    """In nats, from the spacings of the sorted values; unbiased for a uniform sample."""
    rows, ordered = len(values), np.sort(values)
    window = max(2, round(rows ** (1 / 3)))
    low, high = np.maximum(np.arange(rows) - window, 0), np.minimum(np.arange(rows) + window, rows - 1)
    spacings = np.maximum(ordered[high] - ordered[low], LEAST_SCALE / rows)
    return float(np.mean(np.log(spacings) - digamma(high - low)) + digamma(rows + 1))


def information(x: np.ndarray, y: np.ndarray) -> float:
    """By how many nats a row the location-scale model lowers the entropy of y, less Akaike's price for its curve."""
    fit = fit_location_scale(x, y)
    return entropy(y) - entropy(fit.noise) - fit.log_scale.mean() - fit.freedom / len(y)
