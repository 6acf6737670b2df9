"""Penalised regression on the target's labels alone, averaged over penalties by their evidence.

It is logistic for 0/1 labels, and one of proportional hazards where outcomes have times.
"""

from typing import Any

import numpy as np
from pydantic import Field

from causalmeta.core.embeddings import Embeddings
from causalmeta.learners.base import Inputs, LearnerSettings, LogUniform, Sources, Target
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.laplace import adaptation, death
from causalmeta.learners.laplace.adaptation import Cause, has_times, predict
from causalmeta.learners.laplace.design import Design
from causalmeta.learners.laplace.explanation import drivers, equation
from causalmeta.learners.laplace.format_1 import from_format_1
from causalmeta.learners.laplace.hazards import Baseline
from causalmeta.learners.laplace.standalone import even_odds, ridge_priors
from causalmeta.learners.laplace.state import Draws, Features
from causalmeta.learners.laplace.terms import Terms

__all__ = ["equation", "from_format_1", "has_times", "predict"]

USES_EMBEDDINGS = False
SEARCH_SPACE = {"base_rate_sd": LogUniform(0.5, 5.0)}


class Settings(LearnerSettings):
    base_rate_sd: float = Field(2.0, gt=0)
    """The prior spread of the logit of the disease's overall rate, around even odds."""


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Features:
    """Describes the population, and reads no label."""
    terms = Terms.always(sources.inputs)
    return Features(terms.table(), terms.mix, *Design(terms.encode(sources.inputs)).moments())


def encode(state: Features, inputs: Inputs, settings: Settings) -> Inputs:
    return state.extra.encode(inputs)


def adapt(state: Features, target: Target, settings: Settings, rng: np.random.Generator) -> Draws:
    labelled = bool(len(target.labels))
    priors = ridge_priors(1.0, even_odds(settings.base_rate_sd), np.full(len(state.centre), labelled))
    disease, dying = Cause(priors, Baseline.constant()), death.beliefs(None, target, len(state.centre))
    posterior = adaptation.adapt(target, state.population, disease, dying, rng)[0]
    # Without labels, any ranking of people would be the draws' noise.
    posterior.draws[:, 1:] *= labelled
    return posterior


def explain(
    state: Features, posterior: Draws, diagnostics: None, preprocessor: Preprocessor, sources: Embeddings
) -> dict[str, Any]:
    return drivers(state, posterior, preprocessor)
