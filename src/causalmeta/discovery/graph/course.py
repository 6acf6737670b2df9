"""What the graph network is trained and validated on."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from causalmeta.discovery.graph.exact import exact_edges, three_variable_datasets
from causalmeta.discovery.graph.examples import Examples, examples_of
from causalmeta.discovery.graph.network import GraphBelief
from causalmeta.discovery.training import Batch, beside, grouped

PAIRS_PER_BATCH = 3600
LARGEST_BATCH = 160
VALIDATED_PER_SIZE = 60


def belief_of(network: nn.Module, batch: Batch) -> GraphBelief:
    return network(batch["variables"].float(), batch["pairs"].float())


class ExactCheck:
    """Three-variable linear-Gaussian datasets with their exact edge probabilities, six to a dataset."""

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        datasets = three_variable_datasets(count, rng)
        self.batch = grouped([examples_of(datasets)])[0]
        self.exact = np.stack([exact_edges(dataset.values) for dataset in datasets])[:, ~np.eye(3, dtype=bool)]

    @torch.no_grad()
    def estimates(self, network: nn.Module) -> np.ndarray:
        belief = belief_of(network, beside(network, self.batch))
        return belief.log_edges().exp().cpu().numpy()[:, ~np.eye(3, dtype=bool)]


class GraphCourse:
    def __init__(self, shards: Iterable[Examples], validation: Examples, check: ExactCheck) -> None:
        self.groups, self.validation, self.check = grouped(shards), grouped([validation]), check
        counts, sizes = np.array([group["graph"].shape[:2] for group in self.groups]).T
        self.batch_sizes = np.minimum(PAIRS_PER_BATCH // sizes**2, LARGEST_BATCH)
        batches = counts / self.batch_sizes
        self.shares = batches / batches.sum()

    def batch(self, rng: np.random.Generator) -> Batch:
        number = rng.choice(len(self.groups), p=self.shares)
        group = self.groups[number]
        chosen = torch.from_numpy(rng.integers(len(group["graph"]), size=self.batch_sizes[number]))
        return {name: values[chosen] for name, values in group.items()}

    def loss(self, network: nn.Module, batch: Batch, generator: torch.Generator) -> Tensor:
        """Per variable. The joint term shapes whole samples; the pair term sharpens the edge probabilities."""
        belief, graphs = belief_of(network, batch), batch["graph"]
        with torch.autocast(graphs.device.type, enabled=False):
            return -(belief.log_pairs(graphs) + belief.log_joint(graphs, generator) / 2).mean() / graphs.shape[1]

    def validate(self, network: nn.Module) -> dict[str, float]:
        losses = []
        for group in self.validation:
            batch = beside(network, {name: values[:VALIDATED_PER_SIZE] for name, values in group.items()})
            losses.append(-belief_of(network, batch).log_pairs(batch["graph"]) / batch["graph"].shape[1])
        return {
            "validation_loss": round(torch.cat(losses).mean().item(), 4),
            "error_from_exact": round(float(abs(self.check.estimates(network) - self.check.exact).mean()), 4),
        }
