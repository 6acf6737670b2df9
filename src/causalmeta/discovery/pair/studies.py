"""Simulated pairs that imitate kinds of study, on the scales in which such studies record their variables.

Unlike the families of `mechanisms`, these follow no model of cause and effect that a method could assume: quantities
are positive or bounded, outcomes have other causes that are related to this one, and rows may be a time series.
"""

from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from causalmeta.discovery.pair.sample import standardise
from causalmeta.discovery.pair.shapes import Rng, curve, draw_cause, draw_noise, log_uniform, smooth

Pair = tuple[np.ndarray, np.ndarray]


def _response(x: np.ndarray, rng: Rng) -> np.ndarray:
    """A positive law of a non-negative quantity: a line, power, saturation, decay, S-curve or optimum."""
    x = x / x.mean()
    match rng.choice(
        ["line", "power", "saturation", "decay", "sigmoid", "optimum"], p=[0.25, 0.2, 0.2, 0.13, 0.14, 0.08]
    ):
        case "line":
            y = x if rng.random() < 0.7 else x.max() - x
        case "power":
            y = x ** log_uniform(rng, 0.3, 3)
        case "saturation":
            y = x / (x + log_uniform(rng, 0.1, 3))
        case "decay":
            y = np.exp(-x / log_uniform(rng, 0.3, 3))
        case "sigmoid":
            y = expit(rng.choice([-1, 1]) * log_uniform(rng, 0.8, 4) * (standardise(x) - rng.normal(0, 0.7)))
        case _:
            y = np.exp(-0.5 * ((standardise(x) - rng.normal(0, 0.7)) / rng.uniform(0.6, 2)) ** 2)
    return y / y.mean() + log_uniform(rng, 0.02, 3)


def _scatter(mean: np.ndarray, strength: float, rng: Rng) -> np.ndarray:
    """Taylor's law: the spread is a power of the mean. `strength` is its size relative to the mean's own."""
    spread = mean ** rng.choice([0, 0.5, 1, 1])
    spread *= strength * mean.std() / spread.mean()
    noise = draw_noise(len(mean), rng) if rng.random() < 0.4 else rng.normal(size=len(mean))
    if rng.random() < 0.4:
        return mean + spread * noise
    log_spread = np.sqrt(np.log1p((spread / mean) ** 2))
    return mean * np.exp(log_spread * (noise - log_spread / 2))


def _groups(rows: int, rng: Rng) -> np.ndarray:
    count = rng.integers(2, 7)
    return rng.choice(count, rows, p=rng.dirichlet(np.full(count, 2.0)))


def _series(rows: int, rng: Rng) -> np.ndarray:
    memory = 1 - log_uniform(rng, 0.02, 1)
    return standardise(lfilter([1], [1, -memory], draw_noise(rows, rng)))


def _experiment(rows: int, rng: Rng) -> Pair:
    """A dose or a time that was set, evenly or in steps of one ratio."""
    levels = rng.integers(0, round(log_uniform(rng, 4, 400)), rows) + 1.0
    dose = levels if rng.random() < 0.7 else np.exp(levels / levels.max() * rng.uniform(1, 4))
    return dose, _scatter(_response(dose, rng), log_uniform(rng, 0.05, 1.5), rng)


def _survey(rows: int, rng: Rng) -> Pair:
    """A bounded attribute, such as age, that explains little of an outcome."""
    age = np.round(rng.beta(rng.uniform(0.9, 4), rng.uniform(1, 6), rows) * log_uniform(rng, 15, 90)) + rng.uniform(
        1, 20
    )
    y = _scatter(_response(age, rng), log_uniform(rng, 0.6, 7), rng)
    if rng.random() < 0.15:  # many give one answer, such as "none"
        y[rng.random(rows) < expit(rng.normal(-1.5, 1) + rng.normal(0, 0.5) * standardise(age))] = rng.choice(y)
    return age, y


def _specimens(rows: int, rng: Rng) -> Pair:
    """Two measures of individuals of several kinds, each kind with its own size and level."""
    kind, variety = _groups(rows, rng), log_uniform(rng, 0.1, 2)
    size = np.exp(log_uniform(rng, 0.05, 0.6) * standardise(rng.normal(0, variety, 6)[kind] + rng.normal(size=rows)))
    mean, strength = _response(size, rng), log_uniform(rng, 0.15, 2)
    mean *= np.exp(rng.normal(0, rng.uniform(0, 0.6) * min(strength, 1) * mean.std() / mean.mean(), 6)[kind])
    return size, _scatter(mean, strength, rng)


