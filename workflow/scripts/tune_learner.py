from pathlib import Path

from causalmeta.pipeline.job import job
from causalmeta.evaluation.holdout import in_fold
from causalmeta.evaluation.tuning import source_folds, tune
from causalmeta.evaluation.tuning_results import trials_frame
from causalmeta.io.cohort_files import read_cohort
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import write_table

with job(snakemake):
    learner, params, folds = snakemake.wildcards.learner, snakemake.params, []
    for number, seed in enumerate(params.seeds):
        cohort = in_fold(read_cohort(snakemake.input.train[number]), params.held_out)
        embeddings = read_embeddings(snakemake.input.embeddings[number]) if snakemake.input.embeddings else None
        folds += source_folds(cohort, embeddings, seed)
    # Trials of other code would not be comparable, so each version has its own journal.
    journal = Path(snakemake.output[0]).with_suffix(f".{params.code}.journal")
    trials = tune(learner, params.settings, folds, params.trials, journal)
    write_table(trials_frame(learner, trials, cohort.simulated), snakemake.output[0])
