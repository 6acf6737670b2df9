"""How common a new disease may be: the sources' rates, and their trend along the embedding."""

import numpy as np
from scipy.special import expit, logit, logsumexp

from causalmeta.core.outcomes import Outcomes
from causalmeta.learners.laplace.hazards import times_of
from causalmeta.learners.laplace.head import NODE_WEIGHTS, NODES, Gaussian

MIN_SD = 0.15
WIDE_SHARE, WIDE_SD = 0.05, 1.5
PENALTIES = (np.inf, 10.0, 3.0, 1.0, 0.3, 0.1)


def trend(logits: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ridge slopes of the sources' base logits on z, and the share of their left-out variance that remains."""
    centred, tasks = logits - logits.mean(), len(logits)
    left, sizes, right = np.linalg.svd(z, full_matrices=False)
    scale = max((sizes**2).sum() / tasks, 1e-12)
    errors, slopes = [], []
    for penalty in PENALTIES:
        gains = sizes / (sizes**2 + penalty * scale)
        slopes.append(right.T @ (gains * (centred @ left)))
        leverage = np.minimum(1 / tasks + left**2 @ (gains * sizes), 0.99)
        errors.append(np.mean(((centred - z @ slopes[-1]) / (1 - leverage)) ** 2) + MIN_SD**2)
    # Among few sources the best of several penalties wins by chance, so it must win by more.
    best = int(np.argmin(np.array(errors) * np.r_[1, np.full(len(PENALTIES) - 1, 1 + 6 / tasks)]))
    return slopes[best], np.array(errors[best] / errors[0])


def belief(logits: np.ndarray, shift: float = 0.0, remaining: float = 1.0) -> Gaussian:
    """Few sources understate their own spread, so it gets a floor."""
    tasks = len(logits)
    variance = remaining * (((logits - logits.mean()) ** 2).sum() + 1 / tasks) / max(tasks - 1, 1)
    return Gaussian(np.array([logits.mean() + shift]), np.array([[max(variance, MIN_SD**2) * (1 + 1 / tasks)]]))


def wide(base: Gaussian) -> Gaussian:
    return Gaussian(base.mean, base.covariance + WIDE_SD**2)


def allowing_for(base: Gaussian, outcomes: Outcomes) -> Gaussian:
    """Widened once the number of cases alone makes the wide belief the likelier.

    Otherwise a disease far rarer than the sources would lose a prior over its level, however right its effects were.
    """
    cases = outcomes.labels.sum()
    people = np.maximum(times_of(outcomes), outcomes.labels).sum() if outcomes.timed else len(outcomes)

    def evidence(belief: Gaussian) -> float:
        logits = belief.mean + np.sqrt(belief.covariance[0]) * NODES
        return logsumexp(cases * logits - people * np.logaddexp(0, logits), b=NODE_WEIGHTS)

    unusual = expit(logit(WIDE_SHARE) + evidence(wide(base)) - evidence(base))
    return Gaussian(base.mean, base.covariance + max(2 * unusual - 1, 0) * WIDE_SD**2)