def _regions(rows: int, rng: Rng) -> Pair:
    """Amounts that span orders of magnitude, and act through their logarithms on another amount or on a rate."""
    level = draw_cause(rows, rng).clip(-3, 3)
    signal = curve(level, rng) if rng.random() < 0.4 else level
    signal = standardise(signal + log_uniform(rng, 0.15, 1.5) * draw_noise(rows, rng))

    def recorded(values: np.ndarray) -> np.ndarray:
        match rng.choice(["amount", "rate", "index"], p=[0.5, 0.25, 0.25]):
            case "amount":
                return np.exp(rng.uniform(0.3, 1.3) * values)
            case "rate":
                return expit(rng.normal(0, 1.5) + rng.uniform(0.5, 1.8) * values)
        return values

    return recorded(level), recorded(signal * rng.choice([-1, 1]))


def _seasons(rows: int, rng: Rng) -> Pair:
    """Readings over time. The effect lags, and the season moves it by other routes too."""
    phase = np.linspace(0, 2 * np.pi * log_uniform(rng, 1, 30), rows) + rng.uniform(0, 2 * np.pi)
    x = standardise(log_uniform(rng, 0.2, 4) * np.sin(phase) + _series(rows, rng))
    x = x - x.min() + 0.1 if rng.random() < 0.6 else np.exp(rng.uniform(0.2, 0.8) * x)
    memory = rng.choice([0, rng.uniform(0, 0.8)])
    mean = _response(x, rng)
    mean = lfilter([1 - memory], [1, -memory], mean - mean[0]) + mean[0]
    other = standardise(rng.uniform(0, 1) * np.sin(phase + rng.uniform(0, 2 * np.pi)) + _series(rows, rng))
    other *= log_uniform(rng, 0.1, 2) * mean.std()
    return x, mean + other if rng.random() < 0.5 else mean * np.exp((other / max(mean.mean(), other.std())).clip(-4, 4))


def _process(rows: int, rng: Rng) -> Pair:
    """One of several related inputs, whose responses add, multiply, or are limited by the scarcest."""
    first = draw_cause(rows, rng)
    inputs = [first, *(draw_cause(rows, rng) + rng.normal(0, 0.35) * first for _ in range(rng.integers(1, 6)))]
    parts = np.array([_response(values - values.min() + 0.1, rng) for values in inputs])
    parts = (parts / parts.mean(axis=1, keepdims=True)) ** np.append(1, rng.uniform(0.2, 1, len(parts) - 1))[:, None]
    y = (parts.sum(axis=0), parts.prod(axis=0), parts.min(axis=0))[rng.choice(3, p=[0.4, 0.45, 0.15])]
    return first, _scatter(y, log_uniform(rng, 0.05, 0.6), rng)


def _pathway(rows: int, rng: Rng) -> Pair:
    """A link in a chain: the cause is an effect of the same sort, and what moves it may reach the effect directly."""
    origin = draw_cause(rows, rng)
    x = _scatter(_response(origin - origin.min() + 0.1, rng), log_uniform(rng, 0.2, 3), rng)
    mean = _response(x - min(x.min(), 0) + 0.01, rng)
    mean *= np.exp(rng.normal(0, 0.25) * origin.clip(-3, 3) * min(mean.std() / mean.mean(), 1))
    return x, _scatter(mean, log_uniform(rng, 0.15, 2.5), rng)


def _instruments(rows: int, rng: Rng) -> Pair:
    """A smooth system seen through two imprecise instruments."""
    x = draw_cause(rows, rng) if rng.random() < 0.4 else smooth(draw_noise(rows, rng) / log_uniform(rng, 0.7, 6), rng)
    x = standardise(x)
    inputs = np.array([x / log_uniform(rng, 0.7, 4), draw_noise(rows, rng) / log_uniform(rng, 2, 40)])
    y = standardise(smooth(inputs, rng))
    return x + rng.normal(0, log_uniform(rng, 0.05, 0.45), rows), y + rng.normal(0, log_uniform(rng, 0.05, 0.45), rows)


STUDIES: dict[str, Callable[[int, Rng], Pair]] = {
    "experiment": _experiment,
    "survey": _survey,
    "specimens": _specimens,
    "regions": _regions,
    "seasons": _seasons,
    "process": _process,
    "pathway": _pathway,
    "instruments": _instruments,
}
