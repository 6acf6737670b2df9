"""Variational inference against linear regression with unit noise, whose posterior is known."""

import numpy as np
import pytest
import torch
import torchopt
from torch.distributions import Normal, kl_divergence

from causalmeta.learners.episodes import Sample
from causalmeta.learners.paper.batches import Data, Likelihood
from causalmeta.learners.paper.outer_loop import decaying
from causalmeta.learners.paper.variational import Gaussian, infer, newton, per_label, unroll

GAUSSIAN = Likelihood(lambda fitted, y: (fitted - y) ** 2 / 2, lambda mean, _: torch.ones_like(mean))
PRIOR_SD = 0.4
PRIOR = Gaussian(torch.tensor([[0.5, -0.5, 0.2]]), torch.full((1, 3), np.log(PRIOR_SD)))


def regression(correlation, weight=1.0, people=12):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(people, 2))
    x = np.linalg.qr(x - x.mean(axis=0)).Q * np.sqrt(people)
    x[:, 1] += correlation * x[:, 0]
    y = x @ [-1.0, 1.0] + 1 + rng.normal(size=people)
    sample = Sample(np.arange(people)[None], y[None].astype(np.float32), np.full((1, people), weight, np.float32))
    return Data.of_head(torch.tensor(x[None], dtype=torch.float32), sample)._replace(likelihood=GAUSSIAN)


def assert_is_posterior(q, data, times):
    """Each label counts `times` times. The best diagonal q has the exact mean, and the precision's diagonal."""
    design, y = data.design[0].numpy(), data.labels[0].numpy()
    precision = times * design.T @ design + np.eye(3) / PRIOR_SD**2
    mean = np.linalg.solve(precision, times * design.T @ y + PRIOR.mean[0].numpy() / PRIOR_SD**2)
    sd = np.diag(precision) ** -0.5
    assert np.abs(mean - PRIOR.mean[0].numpy()).min() > sd.max(), "the labels should move every weight"
    assert np.abs((q.mean[0].detach().numpy() - mean) / sd).max() < 0.15
    np.testing.assert_allclose(q.log_sd[0].detach().exp(), sd, rtol=0.05)


@pytest.mark.parametrize(("correlation", "temperature", "weight"), [(0, 1, 1), (0.5, 1, 1), (0.5, 0.1, 1), (0, 1, 50)])
@pytest.mark.parametrize("method", ["newton", "adam"])
def test_adaptation_recovers_the_conjugate_posterior(method, correlation, temperature, weight):
    """Adam learns the spread from the objective's own gradient, so it checks the convention as well."""
    data = regression(correlation, weight)
    if method == "newton":
        steps, optimizer = 12, torchopt.chain(newton(data, PRIOR, temperature), torchopt.sgd(decaying(1.0, 12)))
    else:
        steps, optimizer = 150, torchopt.adam(decaying(0.2, 150), betas=(0.8, 0.9))
    q = infer(PRIOR, PRIOR, [data] * steps, temperature, optimizer, 256, np.random.default_rng(0))
    assert_is_posterior(q, data, weight / temperature)


@pytest.mark.parametrize(("scaling", "rate", "steps"), [(newton, 1.0, 2), (per_label, 0.8, 300)])
@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_the_inner_loop_of_meta_training_has_the_same_answer(scaling, rate, steps, temperature):
    data, rng = regression(0.5), np.random.default_rng(0)
    optimizer = torchopt.chain(scaling(data, PRIOR, temperature), torchopt.sgd(rate))
    q = unroll(PRIOR, data, temperature, optimizer, steps, lambda q: q.draw(256, rng), differentiable=False)
    assert_is_posterior(q, data, 1 / temperature)


def test_kl_matches_torch():
    q = Gaussian(torch.tensor([[0.1, 2.0, -1.0]]), torch.tensor([[-2.0, 0.3, 0.0]]))
    expected = kl_divergence(Normal(q.mean, q.log_sd.exp()), Normal(PRIOR.mean, PRIOR_SD)).sum()
    torch.testing.assert_close(q.kl(PRIOR), expected)


def test_newton_steps_settle_from_a_base_rate_that_is_far_too_low():
    labels = (np.arange(1_000) < 300).astype(np.float32)[None]
    data = Data.of_head(torch.zeros(1, 1_000, 1), Sample(np.arange(1_000)[None], labels, np.ones_like(labels)))
    prior = Gaussian(torch.tensor([[0.0, -7.0]]), torch.ones(1, 2))
    optimizer = torchopt.chain(newton(data, prior, 1.0), torchopt.sgd(decaying(1.0, 12)))
    q = infer(prior, prior, [data] * 12, 1.0, optimizer, 32, np.random.default_rng(0))
    assert float(q.mean[0, 1].sigmoid()) == pytest.approx(0.3, abs=0.01)
