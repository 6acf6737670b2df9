"""Plots of one set of risks against what happened. They show only what `evaluation.shareable` lets through."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import seaborn as sns
from matplotlib.axes import Axes

from causalmeta.evaluation import shareable
from causalmeta.evaluation.truth import Truth
from causalmeta.report.style import COLOURS, GUIDE, decision_axes, panels, percent

MAIN_COLOUR = COLOURS["causal_laplace"]


def plot_calibration(outcomes: Any, risk: Any, ax: Axes | None = None, **weighing: Any) -> Axes:
    """Observed against predicted risk: a smooth curve with its 95% band, and bins where there are at least two."""
    ax, truth = ax or panels(1, 1, extra_width=0.6)[1][0, 0], Truth.of(outcomes, **weighing)
    return draw_calibration(ax, shareable.calibration_curve(truth, risk), shareable.calibration_bins(truth, risk))


def draw_calibration(ax: Axes, curve: pl.DataFrame, bins: pl.DataFrame) -> Axes:
    if bins.is_empty():
        return _nothing(ax)
    if len(curve):
        ax.fill_between(curve["predicted"], curve["low"], curve["high"], color=MAIN_COLOUR, alpha=0.15, linewidth=0)
        sns.lineplot(curve.to_pandas(), x="predicted", y="observed", color=MAIN_COLOUR, label="smoothed", ax=ax)
    if len(bins) > 1 or curve.is_empty():
        bars = (bins["observed"] - bins["low"], bins["high"] - bins["observed"])
        ax.errorbar(bins["predicted"], bins["observed"], bars, fmt="o", color="black", linewidth=0.8, label="groups")
    ax.axline((0, 0), slope=1, **GUIDE)
    span = (0, min(1.1 * max(*curve["predicted"], *bins["predicted"], *bins["observed"]), 1))
    ax.set(xlim=span, ylim=span, xlabel="Predicted risk", ylabel="Observed risk")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(percent)
    ax.legend(loc="upper left")
    return ax


def plot_net_benefit(
    outcomes: Any, risks: Any, thresholds: Any = None, ax: Axes | None = None, **weighing: Any
) -> Axes:
    """Decision curves of one array of risks, or of a mapping from names to several."""
    ax, truth = ax or panels(1, 1, extra_width=0.6)[1][0, 0], Truth.of(outcomes, **weighing)
    if not shareable.publishable(truth):
        return _nothing(ax)
    named = risks if isinstance(risks, Mapping) else {"model": risks}
    return draw_net_benefit(ax, {name: shareable.decision_curve(truth, r, thresholds) for name, r in named.items()})


def draw_net_benefit(ax: Axes, curves: Mapping[str, pl.DataFrame]) -> Axes:
    colours = [MAIN_COLOUR, *sns.color_palette("colorblind", len(curves) + 3)[::2] * 2]
    for (name, curve), colour in zip(curves.items(), colours, strict=False):
        sns.lineplot(x=curve["threshold"], y=1000 * curve["net_benefit"], color=colour, label=name, ax=ax)
    decision_axes(ax, pl.concat(curves.values()))
    ax.legend(loc="upper right")
    return ax


def _nothing(ax: Axes) -> Axes:
    ax.text(0.5, 0.5, f"Not shown: {shareable.TOO_FEW}", ha="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax
