from causalmeta.data.cohort_files import read_cohort, read_tasks
from causalmeta.data.embedding_files import write_embeddings
from causalmeta.data.tables import read_table, write_table
from causalmeta.embeddings.base import axes_of, load_method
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

    if params.method == "mr":
        estimates = read_table(snakemake.input.estimates).frame
        embeddings = method.as_embeddings(cohort, axes_of(cohort, settings), tasks, estimates)
    elif params.method == "icp":
        findings = method.analyse(cohort, settings, seed, tasks)
        write_table(method.as_table(axes_of(cohort, settings), findings), snakemake.output.evidence)
        embeddings = method.as_embeddings(cohort, settings, findings)
    else:
        embeddings = method.embed(cohort, settings, seed, tasks)
    write_embeddings(embeddings, snakemake.output[0])
