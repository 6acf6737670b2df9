"""Simulated pairs of many kinds, on which the settings of `discover pair` are chosen and its probabilities fitted."""

from dataclasses import dataclass

import numpy as np

from causalmeta.data.randomness import stream
from causalmeta.discovery.pair.mechanisms import MECHANISMS
from causalmeta.discovery.pair.sample import standardise, uniform_scores
from causalmeta.discovery.pair.shapes import Rng, draw_cause, draw_noise, log_uniform, monotone
from causalmeta.discovery.pair.studies import STUDIES


@dataclass(frozen=True)
class Simulated:
    pair: np.ndarray
    """(rows, 2), the cause first."""
    family: str


UNDECIDABLE = ("linear-Gaussian", "unrelated")
"""Families that show no direction, for which the right probability is one half."""
FAMILIES = (*MECHANISMS, *STUDIES)
SHARES = {**dict.fromkeys(FAMILIES, 0.9 / len(FAMILIES)), "linear-Gaussian": 0.06, "unrelated": 0.04}


def _measured(values: np.ndarray, rng: Rng) -> np.ndarray:
    """What recording does to a variable, whether it is the cause or the effect."""
    values = standardise(values)
    if rng.random() < 0.06:
        values = monotone(values, rng)
    if rng.random() < 0.3 and len(np.unique(values)) == len(values):
        values = values + rng.normal(0, log_uniform(rng, 0.02, 0.3), len(values))
    if rng.random() < 0.08:
        values = values + (rng.random(len(values)) < 0.01) * rng.normal(0, 3, len(values))
    if rng.random() < 0.04:
        side = rng.choice([-1, 1])
        values = np.maximum(side * values, np.quantile(side * values, rng.uniform(0.02, 0.3)))
    if rng.random() < 0.3:
        values = np.round(values / log_uniform(rng, 0.02, 0.8) + rng.random())
    if rng.random() < 0.01:
        values = values > np.quantile(values, rng.uniform(0.2, 0.8))
    return values.astype(float)


def _draw(family: str, rows: int, rng: Rng) -> np.ndarray:
    if family == "linear-Gaussian":
        x = rng.normal(size=rows)
        return np.column_stack([x, x + rng.normal(0, log_uniform(rng, 0.1, 3), rows)])
    if family in STUDIES:
        return np.column_stack([_measured(values, rng) for values in STUDIES[family](rows, rng)])
    x, noise = draw_cause(rows, rng), draw_noise(rows, rng)
    if family == "unrelated":
        return np.column_stack([_measured(x, rng), _measured(draw_cause(rows, rng), rng)])
    if rng.random() < 0.25:
        # Mild confounding: the noise leans on a hidden variable that also moves the cause.
        hidden = draw_noise(rows, rng)
        order = uniform_scores(standardise(uniform_scores(x)) + rng.uniform(0.1, 0.6) * hidden)
        x, noise = np.sort(x)[(order * rows).astype(int)], standardise(noise + rng.uniform(-0.8, 0.8) * hidden)
    y = MECHANISMS[family](x, noise * log_uniform(rng, 0.08, 2.2), rng)
    return np.column_stack([_measured(x, rng), _measured(y, rng)])


def simulate_pair(seed: int, number: int, family: str | None = None, rows: int | None = None) -> Simulated:
    """The family and the number of rows are drawn unless given."""
    rng = stream(seed, "simulated pair", number)
    family = family or str(rng.choice(list(SHARES), p=list(SHARES.values())))
    rows = rows or round(log_uniform(rng, 20, 150) if rng.random() < 0.15 else log_uniform(rng, 150, 2_500))
    while True:
        with np.errstate(invalid="ignore"):
            pair = _draw(family, rows, rng)
        if (np.ptp(pair, axis=0) > 0).all():  # a few rows of counts can come out constant
            return Simulated(pair, family)
