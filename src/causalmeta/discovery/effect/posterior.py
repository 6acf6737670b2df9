"""p(outcome | do(treatment), data) for one dataset, in the outcome's own units."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, logsumexp, ndtr

from causalmeta.data.device import one_thread
from causalmeta.data.errors import InputError
from causalmeta.data.files import checksum
from causalmeta.discovery.effect.hypotheses import hypotheses
from causalmeta.discovery.effect.network import EffectNetwork
from causalmeta.discovery.graph.knowledge import Knowledge
from causalmeta.discovery.graph.network import GraphNetwork
from causalmeta.discovery.graph.posterior import GraphPosterior, load_graph_network
from causalmeta.discovery.training import beside
from causalmeta.discovery.weights import load_network, read_record

SETS = 32
"""Sampled graphs whose adjustment sets are averaged."""


@dataclass(frozen=True)
class Mixture:
    """One Gaussian mixture for each dose. Arrays are (doses, components)."""

    weights: np.ndarray
    means: np.ndarray
    sds: np.ndarray

    def quantile(self, probability: float) -> np.ndarray:
        low, high = (self.means - 8 * self.sds).min(axis=1), (self.means + 8 * self.sds).max(axis=1)
        for _ in range(45):
            middle = (low + high) / 2
            below = (self.weights * ndtr((middle[:, None] - self.means) / self.sds)).sum(axis=1) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return (low + high) / 2

    def log_density(self, outcomes: np.ndarray) -> np.ndarray:
        """Of one outcome at each dose."""
        each = -0.5 * ((outcomes[:, None] - self.means) / self.sds) ** 2 - np.log(self.sds * (2 * np.pi) ** 0.5)
        return logsumexp(each, b=self.weights, axis=1)


@dataclass(frozen=True)
class EffectPosterior:
    centres: Mixture
    """The belief about the outcome's mean; for a binary outcome, about the logit of its higher value's risk. Its
    first component is that of no effect."""
    outcomes: Mixture | None
    """One individual's outcome; None if it is binary."""
    p_effect: float
    """The probability that the treatment moves the outcome at all."""
    adjusted: np.ndarray
    """(variables,): the probability that each is adjusted for, if there is an effect."""

    def mean(self) -> np.ndarray:
        """The risk, for a binary outcome."""
        means = self.centres.means if self.outcomes else expit(self.centres.means)
        return (self.centres.weights * means).sum(axis=1)

    def mean_if_effect(self) -> np.ndarray:
        """Among the graphs with an effect alone. NaN if the user's knowledge leaves none."""
        weights = self.centres.weights.copy()
        weights[:, 0] = 0
        total = weights.sum(axis=1, keepdims=True)
        weights = np.divide(weights, total, out=np.full_like(weights, np.nan), where=total > 0)
        return replace(self, centres=replace(self.centres, weights=weights)).mean()

    def mean_quantile(self, probability: float) -> np.ndarray:
        quantile = self.centres.quantile(probability)
        return quantile if self.outcomes else expit(quantile)


def load_networks(folder: Path) -> tuple[GraphNetwork, EffectNetwork]:
    graph, path = load_graph_network(folder), folder / "effect.safetensors"
    if read_record(path).get("graph_sha256") != checksum(folder / "graph.safetensors"):
        raise InputError(f"{path} was trained beside another graph network. Run the target discovery_networks again.")
    return graph, load_network(partial(EffectNetwork, encoder_width=graph.pair_head.in_features), path)


@torch.no_grad()
@one_thread()
def effect_posterior(
    network: EffectNetwork,
    values: np.ndarray,
    graphs: GraphPosterior,
    knowledge: Knowledge,
    pair: tuple[int, int],
    doses: np.ndarray,
) -> EffectPosterior:
    """`pair` is (treatment, outcome), and `doses` lie within the treatment's observed range."""
    found = hypotheses(values[np.lexsort(values.T)], graphs, knowledge, pair, doses, SETS)
    belief = network(beside(network, {name: torch.from_numpy(part)[None] for name, part in found.arrays.items()}))
    log_weights, centre, log_shares, means, sds = (part[0].cpu().double().numpy() for part in belief)
    weights = np.exp(log_weights - logsumexp(log_weights))
    among_effects = np.exp(log_weights[1:] - logsumexp(log_weights[1:]))
    members = np.array([np.isin(np.arange(values.shape[1]), chosen) for chosen in found.adjustment_sets])

    binary = bool(found.arrays["binary"])
    origin, unit = (0, 1) if binary else (found.origin, found.unit)
    centres = Mixture(np.tile(weights, (len(doses), 1)), origin + unit * centre.T, unit * found.arrays["error"].T)
    parts = (weights[:, None, None] * np.exp(log_shares), origin + unit * means, unit * sds)
    outcomes = None if binary else Mixture(*(part.swapaxes(0, 1).reshape(len(doses), -1) for part in parts))
    return EffectPosterior(centres, outcomes, float(1 - weights[0]), np.minimum(among_effects @ members, 1))
