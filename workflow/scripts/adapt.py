import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.evaluation.holdout import in_fold
from causalmeta.evaluation.placements import placements_of
from causalmeta.evaluation.trials import Schedule, run_trials
from causalmeta.io.cohort_files import read_cohort
from causalmeta.io.tables import read_table, write_table
from causalmeta.learners.model_files import read_model

with job(snakemake):
    params, seed, frames = snakemake.params, int(snakemake.wildcards.seed), []
    train, test = in_fold(read_cohort(snakemake.input.train), params.held_out), read_cohort(snakemake.input.test)
    for method, model, placements in params.trials:
        placed = placements_of(read_table(placements).frame) if placements else []
        last = {entry.task: entry.questions for entry in placed}
        placed = [one for one in placed if params.followed in (None, one.task) or one.questions == last[one.task]]
        trials = run_trials(read_model(model), train, test, placed, Schedule(**params.schedule), seed)
        frames.append(trials.with_columns(method=pl.lit(method.name)))
    write_table(pl.concat(frames), snakemake.output[0])
