import polars as pl

from causalmeta.pipeline.job import job
from causalmeta.discovery.graph.convergence import convergence
from causalmeta.discovery.network_settings import NetworkSettings
from causalmeta.io.tables import write_table

with job(snakemake):
    write_table(pl.DataFrame(convergence(NetworkSettings(**snakemake.params.settings))), snakemake.output[0])
