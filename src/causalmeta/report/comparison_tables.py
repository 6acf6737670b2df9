"""Tables that compare the methods on one cohort."""

import polars as pl

from causalmeta.core.errors import listing
from causalmeta.evaluation.intervals import RESAMPLED, mean_of_seeds, mean_with_errors, mean_with_intervals
from causalmeta.evaluation.label_worth import YARDSTICK, labels_to_match
from causalmeta.report.methods import (
    FLAGGING,
    INTERVALS,
    METHOD,
    TITLES,
    budget_order,
    caveats,
    finished,
    labels_phrase,
    named,
    origin_notes,
)
from causalmeta.report.run import Run
from causalmeta.report.tables import Table, rounded, with_interval, with_sd

MOST_TARGET_COLUMNS = 8
SMALL_IF_RARE = ("brier", "log_loss", "mean_risk", "observed_rate")
CALIBRATION = ["calibration_slope", "calibration_intercept"]
EACH_DRAW = "Calibration is judged for each target and draw: the median, then the 10th to 90th centile."


def by_target(run: Run, metrics: pl.DataFrame, budget: str, shown: list[str]) -> Table:
    """Tables 1 and 6. Scores with a standard error get an interval, and the others an SD."""
    trials, keys = finished(metrics).filter(budget=budget), ["method", *METHOD, "task"]
    bounded = [name for name in shown if f"{name}_se" in trials.columns]
    numbers = trials.group_by(keys, maintain_order=True).agg(
        pl.col(shown).mean(), pl.col(shown).std().name.suffix("_sd")
    )
    if bounded:
        numbers = numbers.join(mean_with_errors(trials, keys, bounded).drop(bounded), keys, maintain_order="left")
    cells = []
    for name in shown:
        cell = _with_interval(name) if name in bounded else with_sd(name, f"{name}_sd")
        prefix = f"{TITLES[name]} " * (len(shown) > 1)
        means = mean_of_seeds(trials, ["method"], [name])
        cells += [
            numbers.select(Method="method", Target=prefix + pl.col("task"), cell=cell),
            means.select(Method="method", Target=pl.lit(f"{prefix}Mean of targets"), cell=rounded(name)),
        ]
    across = "Target" if trials["task"].n_unique() <= MOST_TARGET_COLUMNS else "Method"
    spread = f". {INTERVALS}" if bounded else ": mean (SD) over the seeds and draws of labels."
    caption = (
        f"{' and '.join(TITLES[name] for name in shown)} on each target's test people, adapted on "
        f"{labels_phrase(budget)}{spread}{' MCC flags risks above the prevalence.' * ('mcc' in shown)}"
    )
    return Table(numbers, caption + caveats(run, trials), pl.concat(cells).pivot(across, values="cell"))


def summary(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame) -> Table:
    trials, keys = finished(metrics), [*METHOD, "budget"]
    plain = ["auprc", "mcc", "mean_risk", "observed_rate"]
    numbers = mean_with_intervals(trials, resamples)
    for more in (_calibration(trials, keys), mean_of_seeds(trials, keys, plain)):
        numbers = numbers.join(more, keys, maintain_order="left")
    shown = numbers.select(
        *_comparison(),
        *(_with_centiles(name).alias(TITLES[name]) for name in CALIBRATION),
        *(rounded(name, _digits(name)).alias(TITLES[name]) for name in plain),
    )
    caption = f"Means over targets at each label budget. {INTERVALS} {FLAGGING} {EACH_DRAW}"
    return Table(numbers, caption + caveats(run, trials), shown)


def paired(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame) -> Table:
    """Every variant of the first learner against every other method."""
    trials = finished(metrics)
    leaders = trials.filter(learner=trials["learner"][0])["method"].unique(maintain_order=True)
    numbers = pl.concat(
        mean_with_intervals(trials, resamples, leader).select(pl.lit(leader).alias("first"), pl.all())
        for leader in leaders
    )
    caption = f"The first method's mean over targets, less the other's. {INTERVALS} {FLAGGING}{caveats(run, trials)}"
    return Table(numbers, caption, numbers.select(pl.col("first").alias("First method"), *_comparison(1)))


