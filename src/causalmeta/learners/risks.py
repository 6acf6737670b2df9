"""Risks and their uncertainty, from draws of each person's logit."""

from typing import Literal

import numpy as np
from scipy.special import expit, logit

Level = Literal["known", "bounded", "unknown"]
"""What is known of how common the disease is. Labels without a case bound it only from above."""

INTERVAL = (0.05, 0.95)
TAIL = 1 / 300
"""Of the base rate. A bound this near 0 or 1 is moved onto it: it would reflect the logistic curve, not the data."""
MAX_LOGIT = 15.0
"""No risk is ever exactly 0 or 1."""
UNKNOWN_LEVEL_ODDS = 30.0
"""Sources are chosen for being common, so their rates cannot bound a target's. Its odds may be this many times off."""


def probabilities(logits: np.ndarray) -> np.ndarray:
    # NumPy's exp is vectorised, and several times faster than SciPy's expit.
    return 1 / (1 + np.exp(-np.clip(logits, -MAX_LOGIT, MAX_LOGIT)))


def shift_to(level: float, logits: np.ndarray, weights: np.ndarray) -> float:
    """What to add to (people, draws) logits for their weighted mean risk to be `level`."""
    shift = 0.0
    for _ in range(100):
        draws = probabilities(logits + shift)
        mean, spread = (np.average(values.mean(axis=1), weights=weights) for values in (draws, draws * (1 - draws)))
        step = (logit(level) - logit(mean)) * mean * (1 - mean) / spread
        shift += float(np.clip(step, -3, 3))
        if abs(step) < 1e-3:
            break
    return shift


def entropy(risk: np.ndarray) -> np.ndarray:
    return -(risk * np.log(risk) + (1 - risk) * np.log(1 - risk))


def summarise(logits: np.ndarray, base_rate: float, level: Level = "known") -> dict[str, np.ndarray]:
    """The risk with its 90% interval, and the outcome's entropy in nats: total = aleatoric + epistemic."""
    draws = np.sort(probabilities(logits), axis=1)
    risk = draws.mean(axis=1, dtype=np.float64)
    low, high = (_quantile_of_sorted(draws, share) for share in INTERVAL)
    if level != "known":
        low = _widened(low, risk, -1)
    if level == "unknown":
        high = _widened(high, risk, 1)
    tail = TAIL * min(base_rate, 1 - base_rate)
    total = entropy(risk)
    aleatoric = np.minimum(entropy(draws).mean(axis=1, dtype=np.float64), total)
    return {
        "risk": risk,
        # A very skewed posterior can put its mean outside the central interval.
        "risk_low": np.where(low < tail, 0, np.minimum(low, risk)),
        "risk_high": np.where(high > 1 - tail, 1, np.maximum(high, risk)),
        "uncertainty_total": total,
        "uncertainty_aleatoric": aleatoric,
        "uncertainty_epistemic": total - aleatoric,
    }


def _quantile_of_sorted(draws: np.ndarray, share: float) -> np.ndarray:
    place = share * (draws.shape[1] - 1)
    below, above = draws[:, int(place)].astype(float), draws[:, int(np.ceil(place))]
    return below + place % 1 * (above - below)


def _widened(bound: np.ndarray, risk: np.ndarray, side: int) -> np.ndarray:
    return expit(logit(risk) + side * np.hypot(logit(bound) - logit(risk), np.log(UNKNOWN_LEVEL_ODDS)))
