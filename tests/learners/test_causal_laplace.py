"""The default learner on planted worlds."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from causalmeta.cohorts import nonlinear, synthetic
from causalmeta.core.embeddings import Embeddings, Likeness, Placement, Scale
from causalmeta.evaluation.holdout import only_labelled
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.base import Inputs
from causalmeta.learners.explaining import explain
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.laplace.head import Gaussian
from causalmeta.learners.laplace.neighbours import Neighbourhood
from causalmeta.learners.predicting import risk_columns

W = np.array([[0.8, 0.0], [0.0, -0.6], [0.4, 0.4], [0.0, 0.0]])
THETA = np.array([0.5, 1.0, 0.0, -0.5])
TARGET = "task_20"


def planted(sources=20, people=800):
    rng = np.random.default_rng(0)
    z = np.vstack([rng.normal(size=(sources, 2)), [2.0, 2.0]])
    x = rng.normal(size=(len(z) * people, 4))
    risk = expit((x * np.repeat(THETA + z @ W.T, people, axis=0)).sum(axis=1) - 1)
    settings = synthetic.Settings(source_tasks=sources, shifts=(1,), people_per_task=people, axes=2)
    return synthetic.assemble(settings, z, x, rng.random(len(x)) < risk, risk)


WORLD = planted()
Z = WORLD.embeddings
PEOPLE = np.flatnonzero(~np.isnan(WORLD.cohort.labels_of(TARGET)))


def linear(cohort, z, learner="causal_laplace"):
    return fit_model(cohort, z, learner, {"learned_features": 0}, seed=0)


@pytest.fixture(scope="module")
def model():
    return linear(WORLD.cohort, Z)


def adapted(model, labels, placement):
    return adapt_cohort(model, only_labelled(WORLD.cohort, TARGET, PEOPLE[:labels]), TARGET, placement, seed=0)


def excess_loss(predictor, world=WORLD, people=PEOPLE):
    risk, true = risk_columns(predictor, world.cohort.take(people))["risk"], world.true_risk[people]
    return np.mean(true * np.log(true / risk) + (1 - true) * np.log((1 - true) / (1 - risk)))


def test_a_planted_w_is_recovered(model):
    slopes = model.state.embedding.solved.slopes / Scale.of(model.sources).spread
    np.testing.assert_allclose(slopes, W, atol=0.08)


def test_doubling_z_moves_the_prior_along_w_and_widens_it(model):
    prior = model.state.embedding.solved
    near, far = (prior.effects(Gaussian(np.full(2, size), np.zeros((2, 2))))[0] for size in (2.0, 4.0))
    np.testing.assert_allclose(far.mean - near.mean, prior.slopes @ [2, 2], atol=1e-8)
    assert (np.diag(far.covariance) > np.diag(near.covariance)).all()


def test_the_embedding_replaces_most_of_the_labels(model):
    without = excess_loss(adapted(linear(WORLD.cohort, None, "hierarchical"), 10, None))
    assert excess_loss(adapted(model, 10, Z.placement(TARGET))) < without / 4


def test_the_guard_drops_a_wrong_embedding(model):
    right = Z.placement(TARGET)
    wrong = adapted(model, 60, replace(right, mean=-right.mean))
    assert explain(adapted(model, 60, right))["prior_weights"]["embedding"] > 0.95
    assert explain(wrong)["prior_weights"]["embedding"] < 0.01
    assert excess_loss(wrong) < excess_loss(adapted(linear(WORLD.cohort, None, "hierarchical"), 60, None)) + 0.01


def test_an_embedding_made_from_the_same_labels_is_not_counted_again(model):
    own = replace(Z.placement(TARGET), labels_used=30)
    hierarchical = adapted(linear(WORLD.cohort, None, "hierarchical"), 30, None)
    np.testing.assert_array_equal(adapted(model, 30, own).posterior.draws, hierarchical.posterior.draws)
    assert explain(adapted(model, 3, own))["embedding_counted"] == pytest.approx(0.9)


def test_an_unsure_placement_widens_the_intervals_and_labels_refine_it(model):
    unsure = Placement(np.zeros(2), 4 * np.eye(2))
    widths = []
    for placement in (unsure, Placement(np.zeros(2), np.zeros((2, 2)))):
        risks = risk_columns(replace(adapted(model, 0, placement), level="known"), WORLD.cohort.take(PEOPLE))
        widths.append(np.mean(risks["risk_high"] - risks["risk_low"]))
    assert widths[0] > 1.5 * widths[1]
    refined = explain(adapted(model, 800, unsure))["refined_embedding"]
    np.testing.assert_allclose(list(refined.values()), [2, 2], atol=0.5)


def test_a_wild_estimate_with_a_wide_error_does_no_harm(model):
    wild = Placement(np.array([2.0, -300.0]), np.diag([0.0, 500.0**2]), estimate=True)
    blank = Placement(np.array([2.0, np.nan]), np.zeros((2, 2)), estimate=True)
    assert excess_loss(adapted(model, 0, wild)) == pytest.approx(excess_loss(adapted(model, 0, blank)), abs=0.01)


def test_noisy_and_blank_source_embeddings_are_refined():
    values, se = Z.values.copy(), np.zeros_like(Z.values)
    values[:4] += np.random.default_rng(1).normal(size=(4, 2))
    values[4, 0], se[:4] = np.nan, 1.0
    explanation = explain(adapted(linear(WORLD.cohort, replace(Z, values=values, se=se)), 0, Z.placement(TARGET)))
    refined = np.array([list(row.values()) for row in explanation["refined_sources"].values()])
    assert np.abs(refined - Z.values[:20])[:5].mean() < np.nanmean(np.abs(values - Z.values)[:4]) / 3


def test_the_explanation_names_the_near_sources_the_drivers_and_the_shift(model):
    explanation = explain(adapted(model, 0, Z.placement(TARGET)))
    assert explanation["sources"][0]["source"] in np.take(Z.tasks, np.argsort(-Z.values[:20].sum(axis=1))[:2])
    assert sum(source["weight"] for source in explanation["sources"]) == pytest.approx(1, abs=0.1)
    assert [driver["feature"] for driver in explanation["drivers"][:2]] == ["X1", "X3"]
    assert explanation["out_of_distribution"]["beyond_share_of_sources"] >= 0.95


def test_five_sources_and_300_mostly_useless_axes_cost_little():
    world, rng = planted(sources=5), np.random.default_rng(3)
    values = np.c_[world.embeddings.values, rng.normal(size=(6, 298))]
    values[rng.random(values.shape) < 0.2] = np.nan
    z = Embeddings.of(world.embeddings.tasks, list(map(str, range(300))), values)
    people = np.flatnonzero(~np.isnan(world.cohort.labels_of("task_5")))
    cohort = only_labelled(world.cohort, "task_5", people[:50])
    ours, theirs = (
        excess_loss(adapt_cohort(linear(cohort, z, learner), cohort, "task_5", z.placement("task_5"), 0), world, people)
        for learner in ("causal_laplace", "hierarchical")
    )
    assert ours < theirs + 0.02


def test_a_disease_far_rarer_than_the_sources_keeps_their_effects_and_gets_its_own_rate(model):
    logits = np.log(WORLD.true_risk / (1 - WORLD.true_risk))[PEOPLE] - 5
    labels = np.full(len(WORLD.cohort), np.nan)
    labels[PEOPLE] = np.random.default_rng(4).random(len(PEOPLE)) < expit(logits)
    predictor = adapt_cohort(model, WORLD.cohort.with_labels(TARGET, labels), TARGET, Z.placement(TARGET), seed=0)
    assert risk_columns(predictor, WORLD.cohort.take(PEOPLE))["risk"].mean() == pytest.approx(
        np.nanmean(labels), rel=0.15
    )
    assert explain(predictor)["prior_weights"]["embedding"] > 0.9
    agreeing = Likeness(np.zeros(20), trust=0.7)
    advised = adapt_cohort(model, WORLD.cohort.with_labels(TARGET, labels), TARGET, Z.placement(TARGET), 0, agreeing)
    assert explain(advised)["prior_weights"]["expert"] == pytest.approx(0.7, abs=0.05)


def test_codes_that_go_with_a_names_neighbours_are_found_without_the_diseases_own_code():
    # Code 0 is the disease's own and goes with 3; code 1 is named like it and goes with 2.
    had = np.repeat([[1, 0, 0, 1], [0, 1, 1, 0]], 50, axis=0).astype(np.float32)
    neighbourhood = Neighbourhood.of(np.array([[0.0] * 4, [1.0] * 4]), Inputs(had[:, :0], sparse.csr_array(had), 1))
    around = neighbourhood.around(np.array([[1.0, 0.6, 0.0, -0.1]]), np.eye(4))[:, 0]
    np.testing.assert_allclose(around[2:], np.log([51 / 13.5, 1 / 13.5]), rtol=1e-6)


def test_non_linear_terms_are_kept_only_where_they_help():
    assert not fit_model(WORLD.cohort, Z, "causal_laplace", {}, seed=0).state.learned.any()
    world = nonlinear.draw_world(nonlinear.Settings(source_tasks=10, shifts=(1,)), seed=0)
    people = np.flatnonzero(~np.isnan(world.cohort.labels_of("task_10")))
    cohort = only_labelled(world.cohort, "task_10", people[:100])
    with_terms, without = (
        excess_loss(
            adapt_cohort(fit_model(cohort, world.embeddings, "causal_laplace", s, 0), cohort, "task_10", None, 0),
            world,
            people,
        )
        for s in ({}, {"learned_features": 0})
    )
    assert with_terms < 0.7 * without
