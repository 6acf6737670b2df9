"""MAML's two loops. They are apart from its settings, which must load without torch."""

from collections.abc import Iterable

import numpy as np
import torch
import torchopt
from scipy.special import expit
from torch import Tensor

from causalmeta.learners.base import Inputs, Sources, Target, Weights
from causalmeta.learners.batches import Data, network_batches
from causalmeta.learners.episodes import Episodes, Pool, SourcePools
from causalmeta.learners.flat_network import FlatNetwork
from causalmeta.learners.maml import Settings
from causalmeta.learners.outer_loop import Group, Rate, meta_train, require_finite
from causalmeta.learners.recalibration import base_rate_prior, recalibrate
from causalmeta.learners.torch_context import computing

MOST_ADAPTATION_STEPS = 100
CALIBRATION_PEOPLE = 20_000
MAX_INNER_GRADIENT = 1.0


def descend(phi: Tensor, batches: Iterable[Data], divisor: Tensor, rate: Rate, differentiable: bool) -> Tensor:
    """The inner loop: for (tasks, parameters), one gradient step on each batch's summed loss over `divisor`."""
    sgd = torchopt.sgd(rate)
    state = sgd.init(phi)
    for data in batches:
        (gradient,) = torch.autograd.grad(data.loss(phi[:, None]), phi, create_graph=differentiable)
        gradient = gradient / divisor.maximum(gradient.norm(dim=1, keepdim=True) / MAX_INNER_GRADIENT)
        update, state = sgd.update(gradient, state, inplace=False)
        phi = torchopt.apply_updates(phi, update, inplace=False)
    return phi


def effective_labels(data: Data, source_rate: float, settings: Settings) -> Tensor:
    """(tasks, 1): how many balanced labels are as informative as these, and at least one training support set.

    Dividing by it keeps the step stable for any prevalence, and keeps a handful of labels from counting as a full set.
    """
    labels = data.weights.sum(1, keepdim=True)
    own_rate = (data.weights * data.labels).sum(1, keepdim=True) / labels.clamp(min=1)
    variance = (own_rate * (1 - own_rate)).clamp(min=source_rate * (1 - source_rate))
    return (4 * labels * variance).clamp(min=settings.samples_per_task // 2)


def meta_loss(
    theta: Tensor, support: Data, query: Data, source_rate: float, settings: Settings, differentiable: bool = True
) -> Tensor:
    """The mean query loss after each task's inner loop from θ."""
    tasks, divisor = len(support.labels), effective_labels(support, source_rate, settings)
    batches = [support] * settings.inner_steps
    phi = descend(theta.expand(tasks, -1), batches, divisor, settings.inner_learning_rate, differentiable)
    with torch.set_grad_enabled(differentiable):
        return query.loss(phi[:, None]) / tasks


@computing()
def fit(sources: Sources, settings: Settings, rng: np.random.Generator) -> Weights:
    pools = SourcePools(sources, settings.samples_per_task)
    base_rate = base_rate_prior(pools.prevalences)
    network = FlatNetwork(sources.inputs, settings, rng)
    theta = network.initial.clone()
    theta[-1] = base_rate[0]
    theta.requires_grad_()

    def loss(episodes: Episodes, differentiable: bool = True) -> Tensor:
        support, query = (Data.of(network.on(sources.inputs, s.rows), s) for s in (episodes.support, episodes.query))
        return meta_loss(theta, support, query, expit(base_rate[0]), settings, differentiable)

    validation = pools.validation(rng)
    meta_train(
        [Group([theta], settings.outer_learning_rate)],
        lambda: loss(pools.draw(settings.tasks_per_batch, rng)),
        lambda: loss(validation, differentiable=False),
        pools,
        settings,
    )
    return {"theta": theta.numpy(force=True), "base_rate": base_rate}


@computing()
def adapt(weights: Weights, target: Target, settings: Settings, rng: np.random.Generator) -> Weights:
    """Steps grow with the labels, so that each label pulls as far as in training. Then the intercept is refitted."""
    if not len(target.labels):
        return {"phi": weights["theta"]}
    network = FlatNetwork(target.inputs, settings, rng)
    (batch,) = network_batches(network, target, 1, rng)
    divisor = effective_labels(batch, expit(weights["base_rate"][0]), settings)
    wanted = settings.adaptation_factor * settings.inner_steps * float(divisor) / (settings.samples_per_task // 2)
    # Past the steps seen in training the rate falls to zero, or a long descent would end on a bounce.
    steps = min(round(2 * wanted) - settings.inner_steps, max(MOST_ADAPTATION_STEPS, settings.inner_steps))

    def rate(step: Tensor) -> Tensor:
        return settings.inner_learning_rate * ((steps - step) / (steps - settings.inner_steps + 1)).clamp(max=1)

    theta = torch.tensor(weights["theta"][None], requires_grad=True)
    adapted = descend(theta, network_batches(network, target, steps, rng), divisor, rate, differentiable=False)
    require_finite(adapted, "the adapted network")

    phi = adapted[0].numpy(force=True)
    sample = Pool.of(target.labels).draw(CALIBRATION_PEOPLE, rng)
    scores = predict(phi, target.inputs.take(sample.rows), settings)[:, 0]
    sd = np.array([0.0, weights["base_rate"][1]])
    phi[-1] += recalibrate(scores, sample.labels, np.array([1.0, 0.0]), sd, sample.weights)[1]
    return {"phi": phi}


@computing()
def predict(phi: np.ndarray, inputs: Inputs, settings: Settings) -> np.ndarray:
    """(people, 1): a point estimate has one draw."""
    return FlatNetwork(inputs, settings, np.random.default_rng(0)).predict(torch.tensor(phi[None]), inputs)
