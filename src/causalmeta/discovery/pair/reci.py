"""Regression error as evidence of direction."""

import numpy as np


def reci(pair: np.ndarray) -> float:
    """Regression error (Blöbaum and others, 2018): with both scaled to [0, 1], a cubic predicts the effect better.

    Positive if the first column of the (rows, 2) array seems the cause.
    """
    x, y = ((pair - pair.min(axis=0)) / np.ptp(pair, axis=0)).T

    def error(cause: np.ndarray, effect: np.ndarray) -> float:
        powers = np.vander(cause, 4)
        return float(np.mean((effect - powers @ np.linalg.lstsq(powers, effect)[0]) ** 2))

    return error(y, x) - error(x, y)
