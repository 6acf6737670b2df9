"""The paper's claims beside our estimates."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from causalmeta.evaluation.holdout import ALL
from causalmeta.evaluation.intervals import with_label_draws
from causalmeta.paper import cohort_claims, expert_claims, synthetic_claims
from causalmeta.paper.claims import People, Worlds, judge
from causalmeta.paper.design import DEFAULT, PAPER, Variant
from causalmeta.paper.worlds import theory_with_gains
from causalmeta.report.methods import ADVISED, METHOD, ORIGIN_NOTES, ORIGINS, labels_phrase
from causalmeta.report.run import Run
from causalmeta.report.tables import Table, with_interval

VERDICTS = (
    "A claim holds if its whole 95% interval lies in the stated range, and does not hold if the interval lies outside "
    "it. Of several comparisons all must hold, and the weakest is shown. Intervals are not adjusted for the number of "
    f"claims. The paper's method is {PAPER.learner}, with {PAPER.global_prior.learner} as the global prior and "
    f"{PAPER.no_transfer.learner} as no transfer; the default is {DEFAULT.learner}, with "
    f"{DEFAULT.global_prior.learner} and {DEFAULT.no_transfer.learner}. The oracle and the simulated expert are "
    "upper bounds."
)
NOTHING = "No claim can be judged. Set paper_experiments, or add a global prior and a no-transfer learner to learners."

Part = tuple[list[dict[str, Any]], str]
"""Rows of the table, and what its caption says of them."""


def claims(
    run: Run,
    synthetic: Mapping[str, Any] | None = None,
    cohort: Mapping[str, Any] | None = None,
    **tables: pl.DataFrame,
) -> Table:
    """`synthetic` and `cohort` describe the studies that were run. With both, `run` is the cohort's."""
    parts = [_on_the_generator(tables, **synthetic)] if synthetic else []
    parts += [_on_the_cohort(run, tables, **cohort), _of_the_expert(run, tables["cohort_metrics"])] if cohort else []
    if not any(rows for rows, _ in parts):
        return Table(pl.DataFrame({"note": [NOTHING]}), "The paper's claims.")
    numbers = pl.DataFrame([row for rows, _ in parts for row in rows]).fill_nan(None)
    notes = " ".join(note for _, note in parts if note)
    return Table(numbers, f"The paper's claims, and what these runs show. {VERDICTS} {notes}", _shown(numbers))


def _on_the_generator(tables: Mapping[str, pl.DataFrame], shifts: Mapping[str, float], budget: str) -> Part:
    metrics = tables["metrics"]
    theory = theory_with_gains(tables["theory"], metrics, PAPER.global_prior, budget)
    results = synthetic_claims.Experiments(metrics, budget, shifts, tables["placement_errors"], theory)
    about = {"measured_on": "the paper's generator (simulated)", "interval": f"over {_worlds(metrics)}"}
    note = (
        f"On the generator, learners adapt on {labels_phrase(budget)}, experts are simulated, intervals are "
        f"{about['interval']}, and negative transfer is log-loss less that of no transfer. A target's correlation "
        "embedding comes from all its training labels, and the default learner discounts the share that it adapts on."
    )
    return judge(synthetic_claims.CLAIMS, results, **about), note


def _on_the_cohort(
    run: Run, tables: Mapping[str, pl.DataFrame], budget: str, seeded: bool, names: Mapping[str, str]
) -> Part:
    """`names` gives the claims' name for each embedding that the configuration calls something else."""
    metrics, resamples = (
        tables[f"cohort_{name}"].with_columns(pl.col("embedding").replace(names)) for name in ("metrics", "resamples")
    )
    results, interval = Worlds(metrics, budget), f"over {_worlds(metrics)}"
    if not (seeded and run.seeds > 1):
        results = People(metrics, budget, with_label_draws(metrics, resamples))
        interval = "over test people and draws of labels"
    note = (
        f"The paper makes the claims of 7.2 and D.6 about its own cohort. Here they are measured on {run.title}, with "
        f"{labels_phrase(budget)} and intervals {interval}, and say nothing about the paper's data. Those whose "
        "methods were not run are left out."
    )
    if budget == ALL:
        note += (
            f" {DEFAULT.learner} ignores an embedding made from the labels that it adapts on, so with all of them its "
            f"oracle ties with {DEFAULT.global_prior.learner}."
        )
    rows = judge(cohort_claims.CLAIMS, results, measured_on=_data(run), interval=interval)
    for row in rows:
        row["claim"] += " (upper bound)" * any(origin in row["claim"] for origin in cohort_claims.ORIGINS.values())
    return rows, note


def _of_the_expert(run: Run, metrics: pl.DataFrame) -> Part:
    rows, notes = [], []
    for origin in ADVISED:
        if advised := metrics.filter(origin=origin).select(METHOD).head(1).rows():
            results = expert_claims.Diseases.answered(metrics, Variant(*advised[0]))
            about = {"measured_on": _data(run), "interval": f"over {results.count} diseases"}
            rows += judge(expert_claims.claims(results, str(ORIGINS[origin])), results, **about)
            notes.append(f"Claims on {ORIGINS[origin]} have intervals paired {about['interval']}, those answered for.")
            notes += [ORIGIN_NOTES[origin]] if origin in ORIGIN_NOTES else []
    return rows, " ".join(notes)


def _data(run: Run) -> str:
    return run.title + " (simulated)" * run.simulated


def _worlds(metrics: pl.DataFrame) -> str:
    count = metrics["seed"].n_unique()
    return f"{count} world{'s' * (count != 1)}"


def _shown(numbers: pl.DataFrame) -> pl.DataFrame:
    count = pl.col("compared").str.count_matches(", ") + 1
    among = pl.when(count > 1).then(pl.format(", weakest of {}", count)).otherwise(pl.lit(" only"))
    weakest = pl.when(weakest="").then(pl.lit("")).otherwise(pl.format("; {}{}", "weakest", among))
    cells = numbers.select(
        "method",
        Section="section",
        Claim="claim",
        Data="measured_on",
        Measure=pl.format("{}; true if {}", "measure", "true_if"),
        cell=pl.format("{}: {}{}", "verdict", with_interval("estimate", "low", "high", 4), weakest),
    )
    wide = cells.pivot("method", values="cell")
    wide = wide.drop("Data") if numbers["measured_on"].n_unique() == 1 else wide
    return wide.rename({PAPER.name: "Paper's method", DEFAULT.name: "Default method"}, strict=False)
