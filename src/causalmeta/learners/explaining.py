"""What a target's fit leaned on, and its equation, as far as its learner can tell."""

from dataclasses import replace
from typing import Any

from causalmeta.core.names import fold
from causalmeta.learners.abilities import HasEquation, HasExplanation
from causalmeta.learners.base import load_learner
from causalmeta.learners.fits import TargetFit
from causalmeta.learners.natural_units import NaturalEquation, in_natural_units, natural_drivers


def explain(predictor: TargetFit) -> dict[str, Any]:
    model, learner = predictor.model, load_learner(predictor.model.learner)
    about: dict[str, Any] = {
        "task": predictor.task,
        "learner": model.learner,
        "labels": predictor.labels_used,
        "simulated": predictor.simulated,
        "horizon_years": predictor.horizon,
        "level": predictor.level,
        "saw_test_people": predictor.saw_test_people,
        "model_labelled": predictor.model_labelled,
    }
    if predictor.development is not None:
        about |= {"prevalence": predictor.development.prevalence, "weighted": predictor.development.weighted}
    if not isinstance(learner, HasExplanation):
        return about
    about |= learner.explain(model.state, predictor.posterior, predictor.diagnostics, model.preprocessor, model.sources)
    if equation := equation_of(predictor):
        drivers = [driver for driver in about["drivers"] if not is_own_history(predictor, driver["feature"])]
        # Recalibration scales log odds ratios. It has no such effect on hazards.
        slope = predictor.recalibration[1] if equation.scaled.baseline is None else 1.0
        about["drivers"] = natural_drivers(drivers, equation, model.preprocessor, slope)
    return about


def is_own_history(predictor: TargetFit, feature: str) -> bool:
    """The sources give the target's own code an effect, though nobody whom it is meant for has that code."""
    codes = (predictor.task, *(predictor.development.codes if predictor.development else ()))
    return fold(feature) in [fold(f"history of {code}") for code in codes]


def equation_of(predictor: TargetFit) -> NaturalEquation | None:
    """None where the features come from a network or from trees."""
    model, preprocessor = predictor.model, predictor.model.preprocessor
    if not isinstance(learner := load_learner(model.learner), HasEquation):
        return None
    scaled = learner.equation(model.state, predictor.posterior, preprocessor.tabular)
    if scaled is None:
        return None
    if scaled.baseline is None:
        draws = predictor.recalibration[1] * scaled.draws.astype(float)
        draws[:, 0] += predictor.recalibration[0]
        scaled = replace(scaled, draws=draws)
    return in_natural_units(scaled, preprocessor)
