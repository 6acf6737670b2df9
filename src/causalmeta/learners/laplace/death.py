"""The hazard of death, learned once from all the sources' people and adjusted for each target."""

import numpy as np
from scipy.linalg import cho_solve

from causalmeta.core.outcomes import Outcomes
from causalmeta.learners.base import Weights
from causalmeta.learners.laplace.adaptation import Cause, fit_hazard, population_of, times_of
from causalmeta.learners.laplace.design import Design
from causalmeta.learners.laplace.hazards import MAX_PRIOR_EVENTS, Baseline
from causalmeta.learners.laplace.head import Gaussian, Prior
from causalmeta.learners.laplace.standalone import even_odds, ridge_priors

UNKNOWN_LEVEL_SD = 3.0
LEVEL_SD, EFFECT_SD = 0.25, 0.03
"""How far death before a target disease may differ from death among the sources' people."""


def fit(design: Design, outcomes: Outcomes, population: Gaussian) -> Weights:
    if outcomes.follow_up is None or not outcomes.follow_up.died.any():
        return {}
    times = times_of(outcomes).max(axis=1, keepdims=True)
    died = (outcomes.follow_up.died & outcomes.counted).any(axis=1, keepdims=True)
    posterior, baseline = fit_hazard(design, times, died, _unknown(len(population.mean)), population)
    best = posterior.shares.argmax()
    covariance = cho_solve((posterior.precision_roots[best], False), np.eye(design.columns))
    shape = np.vstack([baseline.shares, np.minimum(baseline.events, MAX_PRIOR_EVENTS)])
    return {"death.mean": posterior.modes[best], "death.covariance": covariance, "death.baseline": shape}


def beliefs(weights: Weights, outcomes: Outcomes, ratio: float = 1.0) -> Cause | None:
    """None if nobody is known to have died. `ratio` is of the target's horizon to the sources'."""
    features = len(population_of(weights).mean)
    if "death.mean" not in weights:
        return _unknown(features) if outcomes.follow_up is not None and outcomes.follow_up.died.any() else None
    covariance = weights["death.covariance"] + np.diag(np.r_[LEVEL_SD, np.full(features, EFFECT_SD)] ** 2)
    baseline, level_shift = Baseline(*weights["death.baseline"]).stretched(ratio)
    mean = weights["death.mean"] + np.r_[level_shift, np.zeros(features)]
    return Cause([Prior(mean, covariance, 1.0)], baseline)


def _unknown(features: int) -> Cause:
    return Cause(ridge_priors(1.0, even_odds(UNKNOWN_LEVEL_SD), np.ones(features, bool)), Baseline.constant())
