"""Scores of predicted risks at the horizon, allowing for loss to follow-up and for death from other causes.

Each takes `outcomes` (one task's `Outcomes`, plain labels, or a `Truth`, which saves weighing the people again) and the
keywords `weights` (sampling weights) and `covariates` (of loss). People with a NaN label are left out, whatever their
risk. An undefined score is NaN. These numbers are exact: `shareable` has the ones that may be published.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from causalmeta.evaluation.truth import Truth

RISK_FLOOR = 1e-7
FLAGGED_SHARE = 0.1
"""Without a threshold, sensitivity and PPV are those of flagging this share of people, from the highest risk down."""


def score(outcomes: Any, risk: Any, threshold: float | None = None, **weighing: Any) -> dict[str, float]:
    """Every metric. `threshold` is for sensitivity and PPV."""
    truth = Truth.of(outcomes, **weighing)
    risk = truth.risks(risk)
    flagged = confusion(truth, flags(truth, risk, threshold))
    return {
        "auroc": auroc(truth, risk),
        "log_loss": log_loss(truth, risk),
        "brier": brier(truth, risk),
        "auprc": average_precision(truth, risk),
        "mcc": confusion(truth, risk > truth.rate).mcc,
        "sensitivity": flagged.sensitivity,
        "ppv": flagged.ppv,
        "calibration_slope": calibration_slope(truth, risk),
        "calibration_intercept": calibration_intercept(truth, risk),
        "mean_risk": expected_risk(truth, risk),
        "observed_rate": truth.rate,
    }


def auroc(outcomes: Any, risk: Any, **weighing: Any) -> float:
    """The chance that a case by the horizon outranks a control (Blanche and others, 2013). Any score will do."""
    from sklearn.metrics import auc, roc_curve

    truth = Truth.of(outcomes, **weighing)
    if not truth.scorable:
        return np.nan
    curve = roc_curve(truth.cases, truth.scores(risk), pos_label=True, sample_weight=truth.weights)
    return float(auc(*curve[:2]))


def average_precision(outcomes: Any, risk: Any, **weighing: Any) -> float:
    from sklearn.metrics import average_precision_score

    truth = Truth.of(outcomes, **weighing)
    if not truth.scorable:
        return np.nan
    return float(average_precision_score(truth.cases, truth.scores(risk), sample_weight=truth.weights))


def brier(outcomes: Any, risk: Any, **weighing: Any) -> float:
    truth = Truth.of(outcomes, **weighing)
    return _mean(truth.weights, (truth.risks(risk) - truth.labels) ** 2)


def log_loss(outcomes: Any, risk: Any, **weighing: Any) -> float:
    truth = Truth.of(outcomes, **weighing)
    return _mean(truth.weights, log_losses(truth.labels, truth.risks(risk)))


def log_losses(labels: np.ndarray, risk: np.ndarray) -> np.ndarray:
    risk = risk.astype(float)
    return -np.log(np.maximum(np.where(labels == 1, risk, 1 - risk), RISK_FLOOR))


def observed_risk(outcomes: Any, **weighing: Any) -> float:
    """The cumulative incidence at the horizon: Aalen-Johansen's, unless there are covariates of loss."""
    return Truth.of(outcomes, **weighing).rate


def expected_risk(outcomes: Any, risk: Any, **weighing: Any) -> float:
    """The mean risk of everyone who counts, the lost included."""
    truth = Truth.of(outcomes, **weighing)
    return _mean(truth.people, truth.risks(risk))


def calibration_intercept(outcomes: Any, risk: Any, **weighing: Any) -> float:
    """What must be added to every logit for the risks to be right on average: below 0, they are too high."""
    truth = Truth.of(outcomes, **weighing)
    return level_shift(truth, logits_of(truth.risks(risk))) if truth.scorable else np.nan


def calibration_slope(outcomes: Any, risk: Any, **weighing: Any) -> float:
    """The coefficient of a logistic regression on logit(risk): below 1, risks are too extreme."""
    truth = Truth.of(outcomes, **weighing)
    x = logits_of(truth.risks(risk))
    cases, controls = x[truth.cases], x[truth.controls]
    if not truth.scorable or x.std() < 1e-4 or cases.min() >= controls.max() or controls.min() >= cases.max():
        return np.nan
    return float(logistic_fit(truth, np.column_stack([np.ones_like(x), (x - x.mean()) / x.std()]))[1] / x.std())


