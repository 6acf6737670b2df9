"""Figures that compare the methods on one cohort."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import polars as pl
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from causalmeta.evaluation.holdout import ALL, cases_in
from causalmeta.evaluation.intervals import mean_with_intervals
from causalmeta.report.methods import (
    ADVISED,
    INTERVALS,
    METHOD,
    ORIGINS,
    TITLES,
    attainable,
    budget_order,
    caveats,
    finished,
    first_variants,
    labels_phrase,
    named,
)
from causalmeta.report.run import Run
from causalmeta.report.style import GUIDE, Figure, decision_axes, line_style, panels, percent, side_legend

LEGEND_INCHES = 3.6
MOST_PANELS = 6
PLAIN_NAMES = {
    "hierarchical": "Borrowing from all sources alike",
    "logistic": "No borrowing: logistic regression",
    "age_sex": "Age and sex alone",
    "conditions": "Number of conditions alone",
}


def _lines(numbers: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, dict[str, Any]]]:
    """Each method's rows, with its style and label."""
    for (learner,), variants in numbers.group_by("learner", maintain_order=True):
        for variant, ((method,), rows) in enumerate(variants.group_by("method", maintain_order=True)):
            yield rows, line_style(learner, variant) | {"label": method}


def comparison(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame, budget: str) -> Figure:
    notes = caveats(run, metrics.filter(budget=budget))
    numbers = mean_with_intervals(finished(metrics), resamples).filter(budget=budget)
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
    return Figure(canvas, numbers, f"Means over the targets with {labels_phrase(budget)}. {INTERVALS}{notes}")


def learning_curves(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame) -> Figure:
    numbers, budgets = _by_budget(finished(metrics), resamples)
    views = {"Learners": first_variants(run.marked(numbers))}
    variants = numbers.filter(learner=numbers["learner"][0])
    if variants["method"].n_unique() > 1:
        views["Embeddings"] = pl.concat([variants, numbers.filter(learner="hierarchical")])
    canvas, axes = panels(len(views), 2, extra_width=LEGEND_INCHES)
    for plots, (title, view) in zip(axes, views.items(), strict=True):
        for plot, metric in zip(plots, ("auroc", "log_loss"), strict=True):
            for number, (rows, style) in enumerate(_lines(view)):
                places = [budgets.index(budget) for budget in rows["budget"]]
                plot.plot(places, rows[metric], zorder=20 - number / 10, **style)
                if number == 0 and metric == "auroc":
                    bounds = rows[f"{metric}_low"], rows[f"{metric}_high"]
                    plot.fill_between(places, *bounds, color=style["color"], alpha=0.15, linewidth=0)
            _budget_axis(plot, budgets)
            plot.set_ylabel(TITLES[metric])
        _cap(plots[1], view["log_loss"].to_numpy())
        plots[0].set_title(title)
        side_legend(plots[1])
    caption = "Means over the targets against the label budget. The band is the first method's interval. "
    return Figure(
        canvas, numbers, f"{caption}{INTERVALS} The worst log-losses may lie off the top.{caveats(run, metrics)}"
    )


