from causalmeta.pipeline.job import job
from causalmeta.evaluation.holdout import hold_out
from causalmeta.io.cohort_files import read_cohort, write_cohort
from causalmeta.io.split import Split
from causalmeta.io.tables import write_table

with job(snakemake):
    cohort = read_cohort(snakemake.input.cohort)
    settings, subgroups = snakemake.params.settings
    if settings.file:
        split = Split.read(settings.file, cohort)
    elif settings.site:
        split = Split.by_site(cohort, settings.site)
    else:
        split = Split.draw(cohort, settings.test_fraction, int(snakemake.wildcards.seed))
    holdout = hold_out(cohort, split, subgroups)
    write_cohort(holdout.train, snakemake.output.train)
    write_cohort(holdout.test, snakemake.output.test)
    write_table(holdout.outcomes, snakemake.output.outcomes)
    write_table(holdout.people, snakemake.output.people)
