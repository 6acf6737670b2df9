"""What the paper says of experts, as tests of answers that were given without seeing any label."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from causalmeta.evaluation.holdout import UNDRAWN
from causalmeta.paper.claims import Claim, Worlds
from causalmeta.paper.cohort_claims import OWN_ROW
from causalmeta.paper.design import DEFAULT, PAPER, Family, Variant


@dataclass(frozen=True)
class Diseases(Worlds):
    """Results as one value per disease, so that intervals say what to expect of another disease."""

    advised: Variant

    @classmethod
    def answered(cls, metrics: pl.DataFrame, advised: Variant) -> Self:
        """At the smallest budget, without the diseases on which the expert changed nothing, having said nothing."""
        budget = metrics.sort("labels", maintain_order=True)["budget"][0]
        everyone = cls(metrics.with_columns(seed="task"), budget, advised)
        changed = everyone.lead(advised, everyone.alone, metric="log_loss") != 0
        tasks = (
            metrics["task"].unique(maintain_order=True).filter(changed & ~np.isnan(everyone.score("auroc", advised)))
        )
        return replace(everyone, metrics=everyone.metrics.filter(pl.col("task").is_in(tasks.to_list())))

    @property
    def alone(self) -> Variant:
        return self.advised._replace(origin=OWN_ROW)

    @property
    def count(self) -> int:
        return self.metrics["task"].n_unique()


def claims(results: Diseases, answers: str) -> list[Claim]:
    """`answers` is what to call them."""
    advised, metrics = results.advised, results.metrics
    families = (PAPER if advised.learner == PAPER.learner else DEFAULT,)
    spent = "no labels" if results.budget == "0" else f"a budget of {results.budget}"
    drawn = metrics.filter(~pl.col("budget").is_in(UNDRAWN)).group_by("budget").agg(pl.mean("labels")).sort("labels")

    def claim(section: str, statement: str, values: Callable[..., Any], measure: str = "Their lead in AUROC") -> Claim:
        return Claim(section, f"With {spent}, {answers} {statement}", measure, values, families=families)

    def stands_in_for(budget: str) -> Claim:
        def lead(r: Diseases, f: Family) -> np.ndarray:
            return r.score("auroc", advised) - replace(r, budget=budget).score("auroc", f.no_transfer)

        return claim("7.2", f"beat no transfer on {budget}{' labels' * budget.isdigit()}", lead)

    return [
        claim("7.2", f"improve on {advised.embedding} alone", lambda r, f: r.lead(advised, r.alone)),
        claim("7.2", "beat the meta-learning baselines", lambda r, f: r.leads(advised, f.meta_learners)),
        *map(stands_in_for, drawn["budget"]),
        claim(
            "7.1",
            "improve AUROC as they come in",
            lambda r, f: r.score("auroc", advised) - r.score("auroc", advised, questions=0),
            "After the last answer less before the first",
        ),
    ]
