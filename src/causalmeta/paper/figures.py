"""Figures 2 to 6: the paper's synthetic experiments, with the default learner and expert beside the paper's."""

from collections.abc import Mapping
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.ticker import MaxNLocator

from causalmeta.paper import design
from causalmeta.paper.design import DKT, FAMILIES, MAML, OWN_CORRELATION, PAPER, Family, Variant
from causalmeta.paper.worlds import over_worlds, rows_of, with_change
from causalmeta.report.methods import METHOD, finished, labels_phrase
from causalmeta.report.run import Run
from causalmeta.report.style import GUIDE, Figure, line_style, panels

Shifts = Mapping[str, float]
"""By target, from the smallest."""

AXES = {
    "shift": "Shift of the target",
    "questions": "Questions to the simulated expert",
    "auroc": "AUROC",
    "negative_transfer": "Log-loss less that of no transfer",
}
NOISE = {"truth": 0, **design.TURNED}
SPREAD = "Points are means over worlds, and bars their standard deviation, cut off at the edge of the panel."
ALL_TARGETS = "All targets"


class Column(NamedTuple):
    """What one column of panels shows, at each label budget."""

    trials: pl.DataFrame
    lines: Mapping[Variant, dict[str, Any]]
    metric: str = "auroc"
    along: str = "shift"
    title_end: str = ""


def experiment_1(run: Run, metrics: pl.DataFrame, shifts: Shifts, budgets: list[str]) -> Figure:
    lines = {}
    for family in FAMILIES:
        lines[family.causal] = _look(family.learner, 0, "causal")
        lines[family.correlation] = _look(family.learner, 1, "correlation")
        if family is PAPER:
            lines[OWN_CORRELATION] = _look(family.learner, 2, "correlation, own labels")
        lines[family.global_prior] = _look(family.global_prior.learner, 0, "global prior")
    lines |= {family.no_transfer: _look(family.no_transfer.learner, 0, "no transfer") for family in FAMILIES}
    trials = pl.concat(_against_no_transfer(_trials(metrics, shifts), family) for family in FAMILIES)
    caption = (
        "Experiment 1: AUROC (left) and negative transfer (right; above zero, transfer does harm) against the shift. "
        "No transfer is bnn for the paper's learners and logistic for the default ones. "
        "Causal embeddings are the true ones, an upper bound. A target's correlation embedding comes from all its "
        f'training labels, or, for "own labels", from those that it adapts on. {SPREAD}'
    )
    return _by_budget([Column(trials, lines), Column(trials, lines, "negative_transfer")], budgets, caption)


def _against_no_transfer(trials: pl.DataFrame, family: Family) -> pl.DataFrame:
    members = [family.learner, family.global_prior.learner, family.no_transfer.learner]
    return with_change(
        trials.filter(pl.col("learner").is_in(members)), "log_loss", family.no_transfer, "negative_transfer"
    )


def experiment_2(run: Run, metrics: pl.DataFrame, shifts: Shifts, budgets: list[str]) -> Figure:
    lines = {}
    for family in FAMILIES:
        lines[family.causal] = _look(family.learner, 0, "causal oracle (upper bound)")
        lines[family.with_expert] = _look(family.learner, 3, "simulated expert (upper bound)")
        lines[family.global_prior] = _look(family.global_prior.learner, 0, "global prior")
    lines |= {baseline: _look(baseline.learner) for baseline in (MAML, DKT)}
    lines |= {family.no_transfer: _look(family.no_transfer.learner, 0, "no transfer") for family in FAMILIES}
    task, shift = list(shifts.items())[-1]
    traced = metrics.filter(pl.col("questions").is_not_null(), task=task).with_columns(shift=pl.lit(shift))
    interviewed = {family.with_expert: lines[family.with_expert] for family in FAMILIES}
    questions = Column(traced, interviewed, along="questions", title_end=f", shift {shift:g}")
    caption = (
        f"Experiment 2: AUROC against the shift after {traced['questions'].max()!s} questions (left), and against the "
        f"number of questions at shift {shift:g} (right). The simulated expert has τ = {design.EXPERIMENT_2_TAU:g}, "
        f"and its learner's source embeddings have noise of standard deviation {design.ADDITIVE_NOISE:g}. "
        f"The oracle has the true embeddings of sources and target. {SPREAD}"
    )
    return _by_budget([Column(_trials(metrics, shifts), lines), questions], budgets, caption)


def embedding_noise(run: Run, metrics: pl.DataFrame, shifts: Shifts, budgets: list[str]) -> Figure:
    columns = []
    for family in FAMILIES:
        lines = {
            family.oracle(name): _look(family.learner, number, f"noise {noise:g}")
            for number, (name, noise) in enumerate(NOISE.items())
        }
        lines[family.global_prior] = _look(family.global_prior.learner, 0, "global prior")
        columns.append(Column(_trials(metrics, shifts), lines))
    caption = (
        "Imperfect causal discovery (C.1): AUROC when noise turns every embedding and keeps its length, for the "
        f"paper's learner (left) and the default one (right). {SPREAD}"
    )
    return _by_budget(columns, budgets, caption, sharey="row")


def expert_noise(run: Run, placement_errors: pl.DataFrame, shifts: Shifts) -> Figure:
    lines = [
        (family, family.choice, tau, _expert_look(family, number, f"τ = {tau:g}"))
        for family in FAMILIES
        for number, tau in enumerate(reversed(design.TAUS))
    ]
    return _error_curves(placement_errors, shifts, lines, "Expert noise (C.2): a higher τ is a more reliable expert.")


