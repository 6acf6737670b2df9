from causalmeta.data.cohort_files import read_tasks
from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.tables import write_table
from causalmeta.evaluation.holdout import in_fold
from causalmeta.evaluation.placements import from_rows, placements_frame
from causalmeta.pipeline.job import job

with job(snakemake):
    cohort = in_fold(read_tasks(snakemake.input.train), snakemake.params.held_out)
    embeddings = read_embeddings(snakemake.input.embeddings)
    placed = from_rows(embeddings, cohort, snakemake.wildcards.origin, int(snakemake.wildcards.seed))
    write_table(placements_frame(placed), snakemake.output[0])
