from pathlib import Path

import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.cohorts.base import load_source
from causalmeta.io.audit import checked_cohort
from causalmeta.io.cohort_files import write_cohort
from causalmeta.io.embedding_files import write_embeddings
from causalmeta.io.tables import write_table

with job(snakemake):
    kind, settings = snakemake.params.source
    built = load_source(kind).build(settings, int(snakemake.wildcards.draw))
    cohort = checked_cohort(built.cohort)
    write_cohort(cohort, snakemake.output.cohort)
    extras = Path(snakemake.output.extras)
    extras.mkdir(exist_ok=True)
    for name, report in built.reports.items():
        write_table(report, extras / f"{name}.parquet")
    if built.truth:
        write_embeddings(built.truth, extras / "truth.csv")
    rows = [(task.role, task.description, task.group, task.name) for task in cohort.tasks]
    tasks = pl.DataFrame(rows, dict.fromkeys(("role", "description", "group", "task"), pl.String), orient="row")
    write_table(tasks.with_columns(title=pl.lit(cohort.title), simulated=cohort.simulated), snakemake.output.about)
