from causalmeta.data.cohort_files import read_cohort
from causalmeta.data.embedding_files import write_embeddings
from causalmeta.embeddings.base import load_method
from causalmeta.evaluation.holdout import in_fold
from causalmeta.pipeline.job import job

with job(snakemake):
    cohort = in_fold(read_cohort(snakemake.input.train), snakemake.params.held_out)
    method, settings = load_method(snakemake.params.method), dict(snakemake.params.settings)
    if snakemake.params.with_targets:
        settings["endpoints"] = [*cohort.targets, *settings["endpoints"]]
    embeddings = method.embed(cohort, method.Settings(**settings), int(snakemake.wildcards.seed), cohort.task_names)
    write_embeddings(embeddings, snakemake.output[0])
