"""The posterior over graphs of one dataset: edge probabilities and acyclic samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit, log_expit, softmax

from causalmeta.core.device import one_thread
from causalmeta.discovery.graph.familiarity import strangeness
from causalmeta.discovery.graph.knowledge import Knowledge
from causalmeta.discovery.graph.network import GraphBelief, GraphNetwork
from causalmeta.discovery.graph.orders import IMPOSSIBLE, propose_orders
from causalmeta.discovery.graph.statistics import statistics
from causalmeta.discovery.ranks import Scale, additive_scales, plain_scales, rescaled
from causalmeta.discovery.training import beside
from causalmeta.discovery.weights import SHIPPED, load_network

ORDERS = 1000
"""Drawn from each component of the mixture."""
EMPTY_WEIGHT, LONE_WEIGHT = 2, 3
"""Multiples of their weight in the simulator's prior that are added to it."""
LIKELY_CAUSE = 0.3


@dataclass(frozen=True)
class GraphPosterior:
    edges: np.ndarray
    """[i, j]: the probability of the edge i → j."""
    samples: np.ndarray
    """(samples, variables, variables), boolean."""
    tokens: np.ndarray
    """(variables, variables, width): the encoder's view of each pair."""
    strangeness: float
    """Above 1 for a table unlike the training sets, whose answer is widened."""


class _Reading(NamedTuple):
    belief: GraphBelief
    tokens: torch.Tensor
    strangeness: float


def load_graph_network(folder: Path = SHIPPED) -> GraphNetwork:
    return load_network(GraphNetwork, folder / "graph.safetensors")


def distinct_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted, with their counts, so that row order cannot move even the rounding."""
    values = values[np.lexsort(values.T)]
    starts = np.flatnonzero(np.r_[True, (values[1:] != values[:-1]).any(axis=1)])
    return values[starts], np.diff(starts, append=len(values))


@torch.no_grad()
@one_thread()
def graph_posterior(
    network: GraphNetwork,
    values: np.ndarray,
    knowledge: Knowledge,
    samples: int,
    rng: np.random.Generator,
    orders: int = ORDERS,
    wary: bool = False,
) -> GraphPosterior:
    """`values` is (rows, variables), without constant columns.

    `wary` is for users' tables, which need not be like the prior: it trusts no scale, allows that variables may be
    unrelated, and is less sure of directions in a strange table.
    """
    rows, counts = distinct_rows(values)
    if wary:
        belief, tokens, strange = _read_ranks(network, rows, counts)
        belief = _sparser(belief._replace(scores=belief.scores / strange))
    else:
        belief, tokens, strange = _read(network, rows.astype(float), counts)
    edges, graphs = draw_graphs(belief, knowledge, samples, rng, orders)
    return GraphPosterior(edges, graphs, tokens[0].cpu().numpy(), strange if wary else 1)


def _read_ranks(network: GraphNetwork, rows: np.ndarray, counts: np.ndarray) -> _Reading:
    """The clearest of three readings, on scales that no monotone change of a column can move."""

    def read(scales: Iterable[Scale]) -> _Reading:
        return _read(network, _upright(rescaled(rows, scales), counts), counts)

    values, plain = np.repeat(rows, counts, axis=0), plain_scales(rows, counts)
    first = min(read(plain), read(additive_scales(values)), key=_doubt)
    # Fitting a scale to a column's effects bends it out of shape, so the last reading fits it to its causes alone.
    causes = (_edges(first.belief) > LIKELY_CAUSE).cpu().numpy()
    fitted = additive_scales(values, causes)
    last = read(fitted[j] if causes[:, j].any() else plain[j] for j in range(len(plain)))
    return min(first, last, key=_doubt)


def _upright(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Normal scores have no longer tail to turn upwards, so a column's sign is set by how it leans with the others."""
    centred = scores - np.average(scores, 0, counts)
    return scores * np.where((counts * (centred**2).sum(axis=1)) @ centred < 0, -1, 1)


def _read(network: GraphNetwork, rows: np.ndarray, counts: np.ndarray) -> _Reading:
    variables, pairs = (torch.from_numpy(part)[None] for part in statistics(rows, counts))
    tokens = network.encode(**beside(network, {"of_variables": variables, "of_pairs": pairs}))
    return _Reading(network.decode(*tokens), tokens[1], strangeness(variables[0].numpy(), pairs[0].numpy()))


def _edges(belief: GraphBelief) -> torch.Tensor:
    return belief.log_edges()[0].exp().fill_diagonal_(0)


def _doubt(reading: _Reading) -> float:
    """The summed entropy of the pairs' states. A wrong scale blurs the signs of direction."""
    edges = _edges(reading.belief)
    return float((torch.special.entr(edges) + torch.special.entr((1 - edges - edges.T).clamp(0)) / 2).sum().cpu())


def _sparser(belief: GraphBelief) -> GraphBelief:
    """Adds prior weight to the empty graph and to lone variables, which the simulator all but never makes."""
    size = belief.scores.shape[-1]
    joined = belief.adjacency.double().sigmoid()
    apart = 1 - (belief.log_weights.exp()[..., None, None] * joined).sum(1) * (1 - torch.eye(size).to(joined))
    alone = apart.clamp(0, 1).prod(-1)
    kept = 1 / (1 + LONE_WEIGHT * (size > 3) * alone)
    joined = joined * kept[:, None, :, None] * kept[:, None, None] / (1 + EMPTY_WEIGHT * alone.prod().sqrt())
    return belief._replace(adjacency=joined.logit(1e-12))


def draw_graphs(
    belief: GraphBelief, knowledge: Knowledge, samples: int, rng: np.random.Generator, orders: int = ORDERS
) -> tuple[np.ndarray, np.ndarray]:
    """Edge probabilities and samples. Without knowledge the probabilities are exact; with it they average `orders`.

    Knowledge reweights the components by how well each agrees with it, pair by pair, and restricts each step of an
    order. Conditioning the orders exactly would erase the directions among variables of one time.
    """
    log_weights, scores, logits = (part[0].cpu().double().numpy() for part in belief)
    required, size = knowledge.required, scores.shape[1]
    barred = knowledge.forbidden | knowledge.before.T
    log_edges = log_expit(logits) + log_expit(scores[:, :, None] - scores[:, None])
    allowed = np.maximum(1 - np.exp(log_edges) * barred - (np.exp(log_edges) * barred).mT, 1e-12)
    agreement = log_edges * required + np.triu(np.log(allowed), 1) * ~(required | required.T)
    weights = softmax(log_weights + agreement.sum(axis=(1, 2)))

    # A forbidden edge between variables that look joined speaks for the opposite order.
    one_way = knowledge.forbidden & ~knowledge.forbidden.T & ~knowledge.before
    factors = np.where(knowledge.before.T, IMPOSSIBLE, log_expit(-logits) * one_way)
    generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
    repeated = torch.from_numpy(scores)[:, None].expand(-1, max(orders, samples), -1)
    places = propose_orders(repeated, torch.from_numpy(factors), generator)[0].argsort(-1).numpy().astype(np.int8)
    earlier = places[..., :, None] < places[..., None, :]

    joined = np.where(required, 1, expit(logits) * ~barred)
    informed = knowledge.before.any() or knowledge.forbidden.any()
    edges = joined * earlier.mean(axis=1) if informed else np.exp(log_edges) * (1 - np.eye(size))
    edges = np.where(required, 1, np.minimum(np.tensordot(weights, edges, 1), 1))
    components = rng.choice(len(weights), samples, p=weights)
    return edges, earlier[components, np.arange(samples)] & (rng.random((samples, size, size)) < joined[components])
