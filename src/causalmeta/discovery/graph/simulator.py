"""The prior of both networks: a random graph, random mechanisms, and the rows that they give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from causalmeta.discovery.graph.dags import causal_order, random_dag

MIN_ROWS = 30
MAX_VARIABLES = 20
MOST_ROWS = 5_000
MOST_BINARY_ROWS = 300_000
ROOT_DEGREES = 3
"""A linear-Gaussian variable with k parents has precision χ² with this many degrees of freedom, plus k."""

FAMILIES = {
    "gaussian": 0.13,
    "linear": 0.08,
    "additive": 0.16,
    "process": 0.14,
    "network": 0.16,
    "mixed": 0.21,
    "events": 0.12,
}


@dataclass(frozen=True)
class Dataset:
    graph: np.ndarray
    values: np.ndarray
    """(rows, variables), observational."""
    counts: np.ndarray
    """(rows,) how often each row occurs."""
    experiments: np.ndarray
    """(experiments, variables): rows from the same mechanisms, each with one variable set from outside."""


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
        case _:
            bent = _network(rng.standard_normal((size, 1)), rng) + 0.05 * rng.standard_normal(size)
            return (bent - bent.mean()) / bent.std()


class _Mechanisms:
    """The habits that the variables of one dataset share. Scales come from the first `rows`, the observed ones."""

    def __init__(self, family: str, rows: int, rng: np.random.Generator) -> None:
        self.family, self.rows, self.rng = family, rows, rng
        mixed = family == "mixed"
        # Gaussian noise on linear mechanisms is the family "gaussian", whose exact posterior is known.
        shapes = [[0], [0], [int(rng.integers(1, 5))], [0, 1, 2, 3, 4]]
        self.shapes = shapes[rng.integers(2 * (family == "linear"), 4)]
        self.noise = np.exp(rng.uniform(np.log(0.15), np.log(3.5 if mixed else 1.3)))
        self.latent = rng.choice([0, 0, 0.5, 1]) * (family in ("process", "network", "mixed"))
        self.uneven = rng.choice([0, 0, 0, 0.7]) * (family != "linear")
        self.binary = rng.choice([0, 0.25, 0.5, 0.8]) * mixed
        self.warped = rng.choice([0, 0.3, 1]) * mixed
        self.straight = rng.choice([0.3, 1]) if mixed else 0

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
            values = self._effect(np.clip(self.standard(parents), -8, 8), values)
        values = self.standard(values)
        if binary:
            share = max(rng.uniform(0.17, 0.72) ** 2, 3 / self.rows)
            return (values > np.quantile(values[: self.rows], 1 - share)).astype(float), None
        if rng.random() >= self.warped:
            return values, None
        bend, step = rng.uniform(0.2, 1.1), rng.uniform(0.3, 1)
        if rng.random() < 0.3:
            return np.round(values / step), None
        if rng.random() < 0.5:
            return np.exp(bend * np.clip(values, -4, 4)), None
        return values, lambda felt: np.exp(bend * np.clip(felt, -4, 4))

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


def _doses(observed: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Values to set a variable to: any level if it has two, else observed values and Gaussian ones within range."""
    low, high = observed.min(), observed.max()
    if ((observed == low) | (observed == high)).all():
        return rng.choice([low, high], count)
    gaussian = np.clip(rng.normal(observed.mean(), observed.std(), count), low, high)
    return np.where(rng.random(count) < 0.5, rng.choice(observed, count), gaussian)


def simulate(
    graph: np.ndarray, family: str, rows: int, rng: np.random.Generator, treated: np.ndarray | None = None
) -> Dataset:
    """`treated` names, for each experiment, the variable that it sets. The family "events" has no experiments."""
    if family == "events":
        return _events(graph, rows, rng)
    treated = np.zeros(0, int) if treated is None else treated
    mechanisms = _Mechanisms(family, rows, rng)
    felt = np.zeros((rows + len(treated), len(graph)), order="F")
    recorded = felt.copy(order="F")
    for variable in causal_order(graph):
        values, record = mechanisms.draw(felt[:, graph[:, variable]])
        if len(chosen := np.flatnonzero(treated == variable)):
            values[rows + chosen] = _doses(values[:rows], len(chosen), rng)
        felt[:, variable] = values
        recorded[:, variable] = record(values) if record else values
    return Dataset(graph, recorded[:rows], np.ones(rows), recorded[rows:])


def _events(graph: np.ndarray, people: int, rng: np.random.Generator) -> Dataset:
    """Binary events with logistic mechanisms. People who share a pattern share a row, so a biobank is cheap."""
    commonest = 0.5 if people < 2000 else min(0.5, 0.6 / len(graph))
    typical = np.exp(rng.uniform(np.log(max(0.002, min(10 / people, commonest))), np.log(commonest)))
    strength, harmful = rng.lognormal(0, 0.45), rng.choice([0.5, 0.9])
    patterns, counts = np.zeros((1, len(graph))), np.array([people])
    for variable in causal_order(graph):
        signs = np.where(rng.random(len(graph)) < harmful, 1, -1)
        log_odds = patterns @ (graph[:, variable] * signs * strength * rng.gamma(3, 1 / 3, len(graph)))
        log_odds += logit(typical) + rng.normal(0, 0.7) - log_odds @ counts / people
        cases = rng.binomial(counts, expit(log_odds))
        patterns, counts = np.concatenate([patterns, patterns]), np.concatenate([counts - cases, cases])
        patterns[len(cases) :, variable] = 1
        patterns, counts = patterns[counts > 0], counts[counts > 0]
    return Dataset(graph, patterns, counts.astype(float), patterns[:0])


def draw_dataset(variables: int, rng: np.random.Generator, treated: np.ndarray | None = None) -> Dataset:
    """One dataset from the whole prior, none of whose columns is constant."""
    shares = dict(FAMILIES)
    if variables <= 3:
        shares["gaussian"] = 0.9
    if treated is not None:
        del shares["events"]
    while True:
        family = str(rng.choice(list(shares), p=np.array(list(shares.values())) / sum(shares.values())))
        if family == "events":
            fewest, most = 100, MOST_BINARY_ROWS
        else:
            fewest, most = [(MIN_ROWS, 150), (150, 1200), (1200, MOST_ROWS)][rng.choice(3, p=[0.2, 0.7, 0.1])]
        rows = round(np.exp(rng.uniform(np.log(fewest), np.log(most))))
        dataset = simulate(random_dag(variables, rng), family, rows, rng, treated)
        if np.ptp(dataset.values, axis=0).all():
            return dataset
