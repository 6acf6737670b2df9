"""What MR should find in the simulated biobank."""

from dataclasses import replace

import numpy as np
from scipy import special

from causalmeta.cohorts.simulator.population import draw_population
from causalmeta.cohorts.simulator.world import live
from causalmeta.cohorts.study.records import NEVER

NUDGE = 0.25
"""The change of a log hazard, either way, by which true effects are measured."""


def true_effects(world, exposures, people):
    """(`world.codes`, exposures) MR's estimand, by experiment: the same people live with an exposure's hazard raised
    and lowered, and each disease's change in log odds is divided by the exposure's."""
    population = draw_population(people, world.seed, "experiment")

    def log_odds(exposure, nudge):
        rates = {**world.rates, exposure: world.rates[exposure] * np.exp(nudge)}
        onsets = live(replace(world, rates=rates), population, "experiment").onsets
        return special.logit([np.mean(onsets[code] != NEVER) for code in world.codes])

    changes = [log_odds(exposure, NUDGE) - log_odds(exposure, -NUDGE) for exposure in exposures]
    return np.column_stack([c / c[world.codes.index(name)] for name, c in zip(exposures, changes, strict=True)])
