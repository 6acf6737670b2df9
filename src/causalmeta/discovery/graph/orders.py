"""Plackett–Luce orders of the variables: each next one is drawn with probability ∝ exp(score) from those left."""

import torch
from torch import Tensor

IMPOSSIBLE = -1e4
"""A log factor that rules an order out and keeps sums finite."""


def log_order_probability(scores: Tensor, order: Tensor) -> Tensor:
    """`scores` and `order` are (..., variables); the order lists the first variable first."""
    ordered = scores.gather(-1, order)
    return (ordered - ordered.flip(-1).logcumsumexp(-1).flip(-1)).sum(-1)


@torch.no_grad()
def propose_orders(scores: Tensor, factors: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Orders that heed `factors`, and the log probability of proposing each, for importance sampling.

    The target is the Plackett–Luce probability times exp(factors[i, j]) for every i that comes before j. `scores` is
    (..., draws, variables) and `factors` (..., variables, variables).
    """
    left = torch.ones_like(scores)
    gumbel = -torch.rand((scores.shape[-1], *scores.shape), generator=generator).log().neg().log().to(scores.device)
    order, log_proposal = [], torch.zeros_like(scores[..., 0])
    for noise in gumbel:
        chances = (scores + left @ factors.mT).masked_fill(left == 0, -torch.inf).log_softmax(-1)
        chosen = (chances + noise.clamp(-20, 20)).argmax(-1, keepdim=True)
        log_proposal += chances.gather(-1, chosen)[..., 0]
        left.scatter_(-1, chosen, 0)
        order.append(chosen)
    return torch.cat(order, -1), log_proposal
