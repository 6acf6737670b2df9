"""No transfer: a Bayesian neural network trained on the target's labels alone (D.3)."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from causalmeta.learners.base import Inputs, LogUniform, Sources, Target
from causalmeta.learners.paper.network_settings import NetworkSettings
from causalmeta.learners.paper.states import MeanField

USES_EMBEDDINGS = False
SEARCH_SPACE = {
    "learning_rate": LogUniform(3e-5, 0.1),
    "temperature": LogUniform(1e-4, 30.0),
    "prior_sd": LogUniform(0.02, 1.0),
    "initial_log_sd": (-4.5, -4.0, -3.0, -2.0),
}


class Settings(NetworkSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {
        "learning_rate": 3e-3,
        "temperature": 0.1,
        "prior_sd": 1.0,
        "initial_log_sd": -1.0,
        "early_stopping": False,
    }

    learning_rate: float = Field(0.015, gt=0)
    """The length of a step in each layer; without `early_stopping`, Adam's first step size."""
    steps: int = Field(50, ge=1, le=100_000)
    """For up to 200 labels. More labels get up to eight times as many."""
    temperature: float = Field(0.05, ge=1e-6, le=100)
    """The weight of the KL term; 1 is Bayes' rule."""
    prior_sd: float = Field(0.25, ge=1e-4, le=100)
    initial_log_sd: float = Field(-4.5, ge=-10, le=2)
    early_stopping: bool = True
    """Whether cross-validation on the target's labels ends the training and calibrates it."""


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> None:
    """It keeps nothing of the sources."""


def encode(state: None, inputs: Inputs, settings: Settings) -> Inputs:
    return inputs


def adapt(state: None, target: Target, settings: Settings, rng: np.random.Generator) -> MeanField:
    from causalmeta.learners.paper import bnn_training

    return bnn_training.adapt(target, settings, rng)


def predict(state: None, posterior: MeanField, encoded: Inputs, settings: Settings) -> np.ndarray:
    from causalmeta.learners.paper.variational import predict_network

    return predict_network(posterior, encoded, settings)
