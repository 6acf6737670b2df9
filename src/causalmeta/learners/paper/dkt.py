"""Deep kernel transfer (Patacchiola et al., 2020): a Gaussian process on the encoder's features regresses ±1 labels.

The kernel is linear, so a target's exact posterior is a Gaussian over weights and holds no one's row.
"""

import numpy as np

from causalmeta.learners.base import Inputs, LogUniform, Sources, Target
from causalmeta.learners.episodes import Pool
from causalmeta.learners.paper import gp_posterior
from causalmeta.learners.paper.network_settings import DktSettings
from causalmeta.learners.paper.states import DktState, FullGaussian

USES_EMBEDDINGS = False
SEARCH_SPACE = {
    "direct_scale": LogUniform(0.02, 0.5),
    "outer_learning_rate": LogUniform(1e-5, 0.05),
    "gp_steps": (0, 25, 50, 100, 200),
}
MOST_PEOPLE = 10_000
"""Past this, people are sampled by label and weighted."""


class Settings(DktSettings):
    pass


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> DktState:
    from causalmeta.learners.paper import dkt_training

    return dkt_training.fit(sources, settings, rng)


def encode(state: DktState, inputs: Inputs, settings: Settings) -> Inputs:
    from causalmeta.learners.paper.network import encode_people

    return encode_people(state, inputs, settings)


def adapt(state: DktState, target: Target, settings: Settings, rng: np.random.Generator) -> FullGaussian:
    rows, labels, counts = Pool.of_target(target).draw(MOST_PEOPLE, rng)
    return gp_posterior.adapt(state, target.inputs.tabular[rows], labels, settings.gp_steps, counts)


def predict(state: DktState, posterior: FullGaussian, encoded: Inputs, settings: Settings) -> np.ndarray:
    return gp_posterior.predict(posterior, encoded.tabular)
