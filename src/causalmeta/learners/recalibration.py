"""Logistic recalibration under a prior, for the baselines whose own scores are not a target's log-odds."""

import numpy as np
from scipy.special import expit, logit

MIN_BASE_RATE_SD = 0.2
MAX_STEP = 1.0
STEPS = 50


def base_rate_prior(prevalences: np.ndarray) -> np.ndarray:
    """The mean and standard deviation of the source tasks' log-odds."""
    log_odds = logit(prevalences)
    return np.array([log_odds.mean(), np.hypot(log_odds.std(), MIN_BASE_RATE_SD)])


def recalibrate(
    scores: np.ndarray, labels: np.ndarray, mean: np.ndarray, sd: np.ndarray, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """The likeliest (slope, intercept) from scores to log-odds, under normal priors. A zero sd fixes one."""
    design = np.c_[scores, np.ones(len(scores))]
    whitened, deviation = design * sd, np.zeros(2)
    for _ in range(STEPS):
        risk = expit(design @ mean + whitened @ deviation)
        hessian = (whitened.T * (weights * risk * (1 - risk))) @ whitened + np.eye(2)
        step = np.linalg.solve(hessian, whitened.T @ (weights * (labels - risk)) - deviation)
        move = np.sqrt(((whitened @ step) ** 2).sum() / max(len(scores), 1))
        deviation += step / max(1.0, move / MAX_STEP)
        if move < 1e-6:
            break
    return mean + sd * deviation
