"""How result tables name the methods, and which of them a crowded figure shows."""

import polars as pl

METHOD = ["learner", "embedding", "origin"]
ORIGINS = {
    "simulated": "simulated expert",
    "paper_expert": "simulated expert (paper's posterior)",
    "answers": "expert's answers",
    "labels": "own labels",
}
ORACLE_NOTE = "Oracle rows place the target by the true embedding or by all its training labels, whatever the budget."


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
    return f" {ORACLE_NOTE}" if "oracle" in results["origin"] else ""
