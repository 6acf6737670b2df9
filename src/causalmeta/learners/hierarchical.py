"""`causal_laplace` without embeddings: one prior for all tasks."""

from causalmeta.learners.laplace.explanation import explain
from causalmeta.learners.laplace.learner import SEARCH_SPACE, LaplaceSettings, adapt, encode, fit, predict

__all__ = ["SEARCH_SPACE", "adapt", "encode", "explain", "fit", "predict"]

USES_EMBEDDINGS = False


class Settings(LaplaceSettings):
    pass
