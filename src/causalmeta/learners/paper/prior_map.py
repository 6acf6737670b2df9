"""Equation 7: the map from an embedding to a task's prior."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PriorMap:
    """φ ~ N(θ + Wz, σ²I) over the head, whose logit is `encoded.tabular @ phi[:-1] + phi[-1]`.

    The cap on W's norm was applied in training, so `w` already obeys it. The cap on Wz is applied by `mean`. It is a
    projection onto a ball, which never lengthens a distance, so Proposition 4's bound holds with `w` as it stands.
    """

    theta: np.ndarray
    """(parameters,)"""
    w: np.ndarray
    """(parameters, axes), for scaled z."""
    sigma: float
    max_shift: float = np.inf
    """The longest that Wz may be: the adaptation scale times the length of θ."""

    def mean(self, z: np.ndarray) -> np.ndarray:
        """(..., parameters) for scaled (..., axes). A blank entry takes the sources' mean, which is zero."""
        shift = np.nan_to_num(z) @ self.w.T
        length = np.linalg.norm(shift, axis=-1, keepdims=True)
        too_long = length > self.max_shift
        return self.theta + shift * np.divide(self.max_shift, length, out=np.ones_like(length), where=too_long)
