"""Model-agnostic meta-learning (Finn, Abbeel and Levine, 2017): second order, over the whole network."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from causalmeta.learners.base import Inputs, LogUniform, Sources, Target, Weights
from causalmeta.learners.network_settings import MetaSettings

USES_EMBEDDINGS = False
SEARCH_SPACE = {
    "inner_learning_rate": LogUniform(1e-4, 5.0),
    "outer_learning_rate": LogUniform(1e-5, 0.05),
    "fine_tuning_rate": LogUniform(5e-4, 0.02),
    "inner_steps": (1, 2, 4, 8),
    "tasks_per_batch": (2, 4, 8),
}


class Settings(MetaSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {
        "inner_learning_rate": 1e-2,
        "outer_learning_rate": 1e-3,
        "inner_steps": 4,
        "tasks_per_batch": 4,
        "samples_per_task": 100,
        "fine_tuning_rate": 0,
    }

    outer_learning_rate: float = Field(0.012, gt=0)
    tasks_per_batch: int = Field(4, ge=1, le=64)
    inner_learning_rate: float = Field(1.9, gt=0)
    inner_steps: int = Field(1, ge=1, le=50)
    """For a support set of the size seen in training. A target with more labels takes more steps."""
    adaptation_factor: float = Field(3.0, ge=1, le=100)
    """How many times farther a target descends than a source task does in training."""
    fine_tuning_rate: float = Field(0.003, ge=0)
    """For more labels than `samples_per_task`: steps of this length, until cross-validation stops them. 0 is off."""


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Weights:
    from causalmeta.learners import maml_training

    return maml_training.fit(sources, settings, rng)


def encode(weights: Weights, inputs: Inputs, settings: Settings) -> Inputs:
    return inputs


def adapt(weights: Weights, target: Target, settings: Settings, rng: np.random.Generator) -> Weights:
    from causalmeta.learners import maml_training

    return maml_training.adapt(weights, target, settings, rng)


def predict(weights: Weights, posterior: Weights, encoded: Inputs, settings: Settings) -> np.ndarray:
    from causalmeta.learners import maml_training

    return maml_training.predict(posterior["phi"], encoded, settings)
