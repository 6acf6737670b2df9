"""What cross-validation says of every target's final predictor, in one table."""

import polars as pl

from causalmeta.evaluation.performance import ANSWERS
from causalmeta.report.run import Run
from causalmeta.report.tables import Table, with_interval


def assessment(run: Run, assessment: pl.DataFrame) -> Table:
    def estimate(name: str) -> pl.Expr:
        return with_interval(name, f"{name}_low", f"{name}_high") if name in assessment else pl.lit(None, pl.String)

    answer = pl.format("{} {}", "question", pl.col("answer").replace(ANSWERS)) if "answer" in assessment else None
    shown = assessment.select(
        pl.col("task").map_elements(run.title_of, pl.String).alias("Target"),
        pl.col("cases").alias("Cases"),
        pl.col("method").alias("Method"),
        estimate("auroc").alias("AUROC"),
        estimate("brier").alias("Brier"),
        estimate("gain").alias("The predictor's gain in AUROC"),
        pl.coalesce(answer, "note").alias("Verdict"),
    )
    caption = (
        "Each target's first row is its final predictor, cross-validated on all the target's labels, with 95% "
        "intervals. Its model card, in the folder predictors, gives the design, calibration, subgroups and limits."
    )
    return Table(assessment, caption, shown)
