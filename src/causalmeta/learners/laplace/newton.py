"""Newton's method with backtracking."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

MAX_STEPS = 100


class Point(NamedTuple):
    parameters: np.ndarray
    value: float
    derivatives: Callable[[], tuple[np.ndarray, np.ndarray]]
    """The gradient and the negative Hessian. They cost far more than the value, so a rejected step never asks."""


def maximise(evaluate: Callable[[np.ndarray], Point], point: Point, converged_nats: float) -> tuple[Point, np.ndarray]:
    """Climb from `point` until no step promises `converged_nats`. Also gives the upper root of the last curvature."""
    for _ in range(MAX_STEPS):
        gradient, curvature = point.derivatives()
        root = cho_factor(curvature)
        step = cho_solve(root, gradient)
        while gradient @ step > 2 * converged_nats:
            if (trial := evaluate(point.parameters + step)).value > point.value:
                point = trial
                break
            step = step / 2
        else:
            break
    return point, np.triu(root[0])
