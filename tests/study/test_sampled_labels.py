"""Labels that were chosen by their outcome."""

from dataclasses import replace

import numpy as np
import pytest
from rare_worlds import true_auroc, world
from scipy.special import logit

import causalmeta as cm
from causalmeta.core.outcomes import FollowUp
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.sampling import Sample

WORLD = world(seed=2, people=8_000, rate=0.02, sources=5, source_rate=0.04)


@pytest.fixture(scope="module")
def model():
    return cm.Model(fit_model(WORLD.cohort, WORLD.z, "causal_laplace", {"learned_features": 0}, 0))


def risks(predictor):
    return predictor.predict(WORLD.cohort)["risk"].to_numpy()


@pytest.mark.parametrize("design", [(50, 200), (50, 50), (40, 0), (0, 0), (0, 30)])
def test_a_prevalence_gives_the_right_level_and_spread(model, design):
    risk = risks(model.adapt(WORLD.labelling(WORLD.chosen(*design)), "T", prevalence=0.02))
    assert risk.mean() == pytest.approx(0.02, rel=0.01)
    assert np.polyfit(logit(risk), logit(WORLD.risk), 1)[0] == pytest.approx(1, abs=0.2)


def test_cases_alone_teach_a_learner_that_borrows_nothing():
    alone = cm.fit(WORLD.cohort, learner="logistic")
    risk = risks(alone.adapt(WORLD.labelling(WORLD.chosen(100, 0)), "T", prevalence=0.02))
    assert true_auroc(WORLD.risk, risk) > true_auroc(WORLD.risk, WORLD.risk) - 0.03


def test_sampling_weights_stand_in_for_the_prevalence(model):
    people = WORLD.cohort.take(WORLD.chosen(50, 200))
    weighted = replace(people, sampling_weights=np.where(people.labels_of("T") == 1, 0.02 / 50, 0.98 / 200))
    sampling = Sample.of(weighted, "T").sampling()
    assert sampling.prevalence == pytest.approx(0.02)
    np.testing.assert_allclose(sampling.weights, 1)
    assert Sample.of(replace(people, sampling_weights=np.ones(len(people))), "T").sampling() is None
    assert risks(model.adapt(weighted, "T")).mean() == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize("design", [(50, 200), (50, 50), (40, 0)])
def test_without_a_prevalence_it_stops_unless_told_that_they_are_a_sample(model, design):
    cohort = WORLD.labelling(WORLD.chosen(*design))
    for verb in (cm.adapt, cm.assess):
        with pytest.raises(cm.InputError, match=r"--prevalence.*--representative"):
            verb(model, cohort, "T")
    assert risks(model.adapt(cohort, "T", representative=True)).mean() > 0.1


def test_recalibration_to_a_case_control_sample_stops_too(model):
    predictor = model.adapt(WORLD.labelling(np.arange(4_000, 5_000)), "T")
    found = cm.validate(predictor, WORLD.cohort.take(WORLD.chosen(50, 50)))
    assert "chosen by their outcome" in found.predictor.fitted.performance[-1]["notes"][0]
    with pytest.raises(cm.InputError, match="--prevalence"):
        found.recalibrated()


def test_a_chart_review_in_a_folder_of_its_own_stops_though_the_sources_are_common(model):
    common = cm.Model(replace(model.fitted, source_rate=0.08))
    with pytest.raises(cm.InputError, match="--prevalence"):
        common.adapt(WORLD.cohort.take(WORLD.chosen(50, 200)), "T")


def test_loss_to_follow_up_makes_no_complete_sample_look_chosen(tmp_path, caplog):
    whole = world(seed=3, people=6_000, rate=0.1, sources=3, source_rate=0.1).cohort
    rng = np.random.default_rng(0)
    lost_at = np.where(rng.random((len(whole), 1)) < 0.75, 0.01, 5)
    ends = np.where(whole.labels == 1, rng.uniform(0.1, 5, whole.labels.shape), 5)
    times = FollowUp(5, np.minimum(ends, lost_at).astype("f"), np.zeros(ends.shape, bool))
    lossy = replace(whole, labels=whole.labels * (ends <= lost_at), follow_up=times)
    cm.fit(lossy, learner="hierarchical", learned_features=0).save(tmp_path)
    model = cm.load_model(tmp_path)
    assert model.fitted.source_risk == pytest.approx(whole.labels[:, :-1].mean(), rel=0.1)
    assert model.adapt(lossy, "T").fitted.base_rate == pytest.approx(0.1, rel=0.2)
    model.adapt(whole.take(np.arange(1_000)), "T")
    assert "--prevalence" not in caplog.text


def test_a_longer_follow_up_makes_no_validation_cohort_look_chosen(model, caplog):
    people = world(seed=2, people=2_000, rate=0.3, sources=5).cohort
    years = np.where(people.labels == 1, np.random.default_rng(0).uniform(0, 10, people.labels.shape), 10)
    long = replace(people, follow_up=FollowUp(10, years.astype("f"), np.zeros(years.shape, bool)))
    short = long.outcomes.until(1)
    predictor = model.adapt(replace(long, labels=short.labels, follow_up=short.follow_up), "T")
    assert cm.validate(predictor, long).summary()["observed"] == pytest.approx(0.03, rel=0.3)
    assert "--prevalence" not in caplog.text


@pytest.mark.parametrize(("rate", "labels"), [(0.02, 20), (0.02, 300), (0.08, 100), (0.3, 600)])
def test_random_samples_raise_no_alarm(model, rate, labels, caplog):
    other = world(seed=2, people=8_000, rate=rate, sources=5, source_rate=0.04)
    for rows in np.arange(5 * labels).reshape(5, -1):
        model.adapt(other.labelling(rows), "T")
    assert "--prevalence" not in caplog.text


def test_bad_input_is_refused_by_its_cause(model):
    with pytest.raises(cm.InputError, match=r"0\.02 for 2%"):
        model.adapt(WORLD.cohort, "T", prevalence=2)
    with pytest.raises(cm.InputError, match="too few other people"):
        model.adapt(WORLD.cohort.take(WORLD.chosen(40, 0)), "T", prevalence=0.02)
