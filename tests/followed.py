"""People with known risks, some of whom die or are lost before the horizon."""

import numpy as np
from scipy.special import expit

from causalmeta.core.outcomes import FollowUp, Outcomes

HORIZON = 5.0


def sample(seed, people=200, digits=8):
    rng = np.random.default_rng(seed)
    risk = expit(rng.normal(-1, 1.2, people)).round(digits).clip(0.01, 0.99)
    return (rng.random(people) < risk).astype(float), risk


def followed(seed, people=2000, death=0.05, loss_by_age=0.0):
    """The outcomes as seen, the true risks, the labels that full follow-up would give, and standardised age."""
    rng = np.random.default_rng(seed)
    age = rng.normal(size=people)
    hazard, dying = 0.03 * np.exp(0.7 * age + 0.5 * rng.normal(size=people)), death * np.exp(0.5 * age) + 1e-12
    times = rng.exponential(1 / np.stack([hazard, dying, 0.12 * np.exp(loss_by_age * age)]))
    ending, years = times.argmin(axis=0), times.min(axis=0)
    ending[years > HORIZON] = -1
    follow_up = FollowUp(HORIZON, np.minimum(years, HORIZON).astype(np.float32), ending == 1)
    risk = hazard / (hazard + dying) * -np.expm1(-(hazard + dying) * HORIZON)
    complete = times[0] < np.minimum(times[1], HORIZON)
    return Outcomes((ending == 0).astype(np.float32), follow_up), risk, complete.astype(float), age[:, None]
