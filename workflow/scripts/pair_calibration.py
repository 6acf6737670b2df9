import numpy as np
import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.discovery.pair.calibration import Calibration, Evidence
from causalmeta.io.tables import read_table

with job(snakemake):
    scores = pl.concat(read_table(path).frame for path in snakemake.input)
    evidence = Evidence(*scores.select(Evidence._fields).to_numpy().T)
    record = dict(scores.group_by("set", maintain_order=True).len().iter_rows())
    Calibration.fit(evidence, np.ones(len(scores)), record).save(snakemake.output[0])
