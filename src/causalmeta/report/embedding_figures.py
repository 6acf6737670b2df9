"""Figures 7 and 8: where each embedding puts the diseases."""

from collections.abc import Callable
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.textpath import TextPath

from causalmeta.report.run import Run
from causalmeta.report.style import COLOURS, Figure, panels

PER_ROW = 3
LONGEST_NAME = 40
"""Panels grow with the tasks' names, up to this many characters."""
GROUP_COLOURS = [COLOURS[name] for name in ("causal_laplace", "causal_vi", "maml", "dkt", "hierarchical", "boosting")]
MANY_COLOURS = [to_hex(colormaps["tab20"](place)) for place in (*range(0, 20, 2), *range(1, 20, 2))]
MOST_NAMED = 40
"""Of more tasks than this, only targets are named."""
SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)])
GAPS = (5, 14, 24)
HOW = "for the first seed. Colours are disease groups, and hollow markers targets. Blanks count as the sources' mean."


def components(run: Run, geometry: pl.DataFrame) -> Figure:
    def draw(plot: Any, rows: pl.DataFrame) -> np.ndarray:
        plot.set(xlabel=f"PC1 ({rows['pc1_share'][0]:.1%})", ylabel=f"PC2 ({rows['pc2_share'][0]:.1%})")
        plot.ticklabel_format(scilimits=(-3, 4))
        plot.margins(0.15)
        return rows["pc1", "pc2"].to_numpy()

    numbers = _first_seed(run, geometry)
    caption = (
        f"The task embeddings on their first two principal components, with the variance that each explains, {HOW}"
    )
    shown = numbers["embedding", "task", "role", "group", "pc1", "pc2", "pc1_share", "pc2_share"]
    return Figure(_draw_tasks(numbers, draw), shown, caption)


def neighbour_graphs(run: Run, geometry: pl.DataFrame) -> Figure:
    numbers = _first_seed(run, geometry)
    ring = numbers.sort("group", maintain_order=True)["task"].unique(maintain_order=True).to_list()
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(ring)) / len(ring)
    place = dict(zip(ring, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))

    def draw(plot: Any, rows: pl.DataFrame) -> np.ndarray:
        edges = set(rows.select("task", "neighbours").explode("neighbours").drop_nulls().rows())
        for task, neighbour in sorted(edges):
            mutual = (neighbour, task) in edges
            style = {"color": "#555555", "linewidth": 1.2} if mutual else {"color": "#BBBBBB", "linewidth": 0.8}
            plot.plot(*np.column_stack([place[task], place[neighbour]]), zorder=1, **style)
        reach = 1.2 + 0.05 * min(LONGEST_NAME, max(map(len, ring)))
        plot.set(xlim=(-reach, reach), ylim=(-1.25, 1.25), aspect="equal")
        plot.set_axis_off()
        return np.array([place[task] for task in rows["task"]])

    caption = f"Each task joined to its three nearest neighbours, darker where the choice is mutual, {HOW}"
    shown = numbers["embedding", "task", "role", "group", "neighbours"].explode("neighbours")
    return Figure(_draw_tasks(numbers, draw), shown.rename({"neighbours": "neighbour"}), caption)


def _first_seed(run: Run, geometry: pl.DataFrame) -> pl.DataFrame:
    return geometry.filter(seed=0).join(run.tasks, on="task", maintain_order="left")


def _draw_tasks(numbers: pl.DataFrame, draw: Callable[[Any, pl.DataFrame], np.ndarray]) -> Any:
    """A panel per embedding. `draw` prepares it and says where the tasks go."""
    parts = numbers.partition_by("embedding")
    lines = ceil(len(parts) / PER_ROW)
    canvas, axes = panels(lines, ceil(len(parts) / lines), extra_width=1.6)
    room = 1 + 0.025 * min(LONGEST_NAME, max(map(len, numbers["task"])))
    crowded = numbers["task"].n_unique() > MOST_NAMED
    canvas.set_size_inches(canvas.get_size_inches() * room * (1.6 if crowded else 1))
    groups = numbers["group"].unique(maintain_order=True)
    palette = GROUP_COLOURS if len(groups) <= len(GROUP_COLOURS) else MANY_COLOURS
    colours = dict(zip(groups, cycle(palette)))
    labelled = []
    for plot, rows in zip(axes.flat, parts, strict=False):
        points, edges = draw(plot, rows), [colours[group] for group in rows["group"]]
        faces = ["white" if role == "target" else edge for role, edge in zip(rows["role"], edges, strict=True)]
        plot.scatter(*points.T, s=30, facecolors=faces, edgecolors=edges, linewidths=1.2, zorder=2)
        plot.set_title(rows["embedding"][0])
        named = np.flatnonzero((rows["role"] == "target") | (not crowded))[:MOST_NAMED]
        labelled.append((plot, points[named], rows["task"][named].to_list()))
    for plot in axes.flat[len(parts) :]:
        plot.set_axis_off()
    dot: dict[str, Any] = {"marker": "o", "linestyle": "", "markersize": 5.5}
    keys = [Line2D([], [], color=colour, label=group or "source", **dot) for group, colour in colours.items()]
    keys += [Line2D([], [], color="#555555", markerfacecolor="white", label="target", **dot)] * (
        "target" in numbers["role"]
    )
    canvas.legend(handles=keys, loc="outside right center", handlelength=1)
    canvas.draw_without_rendering()
    for plot, points, names in labelled:
        _label(plot, points, names)
    return canvas


def _label(plot: Any, points: np.ndarray, names: list[str]) -> None:
    """Each name beside its point and inside the panel, where it covers least. Lengths are in typographic points."""
    scale = 72 / plot.figure.dpi
    spots, corners = plot.transData.transform(points) * scale, plot.get_window_extent().get_points() * scale
    taken = [(spot, np.array([3.5, 3.5])) for spot in spots]
    for point, spot, name in zip(points, spots, names, strict=True):
        half = np.array([TextPath((0, 0), name.replace("$", "S"), size=7).get_extents().width / 2, 3.5])
        offsets = np.vstack([SIDES * (half + gap) for gap in GAPS])
        places = spot + offsets
        cost = np.repeat(GAPS, len(SIDES)) / 4
        cost += sum(np.clip(half + size - np.abs(places - centre), 0, None).prod(axis=1) for centre, size in taken)
        cost += 50 * np.clip([corners[0] - places + half, places + half - corners[1]], 0, None).sum(axis=(0, 2))
        if not plot.axison:  # on a ring, names point outwards
            cost -= np.tile(SIDES @ point / np.hypot(*SIDES.T), len(GAPS))
        best = int(cost.argmin())
        taken.append((places[best], half))
        leader = {"arrowstyle": "-", "color": "#999999", "linewidth": 0.4, "shrinkA": 0} if best >= len(SIDES) else None
        style = {"textcoords": "offset points", "ha": "center", "va": "center", "fontsize": 7, "arrowprops": leader}
        plot.annotate(name, point, offsets[best], **style).set_in_layout(False)