def sensitivity(outcomes: Any, risk: Any, threshold: float | None = None, **weighing: Any) -> float:
    """The share of cases whose risk is at least `threshold`; by default, who are in the top tenth."""
    truth = Truth.of(outcomes, **weighing)
    return confusion(truth, flags(truth, truth.scores(risk), threshold)).sensitivity


def ppv(outcomes: Any, risk: Any, threshold: float | None = None, **weighing: Any) -> float:
    """The observed risk of the people whom `sensitivity` flags."""
    truth = Truth.of(outcomes, **weighing)
    return confusion(truth, flags(truth, truth.scores(risk), threshold)).ppv


def net_benefit(outcomes: Any, risk: Any, thresholds: Any, **weighing: Any) -> np.ndarray:
    """True positives per person, less false positives weighted by the threshold's odds (Vickers and Elkin, 2006)."""
    truth = Truth.of(outcomes, **weighing)
    risk = truth.risks(risk)
    return np.array([confusion(truth, risk >= each).net_benefit(each) for each in np.atleast_1d(thresholds)])


class Confusion(NamedTuple):
    """The shares of cases and of controls who are flagged, and the share of people who are cases."""

    sensitivity: Any
    false_alarms: Any
    rate: float

    @property
    def flagged(self) -> Any:
        return self.rate * self.sensitivity + (1 - self.rate) * self.false_alarms

    @property
    def ppv(self) -> float:
        return self.rate * self.sensitivity / self.flagged if self.flagged else np.nan

    @property
    def mcc(self) -> float:
        if (spread := self.flagged * (1 - self.flagged)) < 1e-12:
            return 0.0
        return float((self.sensitivity - self.false_alarms) * np.sqrt(self.rate * (1 - self.rate) / spread))

    def net_benefit(self, threshold: Any) -> Any:
        return self.rate * self.sensitivity - (1 - self.rate) * self.false_alarms * threshold / (1 - threshold)


def confusion(truth: Truth, flagged: np.ndarray) -> Confusion:
    shares = (_mean(truth.weights * group, flagged) for group in (truth.cases, truth.controls))
    return Confusion(next(shares), next(shares), truth.rate)


def flags(truth: Truth, risk: np.ndarray, threshold: float | None) -> np.ndarray:
    """Who is flagged. People tied at the edge of the top tenth share the places that are left."""
    if threshold is not None or not len(risk):
        return (risk >= (threshold or 0)).astype(float)
    edge = top_edge(truth, risk)
    above, tied = risk > edge, risk == edge
    return above + tied * (FLAGGED_SHARE - truth.people @ above) / (truth.people @ tied)


def top_edge(truth: Truth, risk: np.ndarray) -> float:
    return float(np.quantile(risk, 1 - FLAGGED_SHARE, weights=truth.people, method="inverted_cdf"))


def logits_of(risk: np.ndarray) -> np.ndarray:
    return logit(np.clip(risk, RISK_FLOOR, 1 - RISK_FLOOR))


def level_shift(truth: Truth, logits: np.ndarray) -> float:
    """The number whose addition to the logits makes the mean risk the observed one."""
    rate = truth.rate
    bracket = logit(rate) - logits.max() - 1, logit(rate) - logits.min() + 1
    from scipy.optimize import brentq  # slow to import, and most jobs only pass through this module

    return float(brentq(lambda shift: np.log(truth.weights @ expit(logits + shift) / rate), *bracket, xtol=1e-8))


def logistic_fit(truth: Truth, design: np.ndarray) -> np.ndarray:
    """Weighted, unpenalised coefficients of a design whose first column is ones; NaN if they do not converge."""
    coefficients = np.zeros(design.shape[1])
    coefficients[0] = logit(truth.rate)
    for _ in range(100):
        fitted = expit(design @ coefficients)
        curvature = (design.T * (truth.weights * fitted * (1 - fitted))) @ design
        step = np.linalg.lstsq(curvature, (truth.weights * (truth.labels - fitted)) @ design)[0]
        coefficients += step / max(1.0, np.abs(step).max() / (1 + 0.5 * np.abs(coefficients).max()))
        if np.abs(step).max() < 1e-5:
            return coefficients
    return coefficients * np.nan


def _mean(weights: np.ndarray, values: np.ndarray) -> float:
    return float(weights @ values / weights.sum()) if weights.any() else np.nan
