"""Which non-linear terms earn a place: forward selection by a score test over all the sources at once.

Nothing is trained and nothing is random, so the same people always give the same terms.
"""

from itertools import combinations

import numpy as np

from causalmeta.learners.base import Inputs
from causalmeta.learners.laplace.sites import Sites
from causalmeta.learners.laplace.terms import Columns, Kind, Term, Terms

STRONGEST_FEATURES = 14
TIMED_CODES, ORDERED_CODES = 60, 8
KNOT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
MIN_PEOPLE = 50
"""A term must differ from zero for this many people. It also keeps a knot from being any one person's value."""
SHARED_SD, OWN_SDS = 0.3, (0.0, 0.05, 0.15, 0.4)
PROOF_NATS = 5.0
"""The log Bayes factor that a term needs, beyond what the number of candidates explains."""
MIN_NEW_VARIANCE = 0.005
ROWS_AT_ONCE = 20_000


def screened(inputs: Inputs, known: Terms, sites: Sites, feature_variances: np.ndarray, most: int) -> Terms:
    """`known`, and up to `most` terms that explain what the sources' fits in `sites` miss."""
    columns, extra = Columns(inputs), np.s_[inputs.tabular.shape[1] : inputs.tabular.shape[1] + len(known.terms)]
    strength = np.delete(feature_variances * (sites.coefficients[:, 1:] ** 2).mean(axis=0), extra)
    ranked = np.argsort(-strength).tolist()
    linear = sorted(ranked[:STRONGEST_FEATURES])
    candidates = _candidates(columns, ranked)
    table = np.empty((len(inputs), 1 + len(linear) + len(candidates)), np.float32, order="F")
    table[:, 0] = 1
    for place, what in enumerate([*linear, *candidates], 1):
        table[:, place] = columns.of(what) if isinstance(what, Term) else columns[what]
    table[:, 1 + len(linear) :] *= np.count_nonzero(table[:, 1 + len(linear) :], axis=0) >= MIN_PEOPLE
    chosen, mixes = _forward(*_scores(table, sites), 1 + len(linear), most)
    before = len(known.mix)
    mix = np.pad(known.mix, (0, len(chosen)))
    rows = np.r_[0, np.add(linear, 1), before + np.arange(len(chosen))]
    mix[rows, len(known.terms) :] = mixes[np.r_[: 1 + len(linear), chosen].astype(int)]
    return Terms((*known.terms, *(candidates[place - 1 - len(linear)] for place in chosen)), mix)


def _candidates(columns: Columns, ranked: list[int]) -> list[Term]:
    strongest = sorted(ranked[:STRONGEST_FEATURES])
    terms = [Term(Kind.PRODUCT, first, second) for first, second in combinations(strongest, 2)]
    for column in (column for column in strongest if column < columns.dense):
        values = columns[column]
        knots = np.unique(np.quantile(values, KNOT_QUANTILES).round(1))
        terms += [Term(Kind.HINGE, column, knot=float(k)) for k in knots if (values < k).sum() >= MIN_PEOPLE]
    if columns.inputs.years > 1:
        codes = [column for column in ranked if column >= columns.dense]
        for code in sorted(codes[:TIMED_CODES]):
            terms.append(
                Term(Kind.RECENCY, code, knot=round(float(np.nanmean(np.log1p(columns.years_since(code)))), 2))
            )
        terms += [Term(Kind.ORDER, first, second) for first, second in combinations(sorted(codes[:ORDERED_CODES]), 2)]
    return terms


def _scores(table: np.ndarray, sites: Sites) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each source's score for each column, its total information, and the columns' Gram matrix under all of it."""
    scores, sizes, pooled = [], [], np.zeros(len(table))
    for group in sites.groups:
        points = sites.coefficients[group.tasks]
        mean, variance = group.likelihood.expected(points, np.arange(len(points)))
        cases = sites.sources.labels[group.people, group.tasks] == 1
        residuals = (cases if sites.hazards else cases * group.likelihood.weights) - mean
        scores.append(residuals.T.astype(np.float32) @ table[group.people])
        sizes.append(variance.sum(axis=0, dtype=float))
        pooled[group.people] += variance.sum(axis=1)
    roots = np.sqrt(pooled / pooled.sum())[:, None]
    parts = (table[at : at + ROWS_AT_ONCE] * roots[at : at + ROWS_AT_ONCE] for at in range(0, len(table), ROWS_AT_ONCE))
    return np.vstack(scores).astype(float), np.concatenate(sizes), sum((part.T @ part for part in parts), np.zeros(1))


def _forward(
    scores: np.ndarray, sizes: np.ndarray, gram: np.ndarray, known: int, most: int
) -> tuple[list[int], np.ndarray]:
    """The chosen columns, and the mix of columns that makes each standard and orthogonal to those before it."""
    mix, floor = np.eye(len(gram)), MIN_NEW_VARIANCE * np.diag(gram) + 1e-9
    chosen: list[int] = []
    mixes = [np.zeros((len(gram), 0))]
    for step in range(known + most):
        variances = np.diag(gram)
        column = step
        if step >= known:
            standard = scores / np.sqrt(np.maximum(variances, floor))
            evidence = np.where(variances > floor, _log_bayes_factors(standard, sizes), -np.inf)
            column = int(evidence.argmax())
            if evidence[column] < PROOF_NATS + np.log(len(gram)):
                break
            chosen.append(column)
            mixes.append(mix[:, [column]] / np.sqrt(variances[column]))
        if variances[column] > floor[column]:
            overlap = gram[column] / variances[column]
            scores, gram, mix = (values - np.outer(values[:, column], overlap) for values in (scores, gram, mix))
    return chosen, np.hstack(mixes)


def _log_bayes_factors(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each column, of effects that scatter around a shared one, against none at all."""
    factors = []
    for sd in OWN_SDS:
        damping = 1 / (1 + sd**2 * sizes)
        shared = 1 + SHARED_SD**2 * damping @ sizes
        own = sd**2 * damping @ scores**2 + np.log(damping).sum()
        factors.append(own + SHARED_SD**2 * (damping @ scores) ** 2 / shared - np.log(shared))
    return np.max(factors, axis=0) / 2
