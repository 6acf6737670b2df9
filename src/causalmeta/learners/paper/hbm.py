"""The global prior N(θ, σ²I) of Equation 2 (Ravi and Beatson, 2019): `causal_vi` without embeddings."""

import numpy as np

from causalmeta.learners.base import Sources, Target
from causalmeta.learners.paper.states import MeanField, VariationalState
from causalmeta.learners.paper.vi_prediction import encode, predict
from causalmeta.learners.paper.vi_settings import VI_SEARCH_SPACE, EmbeddingSettings, VariationalSettings

__all__ = ["encode", "predict"]

USES_EMBEDDINGS = False
SEARCH_SPACE = VI_SEARCH_SPACE


class Settings(VariationalSettings):
    pass


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> VariationalState:
    from causalmeta.learners.paper import meta_vi

    # W has no columns, so its settings are idle.
    return meta_vi.fit(sources, EmbeddingSettings(**settings.model_dump()), rng)


def adapt(state: VariationalState, target: Target, settings: Settings, rng: np.random.Generator) -> MeanField:
    from causalmeta.learners.paper import meta_vi

    return meta_vi.adapt(state.theta, target, settings, rng)
