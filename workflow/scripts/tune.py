import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.core.disclosure import DIGITS
from causalmeta.evaluation.tuning_results import best_settings
from causalmeta.io.files import write_text
from causalmeta.io.tables import read_table, write_table

with job(snakemake):
    trials = pl.concat([read_table(path).frame for path in snakemake.input.trials])
    write_table(trials.with_columns(pl.col("loss").round_sig_figs(DIGITS)), snakemake.output.trials)
    write_text(snakemake.output.best, best_settings(trials, snakemake.params.fixed))
