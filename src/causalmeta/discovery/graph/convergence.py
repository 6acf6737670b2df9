"""The talk's illustration: a network trained on (dataset, graph) pairs converges on the exact Bayesian answer."""

import tempfile
from pathlib import Path

import numpy as np
from torch import nn

from causalmeta.core.device import choose_device
from causalmeta.core.progress import progress
from causalmeta.core.randomness import stream
from causalmeta.discovery.graph.course import ExactCheck, GraphCourse
from causalmeta.discovery.graph.exact import three_variable_datasets
from causalmeta.discovery.graph.examples import examples_of
from causalmeta.discovery.graph.network import GraphNetwork
from causalmeta.discovery.network_settings import NetworkSettings
from causalmeta.discovery.training import seeded, train

TEST_DATASETS = 150


def convergence(settings: NetworkSettings) -> dict[str, np.ndarray]:
    """Columns `datasets_seen`, `exact` and `network`: held-out edge probabilities as training goes on."""
    choose_device(settings.device)
    stage, snapshots = settings.convergence, []
    check = ExactCheck(TEST_DATASETS, stream(settings.seed, "convergence test"))

    class Watched(GraphCourse):
        def validate(self, network: nn.Module) -> dict[str, float]:
            snapshots.append(check.estimates(network).ravel())
            return {}

    datasets = three_variable_datasets(stage.datasets, stream(settings.seed, "convergence"))
    course = Watched([examples_of(progress(datasets, "datasets"))], {}, check)
    network = seeded(lambda: GraphNetwork(stage.width, stage.layers), settings.seed)
    with tempfile.TemporaryDirectory() as folder:
        curve = train(network, course, stage, settings, Path(folder) / "checkpoint", "").curve
    return {
        "datasets_seen": np.repeat([point["datasets_seen"] for point in curve], check.exact.size),
        "exact": np.tile(check.exact.ravel(), len(curve)),
        "network": np.concatenate(snapshots),
    }
