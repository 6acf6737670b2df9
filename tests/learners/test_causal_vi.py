from dataclasses import replace

import numpy as np
import pytest
from learners.planted import THETA, W, planted, risks

from causalmeta.core.embeddings import Embeddings, Scale
from causalmeta.core.errors import DivergedError, InputError
from causalmeta.learners.adapting import adapt_cohort
from causalmeta.learners.fitting import fit_model
from causalmeta.learners.paper import causal_vi
from causalmeta.learners.paper.gaussian_logits import design_of

QUICK = {"outer_steps": 20}
TIGHT = {"prior_sd": 0.05, "inner_temperature": 1.0}
"""The planted tasks lie exactly on θ + Wz, so the true σ is zero."""


@pytest.fixture(scope="module")
def world():
    return planted()


@pytest.fixture(scope="module")
def model(world):
    return fit_model(world.cohort, world.z, "causal_vi", TIGHT, 0)


def prior_mean(model, world, mean):
    """With no labels the posterior is the prior."""
    placement = replace(world.z.placement("target"), mean=np.array(mean, float))
    return adapt_cohort(model, world.cohort.take(np.arange(0)), "target", placement, 0).posterior.mean


def test_a_planted_w_is_recovered(world, model):
    """As a mean over seeds, since one fit's largest error ranges from 0.07 to 0.19 by chance."""
    others = [fit_model(world.cohort, world.z, "causal_vi", TIGHT, seed) for seed in (1, 2)]
    effects = np.mean([effects_of(each, world) for each in (model, *others)], axis=0)
    np.testing.assert_allclose(effects, np.c_[THETA, W], atol=0.12)


def effects_of(model, world):
    """The encoder's basis is arbitrary, so the head's weights are compared as effects of the predictors."""
    design = design_of(model.encode(world.cohort).tabular)
    at_origin, *at_axes = (design @ prior_mean(model, world, z) for z in ([0, 0], [1, 0], [0, 1]))
    return np.linalg.lstsq(design_of(world.x), np.stack([at_origin, *(at_axes - at_origin)], axis=1))[0][:-1]


def test_doubling_the_targets_embedding_moves_its_prior_as_equation_7_says(world, model):
    zero, once, twice = (prior_mean(model, world, [-times, times]) for times in (0, 1, 2))
    assert np.linalg.norm(twice - once) > 0.1 * np.linalg.norm(once)
    np.testing.assert_allclose(twice - once, once - zero, atol=1e-5)


def test_rescaling_all_embeddings_changes_nothing(world):
    rescaled = world._replace(z=replace(world.z, values=30_000 * world.z.values + 5))
    first, second = (risks(fit_model(w.cohort, w.z, "causal_vi", QUICK, 0), w, 20) for w in (world, rescaled))
    np.testing.assert_allclose(first, second, atol=1e-4)


def test_a_blank_entry_counts_as_the_sources_mean(world, model):
    centre = Scale.of(model.sources).centre
    np.testing.assert_allclose(prior_mean(model, world, [np.nan, 1]), prior_mean(model, world, [centre[0], 1]))


def test_the_caps_only_shorten(world):
    model = fit_model(world.cohort, world.z, "causal_vi", QUICK | {"max_w_norm": 0.05, "adaptation_scale": 0.12}, 0)
    prior = causal_vi.prior_map(model.state, model.settings)
    assert np.linalg.norm(prior.w, 2) == pytest.approx(0.05, rel=1e-3)
    near, far = np.array([0.01, 0.0]), np.array([100.0, 0.0])
    np.testing.assert_allclose(prior.mean(near), prior.theta + prior.w @ near)
    assert np.linalg.norm(prior.mean(far) - prior.theta) == pytest.approx(0.12 * np.linalg.norm(prior.theta))


def test_sensitivity_is_the_mean_squared_change_in_logit(world, model):
    move, prior = np.array([0.3, -0.2]), causal_vi.prior_map(model.state, model.settings)
    change = design_of(model.encode(world.cohort).tabular) @ (prior.mean(move) - prior.theta)
    assert move @ causal_vi.sensitivity(model.state, model.settings) @ move == pytest.approx(np.mean(change**2))


def test_w_ignores_directions_in_which_the_sources_do_not_vary(world):
    wide = np.random.default_rng(0).normal(size=(2, 300))
    z = Embeddings.of(world.z.tasks, [f"axis{number}" for number in range(300)], world.z.values @ wide)
    model = fit_model(world.cohort, z, "causal_vi", TIGHT | {"outer_steps": 100}, 0)
    assert np.linalg.matrix_rank(model.state.w, tol=1e-6) == 2
    assert np.abs(risks(model, world._replace(z=z), 0) - world.risk).mean() < 0.05


def test_the_whole_network_can_be_the_task_parameters(world):
    model = fit_model(world.cohort, world.z, "causal_vi", TIGHT | {"task_parameters": "network"}, 0)
    assert len(model.state.w) == (3 + 1) * 32 + (32 + 1) * 32 + 32 + 1
    assert np.abs(risks(model, world, 30) - world.risk).mean() < 0.08
    with pytest.raises(InputError, match="task_parameters"):
        causal_vi.prior_map(model.state, model.settings)


def test_the_preset_gives_table_2_unless_a_setting_is_stated():
    settings = causal_vi.Settings(preset="table2", inner_steps=6)
    assert (settings.inner_learning_rate, settings.adaptation_scale, settings.inner_steps) == (1e-4, 0.12, 6)
    assert causal_vi.Settings(**settings.model_dump()) == settings


def test_newton_steps_over_the_whole_network_are_refused(world):
    with pytest.raises(InputError, match="must be sgd"):
        fit_model(world.cohort, world.z, "causal_vi", {"task_parameters": "network", "inner_optimizer": "newton"}, 0)


@pytest.mark.filterwarnings("ignore:A not p.d.")
@pytest.mark.parametrize("learner", ["causal_vi", "hbm", "maml", "dkt"])
def test_a_diverging_fit_is_an_error(world, learner):
    with pytest.raises(DivergedError, match="diverged"):
        fit_model(world.cohort, world.z, learner, {"outer_learning_rate": 1e12}, 0)
