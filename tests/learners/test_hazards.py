"""Risks under competing death and loss to follow-up, against their closed form."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from causalmeta.core.cohort import Cohort, Task
from causalmeta.core.eligibility import Restriction
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import FollowUp
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.model_files import read_predictor, write_predictor
from causalmeta.learners.predicting import risk_columns

HORIZON, SOURCES = 10.0, 12
SHAPE = 1.3
"""Of the diseases' Weibull hazards, which no piecewise-constant baseline matches exactly."""


class World:
    """Disease, death and loss all grow with age. Loss is 10% a year at the mean age."""

    def __init__(self, people, targets, seed=0):
        rng = np.random.default_rng(seed)
        tasks, x = SOURCES + targets, rng.normal(size=(people, 3))
        z = rng.normal(size=(tasks, 2))
        effects = [0.5, 0.3, 0.0] + z @ rng.normal(0, 0.15, (2, 3)) + rng.normal(0, 0.1, (tasks, 3))
        self.hazard = np.exp(x @ effects.T + rng.normal(-1.5, 0.4, tasks))
        self.death = np.exp(0.9 * x[:, :1]) * 0.02
        onset = HORIZON * (rng.exponential(size=self.hazard.shape) / self.hazard) ** (1 / SHAPE)
        death, loss = rng.exponential(1 / self.death), rng.exponential(np.exp(-0.5 * x[:, :1]) / 0.105)
        years = np.minimum(onset, np.minimum(np.minimum(death, loss), HORIZON))
        self.cohort = Cohort(
            ids=np.arange(people).astype(str),
            predictors={"age": x[:, 0], "marker": x[:, 1], "noise": x[:, 2]},
            tasks=tuple(Task(f"t{n}", "source" if n < SOURCES else "target") for n in range(tasks)),
            labels=(years == onset).astype(np.float32),
            follow_up=FollowUp(HORIZON, years.astype(np.float32), years == death),
        )
        self.z = Embeddings.of(self.cohort.task_names, ["a", "b"], z)

    def risk(self, task, horizon, people):
        times = np.linspace(0, horizon, 101)
        free = np.exp(-self.hazard[people, self.cohort.task_names.index(task), None] * (times / HORIZON) ** SHAPE)
        return (-np.diff(free) * np.exp(-self.death[people] * (times[1:] + times[:-1]) / 2)).sum(axis=1)

    def adapt(self, model, task, people=slice(None)):
        return adapt_cohort(model, self.cohort.take(people), task, self.z.placement(task), 0)


@pytest.fixture(scope="module")
def world():
    return World(12_000, targets=8)


@pytest.fixture(scope="module")
def model(world):
    return fit_model(world.cohort, world.z, "causal_laplace", {}, 0)


SOME = np.arange(600)


@pytest.mark.parametrize("learner", ["causal_laplace", "hierarchical", "logistic"])
def test_one_fit_gives_the_true_risks_at_two_horizons(world, learner):
    fitted = fit_model(world.cohort, world.z, learner, {}, 0)
    predictors = [world.adapt(fitted, task) for task in world.cohort.targets[:4]]
    for horizon in (4.0, HORIZON):
        risk = np.concatenate([risk_columns(p, world.cohort.take(SOME), horizon)["risk"] for p in predictors])
        true = np.concatenate([world.risk(p.task, horizon, SOME) for p in predictors])
        assert risk.mean() == pytest.approx(true.mean(), rel=0.03)
        assert np.polyfit(logit(risk), logit(true), 1)[0] == pytest.approx(1, abs=0.1)


def test_the_intervals_cover_nine_true_risks_in_ten():
    covered = {4.0: [], HORIZON: []}
    for seed in range(4):
        world = World(4_000, targets=15, seed=seed)
        fitted = fit_model(world.cohort, world.z, "causal_laplace", {}, 0)
        for number, task in enumerate(world.cohort.targets):
            predictor = world.adapt(fitted, task, np.arange(300) + 200 * number)
            for horizon, found in covered.items():
                risks = risk_columns(predictor, world.cohort.take(SOME[:200]), horizon)
                true = world.risk(task, horizon, SOME[:200])
                found.append(np.mean((risks["risk_low"] <= true) & (true <= risks["risk_high"])))
    assert [np.mean(found) for found in covered.values()] == pytest.approx([0.9, 0.9], abs=0.05)


def test_risk_grows_with_the_horizon_and_stops_at_the_cohorts(world, model, tmp_path):
    write_predictor(world.adapt(model, "t12", slice(0)), tmp_path / "predictor")
    predictor, people = read_predictor(tmp_path / "predictor"), world.cohort.take(SOME)
    risks = [risk_columns(predictor, people, horizon)["risk"] for horizon in (0.5, 3, 9.9, 10)]
    assert (np.diff(risks, axis=0) > 0).all()
    for horizon in (0, 10.5):
        with pytest.raises(InputError, match="covers 10 years"):
            risk_columns(predictor, people, horizon)


def test_with_nothing_to_borrow_and_no_labels_nobody_is_ranked(world):
    predictor = world.adapt(fit_model(world.cohort, None, "logistic", {}, 0), "t12", slice(0))
    assert np.ptp(risk_columns(predictor, world.cohort.take(SOME))["risk"]) == 0


def test_plain_labels_adapt_a_model_of_hazards_and_know_one_horizon(world, model):
    labels = np.random.default_rng(0).random(len(world.cohort)) < world.risk("t12", HORIZON, slice(None))
    plain = replace(world.cohort, follow_up=None).with_labels("t12", labels)
    predictor = adapt_cohort(model, plain, "t12", world.z.placement("t12"), 0)
    assert risk_columns(predictor, plain)["risk"].mean() == pytest.approx(labels.mean(), rel=0.02)
    with pytest.raises(InputError, match="no times"):
        risk_columns(predictor, plain, 5)


def test_a_shorter_study_borrows_a_lower_base_rate(world, model):
    outcomes = world.cohort.take(slice(0)).outcomes.until(2.0)
    short = replace(world.cohort.take(slice(0)), follow_up=outcomes.follow_up)
    predictor, people = adapt_cohort(model, short, "t12", world.z.placement("t12"), 0), world.cohort.take(SOME)
    assert risk_columns(predictor, people)["risk"].mean() == pytest.approx(
        risk_columns(world.adapt(model, "t12", slice(0)), people, 2.0)["risk"].mean(), rel=0.15
    )


def test_those_who_cannot_get_a_disease_get_no_risk(world, model, tmp_path):
    sex = np.resize(np.array(["female", "male"], object), len(SOME))
    people = world.cohort.take(SOME)
    tasks = tuple(replace(task, only=Restriction("sex", ("female",))) for task in people.tasks)
    people = replace(people, tasks=tasks, predictors=people.predictors | {"sex": sex})
    write_predictor(
        adapt_cohort(model, people.take(sex == "female"), "t12", world.z.placement("t12"), 0), tmp_path / "saved"
    )
    np.testing.assert_array_equal(
        np.isnan(risk_columns(read_predictor(tmp_path / "saved"), people)["risk"]), sex == "male"
    )
