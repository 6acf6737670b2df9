"""Table 7: what each method cost, from Snakemake's benchmark files."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from causalmeta.io.tables import read_table
from causalmeta.report.methods import METHOD, named
from causalmeta.report.run import Run
from causalmeta.report.tables import Table, rounded

STEPS = {"embed": "Embedding (s)", "place": "Placing targets (s)", "fit": "Fitting (s)", "adapt": "Adapting (s)"}


def read_timings(jobs: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """Each job names its method, `seed`, `step` and benchmark `file`. Memory is blank for a job too short to sample."""
    rows = []
    for job in jobs:
        timing = read_table(job["file"], ["s", "max_rss"])
        measured = {"seconds": timing.numbers("s").mean(), "peak_gib": timing.numbers("max_rss").max() / 1024}
        rows.append({key: value for key, value in job.items() if key != "file"} | measured)
    return pl.DataFrame(rows).fill_nan(None)


def costs(run: Run, timings: pl.DataFrame) -> Table:
    seconds = pl.col("seconds")
    seeds = (
        named(timings)
        .group_by("method", *METHOD, "seed", maintain_order=True)
        .agg(
            *(seconds.filter(step=step).sum().alias(f"{step}_seconds") for step in STEPS),
            seconds.sum(),
            pl.max("peak_gib"),
        )
    )
    numbers = seeds.group_by("method", *METHOD, maintain_order=True).agg(
        pl.col("^.*seconds$").mean(), pl.max("peak_gib")
    )
    shown = numbers.select(
        pl.col("method").alias("Method"),
        *(rounded(f"{step}_seconds", 1).alias(title) for step, title in STEPS.items()),
        rounded("seconds", 1).alias("Elapsed (s)"),
        rounded("peak_gib", 2).alias("Peak memory (GiB)"),
    )
    caption = (
        "Wall-clock time per seed, for all targets and label budgets, with start-up and file reading; and the "
        "largest resident memory of any step. Snakemake samples memory at intervals, so a brief peak can be missed. "
        "Methods that share a step each count it in full."
    )
    return Table(numbers, caption, shown)
