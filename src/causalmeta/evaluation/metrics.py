"""Scores of predicted risks. The weighted ones take a column of weights per bootstrap resample."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

RISK_FLOOR = 1e-7


def score(labels: np.ndarray, risk: np.ndarray) -> dict[str, float]:
    """Every metric. Both classes must be present."""
    weighted = weighted_scores(labels, risk, np.ones((len(labels), 1)))
    return {
        **{name: float(values[0]) for name, values in weighted.items()},
        "auprc": average_precision(labels, risk),
        "mcc": matthews(labels, risk > labels.mean()),
        "calibration_slope": calibration_slope(labels, risk),
        "mean_risk": float(risk.mean()),
        "observed_rate": float(labels.mean()),
    }


def weighted_scores(labels: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    losses = np.stack([log_losses(labels, risk), (risk - labels) ** 2, np.ones(len(labels))]).astype(weights.dtype)
    log_loss, brier, people = losses @ weights
    return {"auroc": auroc(labels, risk, weights), "log_loss": log_loss / people, "brier": brier / people}


def log_losses(labels: np.ndarray, risk: np.ndarray) -> np.ndarray:
    risk = risk.astype(float)
    return -np.log(np.maximum(np.where(labels == 1, risk, 1 - risk), RISK_FLOOR))


def auroc(labels: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a case outranks a control, ties counting half; NaN for a resample without both."""
    cases, controls = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
    cases = cases[np.argsort(risk[cases])]
    # Half of each control goes just before the first case that it does not beat, and half before the first above it.
    slots = np.concatenate([np.searchsorted(risk[cases], risk[controls], side) for side in ("left", "right")])
    halves = np.full(len(slots), 0.5, weights.dtype)
    placed = sparse.coo_array((halves, (slots, np.tile(controls, 2))), shape=(len(cases) + 1, len(labels)))
    below = np.cumsum(placed.tocsr() @ weights, axis=0, dtype=float)
    with np.errstate(invalid="ignore"):
        return (weights[cases] * below[:-1]).sum(axis=0) / (weights[cases].sum(axis=0) * below[-1])


def average_precision(labels: np.ndarray, risk: np.ndarray) -> float:
    case_risks = np.sort(risk[labels == 1])
    flagged_cases = len(case_risks) - np.searchsorted(case_risks, case_risks)
    flagged = len(risk) - np.searchsorted(np.sort(risk), case_risks)
    return float(np.mean(flagged_cases / flagged))


def matthews(labels: np.ndarray, flagged: np.ndarray) -> float:
    return float(np.corrcoef(labels, flagged)[0, 1]) if 0 < flagged.sum() < len(flagged) else 0.0


def calibration_slope(labels: np.ndarray, risk: np.ndarray) -> float:
    """The coefficient of a logistic regression on logit(risk): below 1, risks are too extreme. NaN if undefined."""
    x = logit(np.clip(risk.astype(float), RISK_FLOOR, 1 - RISK_FLOOR))
    cases, controls = x[labels == 1], x[labels == 0]
    if x.std() < 1e-4 or cases.min() >= controls.max() or controls.min() >= cases.max():
        return np.nan
    design = np.stack([np.ones_like(x), (x - x.mean()) / x.std()])
    coefficients = np.array([logit(labels.mean(dtype=float)), 0.0])
    for _ in range(100):
        fitted = expit(coefficients @ design)
        step = np.linalg.solve((design * fitted * (1 - fitted)) @ design.T, design @ (labels - fitted))
        coefficients += step / max(1.0, np.abs(step).max() / (1 + np.abs(coefficients).max()))
        if np.abs(step).max() < 1e-6:
            return float(coefficients[1] / x.std())
    return np.nan


def net_benefit(labels: np.ndarray, risk: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """True positives per person, less false positives weighted by the threshold's odds."""
    true, false = ((labels == c).sum() - np.searchsorted(np.sort(risk[labels == c]), thresholds) for c in (1, 0))
    return (true - false * thresholds / (1 - thresholds)) / len(labels)
