from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.evaluation.holdout import in_fold, require_training_labels
from causalmeta.learners.model import fit_model
from causalmeta.learners.model_files import write_model
from causalmeta.pipeline.job import job

with job(snakemake):
    cohort, embeddings = in_fold(read_cohort(snakemake.input.train), snakemake.params.held_out), None
    if snakemake.input.embeddings:
        embeddings = read_embeddings(snakemake.input.embeddings)
        require_training_labels(embeddings, cohort)
    learner, seed = snakemake.wildcards.learner, int(snakemake.wildcards.seed)
    write_model(fit_model(cohort, embeddings, learner, snakemake.params.settings, seed), snakemake.output[0])
