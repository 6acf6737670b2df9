"""How result tables name the methods and metrics, and which methods a crowded figure shows."""

import polars as pl

from causalmeta.core.disclosure import in_words
from causalmeta.core.errors import listing
from causalmeta.evaluation.holdout import ALL, UNDRAWN, cases_in
from causalmeta.report.run import Run

METHOD = ["learner", "embedding", "origin"]
MODEL_LABELLED = "model_labelled"
ORIGINS = {
    "own": None,
    "simulated": "simulated expert",
    "paper_expert": "simulated expert with the paper's posterior",
    "answers": "expert's answers",
    "like": "named closest sources",
    MODEL_LABELLED: "model-labelled answers",
    "labels": "own labels",
}
ADVISED = ("answers", "like", MODEL_LABELLED)
UPPER_BOUNDS = ("oracle", "simulated", "paper_expert")
CONTROLS = ("shuffled", "flipped")
ORIGIN_NOTES = {
    "oracle": "Oracle rows are upper bounds: they place the target by the true embedding or by all its training "
    "labels, whatever the budget.",
    "simulated": "The simulated expert is an upper bound: it judges by the true embedding, or by one made from all "
    "the training labels.",
    MODEL_LABELLED: "Model-labelled answers come from a language model's medical knowledge, not from a clinician.",
}
TITLES = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "mcc": "MCC",
    "log_loss": "Log-loss",
    "brier": "Brier",
    "sensitivity": "Sensitivity",
    "ppv": "PPV",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "mean_risk": "Mean risk",
    "observed_rate": "Observed risk",
}
INTERVALS = "95% intervals cover the draw of test people and of labelled people, paired across methods."
ONE_DRAW = " The labelled people were drawn only once, so no interval can include that draw: raise `repeats`."
FLAGGING = "Sensitivity and PPV are those of flagging the tenth of people at highest risk."
BUDGET_SIZE = pl.col("budget").str.extract(r"(\d+)").cast(pl.Int64)


def named(results: pl.DataFrame) -> pl.DataFrame:
    """With a `method` column for readers, and `upper_bound` for what no user could have."""
    origin = pl.col("origin")
    variant = pl.concat_str("embedding", origin.replace(ORIGINS), separator=", ", ignore_nulls=True)
    method = pl.when(embedding="none").then("learner").otherwise(pl.format("{}: {}", "learner", variant))
    bound = origin.is_in(UPPER_BOUNDS) | (pl.col("saw_test_people") if "saw_test_people" in results.columns else False)
    method = pl.when(bound).then(pl.format("{} (upper bound)", method)).otherwise(method)
    return results.with_columns(method=method, upper_bound=bound)


def attainable(results: pl.DataFrame) -> pl.DataFrame:
    """The named results that a user could have: no upper bounds, and no controls."""
    return results.filter(~pl.col("upper_bound") & ~pl.col("origin").is_in(CONTROLS))


def first_variants(results: pl.DataFrame) -> pl.DataFrame:
    """Each learner with its first attainable variant, in the configuration's order, or else with its first."""
    results = named(results)
    chosen = pl.concat([attainable(results), results]).unique("learner", keep="first")["method"]
    return results.filter(pl.col("method").is_in(chosen.to_list()))


def finished(metrics: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that trace an interview part of the way."""
    return named(metrics.filter(pl.col("questions").is_null()))


def budget_order(metrics: pl.DataFrame) -> list[str]:
    """From the fewest labelled people to the most."""
    spent = metrics.group_by("budget").agg(pl.mean("labels"))
    return spent.sort("labels", BUDGET_SIZE, "budget", nulls_last=True)["budget"].to_list()


def labels_phrase(budget: str) -> str:
    if cases_in(budget):
        return f"the labels up to {budget}"
    return "all the target's training labels" if budget == ALL else f"{int(budget):,} target labels"


def origin_notes(results: pl.DataFrame) -> str:
    notes = [note for origin, note in ORIGIN_NOTES.items() if origin in results["origin"]]
    if "budget" in results.columns and len(results.filter(learner="causal_laplace", origin="oracle", budget=ALL)):
        notes.append("causal_laplace counts no label twice: with all labels, it ignores an embedding made from them.")
    return "".join(f" {note}" for note in notes)


def caveats(run: Run, trials: pl.DataFrame) -> str:
    """What a reader must know about these rows of the metrics."""
    notes = origin_notes(trials)
    if len(drawn := trials.filter(~pl.col("budget").is_in(UNDRAWN))):
        draws = drawn.n_unique(["seed", "repeat"])
        notes += f" The labelled people were drawn {draws} times." if draws > 1 else ONE_DRAW
    spent = pl.when(pl.col("budget").str.contains("case")).then("cases").otherwise("labels")
    if len(short := trials.filter(spent < BUDGET_SIZE)):
        tasks, fewest = listing(short["task"].unique(maintain_order=True)), in_words(min(short["labels"]))
        notes += f" A budget exceeds the training labels of {tasks}, and is cut to as few as {fewest} people."
    seeds = dict.fromkeys(run.tasks.filter(role="target")["task"], 0)
    seeds |= dict(trials.group_by("task", maintain_order=True).agg(pl.col("seed").n_unique()).rows())
    if rare := [task for task, count in seeds.items() if count < run.seeds]:
        notes += f" Left out of some or all seeds, for too few test cases or controls: {listing(rare)}."
    return notes
