"""Figures that compare the methods on one cohort."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import polars as pl
from matplotlib.ticker import MaxNLocator

from causalmeta.evaluation.intervals import mean_with_intervals
from causalmeta.report.methods import BOOTSTRAP, METHOD, TITLES, caveats, finished, first_variants, labels_phrase, named
from causalmeta.report.run import Run
from causalmeta.report.style import GUIDE, Figure, line_style, panels, side_legend

LEGEND_INCHES = 3.2


def _percent(share: float, position: int) -> str:
    return f"{100 * share:.3g}%"


def _lines(numbers: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, dict[str, Any]]]:
    """Each method's rows, with its style and label."""
    for (learner,), variants in numbers.group_by("learner", maintain_order=True):
        for variant, ((method,), rows) in enumerate(variants.group_by("method", maintain_order=True)):
            yield rows, line_style(learner, variant) | {"label": method}


def comparison(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame, budget: str) -> Figure:
    notes = caveats(run, metrics.filter(budget=budget))
    numbers = mean_with_intervals(finished(metrics), named(resamples)).filter(budget=budget)
    canvas, axes = panels(1, 2, extra_width=1.5, sharey=True)
    canvas.set_figheight(1.2 + 0.22 * len(numbers))
    for plot, metric in zip(axes[0], ("auroc", "log_loss"), strict=True):
        for place, (row, style) in enumerate(_lines(numbers)):
            plot.hlines(place, row[f"{metric}_low"], row[f"{metric}_high"], color=style["color"])
            plot.plot(row[metric], [place], **style | {"markersize": 5})
        plot.set(xlabel=TITLES[metric], ylim=(len(numbers) - 0.5, -0.5))
        plot.xaxis.set_major_locator(MaxNLocator(4))
    axes[0, 0].set_yticks(range(len(numbers)), numbers["method"])
    axes[0, 0].set_title(f"With {labels_phrase(budget)}")
    return Figure(canvas, numbers, f"Means over the targets with {labels_phrase(budget)}. {BOOTSTRAP}{notes}")


def learning_curves(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame) -> Figure:
    numbers = mean_with_intervals(finished(metrics), named(resamples))
    budgets = sorted(set(numbers["budget"]), key=lambda budget: float(budget.replace("all", "inf")))
    numbers = numbers.sort(pl.col("budget").cast(pl.Enum(budgets)), maintain_order=True)
    views = {"Learners": first_variants(numbers)}
    variants = numbers.filter(learner=numbers["learner"][0])
    if variants["method"].n_unique() > 1:
        views["Embeddings"] = pl.concat([variants, numbers.filter(learner="hierarchical")])
    canvas, axes = panels(len(views), 2, extra_width=LEGEND_INCHES)
    for plots, (title, view) in zip(axes, views.items(), strict=True):
        for plot, metric in zip(plots, ("auroc", "log_loss"), strict=True):
            for number, (rows, style) in enumerate(_lines(view)):
                places = [budgets.index(budget) for budget in rows["budget"]]
                plot.plot(places, rows[metric], zorder=20 - number / 10, **style)
                if number == 0:
                    bounds = rows[f"{metric}_low"], rows[f"{metric}_high"]
                    plot.fill_between(places, *bounds, color=style["color"], alpha=0.15, linewidth=0)
            plot.set_xticks(range(len(budgets)), budgets)
            plot.set(xlabel="Labelled people", ylabel=TITLES[metric])
        _cap(plots[1], view["log_loss"].to_numpy())
        plots[0].set_title(title)
        side_legend(plots[1])
    caption = "Means over the targets against the number of labelled people. The band is the first method's interval. "
    return Figure(
        canvas, numbers, f"{caption}{BOOTSTRAP} The worst log-losses may lie off the top.{caveats(run, metrics)}"
    )


def _cap(plot: Any, losses: np.ndarray) -> None:
    """A learner with nothing to go on would flatten every other curve."""
    low, high = losses.min(), min(losses.max(), losses.min() + 3 * (np.quantile(losses, 0.75) - losses.min()))
    if high > low:
        plot.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def _curves(results: pl.DataFrame, budget: str, along: str, values: list[str]) -> pl.DataFrame:
    """Each learner's first variant, averaged over seeds."""
    points = first_variants(results).filter(budget=budget).group_by("method", *METHOD, along, maintain_order=True)
    return points.agg(pl.col(values).mean())


