from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.tables import read_table, write_table
from causalmeta.evaluation.holdout import in_fold
from causalmeta.evaluation.placements import placements_of
from causalmeta.evaluation.trials import Schedule, run_trials
from causalmeta.learners.model_files import read_model
from causalmeta.pipeline.job import job

with job(snakemake):
    predictions = run_trials(
        read_model(snakemake.input.model),
        in_fold(read_cohort(snakemake.input.train), snakemake.params.held_out),
        read_cohort(snakemake.input.test),
        placements_of(read_table(snakemake.input.placements).frame) if snakemake.input.placements else [],
        Schedule(**snakemake.params.schedule),
        int(snakemake.wildcards.seed),
    )
    write_table(predictions, snakemake.output[0])
