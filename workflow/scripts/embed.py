import polars as pl

from causalmeta.pipeline.job import job, log
from causalmeta.embeddings.base import estimate, load_method
from causalmeta.embeddings.encoder import NoEncoderError
from causalmeta.evaluation.holdout import in_fold
from causalmeta.io.cohort_files import read_cohort, read_tasks
from causalmeta.io.embedding_files import write_embeddings
from causalmeta.io.tables import read_table, write_table

with job(snakemake):
    params, shared, seed = snakemake.params, snakemake.input.evidence, int(snakemake.wildcards.seed)
    cohort = (read_tasks if shared else read_cohort)(snakemake.input.train)
    cohort = in_fold(cohort, params.held_out) if params.held_out else cohort
    name, settings = params.method
    if params.with_targets:
        settings = settings.model_copy(update={"endpoints": (*cohort.targets, *settings.endpoints)})
    prepared = read_table(shared).frame if shared else None
    method, tasks = load_method(name), cohort.task_names
    try:
        embeddings, evidence = estimate(method, cohort, settings, seed, tasks, prepared)
    except NoEncoderError as error:
        if params.asked_for:
            raise
        log.warning("%s Until then, those names play no part.", error)
        embeddings, evidence = estimate(method, cohort, settings.model_copy(update={"free_text": False}), seed, tasks)
    write_table(pl.DataFrame({"task": []}) if evidence is None else evidence, snakemake.output.evidence)
    write_embeddings(embeddings, snakemake.output.embeddings)
