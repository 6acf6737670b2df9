"""How much each person moves each score, from which come standard errors and a bootstrap that refits nothing.

Counting a person once more adds about their influence to the score. Censoring weights are held fixed, which errs
towards wide intervals.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, stdtrit

from causalmeta.evaluation import metrics
from causalmeta.evaluation.truth import Truth

SHARES = ("auroc", "brier", "sensitivity", "ppv", "mean_risk", "observed_rate")
"""The scores that lie between 0 and 1."""
WITH_INTERVALS = (*SHARES, "log_loss", "calibration_slope", "calibration_intercept")


class Estimate(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float = np.nan
    high: float = np.nan


def influences(
    truth: Truth, risk: np.ndarray, scores: Mapping[str, float], threshold: float | None = None
) -> dict[str, np.ndarray]:
    """For each of `WITH_INTERVALS`, a value for each person who counts. `scores` are those of `metrics.score`."""
    labels, weights, x = truth.labels, truth.weights, metrics.logits_of(risk)
    flagged = metrics.flags(truth, risk, threshold)
    fitted = expit(x + scores["calibration_intercept"])
    return {
        "auroc": _auroc(truth, risk),
        "log_loss": _of_mean(weights, metrics.log_losses(labels, risk)),
        "brier": _of_mean(weights, (risk - labels) ** 2),
        "sensitivity": _of_mean(weights * labels, flagged),
        "ppv": _of_mean(weights * flagged, labels),
        "mean_risk": _of_mean(truth.people, risk),
        "observed_rate": _of_mean(weights, labels),
        "calibration_intercept": weights * (labels - fitted) / (weights @ (fitted * (1 - fitted))),
        "calibration_slope": _slope(truth, x, scores["calibration_slope"]),
    }


def with_intervals(outcomes: Any, risk: Any, threshold: float | None = None, **weighing: Any) -> dict[str, Estimate]:
    """`metrics.score` with 95% intervals for the draw of these people. AUPRC and MCC have none."""
    truth = Truth.of(outcomes, **weighing)
    risk = truth.risks(risk)
    scores = metrics.score(truth, risk, threshold)
    moves = influences(truth, risk, scores, threshold) if truth.scorable else {}
    return {
        name: interval(truth, value, moves[name], name in SHARES) if name in moves else Estimate(value)
        for name, value in scores.items()
    }


def differences(outcomes: Any, risk: Any, other: Any, **weighing: Any) -> dict[str, Estimate]:
    """The scores of `risk` less those of `other`, with paired 95% intervals."""
    truth = Truth.of(outcomes, **weighing)
    if not truth.scorable:
        return dict.fromkeys(WITH_INTERVALS, Estimate(np.nan))
    scores = [metrics.score(truth, each) for each in (risk, other)]
    ours, theirs = (influences(truth, truth.risks(each), own) for each, own in zip((risk, other), scores, strict=True))
    return {name: interval(truth, scores[0][name] - scores[1][name], ours[name] - theirs[name]) for name in ours}


def interval(truth: Truth, value: float, influence: np.ndarray, share: bool = False) -> Estimate:
    """Student's, on as many degrees of freedom as the rarer class allows; a `share`'s is made on the logit scale."""
    fewest = min(truth.cases.sum(), truth.controls.sum())
    if fewest < 2 or not (error := np.sqrt(influence @ influence * fewest / (fewest - 1))) > 1e-12:
        return Estimate(value)
    margin = stdtrit(fewest - 1, 0.975) * error * np.array([-1, 1])
    if share and 0 < value < 1:
        return Estimate(value, *expit(logit(value) + margin / (value * (1 - value))).tolist())
    return Estimate(value, *(value + margin).tolist())


def _of_mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    weights = weights / (weights.sum() or np.nan)
    return weights * (values - weights @ values)


def _auroc(truth: Truth, risk: np.ndarray) -> np.ndarray:
    """From the share of the other class that each person outranks (DeLong and others, 1988)."""
    rank = np.unique(risk, return_inverse=True)[1]
    cases, controls = truth.weights * truth.cases, truth.weights * truth.controls

    def outranked(weights: np.ndarray) -> np.ndarray:
        tied = np.bincount(rank, weights) / weights.sum()
        return (np.cumsum(tied) - tied / 2)[rank]

    return _of_mean(cases, outranked(controls)) - _of_mean(controls, outranked(cases))


def _slope(truth: Truth, x: np.ndarray, slope: float) -> np.ndarray:
    if np.isnan(slope):
        return np.full(len(x), np.nan)
    fitted = expit(slope * x + metrics.level_shift(truth, slope * x))
    variance = truth.weights * fitted * (1 - fitted)
    centred = x - variance @ x / variance.sum()
    return truth.weights * (truth.labels - fitted) * centred / (variance @ centred**2)
