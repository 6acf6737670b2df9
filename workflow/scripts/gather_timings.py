from causalmeta.pipeline.job import job
from causalmeta.io.tables import write_table
from causalmeta.report.cost_table import read_timings

with job(snakemake):
    write_table(read_timings(snakemake.params.jobs), snakemake.output[0])
