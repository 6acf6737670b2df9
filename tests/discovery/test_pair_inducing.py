"""The authors' estimator, against its definition by quadrature."""

import numpy as np
import polars as pl
import pytest
import torch

import causalmeta as cm
from causalmeta.discovery.pair import inducing


def test_closed_form_bound_equals_quadrature():
    rng = np.random.default_rng(0)
    (x, y, m), s = rng.normal(size=(3, 25)), rng.uniform(0.05, 0.8, 25)
    u, v, (a, h, scale, b, noise) = np.array([-1, 0.2, 1.5]), np.array([-1.2, 0.7]), (1.3, 0.8, 1.7, 0.4, 0.3)
    z = np.array([(i, j) for i in u for j in v])
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    points = np.stack(np.broadcast_arrays(x[:, None], m[:, None] + s[:, None] ** 0.5 * nodes), axis=-1)

    def kernel(left):
        return a * np.exp(-((left[..., None, :] - z) ** 2 / [2 * h, 2 * scale]).sum(axis=-1))

    curved, weights = kernel(points) @ np.linalg.inv(np.linalg.cholesky(kernel(z))).T, weights / weights.sum()
    phi = np.concatenate([curved, b**0.5 * points], axis=-1)
    precision = np.eye(8) + np.einsum("q,nqi,nqj->ij", weights, phi, phi) / noise
    g = np.einsum("q,nqi,n->i", weights, phi, y) / noise
    left = y @ y + 25 * a - np.einsum("q,nqi->", weights, curved**2)
    misfit = 25 * np.log(2 * np.pi * noise) + np.linalg.slogdet(precision)[1] + left / noise
    expected = -0.5 * (misfit - g @ np.linalg.solve(precision, g) + np.sum(m**2 + s - np.log(s) - 1))

    given = [torch.tensor(part)[None] for part in (x, y, m, np.log(s), u, v, np.log([a, h, scale, b, noise]))]
    assert inducing.bound(*given[:2], inducing.Parameters(*given[2:])).item() == pytest.approx(expected, abs=1e-3)


def test_it_orients_a_parabola(monkeypatch):
    monkeypatch.setattr(inducing, "STEPS", (20, 60))
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 80)
    found = cm.discover_pair(pl.DataFrame({"y": x**2 + rng.normal(0, 0.05, 80), "x": x}), method="inducing")
    assert found["log_bayes_factor"][0] < -5
    assert found["p_forward"][0] < 0.5
