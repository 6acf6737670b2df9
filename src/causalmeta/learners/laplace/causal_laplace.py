"""The default learner: the prior N(θ + Wz, Σ) by empirical Bayes, Laplace posteriors, and a guard on transfer."""

# ruff: noqa: F401  # what it imports is its interface
from causalmeta.learners.laplace.adaptation import has_times
from causalmeta.learners.laplace.explanation import equation, explain
from causalmeta.learners.laplace.format_1 import from_format_1
from causalmeta.learners.laplace.learner import (
    SEARCH_SPACE,
    LaplaceSettings,
    adapt,
    effect_space,
    encode,
    fit,
    predict,
    sensitivity,
)

USES_EMBEDDINGS = True


class Settings(LaplaceSettings):
    pass
