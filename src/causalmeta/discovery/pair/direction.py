"""The evidence that the first variable of each pair causes the second."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from causalmeta.core.progress import progress
from causalmeta.discovery.pair.calibration import Evidence
from causalmeta.discovery.pair.evidence import evidence_bounds, log_bayes_factor
from causalmeta.discovery.pair.sample import Sample, normal_scores, prepare, uniform_scores
from causalmeta.discovery.pair.splines import information

PAIRS_AT_ONCE = 10
FEW_LEVELS, FEW_LEVELS_TRUST = 10, 0.3
"""Every evidence leans towards a variable with so few values as the cause, even where it is a binary outcome."""
HALF_TRUST_ROWS = 30


def gather_evidence(pairs: Sequence[np.ndarray], seed: int, inducing: bool = False) -> Evidence:
    """Each pair is (rows, 2), finite, with neither column constant."""
    rows = []
    for start in progress(range(0, len(pairs), PAIRS_AT_ONCE), f"Pairs, in batches of {PAIRS_AT_ONCE}"):
        samples = [prepare(pair, seed) for pair in pairs[start : start + PAIRS_AT_ONCE]]
        slow = _inducing_factors(samples, seed) if inducing else np.full(len(samples), np.nan)
        for sample, *factors in zip(samples, log_bayes_factor(evidence_bounds(samples)), slow, strict=True):
            signed = [*factors, *_spline_gaps(sample), reci(sample.inputs.T)]
            rows.append([*(sample.orientation * np.array(signed)), _trust(sample)])
    return Evidence(*np.array(rows).T)


def _inducing_factors(samples: Sequence[Sample], seed: int) -> np.ndarray:
    from causalmeta.discovery.pair.inducing import inducing_bounds  # only this needs torch

    return log_bayes_factor(inducing_bounds(samples, seed))


def _spline_gaps(sample: Sample) -> np.ndarray:
    """The location-scale model should explain more in the causal direction."""
    directions = zip(sample.inputs, sample.values[::-1], strict=True)
    forward, backward = (
        np.maximum.accumulate([information(x, y), information(x, normal_scores(y))]) for x, y in directions
    )
    return forward - backward


def _trust(sample: Sample) -> float:
    """Near zero unless a smooth test on ranks, whose statistic is about 1 by chance, finds the two dependent."""
    rows = sample.values.shape[1]
    first, second = (np.cos(np.pi * np.arange(1, 5)[:, None] * uniform_scores(column)) for column in sample.values)
    dependent = expit(4 * (np.mean((2 * first @ second.T) ** 2) / rows - 2))
    return dependent * rows / (rows + HALF_TRUST_ROWS) * (FEW_LEVELS_TRUST if sample.levels <= FEW_LEVELS else 1)


def verdict(p_forward: float, confidence: float) -> str:
    if abs(p_forward - 0.5) < confidence - 0.5:
        return "undecided"
    return "forward" if p_forward > 0.5 else "backward"


def reci(pair: np.ndarray) -> float:
    """Regression error (Blöbaum and others, 2018): with both scaled to [0, 1], a cubic predicts the effect better.

    Positive if the first column of the (rows, 2) array seems the cause.
    """
    x, y = ((pair - pair.min(axis=0)) / np.ptp(pair, axis=0)).T

    def error(cause: np.ndarray, effect: np.ndarray) -> float:
        powers = np.vander(cause, 4)
        return float(np.mean((effect - powers @ np.linalg.lstsq(powers, effect)[0]) ** 2))

    return error(y, x) - error(x, y)
