"""How a simulated variable follows from its parents: random curves, noise, and ways of being recorded."""

from collections.abc import Callable

import numpy as np

ROOT_DEGREES = 3
"""A linear-Gaussian variable with k parents has precision χ² with this many degrees of freedom, plus k."""


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _process(inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A Gaussian process draw by random Fourier features; heavy-tailed frequencies make rougher functions."""
    width = inputs.shape[1]
    frequencies = rng.standard_t(rng.choice([3, 30]), (width, 24)) * rng.lognormal(0, 0.5) / width**0.3
    waves = inputs.astype(np.float32) @ frequencies.astype(np.float32) + 7 * rng.random(24, np.float32)
    return np.cos(waves) @ rng.standard_normal(24, np.float32) / 12**0.5


def _network(inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    hidden, leak, smooth = inputs.astype(np.float32), rng.choice([0.0, 0.2]).item(), rng.random() < 0.4
    for _ in range(rng.integers(1, 3)):
        weights = rng.standard_normal((hidden.shape[1], 16), np.float32) * 1.5 / hidden.shape[1] ** 0.5
        hidden = hidden @ weights + 0.5 * rng.standard_normal(16, np.float32)
        hidden = np.tanh(hidden) if smooth else np.maximum(hidden, leak * hidden)
    return hidden @ rng.standard_normal(16, np.float32) / 3


def _linear(inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return inputs @ (rng.uniform(0.25, 1.5, inputs.shape[1]) * np.sign(rng.normal(size=inputs.shape[1])))


def _additive(inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    curve = _process if rng.random() < 0.5 else _network
    terms = np.column_stack([curve(column[:, None], rng) for column in inputs.T])
    return _linear(terms / (terms.std(axis=0) + 0.05), rng)


SIGNALS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "linear": _linear,
    "additive": _additive,
    "process": _process,
    "network": _network,
}


def _noise(shape: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Of about unit variance. Shape 0 is Gaussian."""
    match shape:
        case 0:
            return rng.standard_normal(size)
        case 1:
            return rng.uniform(-1.73, 1.73, size)
        case 2:
            return rng.laplace(0, 0.71, size)
        case 3:
            skew = rng.uniform(1, 6)
            return (rng.gamma(skew, size=size) - skew) / skew**0.5 * np.sign(rng.normal())
        case 4:
            return rng.standard_t(3, size) / 1.5
        case _:
            bent = _network(rng.standard_normal((size, 1)), rng) + 0.05 * rng.standard_normal(size)
            return (bent - bent.mean()) / bent.std()


class Mechanisms:
    """The habits that the variables of one dataset share. Scales come from the first `rows`, the observed ones."""

    def __init__(self, family: str, rows: int, rng: np.random.Generator) -> None:
        self.family, self.rows, self.rng = family, rows, rng
        cohort, mixed = family == "cohort", family in ("mixed", "cohort")
        # Gaussian noise on linear mechanisms is the family "gaussian", whose exact posterior is known.
        shapes = [[0], [0], [int(rng.integers(1, 6))], [0, 1, 2, 3, 4, 5]]
        self.shapes = shapes[rng.integers(2 * (family == "linear"), 4)]
        self.noise = log_uniform(0.15, 3.5 if mixed else 1.3, rng)
        self.latent = rng.choice([0, 0, 0.5, 1]) * (family in ("process", "network", "mixed"))
        self.uneven = rng.choice([0, 0, 0, 0.7]) * (family != "linear")
        self.binary = rng.choice([0, 0.25, 0.5, 0.8]) * mixed
        self.warped = rng.choice([0, 0.3, 1]) * mixed
        self.straight = rng.choice([0.3, 1]) if mixed else 0
        if cohort:
            self.shapes = [0, 0, 0, 0, 0, 1, 2, 3, 4, 5]
            self.binary, self.warped = rng.uniform(0, 0.8), rng.uniform(0, 0.7)
            self.strength = log_uniform(0.06, 0.45, rng)

    def standard(self, values: np.ndarray) -> np.ndarray:
        observed = values[: self.rows]
        return (values - observed.mean(axis=0)) / (observed.std(axis=0) + 1e-9)

    def draw(self, parents: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray] | None]:
        """A variable as its children feel it, and how it is recorded if that differs."""
        rng, (size, count) = self.rng, parents.shape
        if self.family == "gaussian":
            sd = rng.chisquare(ROOT_DEGREES + count) ** -0.5
            return sd * (parents @ rng.standard_normal(count) + rng.standard_normal(size)), None
        values = _noise(self.shapes[rng.integers(len(self.shapes))], size, rng)
        if binary := rng.random() < self.binary:
            values = rng.logistic(0, 0.55, len(values))
        if count:
            effect = self._weak_effect if self.family == "cohort" else self._effect
            values = effect(np.clip(self.standard(parents), -8, 8), values)
        values = self.standard(values)
        if binary:
            rare = self.family == "cohort" and rng.random() < 0.3
            share = max(log_uniform(0.005, 0.1, rng) if rare else rng.uniform(0.17, 0.72) ** 2, 3 / self.rows)
            return (values > np.quantile(values[: self.rows], 1 - share)).astype(float), None
        if rng.random() >= self.warped:
            return values, None
        bend, step = log_uniform(0.15, 1.8, rng), rng.uniform(0.3, 1)
        if rng.random() < 0.3:
            return np.round(values / step), None
        if rng.random() < 0.5:
            return np.exp(bend * np.clip(values, -4, 4)), None
        return values, lambda felt: np.exp(bend * np.clip(felt, -4, 4))

    def _weak_effect(self, parents: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """As in a cohort, where causes explain little of a variable, and mostly along straight lines."""
        rng, terms = self.rng, np.clip(parents, -4, 4)
        for bent in np.flatnonzero(rng.random(terms.shape[1]) < 0.25):
            terms[:, bent] += 0.6 * self.standard(_network(terms[:, [bent]], rng))
        slopes = self.strength * rng.gamma(3, 1 / 3, terms.shape[1]) * rng.choice([-1, 1], terms.shape[1])
        return terms @ slopes + noise

    def _effect(self, parents: np.ndarray, noise: np.ndarray) -> np.ndarray:
        rng, kind = self.rng, self.family
        if kind == "mixed":
            kind = "linear" if rng.random() < self.straight else list(SIGNALS)[rng.integers(1, 4)]
        spread = self.noise * rng.lognormal(0, 0.35)
        if rng.random() < self.uneven:
            spread = spread * np.exp(np.tanh(_network(parents, rng)))
        if kind in ("process", "network") and rng.random() < self.latent:
            parents = np.column_stack([parents, rng.uniform(0.3, 1) * rng.standard_normal(len(parents))])
            spread = spread / 3
        return self.standard(SIGNALS[kind](parents, rng)) + spread * noise
