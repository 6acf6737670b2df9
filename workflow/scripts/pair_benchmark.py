from pathlib import Path

import polars as pl

from causalmeta.data.tables import read_table
from causalmeta.pipeline.job import job
from causalmeta.report import pair_tables

with job(snakemake):
    scores = pl.concat(read_table(path).frame for path in snakemake.input)
    run = pair_tables.run_of(scores)
    pair_tables.ranking(scores).save(Path(snakemake.output.ranking[0]).with_suffix(""), run)
    pair_tables.errors(scores).save(Path(snakemake.output.errors[0]).with_suffix(""), run)
