from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.tables import read_table, write_table
from causalmeta.evaluation.placements import placements_of
from causalmeta.evaluation.trials import Schedule, run_trials
from causalmeta.learners.model_files import read_model
from causalmeta.pipeline.job import job

with job(snakemake):
    params, seed = snakemake.params, int(snakemake.wildcards.seed)
    train, test = read_cohort(snakemake.input.train), read_cohort(snakemake.input.test)
    for model, placements, output in zip(snakemake.input.models, params.placements, snakemake.output, strict=True):
        placed = placements_of(read_table(snakemake.input[placements]).frame) if placements else []
        # Only one target is followed through its interview.
        placed = [entry for entry in placed if entry.task == params.followed or entry.questions in (None, params.last)]
        write_table(run_trials(read_model(model), train, test, placed, Schedule(**params.schedule), seed), output)
