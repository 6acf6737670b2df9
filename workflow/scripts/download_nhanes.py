from pathlib import Path

from causalmeta.cohorts.nhanes_download import download
from causalmeta.pipeline.job import job

with job(snakemake):
    download(Path(snakemake.output[0]), snakemake.params.url)
