from pathlib import Path

from safetensors.numpy import save_file

from causalmeta.pipeline.job import job
from causalmeta.core.randomness import stream
from causalmeta.discovery.effect.course import effect_examples
from causalmeta.discovery.graph.posterior import load_graph_network
from causalmeta.io.files import atomic_file

with job(snakemake), atomic_file(snakemake.output[0]) as staged:
    rng = stream(snakemake.params.seed, "effect examples", snakemake.wildcards.shard)
    network = load_graph_network(Path(snakemake.input.weights).parent)
    save_file(effect_examples(network, snakemake.params.datasets, rng), staged)
