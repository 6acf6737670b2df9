"""Penalised logistic regression on the target's labels alone, averaged over penalties by their evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from causalmeta.data.embeddings import Embeddings
from causalmeta.learners.base import Inputs, LearnerSettings, LogUniform, Sources, Target, Weights
from causalmeta.learners.laplace.explanation import drivers
from causalmeta.learners.laplace.head import Gaussian, average, draw, logits_under
from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.standalone import centre_of, centred, moments, ridge_priors

USES_EMBEDDINGS = False
SEARCH_SPACE = {"base_rate_sd": LogUniform(0.5, 5.0)}


class Settings(LearnerSettings):
    base_rate_sd: float = Field(2.0, gt=0)
    """The prior spread of the logit of the disease's overall rate, around even odds."""


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Weights:
    """Describes the population, and reads no label."""
    centre = centre_of(sources.inputs)
    return {"centre": centre, "feature_covariance": moments(centred(sources.inputs, centre))}


def encode(weights: Weights, inputs: Inputs, settings: Settings) -> Inputs:
    return Inputs.of(centred(inputs, weights["centre"]))


def adapt(weights: Weights, target: Target, settings: Settings, rng: np.random.Generator) -> Weights:
    covariance = weights["feature_covariance"]
    base = Gaussian(np.zeros(1), np.array([[settings.base_rate_sd**2]]))
    priors = ridge_priors(1.0, base, len(covariance), len(covariance))
    posteriors, shares = average(Likelihood(target.inputs.tabular, target.labels), priors, covariance)
    return {"draws": draw(posteriors, shares, covariance, rng)}


def predict(weights: Weights, posterior: Weights, encoded: Inputs, settings: Settings) -> np.ndarray:
    return logits_under(posterior["draws"], encoded.tabular)


def explain(weights: Weights, posterior: Weights, features: Sequence[str], sources: Embeddings) -> dict[str, Any]:
    return {"drivers": drivers(weights, posterior, features)}
