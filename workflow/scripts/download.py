from pathlib import Path

from causalmeta.pipeline.job import job
from causalmeta.cohorts.base import load_source

with job(snakemake):
    kind, url = snakemake.params.source
    load_source(kind).download(Path(snakemake.output[0]), url)  # type: ignore[attr-defined]  # only some sources do
