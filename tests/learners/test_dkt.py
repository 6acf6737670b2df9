"""The weight-space posterior against gpytorch's exact GP, on fixed features."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from causalmeta.learners.paper.dkt_training import DeepKernelGP
from causalmeta.learners.paper.gaussian_logits import design_of
from causalmeta.learners.paper.gp_posterior import Regression, adapt, balanced_regression

RNG = np.random.default_rng(0)
KNOWN, ASKED = RNG.normal(size=(20, 4)), RNG.normal(size=(7, 4))
LABELS = (KNOWN[:, 0] > np.median(KNOWN[:, 0])).astype(float)


@pytest.fixture
def gp():
    gp = DeepKernelGP(4).double()
    gp.initialize(mean_weights=torch.tensor([0.3, -0.2, 0.0, 0.1, 0.05]).double())
    return gp


def stored(gp):
    return replace(gp.state(np.array([0.0, 1.0])), calibration=np.array([2.0, 0.0]))


def test_the_posterior_is_the_exact_gps(gp):
    mean, covariance = balanced_regression(stored(gp), KNOWN, LABELS)[0].posterior()
    gp.set_train_data(torch.tensor(KNOWN), torch.tensor(2 * LABELS - 1), strict=False)
    with torch.no_grad():
        exact = gp.eval()(torch.tensor(ASKED))
    design = design_of(ASKED)
    np.testing.assert_allclose(design @ mean, exact.mean, atol=1e-6)
    np.testing.assert_allclose(design @ covariance @ design.T, exact.covariance_matrix, atol=1e-6)


def test_left_out_scores_equal_refits():
    importance = np.linspace(0.1, 1, 20)
    regression = Regression(design_of(KNOWN), 2 * LABELS - 1, importance, np.full(5, 0.1), 0.3, 0.5)
    refits = [regression._replace(importance=importance * (np.arange(20) != row)).posterior()[0] for row in range(20)]
    np.testing.assert_allclose(regression.left_out(), (regression.design * refits).sum(axis=1))


def test_gp_steps_raise_the_marginal_likelihood(gp):
    start = balanced_regression(stored(gp), KNOWN, LABELS)[0]

    def evidence(r):
        covariance = r.scale * r.design @ r.design.T + r.noise * np.eye(20)
        return multivariate_normal(r.design @ r.mean, covariance).logpdf(r.signs)

    assert (np.diff([evidence(start.refined(steps)) for steps in (0, 25, 50, 200)]) > 0).all()


def test_a_predictor_holds_no_rows(gp):
    posterior = adapt(stored(gp), KNOWN, LABELS, 25)
    assert {name: values.shape for name, values in vars(posterior).items()} == {"mean": (5,), "root": (5, 5)}
