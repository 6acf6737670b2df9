"""The baseline of the number of conditions alone: `hierarchical` on that one feature."""

import numpy as np

from causalmeta.learners.base import Inputs, Sources, Weights
from causalmeta.learners.laplace import learner
from causalmeta.learners.laplace.learner import SEARCH_SPACE, LaplaceSettings, adapt, predict
from causalmeta.learners.laplace.terms import Columns, Kind, Term

__all__ = ["SEARCH_SPACE", "adapt", "predict"]

USES_EMBEDDINGS = False
predict_at = predict


class Settings(LaplaceSettings):
    pass


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Weights:
    return learner.fit(sources.seeing(_count(sources.inputs)), settings, rng)


def encode(weights: Weights, inputs: Inputs, settings: Settings) -> Inputs:
    return learner.encode(weights, _count(inputs), settings)


def _count(inputs: Inputs) -> Inputs:
    return Inputs.of(Columns(inputs).table([Term(Kind.CONDITIONS)]))
