"""Each source's likelihood as a Gaussian in its effects, taken near its posterior mode."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs

from causalmeta.learners.base import Inputs, Labelled
from causalmeta.learners.laplace.design import Design
from causalmeta.learners.laplace.hazards import EDGES, Baseline, relative_hazards, times_of
from causalmeta.learners.laplace.likelihood import Likelihood
from causalmeta.learners.laplace.newton import maximise
from causalmeta.learners.laplace.regression import Measurements

TASKS_AT_ONCE = 24
HESSIAN_CELLS_AT_ONCE = 16_000_000
DOUBLE_PRECISION_FEATURES = 100
INTERCEPT_PRECISION = 1e-4


@dataclass
class Group:
    """Sources that are fitted together."""

    tasks: slice
    people: np.ndarray | slice
    likelihood: Likelihood


class Sites:
    """Source t's likelihood is exp(shift_t·β − β' precision_t β / 2), with its intercept integrated out.

    These are the sites of expectation propagation, in natural parameters. They are large, so they change in place.
    """

    def __init__(self, sources: Labelled, encoded: Inputs, coefficients: np.ndarray | None = None) -> None:
        self.sources, self.design, self.hazards = sources, Design(encoded), sources.outcomes.timed
        tasks, effects = sources.labels.shape[1], self.design.columns - 1
        self.precision = np.zeros(
            (tasks, effects, effects), float if effects <= DOUBLE_PRECISION_FEATURES else np.float32
        )
        self.shift = np.zeros((tasks, effects))
        self._intercepts = np.zeros((tasks, 1 + effects))  # the best intercept, as a linear function of the effects
        self.baselines = np.zeros((tasks, len(EDGES) - 1))
        self.coefficients = np.zeros((tasks, 1 + effects)) if coefficients is None else coefficients
        self.groups = list(self._groups())
        if coefficients is None:
            for group in self.groups:
                cases, people = group.likelihood.totals[:, 0], group.likelihood.weights.sum(axis=0, dtype=float)
                self.coefficients[group.tasks, 0] = np.log((cases + 0.5) / (people - cases * (not self.hazards) + 0.5))

    def refit(self, priors: Measurements, converged_nats: float) -> None:
        for group in self.groups:
            self._refit(group, priors.value.T[group.tasks], priors.variance.T[group.tasks], converged_nats)
            if self.hazards:
                group.likelihood = self._likelihood(group.likelihood.design, group.people, group.tasks)

    def posterior(self, task: int, priors: Measurements) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the effects, and a root R of their covariance RR' in units of the prior's deviations."""
        mean, sd, precision = priors.value[:, task], np.sqrt(priors.variance[:, task]), self.precision[task]
        scaled = precision * sd.astype(precision.dtype)
        scaled *= sd.astype(precision.dtype)[:, None]
        scaled.flat[:: len(sd) + 1] += 1
        factor, invert = get_lapack_funcs(("potrf", "trtri"), (scaled,))
        root = invert(factor(scaled.T, overwrite_a=True)[0], overwrite_c=True)[0]
        gradient = (sd * (self.shift[task] - np.einsum("jk,k", precision, mean))).astype(root.dtype)
        return mean + sd * (root @ (gradient @ root)), root

    def marginals(self, priors: Measurements) -> Measurements:
        posteriors = (self.posterior(task, priors) for task in range(len(self.shift)))
        means, shrinkage = np.transpose([(mean, np.einsum("jk,jk->j", r, r)) for mean, r in posteriors], (1, 2, 0))
        return Measurements(means, shrinkage * priors.variance)

    def move_to(self, effects: np.ndarray) -> None:
        """Start the next refit from these (tasks, effects)."""
        self.coefficients = np.c_[self._intercepts[:, 0] + np.vecdot(self._intercepts[:, 1:], effects), effects]

    def _refit(self, group: Group, means: np.ndarray, variances: np.ndarray, converged_nats: float) -> None:
        centres, stiffness = (
            np.c_[np.zeros(len(means)), means],
            np.c_[np.full(len(means), INTERCEPT_PRECISION), 1 / variances],
        )

        def value(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return group.likelihood.value(points, rows) - np.vecdot(stiffness[rows], (points - centres[rows]) ** 2) / 2

        def derivatives(points: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            gradients, hessians = group.likelihood.derivatives(points, rows)
            for row, point, gradient, hessian in zip(rows, points, gradients, hessians, strict=True):
                self._expand(group.tasks.start + row, point, gradient, hessian)
                hessian.flat[:: len(point) + 1] += stiffness[row]
            return gradients - stiffness[rows] * (points - centres[rows]), hessians

        found = maximise(value, derivatives, self.coefficients[group.tasks], converged_nats)
        self.coefficients[group.tasks] = found.parameters

    def _expand(self, task: int, point: np.ndarray, gradient: np.ndarray, hessian: np.ndarray) -> None:
        stiffness = hessian[0, 0] + INTERCEPT_PRECISION
        tied = hessian[0, 1:] / stiffness
        self.precision[task] = hessian[1:, 1:] - np.outer(tied, hessian[0, 1:])
        self.shift[task] = np.einsum("jk,k", self.precision[task], point[1:]) + gradient[1:] - tied * gradient[0]
        self._intercepts[task] = np.r_[point[0] + gradient[0] / stiffness + tied @ point[1:], -tied]

    def _groups(self) -> Iterator[Group]:
        size = int(np.clip(HESSIAN_CELLS_AT_ONCE // self.design.columns**2, 1, TASKS_AT_ONCE))
        for start in range(0, len(self.shift), size):
            tasks = slice(start, start + size)
            counted = self.sources.outcomes[:, tasks].counted.any(axis=1)
            # Where each task has people of its own, most rows would be wasted.
            people = np.flatnonzero(counted) if counted.mean() < 0.5 else slice(None)
            design = self.design if isinstance(people, slice) else Design(self.design.encoded.take(people))
            yield Group(tasks, people, self._likelihood(design, people, tasks))

    def _likelihood(self, design: Design, people: np.ndarray | slice, tasks: slice) -> Likelihood:
        outcomes = self.sources.outcomes[people, tasks]
        if not self.hazards:
            weights = outcomes.counted if outcomes.follow_up is None else self.sources.weights[people, tasks]
            return Likelihood.of_labels(design, outcomes.labels, weights)
        times, events = times_of(outcomes), outcomes.labels == 1
        baseline = Baseline.constant().given(times, events, relative_hazards(self.coefficients[tasks], design.encoded))
        self.baselines[tasks] = baseline.shares
        return Likelihood.of_times(design, events, baseline.exposure(times))
