from causalmeta.discovery.pair.examples import Examples
from causalmeta.discovery.pair.training import fit_calibration
from causalmeta.pipeline.job import job

with job(snakemake):
    training, held_out = Examples.load(snakemake.input.training), Examples.load(snakemake.input.calibration)
    fit_calibration(training, held_out).save(snakemake.output[0])
