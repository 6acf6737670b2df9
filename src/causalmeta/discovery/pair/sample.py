"""A pair in the one form that all evidence is computed from."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from causalmeta.core.randomness import stream

MOST_ROWS = 2_000
FARTHEST = 6.0
"""Standard deviations from the mean. A row beyond this would squeeze all the others into a corner of every fit."""
DENSEST_TIE = 4.0
"""Per standard deviation. A spike, such as a detection limit, is spread until it is no denser than this."""
INPUT_JITTER = 0.02
"""Jitter (Chambers and others, 1983), just enough to keep a spline's knots apart."""


@dataclass(frozen=True)
class Sample:
    values: np.ndarray
    """(2, rows): standardised, free of ties, in random order."""
    inputs: np.ndarray
    """The same with the ties all but kept. A mechanism acts on the dose that was given, not on a jittered one."""
    levels: int
    """The number of distinct values of the variable that has fewer."""
    orientation: int
    """1 if the variables are in the order given, -1 if swapped, 0 if no direction can show: copies, or two binaries."""


def prepare(pair: np.ndarray, seed: int) -> Sample:
    """`pair` is (rows, 2). The order of rows and columns, and units, signs and origins, do not change `values`."""
    # Rounded, so that arithmetic neither splits a tie nor, after a change of units, tips a comparison.
    columns = np.array([_right_skewed(column) for column in pair.T]).round(12)
    keys = columns.round(7)
    orders = [np.lexsort(keys[::-1]), np.lexsort(keys)]
    contrast = (keys[:, orders[0]] - keys[::-1, orders[1]]).ravel()
    orientation = int(np.sign(contrast[np.argmax(contrast != 0)]))
    columns = columns[:, orders[0]] if orientation >= 0 else columns[::-1, orders[1]]

    rng = stream(seed, "pair")
    columns = _without_outliers(columns[:, rng.permutation(len(pair))])[:, :MOST_ROWS]
    levels = [len(np.unique(column)) for column in columns]
    values = np.array([standardise(dequantise(column, rng)) for column in columns])
    exact = np.array([standardise(column) for column in columns])
    return Sample(values, exact + INPUT_JITTER * (values - exact), min(levels), orientation * (max(levels) > 2))


def dequantise(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spread each tie evenly over the gap to its nearest neighbour. A density can be made infinite on ties."""
    levels, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    gaps = np.diff(levels) if len(levels) > 1 else np.ones(1)
    nearest = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))[: len(levels)]
    width = np.maximum(nearest, counts / len(values) * values.std() / DENSEST_TIE) * (counts > 1)
    return values + width[level] * rng.uniform(-0.5, 0.5, len(values))


def standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def uniform_scores(values: np.ndarray) -> np.ndarray:
    """Ranks, scaled into (0, 1)."""
    scores = np.empty(len(values))
    scores[np.argsort(values)] = (np.arange(len(values)) + 0.5) / len(values)
    return scores


def normal_scores(values: np.ndarray) -> np.ndarray:
    return ndtri(uniform_scores(values))


def _right_skewed(values: np.ndarray) -> np.ndarray:
    values = standardise(values / np.abs(values).max())  # the squares of very large numbers overflow
    return -values if np.mean(values**3) < -1e-9 else values


def _without_outliers(columns: np.ndarray) -> np.ndarray:
    for _ in range(3):  # a gross outlier hides the lesser ones
        near = (np.abs([standardise(column) for column in columns]) < FARTHEST).all(axis=0)
        if (np.ptp(columns[:, near], axis=1) > 0).all():  # the ones of a rare binary variable are no outliers
            columns = columns[:, near]
    return columns
