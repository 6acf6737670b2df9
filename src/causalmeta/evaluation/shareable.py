"""Scores and curves as they may be published: each has passed the gate in `core.disclosure`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from causalmeta.core.disclosure import MIN_CELL, coarse, enough, is_small, quantile, share_at_least
from causalmeta.evaluation import metrics
from causalmeta.evaluation.influence import Estimate, with_intervals
from causalmeta.evaluation.metrics import Confusion, logits_of
from causalmeta.evaluation.truth import Truth

MOST_BINS = 10
CASES_PER_BIN = 10
CURVE_POINTS = 25
FEWEST_FOR_BEND = 50
"""With fewer cases, the smooth calibration curve is a line in the logit."""
RUNGS = 4
"""Thresholds for each doubling of the odds."""
TOO_FEW = f"fewer than {MIN_CELL} cases or controls"


def publishable(truth: Truth) -> bool:
    return bool(enough(truth.cases.sum(), truth.controls.sum()))


def scores(truth: Truth, risk: Any, threshold: float | None = None) -> dict[str, Estimate]:
    """`with_intervals`, rounded; all NaN where there are too few cases or controls."""
    risk = truth.risks(risk)
    exact = with_intervals(truth, risk, threshold)
    if not publishable(truth):
        return dict.fromkeys(exact, Estimate(np.nan))
    exact |= {name: Estimate(value) for name, value in smoothed_scores(truth, risk, threshold).items()}
    # Smoothed and extreme shares have no interval yet.
    found, cases = exact["sensitivity"].value, truth.cases.sum()
    flagged = found * cases / exact["ppv"].value if exact["ppv"].value > 0 else np.nan
    for name, people in (("sensitivity", cases), ("ppv", flagged)):
        exact[name] = _wilson(exact[name].value, people) if np.isnan(exact[name].low) else exact[name]
    return {name: Estimate(*coarse(estimate).tolist()) for name, estimate in exact.items()}


def columns_of(estimates: Mapping[str, Estimate]) -> dict[str, float | None]:
    """Each rounded, beside its `_low` and `_high`."""
    return {
        name + end: None if np.isnan(value) else float(coarse(value))
        for name, estimate in estimates.items()
        for end, value in zip(("", "_low", "_high"), estimate, strict=True)
    }


def smoothed_scores(truth: Truth, risk: np.ndarray, threshold: float | None = None) -> dict[str, float]:
    """Stand-ins for those scores of flagged people whose two-by-two table has a small cell."""

    def has_small_cell(flagged: np.ndarray) -> bool:
        return is_small(
            *(np.sum(group & (flagged == side)) for group in (truth.cases, truth.controls) for side in (0, 1))
        )

    found: dict[str, float] = {}
    if has_small_cell(metrics.flags(truth, risk, threshold) > 0):
        table = _smoothed(truth, risk, metrics.top_edge(truth, risk) if threshold is None else threshold)
        found |= {"sensitivity": float(table.sensitivity), "ppv": float(table.ppv)}
    if has_small_cell(risk > truth.rate):
        found["mcc"] = _smoothed(truth, risk, truth.rate).mcc
    return found


def calibration_bins(truth: Truth, risk: Any) -> pl.DataFrame:
    """`predicted`, `observed` (Aalen-Johansen), `low` and `high`, in bins of rising risk with about equal cases."""
    risk, rows = truth.risks(risk), []
    for members in _bins(truth, risk):
        part = truth.within(members, adjusted=False)
        error = np.linalg.norm(part.weights * (part.labels - part.rate)) / (part.rate * (1 - part.rate))
        bounds = expit(logits_of(np.array(part.rate)) + 1.96 * error * np.array([-1, 1]))
        rows.append(coarse([part.people @ risk[members], part.rate, *bounds], 3).tolist())
    return pl.DataFrame(rows, dict.fromkeys(("predicted", "observed", "low", "high"), pl.Float64), orient="row")


def calibration_curve(truth: Truth, risk: Any) -> pl.DataFrame:
    """The same columns from a smooth fit, over the middle 98% of risks; empty where it is undefined."""
    x = logits_of(truth.risks(risk))
    grid = observed = error = np.zeros(0)
    low, middle, high = (quantile(x, share) for share in (0.01, 0.5, 0.99))
    if publishable(truth) and high - low > 0.01:
        bends = min(truth.cases.sum(), truth.controls.sum()) >= FEWEST_FOR_BEND and len(np.unique(x)) > 2

        def basis(logits: np.ndarray) -> np.ndarray:
            scaled = (logits - middle) / (high - low)
            return np.column_stack([np.ones(len(scaled)), scaled, np.hypot(scaled, 0.25)][: 2 + bends])

        design, grid = basis(x), np.linspace(low, high, CURVE_POINTS)
        coefficients = metrics.logistic_fit(truth, design)
        fitted = expit(design @ np.nan_to_num(coefficients))
        curvature = (design.T * (truth.weights * fitted * (1 - fitted))) @ design
        moves = np.linalg.pinv(curvature) @ (design.T * (truth.weights * (truth.labels - fitted)))
        observed = basis(grid) @ coefficients
        error = 1.96 * np.sqrt(np.einsum("ij,jk,ik->i", basis(grid), moves @ moves.T, basis(grid)))
    columns = {"predicted": grid, "observed": observed, "low": observed - error, "high": observed + error}
    return pl.DataFrame({name: coarse(expit(logits), 3) for name, logits in columns.items()}).drop_nans()


def thresholds_for(rate: float) -> np.ndarray:
    """Risk thresholds that suit a disease: odds from a quarter of its own to eight times them, on one fixed ladder."""
    rung = np.round(RUNGS * logits_of(np.array(rate)) / np.log(2))
    return np.unique(coarse(expit(np.log(2) * (rung + np.arange(-2 * RUNGS, 3 * RUNGS + 1)) / RUNGS), 2).clip(max=0.99))


def decision_curve(truth: Truth, risk: Any, thresholds: Any = None) -> pl.DataFrame:
    """`threshold`, `net_benefit` and `treat_all`. The curve is smoothed, and empty for too few people."""
    risk = truth.risks(risk)
    if not publishable(truth):
        return pl.DataFrame(schema=dict.fromkeys(("threshold", "net_benefit", "treat_all"), pl.Float64))
    edges = thresholds_for(truth.rate) if thresholds is None else np.asarray(thresholds, float)
    tables = {"net_benefit": _smoothed(truth, risk, edges), "treat_all": Confusion(1, 1, truth.rate)}
    return pl.DataFrame({"threshold": edges} | {name: coarse(each.net_benefit(edges)) for name, each in tables.items()})


def _bins(truth: Truth, risk: np.ndarray) -> list[np.ndarray]:
    """Tied risks stay together, and a bin with too few cases or controls joins its neighbour."""
    if not publishable(truth):
        return []
    rarer = min(truth.cases, truth.controls, key=np.sum)
    count = min(MOST_BINS, max(rarer.sum() // CASES_PER_BIN, min(3, rarer.sum() // MIN_CELL)))
    # Cuts by the outcomes' ranks would bias each bin's rate, so they are by the variance that the risks predict.
    cuts = np.quantile(risk, np.arange(1, count) / count, weights=risk * (1 - risk) + 1e-9, method="inverted_cdf")
    number, waiting = np.searchsorted(cuts, risk), np.zeros(len(risk), bool)
    bins: list[np.ndarray] = []
    for each in range(count):
        waiting = waiting | (number == each)
        if enough(np.sum(waiting & truth.cases), np.sum(waiting & truth.controls)):
            bins, waiting = [*bins, waiting], np.zeros(len(risk), bool)
    bins[-1] |= waiting
    return bins


def _smoothed(truth: Truth, risk: np.ndarray, thresholds: Any) -> Confusion:
    x = logits_of(risk)
    x = np.clip(x, quantile(x, 0), quantile(x, 1)) if np.ptp(x) else x  # one extreme person would show in a mean
    edges = logits_of(np.asarray(thresholds))
    shares = (share_at_least(x[group], truth.weights[group], edges) for group in (truth.cases, truth.controls))
    return Confusion(next(shares), next(shares), truth.rate)


def _wilson(share: float, people: float) -> Estimate:
    margin = 1.96 * np.sqrt(people * share * (1 - share) + 0.96) * np.array([-1, 1])
    return Estimate(share, *np.clip((people * share + 1.92 + margin) / (people + 3.84), 0, 1).tolist())
