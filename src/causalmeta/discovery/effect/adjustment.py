"""What the outcome would be under each dose if one set of variables blocked all confounding (the g-formula)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, logit, ndtr

from causalmeta.discovery.effect.regression import FIXED, LEAST_VARIANCE, regress

TREATMENT_WAVES = 8
COVARIATE_WAVES = 4
MOST_STANDARD_ROWS = 4000
SLICE_EDGES = np.r_[0, ndtr(np.linspace(-2.4, 2.4, 15)), 1]
"""Probabilities that cut a distribution into slices, finer in the tails."""


@dataclass(frozen=True)
class Response:
    """At each dose. A continuous outcome is standardised; for a binary one, `centre` is the logit of the risk."""

    centre: np.ndarray
    error: np.ndarray
    """The standard error of `centre`."""
    quantiles: np.ndarray
    """(doses, SLICE_EDGES), less `centre`; zero for a binary outcome."""
    summary: np.ndarray
    """The evidence for any effect, its size, the share of the outcome left unexplained, and the size of the set."""


def is_binary(column: np.ndarray) -> bool:
    return bool(((column == column.min()) | (column == column.max())).all())


def _terms(column: np.ndarray, at: np.ndarray, waves: int) -> np.ndarray:
    """The standardised value at `at`, then waves in its smoothed rank that fade as they get faster."""
    straight = (at - column.mean()) / column.std()
    if is_binary(column):
        return straight[:, None] * column.std() / np.ptp(column) * 2
    knots = np.unique(np.sort(column)[np.linspace(0, len(column) - 1, 7).astype(int)])
    rank = 0.7 * np.interp(at, knots, np.linspace(0, 1, len(knots))) + 0.3 * (at - knots[0]) / np.ptp(knots)
    speeds = np.arange(1, waves + 1)
    return np.column_stack([straight, np.cos(np.pi * rank[:, None] * speeds) / np.maximum(speeds / 2, 1) ** 1.5])


def _quantiles(samples: np.ndarray) -> np.ndarray:
    ordered, places = np.sort(samples), SLICE_EDGES * (samples.shape[-1] - 1)
    below = np.minimum(places.astype(int), samples.shape[-1] - 2)
    return ordered[:, below] + (places - below) * (ordered[:, below + 1] - ordered[:, below])


def _sandwich(design: np.ndarray, residuals: np.ndarray, influence: np.ndarray) -> np.ndarray:
    """The variance of each dose's mean where some rows are noisier than others, as they are for a skewed outcome."""
    scores = design * (residuals / max(residuals.var(), LEAST_VARIANCE))[:, None]
    return ((influence @ (scores.T @ scores)) * influence).sum(axis=1)


class Adjuster:
    """Responses of one outcome to one treatment, under any number of adjustment sets."""

    def __init__(self, values: np.ndarray, treatment: int, outcome: int, doses: np.ndarray) -> None:
        observed, given = values[:, outcome], values[:, treatment]
        self.binary = is_binary(observed)
        self.origin, self.unit = (
            (observed.min(), np.ptp(observed)) if self.binary else (observed.mean(), observed.std())
        )
        self.outcome = (observed - self.origin) / self.unit
        terms = _terms(given, np.r_[given, doses], TREATMENT_WAVES)
        self.given, self.doses = np.split(terms - terms[: len(given)].mean(axis=0), [len(given)])
        self.covariate = cache(lambda variable: _terms(values[:, variable], values[:, variable], COVARIATE_WAVES))
        self.standard = slice(None, None, -(-len(values) // MOST_STANDARD_ROWS))

    def unmoved(self) -> Response:
        """The response if the treatment has no effect."""
        each, mean = np.ones(len(self.doses)), self.outcome.mean()
        error = each / self.outcome.std() / len(self.outcome) ** 0.5
        quantiles = each[:, None] * _quantiles(self.outcome[None]) * (not self.binary)
        return Response(each * (logit(mean) if self.binary else 0), error, quantiles, np.zeros(4))

    def adjusted(self, covariates: Sequence[int]) -> Response:
        """Curves in the treatment and in each covariate, and the product of the treatment with each covariate."""
        curves = [self.covariate(variable) for variable in covariates]
        modifiers = np.column_stack([np.ones(len(self.outcome)), *(curve[:, 0] for curve in curves)])
        design = np.column_stack([modifiers[:, 0], self.given, self.given[:, :1] * modifiers[:, 1:], *curves])
        own = self.given.shape[1]
        moved = slice(1, 1 + own + len(curves))
        groups = [FIXED, FIXED] + [0] * (own - 1) + [1] * len(curves)
        for number, curve in enumerate(curves):
            groups += [FIXED] + [2 + number] * (curve.shape[1] - 1)
        prior = np.where(np.array(groups) == FIXED, 0.25, 10.0)
        prior[0] = 0.01
        fit = regress(design, self.outcome, prior, np.array(groups), self.binary)
        covariance, slopes = np.linalg.inv(fit.precision), fit.mean[moved]

        # The intervention moves the treatment's terms and leaves everyone's covariates as they were.
        fitted, effect = design @ fit.mean, design[:, moved] @ slopes
        left_alone, by_dose, by_person = fitted - effect, self.doses @ slopes[:own], modifiers[:, 1:] @ slopes[own:]
        gradient = np.tile(design.mean(axis=0), (len(self.doses), 1))
        gradient[:, 1 : 1 + own], gradient[:, 1 + own : moved.stop] = self.doses, 0
        variance = ((gradient @ covariance) * gradient).sum(axis=1)
        if self.binary:
            doses = zip(by_dose, self.doses[:, 0], strict=True)
            risks = [expit(left_alone + shift + dose * by_person).mean() for shift, dose in doses]
            centre, residuals = logit(np.clip(risks, 1e-9, 1 - 1e-9)), self.outcome - expit(fitted)
            quantiles = np.zeros((len(centre), len(SLICE_EDGES)))
        else:
            centre, residuals = gradient @ fit.mean, self.outcome - fitted
            predicted = left_alone[self.standard] + self.doses[:, :1] * by_person[self.standard]
            samples = predicted + self._rescaled(residuals)
            quantiles = _quantiles(samples - samples.mean(axis=1, keepdims=True))
            variance = np.maximum(variance, _sandwich(design, residuals, gradient @ covariance))
            variance += predicted.var(axis=1) / len(fitted)
        evidence = slopes @ np.linalg.solve(covariance[moved, moved], slopes)
        left = np.log(residuals.std() / self.outcome.std() + 1e-3)
        summary = np.array([np.log1p(evidence) / 2, effect.std(), left, len(curves) / 4])
        return Response(centre, np.sqrt(variance), quantiles, summary)

    def _rescaled(self, residuals: np.ndarray) -> np.ndarray:
        """(doses, rows): residuals with the spread that each dose brings."""
        sizes = np.log(abs(residuals) + 0.3 * abs(residuals).mean() + 1e-9)
        terms = self.given[:, 1:5] if self.given.shape[1] > 1 else self.given
        at = self.doses[:, 1:5] if self.given.shape[1] > 1 else self.doses
        slopes = 1.5 * np.linalg.solve(terms.T @ terms + 15 * np.eye(terms.shape[1]), terms.T @ (sizes - sizes.mean()))
        return np.exp(at @ slopes)[:, None] * (residuals * np.exp(-terms @ slopes))[self.standard]
