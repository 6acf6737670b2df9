from pathlib import Path

from causalmeta.pipeline.job import job
from causalmeta.io.cohort_files import read_cohort
from causalmeta.io.tables import read_table, write_table
from causalmeta.report.cohort_tables import characteristics, disease_counts

with job(snakemake):
    cohort = read_cohort(snakemake.input.cohort)
    write_table(characteristics(cohort), snakemake.output.characteristics)
    write_table(disease_counts(cohort), snakemake.output.counts)
    for report in snakemake.output.reports:
        write_table(read_table(Path(snakemake.input.extras, Path(report).name)).frame, report)
