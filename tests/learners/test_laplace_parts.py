"""The Laplace machinery against closed forms and independent implementations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.integrate import quad
from scipy.linalg import block_diag
from scipy.optimize import approx_fprime
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal, norm
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from causalmeta.core.errors import DivergedError
from causalmeta.core.outcomes import Outcomes
from causalmeta.learners.base import Inputs, Labelled
from causalmeta.learners.laplace import design as designs
from causalmeta.learners.laplace.design import Design
from causalmeta.learners.laplace.head import Gaussian, Prior, coefficients_of, intercept_for, laplace
from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.meta_training import exchanged
from causalmeta.learners.laplace.newton import maximise
from causalmeta.learners.laplace.positions import Positions
from causalmeta.learners.laplace.regression import Measurements, Regression
from causalmeta.learners.laplace.sites import Sites

RISK = {False: expit, True: lambda log_hazard: -np.expm1(-np.exp(log_hazard))}


def logistic_data(people, effects, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(people, len(effects)))
    y = (rng.random(people) < expit(x @ effects - 1)).astype(float)
    return x, y, Likelihood.of_labels(Design(Inputs.of(x)), y[:, None], np.ones((people, 1)))


def standard(features):
    return Gaussian(np.zeros(features), np.eye(features))


def regression(tasks=6, effects=3, axes=2, z_variance=0.1):
    rng = np.random.default_rng(0)
    z, error = rng.normal(size=(tasks, axes)), z_variance * rng.random((tasks, axes))
    measured = Measurements(rng.normal(size=(effects, tasks)), 0.1 + rng.random((effects, tasks)))
    positions = Positions.of(z, error, np.eye(axes, effects), np.zeros(axes, int))
    variances = (0.1 + rng.random((5, effects))) * [[1], [1], [1], [1], [1e-9]]
    return Regression(variances, 0.4 * np.eye(6)[0], positions, measured)


def design(fit, z, j):
    """Effect j as an explicit linear model: its design rows at z, and the prior variances of its weights."""
    mean, _, slope, named, _ = fit.variances[:, j]
    rows = np.c_[np.ones(len(z)), z, z @ fit.positions.named[:, j]]
    return rows, np.r_[mean, np.full(z.shape[1], slope / z.shape[1]), named]


@given(st.integers(0, 30), st.integers(0, 3), st.integers(0, 6), st.integers(1, 5))
def test_sparse_products_are_the_dense_ones(people, dense, codes, tasks):
    rng = np.random.default_rng([people, dense, codes])
    x, events = rng.normal(size=(people, dense)), rng.poisson(0.6, (people, codes)).astype(float)
    weights, whole = rng.random((people, tasks)), np.c_[np.ones(people), x, events]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(designs, "PAIRS_AT_ONCE", 7)
        # A product's columns come unsorted, as those of a history's summaries do.
        design = Design(
            Inputs(
                x,
                sparse.csr_array(events, dtype=np.float32) @ sparse.eye_array(codes, dtype=np.float32, format="csr"),
                1,
            )
        )
        grams = design.grams(weights)
    covariance = np.cov(rng.normal(size=(whole.shape[1], 20))).reshape(whole.shape[1], -1)
    np.testing.assert_allclose(design.variances(covariance), np.vecdot(whole @ covariance, whole), atol=1e-4)
    np.testing.assert_array_equal(design.encoded.history.toarray(), events)
    np.testing.assert_allclose(grams, np.einsum("it,ij,ik->tjk", weights, whole, whole), atol=1e-9)


@given(st.floats(-8, 8), st.floats(0, 4), st.booleans())
def test_the_intercept_gives_the_population_its_base_rate(base, spread, hazards):
    intercept = intercept_for(np.array(base), np.array(spread), hazards)[0]
    rate = quad(lambda e: RISK[hazards](intercept + spread * e) * norm.pdf(e), -10, 10, limit=200, epsabs=0)[0]
    assert rate == pytest.approx(expit(base), rel=1e-3)


@pytest.mark.parametrize("hazards", [False, True])
def test_the_intercepts_gradient_matches_finite_differences(hazards):
    population, point = Gaussian(np.array([0.2, 1.0]), np.array([[1.0, 0.3], [0.3, 2.0]])), np.array([-2.0, 0.7, -1.1])
    numeric = approx_fprime(point, lambda u: coefficients_of(u[None], population, hazards)[0][0, 0], 1e-5)
    np.testing.assert_allclose(coefficients_of(point[None], population, hazards)[1][0], numeric, atol=1e-3)


def test_the_modes_are_ridge_logistic_and_poisson_regression():
    x, y, labels = logistic_data(300, np.array([1.0, -0.5, 0.0]))
    exposure = np.random.default_rng(1).uniform(0.1, 1, 300)
    times = Likelihood.of_times(labels.design, y[:, None], exposure[:, None])
    logistic = LogisticRegression(C=0.3, tol=1e-10).fit(x, y)
    poisson = PoissonRegressor(alpha=1 / 0.3 / exposure.sum(), tol=1e-10).fit(x, y / exposure, exposure)
    for likelihood, theirs in ((labels, logistic), (times, poisson)):
        modes = laplace(likelihood, [Prior(np.zeros(4), np.diag([1e8, 0.3, 0.3, 0.3]), 1)], standard(3)).modes
        ours = coefficients_of(modes, standard(3), likelihood.hazards)[0][0]
        np.testing.assert_allclose(ours, np.r_[theirs.intercept_, theirs.coef_.ravel()], atol=3e-3)


def test_the_evidence_matches_integration_on_a_grid():
    x, y, likelihood = logistic_data(80, np.array([1.0]))
    prior = Prior(np.array([-0.5, 0.5]), np.array([[1.0, 0.1], [0.1, 0.5]]), 1)
    axis = np.linspace(-4, 4, 81)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    logits = coefficients_of(grid, standard(1), False)[0] @ np.c_[np.ones(80), x].T
    log_prior = multivariate_normal(prior.mean, prior.covariance).logpdf(grid)
    exact = logsumexp((y * logits - np.logaddexp(0, logits)).sum(axis=1) + log_prior) + 2 * np.log(axis[1] - axis[0])
    assert laplace(likelihood, [prior], standard(1)).log_evidence[0] == pytest.approx(exact, abs=0.05)


@pytest.mark.parametrize(
    ("rise", "curvature"), [(1, 1), (1, -1), (np.nan, 1), (-1, 1e-3)], ids=["endless", "no top", "NaN", "stalled"]
)
def test_the_solver_says_when_it_has_not_converged(rise, curvature):
    with pytest.raises(DivergedError, match="not converged"):
        maximise(
            lambda x, _: rise * x[:, 0],
            lambda x, _: (np.ones((1, 1)), np.full((1, 1, 1), float(curvature))),
            np.zeros((1, 1)),
            0.01,
        )


def test_the_evidence_gradient_is_that_of_the_gaussian_process():
    fit = regression()

    def evidence(log_variances):
        trial, total = replace(fit, variances=np.exp(log_variances.reshape(5, -1))), 0
        for j in range(3):
            rows, variances = design(trial, fit.positions.mean, j)
            covariance = rows * variances @ rows.T + np.diag(trial.noise[j])
            total += multivariate_normal(0.4 * rows[:, -1], covariance).logpdf(fit.measured.value[j])
        return total

    numeric = approx_fprime(np.log(fit.variances).ravel(), evidence, 1e-6)
    np.testing.assert_allclose(fit.evidence_derivatives()[0].ravel(), numeric, atol=1e-4)


def test_empirical_bayes_recovers_planted_variances_and_a_shared_slope():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(200, 40))
    effects = rng.normal(0, 0.5, (40, 1)) + 0.3 * z.T + rng.normal(0, 0.2, (40, 200))
    measured = Measurements(effects + rng.normal(0, 0.1, effects.shape), np.full(effects.shape, 0.01))
    fit = Regression.start(Positions.of(z, 0 * z, np.eye(40), np.zeros(40, int)), measured)
    for _ in range(20):
        fit = fit.improved(np.zeros(40), 0.5)
    np.testing.assert_allclose(
        np.sqrt(np.median(fit.variances[:2], axis=1)), [effects.mean(axis=1).std(), 0.2], rtol=0.15
    )
    np.testing.assert_allclose(fit.shared_slopes[:3], [0.3, 0, 0], atol=0.03)


def test_a_new_tasks_prior_is_bayesian_linear_regression_averaged_over_its_embedding():
    fit, z, z_covariance = regression(z_variance=0), np.array([1.5, -2.0]), np.array([[0.5, 0.2], [0.2, 0.3]])
    ours, slopes = fit.at(z, z_covariance), fit.slopes(fit.weights)
    draws = np.random.default_rng(1).multivariate_normal(z, z_covariance, 200_000)
    for j in range(3):
        (rows, variances), new = design(fit, fit.positions.mean, j), design(fit, draws, j)[0]
        noise = fit.variances[1, j] + fit.measured.variance[j]
        covariance = np.linalg.inv(np.diag(1 / variances) + rows.T / noise @ rows)
        weights = covariance @ rows.T @ ((fit.measured.value[j] - 0.4 * rows[:, -1]) / noise)
        means = new @ weights + 0.4 * new[:, -1]
        variance = means.var() + ((new @ covariance) * new).sum(axis=1).mean() + fit.variances[1, j]
        assert ours.value[j] == pytest.approx(means.mean(), abs=0.01)
        assert ours.variance[j] + slopes[j] @ z_covariance @ slopes[j] == pytest.approx(variance, rel=0.01)


def test_exchanging_messages_reaches_the_joint_posterior_mean():
    fit, rng = replace(regression(z_variance=0), shared_slopes=np.zeros(6)), np.random.default_rng(2)
    inputs, roots = Inputs.of(np.zeros((2, 3))), rng.normal(size=(6, 3, 8))
    sites = Sites(Labelled(inputs, Outcomes(np.eye(2, 6))), inputs)
    sites.precision, sites.shift = roots @ roots.mT, rng.normal(size=(6, 3)) * 5
    for _ in range(20):
        fit = exchanged(fit, sites)
    prior = np.zeros((6, 3, 6, 3))
    for j in range(3):
        rows, variances = design(fit, fit.positions.mean, j)
        prior[:, j, :, j] = rows * variances @ rows.T + fit.variances[1, j] * np.eye(6)
    precision = np.linalg.inv(prior.reshape(18, 18)) + block_diag(*sites.precision)
    np.testing.assert_allclose(fit.effects.T.ravel(), np.linalg.solve(precision, sites.shift.ravel()), atol=1e-5)
