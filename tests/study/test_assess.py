"""`assess` and `validate`, against known truths."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rare_worlds import comorbid, true_auroc, world
from sklearn.metrics import roc_auc_score

import causalmeta as cm
from causalmeta.core.outcomes import FollowUp
from causalmeta.evaluation.assessment import assess
from causalmeta.evaluation.ranking import Ranking
from causalmeta.learners.fitting import fit_model

WORLD = world(people=9_000, rate=0.1, sources=5, features=6)
OWN, NEW = WORLD.part(np.s_[:3_000]), WORLD.part(np.s_[3_000:])
COHORT = OWN.labelling(np.arange(500))


@pytest.fixture(scope="module")
def model():
    return cm.Model(fit_model(COHORT, WORLD.z, "causal_laplace", {"learned_features": 0}, 0))


@pytest.fixture(scope="module")
def assessed(model):
    return cm.assess(model, COHORT, "t", repeats=1)


@given(st.integers(0, 10_000))
def test_the_auroc_is_scikit_learns_and_lies_in_its_interval(seed):
    rng = np.random.default_rng(seed)
    labels, weights = rng.permutation(40) < rng.integers(2, 20), rng.random(40) + 0.1
    scores = rng.integers(6, size=40) + 9 * (seed % 2) * labels
    value, low, high = Ranking.of(scores[None], labels, weights).auroc()
    assert value == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))
    assert 0 <= low <= value <= high <= 1 + 1e-12 and high - low > 0.02


def test_the_interval_covers_the_truth_with_seven_cases():
    rng, labels = np.random.default_rng(0), np.arange(300) < 7
    found = [Ranking.of(rng.normal(1.19 * labels)[None], labels, np.ones(300)).auroc() for _ in range(400)]
    assert 0.92 <= np.mean([low <= 0.8 <= high for _, low, high in found]) <= 0.995


def test_the_assessment_covers_the_true_auroc_and_hands_over_the_predictor_of_all_labels(model, assessed):
    risk = assessed.predictor.predict(NEW.cohort)["risk"].to_numpy()
    own = assessed.scores.row(0, named=True)
    assert assessed.scores["method"].to_list() == ["causal_laplace", "hierarchical", "logistic", "age_sex"]
    assert own["auroc_low"] < true_auroc(NEW.risk, risk) < own["auroc_high"]
    np.testing.assert_array_equal(risk, model.adapt(COHORT, "T").predict(NEW.cohort)["risk"])


def test_the_hierarchical_rival_is_the_hierarchical_learner(assessed):
    plain = cm.fit(COHORT, learner="hierarchical", learned_features=0)
    alone = cm.assess(plain, COHORT, "T", repeats=1).scores
    assert alone["auroc"][0] == pytest.approx(assessed.scores["auroc"][1], abs=0.002)


def test_held_out_peoples_other_diseases_do_not_flatter_it():
    noise = world(people=1_500, sources=4, features=30)
    labels = np.random.default_rng(5).random(noise.cohort.labels.shape) < [0.01, 0.01, 0.01, 0.01, 0.2]
    labels[300:, -1] = False
    noise = noise._replace(cohort=replace(noise.cohort, labels=labels.astype("f")))
    cohort = comorbid(noise, 0, 0.5).labelling(np.arange(300))
    model = fit_model(cohort, None, "hierarchical", {"learned_features": 0}, 0)
    honest, leaky = (
        assess(model, cohort, "T", None, 0, repeats=1, refit=refit).performance.scores[0]["auroc"]
        for refit in (True, False)
    )
    assert honest < 0.58 and leaky > honest + 0.04


def test_an_embedding_made_from_the_labels_is_left_out(model):
    placement = replace(WORLD.z.placement("T"), labels_used=500)
    found = assess(model.fitted, COHORT, "T", placement, 0, repeats=1, refit=False).performance
    assert found.scores[0]["auroc"] == found.scores[1]["auroc"]
    assert found.verdict[1].startswith("Did the embedding help? No:")


def test_sites_are_left_out_in_turn_and_each_is_scored(model):
    found = cm.assess(model, COHORT, "T", by_site=True)
    assert "each of 3 sites" in found.performance.design
    assert found.subgroups.filter(variable="environment")["auroc"].is_between(0.6, 0.95).to_list() == [True] * 3


def test_with_three_cases_the_analyst_sees_an_auroc_and_the_folder_holds_none(model, tmp_path):
    found = cm.assess(model, OWN.labelling(OWN.chosen(3, 60)), "T", repeats=1)
    found.save(tmp_path)
    assert found.summary()["auroc"] is not None
    assert json.loads((tmp_path / "assessment.json").read_text())["auroc"] is None
    assert "3 cases" not in (tmp_path / "card.html").read_text()
    with pytest.raises(cm.InputError, match="needs 2 cases"):
        cm.assess(model, OWN.labelling(OWN.chosen(1, 60)), "T")


def test_validation_matches_plain_sums_and_compares_with_a_score_from_a_table(assessed):
    risk, labels = assessed.predictor.predict(NEW.cohort)["risk"], NEW.cohort.labels_of("T")
    scores = pd.DataFrame({"ID": NEW.cohort.ids, "old": NEW.cohort.predictors["age"]})[::-1]
    found = cm.validate(assessed.predictor, NEW.cohort, against="old", scores=scores).summary()
    expected = [roc_auc_score(labels, risk), labels.mean(), risk.mean(), roc_auc_score(labels, scores["old"][::-1])]
    reported = [found["auroc"], found["observed"], found["expected"], found["scores"][1]["auroc"]]
    assert reported == pytest.approx(expected, rel=1e-3)
    assert found["comparisons"][0]["answer"] == "yes"


def test_recalibration_restores_a_planted_level_and_slope(assessed, tmp_path):
    spoilt = cm.Predictor(replace(assessed.predictor.fitted, recalibration=(2.0, 1.8)))
    cm.validate(spoilt, NEW.cohort, representative=True).recalibrated().save(tmp_path)
    after = cm.validate(tmp_path, NEW.cohort).summary()
    assert after["expected"] == pytest.approx(after["observed"], rel=0.005)
    assert after["calibration_slope"] == pytest.approx(1, abs=0.05)


def test_validation_allows_for_the_lost(assessed):
    rng, labels = np.random.default_rng(0), NEW.cohort.labels
    onset, loss = np.where(labels == 1, rng.uniform(0, 5, labels.shape), np.inf), rng.exponential(6, (len(labels), 1))
    times = FollowUp(5, np.minimum(np.minimum(onset, loss), 5).astype("f"), np.zeros(labels.shape, bool))
    censored = replace(NEW.cohort, labels=(onset < loss).astype("f"), follow_up=times)
    assert censored.labels_of("T").mean() < 0.08
    assert cm.validate(assessed.predictor, censored).summary()["observed"] == pytest.approx(NEW.risk.mean(), rel=0.1)


def test_validating_on_its_own_labels_says_so(assessed):
    assert "very labels" in cm.validate(assessed.predictor, COHORT).performance.notes[0]


def test_the_commands_write_their_folders_and_print_json(model, cli, tmp_path):
    model.save(tmp_path / "model")
    cm.write_cohort(COHORT, tmp_path / "own")
    cm.write_cohort(NEW.cohort, tmp_path / "new")
    assert (
        "Did borrowing help?"
        in cli("assess", "model", "own", "--task", "T", "--repeats", 1, "-o", "a", cwd=tmp_path).stdout
    )
    options = ["--json", "--against", "age", "--recalibrate", "r"]
    done = cli("validate", "a/predictor", "new", "-o", "v", *options, cwd=tmp_path)
    assert json.loads(done.stdout)["observed"] == pytest.approx(NEW.cohort.labels_of("T").mean(), rel=1e-3)
    assert (tmp_path / "r" / "card.html").read_text().count("<img") == 4
    assert "not written by this command" in cli("validate", "r", "new", "-o", "a", cwd=tmp_path, status=2).stderr


def test_a_few_controls_do_not_follow_from_the_numbers_of_people_and_cases(assessed):
    found = cm.validate(assessed.predictor, OWN.labelling(OWN.chosen(20, 3)), representative=True).summary()
    assert (found["people"], found["cases"]) == ("over 20", "20")
