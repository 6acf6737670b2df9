"""Newton's method with backtracking, for several problems at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack

from causalmeta.core.errors import DivergedError

MAX_STEPS = 100
HOPELESS_NATS = 12.0
STALLED = 1_000
"""A step that promised this many times the tolerance, and gave nothing at any length, is no rounding error."""


class Maximum(NamedTuple):
    parameters: np.ndarray
    value: np.ndarray
    roots: list[np.ndarray]
    """Upper triangular roots of the curvatures."""


def maximise(
    value: Callable[[np.ndarray, np.ndarray], np.ndarray],
    derivatives: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
    start: np.ndarray,
    converged_nats: float,
    log_weights: np.ndarray | None = None,
) -> Maximum:
    """Climb from each row of `start` until a step promises less than `converged_nats`; that one is taken on trust.

    Both functions take some rows and their numbers. `derivatives` gives gradients and negative Hessians.
    With `log_weights` the rows are rivals, and one whose weighted Laplace evidence cannot catch up is left where it is.
    """
    parameters, climbing = start.astype(float), np.arange(len(start))
    values, roots = value(parameters, climbing), [np.zeros(0)] * len(start)
    for _ in range(MAX_STEPS):
        gradients, curvatures = derivatives(parameters[climbing], climbing)
        steps, promised = np.zeros_like(parameters), np.zeros(len(start))
        for row, gradient, curvature in zip(climbing, gradients, curvatures, strict=True):
            roots[row], failed = lapack.dpotrf(curvature.T, overwrite_a=True)
            steps[row] = cho_solve((roots[row], False), gradient, check_finite=False)
            promised[row] = np.nan if failed else gradient @ steps[row] / 2
        if not np.isfinite(promised + values).all():
            break
        if log_weights is not None:
            evidence = log_weights + values - [np.log(np.diag(root)).sum() for root in roots]
            hopeless = evidence + 2 * promised < evidence.max() - HOPELESS_NATS
            steps[hopeless], promised[hopeless] = 0, 0
        arrived = promised <= converged_nats
        parameters[arrived] += steps[arrived]
        values[arrived] += promised[arrived]
        improved, far = np.zeros(len(start), bool), promised > STALLED * converged_nats
        while len(trying := np.flatnonzero(~improved & (promised > converged_nats))):
            reached = value(parameters[trying] + steps[trying], trying)
            better = reached > values[trying]
            moved = trying[better]
            parameters[moved] += steps[moved]
            values[moved], improved[moved] = reached[better], True
            steps, promised = steps / 2, promised / 2
        if (far & ~improved).any():
            break
        if not len(climbing := np.flatnonzero(improved)):
            return Maximum(parameters, values, roots)
    raise DivergedError("Newton's method has not converged. Look for a predictor that gives the outcome away.")
