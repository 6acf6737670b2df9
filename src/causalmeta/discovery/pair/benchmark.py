"""Every method's score on pairs of known direction."""

from collections.abc import Sequence

import numpy as np

from causalmeta.discovery.pair.baselines import reci
from causalmeta.discovery.pair.calibration import Calibration
from causalmeta.discovery.pair.direction import find_directions
from causalmeta.discovery.pair.prior import draw_from_prior
from causalmeta.discovery.pair.settings import BenchmarkSettings
from causalmeta.discovery.pair.simulate import FAMILIES, simulate_pair


def own_set(name: str, settings: BenchmarkSettings) -> list[np.ndarray]:
    """One of `OWN_SETS`, the cause first. No method can gain from that: swapping the columns mirrors its score."""
    if name == "gplvm_prior":
        return [draw_from_prior(settings.seed, number, settings.prior_rows) for number in range(settings.prior_pairs)]
    families = np.resize(FAMILIES, settings.simulated_pairs)
    return [simulate_pair(settings.seed, number, family).pair for number, family in enumerate(families)]


def score_pairs(pairs: Sequence[np.ndarray], direction: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """By method, signed so that positive is right. Those of the calibrated methods are probabilities less one half."""
    found = find_directions(pairs, Calibration.load(), seed)
    scores = {
        **{str(method): p_forward - 0.5 for method, p_forward in found.p_forward.items()},
        "reci": np.array([reci(pair) for pair in pairs]),
    }
    return {method: score * direction for method, score in scores.items()}
