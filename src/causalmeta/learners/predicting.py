"""Risks from a target's fit, in the same way for every learner."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from causalmeta.core.cohort import Cohort
from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import SAME_TIME
from causalmeta.core.threads import one_blas_thread
from causalmeta.learners import risks
from causalmeta.learners.abilities import HasHorizons
from causalmeta.learners.base import Inputs, load_learner
from causalmeta.learners.fits import TargetFit
from causalmeta.learners.trees import require_finite

PREDICT_AT_ONCE = 2048


def risk_columns(
    predictor: TargetFit, cohort: Cohort, horizon: float | None = None, encoded: Inputs | None = None
) -> dict[str, np.ndarray]:
    """The columns of risks.csv, for every person. They are blank for those who cannot get the disease."""
    encoded = predictor.model.encode(cohort) if encoded is None else encoded
    parts = [
        risks.summarise(logits, predictor.base_rate, predictor.level) for logits in _logits(predictor, encoded, horizon)
    ]
    able = predictor.only.admits(cohort.predictors) if predictor.only else True
    return {name: np.where(able, np.concatenate([part[name] for part in parts]), np.nan) for name in parts[0]}


def risk_of(predictor: TargetFit, encoded: Inputs, horizon: float | None = None) -> np.ndarray:
    """The risk alone, for people whom the model has encoded."""
    return np.concatenate([risks.probabilities(logits).mean(axis=1) for logits in _logits(predictor, encoded, horizon)])


def levelled(predictor: TargetFit, level: float, encoded: Inputs, weights: np.ndarray, slope: float = 1.0) -> TargetFit:
    """With its logits times `slope`, and shifted so that these people's weighted mean risk is `level`."""
    if not len(encoded):
        raise InputError(f"Nobody in the cohort can get '{predictor.task}', so its level cannot be set. Add people.")
    shift = risks.shift_to(level, slope * np.concatenate(list(_logits(predictor, encoded, None))), weights)
    intercept, own_slope = predictor.recalibration
    return replace(
        predictor, recalibration=(shift + slope * intercept, slope * own_slope), base_rate=level, level="known"
    )


def _logits(predictor: TargetFit, encoded: Inputs, horizon: float | None) -> Iterator[np.ndarray]:
    model, predict, (intercept, slope) = predictor.model, _predict_at(predictor, horizon), predictor.recalibration
    with one_blas_thread():
        for start in range(0, max(len(encoded), 1), PREDICT_AT_ONCE):
            people = encoded.take(slice(start, start + PREDICT_AT_ONCE))
            logits = predict(model.state, predictor.posterior, people, model.settings)
            require_finite({"predictions": logits}, model.learner)
            yield logits if (intercept, slope) == (0, 1) else intercept + slope * logits


def _predict_at(predictor: TargetFit, horizon: float | None) -> Callable[..., np.ndarray]:
    learner = load_learner(predictor.model.learner)
    predict: Callable[..., np.ndarray] = learner.predict
    if horizon is None or (predictor.horizon and abs(horizon - predictor.horizon) < SAME_TIME):
        return predict
    if predictor.horizon is None:
        raise InputError("This predictor's labels had no times, so it knows no horizon but theirs. Leave it out.")
    if not 0 < horizon < predictor.horizon:
        raise InputError(
            f"This predictor covers {predictor.horizon:g} years. Choose a horizon above 0 and within that."
        )
    if not isinstance(learner, HasHorizons):
        raise InputError(
            f"{predictor.model.learner} gives risks at {predictor.horizon:g} years only. Other horizons need "
            "causal_laplace, hierarchical or logistic."
        )
    if not learner.has_times(predictor.posterior):
        raise InputError(
            f"This predictor rests on a prevalence, sampling weights or labels without times, which speak of "
            f"{predictor.horizon:g} years alone. Leave the horizon out."
        )
    return partial(predict, share=horizon / predictor.horizon)
