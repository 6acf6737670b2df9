from causalmeta.cohorts.biobank_gwas import mr_settings
from causalmeta.data.tables import write_table
from causalmeta.embeddings import mr
from causalmeta.genetics.quality import variants_table
from causalmeta.pipeline.job import job

with job(snakemake):
    given, tasks = snakemake.params.settings, snakemake.params.tasks
    simulated = snakemake.input.get("simulated")
    settings = mr.Settings(**given | (mr_settings(simulated, given["endpoints"]) if simulated else {}))
    pairs = mr.read_pairs(settings, list(dict.fromkeys([*tasks, *settings.endpoints])), tasks)
    write_table(mr.estimate_pairs(pairs, settings, seed=0), snakemake.output.evidence)
    write_table(variants_table(pairs), snakemake.output.variants)
