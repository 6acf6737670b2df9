import numpy as np
import pytest
import torch
from scipy import sparse

from causalmeta.learners.base import Inputs
from causalmeta.learners.episodes import Sample
from causalmeta.learners.paper import maml
from causalmeta.learners.paper.batches import Data
from causalmeta.learners.paper.flat_network import FlatNetwork
from causalmeta.learners.paper.maml_training import meta_loss


def test_the_meta_gradient_matches_finite_differences_and_the_first_order_one_does_not():
    rng = np.random.default_rng(0)
    settings = maml.Settings(hidden=3, inner_steps=3, inner_learning_rate=1.0, samples_per_task=12)
    inputs = Inputs(rng.normal(size=(24, 2)), sparse.csr_array(rng.poisson(0.5, (24, 6)), dtype=float), years=3)
    network = FlatNetwork(inputs, settings, rng)
    support, query = (
        Data.of(network.on(inputs, rows), Sample(rows, rng.integers(2, size=(2, 6)).astype(float), np.ones((2, 6))))
        for rows in np.arange(24).reshape(2, 2, 6)
    )
    theta = network.initial.double().requires_grad_()

    def loss(at, second_order=True):
        return meta_loss(at, support, query, 0.5, settings, second_order)

    (gradient,) = torch.autograd.grad(loss(theta), theta)
    directions = torch.tensor(rng.normal(size=(8, len(theta))))
    differences = [(loss(theta + 1e-6 * way, False) - loss(theta - 1e-6 * way, False)) / 2e-6 for way in directions]
    np.testing.assert_allclose(directions @ gradient, differences, rtol=1e-5, atol=1e-7)

    with pytest.MonkeyPatch.context() as patch:
        grad = torch.autograd.grad
        patch.setattr(torch.autograd, "grad", lambda *given, **_: grad(*given))
        (first_order,) = grad(loss(theta), theta)
    assert (first_order - gradient).norm() > 0.1 * gradient.norm()
