"""The prior of both networks: a random graph, random mechanisms, and the rows that they give."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from causalmeta.discovery.graph.dags import causal_order, random_dag
from causalmeta.discovery.graph.mechanisms import Mechanisms, log_uniform

MIN_ROWS = 30
MAX_VARIABLES = 20
MOST_ROWS = 30_000
MOST_BINARY_ROWS = 300_000

FAMILIES = {
    "gaussian": 0.13,
    "linear": 0.06,
    "additive": 0.13,
    "process": 0.10,
    "network": 0.12,
    "mixed": 0.15,
    "cohort": 0.21,
    "events": 0.10,
}
ROW_RANGES = ((MIN_ROWS, 150), (150, 1200), (1200, 5000), (5000, MOST_ROWS))


@dataclass(frozen=True)
class Dataset:
    graph: np.ndarray
    values: np.ndarray
    """(rows, variables), observational."""
    counts: np.ndarray
    """(rows,) how often each row occurs."""
    experiments: np.ndarray
    """(experiments, variables): rows from the same mechanisms, each with one variable set from outside."""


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
    mechanisms = Mechanisms(family, rows, rng)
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
    typical = log_uniform(max(0.002, min(10 / people, commonest)), commonest, rng)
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
            chances = [0.08, 0.37, 0.35, 0.2] if family == "cohort" else [0.2, 0.68, 0.095, 0.025]
            fewest, most = ROW_RANGES[rng.choice(len(ROW_RANGES), p=chances)]
        rows = round(log_uniform(fewest, most, rng))
        dataset = simulate(random_dag(variables, rng), family, rows, rng, treated)
        if np.ptp(dataset.values, axis=0).all():
            return dataset