def question_choice(run: Run, placement_errors: pl.DataFrame, shifts: Shifts) -> Figure:
    names = {"bald": "BALD", "variance": "least variance", "random": "random"}
    lines = [
        (family, choice, design.CHOICE_TAU, _expert_look(family, number, names[choice]))
        for family in FAMILIES
        for number, choice in enumerate((family.choice, "random"))
    ]
    caption = f"Chosen against random questions (C.3), at τ = {design.CHOICE_TAU:g}."
    return _error_curves(placement_errors, shifts, lines, caption)


def _trials(metrics: pl.DataFrame, shifts: Shifts) -> pl.DataFrame:
    return finished(metrics).with_columns(shift=pl.col("task").replace_strict(shifts))


def _look(learner: str, variant: int = 0, note: str = "") -> dict[str, Any]:
    return line_style(learner, variant) | {"label": f"{learner}: {note}" if note else learner}


def _expert_look(family: Family, variant: int, note: str) -> dict[str, Any]:
    return line_style(family.learner, variant) | {"label": f"{family.posterior} posterior: {note}", "marker": None}


def _by_budget(columns: list[Column], budgets: list[str], caption: str, **options: Any) -> Figure:
    canvas, axes = panels(len(budgets), len(columns), extra_width=1.5, **options)
    numbers = [_panel(plot, columns[column], budgets[row]) for (row, column), plot in np.ndenumerate(axes)]
    return _with_legend(canvas, numbers, caption)


def _panel(plot: Any, column: Column, budget: str) -> pl.DataFrame:
    trials, lines, metric, along, title_end = column
    chosen = pl.concat(rows_of(trials, variant) for variant in lines).filter(budget=budget)
    numbers = over_worlds(chosen, [*METHOD, "budget", "shift", "questions"], metric).sort(along, maintain_order=True)
    places = numbers[along].unique().to_numpy()
    # Lines stand a little apart, or their bars would hide each other.
    offsets = 0.009 * np.ptp(places) * (np.arange(len(lines)) - (len(lines) - 1) / 2)
    for (variant, look), offset in zip(lines.items(), offsets, strict=True):
        rows = rows_of(numbers, variant)
        x, mean, sd = (rows[name].to_numpy() for name in (along, "mean", "sd"))
        plot.vlines(x + offset, mean - sd, mean + sd, color=look["color"], linewidth=0.7, alpha=0.55)
        plot.plot(x + offset, mean, **look)
    # The limits follow the means, here and in panels that share the axis, since one wide bar would flatten every line.
    means = np.concatenate(
        [line.get_ydata() for one in plot.get_shared_y_axes().get_siblings(plot) for line in one.lines]
    )
    margin = max(0.2 * np.ptp(means), 0.01)
    plot.set_ylim(means.min() - margin, min(means.max() + margin, 1.003 if metric == "auroc" else np.inf))
    if metric == "negative_transfer":
        plot.axhline(0, **GUIDE)
    plot.set(title=labels_phrase(budget) + title_end, xlabel=AXES[along], ylabel=AXES[metric])
    if along == "shift" and len(places) <= 8:
        plot.set_xticks(places, [f"{place:g}" for place in places])
    else:
        plot.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return numbers.select(pl.lit(metric).alias("metric"), pl.all())


def _error_curves(
    errors: pl.DataFrame, shifts: Shifts, lines: list[tuple[Family, Any, float, dict[str, Any]]], caption: str
) -> Figure:
    titles = {task: f"Shift {shift:g}" for task, shift in shifts.items()}
    errors = pl.concat(
        errors.with_columns(panel=name) for name in (pl.col("task").replace(titles), pl.lit(ALL_TARGETS))
    )
    names = [*dict.fromkeys(titles.values()), ALL_TARGETS]
    columns = min(len(names), 3)
    canvas, axes = panels(ceil(len(names) / columns), columns, extra_width=-0.5 * columns, sharex=True)
    numbers = []
    for family, choice, tau, look in lines:
        chosen = errors.filter(posterior=family.posterior, choice=choice, tau=tau)
        numbers.append(over_worlds(chosen, ["posterior", "choice", "tau", "panel", "questions"], "rmse"))
        for plot, name in zip(axes.flat, names, strict=False):
            rows = numbers[-1].filter(panel=name)
            mean, error = rows["mean"].to_numpy(), (rows["sd"] / rows["worlds"].sqrt()).to_numpy()
            plot.fill_between(rows["questions"], mean - error, mean + error, color=look["color"], alpha=0.12, lw=0)
            plot.plot(rows["questions"], mean, **look)
            plot.set_title(name)
    for plot in axes.flat:
        plot.set_ylim(bottom=0)
        plot.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5], integer=True))
        plot.set_visible(plot.has_data())
    for plot in axes[-1]:
        plot.set_xlabel(AXES["questions"])
    for plot in axes[:, 0]:
        plot.set_ylabel("RMSE of the embedding")
    caption += (
        " The error of the inferred embedding as a simulated expert answers, for the paper's posterior and the default "
        "one (particles). Lines are means over worlds, and bands one standard error."
    )
    return _with_legend(canvas, numbers, caption, columns=2)


def _with_legend(canvas: Any, numbers: list[pl.DataFrame], caption: str, columns: int = 3) -> Figure:
    handles = {line.get_label(): line for plot in canvas.axes for line in plot.get_legend_handles_labels()[0]}
    canvas.legend(handles=list(handles.values()), loc="outside upper center", ncols=columns)
    canvas.set_figheight(canvas.get_figheight() + 0.18 * ceil(len(handles) / columns))
    return Figure(canvas, pl.concat(numbers), caption)
