"""No transfer: a Bayesian neural network trained on the target's labels alone (D.3)."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from causalmeta.learners.base import Inputs, LogUniform, Sources, Target, Weights
from causalmeta.learners.network_settings import NetworkSettings

USES_EMBEDDINGS = False
SEARCH_SPACE = {
    "learning_rate": LogUniform(3e-5, 0.1),
    "temperature": LogUniform(1e-4, 30.0),
    "prior_sd": LogUniform(0.02, 1.0),
    "initial_log_sd": (-4.0, -3.0, -2.0),
}
INTERCEPT_SD = 2.5
LABELS_OF_A_SMALL_TASK = 200
MOST_STEPS_FACTOR = 8.0


class Settings(NetworkSettings):
    TABLE_2: ClassVar[Mapping[str, Any]] = {
        "learning_rate": 3e-3,
        "temperature": 0.1,
        "prior_sd": 1.0,
        "initial_log_sd": -1.0,
    }

    learning_rate: float = Field(0.015, gt=0)
    """Adam's first step size, which falls linearly to zero."""
    steps: int = Field(50, ge=1, le=100_000)
    """For up to 200 labels. More labels get up to eight times as many."""
    temperature: float = Field(0.05, ge=1e-6, le=100)
    """The weight of the KL term; 1 is Bayes' rule."""
    prior_sd: float = Field(0.25, ge=1e-4, le=100)
    initial_log_sd: float = Field(-3.0, ge=-10, le=2)


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Weights:
    return {}


def encode(weights: Weights, inputs: Inputs, settings: Settings) -> Inputs:
    return inputs


def adapt(weights: Weights, target: Target, settings: Settings, rng: np.random.Generator) -> Weights:
    import torch
    import torchopt

    from causalmeta.learners.batches import network_batches
    from causalmeta.learners.flat_network import FlatNetwork
    from causalmeta.learners.outer_loop import decaying
    from causalmeta.learners.torch_context import computing
    from causalmeta.learners.variational import Gaussian, infer

    with computing():
        network = FlatNetwork(target.inputs, settings, rng)
        initial = network.initial[None].clone()
        q = prior = Gaussian(network.centre()[None], torch.full_like(initial, np.log(settings.prior_sd)))
        prior.log_sd[0, -1] = np.log(INTERCEPT_SD)
        if labels := len(target.labels):
            cases = float(target.labels.sum())
            initial[0, -1] = np.log((cases + 0.5) / (labels - cases + 0.5))
            start = Gaussian(initial, torch.full_like(initial, settings.initial_log_sd))
            steps = round(settings.steps * np.clip(np.sqrt(labels / LABELS_OF_A_SMALL_TASK), 1, MOST_STEPS_FACTOR))
            adam = torchopt.adam(decaying(settings.learning_rate, steps))
            q = infer(start, prior, network_batches(network, target, steps, rng), settings.temperature, adam, 1, rng)
        return q.weights()


def predict(weights: Weights, posterior: Weights, encoded: Inputs, settings: Settings) -> np.ndarray:
    from causalmeta.learners.variational import predict_network

    return predict_network(posterior, encoded, settings)
