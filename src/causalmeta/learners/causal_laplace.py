"""The default learner: the prior N(θ + Wz, Σ) by empirical Bayes, Laplace posteriors, and a guard on transfer."""

from causalmeta.learners.laplace.explanation import explain
from causalmeta.learners.laplace.learner import SEARCH_SPACE, LaplaceSettings, adapt, encode, fit, predict, sensitivity

__all__ = ["SEARCH_SPACE", "adapt", "encode", "explain", "fit", "predict", "sensitivity"]

USES_EMBEDDINGS = True


class Settings(LaplaceSettings):
    pass
