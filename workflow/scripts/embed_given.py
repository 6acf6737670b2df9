from pathlib import Path

from causalmeta.pipeline.job import job
from causalmeta.core.errors import InputError
from causalmeta.embeddings.given import perturb
from causalmeta.io.embedding_files import read_embeddings, write_embeddings

with job(snakemake):
    _, settings = snakemake.params.method
    path = settings.file or Path(snakemake.input.given, "truth.csv")
    if not path.exists():
        raise InputError("Only a simulated cohort has true embeddings. Choose another method, or name a `file`.")
    write_embeddings(perturb(read_embeddings(path), settings, int(snakemake.wildcards.seed)), snakemake.output[0])
