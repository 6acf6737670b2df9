"""The random curves and distributions that simulated pairs are made of."""

import numpy as np

from causalmeta.discovery.pair.sample import standardise

Rng = np.random.Generator


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth(inputs: np.ndarray, rng: Rng, waves: int = 40) -> np.ndarray:
    """A draw from a Gaussian process with unit variance and lengthscale, by random Fourier features."""
    inputs = np.atleast_2d(inputs)
    angles = rng.normal(size=(waves, len(inputs))) @ inputs + rng.uniform(0, 2 * np.pi, (waves, 1))
    return rng.normal(size=waves) @ np.cos(angles) * np.sqrt(2 / waves)


def monotone(x: np.ndarray, rng: Rng) -> np.ndarray:
    """Increasing: a power, an exponential, an S-curve, or the integral of a random positive slope."""
    match rng.integers(4):
        case 0:
            side = rng.choice([-1, 1])
            bent = side * (side * x - (side * x).min() + log_uniform(rng, 0.05, 2)) ** log_uniform(rng, 0.2, 3)
        case 1:
            rate = rng.choice([-1, 1]) * rng.uniform(0.15, 0.9)
            bent = np.exp(rate * x.clip(-4, 4)) / rate + 0.01 * x
        case 2:
            bent = np.tanh(log_uniform(rng, 0.4, 2.5) * (x - rng.normal(0, 0.7))) + 0.01 * x
        case _:
            grid = np.linspace(x.min(), x.max(), 200)
            slope = np.exp(rng.uniform(0.3, 1.3) * smooth(grid / log_uniform(rng, 0.4, 2), rng))
            bent = np.interp(x, grid, slope.cumsum())
    return standardise(bent)


def curve(x: np.ndarray, rng: Rng) -> np.ndarray:
    """Mostly monotone, as measured relations are."""
    match rng.choice(["line", "monotone", "smooth", "peak"], p=[0.22, 0.45, 0.25, 0.08]):
        case "line":
            return x
        case "monotone":
            return monotone(x, rng)
        case "smooth":
            return standardise(smooth(x / log_uniform(rng, 0.45, 2.5), rng))
        case _:
            return standardise(np.cos(rng.uniform(0.7, 2) * x + rng.normal(0, 0.6)))


def draw_cause(rows: int, rng: Rng) -> np.ndarray:
    kinds = ["normal", "uniform", "beta", "gamma", "lognormal", "heavy", "mixture", "warped", "levels"]
    match rng.choice(kinds, p=[0.16, 0.1, 0.1, 0.12, 0.08, 0.04, 0.17, 0.17, 0.06]):
        case "normal":
            x = rng.normal(size=rows)
        case "uniform":
            x = rng.uniform(size=rows)
        case "beta":
            x = rng.beta(log_uniform(rng, 0.6, 5), log_uniform(rng, 0.6, 5), rows)
        case "gamma":
            x = rng.gamma(log_uniform(rng, 0.7, 10), size=rows)
        case "lognormal":
            x = rng.lognormal(0, rng.uniform(0.2, 1.2), rows)
        case "heavy":
            x = rng.standard_t(rng.uniform(3, 8), rows)
        case "mixture":
            parts = rng.integers(2, 6)
            part = rng.choice(parts, rows, p=rng.dirichlet(np.full(parts, 2.0)))
            x = rng.normal(rng.normal(0, rng.uniform(1, 3), parts)[part], rng.lognormal(-0.2, 0.5, parts)[part])
        case "warped":
            x = standardise(smooth(draw_noise(rows, rng) / log_uniform(rng, 0.8, 5), rng))
            x += rng.normal(0, log_uniform(rng, 0.01, 0.3), rows)
        case _:
            levels = round(log_uniform(rng, 2, 25))
            x = rng.choice(levels, rows, p=rng.dirichlet(np.full(levels, 3.0))) ** rng.choice([1, 1, 1.5])
            x[:2] = 0, 1
    return standardise(x) * rng.choice([-1, 1])


def draw_noise(rows: int, rng: Rng) -> np.ndarray:
    match rng.choice(["normal", "heavy", "skewed", "warped", "uniform"], p=[0.45, 0.15, 0.15, 0.2, 0.05]):
        case "normal":
            noise = rng.normal(size=rows)
        case "heavy":
            noise = rng.standard_t(rng.uniform(3, 10), rows)
        case "skewed":
            noise = rng.gamma(log_uniform(rng, 1.5, 15), size=rows)
        case "warped":
            noise = monotone(rng.normal(size=rows), rng)
        case _:
            noise = rng.uniform(size=rows)
    return standardise(noise) * rng.choice([-1, 1])
