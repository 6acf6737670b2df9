"""Network features that explain what the sources' linear models miss."""

import numpy as np
import torch
import torchopt
from torch.nn.functional import binary_cross_entropy_with_logits

from causalmeta.data.progress import progress
from causalmeta.learners.base import Inputs, Sources, Weights
from causalmeta.learners.network import Encoder, one_thread

HIDDEN, LAYERS = 32, 2
BATCH = 256
CHECK_EVERY = 40
MAX_VALIDATION_PEOPLE = 8_000
MAX_PROJECTION_PEOPLE = 20_000
PATIENCE_UNPROVEN, PATIENCE = 4, 6
"""Checks without a new best, before and after the network has shown a gain."""
PROOF_STANDARD_ERRORS = 2.0
KEPT_VARIANCE = 0.02


@one_thread()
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
    trained = _train(sources, offsets, steps, rate, rng)
    if trained is None:
        return {}
    encoder, heads = trained
    # What each source's head adds beyond any linear function, and the main directions of that.
    people = rng.permutation(len(linear))[:MAX_PROJECTION_PEOPLE]
    added = encoder.encode(sources.inputs.take(people)).astype(float) @ heads
    design = np.c_[np.ones(len(people)), linear[people]]
    explained = np.linalg.solve(design.T @ design + 1e-3 * np.eye(design.shape[1]), design.T @ added)
    _, sizes, directions = np.linalg.svd(added - design @ explained, full_matrices=False)
    kept = np.flatnonzero(sizes**2 > KEPT_VARIANCE * sizes[0] ** 2)[:most]
    whiten = directions[kept].T / sizes[kept] * np.sqrt(len(people))
    return encoder.weights() | {"from_encoder": heads @ whiten, "from_linear": -explained @ whiten}


@one_thread()
def features(weights: Weights, inputs: Inputs, linear: np.ndarray) -> np.ndarray:
    """Standardised, and uncorrelated with the linear features and each other."""
    encoded = Encoder.restore(weights, inputs, HIDDEN, LAYERS).encode(inputs)
    from_encoder, from_linear = (weights[name].astype(np.float32) for name in ("from_encoder", "from_linear"))
    return encoded @ from_encoder + from_linear[0] + linear @ from_linear[1:]


def _train(
    sources: Sources, offsets: np.ndarray, steps: int, rate: float, rng: np.random.Generator
) -> tuple[Encoder, np.ndarray] | None:
    encoder = Encoder(sources.inputs, HIDDEN, LAYERS, rng)
    tasks = sources.labels.shape[1]
    # Sources share most of a head, so that a weak signal common to all of them can be found.
    shared = torch.tensor(rng.normal(0, 0.05, (encoder.width, 1)), dtype=torch.float32, requires_grad=True)
    own, bias, stretch = (torch.zeros(size, requires_grad=True) for size in ((encoder.width, tasks), tasks, tasks))
    counts, labels = torch.from_numpy(~np.isnan(sources.labels)), torch.from_numpy(np.nan_to_num(sources.labels))
    linear = torch.from_numpy(offsets.astype(np.float32))

    def losses(people: np.ndarray, logits: torch.Tensor) -> torch.Tensor:
        return (binary_cross_entropy_with_logits(logits, labels[people], reduction="none") * counts[people]).sum(dim=1)

    def logits(people: np.ndarray, encoded: torch.Tensor) -> torch.Tensor:
        return linear[people] * (1 + stretch / 4) + encoded @ (shared + own / 2) + bias / 2

    training = np.flatnonzero(~sources.validation)
    validation = rng.permutation(np.flatnonzero(sources.validation))[:MAX_VALIDATION_PEOPLE]
    if len(validation) < 2:
        return None
    held_out, baseline = sources.inputs.take(validation), losses(validation, linear[validation])
    optimiser = torchopt.AdamW([*encoder.parameters(), shared, own, bias, stretch], lr=rate, weight_decay=0.1)
    best, best_gain, waited = None, -np.inf, 0
    for _ in progress(range(steps // CHECK_EVERY), "Learning features"):
        for people in rng.choice(training, (CHECK_EVERY, BATCH)):
            optimiser.zero_grad()
            losses(people, logits(people, encoder(sources.inputs.take(people)))).mean().backward()
            optimiser.step()
        with torch.no_grad():
            gains = baseline - losses(validation, logits(validation, torch.from_numpy(encoder.encode(held_out))))
        gain, error = float(gains.mean()), float(gains.std()) / len(gains) ** 0.5
        waited += 1
        if gain > max(best_gain, 0):
            best_gain, waited = gain, 0
            if gain > PROOF_STANDARD_ERRORS * error:
                best = encoder.weights(), (shared + own / 2).detach().numpy().astype(float)
        if waited >= (PATIENCE_UNPROVEN if best is None else PATIENCE):
            break
    return None if best is None else (Encoder.restore(best[0], sources.inputs, HIDDEN, LAYERS), best[1])
