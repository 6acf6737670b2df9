from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.evaluation.holdout import in_fold, require_training_labels
from causalmeta.learners.model import fit_model
from causalmeta.learners.model_files import write_model
from causalmeta.pipeline.job import job

with job(snakemake):
    cohort, seed = in_fold(read_cohort(snakemake.input.train), snakemake.params.held_out), int(snakemake.wildcards.seed)
    for folder, (learner, settings, file) in snakemake.params.fits.items():
        if embeddings := file and read_embeddings(file):
            require_training_labels(embeddings, cohort)
        write_model(fit_model(cohort, embeddings, learner, settings, seed), folder)
