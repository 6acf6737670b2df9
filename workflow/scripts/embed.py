from causalmeta.data.cohort_files import read_cohort, read_tasks
from causalmeta.data.embedding_files import write_embeddings
from causalmeta.data.tables import read_table, write_table
from causalmeta.embeddings.base import estimate, load_method
from causalmeta.evaluation.holdout import in_fold
from causalmeta.pipeline.job import job

with job(snakemake):
    params, seed = snakemake.params, int(snakemake.wildcards.seed)
    cohort = (read_tasks if params.method == "mr" else read_cohort)(snakemake.input.train)
    cohort = in_fold(cohort, params.held_out) if params.held_out else cohort
    method, given = load_method(params.method), dict(params.settings)
    if params.with_targets:
        given["endpoints"] = [*cohort.targets, *given["endpoints"]]
    settings, tasks = method.Settings(**given), cohort.task_names

    prepared = read_table(snakemake.input.estimates).frame if params.method == "mr" else None
    embeddings, evidence = estimate(method, cohort, settings, seed, tasks, prepared)
    if params.method == "icp":
        write_table(evidence, snakemake.output.evidence)
    write_embeddings(embeddings, snakemake.output[0])
