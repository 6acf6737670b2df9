"""Model-agnostic meta-learning (Finn, Abbeel and Levine, 2017): second order, over the whole network."""

import numpy as np

from causalmeta.learners.base import Inputs, LogUniform, Sources, Target
from causalmeta.learners.paper.network_settings import MamlSettings
from causalmeta.learners.paper.states import MamlState, PointEstimate

USES_EMBEDDINGS = False
SEARCH_SPACE = {
    "inner_learning_rate": LogUniform(1e-4, 5.0),
    "outer_learning_rate": LogUniform(1e-5, 0.05),
    "fine_tuning_rate": LogUniform(5e-4, 0.02),
    "inner_steps": (1, 2, 4, 8),
    "tasks_per_batch": (2, 4, 8),
}


class Settings(MamlSettings):
    pass


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> MamlState:
    from causalmeta.learners.paper import maml_training

    return maml_training.fit(sources, settings, rng)


def encode(state: MamlState, inputs: Inputs, settings: Settings) -> Inputs:
    return inputs


def adapt(state: MamlState, target: Target, settings: Settings, rng: np.random.Generator) -> PointEstimate:
    from causalmeta.learners.paper import maml_training

    return maml_training.adapt(state, target, settings, rng)


def predict(state: MamlState, posterior: PointEstimate, encoded: Inputs, settings: Settings) -> np.ndarray:
    from causalmeta.learners.paper import maml_training

    return maml_training.predict(posterior.phi, encoded, settings)
