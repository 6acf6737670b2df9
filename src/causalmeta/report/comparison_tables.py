"""Tables that compare the methods on one cohort."""

import polars as pl

from causalmeta.evaluation.intervals import RESAMPLED, mean_of_seeds, mean_with_intervals
from causalmeta.report.methods import BOOTSTRAP, METHOD, TITLES, caveats, finished, labels_phrase, named, oracle_note
from causalmeta.report.run import Run
from causalmeta.report.tables import Table, rounded, with_interval, with_sd


def by_target(run: Run, metrics: pl.DataFrame, budget: str, shown: list[str]) -> Table:
    """Tables 1 and 6."""
    trials = finished(metrics).filter(budget=budget)
    seeds = trials.group_by("method", *METHOD, "task", "seed", maintain_order=True).agg(pl.col(shown).mean())
    numbers = seeds.group_by("method", *METHOD, "task", maintain_order=True).agg(
        pl.col(shown).mean(), pl.col(shown).std().name.suffix("_sd")
    )
    columns = [numbers.select(Method="method").unique(maintain_order=True)]
    for metric in shown:
        prefix = f"{TITLES[metric]} " * (len(shown) > 1)
        for (task,), rows in numbers.group_by("task", maintain_order=True):
            columns.append(rows.select(with_sd(metric, f"{metric}_sd").alias(prefix + task)))
        means = mean_of_seeds(trials, ["method"], [metric])
        columns.append(means.select(rounded(metric).alias(f"{prefix}Mean of targets")))
    caption = (
        f"{' and '.join(TITLES[metric] for metric in shown)} on each target's test people, adapted on "
        f"{labels_phrase(budget)}{': mean (SD) over seeds' * (run.seeds > 1)}."
        f"{' MCC flags risks above the prevalence.' * ('mcc' in shown)}{caveats(run, trials)}"
    )
    return Table(numbers, caption, pl.concat(columns, how="horizontal"))


def summary(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame, calibration: pl.DataFrame) -> Table:
    trials, keys = finished(metrics), [*METHOD, "budget"]
    others = mean_of_seeds(trials, keys, ["auprc", "mcc", "mean_risk", "observed_rate"])
    slopes = calibration.group_by(keys).agg(calibration_slope=pl.col("pooled_slope").mean())
    numbers = mean_with_intervals(trials, named(resamples))
    numbers = numbers.join(others, keys, maintain_order="left").join(slopes, keys, maintain_order="left")
    plain = (rounded(name).alias(title) for name, title in TITLES.items() if name not in RESAMPLED)
    caption = f"Means over targets at each label budget. The calibration slope pools the targets. {BOOTSTRAP}"
    return Table(numbers, caption + caveats(run, trials), numbers.select(*_with_intervals(3), *plain))


def paired(run: Run, metrics: pl.DataFrame, resamples: pl.DataFrame) -> Table:
    """Every variant of the first learner against every other method."""
    trials, draws = finished(metrics), named(resamples)
    leaders = trials.filter(learner=trials["learner"][0])["method"].unique(maintain_order=True)
    numbers = pl.concat(
        mean_with_intervals(trials, draws, leader).select(pl.lit(leader).alias("first"), pl.all()) for leader in leaders
    )
    caption = f"The first method's mean over targets, less the other method's. {BOOTSTRAP}{caveats(run, trials)}"
    return Table(numbers, caption, numbers.select(pl.col("first").alias("First method"), *_with_intervals(4)))


def by_subgroup(run: Run, subgroups: pl.DataFrame, budget: str) -> Table:
    caption = f"Results by sex and age group with {labels_phrase(budget)}, as means over the targets that have "
    caption += "enough cases and controls in every group. The groups come from the predictors named sex and age."
    if "variable" not in subgroups.columns:
        return Table(
            pl.DataFrame({"note": ["The cohort has no such predictor, or too few cases in a group."]}), caption
        )
    shown = ["auroc", "log_loss", "brier", "mean_risk", "observed_rate"]
    groups = named(subgroups).group_by("method", *METHOD, "budget", "variable", "group", maintain_order=True)
    numbers = groups.agg(pl.col(shown).mean(), targets=pl.col("task").n_unique())
    display = numbers.filter(budget=budget).select(
        pl.col("method").alias("Method"),
        pl.format("{} {}", "variable", "group").alias("Group"),
        pl.col("targets").alias("Targets"),
        *(rounded(name).alias(TITLES[name]) for name in shown),
    )
    return Table(numbers, caption + oracle_note(numbers), display)


def every_trial(run: Run, metrics: pl.DataFrame) -> Table:
    """The CSV has a row per trial; readers get the means per target."""
    means = finished(metrics).group_by("method", "task", "budget", maintain_order=True).agg(pl.col(TITLES).mean())
    names = {"method": "Method", "task": "Target", "budget": "Labels"} | TITLES
    return Table(metrics, f"Every metric for each target and label budget.{caveats(run, metrics)}", means.rename(names))


def _with_intervals(digits: int) -> list[pl.Expr]:
    scores = (with_interval(name, f"{name}_low", f"{name}_high", digits).alias(TITLES[name]) for name in RESAMPLED)
    return [pl.col("method").alias("Method"), pl.col("budget").alias("Labels"), *scores]
