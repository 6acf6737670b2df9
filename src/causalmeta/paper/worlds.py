"""Means over simulated worlds. Each seed draws its own world, so seeds are independent replicates."""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from causalmeta.paper.design import Variant


def half_width(sd: np.ndarray | float, worlds: np.ndarray | int) -> np.ndarray:
    """Of Student's 95% interval for a mean; NaN for a single world."""
    return stdtrit(worlds - 1, 0.975) * sd / np.sqrt(worlds)


def over_worlds(results: pl.DataFrame, keys: list[str], column: str) -> pl.DataFrame:
    """For each group, the `mean` of `column` over its worlds, their `sd`, and the interval from `low` to `high`."""
    each = results.drop_nulls(column).group_by(*keys, "seed", maintain_order=True).agg(pl.col(column).mean())
    value = pl.col(column)
    means = each.group_by(keys, maintain_order=True).agg(mean=value.mean(), sd=value.std(), worlds=pl.len())
    half = pl.Series(half_width(means["sd"].to_numpy(), means["worlds"].to_numpy())).fill_nan(None)
    return means.with_columns(low=pl.col("mean") - half, high=pl.col("mean") + half)


def sd_pseudovalues(values: np.ndarray) -> np.ndarray:
    """The jackknife's: a value per world, whose mean estimates the SD over worlds. It takes three worlds."""
    if len(values) < 3:
        return values * np.nan
    left_out = [np.nanstd(np.delete(values, world), ddof=1) for world in range(len(values))]
    return len(values) * np.nanstd(values, ddof=1) - (len(values) - 1) * np.array(left_out)


def rows_of(results: pl.DataFrame, variant: Variant) -> pl.DataFrame:
    return results.filter(**variant._asdict())


def with_change(metrics: pl.DataFrame, column: str, against: Variant, name: str) -> pl.DataFrame:
    """Adds `name`: each trial's `column` less that of `against` on the same people. For log-loss, Equation 11."""
    trial = ["seed", "task", "budget", "repeat"]
    reference = rows_of(metrics, against).select(*trial, pl.col(column).alias(name))
    paired = metrics.join(reference, trial, how="left", maintain_order="left")
    return paired.with_columns((pl.col(column) - pl.col(name)).alias(name))


def theory_with_gains(theory: pl.DataFrame, metrics: pl.DataFrame, against: Variant, budget: str) -> pl.DataFrame:
    """Adds `excess`, Theorem 5's conclusion: the causal prior's negative transfer less the global prior's."""
    trials = with_change(metrics.filter(pl.col("questions").is_null(), budget=budget), "brier", against, "excess")
    keys = ["seed", "task", *Variant._fields]
    return theory.join(trials.select(*keys, "excess"), keys, maintain_order="left")
