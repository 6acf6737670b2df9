"""Risks and their uncertainty, from draws of each person's logit."""

import numpy as np
from scipy.special import entr, expit

INTERVAL = (0.05, 0.95)
TAIL = 1 / 300
"""Of the base rate. A bound this near 0 or 1 is moved onto it: it would reflect the logistic curve, not the data."""
MAX_LOGIT = 15.0
"""No risk is ever exactly 0 or 1."""


def probabilities(logits: np.ndarray) -> np.ndarray:
    return expit(np.clip(logits, -MAX_LOGIT, MAX_LOGIT))


def entropy(risk: np.ndarray) -> np.ndarray:
    return entr(risk) + entr(1 - risk)


def summarise(logits: np.ndarray, base_rate: float) -> dict[str, np.ndarray]:
    """The risk with its 90% interval, and the outcome's entropy in nats: total = aleatoric + epistemic."""
    draws = probabilities(logits)
    risk = draws.mean(axis=1, dtype=np.float64)
    low, high = np.quantile(np.sort(draws, axis=1), INTERVAL, axis=1)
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
