from causalmeta.pipeline.job import job
from causalmeta.cohorts.biobank_gwas import mr_settings
from causalmeta.embeddings import mr
from causalmeta.io.tables import write_table

with job(snakemake):
    tasks, settings = snakemake.params.analysis
    if simulated := snakemake.input.get("simulated"):
        settings = mr.Settings(**dict(settings) | mr_settings(simulated, settings.endpoints))
    for name, table in mr.prepare(settings, list(dict.fromkeys([*tasks, *settings.endpoints])), tasks, 0).items():
        write_table(table, snakemake.output[name])
