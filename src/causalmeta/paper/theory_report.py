"""How section 6's statements fare."""

from collections.abc import Mapping

import polars as pl

from causalmeta.paper.design import ADDITIVE_NOISE, PAPER, TURNED
from causalmeta.paper.worlds import theory_with_gains
from causalmeta.report.methods import labels_phrase
from causalmeta.report.run import Run
from causalmeta.report.style import GUIDE, Figure, line_style, panels
from causalmeta.report.tables import Table, rounded

SETTINGS = {
    "truth": "true embeddings",
    **{name: f"turned by noise {noise:g}" for name, noise in TURNED.items()},
    "noisy": f"added noise {ADDITIVE_NOISE:g}, simulated expert",
}
MEANS = {
    "ood_error": "Out-of-distribution error",
    "causal_error": "Causal error",
    "expert_error": "Expert error",
    "prior_risk": "Prior-induced risk",
    "mismatch": "Mismatch",
    "bound": "Bound",
    "condition_number": "Condition number of W",
}
SHARES = {
    "condition_met": "Condition met",
    "met_with_condition_number": "With the condition number",
    "causal_prior_wins": "Causal prior wins",
}


def bound(run: Run, theory: pl.DataFrame, metrics: pl.DataFrame, budget: str) -> Figure:
    numbers = theory_with_gains(theory, metrics, PAPER.global_prior, budget)
    canvas, axes = panels(1, 2, extra_width=1.5)
    canvas.set_figheight(3.6)
    left, right = axes[0]
    for variant, (embedding, label) in enumerate(SETTINGS.items()):
        rows = numbers.filter(embedding=embedding)
        look = line_style(PAPER.learner, variant) | {"linestyle": "", "markeredgewidth": 0.6, "alpha": 0.6}
        left.plot(rows["bound"], rows["mismatch"], label=label, **look)
        right.plot(rows["error_ratio"], rows["excess"], **look)
    left.set(title="Proposition 4", xlabel="Bound", ylabel="Measured mismatch", xscale="log", yscale="log")
    left.plot([0.05, 1], [0.05, 1], **GUIDE)
    left.annotate("mismatch = bound", (1, 1), xytext=(3, -3), textcoords="offset points", color="#555555")
    right.set_xscale("symlog", linthresh=1)
    right.set(
        title="Theorem 5", xlabel="Causal and expert errors / OOD error", ylabel="Brier score, causal less global"
    )
    right.axhline(0, **GUIDE)
    right.axvline(1, **GUIDE)
    for axis in (left.xaxis, left.yaxis, right.xaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    canvas.legend(loc="outside upper center", ncols=len(SETTINGS), handlelength=1)
    broken, vacuous = (numbers["mismatch"] > numbers["bound"]).sum(), (numbers["bound"] >= 1).sum()
    met = numbers.filter(pl.col("error_ratio") <= 1)["excess"]
    caption = (
        f"A point is {PAPER.learner} on one target's test people. Left: its prior mismatch in Brier score against "
        f"Proposition 4's bound. Of {len(numbers):,} cases, {broken:,} break the bound, and in {vacuous:,} it is at "
        "least 1, which no difference of Brier scores can exceed. Right: how it compares with the global prior after "
        f"{labels_phrase(budget)}. Theorem 5 promises a point below zero if it lies far enough left of 1; "
        f"{(met > 0).sum():,} of the {len(met):,} points left of 1 lie above it."
    )
    return Figure(canvas, numbers, caption)


def diagnostics(
    run: Run, theory: pl.DataFrame, metrics: pl.DataFrame, shifts: Mapping[str, float], budget: str
) -> Table:
    numbers = theory_with_gains(theory, metrics, PAPER.global_prior, budget).with_columns(
        shift=pl.col("task").replace_strict(shifts),
        condition_met=pl.col("error_ratio") <= 1,
        met_with_condition_number=pl.col("error_ratio") * pl.col("condition_number") <= 1,
        causal_prior_wins=pl.col("excess") <= 0,
    )
    means = numbers.group_by("embedding", "shift").agg(pl.col(*MEANS, *SHARES).mean())
    shown = means.sort(pl.col("embedding").cast(pl.Enum(list(SETTINGS))), "shift").select(
        pl.col("embedding").replace(SETTINGS).alias("Embeddings"),
        pl.col("shift").map_elements("{:g}".format, pl.String).alias("Shift"),
        *(rounded(name, 2).alias(title) for name, title in (MEANS | SHARES).items()),
    )
    caption = (
        f"Section 6 for {PAPER.learner}, with the Brier score as the loss: means over worlds. The last three columns "
        "are shares of worlds: those that meet Theorem 5's condition at its most lenient (C = 1); those that still do "
        "when the errors are multiplied by the condition number of W, which the proof drops; and those in which the "
        f"causal prior beats the global one after {labels_phrase(budget)}. The CSV has every world."
    )
    return Table(numbers, caption, shown)
