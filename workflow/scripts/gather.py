import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.io.tables import read_table, write_table

with job(snakemake):
    seeds = [read_table(path).frame for path in snakemake.params.files]
    write_table(pl.concat(seeds, how="diagonal_relaxed"), snakemake.output[0])
