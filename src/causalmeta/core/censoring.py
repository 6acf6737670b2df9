"""Weights that let the people whose outcome is known stand for those who were lost (Robins and Rotnitzky, 1992)."""

import numpy as np
from scipy.special import logsumexp, softmax

from causalmeta.core.outcomes import Outcomes

MAX_WEIGHT = 50.0
PENALTY = 4.0
"""The prior precision of each standardised covariate's effect on the rate of loss."""


def censoring_weights(
    outcomes: Outcomes, covariates: np.ndarray | None = None, sampling: np.ndarray | None = None
) -> np.ndarray:
    """One over the chance of being followed until one's outcome was known; 0 for the lost and those who do not count.

    That chance is Kaplan-Meier's, or with standardised (people, features) `covariates` one of proportional hazards.
    It is estimated with the `sampling` weights, which the result does not include.
    """
    lost, times = outcomes.lost, outcomes.follow_up
    known = (outcomes.counted & ~lost).astype(np.float32)
    if times is None or not lost.any():
        return known
    years = np.where(outcomes.counted, np.nan_to_num(times.years, nan=0.0), 0).reshape(len(lost), -1)
    seen, left = years.max(axis=1), np.asarray(lost.reshape(len(lost), -1).any(axis=1))
    people = np.ones(len(seen)) if sampling is None else sampling / sampling.mean()
    relative = _relative_rates(seen, left, covariates, people)
    moments, moment = np.unique(seen[left], return_inverse=True)
    losses, exposed = np.bincount(moment, people[left]), people * relative
    # Whoever falls ill or dies on a day is not at risk of being lost on it.
    order = np.argsort(seen)
    later = np.r_[np.cumsum(exposed[order][::-1])[::-1], 0][np.searchsorted(seen[order], moments, "right")]
    leaving = np.bincount(moment, exposed[left])
    log_followed = np.r_[0, np.cumsum(np.log1p(-np.minimum(losses / (later + leaving), 1 - 1e-9)))].astype(np.float32)
    exponent = -log_followed[np.searchsorted(moments, years)] * relative[:, None].astype(np.float32)
    return known * np.exp(np.minimum(exponent, np.log(np.float32(MAX_WEIGHT)))).reshape(known.shape)


def _relative_rates(
    seen: np.ndarray, left: np.ndarray, covariates: np.ndarray | None, people: np.ndarray
) -> np.ndarray:
    followed = seen > 0
    if covariates is None or not covariates.shape[1] or not left[followed].any():
        return np.ones(len(seen))
    from scipy.optimize import minimize  # the R engine's environment has no scikit-learn

    covariates = np.ascontiguousarray(covariates, float)
    x = covariates if followed.all() else covariates[followed]  # a copy can be half a gigabyte
    offset = np.log(seen[followed].astype(float) * people[followed])
    lost = (left * people)[followed] / people[followed].mean()
    losses, among_lost = lost.sum(), lost @ x / lost.sum()

    def loss(effects: np.ndarray) -> tuple[float, np.ndarray]:
        """Of a ridge Poisson regression with its intercept profiled out, per person lost."""
        logs, shrink = x @ effects + offset, PENALTY / losses * effects
        return logsumexp(logs) + effects @ (shrink / 2 - among_lost), softmax(logs) @ x - among_lost + shrink

    rates = np.exp(covariates @ minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B", tol=1e-10).x)
    return rates / rates.mean()
