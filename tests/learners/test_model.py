"""Preprocessing, and what fitting and adapting refuse."""

from dataclasses import replace

import numpy as np
import pytest
from worlds import SOURCES, clinic

import causalmeta as cm
from causalmeta.core.cohort import History
from causalmeta.core.errors import InputError
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.base import LearnerSettings
from causalmeta.learners.explaining import explain
from causalmeta.learners.features import Preprocessor
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.predicting import risk_columns
from causalmeta.learners.risks import summarise

COHORT, Z = clinic()


def fit(cohort=COHORT, z=Z):
    return fit_model(cohort, z, "causal_laplace", {"learned_features": 0}, 0)


def test_the_vocabulary_is_the_most_common_codes_and_old_events_join_the_first_year():
    person, code = np.array([*range(9), *range(6), *range(5)]), np.repeat([2, 0, 1], [9, 6, 5])
    history = History(person, np.where(code == 2, 1990, 2010), code, np.full(20, 3), ("A", "B", "C"), 2010)
    cohort = replace(COHORT, history=history)
    preprocessor = Preprocessor.fit(cohort, LearnerSettings(history_codes=2, history_years=4))
    inputs = preprocessor.apply(cohort)
    assert preprocessor.codes == ("A", "C")
    np.testing.assert_array_equal(inputs.history[[0]].toarray().reshape(4, 2), [[0, 3], [0, 0], [0, 0], [3, 0]])
    np.testing.assert_array_equal(inputs.flat()[[0, 7, 9], -2:], [[2, 2], [0, 2], [0, 0]])


def test_uncertainty_splits_as_its_definition_says():
    agreed, split = (summarise(np.array([logits]), 0.5) for logits in ([0.0, 0.0], [-30.0, 30.0]))
    assert (agreed["uncertainty_aleatoric"], agreed["uncertainty_epistemic"]) == pytest.approx((np.log(2), 0))
    assert (split["uncertainty_aleatoric"], split["uncertainty_epistemic"]) == pytest.approx((0, np.log(2)), abs=1e-4)


def test_a_rare_disease_keeps_its_lower_bounds():
    logits = np.linspace(-8, -7, 101)[None]
    assert summarise(logits, base_rate=0.002)["risk_low"] == pytest.approx(np.exp(-7.95), rel=0.01)


@pytest.mark.parametrize("size", [1e2, 1e6, np.nan])
def test_a_far_or_blank_embedding_leaves_the_labels_to_decide(size):
    model, far = fit(), replace(Z.placement("T"), mean=Z.values[-1] * size)
    unlabelled = adapt_cohort(model, COHORT.with_labels("T", np.full(400, np.nan)), "T", far, 0)
    assert ("out_of_distribution" in explain(unlabelled)) == np.isfinite(size)
    assert np.isfinite(risk_columns(unlabelled, COHORT)["risk"]).all()
    ours, usual = (
        risk_columns(adapt_cohort(model, COHORT, "T", z, 0), COHORT)["risk"] for z in (far, Z.placement("T"))
    )
    assert np.abs(ours - usual).mean() < 0.03


def test_a_target_file_in_other_units_places_the_target_alike():
    moved = fit().locate(replace(Z, values=Z.values * 30_000 + 5).select(["A", "B", "C", "T"]), "T")
    np.testing.assert_allclose(moved.mean, Z.placement("T").mean)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: fit(z=Z.select(["A", "B", "T"])), "No embedding for task C, D"),
        (lambda: fit(z=None), "needs embeddings"),
        (lambda: fit(COHORT.with_labels("B", np.zeros(400))), "'B' has no cases"),
        (lambda: fit(replace(COHORT, predictors={"leak": COHORT.labels_of("A").astype(float)})), "Leakage.*'leak'"),
        (lambda: adapt_cohort(fit(z=Z.select(SOURCES)), COHORT, "T", None, 0), "'T' has no embedding"),
        (lambda: adapt_cohort(fit(), COHORT.with_roles(["B"], ["A"]), "a", None, 0), "count twice"),
        (lambda: fit().locate(replace(Z, values=-Z.values), "T"), "same embedding method"),
        (lambda: fit().encode(replace(COHORT, predictors={"age": COHORT.predictors["age"]})), "lacks .* sex"),
        (lambda: fit().encode(replace(COHORT, history=replace(COHORT.history, year=COHORT.history.year + 1))), "2011"),
    ],
)
def test_bad_input_is_refused_by_its_cause(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_a_predictor_named_like_a_history_code_keeps_its_own_ratio():
    def drivers(name):
        predictors = {"age": COHORT.predictors["age"], name: COHORT.predictors["age"] % 3}
        people = replace(COHORT, predictors=predictors)
        found = cm.fit(people, learner="logistic").adapt(people, "T", representative=True).explain()["drivers"]
        return {driver["feature"].replace(name, "falls"): driver["odds_ratio"] for driver in found}

    assert drivers("history of falls") == drivers("falls")


def test_one_prevalence_of_any_type_is_refused_for_several_targets():
    model = cm.fit(COHORT, learner="logistic")
    with pytest.raises(InputError, match="speak of one target"):
        model.adapt_many(COHORT, ["T", "T"], prevalence=np.float32(0.1))
