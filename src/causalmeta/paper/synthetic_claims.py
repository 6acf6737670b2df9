"""What the paper says of its synthetic experiments. A claim is one entry of `CLAIMS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from causalmeta.paper.claims import BELOW_ZERO, Claim, Range, Worlds
from causalmeta.paper.design import CHOICE_TAU, DKT, MAML, PAPER, TAUS, Family, Variant
from causalmeta.paper.worlds import sd_pseudovalues

SMALL_LOSS = Range(high=0.02)
"""Our reading of "stable", "close" and "robust", in AUROC."""
SIMILAR_ERROR = Range(-0.1, 0.1)
HIGH_SHIFT = 2.0
FINAL, THROUGHOUT = pl.col("rmse").sort_by("questions").last(), pl.col("rmse").mean()


@dataclass(frozen=True)
class Experiments(Worlds):
    shifts: Mapping[str, float]
    """By target, from the smallest."""
    placement_errors: pl.DataFrame
    theory: pl.DataFrame

    @property
    def near(self) -> str:
        return next(iter(self.shifts))

    @property
    def far(self) -> str:
        return list(self.shifts)[-1]

    def by_shift(
        self, value: Callable[[str], np.ndarray], least: float = 0, below: float = np.inf
    ) -> dict[str, np.ndarray]:
        return {f"shift {shift:g}": value(task) for task, shift in self.shifts.items() if least <= shift < below}

    def transfer(self, variant: Variant, family: Family, task: str) -> np.ndarray:
        """Equation 11."""
        return self.lead(variant, family.no_transfer, task, "log_loss")

    def scatter(self, variant: Variant, family: Family, task: str) -> np.ndarray:
        return sd_pseudovalues(self.transfer(variant, family, task))

    def rmse(self, family: Family, task: str, over: pl.Expr, tau: float, choice: str) -> np.ndarray:
        rows = self.placement_errors.filter(posterior=family.posterior, choice=choice, tau=tau, task=task)
        return self.each(rows, over)

    def gain_of_reliability(self, family: Family, over: pl.Expr) -> dict[str, np.ndarray]:
        """By shift, the RMSE with the least reliable expert less that with the most."""
        rmse = partial(self.rmse, family, over=over, choice=family.choice)
        return self.by_shift(lambda task: rmse(task, tau=TAUS[0]) - rmse(task, tau=TAUS[-1]))

    def gain_of_choosing(self, family: Family, over: pl.Expr, **shifts: float) -> dict[str, np.ndarray]:
        """By shift, the RMSE with random questions less that with chosen ones."""
        rmse = partial(self.rmse, family, over=over, tau=CHOICE_TAU)
        return self.by_shift(lambda task: rmse(task, choice="random") - rmse(task, choice=family.choice), **shifts)

    def worst_ratio(self) -> np.ndarray:
        """The same for every world, since one break anywhere refutes a bound and no mean may hide it."""
        worst = self.theory.with_columns(worst=(pl.col("mismatch") / pl.col("bound")).max())
        return self.each(worst, pl.col("worst").first())

    def excess(self, task: str) -> np.ndarray:
        """Theorem 5 is about each target that meets its condition."""
        return self.each(self.theory.filter(pl.col("error_ratio") <= 1, task=task), pl.col("excess").mean())


def on_falling_auroc(statement: str, variant_of: Callable[[Family], Variant], **options: Any) -> Claim:
    def fall(r: Experiments, f: Family) -> np.ndarray:
        return r.score("auroc", variant_of(f), r.near) - r.score("auroc", variant_of(f), r.far)

    return Claim("7.1", statement, "AUROC at the smallest shift less at the largest", fall, **options)


def on_rising_harm(statement: str, variant_of: Callable[[Family], Variant]) -> Claim:
    def rise(r: Experiments, f: Family) -> np.ndarray:
        return r.transfer(variant_of(f), f, r.far) - r.transfer(variant_of(f), f, r.near)

    return Claim("7.1", statement, "Negative transfer at the largest shift less at the smallest", rise)


CLAIMS = [
    on_falling_auroc("The global prior's AUROC falls with the shift", lambda f: f.global_prior),
    on_falling_auroc("The AUROC of correlation embeddings falls with the shift", lambda f: f.correlation),
    on_falling_auroc("Causal embeddings keep AUROC stable", lambda f: f.causal, true_if=SMALL_LOSS),
    on_rising_harm("The global prior's negative transfer grows with the shift", lambda f: f.global_prior),
    Claim(
        "7.1",
        "The global prior does harm under a large shift",
        "Negative transfer at the largest shift",
        lambda r, f: r.transfer(f.global_prior, f, r.far),
    ),
    on_rising_harm("The negative transfer of correlation embeddings grows with the shift", lambda f: f.correlation),
    Claim(
        "7.1",
        "The negative transfer of correlation embeddings varies more between runs as the shift grows",
        "Its SD over worlds at the largest shift less at the smallest",
        lambda r, f: r.scatter(f.correlation, f, r.far) - r.scatter(f.correlation, f, r.near),
    ),
    Claim(
        "7.1",
        "The causal prior transfers positively at every shift",
        "Negative transfer",
        lambda r, f: r.by_shift(lambda task: r.transfer(f.causal, f, task)),
        BELOW_ZERO,
    ),
    Claim(
        "7.1",
        "The causal prior has less negative transfer than the global prior under a large shift",
        "Global less causal at the largest shift",
        lambda r, f: r.transfer(f.global_prior, f, r.far) - r.transfer(f.causal, f, r.far),
    ),
    Claim(
        "7.1",
        "The causal prior has less negative transfer than correlation embeddings under a large shift",
        "Correlation less causal at the largest shift",
        lambda r, f: r.transfer(f.correlation, f, r.far) - r.transfer(f.causal, f, r.far),
    ),
    Claim(
        "7.1",
        "Correlation embeddings do best in distribution",
        "Their lead in AUROC at the smallest shift",
        lambda r, f: {
            "causal": r.lead(f.correlation, f.causal, r.near),
            "global": r.lead(f.correlation, f.global_prior, r.near),
        },
    ),
    on_falling_auroc("MAML's AUROC falls with the shift", lambda f: MAML, families=(PAPER,)),
    Claim(
        "7.1",
        "DKT is strong at every shift",
        "The causal oracle's lead in AUROC",
        lambda r, f: r.by_shift(lambda task: r.lead(f.causal, DKT, task)),
        SMALL_LOSS,
        (PAPER,),
    ),
    Claim(
        "7.1",
        "The expert with noisy sources comes close to the causal oracle at every shift",
        "The oracle's lead in AUROC",
        lambda r, f: r.by_shift(lambda task: r.lead(f.causal, f.with_expert, task)),
        SMALL_LOSS,
    ),
    Claim(
        "7.1",
        "The expert beats MAML and the global prior under a large shift",
        "Its lead in AUROC at the largest shift",
        lambda r, f: r.leads(f.with_expert, [MAML, f.global_prior], r.far),
    ),
    Claim(
        "7.1",
        "Questions improve AUROC",
        "After the last question less before the first, at the largest shift",
        lambda r, f: r.score("auroc", f.with_expert, r.far) - r.score("auroc", f.with_expert, r.far, questions=0),
    ),
    Claim(
        "C.1",
        "Moderate noise in the embeddings (0.5) does little harm",
        "AUROC lost",
        lambda r, f: r.by_shift(lambda task: r.lead(f.causal, f.oracle("turned_05"), task)),
        SMALL_LOSS,
    ),
    Claim(
        "C.1",
        "High noise (0.8) does harm",
        "AUROC lost at the largest shift",
        lambda r, f: r.lead(f.causal, f.oracle("turned_08"), r.far),
    ),
    Claim(
        "C.2",
        "A more reliable expert ends with a lower error on every target",
        f"Final RMSE at τ = {TAUS[0]:g} less at τ = {TAUS[-1]:g}",
        lambda r, f: r.gain_of_reliability(f, FINAL),
    ),
    Claim(
        "C.2",
        "A more reliable expert converges faster on every target",
        f"Mean RMSE over the questions at τ = {TAUS[0]:g} less at τ = {TAUS[-1]:g}",
        lambda r, f: r.gain_of_reliability(f, THROUGHOUT),
    ),
    Claim(
        "C.3",
        "Chosen questions cut the error faster under a large shift",
        f"Mean RMSE over the questions, random less chosen, from shift {HIGH_SHIFT:g} up",
        lambda r, f: r.gain_of_choosing(f, THROUGHOUT, least=HIGH_SHIFT),
    ),
    Claim(
        "C.3",
        "Chosen questions beat random ones under a large shift",
        f"Final RMSE, random less chosen, from shift {HIGH_SHIFT:g} up",
        lambda r, f: r.gain_of_choosing(f, FINAL, least=HIGH_SHIFT),
    ),
    Claim(
        "C.3",
        "The two are alike under a small shift",
        f"Final RMSE, random less chosen, below shift {HIGH_SHIFT:g}",
        lambda r, f: r.gain_of_choosing(f, FINAL, below=HIGH_SHIFT),
        SIMILAR_ERROR,
    ),
    Claim(
        "6",
        "Proposition 4 bounds the prior mismatch",
        "The largest ratio of mismatch to bound in any world",
        lambda r, f: r.worst_ratio(),
        Range(high=1),
        (PAPER,),
    ),
    Claim(
        "6",
        "Theorem 5: with errors below the shift, the causal prior does no worse than the global prior",
        "Mean Brier score, causal less global, where the condition is met with C = 1",
        lambda r, f: r.by_shift(r.excess),
        BELOW_ZERO,
        (PAPER,),
    ),
]
