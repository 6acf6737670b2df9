import numpy as np
import polars as pl

from causalmeta.data.progress import progress
from causalmeta.data.tables import read_table, write_table
from causalmeta.evaluation.scoring import Scorer
from causalmeta.pipeline.job import job

with job(snakemake):
    methods = snakemake.params.methods
    outcomes, people = (read_table(snakemake.input[name]).frame for name in ("outcomes", "people"))
    scorer = Scorer(outcomes, people, snakemake.params.resamples)
    files = np.reshape(snakemake.input.predictions, (len(methods), -1)).tolist()
    for method, folds in progress(list(zip(methods, files, strict=True)), "Scoring"):
        predictions = pl.concat(read_table(path).frame for path in folds)
        scorer.add(method | {"seed": int(snakemake.wildcards.seed)}, predictions)
    for name, frame in scorer.tables().items():
        write_table(frame, snakemake.output[name])
