"""Plots of a posterior over graphs, of an intervention's effect, and of a network learning Bayes's answer."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

import matplotlib.figure
import numpy as np
import polars as pl

from causalmeta.data.errors import InputError
from causalmeta.data.files import PathLike, atomic_file
from causalmeta.report.style import GUIDE, Figure, panels, side_legend

BLUE = "#0072B2"
DIRECTED = 0.75
"""The share of an edge's probability that one direction needs to be drawn as an arrow."""


def save_plot(canvas: matplotlib.figure.Figure, path: PathLike, note: str) -> None:
    if Path(path).suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"Cannot draw {path}: name a .png, .pdf or .svg file.")
    canvas.supxlabel(note, x=0.005, ha="left", fontsize=7, color="#555555")
    with atomic_file(path) as staged:
        canvas.savefig(staged)


def _short(name: str) -> str:
    return fill(name, 18, max_lines=2, placeholder="…")


def draw_graph(names: Sequence[str], edges: np.ndarray) -> matplotlib.figure.Figure:
    size, labels = len(names), [_short(name) for name in names]
    canvas, ((ring, grid),) = panels(1, 2)
    side = max(3.8, 1.4 + 0.3 * size)
    canvas.set_size_inches(2 * side + 0.6, side)

    angles = np.pi / 2 - 2 * np.pi * np.arange(size) / size
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    ring.scatter(*places.T, color="black", s=25, zorder=3)
    for label, (x, y) in zip(labels, 1.08 * places, strict=True):
        across = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        ring.text(x, y, label, ha=across, va="center" if abs(y) < 0.9 else "bottom" if y > 0 else "top", fontsize=8)
    joined = np.minimum(edges + edges.T, 1)
    for pair in zip(*np.nonzero(np.triu(joined >= 0.5)), strict=True):
        cause, effect = pair if edges[pair] >= edges[pair[::-1]] else pair[::-1]
        directed = edges[cause, effect] >= DIRECTED * joined[pair]
        head = {"arrowstyle": "-|>"} if directed else {"arrowstyle": "-", "linestyle": "--"}
        style = {**head, "color": BLUE, "alpha": joined[pair] ** 2, "linewidth": 1.4, "shrinkA": 5, "shrinkB": 5}
        ring.annotate("", places[effect], places[cause], arrowprops=style)
    ring.set(xlim=(-1.6, 1.6), ylim=(-1.3, 1.3), aspect=1, title="Likely edges (dashed: direction uncertain)")
    ring.set_axis_off()

    grid.imshow(np.ma.masked_where(np.eye(size, dtype=bool), edges), cmap="Blues", vmin=0, vmax=1)
    for cause, effect in np.argwhere(edges >= 0.1):
        chance = edges[cause, effect]
        colour = "white" if chance > 0.6 else "black"
        grid.text(effect, cause, f"{100 * chance:.0f}", ha="center", va="center", fontsize=7, color=colour)
    grid.set_xticks(range(size), labels, rotation=90, fontsize=8)
    grid.set_yticks(range(size), labels, fontsize=8)
    grid.set(xlabel="Effect", ylabel="Cause", title="Probability of each edge (%)")
    return canvas


def draw_effect(table: pl.DataFrame, treatment: str, outcome: str, level: float) -> matplotlib.figure.Figure:
    canvas, ((axes,),) = panels(1, 1)
    canvas.set_size_inches(7, 3.6)
    table, few = table.sort("value"), len(table) <= 5
    for low, high, alpha, whom in (("low", "high", 0.15, "an individual"), ("mean_low", "mean_high", 0.4, "the mean")):
        if not table[low].has_nulls():
            style = {"color": BLUE, "alpha": alpha, "label": f"{100 * level:g}% interval of {whom}"}
            draw = axes.vlines if few else axes.fill_between
            draw(table["value"], table[low], table[high], linewidth=8 * few, **style)
    axes.plot(table["value"], table["mean"], "o" if few else "-", color=BLUE, label="Mean")
    if few:
        axes.set_xticks(table["value"])
        axes.margins(x=0.3)
    title = f"Probability of any effect: {table['p_effect'][0]:.2f}"
    axes.set(xlabel=fill(f"{treatment}, set from outside", 55), ylabel=fill(outcome, 40), title=title)
    side_legend(axes)
    return canvas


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
