"""What every learner owes its users. A new learner's file is covered by being there."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from worlds import clinic

from causalmeta.core.cohort import Task
from causalmeta.core.plugins import plugin_names
from causalmeta.evaluation.metrics import score
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.base import load_learner
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.model_files import read_model, read_predictor, write_model, write_predictor
from causalmeta.learners.predicting import risk_columns
from causalmeta.learners.trees import flatten

LEARNERS = plugin_names("learners")
BLIND = {"conditions": 0.52, "age_sex": 0.58}
"""The AUROC asked of a baseline that does not see the marker."""
COHORT, Z = clinic()
NEW_PEOPLE, _ = clinic(60, seed=1)


def fitted(learner, cohort=COHORT, z=Z):
    quick = {"outer_steps": 60}
    fields = load_learner(learner).Settings.model_fields
    return fit_model(cohort, z, learner, {name: value for name, value in quick.items() if name in fields}, seed=3)


def risks(model, cohort=COHORT, z=Z, people=NEW_PEOPLE):
    return risk_columns(adapt_cohort(model, cohort, "T", z.placement("T"), seed=3), people)


@pytest.fixture(scope="module", params=LEARNERS)
def model(request):
    return fitted(request.param)


def test_it_learns_and_its_columns_agree(model):
    result = risks(model, people=COHORT)
    assert score(COHORT.labels_of("T"), result["risk"])["auroc"] > BLIND.get(model.learner, 0.7)
    assert (result["risk_low"] <= result["risk"]).all() and (result["risk"] <= result["risk_high"]).all()
    assert (result["uncertainty_epistemic"] >= 0).all()
    parts = result["uncertainty_aleatoric"] + result["uncertainty_epistemic"]
    np.testing.assert_allclose(result["uncertainty_total"], parts)


def test_one_seed_gives_one_model_whatever_the_targets_and_unlabelled_people_are(model):
    flipped = COHORT.with_labels("T", 1 - COHORT.labels_of("T"))
    strangers = replace(NEW_PEOPLE, labels=NEW_PEOPLE.labels * np.nan)
    joined = replace(
        flipped,
        ids=np.r_[flipped.ids, strangers.ids + "x"],
        predictors={name: np.r_[values, strangers.predictors[name]] for name, values in flipped.predictors.items()},
        labels=np.vstack([flipped.labels, strangers.labels]),
        environment=None,
    )
    again = fitted(model.learner, joined, replace(Z, values=Z.values * [[1], [1], [1], [1], [-7]]))
    assert again.preprocessor == model.preprocessor
    np.testing.assert_equal(flatten(again.state), flatten(model.state))
    np.testing.assert_equal(risks(again), risks(model))


def test_the_units_of_the_embeddings_change_nothing(model):
    if not model.uses_embeddings:
        assert model.sources.axes == ()
        return
    scaled = replace(Z, values=Z.values * 2.0**15)
    np.testing.assert_allclose(
        risks(fitted(model.learner, z=scaled), z=scaled)["risk"], risks(model)["risk"], atol=1e-6
    )


def test_saved_files_predict_identically_and_name_nobody(model, tmp_path):
    write_model(model, tmp_path / "model")
    predictor = adapt_cohort(read_model(tmp_path / "model"), COHORT, "T", Z.placement("T"), seed=3)
    write_predictor(predictor, tmp_path / "predictor")
    np.testing.assert_equal(risk_columns(read_predictor(tmp_path / "predictor"), NEW_PEOPLE), risks(model))
    assert not [path for path in tmp_path.glob("*/*") if b"ID900" in path.read_bytes()]


def test_a_risk_depends_on_that_person_alone(model):
    few = risks(model, people=NEW_PEOPLE.take(np.array([7, 2])))["risk"]
    np.testing.assert_allclose(few, risks(model)["risk"][[7, 2]], atol=1e-5)


def sparse_labels(kind):
    labels, age = np.full(len(COHORT), np.nan), COHORT.predictors["age"]
    if kind != "none":
        labels[:40] = {"controls": 0, "cases": 1, "one case": np.arange(40) == 5, "separable": age[:40] > 55}[kind]
    return labels


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [("none", 0.1, 0.65), ("controls", 0, 0.25), ("cases", 0.5, 1), ("one case", 0.005, 0.3), ("separable", 0.25, 0.7)],
)
def test_awkward_labels_give_sensible_risks(model, kind, low, high):
    risk = risks(model, COHORT.with_labels("T", sparse_labels(kind)))["risk"]
    assert ((risk > 0) & (risk < 1)).all()
    assert low < risk.mean() < high


def test_unseen_codes_and_a_few_odd_cells_give_finite_risks(model):
    odd = np.arange(len(COHORT)) < 2
    predictors = COHORT.predictors | {
        "sex": np.where(odd, "other", COHORT.predictors["sex"]),
        "marker": np.where(odd, np.resize([1e30, -1e30], len(odd)), COHORT.predictors["marker"]),
    }
    history = replace(COHORT.history, codes=("A", "NEW", "NEWER", "NEWEST"))
    risk = risks(model, people=replace(COHORT, predictors=predictors, history=history))["risk"]
    assert ((risk > 0) & (risk < 1)).all()


@pytest.mark.parametrize("learner", LEARNERS)
def test_constant_and_duplicated_predictors_blank_embeddings_and_one_case(learner):
    rare = np.zeros((len(COHORT), 1), np.float32)
    rare[0] = 1
    extra = {"constant": np.ones(len(COHORT)), "copy": COHORT.predictors["age"], "empty": np.full(len(COHORT), np.nan)}
    cohort = replace(
        COHORT,
        predictors=COHORT.predictors | extra,
        tasks=(*COHORT.tasks, Task("rare", "source")),
        labels=np.hstack([COHORT.labels, rare]),
    )
    values = np.c_[np.vstack([Z.values, [np.nan, np.nan]]), np.full(6, np.nan)]
    values[[0, 4], [0, 1]] = np.nan
    z = Z.of([*Z.tasks, "rare"], ["u", "v", "blank"], values)
    risk = risks(fitted(learner, cohort, z), cohort, z, cohort)["risk"]
    assert score(cohort.labels_of("T"), risk)["auroc"] > BLIND.get(learner, 0.7)


def test_learners_load_without_torch_or_a_dataframe_library():
    code = f"""
import sys
from causalmeta.learners.base import load_learner
for name in {LEARNERS}: load_learner(name)
print(*sorted({{'torch', 'polars', 'pandas'}} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
