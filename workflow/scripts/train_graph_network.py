from pathlib import Path

from safetensors.numpy import load_file

from causalmeta.pipeline.job import job
from causalmeta.core.device import choose_device
from causalmeta.core.randomness import stream
from causalmeta.discovery.graph.course import ExactCheck, GraphCourse
from causalmeta.discovery.graph.network import GraphNetwork
from causalmeta.discovery.network_settings import NetworkSettings
from causalmeta.discovery.training import seeded, train
from causalmeta.discovery.weights import save_network
from causalmeta.io.files import checksum

with job(snakemake):
    settings = NetworkSettings(**snakemake.params.settings)
    choose_device(settings.device)
    stage, validation = settings.graph, snakemake.input.validation
    check = ExactCheck(300, stream(settings.seed, "exact check"))
    course = GraphCourse(map(load_file, snakemake.input.shards), load_file(validation), check)
    network = seeded(lambda: GraphNetwork(stage.width, stage.layers), settings.seed)
    source = snakemake.params.code + checksum(validation)
    done = train(network, course, stage, settings, Path(snakemake.params.checkpoint), source)
    save_network(network, Path(snakemake.output.weights), stage, settings, done)
