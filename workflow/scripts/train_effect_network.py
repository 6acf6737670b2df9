from pathlib import Path

from safetensors.numpy import load_file

from causalmeta.pipeline.job import job
from causalmeta.discovery.effect.course import EffectCourse
from causalmeta.discovery.effect.network import EffectNetwork
from causalmeta.discovery.network_settings import NetworkSettings
from causalmeta.discovery.training import seeded, train
from causalmeta.discovery.weights import read_record, save_network
from causalmeta.io.files import checksum

with job(snakemake):
    settings = NetworkSettings(**snakemake.params.settings)
    stage, validation = settings.effect, snakemake.input.validation
    graph = read_record(Path(snakemake.input.weights))
    course = EffectCourse(map(load_file, snakemake.input.shards), load_file(validation))
    network = seeded(lambda: EffectNetwork(stage.width, stage.layers, graph["settings"]["width"]), settings.seed)
    source = snakemake.params.code + checksum(validation)
    done = train(network, course, stage, settings, Path(snakemake.params.checkpoint), source)
    save_network(network, Path(snakemake.output.weights), stage, settings, done, graph_sha256=graph["sha256"])
