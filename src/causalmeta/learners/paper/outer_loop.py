"""The outer loop of meta-training, with early stopping on held-out people of the source tasks."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torchopt
from torch import Tensor
from torchopt.base import EmptyState, GradientTransformation

from causalmeta.core.errors import DivergedError
from causalmeta.core.progress import progress
from causalmeta.learners.episodes import SourcePools
from causalmeta.learners.paper.network_settings import MetaSettings

CHECKS = 10
MAX_GRADIENT_NORM = 1.0
LABELS_OF_A_SMALL_COHORT = 10_000
MOST_STEPS_FACTOR = 3.0

Rate = float | Callable[[Any], Any]
"""A learning rate, or its schedule over the steps."""


class Group(NamedTuple):
    """Parameters that share a learning rate."""

    parameters: Sequence[Tensor]
    learning_rate: float


def decaying(rate: float, steps: int) -> Rate:
    return lambda step: rate * (1 - step / steps)


def stateless(direction: Callable[[Any, Any], Any]) -> GradientTransformation:
    """A step of an optimiser that turns the gradients and the parameters into a direction, and remembers nothing."""

    def update(updates: Any, state: Any, *, params: Any = None, inplace: bool = False) -> Any:
        return direction(updates, params), state

    return GradientTransformation(lambda _: EmptyState(), update)


def require_finite(value: Tensor, what: str) -> None:
    if not torch.isfinite(value).all():
        raise DivergedError(f"The fit diverged: {what} is no longer finite. Lower the learning rates.")


def meta_train(
    groups: Sequence[Group],
    objective: Callable[[], Tensor],
    validation_loss: Callable[[], Tensor],
    pools: SourcePools,
    settings: MetaSettings,
    constrain: Callable[[], None] = lambda: None,
) -> None:
    """Minimise `objective`, a fresh sample's loss, and leave the parameters where `validation_loss` was lowest."""
    growth = np.clip(np.sqrt(pools.labels / LABELS_OF_A_SMALL_COHORT), 1, MOST_STEPS_FACTOR)
    steps = round(settings.outer_steps * growth)
    parameters = [parameter for group in groups for parameter in group.parameters]
    sizes = [parameter.numel() for parameter in parameters]
    rates = torch.cat([torch.full((p.numel(),), group.learning_rate) for group in groups for p in group.parameters])
    # Adam sees one vector, since its cost in Python grows with the number of tensors.
    adam = torchopt.adam(decaying(1.0, steps))
    state = adam.init(rates)
    best, best_loss, stale = parameters, np.inf, 0
    for step in progress(range(1, steps + 1), "Meta-training"):
        loss = objective()
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        with torch.no_grad():
            gradient = torch.cat([part.flatten() for part in gradients])
            require_finite(loss + gradient.norm(), "the training loss")
            update, state = adam.update(gradient / (gradient.norm() / MAX_GRADIENT_NORM).clamp(min=1), state)
            for parameter, change in zip(parameters, (rates * update).split(sizes), strict=True):
                parameter += change.view_as(parameter)
            constrain()
        if step % -(-steps // CHECKS) and step < steps:
            continue
        checked = validation_loss().detach()
        require_finite(checked, "the validation loss")
        stale += 1
        if checked <= best_loss:
            best, best_loss, stale = [parameter.detach().clone() for parameter in parameters], float(checked), 0
        if stale >= settings.patience:
            break
    with torch.no_grad():
        for parameter, value in zip(parameters, best, strict=True):
            parameter.copy_(value)
