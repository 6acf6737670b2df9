import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.evaluation.placements import placements_of
from causalmeta.evaluation.theory import diagnose_targets, geometry_of
from causalmeta.io.cohort_files import read_cohort
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import read_table, write_table
from causalmeta.learners.model_files import read_model

with job(snakemake):
    files, seed = snakemake.input, {"seed": int(snakemake.wildcards.seed)}
    truth, test, outcomes = read_embeddings(files.truth), read_cohort(files.test), read_table(files.outcomes).frame
    rows = []
    for method, folder, path in snakemake.params.trials:
        model, placed = read_model(folder), placements_of(read_table(path).frame)
        rows += [method.columns | seed | row for row in diagnose_targets(model, truth, placed, test, outcomes)]
        if method.embedding == "truth":
            write_table(pl.DataFrame(seed | geometry_of(model, truth)), snakemake.output.geometry)
    write_table(pl.DataFrame(rows), snakemake.output.theory)
