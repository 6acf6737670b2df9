"""The baseline of age and sex alone: `hierarchical` on those two, so that it ranks people without any label."""

import logging
import re

import numpy as np

from causalmeta.learners.base import Inputs, Sources, Weights
from causalmeta.learners.laplace import learner
from causalmeta.learners.laplace.learner import SEARCH_SPACE, LaplaceSettings, adapt, predict

__all__ = ["SEARCH_SPACE", "adapt", "predict"]

log = logging.getLogger(__name__)

USES_EMBEDDINGS = False
predict_at = predict
AGE_OR_SEX = re.compile(r"(?!history of )(.*[\W_])?(age|sex|gender|male|female|birth)(?![a-z])", re.IGNORECASE)


class Settings(LaplaceSettings):
    pass


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Weights:
    columns = np.flatnonzero([bool(AGE_OR_SEX.match(feature.partition("=")[0])) for feature in sources.features])
    if not len(columns):
        log.warning("No predictor is named like age or sex, so age_sex gives everyone the same risk.")
    return learner.fit(sources.seeing(_chosen(sources.inputs, columns)), settings, rng) | {"columns": columns}


def encode(weights: Weights, inputs: Inputs, settings: Settings) -> Inputs:
    return learner.encode(weights, _chosen(inputs, weights["columns"]), settings)


def _chosen(inputs: Inputs, columns: np.ndarray) -> Inputs:
    return Inputs.of(inputs.tabular[:, columns] if len(columns) else np.zeros((len(inputs), 1), np.float32))
