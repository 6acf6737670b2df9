"""Plots of a posterior over graphs, and of an intervention's effect."""

from collections.abc import Sequence
from textwrap import fill, wrap

import matplotlib.figure
import numpy as np
import polars as pl

from causalmeta.core.paths import PathLike, as_path
from causalmeta.io.files import atomic_file
from causalmeta.io.outputs import check_plot
from causalmeta.report.style import panels, side_legend

BLUE = "#0072B2"
LABEL_WIDTH = 18
DIRECTED = 0.75
"""The share of an edge's probability that one direction needs to be drawn as an arrow."""
UNSURE = (0.1, 0.9)
"""Between these probabilities of any effect, the mean is a compromise, and is shown beside that with an effect."""


def save_plot(canvas: matplotlib.figure.Figure, path: PathLike, note: str) -> None:
    check_plot(as_path(path))
    canvas.supxlabel(note, x=0.005, ha="left", fontsize=7, color="#555555")
    with atomic_file(path) as staged:
        canvas.savefig(staged)


def short_labels(names: Sequence[str]) -> list[str]:
    """Two lines at most. A long name loses its middle, and gains its column's number if it then looks like another."""
    labels = []
    for name in names:
        lines = wrap(name, LABEL_WIDTH)
        labels.append("\n".join(lines if len(lines) <= 2 else [lines[0], "…" + name[1 - LABEL_WIDTH :]]))
    return [label + f" ({number})" * (labels.count(label) > 1) for number, label in enumerate(labels, 1)]


def draw_graph(names: Sequence[str], edges: np.ndarray) -> matplotlib.figure.Figure:
    size, labels = len(names), short_labels(names)
    canvas, ((ring, grid),) = panels(1, 2)
    side = max(3, 0.8 + 0.3 * size) + 0.09 * min(LABEL_WIDTH, max(map(len, names)))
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
    if UNSURE[0] < table["p_effect"][0] < UNSURE[1]:
        label = "Mean if there is an effect"
        axes.plot(table["value"], table["mean_if_effect"], "x" if few else "--", color="black", label=label)
    if few:
        axes.set_xticks(table["value"])
        axes.margins(x=0.3)
    title = f"Probability of any effect: {table['p_effect'][0]:.2f}"
    axes.set(xlabel=fill(f"{treatment}, set from outside", 55), ylabel=fill(outcome, 40), title=title)
    side_legend(axes)
    return canvas
