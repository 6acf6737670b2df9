"""Deep kernel transfer (Patacchiola et al., 2020): a Gaussian process on the encoder's features regresses ±1 labels.

The kernel is linear, so a target's exact posterior is a Gaussian over weights and holds no one's row.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from causalmeta.learners.base import Inputs, LogUniform, Sources, Target, Weights
from causalmeta.learners.episodes import Pool
from causalmeta.learners.network_settings import MetaSettings

USES_EMBEDDINGS = False
SEARCH_SPACE = {
    "direct_scale": LogUniform(0.02, 0.5),
    "outer_learning_rate": LogUniform(1e-5, 0.05),
    "gp_steps": (0, 25, 50, 100, 200),
}
MOST_PEOPLE = 10_000
"""Past this, people are sampled by label and weighted."""


class Settings(MetaSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {
        "outer_learning_rate": 1e-3,
        "gp_steps": 50,
        "tasks_per_batch": 4,
        "samples_per_task": 100,
        "direct_scale": 0,
    }

    outer_learning_rate: float = Field(0.0086, gt=0)
    gp_steps: int = Field(100, ge=0, le=10_000)
    """Steps on the target's marginal likelihood, for the kernel's scale and the noise."""
    direct_scale: float = Field(0.12, ge=0)
    """With a history, the inputs reach a target's head directly too, times this. 0 leaves only the encoder."""


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Weights:
    from causalmeta.learners import dkt_training

    return dkt_training.fit(sources, settings, rng)


def encode(weights: Weights, inputs: Inputs, settings: Settings) -> Inputs:
    from causalmeta.learners.network import encode_people

    return encode_people(weights, inputs, settings)


def adapt(weights: Weights, target: Target, settings: Settings, rng: np.random.Generator) -> Weights:
    from causalmeta.learners import gp_posterior

    rows, labels, counts = Pool.of_target(target).draw(MOST_PEOPLE, rng)
    return gp_posterior.adapt(weights, target.inputs.tabular[rows], labels, settings.gp_steps, counts)


def predict(weights: Weights, posterior: Weights, encoded: Inputs, settings: Settings) -> np.ndarray:
    from causalmeta.learners import gp_posterior

    return gp_posterior.predict(posterior, encoded.tabular)
