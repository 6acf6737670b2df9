from pathlib import Path

import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.io.tables import read_table
from causalmeta.report import pair_tables

with job(snakemake):
    scores = pl.concat(read_table(path).frame for path in snakemake.input)
    table = getattr(pair_tables, snakemake.wildcards.name)(scores)
    table.save(Path(snakemake.output.shown).with_suffix(""), pair_tables.run_of(scores))
