"""Adapting a whole network no further than the target's own held-out labels support.

Thousands of weights can learn a few hundred cases by heart. So one network is trained for each fold, side by side,
until the loss on the folds left out stops falling. They start from one point, so their weights can be averaged.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
import torchopt
from scipy.special import expit, logit
from torch import Tensor
from torchopt.base import GradientTransformation

from causalmeta.learners.base import Inputs
from causalmeta.learners.episodes import Pool, stacked
from causalmeta.learners.paper.batches import Data
from causalmeta.learners.paper.flat_network import FlatNetwork
from causalmeta.learners.paper.outer_loop import stateless
from causalmeta.learners.recalibration import recalibrate

FOLDS = 3
FEWEST_LABELS = 30
BATCH = 256
CHECKED_PEOPLE = 1_500
"""Of each fold."""
CHECK_EVERY = 5
PATIENCE = 4
SLOPE_SD = 0.5
MOMENTUM = 0.8
CALIBRATION_PEOPLE = 10_000

Path = Callable[[Iterable[Data]], Iterator[Tensor]]
"""From batches to the state after each: (folds, parts, parameters), whose first part is the weights."""


def has_folds(pool: Pool) -> bool:
    return min(len(pool.cases), len(pool.controls)) >= FOLDS and len(pool) >= FEWEST_LABELS


def stopped(
    network: FlatNetwork,
    inputs: Inputs,
    pool: Pool,
    path: Path,
    steps: int,
    rng: np.random.Generator,
    head_start: float = 0.0,
) -> tuple[Tensor, float]:
    """The folds' mean (parts, parameters) state at the best check, and the slope that calibrates its logits.

    The start is left only for a gain of `head_start` in log-likelihood.
    """
    fold = np.full(len(inputs), -1)
    for rows in (pool.cases, pool.controls):
        fold[rng.permutation(rows)] = np.arange(len(rows)) % FOLDS
    training, left_out = ([pool.among((fold == k) == out) for k in range(FOLDS)] for out in (False, True))

    def batch(pools: list[Pool], most: int) -> Data:
        sample = stacked([own.padded(min(most, max(map(len, pools))), rng) for own in pools])
        return Data.of(network.on(inputs, sample.rows), sample)

    checked, best_loss, stale = batch(left_out, CHECKED_PEOPLE), np.inf, 0
    for step, state in enumerate(path(batch(training, BATCH) for _ in range(steps))):
        if step % CHECK_EVERY == 0:
            loss, slope = _calibrated_loss(checked, state[:, :1], pool.prevalence)
            stale += 1
            if loss < best_loss:
                best, best_loss, stale = (state.mean(0), slope), loss - head_start * (step == 0), 0
            if stale >= PATIENCE + step // (4 * CHECK_EVERY):
                break
    return best


def by_layer(network: FlatNetwork, rate: float) -> GradientTransformation:
    """Steps of one length in each layer, with momentum (Ginsburg et al., 2019).

    Adam gives every weight a step of one length, so a code that one case happens to have is learned as fast as age.
    """
    sizes = [shape.numel() for shape in network.shapes.values()]

    def normalised(gradient: Tensor) -> Tensor:
        parts = gradient.split(sizes, dim=-1)
        return torch.cat([part / (part.square().mean(-1, keepdim=True).sqrt() + 1e-12) for part in parts], dim=-1)

    scaling = stateless(lambda gradients, _: torchopt.pytree.tree_map(normalised, gradients))
    return torchopt.chain(scaling, torchopt.sgd(rate * (1 - MOMENTUM), momentum=MOMENTUM))


def intercept_shift(
    logits_of: Callable[[Inputs], np.ndarray], inputs: Inputs, pool: Pool, sd: float, rng: np.random.Generator
) -> float:
    """What brings the mean risk to that of the labels, under a normal prior."""
    sample = pool.draw(CALIBRATION_PEOPLE, rng)
    risks = expit(logits_of(inputs.take(sample.rows)).astype(float)).mean(axis=1).clip(1e-12, 1 - 1e-12)
    return recalibrate(logit(risks), sample.labels, np.array([1.0, 0.0]), np.array([0.0, sd]), sample.weights)[1]


@torch.no_grad()
def _calibrated_loss(data: Data, weights: Tensor, prevalence: float) -> tuple[float, float]:
    """Each fold's logits are centred, since the intercept wanders from step to step and is refitted in the end."""
    logits = data.logits(weights)[:, 0]
    logits = logits - (logits * data.weights).sum(1, keepdim=True) / data.weights.sum(1, keepdim=True)
    scores, labels, counts = (part.flatten().double().numpy(force=True) for part in (logits, data.labels, data.weights))
    slope, intercept = recalibrate(
        scores, labels, np.array([1.0, logit(prevalence)]), np.array([SLOPE_SD, 2.0]), counts
    )
    slope = max(slope, 0.0)
    loss = counts @ np.logaddexp(0, (1 - 2 * labels) * (slope * scores + intercept))
    return loss + ((slope - 1) / SLOPE_SD) ** 2 / 2, slope