def cases_to_match(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame) -> Table:
    trials = finished(metrics)
    if YARDSTICK not in trials["learner"] or trials["learner"].n_unique() < 2:
        return Table(pl.DataFrame({"note": [f"List {YARDSTICK} and another learner under learners."]}), "No yardstick.")
    numbers = labels_to_match(trials, resamples)
    most, unit = numbers["most"][0], numbers["unit"][0]

    def count(column: str) -> pl.Expr:
        return pl.col(column).map_elements(
            lambda need: f"{float(f'{need:.2g}'):,.0f}" if need <= most else f"over {most:,.0f}", pl.String
        )

    bounded = pl.format("{} ({} to {})", *map(count, ("needs", "needs_low", "needs_high")))
    cell = pl.when(pl.col("needs_low") > most).then(count("needs")).otherwise(bounded)
    shown = numbers.select("budget", Method="method", cell=cell).pivot("budget", values="cell")
    titles = {budget: f"With {budget}{' labels' * ('case' not in budget)}" for budget in budget_order(trials)}
    caption = (
        f"How many labelled {unit} {YARDSTICK} needs to match each method's mean AUROC, read off its own curve between "
        f'the budgets. "Over {most:,.0f}" means that it fell short with its largest budget. {INTERVALS}'
    )
    shown = shown.select("Method", *(pl.col(budget).alias(title) for budget, title in titles.items()))
    return Table(numbers, caption + caveats(run, trials), shown)


def by_subgroup(run: Run, subgroups: pl.DataFrame, budget: str) -> Table:
    caption = f"Results by subgroup with {labels_phrase(budget)}, as means over the targets that can be shown."
    if "variable" not in subgroups.columns:
        note = "No subgroups: the cohort has no predictor named sex or age. Name others under subgroups."
        return Table(pl.DataFrame({"note": [note]}), caption)
    trials, keys = named(subgroups), ["method", *METHOD, "budget", "variable", "group"]
    scored, plain = trials.drop_nulls("auroc"), ["sensitivity", "ppv", "mean_risk", "observed_rate"]
    noted = trials.filter(pl.col("note") != "").group_by(*keys, "note", maintain_order=True)
    notes = noted.agg(pl.col("task").unique(maintain_order=True)).with_columns(
        note=pl.format("{}: {}", pl.col("task").map_elements(lambda tasks: listing(tasks, 4), pl.String), "note")
    )
    numbers = trials.group_by(keys, maintain_order=True).agg(
        targets=pl.col("task").filter(pl.col("auroc").is_not_null()).n_unique()
    )
    for more in (
        mean_with_errors(scored, keys, ["auroc", "log_loss", "brier"]),
        _calibration(scored, keys),
        mean_of_seeds(scored, keys, plain),
        notes.group_by(keys).agg(pl.col("note").str.join("; ")),
    ):
        numbers = numbers.join(more, keys, how="left", maintain_order="left")
    display = numbers.filter(budget=budget).select(
        pl.col("method").alias("Method"),
        pl.format("{} {}", "variable", "group").alias("Group"),
        pl.col("targets").alias("Targets"),
        *(_with_interval(name).alias(TITLES[name]) for name in ("auroc", "brier")),
        *(_with_centiles(name).alias(TITLES[name]) for name in CALIBRATION),
        *(rounded(name, _digits(name)).alias(TITLES[name]) for name in plain),
        pl.col("note").alias("Note"),
    )
    return Table(numbers, f"{caption} {INTERVALS} {FLAGGING} {EACH_DRAW}{origin_notes(numbers)}", display)


def every_trial(run: Run, metrics: pl.DataFrame) -> Table:
    """The CSV has a row per trial, less its count of cases, which may be small; readers get a row per target."""
    typical = (pl.median(name) if name in CALIBRATION else pl.mean(name) for name in TITLES)
    shown = finished(metrics).group_by("method", "task", "budget", maintain_order=True).agg(typical)
    names = {"method": "Method", "task": "Target", "budget": "Labels"} | TITLES
    caption = "Every metric for each target and label budget: means over draws, but medians for calibration. "
    caption += f"The CSV has each draw, with standard errors. {FLAGGING}{caveats(run, metrics)}"
    return Table(named(metrics).drop("cases"), caption, shown.rename(names))


def _calibration(trials: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    each = pl.col(CALIBRATION)
    centiles = (each.quantile(share / 100, "linear").name.suffix(f"_p{share}") for share in (10, 90))
    return trials.group_by(keys).agg(each.median(), *centiles)


def _with_centiles(name: str) -> pl.Expr:
    spread = with_interval(name, f"{name}_p10", f"{name}_p90", 2)
    return pl.when(pl.col(f"{name}_p10") < pl.col(f"{name}_p90")).then(spread).otherwise(rounded(name, 2))


def _digits(name: str) -> int:
    return 4 if name in SMALL_IF_RARE else 3


def _with_interval(name: str, more_digits: int = 0) -> pl.Expr:
    return with_interval(name, f"{name}_low", f"{name}_high", _digits(name) + more_digits)


def _comparison(more_digits: int = 0) -> list[pl.Expr]:
    scores = (_with_interval(name, more_digits).alias(TITLES[name]) for name in RESAMPLED)
    return [pl.col("method").alias("Method"), pl.col("budget").alias("Labels"), *scores]
