"""The priors that adaptation averages by their evidence, which is the guard against negative transfer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from causalmeta.learners.base import Target
from causalmeta.learners.laplace import base_rate
from causalmeta.learners.laplace.base_rate import WIDE_SHARE
from causalmeta.learners.laplace.head import Gaussian, Prior
from causalmeta.learners.laplace.standalone import ridge_priors
from causalmeta.learners.laplace.state import EXPERT, NO_TRANSFER, PriorState, State

NOWHERE = Gaussian(np.zeros(0), np.zeros((0, 0)))
# A target may be less like the sources than they are like each other, so each prior has a wider copy.
WIDE_EFFECTS = 4.0


@dataclass(frozen=True)
class Place:
    """Where the target lies under one of the model's priors, and the chance that this prior is the right one."""

    chance: float
    z: Gaussian


def candidates(
    state: State,
    places: Mapping[str, Place],
    target: Target,
    no_transfer_weight: float,
    level_shift: float,
) -> Iterator[tuple[str, Prior]]:
    """Each prior with its kind."""
    likeness = target.likeness
    likeliest = max(places, key=lambda kind: places[kind].chance)
    trust = likeness.trust if likeness else 0.0
    for kind, place in places.items():
        prior, weight = state.priors[kind].solved, place.chance * (1 - no_transfer_weight) * (1 - trust)
        base = base_rate.allowing_for(
            _base(state.base_rates, state.priors[kind], place.z, level_shift), target.outcomes
        )
        effects, own = prior.effects(place.z)
        if weight:
            yield kind, Prior.of(weight * (1 - WIDE_SHARE), base, effects)
            wide = Gaussian(effects.mean, effects.covariance + (WIDE_EFFECTS - 1) * own)
            yield kind, Prior.of(weight * WIDE_SHARE, base_rate.wide(base), wide)
        if likeness and trust and kind == likeliest:
            moved = effects.mean + likeness.weights @ (prior.regression.effects.T - effects.mean)
            yield EXPERT, Prior.of(trust * (1 - no_transfer_weight), base, Gaussian(moved, effects.covariance))
    unborrowed = base_rate.wide(base_rate.belief(state.base_rates, level_shift))
    for ridge in ridge_priors(no_transfer_weight, unborrowed, ~state.learned):
        yield NO_TRANSFER, ridge


def _base(base_rates: np.ndarray, prior: PriorState, z: Gaussian, level_shift: float) -> Gaussian:
    if (slopes := prior.base_slopes) is None or prior.base_rest is None:
        return base_rate.belief(base_rates, level_shift)
    base = base_rate.belief(base_rates, level_shift + slopes @ z.mean, prior.base_rest)
    return Gaussian(base.mean, base.covariance + slopes @ z.covariance @ slopes)
