"""The paper's learner: variational meta-learning under the prior N(θ + Wz, σ²I) of Equation 7."""

import numpy as np

from causalmeta.core.errors import InputError
from causalmeta.learners.base import LogUniform, Sources, Target
from causalmeta.learners.paper.prior_map import PriorMap
from causalmeta.learners.paper.states import MeanField, VariationalState
from causalmeta.learners.paper.vi_prediction import encode, predict
from causalmeta.learners.paper.vi_settings import VI_SEARCH_SPACE, EmbeddingSettings

__all__ = ["encode", "predict"]

USES_EMBEDDINGS = True
SEARCH_SPACE = {
    **VI_SEARCH_SPACE,
    "w_learning_rate": LogUniform(1e-5, 0.1),
    "w_penalty": LogUniform(1e-6, 0.1),
    "adaptation_scale": (0.1, 0.2, 0.3, 0.5, 10.0),
}


class Settings(EmbeddingSettings):
    pass


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> VariationalState:
    from causalmeta.learners.paper import meta_vi

    return meta_vi.fit(sources, settings, rng)


def adapt(state: VariationalState, target: Target, settings: Settings, rng: np.random.Generator) -> MeanField:
    from causalmeta.learners.paper import meta_vi

    return meta_vi.adapt(_map(state, settings).mean(target.z.mean), target, settings, rng)


def prior_map(state: VariationalState, settings: Settings) -> PriorMap:
    """The fitted Equation 7, over the head."""
    if settings.task_parameters != "head":
        raise InputError("The map from embeddings to priors is given for a head only. Set task_parameters to head.")
    return _map(state, settings)


def sensitivity(state: VariationalState, settings: Settings) -> np.ndarray:
    """(axes, axes) S. Within the cap, a move d of scaled z changes the sources' logits by d'Sd in mean square."""
    w = prior_map(state, settings).w
    return w.T @ state.second_moment @ w


def _map(state: VariationalState, settings: Settings) -> PriorMap:
    theta = state.theta.astype(float)
    return PriorMap(theta, state.w, settings.prior_sd, settings.adaptation_scale * float(np.linalg.norm(theta)))
