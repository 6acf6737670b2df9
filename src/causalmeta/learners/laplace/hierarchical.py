"""`causal_laplace` without embeddings: one prior for all tasks."""

# ruff: noqa: F401  # what it imports is its interface
from causalmeta.learners.laplace.adaptation import has_times
from causalmeta.learners.laplace.explanation import equation, explain
from causalmeta.learners.laplace.format_1 import from_format_1
from causalmeta.learners.laplace.learner import SEARCH_SPACE, LaplaceSettings, adapt, effect_space, encode, fit, predict

USES_EMBEDDINGS = False


class Settings(LaplaceSettings):
    pass
