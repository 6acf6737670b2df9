from causalmeta.pipeline.job import job
from causalmeta.evaluation.interviews import placement_errors
from causalmeta.io.embedding_files import read_embeddings
from causalmeta.io.tables import write_table

with job(snakemake):
    truth, seed = read_embeddings(snakemake.input.truth), int(snakemake.wildcards.seed)
    write_table(placement_errors(truth, snakemake.params.targets, snakemake.params.experts, seed), snakemake.output[0])
