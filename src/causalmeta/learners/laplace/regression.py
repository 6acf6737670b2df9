"""How each effect varies over tasks, as a Bayesian linear regression: β_tj = θ_j + W_j z_t + f(q_tj, n_tj) + ε_tj.

q_tj is the entry of z_t on the axis named after feature j, if there is one, and n_tj that code's association with the
task's neighbours. Both speak of that very effect, so all effects share the broken lines f, and each has a slope of its
own on q. Each part of the embedding has its own variances. Arrays have effects first: (effects, tasks, ...).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from causalmeta.learners.laplace.positions import KNOTS, Positions

MEAN, RESIDUAL = 0, 1
SLOPE, NAMED, NEAR = (slice(first, None, 3) for first in (2, 3, 4))
"""Rows of the variances, with one for each part: of W, of the slope on q, and of ε's growth with a positive q."""
TYPICAL_VARIANCE = 0.02
TYPICAL_LOG_VARIANCE_SD = 3.0
MIN_VARIANCE, MAX_VARIANCE = 1e-6, 400.0
MAX_LOG_STEP = 1.5
SHARED_SLOPE_SD, BEND_SD = 1.0, 0.1


@dataclass(frozen=True)
class Measurements:
    """What each source's labels say about each of its effects."""

    value: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class Regression:
    variances: np.ndarray
    """(2 + 3 x parts, effects)."""
    shared_slopes: np.ndarray
    """f: a slope for each line of `positions.shared`."""
    positions: Positions
    measured: Measurements

    @classmethod
    def start(cls, positions: Positions, measured: Measurements) -> Self:
        variances = np.full((2 + 3 * positions.part_count, len(measured.value)), TYPICAL_VARIANCE)
        variances[2:] /= 10
        return cls(variances, np.zeros(len(positions.shared)), positions, measured)

    @cached_property
    def rows_of_weights(self) -> np.ndarray:
        """The row of `variances` for each column of the design."""
        at = self.positions
        return np.r_[MEAN, SLOPE.start + 3 * at.component_parts, NAMED.start + 3 * np.arange(at.part_count)]

    @cached_property
    def loads(self) -> list[np.ndarray | float]:
        """How much of each row of `variances` is in a measurement's noise."""
        at = self.positions
        by_part = zip(at.outside.T, at.q_variance, np.maximum(at.q, 0) ** 2, strict=True)
        return [0.0, 1.0, *(load for loads in by_part for load in loads)]

    @cached_property
    def noise(self) -> np.ndarray:
        """A source's error in q adds its effective variance (Orear, 1982)."""
        from_q = np.einsum("p,pjt->jt", self.slopes_on_q**2, self.positions.q_variance)
        own = (variance[:, None] * load for variance, load in zip(self.variances, self.loads, strict=True))
        return sum(own, from_q) + self.measured.variance

    @cached_property
    def covariance(self) -> np.ndarray:
        """(effects, columns, columns): of the regression's weights."""
        design = self.positions.design
        precision = (design / self.noise[..., None]).mT @ design
        columns = np.arange(design.shape[2])
        precision[:, columns, columns] += 1 / self.variances[self.rows_of_weights].T
        return np.linalg.inv(precision)

    @cached_property
    def gains(self) -> np.ndarray:
        """(effects, tasks, columns): how far each measurement moves the weights."""
        return self.positions.design @ self.covariance / self.noise[..., None]

    @cached_property
    def left_out_precision(self) -> np.ndarray:
        """Of each measurement, given all the others."""
        return (1 - np.vecdot(self.gains, self.positions.design)) / self.noise

    @cached_property
    def unexplained(self) -> np.ndarray:
        return self.measured.value - np.tensordot(self.shared_slopes, self.positions.shared, 1)

    @cached_property
    def weights(self) -> np.ndarray:
        """(effects, columns): their posterior mean."""
        return np.vecmat(self.unexplained, self.gains)

    @cached_property
    def dual(self) -> np.ndarray:
        return self._dual_of(self.unexplained)

    @property
    def effects(self) -> np.ndarray:
        """The posterior mean of each source's effects."""
        return self.measured.value - self.dual * self.measured.variance

    @property
    def slopes_on_q(self) -> np.ndarray:
        return self.shared_slopes[: self.positions.part_count]

    def left_out(self) -> Measurements:
        """Each source's prior, from all the other sources."""
        total, floor = 1 / self.left_out_precision, self.variances[RESIDUAL][:, None]
        return Measurements(self.measured.value - self.dual * total, np.maximum(total - self.measured.variance, floor))

    def slopes(self, weights: np.ndarray) -> np.ndarray:
        """W, (effects, axes), with the slopes on the named axes."""
        at, components = self.positions, self.positions.basis.shape[1]
        on_named = weights[:, 1 + components :] + self.slopes_on_q
        return weights[:, 1 : 1 + components] @ at.basis.T + on_named[:, at.parts] * at.named.T

    def at(self, z: np.ndarray, z_covariance: np.ndarray) -> Measurements:
        """A new task's effects. The variance leaves out W̄ cov(z) W̄', which also ties effects together."""
        new = self.positions.of_others(z[None])
        design, q = new.design[:, 0], new.q[..., 0]
        variance = self.variances[RESIDUAL] + np.vecdot(design, np.matvec(self.covariance, design))
        variance += new.outside[0] @ self.variances[SLOPE] + (self.variances[NEAR] * np.maximum(q, 0) ** 2).sum(axis=0)
        if z_covariance.any():
            variance += self._variance_from(z_covariance)
        return Measurements(np.vecdot(design, self.weights) + self.shared_slopes @ new.shared[..., 0], variance)

    def improved(self, groups: np.ndarray, pooling_sd: float) -> Self:
        """One step of empirical Bayes: f by generalised least squares, and the log variances by Fisher scoring.

        These are normal around their group's mean, so that few sources do not overfit.
        """
        gradient, information = self.evidence_derivatives()
        offsets = np.log(self.variances / TYPICAL_VARIANCE)
        members = np.equal.outer(groups, np.unique(groups)).astype(float)
        own, common = pooling_sd**2, TYPICAL_LOG_VARIANCE_SD**2
        # Each step is a Gaussian observation of a log variance, and the hierarchy is solved in closed form.
        informed = (information * offsets + gradient) / (1 + own * information)
        means = (informed @ members) / ((information / (1 + own * information)) @ members + 1 / common) @ members.T
        step = (means + own * (information * offsets + gradient)) / (1 + own * information) - offsets
        variances = self.variances * np.exp(np.clip(step, -MAX_LOG_STEP, MAX_LOG_STEP))
        return replace(self, variances=np.clip(variances, MIN_VARIANCE, MAX_VARIANCE), shared_slopes=self._best_f())

    def evidence_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The log evidence's gradient by the log variances, and an upper estimate of their Fisher information."""
        gradient, information = np.zeros_like(self.variances), np.zeros_like(self.variances)
        for row, (variance, load) in enumerate(zip(self.variances, self.loads, strict=True)):
            own = np.flatnonzero(self.rows_of_weights == row)
            learned = np.eye(len(own)) - self.covariance[:, own][:, :, own] / variance[:, None, None]
            in_noise = variance[:, None] * load
            gradient[row] = (self.weights[:, own] ** 2).sum(axis=1) / variance - np.einsum("jcc->j", learned)
            gradient[row] += (in_noise * (self.dual**2 - self.left_out_precision)).sum(axis=1)
            sizes = np.linalg.norm(learned, axis=(1, 2)) + np.linalg.norm(in_noise * self.left_out_precision, axis=1)
            information[row] = sizes**2
        return gradient / 2, information / 2

    def _dual_of(self, values: np.ndarray) -> np.ndarray:
        return (values - np.matvec(self.positions.design, np.vecmat(values, self.gains))) / self.noise

    def _best_f(self) -> np.ndarray:
        if not self.positions.named.any():
            return self.shared_slopes
        lines, parts = self.positions.shared, self.positions.part_count
        duals = np.array([self._dual_of(line).ravel() for line in lines])
        prior = np.diag(np.repeat([SHARED_SLOPE_SD, BEND_SD, SHARED_SLOPE_SD], [parts, parts * len(KNOTS), 2]) ** -2.0)
        return np.linalg.solve(duals @ lines.reshape(len(lines), -1).T + prior, duals @ self.measured.value.ravel())

    def _variance_from(self, z_covariance: np.ndarray) -> np.ndarray:
        """tr(cov(z) cov(W_j)): what an unknown W and an unknown z add together."""
        at, inside = self.positions, slice(1, 1 + self.positions.basis.shape[1])
        along = z_covariance @ at.basis
        within = at.basis.T @ along
        variance = np.einsum("jab,ab->j", self.covariance[:, inside, inside], within)
        for part, own in enumerate(at.members.T):
            named, column = at.named * own[:, None], inside.stop + part
            outside = np.diag(z_covariance) @ own / own.sum() - np.diag(within)[at.component_parts == part].sum()
            variance += self.variances[SLOPE][part] * outside
            variance += 2 * np.vecdot(self.covariance[:, column, inside], named.T @ along)
            variance += self.covariance[:, column, column] * (named * (z_covariance @ named)).sum(axis=0)
        return np.maximum(variance, 0)
