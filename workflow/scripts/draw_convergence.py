from pathlib import Path

import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.io.tables import read_table
from causalmeta.report.convergence_figure import convergence_figure
from causalmeta.report.run import Run

with job(snakemake):
    run = Run("three linear-Gaussian variables", simulated=True, seeds=1, tasks=pl.DataFrame())
    convergence_figure(read_table(snakemake.input[0]).frame).save(Path(snakemake.output[0]).with_suffix(""), run)
