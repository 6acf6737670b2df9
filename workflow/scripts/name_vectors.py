from pathlib import Path

from causalmeta.embeddings.vector_making import make_vectors
from causalmeta.pipeline.job import job

with job(snakemake):
    make_vectors(Path(snakemake.output.titles), Path(snakemake.output.vectors))
