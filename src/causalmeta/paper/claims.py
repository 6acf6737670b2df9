"""Claims as tests on result tables: a quantity, the range in which the claim is true, and a verdict."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from causalmeta.evaluation.influence import Estimate
from causalmeta.paper.design import FAMILIES, Family, Variant
from causalmeta.paper.worlds import half_width

FAILS, UNCLEAR, HOLDS = VERDICTS = ("does not hold", "unclear", "holds")


class Range(NamedTuple):
    low: float = -np.inf
    high: float = np.inf

    def verdict(self, found: Estimate) -> str:
        """Unclear unless the whole interval lies inside the range, or outside it."""
        if self.low < found.low and found.high < self.high:
            return HOLDS
        return FAILS if found.high <= self.low or found.low >= self.high else UNCLEAR

    def margin(self, found: Estimate) -> float:
        return min(found.value - self.low, self.high - found.value)

    def __str__(self) -> str:
        return " and ".join(
            [f"above {self.low:g}"] * (self.low > -np.inf) + [f"below {self.high:g}"] * (self.high < np.inf)
        )


ABOVE_ZERO, BELOW_ZERO = Range(low=0), Range(high=0)


@dataclass(frozen=True)
class Worlds:
    """Results as one value per world, so that arithmetic on them is paired. Methods that were not run give NaN."""

    metrics: pl.DataFrame
    budget: str

    def each(self, table: pl.DataFrame, value: pl.Expr) -> np.ndarray:
        worlds = self.metrics.select("seed").unique(maintain_order=True)
        values = worlds.join(table.group_by("seed").agg(value=value), "seed", how="left", maintain_order="left")
        return values["value"].cast(pl.Float64).to_numpy()

    def score(self, metric: str, variant: Variant, task: str | None = None, questions: int | None = None) -> np.ndarray:
        """On one target, or the mean of all; after `questions` answers, or the whole interview."""
        rows = self.metrics.filter(pl.col("questions").eq_missing(questions), budget=self.budget, **variant._asdict())
        return self.each(rows if task is None else rows.filter(task=task), pl.col(metric).mean())

    def lead(self, one: Variant, other: Variant, task: str | None = None, metric: str = "auroc") -> np.ndarray:
        return self.score(metric, one, task) - self.score(metric, other, task)

    def leads(
        self, one: Variant, others: Iterable[Variant], task: str | None = None, metric: str = "auroc"
    ) -> dict[str, np.ndarray]:
        return {other.learner: self.lead(one, other, task, metric) for other in others}

    def estimate(self, values: np.ndarray) -> Estimate:
        values = values[~np.isnan(values)]
        if len(values) < 2:
            return Estimate(values[0] if len(values) else np.nan)
        half = float(half_width(values.std(ddof=1), len(values)))
        return Estimate(values.mean(), values.mean() - half, values.mean() + half)


@dataclass(frozen=True)
class People(Worlds):
    """One cohort, whose seeds share their people. Results are the mean and then its bootstrap resamples."""

    resamples: pl.DataFrame
    """As `intervals.with_label_draws` gives them."""

    def score(self, metric: str, variant: Variant, task: str | None = None, questions: int | None = None) -> np.ndarray:
        seeds = super().score(metric, variant, task, questions)
        values = np.full(1 + self.resamples["resample"].n_unique(), np.nan)
        if not np.isnan(seeds).all():
            values[0] = np.nanmean(seeds)
            # Only means over the targets are resampled, and only some metrics. The others get no interval.
            if metric in self.resamples.columns and task is None and questions is None:
                rows = self.resamples.filter(budget=self.budget, **variant._asdict())
                values[1:] = rows.group_by("resample").agg(pl.col(metric).mean()).sort("resample")[metric].to_numpy()
        return values

    def estimate(self, values: np.ndarray) -> Estimate:
        draws = values[1:][~np.isnan(values[1:])]
        return Estimate(values[0], *(np.quantile(draws, [0.025, 0.975]) if len(draws) else (np.nan, np.nan)))


@dataclass(frozen=True)
class Claim:
    section: str
    statement: str
    measure: str
    values: Callable[[Any, Family], np.ndarray | Mapping[str, np.ndarray]]
    """From the results and a family of methods. Several named comparisons must all hold, and the weakest is shown."""
    true_if: Range = ABOVE_ZERO
    families: tuple[Family, ...] = FAMILIES


def judge(claims: Iterable[Claim], results: Worlds, **about: str) -> list[dict[str, Any]]:
    """A row for each claim and family whose methods were run, with `about` as its last columns."""
    rows = []
    for claim in claims:
        for family in claim.families:
            values, true_if = claim.values(results, family), claim.true_if
            parts = values if isinstance(values, Mapping) else {"": values}
            found = {name: one for name in parts if not np.isnan((one := results.estimate(parts[name])).value)}
            if not found:
                continue
            ranks = {name: (VERDICTS.index(true_if.verdict(one)), true_if.margin(one)) for name, one in found.items()}
            weakest = min(ranks, key=ranks.__getitem__)
            rows.append(
                {"section": claim.section, "claim": claim.statement, "measure": claim.measure, "true_if": str(true_if)}
                | {"method": family.name, "compared": ", ".join(found), "weakest": weakest}
                | dict(zip(("estimate", "low", "high"), map(float, found[weakest]), strict=True))
                | {"verdict": true_if.verdict(found[weakest]), **about}
            )
    return rows
