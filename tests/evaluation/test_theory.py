import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.special import expit
from scipy.stats import norm

from causalmeta.cohorts import synthetic
from causalmeta.core.embeddings import Embeddings, Placement
from causalmeta.core.errors import InputError
from causalmeta.core.outcomes import Outcomes
from causalmeta.evaluation import theory
from causalmeta.learners.adapting import adapt_encoded
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.paper.prior_map import PriorMap

ROUNDING = 1e-5


@settings(max_examples=300)
@given(
    seed=st.integers(0, 2**32),
    features=st.integers(1, 4),
    axes=st.integers(1, 4),
    people=st.integers(1, 20),
    sigma=st.floats(0.05, 3),
    spread=st.floats(0.001, 2),
    cap=st.sampled_from([0.1, 1, np.inf]),
)
def test_proposition_4_bounds_the_mismatch(seed, features, axes, people, sigma, spread, cap):
    rng = np.random.default_rng(seed)
    prior = PriorMap(rng.normal(size=features + 1), rng.normal(size=(features + 1, axes)), sigma, cap)
    at = theory.Locations(*np.cumsum(rng.normal(0, spread, (3, axes)), axis=0))
    found = theory.diagnose(prior, at, rng.normal(size=(people, features)), rng.integers(2, size=people))
    assert found["mismatch"] <= found["total_variation"] + ROUNDING
    assert found["total_variation"] <= found["bound"] + ROUNDING


def test_a_threshold_classifier_nearly_attains_the_bound():
    """Its risk is the chance that one weight is positive, so only Pinsker's factor of √(2/π) is lost."""
    prior = PriorMap(np.array([-0.2, 0.0]), np.array([[2.0], [0.0]]), sigma=1.0)
    z = np.array([0.2])
    found = theory.diagnose(prior, theory.Locations(z, z, z), np.array([[1e4]]), np.array([0]))
    assert found["bound"] == pytest.approx(0.2)
    assert found["total_variation"] == pytest.approx(norm.cdf(0.2) - norm.cdf(-0.2))
    assert found["mismatch"] == pytest.approx(np.sqrt(2 / np.pi) * found["bound"], abs=0.005)


def test_the_prior_risk_is_that_of_sampled_heads():
    rng = np.random.default_rng(0)
    prior, z = PriorMap(rng.normal(size=4), rng.normal(size=(4, 2)), sigma=0.7), np.array([0.5, -1.0])
    features, labels = rng.normal(size=(30, 3)), rng.integers(2, size=30)
    heads = rng.normal(prior.theta + prior.w @ z, prior.sigma, (100_000, 4))
    sampled = np.mean((expit(heads[:, :-1] @ features.T + heads[:, -1:]) - labels) ** 2)
    assert theory.prior_risk(prior, z, features, labels) == pytest.approx(sampled, abs=0.002)


def test_the_errors_and_theorem_5s_condition_follow_the_proof():
    prior = PriorMap(np.zeros(2), np.diag([3.0, 0.5]), sigma=0.25)
    at = theory.Locations(true=np.array([3.0, 4.0]), discovered=np.array([3.0, 6.0]), used=np.array([2.0, 6.0]))
    found = theory.diagnose(prior, at, np.ones((1, 1)), np.ones(1))
    expected = {"ood_error": 5, "causal_error": 2, "expert_error": 1, "error_ratio": 0.6, "condition_number": 6}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["bound"] == pytest.approx(3 / (2 * 0.25) * 8)


def test_the_geometry_keeps_the_distances_of_a_plane():
    rng = np.random.default_rng(1)
    prior, z = PriorMap(rng.normal(size=6), rng.normal(size=(6, 2)), sigma=1.0), rng.normal(size=(9, 2))
    points = theory.geometry(prior, z)
    assert pdist(np.c_[points["z_1"], points["z_2"]]) == pytest.approx(pdist(z))
    assert pdist(np.c_[points["prior_1"], points["prior_2"]]) == pytest.approx(pdist(prior.mean(z)))


@pytest.fixture(scope="module")
def world():
    return synthetic.draw_world(synthetic.Settings(source_tasks=5, people_per_task=100, shifts=(2.0,)), seed=0)


def test_the_map_in_raw_units_gives_the_prior_that_the_model_adapts_from(world):
    z = Embeddings.of(world.embeddings.tasks, world.embeddings.axes, 1000 * world.embeddings.values + 7)
    model = fit_model(world.cohort, z, "causal_vi", {"outer_steps": 10}, seed=0)
    nobody = model.encode(world.cohort).take(slice(0))
    predictor = adapt_encoded(
        model, nobody, Outcomes(np.zeros(0)), "task_5", Placement(z.values[-1], np.zeros((4, 4))), seed=0
    )
    prior = theory.prior_map_of(model)
    mean = prior.mean(z.values[-1] - z.values[:-1].mean(axis=0))
    assert mean == pytest.approx(predictor.posterior.mean, abs=1e-5)
    assert np.abs(mean - prior.theta).max() > 1e-3


def test_a_learner_without_equation_7_is_refused(world):
    with pytest.raises(InputError, match="Use causal_vi"):
        theory.prior_map_of(fit_model(world.cohort, None, "logistic", {}, seed=0))
