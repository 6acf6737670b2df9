from causalmeta.pipeline.job import job
from causalmeta.evaluation.holdout import in_fold
from causalmeta.evaluation.placements import from_labels, from_rows, placements_frame
from causalmeta.io.cohort_files import read_cohort, read_tasks
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import write_table
from causalmeta.pipeline.answers import from_answers

with job(snakemake):
    params, origin, seed = snakemake.params, snakemake.wildcards.origin, int(snakemake.wildcards.seed)
    cohort = in_fold((read_cohort if params.estimate else read_tasks)(snakemake.input.train), params.held_out)
    if params.estimate:
        placed = from_labels(cohort, seed, *params.estimate)
    elif params.advice:
        placed = from_answers(read_embeddings(snakemake.input.embeddings), cohort, seed, *params.advice)
    else:
        placed = from_rows(read_embeddings(snakemake.input.embeddings), cohort, origin, seed)
    write_table(placements_frame(placed), snakemake.output[0])
