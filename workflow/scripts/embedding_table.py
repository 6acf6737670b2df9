from pathlib import Path

import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.evaluation.geometry import describe, recovery
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import read_table, write_table

with job(snakemake):
    about = read_table(snakemake.input.about).frame
    tasks, sources = about["task"].to_list(), about.filter(role="source")["task"].to_list()
    parts = []
    for name, seed, file, extras in snakemake.params.parts:
        if snakemake.wildcards.table == "geometry":
            part = describe(read_embeddings(file), tasks, sources)
        elif snakemake.wildcards.table == "recovery":
            part = pl.DataFrame([recovery(read_embeddings(file), read_embeddings(Path(extras, "truth.csv")), sources)])
        else:
            part = read_table(file).frame
        parts.append(part.select(pl.lit(name).alias("embedding"), pl.lit(seed).alias("seed"), pl.all()))
    write_table(pl.concat(parts).fill_nan(None), snakemake.output[0])