def _cap(plot: Any, losses: np.ndarray) -> None:
    """A learner with nothing to go on would flatten every other curve."""
    low, high = losses.min(), min(losses.max(), losses.min() + 3 * (np.quantile(losses, 0.75) - losses.min()))
    if high > low:
        plot.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def borrowing(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame) -> Figure:
    """AUROC against the labels spent, for the first learner and the simple baselines, and nothing that flatters."""
    trials = attainable(finished(metrics))
    own = trials.filter(pl.col("embedding") != "none", pl.col("learner") == pl.col("learner").first())
    advised, alone = (own.filter(pl.col("origin").is_in(ADVISED) == side).head(1) for side in (True, False))
    origins = advised.select("method", "origin").rows()
    labels = {method: f"… and {ORIGINS[origin]}" for method, origin in origins}
    if alone.is_empty():
        labels = {method: f"Borrowing with {ORIGINS[origin]}" for method, origin in origins}
    for method, embedding in alone.select("method", "embedding").rows():
        labels[method] = "Borrowing by the disease's name" if embedding == "names" else f"Borrowing by {embedding}"
    labels |= {learner: name for learner, name in PLAIN_NAMES.items() if learner in trials["method"]}
    labels = labels or {method: method for method in trials["method"].head(1)}
    if not labels:
        canvas, axes = panels(1, 1, extra_width=1)
        axes[0, 0].set_axis_off()
        axes[0, 0].set_title(note := "Every method here is an upper bound. Add logistic to learners.")
        return Figure(canvas, trials.select(METHOD), note)
    trials = trials.filter(pl.col("method").is_in(list(labels)))
    numbers, budgets = _by_budget(trials, resamples)
    canvas, axes = panels(1, 1, extra_width=3.6)
    canvas.set_figheight(3.7)
    plot, lines = axes[0, 0], {}
    for (method, learner, origin), rows in numbers.group_by("method", "learner", "origin", maintain_order=True):
        style = line_style(learner, int(origin in ADVISED)) | {"linewidth": 1.8, "markersize": 4.5}
        places = [budgets.index(budget) for budget in rows["budget"]]
        if learner in ("age_sex", "conditions"):
            style |= {"linestyle": ":", "linewidth": 1.3, "markersize": 3}
        elif origin not in ADVISED and learner != "hierarchical":
            plot.fill_between(places, rows["auroc_low"], rows["auroc_high"], color=style["color"], alpha=0.12, lw=0)
        (lines[method],) = plot.plot(places, rows["auroc"], label=labels[method], **style)
    order = [*alone["method"], *(method for method in labels if method not in alone["method"])]
    plot.legend(handles=[lines[method] for method in order], loc="center left", bbox_to_anchor=(1.02, 0.5), fontsize=9)
    _budget_axis(plot, budgets)
    targets = trials["task"].n_unique()
    plot.set_ylabel(f"AUROC, mean of {targets} diseases" if targets > 1 else "AUROC")
    informed = numbers.filter(pl.col("auroc") != 0.5)
    if len(informed):
        plot.set_ylim(bottom=informed["auroc_low"].to_numpy().min() - 0.01)
    plot.grid(axis="y", color="#EEEEEE")
    plot.set_axisbelow(True)
    caption = "What borrowing from other diseases adds at each label budget. With no labels, a learner that borrows "
    caption += f"nothing can only guess, at 0.5, which may lie off the bottom. Bands are intervals. {INTERVALS}"
    return Figure(canvas, numbers, caption + caveats(run, trials))


