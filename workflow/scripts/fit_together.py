from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.progress import progress
from causalmeta.learners.model import fit_model
from causalmeta.learners.model_files import write_model
from causalmeta.pipeline.job import job

with job(snakemake):
    cohort, seed = read_cohort(snakemake.input.train), int(snakemake.wildcards.seed)
    embeddings = {name: read_embeddings(path) for name, path in snakemake.input.items() if name != "train"}
    models = list(zip(snakemake.params.models, snakemake.output, strict=True))
    for (learner, embedding), folder in progress(models, "Fitting"):
        settings = snakemake.params.settings[learner]
        write_model(fit_model(cohort, embeddings.get(embedding), learner, settings, seed), folder)
