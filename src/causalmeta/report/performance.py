"""A predictor's performance in words and small tables, for the terminal and the card."""

from collections.abc import Mapping
from typing import Any

from causalmeta.evaluation.performance import Performance

SCORES = {
    "auroc": ("AUROC", "{:.3f}"),
    "brier": ("Brier score", "{:.4f}"),
    "observed_rate": ("Observed risk", "{:.2%}"),
    "mean_risk": ("Mean predicted risk", "{:.2%}"),
    "calibration_intercept": ("Calibration intercept", "{:.2f}"),
    "calibration_slope": ("Calibration slope", "{:.2f}"),
    "sensitivity": ("Sensitivity", "{:.0%}"),
    "ppv": ("PPV", "{:.1%}"),
}


def shown(row: Mapping[str, Any], score: str) -> tuple[str, str]:
    """A score and its interval, either of which may be empty."""
    value, low, high = (row.get(score + end) for end in ("", "_low", "_high"))
    form = SCORES[score][1].format
    return "" if value is None else form(value), "" if low is None else f"({form(low)} to {form(high)})"


def heading(found: Performance) -> str:
    horizon = f", at {found.horizon:g} years" if found.horizon else ""
    return (
        f"{found.design}: {found.people} people, {found.cases} cases{horizon}" + " (simulated data)" * found.simulated
    )


def describe(found: Performance) -> str:
    width = max(len(row["method"]) for row in found.scores)
    lines = [heading(found), "", f"{'':{width}}  {'AUROC (95% interval)':22}  Brier score"]
    lines += [
        f"{row['method']:{width}}  {' '.join(shown(row, 'auroc')):22}  {shown(row, 'brier')[0]}".rstrip()
        for row in found.scores
    ]
    own = {score: " ".join(shown(found.scores[0], score)).strip() for score in SCORES}
    calibration = [f"{SCORES[s][0]}: {own[s]}" for s in ("observed_rate", "mean_risk", "calibration_slope") if own[s]]
    parts = (lines, calibration, found.notes, found.verdict)
    return "\n\n".join("\n".join(part) for part in parts if part)
