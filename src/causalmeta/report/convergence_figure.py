"""The figure of a network learning Bayes's answer."""

import polars as pl

from causalmeta.report.discovery_plots import BLUE
from causalmeta.report.style import GUIDE, Figure, panels


def convergence_figure(estimates: pl.DataFrame) -> Figure:
    """`estimates` has `datasets_seen`, `exact` and `network`, with a row for each edge of each test dataset."""
    error = (pl.col("network") - pl.col("exact")).abs().mean().alias("error")
    curve = estimates.group_by("datasets_seen").agg(error).sort("datasets_seen")
    canvas, grid = panels(2, 2)
    *scatters, line = grid.ravel()
    for axes, row in zip(scatters, (0, 2 * len(curve) // 3 - 1, -1), strict=True):
        seen, mean_error = curve.row(row)
        shown = estimates.filter(pl.col("datasets_seen") == seen)
        axes.plot([0, 1], [0, 1], **GUIDE)
        axes.scatter(shown["exact"], shown["network"], s=5, color=BLUE, alpha=0.35, linewidths=0)
        title = f"After {seen:,} datasets: error {mean_error:.3f}"
        axes.set(xlabel="Exact edge probability", ylabel="Network's edge probability", title=title)
    line.semilogx(curve["datasets_seen"], curve["error"], "o-", color=BLUE)
    line.xaxis.set_major_formatter("{x:,.0f}")
    line.xaxis.set_minor_formatter("")
    line.set(xlabel="Training datasets seen", ylabel="Mean absolute error", ylim=(0, None))
    caption = (
        "A network that is shown only datasets and their true graphs approaches the exact Bayesian posterior, which "
        "it never sees. Each point is one edge of a held-out, three-variable linear-Gaussian dataset; the exact "
        "probability sums over all 25 graphs. It also uses the variables' units, which the network is not shown, so "
        "the error cannot reach zero. Datasets seen counts repeats."
    )
    return Figure(canvas, estimates, caption)
