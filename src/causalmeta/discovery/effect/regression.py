"""Bayesian linear and logistic regression, in which the evidence sets how much each group of terms is shrunk."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

FIXED = -1
"""The group of terms that keep the prior precision they start with."""
LEAST_VARIANCE = 1e-6


class Fit(NamedTuple):
    mean: np.ndarray
    precision: np.ndarray
    """Of the Gaussian posterior, which for a binary outcome is the Laplace approximation."""


def regress(
    design: np.ndarray,
    outcome: np.ndarray,
    prior: np.ndarray,
    groups: np.ndarray,
    binary: bool,
    counts: np.ndarray | None = None,
) -> Fit:
    """`design` starts with a column of ones. `prior` holds precisions, which MacKay's rule rescales within `groups`.

    A continuous outcome should be standardised; a binary one holds 0 and 1, and its rows may have `counts`.
    """
    mean, tuned = np.zeros(design.shape[1]), groups != FIXED
    scales, members = np.ones(len(prior)), groups[tuned]
    if binary:
        counts = np.ones(len(outcome)) if counts is None else counts
        mean[0] = logit(counts @ outcome / counts.sum())
    else:
        gram, moment, variance = design.T @ design, design.T @ outcome, 0.5
    for iteration in range(50):
        if binary:
            risk = expit(design @ mean)
            precision = (design.T * (counts * risk * (1 - risk))) @ design
            gradient = design.T @ (counts * (outcome - risk))
        else:
            precision, gradient = gram / variance, (moment - gram @ mean) / variance
        precision = precision + np.diag(prior * scales)
        covariance = np.linalg.inv(precision)
        step = covariance @ (gradient - prior * scales * mean)
        # A full Newton step overshoots where an exposure is rare and its effect large.
        mean = mean + step / (max(1, abs(step).max() / 1.5) if binary else 1)
        if iteration >= 3 and (not binary or abs(step).max() < 0.02):
            break
        if iteration < 3:
            used = 1 - prior * scales * covariance.diagonal()
            sizes = np.bincount(members, (prior * mean**2)[tuned]) + 1e-12
            scales[tuned] = np.clip(np.bincount(members, used[tuned]) / sizes, 0.05, 1e4)[members]
            if not binary:
                unexplained = outcome @ outcome - 2 * mean @ moment + mean @ gram @ mean
                variance = max(unexplained / max(len(outcome) - used.sum(), 2), LEAST_VARIANCE)
    return Fit(mean, precision)
