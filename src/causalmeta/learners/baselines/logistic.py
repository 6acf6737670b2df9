"""Penalised regression on the target's labels alone, averaged over penalties by their evidence.

It is logistic for 0/1 labels, and one of proportional hazards where outcomes have times.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from causalmeta.core.embeddings import Embeddings
from causalmeta.learners.base import Inputs, LearnerSettings, LogUniform, Sources, Target, Weights
from causalmeta.learners.laplace import adaptation, death
from causalmeta.learners.laplace.adaptation import Cause, population_of, predict
from causalmeta.learners.laplace.design import Design
from causalmeta.learners.laplace.equation import equation
from causalmeta.learners.laplace.explanation import drivers
from causalmeta.learners.laplace.format_1 import from_format_1
from causalmeta.learners.laplace.hazards import Baseline
from causalmeta.learners.laplace.standalone import even_odds, ridge_priors
from causalmeta.learners.laplace.terms import Terms

__all__ = ["equation", "from_format_1", "predict"]

USES_EMBEDDINGS = False
SEARCH_SPACE = {"base_rate_sd": LogUniform(0.5, 5.0)}
predict_at = predict


class Settings(LearnerSettings):
    base_rate_sd: float = Field(2.0, gt=0)
    """The prior spread of the logit of the disease's overall rate, around even odds."""


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Weights:
    """Describes the population, and reads no label."""
    terms = Terms.always(sources.inputs)
    centre, covariance = Design(terms.encode(sources.inputs)).moments()
    return terms.weights() | {"centre": centre, "feature_covariance": covariance}


def encode(weights: Weights, inputs: Inputs, settings: Settings) -> Inputs:
    return Terms.restore(weights).encode(inputs)


def adapt(weights: Weights, target: Target, settings: Settings, rng: np.random.Generator) -> Weights:
    labelled = bool(len(target.labels))
    priors = ridge_priors(1.0, even_odds(settings.base_rate_sd), np.full(len(weights["centre"]), labelled))
    disease, dying = Cause(priors, Baseline.constant()), death.beliefs(weights, target.outcomes)
    posterior = adaptation.adapt(target, population_of(weights), disease, dying, rng)[0]
    # Without labels, any ranking of people would be the draws' noise.
    posterior["draws"][:, 1:] *= labelled
    return posterior


def explain(weights: Weights, posterior: Weights, features: Sequence[str], sources: Embeddings) -> dict[str, Any]:
    return drivers(weights, posterior, features)
