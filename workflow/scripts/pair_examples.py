from causalmeta.discovery.pair.examples import make_examples
from causalmeta.pipeline.job import job

with job(snakemake):
    examples = make_examples(snakemake.params.pairs, with_gplvm=snakemake.wildcards.use == "calibration")
    examples.save(snakemake.output[0])
