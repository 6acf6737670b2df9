"""Network features that explain what the sources' linear models miss."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice

import numpy as np
import torch
import torchopt
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from causalmeta.data.progress import progress
from causalmeta.learners.base import Inputs, Sources, Weights
from causalmeta.learners.network import Encoder
from causalmeta.learners.torch_context import computing

HIDDEN, LAYERS = 32, 2
BATCH = 256
ROUND_STEPS = 40
AVERAGING = 0.03
MAX_VALIDATION_PEOPLE = 8_000
MAX_PROJECTION_PEOPLE = 20_000
PATIENCE = 4
PROOF_STANDARD_ERRORS = 2.0
KEPT_VARIANCE = 0.005


class Correction(nn.Module):
    """Adds a network's output to each source's linear logit."""

    def __init__(self, sources: Sources, rng: np.random.Generator) -> None:
        super().__init__()
        tasks = sources.labels.shape[1]
        self.encoder = Encoder(sources.inputs, HIDDEN, LAYERS, rng)
        # Sources share part of their heads, so that a weak signal common to all of them can be found.
        self.shared = nn.Parameter(torch.tensor(rng.normal(0, 0.05, (self.encoder.width, 1)), dtype=torch.float32))
        self.own = nn.Parameter(torch.zeros(self.encoder.width, tasks))
        self.bias, self.stretch = nn.Parameter(torch.zeros(tasks)), nn.Parameter(torch.zeros(tasks))

    @property
    def heads(self) -> torch.Tensor:
        return self.shared + self.own / 2

    def forward(self, encoded: torch.Tensor, offsets: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(offsets) * (1 + self.stretch / 4) + encoded @ self.heads + self.bias / 2


@computing()
def learn(
    sources: Sources,
    linear: np.ndarray,
    offsets: np.ndarray,
    most: int,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> Weights:
    """Train on top of `offsets`, the linear models' logits. No weights come back unless validation proves a gain."""
    training = np.flatnonzero(~sources.validation)
    rounds = islice(_rounds(sources, offsets, training, rate, rng), steps // ROUND_STEPS)
    best, best_round = _best(rounds, sources, offsets, rng)
    if best is None:
        return {}
    people = rng.permutation(len(linear))[:MAX_PROJECTION_PEOPLE]
    design = np.c_[np.ones(len(people)), linear[people]]
    gram = design.T @ design + 1e-3 * np.eye(design.shape[1])

    def beyond_linear(network: Correction) -> tuple[np.ndarray, np.ndarray]:
        """What each source's head adds that no linear function could, and the linear part."""
        added = network.encoder.encode(sources.inputs.take(people)).astype(float) @ network.heads.numpy(force=True)
        explained = np.linalg.solve(gram, design.T @ added)
        return added - design @ explained, explained

    added, explained = beyond_linear(best)
    _, sizes, directions = np.linalg.svd(added, full_matrices=False)
    kept = np.flatnonzero(sizes**2 > KEPT_VARIANCE * sizes[0] ** 2)[:most]
    whiten = directions[kept].T / sizes[kept] * np.sqrt(len(people))
    # The features are estimates too. A second network, on resampled people, shows by how much they may be off.
    resampled = _rounds(sources, offsets, rng.choice(training, len(training)), rate, rng)
    again, _ = beyond_linear(next(islice(progress(resampled, "Measuring the features' error"), best_round, None)))
    return best.encoder.weights() | {
        "from_encoder": best.heads.numpy(force=True) @ whiten,
        "from_linear": -explained @ whiten,
        "feature_error": np.array(np.linalg.norm(again - added) / np.linalg.norm(added)),
    }


@computing()
def features(weights: Weights, inputs: Inputs, linear: np.ndarray) -> np.ndarray:
    """Standardised, and uncorrelated with the linear features and each other."""
    encoded = Encoder.restore(weights, inputs, HIDDEN, LAYERS).encode(inputs)
    from_encoder, from_linear = (weights[name].astype(np.float32) for name in ("from_encoder", "from_linear"))
    return encoded @ from_encoder + from_linear[0] + linear @ from_linear[1:]


def _losses(logits: torch.Tensor, labels: np.ndarray) -> torch.Tensor:
    """Each person's, summed over the tasks that they count for."""
    counts, known = torch.as_tensor(~np.isnan(labels)), torch.as_tensor(np.nan_to_num(labels))
    return (binary_cross_entropy_with_logits(logits, known, reduction="none") * counts).sum(dim=1)


def _rounds(
    sources: Sources, offsets: np.ndarray, people: np.ndarray, rate: float, rng: np.random.Generator
) -> Iterator[Correction]:
    """Train without end, yielding the running average of the network, which is far less noisy than its last step."""
    network = Correction(sources, rng)
    average = deepcopy(network).requires_grad_(False)
    optimiser = torchopt.AdamW(network.parameters(), lr=rate, weight_decay=0.1)
    while True:
        for batch in rng.choice(people, (ROUND_STEPS, BATCH)):
            optimiser.zero_grad()
            logits = network(network.encoder(sources.inputs.take(batch)), offsets[batch])
            _losses(logits, sources.labels[batch]).mean().backward()
            optimiser.step()
            for mean, latest in zip(average.parameters(), network.parameters(), strict=True):
                mean.lerp_(latest.detach(), AVERAGING)
        yield average


def _best(
    rounds: Iterator[Correction], sources: Sources, offsets: np.ndarray, rng: np.random.Generator
) -> tuple[Correction | None, int]:
    """The round with the largest validation gain over the linear models, if that gain is beyond chance."""
    people = rng.permutation(np.flatnonzero(sources.validation))[:MAX_VALIDATION_PEOPLE]
    if len(people) < 2:
        return None, 0
    inputs, labels, offsets = sources.inputs.take(people), sources.labels[people], offsets[people]
    baseline = _losses(torch.as_tensor(offsets), labels)
    best, best_gain, best_round = None, 0.0, -1
    for number, network in enumerate(progress(rounds, "Learning features")):
        gains = baseline - _losses(network(torch.as_tensor(network.encoder.encode(inputs)), offsets), labels)
        gain, error = float(gains.mean()), float(gains.std()) / len(gains) ** 0.5
        if gain > best_gain:
            best_gain, best_round = gain, number
            best = deepcopy(network) if gain > PROOF_STANDARD_ERRORS * error else None
        if number - best_round >= PATIENCE:
            break
    return best, best_round
