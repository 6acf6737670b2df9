"""The Laplace machinery against closed forms and independent implementations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.linalg import block_diag
from scipy.optimize import approx_fprime
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal, norm
from sklearn.linear_model import LogisticRegression

from causalmeta.learners.laplace import likelihood as likelihoods
from causalmeta.learners.laplace.head import Gaussian, blurred, coefficients_of, intercept_for, laplace
from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.meta_training import Site, _exchanged
from causalmeta.learners.laplace.regression import Measurements, Positions, Regression


def logistic_data(people, effects, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(people, len(effects)))
    return x, (rng.random(people) < expit(x @ effects - 1)).astype(float)


def regression(tasks=6, effects=3, axes=2, blur=0.1):
    rng = np.random.default_rng(0)
    positions = Positions(rng.normal(size=(tasks, axes)), blur * rng.random((tasks, axes)), np.eye(axes, effects))
    measured = Measurements(rng.normal(size=(effects, tasks)), 0.1 + rng.random((effects, tasks)))
    return Regression(0.1 + rng.random((4, effects)), 0.4, positions, measured)


def design(fit, z, j):
    """Effect j as an explicit linear model: its design rows at z, and the prior variances of its weights."""
    mean, slope, named, _ = fit.variances[:, j]
    rows = np.c_[np.ones(len(z)), z, z @ fit.positions.named[:, j]]
    return rows, np.r_[mean, np.full(z.shape[1], slope / z.shape[1]), named]


@given(st.floats(-8, 8), st.floats(0, 8))
def test_the_intercept_gives_the_population_its_base_rate(base, spread):
    intercept = intercept_for(np.array(base), np.array(spread))[0]
    rate = quad(lambda e: expit(intercept + spread * e) * norm.pdf(e), -10, 10, limit=200, epsabs=0)[0]
    assert rate == pytest.approx(expit(base), rel=1e-3)


def test_feature_error_widens_draws_and_keeps_their_mean_risk():
    logits = np.repeat([[-6.0], [-1.0], [3.0]], 400, axis=1)
    wider = blurred(logits, 0.8)
    np.testing.assert_allclose(expit(wider).mean(axis=1), expit(logits[:, 0]), rtol=0.01)
    np.testing.assert_allclose(wider.std(axis=1), 0.8, rtol=0.01)


def test_the_intercepts_gradient_matches_finite_differences():
    covariance, point = np.array([[1.0, 0.3], [0.3, 2.0]]), np.array([-2.0, 0.7, -1.1])
    numeric = approx_fprime(point, lambda u: coefficients_of(u, covariance)[0][0], 1e-5)
    np.testing.assert_allclose(coefficients_of(point, covariance)[1], numeric, atol=1e-3)


def test_the_mode_is_ridge_logistic_regression():
    x, y = logistic_data(300, np.array([1.0, -0.5, 0.0]))
    mode = laplace(Likelihood(x, y), Gaussian(np.zeros(4), np.diag([1e8, 0.3, 0.3, 0.3])), np.eye(3)).mode
    theirs = LogisticRegression(C=0.3, tol=1e-10).fit(x, y)
    np.testing.assert_allclose(
        coefficients_of(mode, np.eye(3))[0], np.r_[theirs.intercept_, theirs.coef_[0]], atol=3e-3
    )


def test_the_evidence_matches_integration_on_a_grid():
    x, y = logistic_data(80, np.array([1.0]))
    prior = Gaussian(np.array([-0.5, 0.5]), np.diag([1.0, 0.5]))
    axis = np.linspace(-4, 4, 161)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    logits = coefficients_of(grid, np.eye(1))[0] @ np.c_[np.ones(80), x].T
    joint = (y * logits - np.logaddexp(0, logits)).sum(axis=1) + multivariate_normal(
        prior.mean, prior.covariance
    ).logpdf(grid)
    exact = logsumexp(joint) + 2 * np.log(axis[1] - axis[0])
    assert laplace(Likelihood(x, y), prior, np.eye(1)).log_evidence == pytest.approx(exact, abs=0.05)


def test_a_thinned_curvature_is_close_to_the_full_one(monkeypatch):
    x, y = logistic_data(20_000, np.array([1.0, -0.5]))
    x = np.c_[x, np.arange(len(x)) == 1]
    full = Likelihood(x, y).curvature(x[:, 0] - 1)
    monkeypatch.setattr(likelihoods, "CURVATURE_PEOPLE", 4_000)
    thinned = Likelihood(x, y).curvature(x[:, 0] - 1)
    np.testing.assert_allclose(thinned[:3, :3], full[:3, :3], atol=0.04 * full[0, 0])
    assert thinned[3, 3] == pytest.approx(full[3, 3])


def test_the_evidence_gradient_matches_finite_differences():
    fit = regression()

    def evidence(vector):
        return replace(fit, variances=np.exp(vector[:-1].reshape(4, -1)), shared_slope=vector[-1]).log_evidence()[0]

    _, by_variances, by_shared = fit.log_evidence()
    numeric = approx_fprime(np.r_[np.log(fit.variances).ravel(), fit.shared_slope], evidence, 1e-6)
    np.testing.assert_allclose(np.r_[by_variances.ravel(), by_shared], numeric, atol=1e-4)


def test_a_new_tasks_prior_is_bayesian_linear_regression_averaged_over_its_embedding():
    fit, z, z_covariance = regression(blur=0), np.array([1.5, -2.0]), np.array([[0.5, 0.2], [0.2, 0.3]])
    ours, slopes = fit.at(z, z_covariance), fit.slopes(fit.dual)
    draws = np.random.default_rng(1).multivariate_normal(z, z_covariance, 200_000)
    for j in range(3):
        (rows, variances), new = design(fit, fit.positions.mean, j), design(fit, draws, j)[0]
        noise = fit.variances[3, j] + fit.measured.variance[j]
        covariance = np.linalg.inv(np.diag(1 / variances) + rows.T / noise @ rows)
        weights = covariance @ rows.T @ ((fit.measured.value[j] - fit.shared_slope * rows[:, -1]) / noise)
        means = new @ weights + fit.shared_slope * new[:, -1]
        variance = means.var() + ((new @ covariance) * new).sum(axis=1).mean() + fit.variances[3, j]
        assert ours.value[j] == pytest.approx(means.mean(), abs=0.01)
        assert ours.variance[j] + slopes[j] @ z_covariance @ slopes[j] == pytest.approx(variance, rel=0.01)


def test_exchanging_messages_reaches_the_joint_posterior_mean():
    fit, rng = replace(regression(blur=0), shared_slope=0.0), np.random.default_rng(2)
    roots = rng.normal(size=(6, 3, 8))
    sites = [Site(np.zeros(4), root @ root.T, rng.normal(size=3) * 5) for root in roots]
    for _ in range(20):
        fit = _exchanged(fit, sites)
    priors = fit.left_out()
    ours = [site.posterior(priors.value[:, t], priors.variance[:, t])[0] for t, site in enumerate(sites)]

    prior = np.zeros((6, 3, 6, 3))
    for j in range(3):
        rows, variances = design(fit, fit.positions.mean, j)
        prior[:, j, :, j] = rows * variances @ rows.T + fit.variances[3, j] * np.eye(6)
    precision = np.linalg.inv(prior.reshape(18, 18)) + block_diag(*(site.precision for site in sites))
    np.testing.assert_allclose(np.ravel(ours), np.linalg.solve(precision, np.ravel([s.pull for s in sites])), atol=1e-5)
