"""How common a new disease may be: the sources' rates, and their trend along the embedding."""

import numpy as np

from causalmeta.learners.laplace.head import Gaussian

MIN_SD = 0.15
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
