from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.tables import write_table
from causalmeta.evaluation.holdout import in_fold
from causalmeta.learners.model_files import read_model
from causalmeta.pipeline.answers import answers_for
from causalmeta.pipeline.final import final_predictors
from causalmeta.pipeline.job import job
from causalmeta.report.study_files import save_predictors

with job(snakemake):
    params, cohort = snakemake.params, in_fold(read_cohort(snakemake.input.cohort), None)
    answers = answers_for(cohort, params.like, list(snakemake.input.answers))
    predictors, table = final_predictors(read_model(snakemake.input.model), cohort, answers, *params.settings)
    save_predictors(predictors, snakemake.output.predictors)
    write_table(table, snakemake.output.table)
