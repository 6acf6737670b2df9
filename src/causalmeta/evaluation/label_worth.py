"""What a method's borrowing is worth, as the labels that a learner without it needs to rank as well."""

import numpy as np
import polars as pl

from causalmeta.evaluation.holdout import cases_in
from causalmeta.evaluation.intervals import KEYS, mean_of_seeds, with_label_draws

YARDSTICK = "logistic"


def labels_to_match(metrics: pl.DataFrame, resamples: pl.DataFrame) -> pl.DataFrame:
    """For each other method and budget: its `auroc`, what it `spent`, and what the yardstick `needs`, with an interval.

    The `unit` is cases if any budget is in cases, and otherwise people. The yardstick's curve is made to rise, and is
    read between its budgets on a log scale. The need is infinite where the `most` that it was given falls short.
    """
    unit = "cases" if any(map(cases_in, metrics["budget"].unique())) else "labels"
    means = mean_of_seeds(metrics, ["method", *KEYS], ["auroc", unit]).rename({unit: "spent"})
    draws = with_label_draws(metrics, resamples).sort("resample").group_by(KEYS).agg(draws="auroc")
    means = means.join(draws, KEYS, maintain_order="left").with_columns(draws=pl.concat_list("auroc", "draws"))
    yardstick, others = means.filter(learner=YARDSTICK).sort("spent"), means.filter(pl.col("learner") != YARDSTICK)
    spent, curves = yardstick["spent"].to_numpy(), np.array(yardstick["draws"].to_list())
    if spent[0] > 0:  # with no labels, it can only guess
        spent, curves = np.r_[0, spent], np.vstack([np.full(curves.shape[1], 0.5), curves])
    curves = np.maximum.accumulate(curves).T
    rows = []
    for aurocs in others["draws"]:
        needs = np.expm1([np.interp(*one, np.log1p(spent), right=np.inf) for one in zip(aurocs, curves, strict=True)])
        rows.append([needs[0], *np.quantile(needs[1:], [0.025, 0.975], method="nearest")])
    found = pl.DataFrame(rows, dict.fromkeys(("needs", "needs_low", "needs_high"), pl.Float64), orient="row")
    unit = "people" if unit == "labels" else unit
    return others.drop("draws").hstack(found).with_columns(most=pl.lit(float(spent[-1])), unit=pl.lit(unit))