def _by_budget(trials: pl.DataFrame, resamples: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    budgets = budget_order(trials)
    numbers = mean_with_intervals(trials, resamples)
    return numbers.sort(pl.col("budget").cast(pl.Enum(budgets)), maintain_order=True), budgets


def _budget_axis(plot: Any, budgets: list[str]) -> None:
    in_cases = any(map(cases_in, budgets)) and all(cases_in(budget) or budget in ("0", ALL) for budget in budgets)
    plot.set_xticks(range(len(budgets)), [budget.split()[0] if in_cases else budget for budget in budgets])
    plot.set_xlabel("Labelled cases" if in_cases else "Labelled people")


def _grid(count: int, extra_width: float = 0) -> tuple[Any, list[Any]]:
    columns = count if count <= 3 else 2 if count == 4 else 3
    canvas, axes = panels(ceil(count / columns), columns, extra_width)
    for plot in axes.flat[count:]:
        plot.remove()
    return canvas, list(axes.flat[:count])


def calibration_plots(run: Run, metrics: pl.DataFrame, calibration: pl.DataFrame, budget: str) -> Figure:
    trials = first_variants(finished(metrics)).filter(budget=budget)
    schema = trials.select("method", *METHOD, "task", "seed", "repeat", predicted=0.0, observed=0.0).clear()
    numbers = pl.concat([schema, named(calibration).filter(budget=budget)], how="diagonal_relaxed")
    numbers = numbers.select(schema.columns).join(trials, "method", how="semi", maintain_order="left")
    canvas, plots = _grid(trials["method"].n_unique())
    rates = trials["observed_rate"].to_numpy()
    span = (rates.min() / 10, min(rates.max() * 10, 1))
    for plot, (rows, style) in zip(plots, _lines(trials), strict=True):
        curves = numbers.filter(method=style["label"]).partition_by("task", "seed", "repeat")
        for curve in curves:
            alpha = max(0.25, len(curves) ** -0.4)
            plot.plot(curve["predicted"], curve["observed"], color=style["color"], alpha=alpha, linewidth=0.9)
        plot.plot(span, span, **GUIDE | {"color": "#777777", "linestyle": "--", "zorder": 3})
        plot.set(xscale="log", yscale="log", xlim=span, ylim=span, xlabel="Predicted risk", ylabel="Observed risk")
        plot.set_title(style["label"].replace(" (", "\n("))
        plot.text(0.04, 0.92, _slopes(rows["calibration_slope"].drop_nulls()), transform=plot.transAxes, fontsize=8)
        for axis in (plot.xaxis, plot.yaxis):
            axis.set(major_formatter=percent, minor_formatter=NullFormatter(), major_locator=LogLocator(subs=(1, 3)))
            if span[1] > 500 * span[0]:
                axis.set_major_locator(LogLocator())
    caption = (
        f"Calibration with {labels_phrase(budget)}: a smoothed curve for each target and draw of the labels, or for a "
        "random selection where there are many. Slopes are the median of all, then the 10th to 90th centile."
    )
    return Figure(canvas, numbers, caption + caveats(run, trials))


def _slopes(slopes: pl.Series) -> str:
    if slopes.is_empty():
        return "no slope: the risks do not vary"
    middle, low, high = np.quantile(slopes, [0.5, 0.1, 0.9])
    return f"slope {middle:.2f}" + f" ({low:.2f} to {high:.2f})" * (len(slopes) > 1)


def decision_curves(run: Run, metrics: pl.DataFrame, decisions: pl.DataFrame, budget: str) -> Figure:
    trials = metrics.filter(budget=budget)
    points = first_variants(decisions).filter(budget=budget)
    # Each seed's thresholds follow its own test people's rate, and only those that all have are averaged.
    in_all = pl.col("seed").n_unique().over("task", "threshold") == pl.col("seed").n_unique().over("task")
    seeds = points.filter(in_all).group_by("method", *METHOD, "task", "threshold", maintain_order=True)
    numbers = seeds.agg(pl.mean("net_benefit", "treat_all")).sort("threshold", maintain_order=True)
    tasks = trials.group_by("task", maintain_order=True).agg(pl.mean("observed_rate"))
    tasks = tasks.filter(pl.col("task").is_in(numbers["task"].to_list()))
    caption = f"Decision curves with {labels_phrase(budget)}: means over the draws of labels."
    if len(tasks) > MOST_PANELS:
        chosen = np.linspace(0, len(tasks) - 1, MOST_PANELS).round().astype(int)
        tasks = tasks.sort("observed_rate", "task", descending=True)[chosen]
        caption += " These targets run from the commonest to the rarest; the CSV has all."
    canvas, plots = _grid(len(tasks), LEGEND_INCHES - 1)
    for plot, task in zip(plots, tasks["task"], strict=True):
        for rows, style in _lines(curves := numbers.filter(task=task)):
            plot.plot(rows["threshold"], 1000 * rows["net_benefit"], **style | {"markevery": 4})
        decision_axes(plot, curves)
        plot.set_title(run.title_of(task))
    canvas.legend(*plots[0].get_legend_handles_labels(), loc="outside right center")
    return Figure(canvas, numbers, caption + caveats(run, trials))


def question_curves(run: Run, metrics: pl.DataFrame) -> Figure:
    traced = named(metrics).filter(pl.col("questions").is_not_null(), budget="0")
    numbers = traced.group_by("method", *METHOD, "questions", maintain_order=True).agg(
        pl.col("auroc", "log_loss").mean()
    )
    canvas, axes = panels(1, 2, extra_width=LEGEND_INCHES + 0.8)
    for plot, metric in zip(axes[0], ("auroc", "log_loss"), strict=True):
        for rows, style in _lines(numbers):
            plot.plot(rows["questions"], rows[metric], **style)
        plot.set(xlabel="Questions answered", ylabel=TITLES[metric])
        plot.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[0, 0].set_title("With no labels to adapt on")
    side_legend(axes[0, 1])
    caption = "Means over the targets with no labels to adapt on, as the answers come in."
    return Figure(canvas, numbers, caption + caveats(run, traced))
