"""The baseline of the number of conditions alone: `hierarchical` on that one feature."""

import numpy as np

from causalmeta.learners.base import Inputs, Sources
from causalmeta.learners.laplace import learner
from causalmeta.learners.laplace.adaptation import has_times
from causalmeta.learners.laplace.learner import SEARCH_SPACE, LaplaceSettings, adapt, predict
from causalmeta.learners.laplace.state import State
from causalmeta.learners.laplace.terms import Columns, Kind, Term

__all__ = ["SEARCH_SPACE", "adapt", "has_times", "predict"]

USES_EMBEDDINGS = False


class Settings(LaplaceSettings):
    pass


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> State:
    return learner.fit(sources.seeing(_count(sources.inputs)), settings, rng)


def encode(state: State, inputs: Inputs, settings: Settings) -> Inputs:
    return learner.encode(state, _count(inputs), settings)


def _count(inputs: Inputs) -> Inputs:
    return Inputs.of(Columns(inputs).table([Term(Kind.CONDITIONS)]))
