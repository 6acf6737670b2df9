"""Figure 1: the fitted map from embeddings to priors."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.patches import Circle

from causalmeta.paper.design import PAPER
from causalmeta.report.run import Run
from causalmeta.report.style import Figure, panels


def prior_geometry(run: Run, geometry: pl.DataFrame, shifts: Mapping[str, float]) -> Figure:
    numbers = geometry.filter(seed=0).with_columns(shift=pl.col("task").replace_strict(shifts, default=None))
    is_target, sigma = numbers["shift"].is_not_null().to_numpy(), numbers["sigma"][0]
    position = numbers["z_1"].to_numpy()
    colours = colormaps["viridis"](0.9 * (position - position.min()) / np.ptp(position))
    canvas, axes = panels(1, 2, extra_width=1.5)
    canvas.set_figheight(3.6)
    views = (("z", "Embeddings z", "the sources' mean"), ("prior", "Priors N(θ + Wz, σ²I)", "θ, the global prior"))
    for plot, (name, title, origin) in zip(axes[0], views, strict=True):
        points = numbers.select(f"{name}_1", f"{name}_2").to_numpy()
        plot.scatter(*points[~is_target].T, 20, colours[~is_target], label="source")
        plot.scatter(*points[is_target].T, 45, colours[is_target], marker="D", edgecolors="k", label="target, by shift")
        plot.scatter(0, 0, 70, "k", marker="+", label=origin, zorder=3)
        for point, shift in zip(points[is_target], numbers["shift"].drop_nulls(), strict=True):
            plot.annotate(f"{shift:g}", point, xytext=(0, 7), textcoords="offset points", ha="center")
        plot.set(title=title, xlabel="First principal axis", ylabel="Second principal axis")
        plot.set_aspect("equal", "datalim")
        plot.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3, handlelength=1, columnspacing=1)
    for point, colour in zip(points, colours, strict=True):
        plot.add_patch(Circle(tuple(point), sigma, color=colour, alpha=0.15, linewidth=0, zorder=0))
    caption = (
        f"The first world's true embeddings (left), and the priors that {PAPER.learner} has learned to give them "
        f"(right). A task has one colour in both. Each disc's radius is the prior's σ, {sigma:g}."
    )
    return Figure(canvas, numbers, caption)
