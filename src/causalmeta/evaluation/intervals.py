"""Means over targets, seeds and draws of the labels, with intervals for the test people and for those draws."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import chdtri, stdtrit

from causalmeta.core.randomness import stream
from causalmeta.evaluation.holdout import UNDRAWN

RESAMPLED = ("auroc", "log_loss", "brier", "sensitivity", "ppv")
KEYS = ["learner", "embedding", "origin", "budget"]
DRAW = ["task", "seed", "repeat"]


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
    draws = means.select(keys).join(with_label_draws(metrics, resamples), KEYS, maintain_order="left")
    if against is not None:
        means, draws = _less(means, against, ["budget"]), _less(draws, against, ["budget", "resample"])
    else:  # with two or three draws, Student's tails reach past what a score can be
        draws = draws.with_columns(pl.col(name).clip(0, None if name == "log_loss" else 1) for name in RESAMPLED)
    bounds = draws.group_by(keys).agg(
        pl.col(RESAMPLED).quantile(0.025, "linear").name.suffix("_low"),
        pl.col(RESAMPLED).quantile(0.975, "linear").name.suffix("_high"),
    )
    return means.join(bounds, keys, maintain_order="left")


def with_label_draws(metrics: pl.DataFrame, resamples: pl.DataFrame) -> pl.DataFrame:
    """The resamples of the test people as means over seeds, with the labelled people drawn afresh in each.

    Each draw's deviation gets a multiplier from Student's distribution, the same in every method, which pairs them.
    """
    columns = [name for name in RESAMPLED if name in resamples.columns]
    means = resamples.group_by(*KEYS, "resample", maintain_order=True).agg(pl.col(columns).mean())
    count = means["resample"].n_unique()
    trials = metrics.filter(pl.col("questions").is_null()).with_columns(draw=pl.struct(DRAW).rank("dense") - 1)
    rng = stream(0, "label draws")
    normal, scale = rng.normal(size=(trials["draw"].n_unique(), count)), (rng.permutation(count) + 0.5) / count
    deviations = _deviations(trials, KEYS, columns).partition_by(KEYS, as_dict=True)
    parts = []
    for key, part in means.sort("resample", maintain_order=True).group_by(KEYS, maintain_order=True):
        if key in deviations and (freedom := deviations[key]["freedom"].sum()):
            own = deviations[key]
            noise = own.select(columns).to_numpy().T @ normal[own["draw"]] * np.sqrt(freedom / chdtri(freedom, scale))
            part = part.with_columns(part[name] + values for name, values in zip(columns, noise, strict=True))
        parts.append(part)
    return pl.concat(parts)


def mean_with_errors(metrics: pl.DataFrame, keys: Sequence[str], columns: Sequence[str]) -> pl.DataFrame:
    """As `mean_with_intervals` for any `keys`, from `_se` columns that give each mean's error over the test people."""
    deviations = _deviations(metrics, keys, columns).group_by(keys)
    spread = deviations.agg(pl.col(columns).pow(2).sum().name.suffix("_variance"), pl.sum("freedom"))
    means = mean_of_seeds(metrics, keys, [*columns, *(f"{name}_se" for name in columns)])
    means = means.join(spread, keys, maintain_order="left")
    student = pl.Series(stdtrit(means["freedom"].to_numpy().clip(1), 0.975))
    bounds = {}
    for name in columns:
        margin = ((1.96 * pl.col(f"{name}_se")) ** 2 + pl.col(f"{name}_variance") * student**2).sqrt()
        bounds[f"{name}_low"] = (pl.col(name) - margin).clip(0)
        bounds[f"{name}_high"] = (pl.col(name) + margin).clip(0, 1 if name == "auroc" else None)
    return means.select(*keys, *columns, **bounds)


def _deviations(trials: pl.DataFrame, keys: Sequence[str], columns: Sequence[str]) -> pl.DataFrame:
    """In place of each score, a term whose squares add up to the variance of the mean over draws of the labels.

    A draw is compared with its seed's other repeats. With one repeat it is compared with the other seeds, whose test
    people differ too, which errs towards wide intervals.
    """
    trials = trials.with_columns(peer=pl.when(pl.col("repeat").n_unique().over(keys) > 1).then("seed"))
    peers = list(dict.fromkeys([*keys, "task", "peer"]))
    draws = pl.len().over(peers)
    drawn = (draws > 1) & ~pl.col("budget").is_in(UNDRAWN)
    weight = (draws / (draws - 1)).sqrt() / (pl.col("seed").n_unique().over(keys) * pl.len().over(*keys, "seed"))
    terms = {name: (pl.col(name) - pl.col(name).mean().over(peers)) * weight for name in columns}
    terms["freedom"] = (draws - 1) / draws
    return trials.with_columns(**{name: pl.when(drawn).then(term).fill_null(0.0) for name, term in terms.items()})


def _less(scores: pl.DataFrame, against: str, pairing: list[str]) -> pl.DataFrame:
    first = scores.filter(method=against).select(*pairing, *RESAMPLED)
    paired = scores.filter(pl.col("method") != against).join(first, pairing, suffix="_first", maintain_order="left")
    differences = {name: pl.col(f"{name}_first") - pl.col(name) for name in RESAMPLED}
    return paired.with_columns(**differences).select(scores.columns)
