from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.tables import write_table
from causalmeta.evaluation.interviews import placement_errors
from causalmeta.expert.settings import ExpertSettings
from causalmeta.pipeline.job import job

with job(snakemake):
    truth, seed = read_embeddings(snakemake.input[0]), int(snakemake.wildcards.seed)
    experts = [ExpertSettings(**settings) for settings in snakemake.params.interviews]
    write_table(placement_errors(truth, snakemake.params.targets, experts, seed), snakemake.output[0])
