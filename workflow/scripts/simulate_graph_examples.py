from safetensors.numpy import save_file

from causalmeta.data.files import atomic_file
from causalmeta.data.randomness import stream
from causalmeta.discovery.graph.examples import graph_examples
from causalmeta.pipeline.job import job

with job(snakemake), atomic_file(snakemake.output[0]) as staged:
    rng = stream(snakemake.params.seed, "graph examples", snakemake.wildcards.shard)
    save_file(graph_examples(snakemake.params.datasets, rng), staged)
