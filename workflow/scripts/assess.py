from pathlib import Path

from causalmeta.pipeline.job import job, log
from causalmeta.evaluation.holdout import in_fold
from causalmeta.io.cohort_files import read_cohort
from causalmeta.io.tables import write_table
from causalmeta.learners.model_files import read_model
from causalmeta.pipeline.answers import answers_for
from causalmeta.pipeline.final import final_predictors, gives_people_away
from causalmeta.report.study_files import save_predictors

with job(snakemake):
    params, cohort = snakemake.params, in_fold(read_cohort(snakemake.input.cohort), None)
    answers = answers_for(cohort, params.like, list(snakemake.input.answers))
    predictors, table = final_predictors(read_model(snakemake.input.model), cohort, answers, *params.settings)
    private = [task for task in cohort.targets if gives_people_away(cohort, task)]
    for folder, is_private in {snakemake.output.predictors: False, snakemake.output.private: True}.items():
        Path(folder).mkdir(exist_ok=True)
        save_predictors([predictor for predictor in predictors if (predictor.task in private) == is_private], folder)
    for task in private:
        log.warning("The predictor of %s has too few labels to share, so it is in %s.", task, snakemake.output.private)
    write_table(table, snakemake.output.table)
