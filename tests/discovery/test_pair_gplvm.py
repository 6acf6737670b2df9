"""The evidence bound against dense Gaussian-process algebra."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RBF

from causalmeta.discovery.pair.basis import LATENT, LOG_PRIOR, cosines, make_basis
from causalmeta.discovery.pair.evidence import evidence_bounds, log_bayes_factor
from causalmeta.discovery.pair.gplvm import Fits, Start, improve, update_function, update_latents
from causalmeta.discovery.pair.sample import prepare

BASIS = make_basis(conditional=True)
KERNEL = np.log([1.3, 0.9, 2.0, 0.4])
NOISE = 0.3


def features(x, kernel):
    """(rows, nodes, terms), whose inner products are the prior covariance of f."""
    log_variances, _ = BASIS.log_variances(kernel[None], np.array([[np.ptp(x), np.ptp(LATENT)]]))
    i, j = BASIS.orders
    waves = cosines(x, BASIS.x_orders)[i].T[:, None, :] * BASIS.latent[:, j]
    return np.concatenate([waves, waves @ BASIS.lines], axis=2) * np.exp(log_variances[0] / 2)


def fit_at(x, y, kernel, doubt=1.0, padding=0):
    fits = Fits.begin([Start(x, y, y, doubt, NOISE)], BASIS, len(x) + padding)
    fits.kernel[0] = kernel
    return fits


def test_basis_gives_the_rbf_and_linear_kernels_away_from_the_edges():
    x, middle, nodes = np.linspace(-3, 3, 25), slice(9, 16), slice(26, 38, 2)
    kernel = np.log([1.3, 1.2, 1.6, 0.4])
    phi = features(x, kernel)[middle, nodes].reshape(-1, len(BASIS.lines) + 2)
    points = np.array(list(product(x[middle], LATENT[nodes])))
    curved = RBF(1.2)(points[:, :1]) * RBF(1.6)(points[:, 1:])
    # The variance is set at the edges, where mirroring raises it, so only the shape is compared.
    approximate = phi @ phi.T - 0.4 * points @ points.T
    assert approximate / approximate.diagonal().mean() == pytest.approx(curved, abs=0.04)


def test_kernel_derivatives_match_finite_differences():
    spans = np.array([[5.0, 7.0]])
    values, derivatives = BASIS.log_variances(KERNEL[None], spans)
    moved = [BASIS.log_variances((KERNEL + 1e-6 * axis)[None], spans)[0] for axis in np.eye(4)]
    assert np.stack([(after - values) / 1e-6 for after in moved], axis=2) == pytest.approx(derivatives, abs=1e-4)


def test_bound_equals_the_dense_formula():
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    fits = fit_at(x, y, KERNEL, doubt=0.4, padding=7)
    weights = update_function(fits, BASIS)
    first, kernel, noise = fits.best[0], fits.kernel[0].copy(), fits.noise[0]
    update_latents(fits, BASIS, weights)
    fits.best[:] = -np.inf
    update_function(fits, BASIS)

    def dense(log_q, kernel, noise):
        log_q, phi = log_q - logsumexp(log_q, axis=1, keepdims=True), features(x, kernel)
        q = np.exp(log_q)
        b = np.eye(phi.shape[2]) + np.tensordot(q[:, :, None] * phi, phi, ((0, 1), (0, 1))) / noise
        g = np.einsum("n,ng,ngt->t", y, q, phi) / noise
        fit = -0.5 * (30 * np.log(2 * np.pi * noise) + np.linalg.slogdet(b)[1] + y @ y / noise)
        return fit + 0.5 * g @ np.linalg.solve(b, g) - np.sum(q * (log_q - LOG_PRIOR)), b, g

    expected, b, g = dense(-0.5 * (LATENT - np.sqrt(0.6) * y[:, None]) ** 2 / 0.4, KERNEL, NOISE)
    assert first == pytest.approx(expected)
    phi = features(x, KERNEL)
    squared_error = (y[:, None] - phi @ np.linalg.solve(b, g)) ** 2 + np.vecdot(phi @ np.linalg.inv(b), phi)
    assert fits.best[0] == pytest.approx(dense(LOG_PRIOR - squared_error / (2 * noise), kernel, noise)[0])


def test_bound_is_the_exact_evidence_when_f_ignores_w():
    x, y = np.random.default_rng(1).normal(size=(2, 40))
    kernel = np.log([1.3, 0.9, 1e6, 1e-14])
    fits, phi = fit_at(x, y, kernel), features(x, kernel)[:, 0]
    update_function(fits, BASIS)
    assert fits.best[0] == pytest.approx(multivariate_normal(cov=phi @ phi.T + NOISE * np.eye(40)).logpdf(y))


def test_bound_stays_below_the_enumerated_evidence():
    x, y = np.array([-1.0, 1.0]), np.array([0.5, -1.2])
    fits, phi = fit_at(x, y, KERNEL), features(x, KERNEL)
    for _ in range(20):
        weights = update_function(fits, BASIS)
        fits.kernel[0], fits.noise[0] = KERNEL, NOISE
        update_latents(fits, BASIS, weights)
    both = np.array(list(product(*phi)))
    covariance = both @ both.mT + NOISE * np.eye(2)
    densities = -0.5 * (np.linalg.slogdet(2 * np.pi * covariance)[1] + np.linalg.inv(covariance) @ y @ y)
    exact = logsumexp(densities + np.add.outer(LOG_PRIOR, LOG_PRIOR).ravel())
    assert exact - 1.5 < fits.best[0] < exact


def test_fit_recovers_planted_noise():
    rng = np.random.default_rng(2)
    x = rng.uniform(-2, 2, 400)
    fits = fit_at(x, np.sin(2 * x) + rng.normal(0, 0.2, 400), KERNEL)
    improve(fits, BASIS, 40)
    assert np.sqrt(fits.noise[0]) == pytest.approx(0.2, rel=0.1)


def test_marginal_bounds_approach_the_entropies():
    rng = np.random.default_rng(3)
    sample = prepare(np.column_stack([rng.normal(size=600), rng.uniform(size=600)]), 0)
    normal, uniform = -evidence_bounds([sample])[0, :: sample.orientation, 0] / 600
    assert normal == pytest.approx(0.5 * np.log(2 * np.pi * np.e), abs=0.005)
    assert np.log(12**0.5) < uniform < np.log(12**0.5) + 0.08


def test_bayes_factor_is_the_difference_of_totals_unless_neither_beats_independence():
    assert log_bayes_factor(np.array([[-100.0, -50], [-90, -70]])) == 10
    assert log_bayes_factor(np.array([[-100.0, -91], [-90, -108]])) == 0
