"""The probability that the first variable of each pair causes the second."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causalmeta.data.progress import progress
from causalmeta.discovery.pair.calibration import Calibration, probability, terms
from causalmeta.discovery.pair.evidence import evidence_bounds, log_bayes_factor
from causalmeta.discovery.pair.features import describe, entropy_gap
from causalmeta.discovery.pair.sample import prepare
from causalmeta.discovery.pair.settings import Method

PAIRS_AT_ONCE = 10


@dataclass(frozen=True)
class Directions:
    """Each array has an entry for each pair."""

    p_forward: dict[Method, np.ndarray]
    log_bayes_factor: np.ndarray
    """The GPLVM's, uncalibrated."""


def find_directions(pairs: Sequence[np.ndarray], calibration: Calibration, seed: int) -> Directions:
    """Each pair is (rows, 2), finite, with neither column constant."""
    factors, networks, gaps = [], [], []
    for start in progress(range(0, len(pairs), PAIRS_AT_ONCE), f"Pairs, in batches of {PAIRS_AT_ONCE}"):
        samples = [prepare(pair, seed) for pair in pairs[start : start + PAIRS_AT_ONCE]]
        for sample, bounds in zip(samples, evidence_bounds(samples), strict=True):
            factors.append(sample.orientation * log_bayes_factor(bounds))
            features = describe(sample)
            networks.append(sample.orientation * calibration.networks.log_odds(features).mean())
            gaps.append(sample.orientation * entropy_gap(features))
    found = terms(np.array(factors), np.array(networks), np.array(gaps))
    log_odds = {method: (found[method] * weights).sum(axis=1) for method, weights in calibration.weights.items()}
    return Directions({method: probability(odds) for method, odds in log_odds.items()}, np.array(factors))


def verdict(p_forward: float, confidence: float) -> str:
    if abs(p_forward - 0.5) < confidence - 0.5:
        return "undecided"
    return "forward" if p_forward > 0.5 else "backward"
