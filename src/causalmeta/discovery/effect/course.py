"""What the effect network is trained on: simulated experiments, beside the trained graph network's posterior."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from causalmeta.core.progress import progress
from causalmeta.discovery.effect.hypotheses import hypotheses
from causalmeta.discovery.graph.dags import ancestry, causal_order
from causalmeta.discovery.graph.examples import SIZE_SHARES, SIZES, Examples
from causalmeta.discovery.graph.knowledge import Knowledge
from causalmeta.discovery.graph.network import GraphNetwork
from causalmeta.discovery.graph.posterior import graph_posterior
from causalmeta.discovery.graph.simulator import draw_dataset
from causalmeta.discovery.training import Batch, beside, grouped

TREATMENTS = 3
DOSES = 16
GRAPHS = 100
SETS = 6
BATCH = 64
VERDICT_WEIGHT = 0.1


def _some_knowledge(graph: np.ndarray, rng: np.random.Generator) -> Knowledge:
    """The true time of no variable, of half or of all. Variables that no path links come in random order."""
    shuffled = rng.permutation(len(graph))
    times = np.argsort(shuffled[causal_order(graph[np.ix_(shuffled, shuffled)])])
    return Knowledge.of_times(np.where(rng.random(len(graph)) < rng.choice([0, 0, 0.5, 1]), times, np.nan))


def effect_examples(network: GraphNetwork, datasets: int, rng: np.random.Generator) -> Examples:
    examples = []
    for size in progress(rng.choice(SIZES, datasets, p=SIZE_SHARES), "datasets"):
        treatments = rng.permutation(size)[:TREATMENTS]
        dataset = draw_dataset(size, rng, np.repeat(treatments, DOSES))
        knowledge, paths = _some_knowledge(dataset.graph, rng), ancestry(dataset.graph)
        posterior = graph_posterior(network, dataset.values, knowledge, GRAPHS, rng, GRAPHS)
        # Likely effects are the instructive ones. They are picked by the posterior: the truth would bias the network.
        appeal = (0.1 + ancestry(posterior.samples).mean(axis=0)) * (1 - np.eye(size))
        for treatment, rows in zip(treatments, np.split(dataset.experiments, len(treatments)), strict=True):
            outcome = rng.choice(size, p=appeal[treatment] / appeal[treatment].sum())
            found = hypotheses(dataset.values, posterior, knowledge, (treatment, outcome), rows[:, treatment], SETS)
            # Rounded outcomes are spread over their interval, or their density would have no bound.
            gap = np.diff(np.unique(dataset.values[:, outcome])).min() * (1 - found.arrays["binary"])
            outcomes = (rows[:, outcome] + gap * rng.uniform(-0.5, 0.5, DOSES) - found.origin) / found.unit
            truth = {"outcomes": np.clip(outcomes, -15, 15).astype(np.float32), "moved": paths[treatment, outcome]}
            examples.append(found.arrays | truth)
    return {f"all.{name}": np.stack([example[name] for example in examples]) for name in examples[0]}


def _losses(network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
    """Of the outcomes, and of whether there is any effect, on which a few outcomes say little if it is weak."""
    belief = network(batch)
    verdicts = torch.where(batch["moved"], belief.log_weights[:, 1:].logsumexp(1), belief.log_weights[:, 0])
    return -belief.log_density(batch["outcomes"], batch["binary"]).mean(), -verdicts.mean()


class EffectCourse:
    def __init__(self, shards: Iterable[Examples], validation: Examples) -> None:
        (self.examples,), (self.validation,) = grouped(shards), grouped([validation])

    def batch(self, rng: np.random.Generator) -> Batch:
        chosen = torch.from_numpy(rng.integers(len(self.examples["outcomes"]), size=BATCH))
        return {name: values[chosen] for name, values in self.examples.items()}

    def loss(self, network: nn.Module, batch: Batch, generator: torch.Generator) -> Tensor:
        outcomes, verdicts = _losses(network, batch)
        return outcomes + VERDICT_WEIGHT * verdicts

    def validate(self, network: nn.Module) -> dict[str, float]:
        outcomes, verdicts = _losses(network, beside(network, self.validation))
        return {"validation_loss": round(outcomes.item(), 4), "any_effect_loss": round(verdicts.item(), 4)}
