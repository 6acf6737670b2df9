from safetensors.numpy import save_file

from causalmeta.pipeline.job import job
from causalmeta.core.randomness import stream
from causalmeta.discovery.graph.examples import graph_examples
from causalmeta.io.files import atomic_file

with job(snakemake), atomic_file(snakemake.output[0]) as staged:
    rng = stream(snakemake.params.seed, "graph examples", snakemake.wildcards.shard)
    save_file(graph_examples(snakemake.params.datasets, rng), staged)
