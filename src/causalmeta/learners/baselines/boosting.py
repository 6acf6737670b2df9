"""Boosted trees, pooled over the source tasks with z as features, then continued on the target's labels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field
from scipy.special import logit

from causalmeta.core.errors import InputError
from causalmeta.learners.base import Inputs, LearnerSettings, LogUniform, Sources, Target
from causalmeta.learners.episodes import Pool
from causalmeta.learners.recalibration import base_rate_prior, recalibrate

if TYPE_CHECKING:
    import xgboost

USES_EMBEDDINGS = True
SEARCH_SPACE = {
    "learning_rate": LogUniform(0.03, 0.5),
    "depth": (2, 3, 4, 6),
    "leaf_penalty": LogUniform(0.3, 100.0),
    "target_depth": (1, 2, 3),
    "target_leaf_penalty": LogUniform(0.3, 300.0),
    "slope_sd": LogUniform(0.05, 2.0),
}
MOST_CELLS = 20_000_000
"""Of one training table. Past it, people are sampled by label and weighted."""
MOST_ROWS = 100_000
MOST_AXES = 32
PATIENCE = 15
TARGET_LEARNING_RATE = 0.3
FOLDS = 4


class Settings(LearnerSettings):
    learning_rate: float = Field(0.05, gt=0, le=1)
    depth: int = Field(4, ge=1, le=12)
    leaf_penalty: float = Field(9.5, ge=0)
    rounds: int = Field(400, ge=1, le=10_000)
    """The most pooled trees. Held-out people of the source tasks decide how many are kept."""
    target_depth: int = Field(2, ge=1, le=12)
    target_leaf_penalty: float = Field(15.0, ge=0)
    target_rounds: int = Field(100, ge=0, le=10_000)
    """The most trees of the target's own. Cross-validation on its labels decides how many are grown."""
    slope_sd: float = Field(0.45, ge=0)
    """How far the target's labels may rescale the pooled trees' log-odds."""


@dataclass(frozen=True)
class State:
    trees: np.ndarray
    """The pooled booster's bytes."""
    axes: np.ndarray
    """From z to the features that the trees see."""
    base_rate: np.ndarray
    """The mean and spread of the sources' log-odds."""


@dataclass(frozen=True)
class Posterior:
    z: np.ndarray
    line: np.ndarray
    """The slope and intercept that recalibrate the pooled trees."""
    trees: np.ndarray | None = None
    """The target's own."""


def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> State:
    xgboost = _xgboost()
    z = np.nan_to_num(sources.z)
    # Past a few axes, z would outnumber the features, and so is given by its principal components.
    axes = np.eye(z.shape[1]) if z.shape[1] <= MOST_AXES else np.linalg.svd(z, full_matrices=False).Vh[:MOST_AXES].T
    prevalences = np.array([pool.prevalence for pool in Pool.of_sources(sources)])
    size = max(2, _most_rows(sources.inputs) // len(z))

    def table(people: np.ndarray) -> Any:
        samples = [pool.draw(size, rng) for pool in Pool.of_sources(sources, people)]
        rows, labels, weights = map(np.concatenate, zip(*samples, strict=True))
        task = np.repeat(np.arange(len(z)), [len(sample.rows) for sample in samples])
        features = _with_z(sources.inputs.take(rows), (z @ axes)[task])
        return xgboost.DMatrix(features, labels, weight=weights, base_margin=logit(prevalences)[task], nthread=1)

    checked = sources.validation.any()
    booster = xgboost.train(
        _parameters(settings.learning_rate, settings.depth, settings.leaf_penalty, rng),
        table(~sources.validation),
        settings.rounds,
        evals=[(table(sources.validation), "validation")] if checked else None,
        callbacks=[xgboost.callback.EarlyStopping(rounds=PATIENCE, save_best=True)] if checked else None,
        verbose_eval=False,
    )
    return State(_to_bytes(booster), axes, base_rate_prior(prevalences))


def encode(state: State, inputs: Inputs, settings: Settings) -> Inputs:
    return inputs


def adapt(state: State, target: Target, settings: Settings, rng: np.random.Generator) -> Posterior:
    z = np.nan_to_num(target.z.mean) @ state.axes
    rows, labels, importance = Pool.of_target(target).draw(_most_rows(target.inputs) // 2, rng)
    people = target.inputs.take(rows)
    pooled = _margin(state.trees, _with_z(people, z))
    centre, sd = state.base_rate
    line = recalibrate(pooled, labels, np.array([1.0, centre]), np.array([settings.slope_sd, sd]), importance)
    if min(labels.sum(), (1 - labels).sum()) < FOLDS or not settings.target_rounds:
        return Posterior(z, line)

    xgboost = _xgboost()
    table = xgboost.DMatrix(people.flat(), labels, weight=importance, base_margin=np.polyval(line, pooled), nthread=1)
    parameters = _parameters(TARGET_LEARNING_RATE, settings.target_depth, settings.target_leaf_penalty, rng)
    # The sample lists the cases first, so counting off its rows stratifies the folds.
    fold = np.arange(len(labels)) % FOLDS
    folds = [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in range(FOLDS)]
    losses = xgboost.cv(
        parameters, table, settings.target_rounds, folds=folds, early_stopping_rounds=PATIENCE // 2, as_pandas=False
    )
    return Posterior(z, line, _to_bytes(xgboost.train(parameters, table, np.size(losses["test-logloss-mean"]))))


def predict(state: State, posterior: Posterior, encoded: Inputs, settings: Settings) -> np.ndarray:
    """(people, 1): a point estimate has one draw."""
    logits = np.polyval(posterior.line, _margin(state.trees, _with_z(encoded, posterior.z)))
    if posterior.trees is not None:
        logits += _margin(posterior.trees, encoded.flat())
    return logits[:, None]


def _parameters(rate: float, depth: int, leaf_penalty: float, rng: np.random.Generator) -> dict[str, Any]:
    fixed = {"objective": "binary:logistic", "base_score": 0.5, "max_bin": 32, "subsample": 0.8, "nthread": 1}
    return fixed | {"eta": rate, "max_depth": depth, "lambda": leaf_penalty, "seed": int(rng.integers(2**31))}


def _most_rows(inputs: Inputs) -> int:
    return min(MOST_ROWS, MOST_CELLS // (inputs.tabular.shape[1] + inputs.codes))


def _with_z(inputs: Inputs, z: np.ndarray) -> np.ndarray:
    return np.hstack([inputs.flat(), np.broadcast_to(z, (len(inputs), z.shape[-1]))], dtype=np.float32)


def _to_bytes(booster: xgboost.Booster) -> np.ndarray:
    return np.frombuffer(booster.save_raw("ubj"), np.uint8)


def _margin(trees: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The sum of the trees alone, without any base rate."""
    xgboost = _xgboost()
    if not len(features):
        return np.zeros(0)
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(trees))
    return booster.inplace_predict(features, predict_type="margin").astype(float)


def _xgboost() -> Any:
    try:
        import xgboost
    except (OSError, ValueError) as error:  # XGBoost's own error is a ValueError
        if "libomp" not in str(error):
            raise
        raise InputError("boosting needs the OpenMP library. On a Mac, install it with: brew install libomp") from None
    return xgboost
