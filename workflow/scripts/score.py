import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.core.progress import progress
from causalmeta.evaluation.scoring import Scorer
from causalmeta.io.tables import read_table, write_table

with job(snakemake):
    outcomes, people = (read_table(snakemake.input[name]).frame for name in ("outcomes", "people"))
    scorer = Scorer(outcomes, people, snakemake.params.resamples)
    for method, folds in progress(snakemake.params.predictions, "Scoring"):
        predictions = pl.scan_parquet(folds, glob=False).filter(method=method.name).drop("method").collect()
        scorer.add(method.columns | {"seed": int(snakemake.wildcards.seed)}, predictions)
    for name, frame in scorer.tables().items():
        write_table(frame, snakemake.output[name])
