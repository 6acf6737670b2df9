"""Simulated pairs of many kinds, on which the settings of `discover pair` are chosen and its probabilities fitted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from causalmeta.data.randomness import stream
from causalmeta.discovery.pair.sample import standardise, uniform_scores

Rng = np.random.Generator
Mechanism = Callable[[np.ndarray, np.ndarray, Rng], np.ndarray]
"""From the standardised cause and the noise, at its drawn strength, to the effect."""


@dataclass(frozen=True)
class Simulated:
    pair: np.ndarray
    """(rows, 2), the cause first."""
    family: str


def _log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _smooth(inputs: np.ndarray, rng: Rng, waves: int = 40) -> np.ndarray:
    """A draw from a Gaussian process with unit variance and lengthscale, by random Fourier features."""
    inputs = np.atleast_2d(inputs)
    angles = rng.normal(size=(waves, len(inputs))) @ inputs + rng.uniform(0, 2 * np.pi, (waves, 1))
    return rng.normal(size=waves) @ np.cos(angles) * np.sqrt(2 / waves)


def _monotone(x: np.ndarray, rng: Rng) -> np.ndarray:
    """Increasing: a power, an exponential, an S-curve, or the integral of a random positive slope."""
    match rng.integers(4):
        case 0:
            side = rng.choice([-1, 1])
            bent = side * (side * x - (side * x).min() + _log_uniform(rng, 0.05, 2)) ** _log_uniform(rng, 0.2, 3)
        case 1:
            rate = rng.choice([-1, 1]) * rng.uniform(0.15, 0.9)
            bent = np.exp(rate * x.clip(-4, 4)) / rate + 0.01 * x
        case 2:
            bent = np.tanh(_log_uniform(rng, 0.4, 2.5) * (x - rng.normal(0, 0.7))) + 0.01 * x
        case _:
            grid = np.linspace(x.min(), x.max(), 200)
            slope = np.exp(rng.uniform(0.3, 1.3) * _smooth(grid / _log_uniform(rng, 0.4, 2), rng))
            bent = np.interp(x, grid, slope.cumsum())
    return standardise(bent)


def _curve(x: np.ndarray, rng: Rng) -> np.ndarray:
    """Mostly monotone, as measured relations are."""
    match rng.choice(["line", "monotone", "smooth", "peak"], p=[0.22, 0.45, 0.25, 0.08]):
        case "line":
            return x
        case "monotone":
            return _monotone(x, rng)
        case "smooth":
            return standardise(_smooth(x / _log_uniform(rng, 0.45, 2.5), rng))
        case _:
            return standardise(np.cos(rng.uniform(0.7, 2) * x + rng.normal(0, 0.6)))


def _cause(rows: int, rng: Rng) -> np.ndarray:
    kinds = ["normal", "uniform", "beta", "gamma", "lognormal", "heavy", "mixture", "warped", "levels"]
    match rng.choice(kinds, p=[0.16, 0.1, 0.1, 0.12, 0.08, 0.04, 0.17, 0.17, 0.06]):
        case "normal":
            x = rng.normal(size=rows)
        case "uniform":
            x = rng.uniform(size=rows)
        case "beta":
            x = rng.beta(_log_uniform(rng, 0.6, 5), _log_uniform(rng, 0.6, 5), rows)
        case "gamma":
            x = rng.gamma(_log_uniform(rng, 0.7, 10), size=rows)
        case "lognormal":
            x = rng.lognormal(0, rng.uniform(0.2, 1.2), rows)
        case "heavy":
            x = rng.standard_t(rng.uniform(3, 8), rows)
        case "mixture":
            parts = rng.integers(2, 6)
            part = rng.choice(parts, rows, p=rng.dirichlet(np.full(parts, 2.0)))
            x = rng.normal(rng.normal(0, rng.uniform(1, 3), parts)[part], rng.lognormal(-0.2, 0.5, parts)[part])
        case "warped":
            x = standardise(_smooth(_noise(rows, rng) / _log_uniform(rng, 0.8, 5), rng))
            x += rng.normal(0, _log_uniform(rng, 0.01, 0.3), rows)
        case _:
            levels = round(_log_uniform(rng, 2, 25))
            x = rng.choice(levels, rows, p=rng.dirichlet(np.full(levels, 3.0))) ** rng.choice([1, 1, 1.5])
            x[:2] = 0, 1
    return standardise(x) * rng.choice([-1, 1])


def _noise(rows: int, rng: Rng) -> np.ndarray:
    match rng.choice(["normal", "heavy", "skewed", "warped", "uniform"], p=[0.45, 0.15, 0.15, 0.2, 0.05]):
        case "normal":
            noise = rng.normal(size=rows)
        case "heavy":
            noise = rng.standard_t(rng.uniform(3, 10), rows)
        case "skewed":
            noise = rng.gamma(_log_uniform(rng, 1.5, 15), size=rows)
        case "warped":
            noise = _monotone(rng.normal(size=rows), rng)
        case _:
            noise = rng.uniform(size=rows)
    return standardise(noise) * rng.choice([-1, 1])


def _additive(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    return _curve(x, rng) + noise


def _location_scale(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    if rng.random() < 0.6:
        scale = np.exp(rng.uniform(-0.7, 0.7) * _curve(x, rng).clip(-3, 3))
    else:
        scale = np.abs(_curve(x, rng) + rng.normal(0, 1.5)) + 0.1
    return _curve(x, rng) + noise * scale / scale.mean()


def _multiplicative(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    """A positive quantity whose spread grows with its mean."""
    mean = _curve(x, rng) * rng.choice([-1, 1])
    mean = mean - mean.min() + _log_uniform(rng, 0.05, 3)
    return mean * np.exp((noise / max(mean.mean(), noise.std())).clip(-4, 4))


def _post_nonlinear(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    return _monotone(standardise(_curve(x, rng) + noise), rng)


def _latent(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    """A smooth function of cause and noise together."""
    inputs = np.array([x, noise * rng.uniform(0.3, 1)]) / _log_uniform(rng, 0.7, 5)
    return standardise(_smooth(inputs, rng)) + rng.normal(0, _log_uniform(rng, 0.02, 0.3), len(x))


def _network(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    units = rng.integers(3, 20)
    hidden = rng.normal(size=(units, 3)) @ np.array([x, noise, np.ones(len(x))])
    signal = rng.normal(size=units) @ (np.tanh(hidden) if rng.random() < 0.5 else np.logaddexp(0, 3 * hidden))
    return standardise(signal) + rng.normal(0, _log_uniform(rng, 0.02, 0.3), len(x))


def _subgroups(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    """Unrecorded groups, each with its own level and strength of response."""
    groups = rng.integers(2, 6)
    group = rng.choice(groups, len(x), p=rng.dirichlet(np.full(groups, 2.0)))
    return _curve(x, rng) * rng.normal(1, 0.35, groups)[group] + rng.normal(0, 0.5, groups)[group] + 0.7 * noise


def _counts(x: np.ndarray, noise: np.ndarray, rng: Rng) -> np.ndarray:
    score = standardise(_curve(x, rng) + noise).clip(-4, 4) * rng.choice([-1, 1])
    if rng.random() < 0.5:
        return rng.poisson(_log_uniform(rng, 1, 100) * np.exp(rng.uniform(0.3, 1) * score))
    return rng.binomial(round(_log_uniform(rng, 1, 100)), expit(rng.uniform(0.7, 2) * score + rng.normal()))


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
UNDECIDABLE = ("linear-Gaussian", "unrelated")
"""Families that show no direction, for which the right probability is one half."""
SHARES = {
    **{"additive": 0.17, "location-scale": 0.13, "multiplicative": 0.12, "post-nonlinear": 0.1, "latent": 0.17},
    **{"network": 0.07, "subgroups": 0.07, "counts": 0.05, "linear-Gaussian": 0.07, "unrelated": 0.05},
}


def _measured(values: np.ndarray, rng: Rng) -> np.ndarray:
    """What recording does to a variable, whether it is the cause or the effect."""
    values = standardise(values)
    if rng.random() < 0.06:
        values = _monotone(values, rng)
    if rng.random() < 0.3 and len(np.unique(values)) == len(values):
        values = values + rng.normal(0, _log_uniform(rng, 0.02, 0.3), len(values))
    if rng.random() < 0.08:
        values = values + (rng.random(len(values)) < 0.01) * rng.normal(0, 3, len(values))
    if rng.random() < 0.04:
        side = rng.choice([-1, 1])
        values = np.maximum(side * values, np.quantile(side * values, rng.uniform(0.02, 0.3)))
    if rng.random() < 0.3:
        values = np.round(values / _log_uniform(rng, 0.02, 0.8) + rng.random())
    if rng.random() < 0.01:
        values = values > np.quantile(values, rng.uniform(0.2, 0.8))
    return values.astype(float)


def _draw(family: str, rows: int, rng: Rng) -> np.ndarray:
    if family == "linear-Gaussian":
        x = rng.normal(size=rows)
        return np.column_stack([x, x + rng.normal(0, _log_uniform(rng, 0.1, 3), rows)])
    x, noise = _cause(rows, rng), _noise(rows, rng)
    if family == "unrelated":
        return np.column_stack([_measured(x, rng), _measured(_cause(rows, rng), rng)])
    if rng.random() < 0.25:
        # Mild confounding: the noise leans on a hidden variable that also moves the cause.
        hidden = _noise(rows, rng)
        order = uniform_scores(standardise(uniform_scores(x)) + rng.uniform(0.1, 0.6) * hidden)
        x, noise = np.sort(x)[(order * rows).astype(int)], standardise(noise + rng.uniform(-0.8, 0.8) * hidden)
    y = MECHANISMS[family](x, noise * _log_uniform(rng, 0.08, 2.2), rng)
    return np.column_stack([_measured(x, rng), _measured(y, rng)])


def simulate_pair(seed: int, number: int, family: str | None = None, rows: int | None = None) -> Simulated:
    """The family and the number of rows are drawn unless given."""
    rng = stream(seed, "simulated pair", number)
    family = family or str(rng.choice(list(SHARES), p=list(SHARES.values())))
    rows = rows or round(_log_uniform(rng, 20, 150) if rng.random() < 0.15 else _log_uniform(rng, 150, 2_500))
    while True:
        with np.errstate(invalid="ignore"):
            pair = _draw(family, rows, rng)
        if (np.ptp(pair, axis=0) > 0).all():  # a few rows of counts can come out constant
            return Simulated(pair, family)
