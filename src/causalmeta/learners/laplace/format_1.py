"""Models and predictors stored in format 1, whose learned features came from a network."""

import numpy as np
from scipy.special import ndtri

from causalmeta.learners.base import Inputs, Weights
from causalmeta.learners.laplace.head import MAX_BASE_LOGIT, intercept_for
from causalmeta.learners.laplace.positions import Positions
from causalmeta.learners.laplace.prior import TaskPrior
from causalmeta.learners.laplace.regression import MIN_VARIANCE, Measurements, Regression
from causalmeta.learners.laplace.state import EMBEDDING, GLOBAL, KINDS, Draws, PriorState, State
from causalmeta.learners.laplace.terms import Term
from causalmeta.learners.trees import flatten, under

HIDDEN, LAYERS = 32, 2


def from_format_1(weights: Weights, posterior: Weights, codes: int) -> tuple[Weights, Weights]:
    """Its features were centred, and in the order tabular, codes, learned."""
    linear, features = len(weights["centre"]), len(weights["feature_covariance"])
    order = np.r_[: linear - codes, linear:features, linear - codes : linear]
    centre = np.pad(weights["centre"].astype(float), (0, features - linear))[order]
    new = weights | {"terms": np.zeros((0, len(Term._fields))), "term_mix": np.zeros((1 + linear, 0))}
    new |= {"centre": centre, "learned": order >= linear}
    new["feature_covariance"] = weights["feature_covariance"][np.ix_(order, order)]
    for kind in (GLOBAL, EMBEDDING):
        if f"{kind}.z" in weights:
            new |= flatten(PriorState.of(_prior(under(f"{kind}.", weights), order)), kind)
    if axes := len(weights.get("axis_variance", ())):
        new |= {f"{EMBEDDING}.base_slopes": np.zeros(axes), f"{EMBEDDING}.base_rest": np.array(1.0)}
    posterior = dict(posterior)
    if posterior:
        effects = posterior["draws"][:, 1:][:, order]
        posterior["draws"] = np.c_[posterior["draws"][:, 0] - effects @ centre, effects].astype(np.float32)
    if "prior_weights" in posterior:
        posterior["prior_weights"] = np.pad(posterior["prior_weights"], (0, len(KINDS) - 3))
    if "embedding_counted" in posterior:
        posterior["axes_counted"] = np.full(axes, posterior.pop("embedding_counted"))
    return new, posterior


def _prior(old: Weights, order: np.ndarray) -> TaskPrior:
    positions = Positions.of(old["z"], old["z_variance"], old["named"][:, order], np.zeros(len(old["named"]), int))
    mean, slope, named, residual = old["variances"][:, order]
    rows = [mean, residual, slope, named, np.full_like(mean, MIN_VARIANCE)]
    variances = np.array(rows[: 2 + 3 * positions.part_count])
    shared = old["shared_slope"] * (np.arange(len(positions.shared)) < positions.part_count)
    measured = Measurements(old["effects"][order], old["effect_variances"][order])
    return TaskPrior(Regression(variances, shared, positions, measured), old["correlation"][np.ix_(order, order)])


def encode(state: State, inputs: Inputs) -> Inputs:
    from causalmeta.learners.paper.network import Encoder
    from causalmeta.learners.torch_context import computing

    assert state.encoder and state.from_linear is not None
    with computing():
        encoded = Encoder.restore(state.encoder, inputs, HIDDEN, LAYERS).encode(inputs)
    linear = inputs.flat() - state.centre[~state.learned]
    learned = encoded @ state.from_encoder + state.from_linear[0] + linear @ state.from_linear[1:]
    return Inputs(np.hstack([inputs.tabular, learned], dtype=np.float32), inputs.summaries(), 1)


def with_feature_error(state: State, posterior: Draws, logits: np.ndarray) -> np.ndarray:
    """Draws with any network's own error added, around centres that keep each person's mean risk."""
    if state.feature_error is None:
        return logits
    error = state.feature_error * np.linalg.norm(posterior.draws[:, 1:][:, state.learned].mean(axis=0))
    grid = np.linspace(-MAX_BASE_LOGIT, MAX_BASE_LOGIT, 57)
    shifts = intercept_for(grid, np.full_like(grid, error), hazards=False)[0] - grid
    noise = np.random.default_rng(0).permutation(ndtri((np.arange(logits.shape[1]) + 0.5) / logits.shape[1]))
    return (logits + np.interp(logits, grid, shifts) + error * noise).astype(np.float32)
