from pathlib import Path

from causalmeta.pipeline.job import job
from causalmeta.embeddings.vector_making import make_vectors

with job(snakemake):
    make_vectors(Path(snakemake.output.titles), Path(snakemake.output.vectors))
