"""The hazard of death, learned once from all the sources' people and adjusted for each target."""

import numpy as np
from scipy.linalg import cho_solve

from causalmeta.core.outcomes import Outcomes
from causalmeta.learners.base import Target
from causalmeta.learners.laplace.adaptation import Cause, fit_hazard, uses_times
from causalmeta.learners.laplace.design import Design
from causalmeta.learners.laplace.hazards import MAX_PRIOR_EVENTS, Baseline, times_of
from causalmeta.learners.laplace.head import Gaussian, Prior
from causalmeta.learners.laplace.standalone import even_odds, ridge_priors
from causalmeta.learners.laplace.state import DeathState

UNKNOWN_LEVEL_SD = 3.0
LEVEL_SD, EFFECT_SD = 0.25, 0.03
"""How far death before a target disease may differ from death among the sources' people."""


def fit(design: Design, outcomes: Outcomes, population: Gaussian) -> DeathState | None:
    if outcomes.follow_up is None or not outcomes.follow_up.died.any():
        return None
    times = times_of(outcomes).max(axis=1, keepdims=True)
    died = (outcomes.follow_up.died & outcomes.counted).any(axis=1, keepdims=True)
    posterior, baseline = fit_hazard(design, times, died, _unknown(len(population.mean)), population)
    best = posterior.shares.argmax()
    covariance = cho_solve((posterior.precision_roots[best], False), np.eye(design.columns))
    shape = np.vstack([baseline.shares, np.minimum(baseline.events, MAX_PRIOR_EVENTS)])
    return DeathState(posterior.modes[best], covariance, shape)


def beliefs(known: DeathState | None, target: Target, features: int, ratio: float = 1.0) -> Cause | None:
    """None without times, or if nobody is known to have died. `ratio` is of the target's horizon to the sources'."""
    if not (uses_times(target) and (follow_up := target.outcomes.follow_up)):
        return None
    if known is None:
        return _unknown(features) if follow_up.died.any() else None
    covariance = known.covariance + np.diag(np.r_[LEVEL_SD, np.full(features, EFFECT_SD)] ** 2)
    baseline, level_shift = Baseline(*known.baseline).stretched(ratio)
    mean = known.mean + np.r_[level_shift, np.zeros(features)]
    return Cause([Prior(mean, covariance, 1.0)], baseline)


def _unknown(features: int) -> Cause:
    return Cause(ridge_priors(1.0, even_odds(UNKNOWN_LEVEL_SD), np.ones(features, bool)), Baseline.constant())
