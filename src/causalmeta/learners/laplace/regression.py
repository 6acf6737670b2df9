"""How each effect varies over tasks: β_tj = θ_j + W_j z_t + ε_tj, with θ and W integrated out.

That leaves one Gaussian process over tasks per effect, with covariance

    mean_j + slope_j z_t·z_u / d + named_j q_tj q_uj + residual_j [t = u]

where q_tj is the entry of z_t on the axis named after feature j, if there is one. Such an axis measures that very
effect, so all effects also share one slope γ on it. Arrays have effects first: (effects, tasks, ...).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

MEAN, SLOPE, NAMED, RESIDUAL = range(4)
TYPICAL_VARIANCE = 0.02
TYPICAL_LOG_VARIANCE_SD = 3.0
SHARED_SLOPE_SD = 1.0
SHARED_SLOPE_STEP = 0.03
"""The change in γ that matters about as much as a unit change in a log variance, for the optimiser."""
MIN_VARIANCE = 1e-6


@dataclass(frozen=True)
class Positions:
    """Beliefs about where the sources lie."""

    mean: np.ndarray
    """(tasks, axes)."""
    variance: np.ndarray
    named: np.ndarray
    """(axes, effects) weights that turn z into q."""

    @property
    def axes(self) -> int:
        return max(len(self.named), 1)

    @cached_property
    def q(self) -> np.ndarray:
        return (self.mean @ self.named).T

    @cached_property
    def gram(self) -> np.ndarray:
        return (self.mean @ self.mean.T + np.diag(self.variance.sum(axis=1))) / self.axes

    @cached_property
    def q_variance(self) -> np.ndarray:
        return (self.variance @ self.named**2).T


@dataclass(frozen=True)
class Measurements:
    """What each source's labels say about each of its effects."""

    value: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class Regression:
    variances: np.ndarray
    """(4, effects): mean, slope, named and residual."""
    shared_slope: float
    positions: Positions
    measured: Measurements

    @cached_property
    def precision(self) -> np.ndarray:
        """(effects, tasks, tasks): the inverse covariance of the measurements."""
        mean, slope, named, residual = self.variances[:, :, None]
        at = self.positions
        covariance = mean[..., None] + slope[..., None] * at.gram + (named * at.q)[..., None] * at.q[:, None]
        tasks = np.arange(len(at.mean))
        covariance[:, tasks, tasks] += (
            residual + (named + self.shared_slope**2) * at.q_variance + self.measured.variance
        )
        return np.linalg.inv(covariance)

    @cached_property
    def dual(self) -> np.ndarray:
        return np.einsum("jtu,ju->jt", self.precision, self.measured.value - self.shared_slope * self.positions.q)

    def left_out(self) -> Measurements:
        """Each source's prior, from all the other sources."""
        total = 1 / np.einsum("jtt->jt", self.precision)
        floor = self.variances[RESIDUAL][:, None]
        return Measurements(self.measured.value - self.dual * total, np.maximum(total - self.measured.variance, floor))

    def slopes(self, dual: np.ndarray) -> np.ndarray:
        """The posterior mean of W, (effects, axes), that goes with a dual vector."""
        at = self.positions
        on_named = self.shared_slope + self.variances[NAMED] * (dual * at.q).sum(axis=1)
        return self.variances[SLOPE][:, None] * (dual @ at.mean) / at.axes + on_named[:, None] * at.named.T

    def covariances_with(self, z: np.ndarray) -> np.ndarray:
        """(effects, tasks): between the effects of a new task at z and those of the sources."""
        at = self.positions
        mean, slope, named, _ = self.variances[:, :, None]
        return mean + slope * (at.mean @ z) / at.axes + named * at.q * (z @ at.named)[:, None]

    def at(self, z: np.ndarray, z_covariance: np.ndarray) -> Measurements:
        """A new task's effects. The variance leaves out W̄ cov(z) W̄', which also ties effects together."""
        at = self.positions
        mean, slope, named, residual = self.variances
        q, cross = z @ at.named, self.covariances_with(z)
        variance = (
            mean + slope * (z @ z) / at.axes + named * q**2 - np.einsum("jt,jtu,ju->j", cross, self.precision, cross)
        )
        # E over z of the variance of W z adds tr(cov(z) cov(W_j)).
        spread = np.linalg.eigh(z_covariance)
        root = spread.eigenvectors * np.sqrt(np.maximum(spread.eigenvalues, 0))
        along = (
            slope[:, None, None] * (at.mean @ root) / at.axes
            + (named[:, None] * at.q)[..., None] * (at.named.T @ root)[:, None]
        )
        unknown = slope * np.trace(z_covariance) / at.axes + named * ((at.named.T @ root) ** 2).sum(axis=1)
        unknown -= (along * (self.precision @ along)).sum(axis=(1, 2))
        value = (cross * self.dual).sum(axis=1) + self.shared_slope * q
        return Measurements(value, residual + np.maximum(variance, 0) + np.maximum(unknown, 0))

    def log_evidence(self) -> tuple[float, np.ndarray, float]:
        """With its gradients by the log variances and by γ."""
        at, dual = self.positions, self.dual
        misfit = (dual * (self.measured.value - self.shared_slope * at.q)).sum()
        value = (np.linalg.slogdet(self.precision).logabsdet.sum() - misfit) / 2
        by_covariance = (dual[..., None] * dual[:, None] - self.precision) / 2
        by_diagonal = np.einsum("jtt->jt", by_covariance)
        blurred = (by_diagonal * at.q_variance).sum(axis=1)
        by_variances = [
            by_covariance.sum(axis=(1, 2)),
            (by_covariance * at.gram).sum(axis=(1, 2)),
            np.einsum("jt,jtu,ju->j", at.q, by_covariance, at.q) + blurred,
            by_diagonal.sum(axis=1),
        ]
        by_shared = (dual * at.q).sum() + 2 * self.shared_slope * blurred.sum()
        return float(value), np.array(by_variances) * self.variances, float(by_shared)

    def optimised(self, groups: np.ndarray, pooling_sd: float, steps: int) -> "Regression":
        """Empirical Bayes. Log variances are normal around their group's mean, so that few sources do not overfit."""
        from scipy.optimize import minimize

        members = np.equal.outer(groups, np.unique(groups)).astype(float)
        spread = pooling_sd**2 * np.eye(len(groups)) + TYPICAL_LOG_VARIANCE_SD**2 * members @ members.T
        pooling = np.linalg.inv(spread)

        def unpack(vector: np.ndarray) -> Regression:
            return Regression(
                np.exp(vector[:-1].reshape(4, -1)), vector[-1] * SHARED_SLOPE_STEP, self.positions, self.measured
            )

        def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
            trial = unpack(vector)
            value, by_variances, by_shared = trial.log_evidence()
            offsets = np.log(trial.variances / TYPICAL_VARIANCE)
            pull = offsets @ pooling
            penalty = ((offsets * pull).sum() + (trial.shared_slope / SHARED_SLOPE_SD) ** 2) / 2
            by_shared -= trial.shared_slope / SHARED_SLOPE_SD**2
            return penalty - value, np.r_[(pull - by_variances).ravel(), -by_shared * SHARED_SLOPE_STEP]

        start = np.r_[np.log(self.variances).ravel(), self.shared_slope / SHARED_SLOPE_STEP]
        bounds = [(np.log(MIN_VARIANCE), 6.0)] * self.variances.size + [(None, None)]
        return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": steps}).x)
