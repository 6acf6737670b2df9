"""The transformer that turns a dataset's statistics into a distribution over graphs.

Nothing in it depends on a variable's position, so permuting the columns permutes the answer.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, relu

from causalmeta.discovery.graph.orders import IMPOSSIBLE, log_order_probability, propose_orders
from causalmeta.discovery.graph.statistics import PAIR_STATISTICS, VARIABLE_STATISTICS

ATTENTION_HEADS = 4
PATH_CHANNELS = 16
COMPONENTS = 4


class GraphBelief(NamedTuple):
    """A mixture. Each component draws an order and a skeleton, and directs the skeleton along the order."""

    log_weights: Tensor
    """(batch, components)"""
    scores: Tensor
    """(batch, components, variables): Plackett–Luce scores, high for early variables."""
    adjacency: Tensor
    """(batch, components, variables, variables): symmetric logits."""

    def log_edges(self) -> Tensor:
        """log P(i → j) = log Σₖ wₖ sigmoid(Φₖᵢⱼ) sigmoid(pₖᵢ − pₖⱼ), exact off the diagonal."""
        earlier = logsigmoid(self.scores[..., :, None] - self.scores[..., None, :])
        return (self.log_weights[..., None, None] + logsigmoid(self.adjacency) + earlier).logsumexp(1)

    def log_pairs(self, graphs: Tensor) -> Tensor:
        """(batch,) the sum over pairs of the log marginal probability of their state: →, ← or no edge."""
        apart = (self.log_weights[..., None, None] + logsigmoid(-self.adjacency)).logsumexp(1)
        return (self.log_edges() * graphs + (apart * ~(graphs | graphs.mT)).triu(1)).sum((1, 2))

    def log_joint(self, graphs: Tensor, generator: torch.Generator, draws: int = 4) -> Tensor:
        """(batch,) log q(G). The sum over the orders that agree with G is estimated by importance sampling."""
        joined = (graphs | graphs.mT)[:, None]
        skeleton = logsigmoid(torch.where(joined, self.adjacency, -self.adjacency)).triu(1).sum((2, 3))
        scores = self.scores[:, :, None].expand(-1, -1, draws, -1)
        orders, log_proposal = propose_orders(scores, IMPOSSIBLE * graphs.mT[:, None], generator)
        agreeing = (log_order_probability(scores, orders) - log_proposal).logsumexp(2) - math.log(draws)
        return (self.log_weights + skeleton + agreeing).logsumexp(1)


class _Layer(nn.Module):
    """Variables attend to each other through their pairs; pairs then read both ends and every third variable."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.pair_norm, self.variable_norm, self.mixed_norm = (nn.LayerNorm(width) for _ in range(3))
        self.from_pairs = nn.Linear(width, ATTENTION_HEADS + 2 * PATH_CHANNELS)
        self.attend = nn.Linear(width, 3 * width)
        self.gathered = nn.Linear((1 + ATTENTION_HEADS) * width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.ends = nn.Linear(width, 2 * width)
        self.hidden = nn.Linear(2 * width + PATH_CHANNELS, width)
        self.update = nn.Linear(width, width)

    def forward(self, variables: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        normed = self.pair_norm(pairs).to(variables.dtype)
        channels = self.from_pairs(normed).permute(0, 3, 1, 2).contiguous()
        bias, first, second = channels.split([ATTENTION_HEADS, PATH_CHANNELS, PATH_CHANNELS], 1)
        split = self.attend(self.variable_norm(variables)).unflatten(-1, (3, ATTENTION_HEADS, -1))
        query, key, value = split.permute(2, 0, 3, 1, 4)
        attention = (query @ key.mT / query.shape[-1] ** 0.5 + bias).softmax(-1)
        read = [(attention @ value).transpose(1, 2).flatten(2), (attention.transpose(1, 2) @ normed).flatten(2)]
        variables = variables + self.gathered(torch.cat(read, -1))
        variables = variables + self.feed_forward(self.mixed_norm(variables))

        paths = (relu(first) @ second.mT).permute(0, 2, 3, 1) / pairs.shape[1] ** 0.5
        cause, effect = self.ends(self.mixed_norm(variables)).chunk(2, -1)
        hidden = self.hidden(torch.cat([normed, normed.transpose(1, 2), paths], -1))
        return variables, pairs + self.update(relu(hidden + cause[:, :, None] + effect[:, None]))


class GraphNetwork(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.embed_variables = nn.Sequential(nn.Linear(VARIABLE_STATISTICS, width), nn.GELU(), nn.Linear(width, width))
        self.embed_ends = nn.Linear(VARIABLE_STATISTICS, 2 * width)
        self.embed_pairs = nn.Linear(2 * PAIR_STATISTICS + 1, width)
        self.mix_pairs = nn.Linear(width, width)
        self.layers = nn.ModuleList(_Layer(width) for _ in range(layers))
        self.variable_norm, self.pair_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.pair_head = nn.Linear(width, 3 * COMPONENTS)
        self.variable_head = nn.Linear(width, 2 * COMPONENTS)

    def encode(self, of_variables: Tensor, of_pairs: Tensor) -> tuple[Tensor, Tensor]:
        """A token for each variable, (batch, variables, width), and for each ordered pair."""
        itself = torch.eye(of_pairs.shape[1], device=of_pairs.device)[..., None].expand(len(of_pairs), -1, -1, -1)
        cause, effect = self.embed_ends(of_variables).chunk(2, -1)
        pairs = self.embed_pairs(torch.cat([of_pairs, of_pairs.transpose(1, 2), itself.to(of_pairs.dtype)], -1))
        pairs = self.mix_pairs(relu(pairs + cause[:, :, None] + effect[:, None]))
        variables = self.embed_variables(of_variables)
        for layer in self.layers:
            variables, pairs = layer(variables, pairs)
        return self.variable_norm(variables), self.pair_norm(pairs)

    def decode(self, variables: Tensor, pairs: Tensor) -> GraphBelief:
        weights, scores = self.variable_head(variables).float().mT.chunk(2, 1)
        adjacency, lead, linked = self.pair_head(pairs).float().permute(0, 3, 1, 2).chunk(3, 1)
        # A variable rises in the order with the pairs in which it looks like the cause.
        scores = 2 * scores + ((lead - lead.mT) * (linked + linked.mT).sigmoid()).sum(-1)
        return GraphBelief(weights.mean(-1).log_softmax(-1), scores, adjacency + adjacency.mT)

    def forward(self, of_variables: Tensor, of_pairs: Tensor) -> GraphBelief:
        return self.decode(*self.encode(of_variables, of_pairs))
