"""Table 8, the embeddings' scores against a simulator's truth, and the quality of ICP's and MR's estimates."""

import polars as pl

from causalmeta.core.disclosure import HIDDEN, MIN_CELL
from causalmeta.report.run import Run
from causalmeta.report.tables import Table, rounded, with_interval, with_sd

DISTANCES = {"to_average": "average source", "to_nearest": "nearest source"}
SCORES = {
    "edge_auroc": "Edge AUROC",
    "effect_correlation": "Effect correlation",
    "distance_correlation": "Distance correlation",
    "blank_share": "Blank entries",
}


def target_distances(run: Run, geometry: pl.DataFrame) -> Table:
    targets = run.tasks.filter(role="target") if "target" in run.tasks["role"] else run.tasks
    means = geometry.group_by("embedding", "task", maintain_order=True).agg(pl.col(DISTANCES).mean())
    numbers = means.join(targets["task",], on="task", maintain_order="left").with_columns(
        pl.col(DISTANCES).rank("min", descending=True).over("embedding").name.suffix("_rank")
    )
    shown = targets.select(Target="task")
    for (embedding,), rows in numbers.group_by("embedding", maintain_order=True):
        cells = {
            f"{embedding}: {title}": pl.format("{} ({})", _digits(column), f"{column}_rank")
            for column, title in DISTANCES.items()
        }
        shown = shown.join(rows.select(Target="task", **cells), on="Target", how="left", maintain_order="left")
    caption = (
        "Each target's Euclidean distance from the average and from the nearest source task, in the embedding's own "
        "units and averaged over seeds, with its rank (1 is the farthest). A blank entry counts as the sources' mean."
    )
    return Table(numbers, caption, shown)


def against_truth(run: Run, recovery: pl.DataFrame) -> Table:
    numbers = recovery.group_by("embedding", maintain_order=True).agg(
        pl.col(SCORES).mean(), pl.col(SCORES).std().name.suffix("_sd")
    )
    cells = {title: with_sd(score, f"{score}_sd") for score, title in SCORES.items()}
    caption = (
        "The embeddings against the simulator's truth: mean (SD) over seeds. Edge AUROC: how well an entry's size "
        "tells direct causes from other diseases. Effect correlation: Pearson's, with the true effects. Distance "
        "correlation: Spearman's, of the distances between tasks. Only it applies where axes are not the truth's."
    )
    return Table(numbers, caption, numbers.select(Embedding="embedding", **cells))


def icp_quality(run: Run, icp: pl.DataFrame) -> Table:
    always = (pl.col("in_accepted_sets") == pl.col("sets_accepted")) & (pl.col("sets_accepted") > 0)
    of_task = pl.col("environments", "sets_tested", "sets_accepted", "best_p", "rejected", "note", "accepted_sets")
    numbers = icp.group_by("embedding", "seed", "task", maintain_order=True).agg(
        pl.col("axis").filter(always).str.join(", ").alias("in_every_set"), of_task.first()
    )
    shown = numbers.group_by(Embedding="embedding", Task="task", maintain_order=True).agg(
        pl.col("environments").first().alias("Environments"),
        pl.format("{} of {}", pl.col("sets_accepted").first(), pl.col("sets_tested").first()).alias("Accepted sets"),
        pl.col("best_p").first().alias("Largest p"),
        pl.col("in_every_set").first().replace("", None).alias("In every accepted set"),
        pl.col("note").first().alias("Note"),
        pl.format("{} of {}", pl.col("rejected").sum(), pl.len()).alias("Seeds rejected"),
    )
    caption = (
        "Invariant causal prediction for the first seed; the CSV has every seed and the accepted sets. A disease in "
        "every accepted set is a direct cause, if ICP's assumptions hold. Where all sets are rejected, the embedding "
        "comes from the least rejected tenth and is not invariant."
    )
    return Table(numbers, caption, shown)


def icp_intervals(run: Run, icp: pl.DataFrame) -> Table:
    estimates = pl.col("coefficient", "se", "low", "high")
    safe = pl.when(~pl.col("few_people")).then(estimates)
    numbers = icp.select("embedding", "seed", "task", "axis", safe, "in_accepted_sets", "few_people", "note")
    shown = icp.filter(pl.col("coefficient") != 0, seed=0).select(
        Embedding="embedding",
        Task="task",
        Predictor="axis",
        Coefficient=pl.when("few_people").then(pl.lit(HIDDEN)).otherwise(with_interval("coefficient", "low", "high")),
        Note="note",
    )
    caption = (
        "ICP's non-zero coefficients, in log odds per earlier event, for the first seed; the CSV has all. Intervals "
        "span those of all accepted sets, and include zero if one set lacks the predictor. A rejected model has none. "
        f"An estimate is hidden if under {MIN_CELL} cases or controls have, or lack, the earlier event."
    )
    return Table(numbers, caption, shown)


def mr_quality(run: Run, mr: pl.DataFrame) -> Table:
    numbers = mr.drop("seed")
    unlike = pl.when(pl.col("unlike_panel") > 0).then(pl.format("{} frequencies unlike the panel's", "unlike_panel"))
    shown = numbers.select(
        Embedding="embedding",
        Exposure="exposure",
        Outcome="outcome",
        Cases=pl.format("{} / {}", *(pl.col(f"{role}_cases").fill_null("?") for role in ("exposure", "outcome"))),
        Overlap="overlap",
        Instruments="instruments",
        F=rounded("mean_f", 0),
        Method="method",
        Effect=with_sd("b", "se"),
        Heterogeneity="q_p",
        Pleiotropy="egger_intercept_p",
        Direction=pl.col("steiger_correct").replace_strict({True: "forward", False: "reverse"}, default=None),
        Note=pl.concat_str("note", unlike, pl.format("dropped {}", "dropped"), separator="; ", ignore_nulls=True),
    )
    caption = (
        "Mendelian randomisation: the outcome's log odds per unit log odds of the exposure (standard error). Cases are "
        "those of the exposure's and the outcome's GWAS. F is the instruments' mean. Heterogeneity and pleiotropy are "
        "the p-values of Cochran's Q and of Egger's intercept; the direction is Steiger's. Overlapping samples pull "
        "estimates from weak instruments towards the confounded association."
    )
    return Table(numbers, caption, shown)


def _digits(column: str) -> pl.Expr:
    return pl.col(column).map_elements(lambda value: f"{value:,.0f}" if value >= 100 else f"{value:#.3g}", pl.String)