def calibration_plots(run: Run, metrics: pl.DataFrame, calibration: pl.DataFrame, budget: str) -> Figure:
    notes = caveats(run, metrics.filter(budget=budget))
    numbers = _curves(calibration, budget, "bin", ["mean_risk", "observed_rate", "pooled_slope"])
    count = numbers["method"].n_unique()
    columns = min(count, 3)
    canvas, axes = panels(ceil(count / columns), columns)
    for plot, (rows, style) in zip(axes.flat, _lines(numbers), strict=False):
        shown, slope = rows.drop_nulls("mean_risk").sort("bin"), rows["pooled_slope"][0]
        plot.axline((0, 0), slope=1, **GUIDE)
        plot.plot(shown["mean_risk"], shown["observed_rate"], **style)
        # Each panel has its own range, or one overconfident learner would squeeze all the others into a corner.
        span = (0, 1.1 * max([0.01, *shown["mean_risk"], *shown["observed_rate"]]))
        plot.set(xlim=span, ylim=span, title=style["label"], xlabel="Predicted risk", ylabel="Observed rate")
        plot.text(0.04, 0.92, "" if slope is None else f"slope {slope:.2f}", transform=plot.transAxes)
        for axis in (plot.xaxis, plot.yaxis):
            axis.set_major_formatter(_percent)
    for plot in axes.flat[count:]:
        plot.remove()
    caption = f"Calibration with {labels_phrase(budget)}, pooled over the targets, in bins of equal outcome variance. "
    return Figure(canvas, numbers, f"{caption}Bins with very few cases or controls are hidden.{notes}")


def decision_curves(run: Run, metrics: pl.DataFrame, decisions: pl.DataFrame, budget: str) -> Figure:
    notes = caveats(run, metrics.filter(budget=budget))
    numbers = _curves(decisions, budget, "threshold", ["net_benefit", "treat_all"])
    best = numbers["net_benefit"].to_numpy().max()
    useful = numbers.filter(pl.col("net_benefit") >= min(0.02 * best, best))["threshold"].max()
    numbers = numbers.filter(pl.col("threshold") <= useful)
    canvas, axes = panels(1, 1, extra_width=LEGEND_INCHES + 1)
    plot = axes[0, 0]
    for rows, style in _lines(numbers):
        plot.plot(rows["threshold"], 1000 * rows["net_benefit"], **style)
    plot.plot(rows["threshold"], 1000 * rows["treat_all"], label="treat everyone", **GUIDE | {"linestyle": "--"})
    plot.axhline(0, label="treat no one", **GUIDE)
    plot.set(xlabel="Risk threshold", ylabel="Net benefit per 1,000 people", ylim=(-100 * best, 1050 * best))
    plot.set_title(f"With {labels_phrase(budget)}")
    plot.xaxis.set_major_formatter(_percent)
    side_legend(plot)
    return Figure(canvas, numbers, f"Decision curves with {labels_phrase(budget)}, pooled over the targets.{notes}")


def question_curves(run: Run, metrics: pl.DataFrame) -> Figure:
    traced = named(metrics).filter(pl.col("questions").is_not_null(), budget="0")
    numbers = traced.group_by("method", *METHOD, "questions", maintain_order=True).agg(
        pl.col("auroc", "log_loss").mean()
    )
    canvas, axes = panels(1, 2, extra_width=LEGEND_INCHES + 0.8)
    for plot, metric in zip(axes[0], ("auroc", "log_loss"), strict=True):
        for rows, style in _lines(numbers):
            plot.plot(rows["questions"], rows[metric], **style)
        plot.set(xlabel="Questions to the simulated expert", ylabel=TITLES[metric])
        plot.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[0, 0].set_title("With no labels to adapt on")
    side_legend(axes[0, 1])
    return Figure(
        canvas,
        numbers,
        f"Means over the targets with no labels to adapt on, as a simulated expert answers.{caveats(run, traced)}",
    )
