from causalmeta.pipeline.job import job
from causalmeta.cohorts.biobank_gwas import write_genetics
from causalmeta.cohorts.study.design import Design

with job(snakemake):
    write_genetics(Design(**snakemake.params.design), 0, snakemake.output[0])  # the seed of the one cohort
