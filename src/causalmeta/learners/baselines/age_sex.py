"""The baseline of age and sex alone: `hierarchical` on those two, so that it ranks people without any label."""

import logging
import re
from dataclasses import dataclass

import numpy as np

from causalmeta.learners.base import Inputs, Sources
from causalmeta.learners.laplace import learner
from causalmeta.learners.laplace.adaptation import has_times
from causalmeta.learners.laplace.learner import SEARCH_SPACE, LaplaceSettings, adapt, predict

__all__ = ["SEARCH_SPACE", "adapt", "has_times", "predict"]

log = logging.getLogger(__name__)

USES_EMBEDDINGS = False
AGE_OR_SEX = re.compile(r"(?!history of )(.*[\W_])?(age|sex|gender|male|female|birth)(?![a-z])", re.IGNORECASE)


class Settings(LaplaceSettings):
    pass


@dataclass(frozen=True, kw_only=True)
class State(learner.State):
    columns: np.ndarray
    """The features that are named like age or sex."""


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> State:
    columns = np.flatnonzero([bool(AGE_OR_SEX.match(feature.partition("=")[0])) for feature in sources.features])
    if not len(columns):
        log.warning("No predictor is named like age or sex, so age_sex gives everyone the same risk.")
    return State(**vars(learner.fit(sources.seeing(_chosen(sources.inputs, columns)), settings, rng)), columns=columns)


def encode(state: State, inputs: Inputs, settings: Settings) -> Inputs:
    return learner.encode(state, _chosen(inputs, state.columns), settings)


def _chosen(inputs: Inputs, columns: np.ndarray) -> Inputs:
    return Inputs.of(inputs.tabular[:, columns] if len(columns) else np.zeros((len(inputs), 1), np.float32))
