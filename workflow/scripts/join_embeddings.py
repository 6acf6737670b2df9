from causalmeta.pipeline.job import job
from causalmeta.embeddings.several import combine
from causalmeta.io.embedding_files import read_embeddings, write_embeddings

with job(snakemake):
    parts = {name: read_embeddings(file) for name, file in snakemake.params.parts.items()}
    write_embeddings(combine(parts), snakemake.output[0])
