"""Families of function by which a simulated cause and its noise make an effect."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from causalmeta.discovery.pair.sample import standardise
from causalmeta.discovery.pair.shapes import Rng, curve, log_uniform, monotone, smooth

Mechanism = Callable[[np.ndarray, np.ndarray, Rng], np.ndarray]
"""From the standardised cause and the noise, at its drawn strength, to the effect."""


def _additive(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    return curve(x, rng) + noise


def _location_scale(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    if rng.random() < 0.6:
        scale = np.exp(rng.uniform(-0.7, 0.7) * curve(x, rng).clip(-3, 3))
    else:
        scale = np.abs(curve(x, rng) + rng.normal(0, 1.5)) + 0.1
    return curve(x, rng) + noise * scale / scale.mean()


def _multiplicative(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    """A positive quantity whose spread grows with its mean."""
    mean = curve(x, rng) * rng.choice([-1, 1])
    mean = mean - mean.min() + log_uniform(rng, 0.05, 3)
    return mean * np.exp((noise / max(mean.mean(), noise.std())).clip(-4, 4))


def _post_nonlinear(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    return monotone(standardise(curve(x, rng) + noise), rng)


def _latent(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    """A smooth function of cause and noise together."""
    inputs = np.array([x, noise * rng.uniform(0.3, 1)]) / log_uniform(rng, 0.7, 5)
    return standardise(smooth(inputs, rng)) + rng.normal(0, log_uniform(rng, 0.02, 0.3), len(x))


def _network(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    units = rng.integers(3, 20)
    hidden = rng.normal(size=(units, 3)) @ np.array([x, noise, np.ones(len(x))])
    signal = rng.normal(size=units) @ (np.tanh(hidden) if rng.random() < 0.5 else np.logaddexp(0, 3 * hidden))
    return standardise(signal) + rng.normal(0, log_uniform(rng, 0.02, 0.3), len(x))


def _subgroups(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    """Unrecorded groups, each with its own level and strength of response."""
    groups = rng.integers(2, 6)
    group = rng.choice(groups, len(x), p=rng.dirichlet(np.full(groups, 2.0)))
    return curve(x, rng) * rng.normal(1, 0.35, groups)[group] + rng.normal(0, 0.5, groups)[group] + 0.7 * noise


def _counts(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    score = standardise(curve(x, rng) + noise).clip(-4, 4) * rng.choice([-1, 1])
    if rng.random() < 0.5:
        return rng.poisson(log_uniform(rng, 1, 100) * np.exp(rng.uniform(0.3, 1) * score))
    return rng.binomial(round(log_uniform(rng, 1, 100)), expit(rng.uniform(0.7, 2) * score + rng.normal()))


MECHANISMS: dict[str, Mechanism] = {
    "additive": _additive,
    "location-scale": _location_scale,
    "multiplicative": _multiplicative,
    "post-nonlinear": _post_nonlinear,
    "latent": _latent,
    "network": _network,
    "subgroups": _subgroups,
    "counts": _counts,
}
