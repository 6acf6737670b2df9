"""Means over targets and seeds, with intervals from the paired bootstrap over people."""

from collections.abc import Sequence

import polars as pl

RESAMPLED = ("auroc", "log_loss", "brier")
KEYS = ["learner", "embedding", "origin", "budget"]


def mean_of_seeds(metrics: pl.DataFrame, keys: Sequence[str], columns: Sequence[str]) -> pl.DataFrame:
    """Over targets and then over seeds, as the bootstrap is: a seed that left a target out would else weigh less."""
    seeds = metrics.group_by(*keys, "seed", maintain_order=True).agg(pl.col(columns).mean())
    return seeds.group_by(keys, maintain_order=True).agg(pl.col(columns).mean())


def mean_with_intervals(metrics: pl.DataFrame, resamples: pl.DataFrame, against: str | None = None) -> pl.DataFrame:
    """Each method's mean at each budget, with `_low` and `_high` for a 95% interval.

    With `against`, a value of the `method` column, the numbers are differences: that method's less each other's.
    """
    keys = ["method", *KEYS]
    means = mean_of_seeds(metrics, keys, RESAMPLED)
    draws = resamples.group_by(*keys, "resample", maintain_order=True).agg(pl.col(RESAMPLED).mean())
    if against is not None:
        means, draws = _less(means, against, ["budget"]), _less(draws, against, ["budget", "resample"])
    bounds = draws.group_by(keys).agg(
        pl.col(RESAMPLED).quantile(0.025, "linear").name.suffix("_low"),
        pl.col(RESAMPLED).quantile(0.975, "linear").name.suffix("_high"),
    )
    return means.join(bounds, keys, maintain_order="left")


def _less(scores: pl.DataFrame, against: str, pairing: list[str]) -> pl.DataFrame:
    first = scores.filter(method=against).select(*pairing, *RESAMPLED)
    paired = scores.filter(pl.col("method") != against).join(first, pairing, suffix="_first", maintain_order="left")
    differences = {name: pl.col(f"{name}_first") - pl.col(name) for name in RESAMPLED}
    return paired.with_columns(**differences).select(scores.columns)
