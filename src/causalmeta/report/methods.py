"""How result tables name the methods and metrics, and which methods a crowded figure shows."""

import polars as pl

from causalmeta.data.errors import listing
from causalmeta.report.run import Run

METHOD = ["learner", "embedding", "origin"]
ORIGINS = {
    "simulated": "simulated expert",
    "paper_expert": "simulated expert (paper's posterior)",
    "answers": "expert's answers",
    "labels": "own labels",
}
ORIGIN_NOTES = {
    "oracle": "Oracle rows place the target by the true embedding or by all its training labels, whatever the budget.",
    "simulated": "The simulated expert judges by the true embedding, or by one made from all the training labels.",
}
TITLES = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "mcc": "MCC",
    "log_loss": "Log-loss",
    "brier": "Brier",
    "calibration_slope": "Calibration slope",
    "mean_risk": "Mean risk",
    "observed_rate": "Observed rate",
}
BOOTSTRAP = "95% intervals are from a bootstrap over test people, paired across methods, targets and seeds."


def named(results: pl.DataFrame) -> pl.DataFrame:
    """With a `method` column for readers."""
    variant = pl.format("{}: {}, {}", "learner", "embedding", pl.col("origin").replace(ORIGINS))
    return results.with_columns(method=pl.when(embedding="none").then("learner").otherwise(variant))


def first_variants(results: pl.DataFrame) -> pl.DataFrame:
    """Each learner with the first of its embeddings and origins, in the configuration's order."""
    return named(results).filter(pl.col("method") == pl.col("method").first().over("learner"))


def finished(metrics: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that trace an interview part of the way."""
    return named(metrics.filter(pl.col("questions").is_null()))


def labels_phrase(budget: str) -> str:
    return "all the target's training labels" if budget == "all" else f"{int(budget):,} target labels"


def oracle_note(results: pl.DataFrame) -> str:
    notes = [note for origin, note in ORIGIN_NOTES.items() if origin in results["origin"]]
    if "budget" in results.columns and len(results.filter(learner="causal_laplace", origin="oracle", budget="all")):
        notes.append("causal_laplace counts no label twice: with all labels, it ignores an embedding made from them.")
    return "".join(f" {note}" for note in notes)


def caveats(run: Run, trials: pl.DataFrame) -> str:
    """What a reader must know about these rows of the metrics."""
    notes = oracle_note(trials)
    short = trials.filter(pl.col("labels") < pl.col("budget").cast(pl.Int64, strict=False))
    if len(short):
        tasks = listing(short["task"].unique(maintain_order=True))
        notes += f" A budget exceeds the training labels of {tasks}, and is cut to as few as {min(short['labels'])}."
    seeds = dict.fromkeys(run.tasks.filter(role="target")["task"], 0)
    seeds |= dict(trials.group_by("task", maintain_order=True).agg(pl.col("seed").n_unique()).rows())
    if rare := [task for task, count in seeds.items() if count < run.seeds]:
        notes += f" Left out of some or all seeds, for too few test cases or controls: {listing(rare)}."
    return notes
