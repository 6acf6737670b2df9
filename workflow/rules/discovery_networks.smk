"""Training the networks behind `discover graph` and `discover effect`. Not part of `all`."""

from causalmeta.core.settings import parse_settings
from causalmeta.discovery.network_settings import NetworkSettings

with refusing():
    NETWORKS = parse_settings(NetworkSettings, {"device": PLAN.config.device} | PLAN.config.discovery_networks, "discovery_networks")

TRAINING = RESULTS + "/private/discovery"
TRAINED = RESULTS + "/networks"
GPU = {"gpu": 1} if NETWORKS.device == "cuda" else {}


def examples(stage, shard):
    return TRAINING + f"/{stage}_examples/{shard}.safetensors"


def shards(stage):
    return [examples(stage, shard) for shard in range(getattr(NETWORKS, stage).shards)]


def settings_of(stage):
    return NETWORKS.model_dump(include={stage, "device", "bfloat16", "seed"})


rule simulate_graph_examples:
    output:
        examples("graph", "{shard}"),
    log:
        log_of(TRAINING + "/graph_examples/{shard}"),
    params:
        code=lambda wildcards: code("simulate_graph_examples"),
        datasets=NETWORKS.graph.datasets_per_shard,
        seed=NETWORKS.seed,
    group:
        "graph_examples"
    resources:
        mem_mb=memory(0, least=500 + NETWORKS.graph.datasets_per_shard // 30),
        runtime=minutes(30),
    script:
        "../scripts/simulate_graph_examples.py"


rule train_graph_network:
    """The checkpoint is no output, since Snakemake would delete it when the job is stopped."""
    input:
        shards=shards("graph"),
        validation=examples("graph", "validation"),
    output:
        weights=TRAINED + "/graph.safetensors",
        record=TRAINED + "/graph.json",
    log:
        log_of(TRAINING + "/graph"),
    params:
        code=lambda wildcards: code("train_graph_network"),
        settings=settings_of("graph"),
        checkpoint=TRAINING + "/graph_checkpoint.safetensors",
    resources:
        **GPU,
        mem_mb=memory(3, least=TRAINING_MB),
        runtime=minutes(120),
    script:
        "../scripts/train_graph_network.py"


rule simulate_effect_examples:
    input:
        **rules.train_graph_network.output,
    output:
        examples("effect", "{shard}"),
    log:
        log_of(TRAINING + "/effect_examples/{shard}"),
    params:
        code=lambda wildcards: code("simulate_effect_examples"),
        datasets=NETWORKS.effect.datasets_per_shard,
        seed=NETWORKS.seed,
    group:
        "effect_examples"
    resources:
        mem_mb=memory(0, least=1000 + NETWORKS.effect.datasets_per_shard // 10),
        runtime=minutes(30),
    script:
        "../scripts/simulate_effect_examples.py"


rule train_effect_network:
    input:
        **rules.train_graph_network.output,
        shards=shards("effect"),
        validation=examples("effect", "validation"),
    output:
        weights=TRAINED + "/effect.safetensors",
        record=TRAINED + "/effect.json",
    log:
        log_of(TRAINING + "/effect"),
    params:
        code=lambda wildcards: code("train_effect_network"),
        settings=settings_of("effect"),
        checkpoint=TRAINING + "/effect_checkpoint.safetensors",
    resources:
        **GPU,
        mem_mb=memory(3, least=TRAINING_MB),
        runtime=minutes(60),
    script:
        "../scripts/train_effect_network.py"


rule discovery_networks:
    """Both networks, in a folder that `--networks` accepts."""
    input:
        rules.train_graph_network.output,
        rules.train_effect_network.output,


rule train_convergence:
    output:
        TRAINING + "/convergence.parquet",
    log:
        log_of(TRAINING + "/convergence"),
    params:
        code=lambda wildcards: code("train_convergence"),
        settings=settings_of("convergence"),
    resources:
        **GPU,
        mem_mb=memory(0, least=TRAINING_MB + NETWORKS.convergence.datasets // 30),
        runtime=minutes(20),
    script:
        "../scripts/train_convergence.py"


rule bayes_convergence:
    """The talk's illustration of a network converging on the exact Bayesian answer."""
    input:
        rules.train_convergence.output,
    output:
        **figure_files("bayes_convergence", "Causal discovery"),
    log:
        RESULTS + "/logs/report/bayes_convergence.log",
    localrule: True
    params:
        code=lambda wildcards: code("draw_convergence"),
    script:
        "../scripts/draw_convergence.py"
