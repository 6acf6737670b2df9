"""The search of invariant causal prediction (Peters et al., 2016) for a yes-or-no outcome.

It gives the numbers of the R package InvariantCausalPrediction, so it stops iterating where R's `glm` does. It is
faster because event counts repeat: each regression sees the distinct rows of its own predictors, with weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

BOOSTING_STEPS = 100
BOOSTING_RATE = 0.1
GLM_ITERATIONS = 10
GLM_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Problem:
    counts: sparse.csr_array
    """(people, predictors); no predictor is constant."""
    labels: np.ndarray
    """(people,) 0 or 1."""
    environment: np.ndarray
    """(people,) numbered from 0, with at least three people in each."""


@dataclass(frozen=True)
class SetFit:
    """The logistic regression on one set of predictors, and the test that its residuals ignore the environment."""

    members: tuple[int, ...]
    p: float
    coefficients: np.ndarray
    se: np.ndarray


def search(problem: Problem, preselect: int, largest_set: int) -> list[SetFit]:
    """Fit and test the empty set, and every small set of preselected predictors that is not collinear."""
    chosen = boosted_choice(problem, preselect)
    columns = problem.counts[:, chosen].toarray().T
    pattern = np.zeros(len(problem.labels), int)
    for column in columns:
        pattern = _refine(pattern, np.unique(column, return_inverse=True)[1])
    distinct = columns[:, _representatives(pattern)].astype(float)
    people = sparse.csr_array((np.ones(len(pattern)), (problem.environment, pattern)))
    cases = sparse.csr_array((problem.labels.astype(float), (problem.environment, pattern)))
    cases.eliminate_zeros()
    people_with, cases_with = people.sum(axis=0), cases.sum(axis=0)
    sizes, cases_in = people.sum(axis=1), cases.sum(axis=1)

    fits = []
    levels = [np.unique(column, return_inverse=True)[1] for column in distinct]
    for members, group in _groupings((), np.zeros(distinct.shape[1], int), levels, largest_set):
        rows = _representatives(group)
        design = np.vstack([np.ones(len(rows)), distinct[np.ix_(np.array(members, int), rows)]])
        if np.linalg.matrix_rank(design @ design.T, hermitian=True) < len(design):
            continue
        weights, se, risk = logistic(design, np.bincount(group, people_with), np.bincount(group, cases_with))
        risk = risk[group]
        p = equal_means_p(sizes, cases_in - people @ risk, cases_in - 2 * (cases @ risk) + people @ risk**2)
        fits.append(SetFit(tuple(chosen[list(members)].tolist()), p, weights[1:], se[1:]))
    return fits


def boosted_choice(problem: Problem, most: int) -> np.ndarray:
    """The predictors that componentwise least-squares boosting picks most often. Ties at the limit are all left out."""
    people, predictors = problem.counts.shape
    if predictors <= most:
        return np.arange(predictors)
    counts = problem.counts.astype(float).tocsc()
    mean = counts.sum(axis=0) / people
    spread = np.sqrt(counts.multiply(counts).sum(axis=0) - people * mean**2)
    alignment = counts.T @ (problem.labels - problem.labels.mean()) / spread
    correlations: dict[int, np.ndarray] = {}
    picks = np.zeros(predictors, int)
    for _ in range(BOOSTING_STEPS):
        best = int(np.abs(alignment).argmax())
        if best not in correlations:
            products = counts.T @ counts[:, [best]].toarray()[:, 0] - people * mean * mean[best]
            correlations[best] = products / (spread * spread[best])
        alignment = alignment - BOOSTING_RATE * alignment[best] * correlations[best]
        picks[best] += 1
    return np.flatnonzero(picks > np.sort(picks)[-most - 1])


def logistic(design: np.ndarray, people: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Coefficients, their standard errors and the fitted risks, for a (terms, rows) design of grouped people."""
    # R starts every case at a risk of 3/4 and every control at 1/4.
    weight = people * 3 / 16
    working = (2 * cases / people - 1) * (np.log(3) + 4 / 3)
    deviance = -2 * people.sum() * np.log(3 / 4)
    for _ in range(GLM_ITERATIONS):
        weighted = design * weight
        covariance = np.linalg.pinv(weighted @ design.T, hermitian=True)
        coefficients = covariance @ (weighted @ working)
        log_odds = coefficients @ design
        risk = special.expit(np.clip(log_odds, -36, 36))
        previous, deviance = deviance, -2 * (cases @ np.log(risk) + (people - cases) @ np.log1p(-risk))
        if abs(deviance - previous) < GLM_TOLERANCE * (abs(deviance) + 0.1):
            break
        weight = people * risk * (1 - risk)
        working = log_odds + (cases - people * risk) / weight
    return coefficients, np.sqrt(np.abs(np.diag(covariance))), risk


def equal_means_p(sizes: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> float:
    """Welch's test of each environment's residuals against all the others', with Bonferroni's correction."""
    n, total, square = (np.stack([part, part.sum() - part]) for part in (sizes, sums, squares))
    mean = total / n
    variance_of_mean = np.maximum(square - total * mean, 1e-100) / (n - 1) / n
    variance = variance_of_mean.sum(axis=0)
    freedom = variance**2 / (variance_of_mean**2 / (n - 1)).sum(axis=0)
    p = 2 * special.stdtr(freedom, -np.abs(mean[0] - mean[1]) / np.sqrt(variance))
    return float(min(1.0, p.min() * (len(sizes) - 1)))


def _groupings(
    members: tuple[int, ...], group: np.ndarray, levels: list[np.ndarray], largest: int
) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """This set and its extensions, each with the numbering of rows that agree on it."""
    yield members, group
    if len(members) < largest:
        for added in range(max(members, default=-1) + 1, len(levels)):
            yield from _groupings((*members, added), _refine(group, levels[added]), levels, largest)


def _refine(group: np.ndarray, level: np.ndarray) -> np.ndarray:
    key = group * (level.max() + 1) + level
    return (np.cumsum(np.bincount(key) > 0) - 1)[key]


def _representatives(group: np.ndarray) -> np.ndarray:
    rows = np.empty(group.max() + 1, int)
    rows[group] = np.arange(len(group))
    return rows
