"""MAML's two loops. They are apart from its settings, which must load without torch."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import torch
import torchopt
from scipy.special import expit
from torch import Tensor

from causalmeta.learners.base import Inputs, Sources, Target
from causalmeta.learners.episodes import Episodes, Pool, SourcePools
from causalmeta.learners.paper import stopping
from causalmeta.learners.paper.batches import Data, network_batches
from causalmeta.learners.paper.flat_network import FlatNetwork
from causalmeta.learners.paper.network_settings import MamlSettings
from causalmeta.learners.paper.outer_loop import Group, Rate, meta_train, require_finite
from causalmeta.learners.paper.states import MamlState, PointEstimate
from causalmeta.learners.recalibration import base_rate_prior
from causalmeta.learners.torch_context import computing

MOST_ADAPTATION_STEPS = 100
MOST_FINE_TUNING_STEPS = 300
HEAD_START = 1.0
"""θ knows something, and a few cases can favour another check by chance."""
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


def effective_labels(data: Data, source_rate: float, settings: MamlSettings) -> Tensor:
    """(tasks, 1): how many balanced labels are as informative as these, and at least one training support set.

    Dividing by it keeps the step stable for any prevalence, and keeps a handful of labels from counting as a full set.
    """
    labels = data.weights.sum(1, keepdim=True)
    own_rate = (data.weights * data.labels).sum(1, keepdim=True) / labels.clamp(min=1)
    variance = (own_rate * (1 - own_rate)).clamp(min=source_rate * (1 - source_rate))
    return (4 * labels * variance).clamp(min=settings.samples_per_task // 2)


def meta_loss(
    theta: Tensor, support: Data, query: Data, source_rate: float, settings: MamlSettings, differentiable: bool = True
) -> Tensor:
    """The mean query loss after each task's inner loop from θ."""
    tasks, divisor = len(support.labels), effective_labels(support, source_rate, settings)
    batches = [support] * settings.inner_steps
    phi = descend(theta.expand(tasks, -1), batches, divisor, settings.inner_learning_rate, differentiable)
    with torch.set_grad_enabled(differentiable):
        return query.loss(phi[:, None]) / tasks


@computing()
def fit(sources: Sources, settings: MamlSettings, rng: np.random.Generator) -> MamlState:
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
    return MamlState(theta.numpy(force=True), base_rate)


@computing()
def adapt(state: MamlState, target: Target, settings: MamlSettings, rng: np.random.Generator) -> PointEstimate:
    """The inner loop, or with many labels fine-tuning until they stop it. Then the intercept is refitted."""
    if not (pool := Pool.of_target(target)):
        return PointEstimate(state.theta)
    network = FlatNetwork(target.inputs, settings, rng)
    if settings.fine_tuning_rate and stopping.has_folds(pool) and len(pool) > settings.samples_per_task:
        adapted = _fine_tuned(network, state, target, pool, settings, rng)
    else:
        adapted = _descended(network, state, target, settings, rng)
    require_finite(adapted, "the adapted network")
    phi = adapted.numpy(force=True)
    logits_of = partial(predict, phi, settings=settings)
    phi[-1] += stopping.intercept_shift(logits_of, target.inputs, pool, state.base_rate[1], rng)
    return PointEstimate(phi)


def _fine_tuned(
    network: FlatNetwork, state: MamlState, target: Target, pool: Pool, settings: MamlSettings, rng: np.random.Generator
) -> Tensor:
    theta = torch.tensor(state.theta[None])
    logits_of = partial(predict, state.theta, settings=settings)
    theta[0, -1] += stopping.intercept_shift(logits_of, target.inputs, pool, state.base_rate[1], rng)

    def path(batches: Iterable[Data]) -> Iterator[Tensor]:
        phi, optimizer = theta.repeat(stopping.FOLDS, 1), stopping.by_layer(network, settings.fine_tuning_rate)
        momentum = optimizer.init(phi)
        yield phi[:, None]
        for data in batches:
            (gradient,) = torch.autograd.grad(data.loss(phi.requires_grad_()[:, None]), phi)
            update, momentum = optimizer.update(gradient, momentum, inplace=False)
            phi = phi.detach() + update
            yield phi.detach()[:, None]

    (phi,), slope = stopping.stopped(network, target.inputs, pool, path, MOST_FINE_TUNING_STEPS, rng, HEAD_START)
    network.split(phi.detach())["head"].mul_(slope)
    return phi


def _descended(
    network: FlatNetwork, state: MamlState, target: Target, settings: MamlSettings, rng: np.random.Generator
) -> Tensor:
    """Steps grow with the labels, so that each label has the weight that it had in training."""
    (batch,) = network_batches(network, target, 1, rng)
    divisor = effective_labels(batch, expit(state.base_rate[0]), settings)
    wanted = settings.adaptation_factor * settings.inner_steps * float(divisor) / (settings.samples_per_task // 2)
    # Past the steps seen in training the rate falls to zero, or a long descent would end on a bounce.
    steps = min(round(2 * wanted) - settings.inner_steps, max(MOST_ADAPTATION_STEPS, settings.inner_steps))

    def rate(step: Tensor) -> Tensor:
        return settings.inner_learning_rate * ((steps - step) / (steps - settings.inner_steps + 1)).clamp(max=1)

    theta = torch.tensor(state.theta[None], requires_grad=True)
    return descend(theta, network_batches(network, target, steps, rng), divisor, rate, differentiable=False)[0]


@computing()
def predict(phi: np.ndarray, inputs: Inputs, settings: MamlSettings) -> np.ndarray:
    """(people, 1): a point estimate has one draw."""
    return FlatNetwork(inputs, settings, np.random.default_rng(0)).predict(torch.tensor(phi[None]), inputs)
