from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.evaluation.holdout import in_fold
from causalmeta.learners.model import fit_model
from causalmeta.learners.model_files import write_model
from causalmeta.pipeline.job import job

with job(snakemake):
    model = fit_model(
        in_fold(read_cohort(snakemake.input.train), snakemake.params.held_out),
        read_embeddings(snakemake.input.embeddings) if snakemake.input.embeddings else None,
        snakemake.wildcards.learner,
        snakemake.params.settings,
        int(snakemake.wildcards.seed),
    )
    write_model(model, snakemake.output[0])
