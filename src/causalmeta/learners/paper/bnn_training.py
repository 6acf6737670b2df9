"""Training `bnn`. It is apart from its settings, which must load without torch."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import torch
import torchopt
from torch import Tensor

from causalmeta.learners.base import Target
from causalmeta.learners.episodes import Pool
from causalmeta.learners.paper import stopping
from causalmeta.learners.paper.batches import Data, network_batches
from causalmeta.learners.paper.bnn import Settings
from causalmeta.learners.paper.flat_network import FlatNetwork
from causalmeta.learners.paper.outer_loop import decaying
from causalmeta.learners.paper.states import MeanField
from causalmeta.learners.paper.variational import Gaussian, infer, inference_path, predict_network
from causalmeta.learners.torch_context import computing, seeded

INTERCEPT_SD = 2.5
NO_SPREAD = -30.0
"""With no labels everyone gets one risk. Draws of the prior's weights would rank people by chance."""
LABELS_OF_A_SMALL_TASK = 200
MOST_STEPS_FACTOR = 8.0


@computing()
def adapt(target: Target, settings: Settings, rng: np.random.Generator) -> MeanField:
    network, pool = FlatNetwork(target.inputs, settings, rng), Pool.of_target(target)
    initial = network.initial[None].clone()
    prior = Gaussian(network.centre()[None], torch.full_like(initial, np.log(settings.prior_sd)))
    prior.log_sd[0, -1] = np.log(INTERCEPT_SD)
    if not pool:
        prior.log_sd[0, :-1] = NO_SPREAD
        return prior.mean_field()
    initial[0, -1] = np.log((pool.totals[0] + 0.5) / (pool.totals[1] + 0.5))
    if target.inputs.codes:
        # Random vectors would give every code a random effect, which rare codes never unlearn.
        network.split(initial)["code_vectors"].zero_()
    start = Gaussian(initial, torch.full_like(initial, settings.initial_log_sd))
    steps = round(settings.steps * np.clip(np.sqrt(len(pool) / LABELS_OF_A_SMALL_TASK), 1, MOST_STEPS_FACTOR))
    if not (settings.early_stopping and stopping.has_folds(pool)):
        adam = torchopt.adam(decaying(settings.learning_rate, steps))
        batches = network_batches(network, target, steps, rng)
        return infer(start, prior, batches, settings.temperature, adam, 1, rng).mean_field()

    def path(batches: Iterable[Data]) -> Iterator[Tensor]:
        starts = Gaussian(*(part.repeat(stopping.FOLDS, 1) for part in start))
        optimizer = stopping.by_layer(network, settings.learning_rate)
        return (torch.stack(q, 1) for q in inference_path(starts, prior, batches, settings.temperature, optimizer, 1))

    with seeded(rng):
        (mean, log_sd), slope = stopping.stopped(network, target.inputs, pool, path, steps, rng)
    network.split(mean)["head"].mul_(slope)
    network.split(log_sd)["head"].add_(np.log(max(slope, 1e-3)))
    posterior = Gaussian(mean[None], log_sd[None]).mean_field()
    logits_of = partial(predict_network, posterior, settings=settings)
    posterior.mean[-1] += stopping.intercept_shift(logits_of, target.inputs, pool, INTERCEPT_SD, rng)
    return posterior
