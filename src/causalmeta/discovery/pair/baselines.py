"""Two simple rules to compare with. Each scores a (rows, 2) array, positive if its first column seems the cause."""

import numpy as np

from causalmeta.discovery.pair.sample import prepare
from causalmeta.discovery.pair.splines import entropy, fit_location_scale


def reci(pair: np.ndarray) -> float:
    """Regression error (Blöbaum and others, 2018): with both scaled to [0, 1], a cubic predicts the effect better."""
    x, y = ((pair - pair.min(axis=0)) / np.ptp(pair, axis=0)).T

    def error(cause: np.ndarray, effect: np.ndarray) -> float:
        powers = np.vander(cause, 4)
        return float(np.mean((effect - powers @ np.linalg.lstsq(powers, effect)[0]) ** 2))

    return error(y, x) - error(x, y)


def spline(pair: np.ndarray, seed: int) -> float:
    """Under a location-scale fit, the summed entropies of cause and noise are lower in the causal direction."""
    sample = prepare(pair, seed)

    def joint_entropy(cause: np.ndarray, effect: np.ndarray) -> float:
        fit = fit_location_scale(cause, effect)
        return entropy(cause) + entropy(fit.noise) + float(fit.log_scale.mean())

    x, y = sample.values
    return sample.orientation * (joint_entropy(y, x) - joint_entropy(x, y))
