"""Samples of people as tensors, with the loss that every gradient step descends."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, softplus

from causalmeta.learners.base import Target
from causalmeta.learners.episodes import Pool, Sample, stacked
from causalmeta.learners.paper.flat_network import FlatNetwork, Logits

NETWORK_BATCH = 256


class Likelihood(NamedTuple):
    loss: Callable[[Tensor, Tensor], Tensor]
    """Minus the log-likelihood, from logits and labels."""
    curvature: Callable[[Tensor, Tensor], Tensor]
    """The loss's expected second derivative, from the logit's mean and variance."""


def _logistic_curvature(mean: Tensor, variance: Tensor) -> Tensor:
    """By the probit approximation to a logistic-normal integral."""
    flattening = (1 + np.pi / 8 * variance).rsqrt()
    return flattening * (flattening * mean).sigmoid() * (-flattening * mean).sigmoid()


BERNOULLI = Likelihood(lambda logits, labels: softplus(logits * (1 - 2 * labels)), _logistic_curvature)


class Data(NamedTuple):
    """(tasks, people) labels and weights, with the function that gives those people's logits."""

    logits: Logits
    labels: Tensor
    weights: Tensor
    likelihood: Likelihood = BERNOULLI
    design: Tensor | None = None
    """(tasks, people, parameters), if the logits are linear in the parameters."""

    @classmethod
    def of(cls, logits: Logits, sample: Sample) -> Data:
        return cls(logits, torch.as_tensor(sample.labels), torch.as_tensor(sample.weights))

    @classmethod
    def of_head(cls, features: Tensor, sample: Sample) -> Data:
        design = pad(features, (0, 1), value=1.0)
        return cls.of(lambda phi: phi.bmm(design.mT), sample)._replace(design=design)

    def loss(self, draws: Tensor) -> Tensor:
        """Minus the log-likelihood: summed over tasks and people, averaged over draws."""
        losses = self.likelihood.loss(self.logits(draws), self.labels[:, None])
        return (losses * self.weights[:, None]).sum() / draws.shape[1]


def network_batches(network: FlatNetwork, target: Target, steps: int, rng: np.random.Generator) -> list[Data]:
    """Mini-batches of the target's labelled people, each of which stands for them all."""
    pool = Pool.of_target(target)
    samples = (stacked([pool.draw(NETWORK_BATCH, rng)]) for _ in range(steps if len(pool) > NETWORK_BATCH else 1))
    batches = [Data.of(network.on(target.inputs, sample.rows), sample) for sample in samples]
    return batches * (steps // len(batches))
