"""p(outcome | do(treatment), data) for one dataset, in the outcome's own units."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, logsumexp, ndtr, ndtri

from causalmeta.core.device import one_thread
from causalmeta.core.errors import InputError
from causalmeta.core.randomness import stream
from causalmeta.discovery.effect.hypotheses import Hypotheses, hypotheses
from causalmeta.discovery.effect.network import EffectNetwork
from causalmeta.discovery.graph.knowledge import Knowledge
from causalmeta.discovery.graph.network import GraphNetwork
from causalmeta.discovery.graph.posterior import GraphPosterior, load_graph_network
from causalmeta.discovery.ranks import Scale, additive_scales, rescaled, spread_ties
from causalmeta.discovery.training import beside
from causalmeta.discovery.weights import load_network, read_record
from causalmeta.io.files import checksum

SETS = 32
"""Sampled graphs whose adjustment sets are averaged."""
INFORMATIVE_ROWS = 20
HEAP_SHARE = 0.2
"""An outcome with more of its rows at one value, such as zero, would have a wide gap in its scores."""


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
            below = self.below(middle) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return (low + high) / 2

    def below(self, limits: np.ndarray) -> np.ndarray:
        """The probability below one limit at each dose."""
        return (self.weights * ndtr((limits[:, None] - self.means) / self.sds)).sum(axis=1)


@dataclass(frozen=True)
class Outcomes:
    """A mixture over the outcome's scores, read in its own units."""

    scores: Mixture
    scale: Scale

    def quantile(self, probability: float) -> np.ndarray:
        return self.scale.to_values(self.scores.quantile(probability))


@dataclass(frozen=True)
class EffectPosterior:
    centres: Mixture
    """The belief about the outcome's mean; for a binary outcome, about the logit of its higher value's risk. Its
    first component is that of no effect."""
    outcomes: Outcomes | None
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


def _leap(observed: np.ndarray, doses: np.ndarray) -> np.ndarray:
    """Standard deviations by which each dose lies outside the middle 95%, discounted where many rows lie further out.

    Few training doses lie there, and the outcome is allowed to move as far in its own deviations.
    """
    ordered = np.sort(observed)
    further = np.minimum(ordered.searchsorted(doses, "right"), len(ordered) - ordered.searchsorted(doses, "left"))
    return np.maximum(ndtri(0.025) - ndtri((further - 0.5) / len(ordered)), 0) / (1 + further / INFORMATIVE_ROWS)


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
    values = values[np.lexsort(values.T)]
    scales, outcome, leap = additive_scales(values), values[:, pair[1]], _leap(values[:, pair[0]], doses)
    scores, doses = rescaled(values, scales), scales[pair[0]].to_scores(doses)
    counts = np.unique(outcome, return_counts=True)[1]
    if len(counts) > 2 and counts.max() > HEAP_SHARE * len(outcome):
        scales[pair[1]], scores[:, pair[1]] = spread_ties(outcome, stream(0, "ties"))

    def respond() -> tuple[Hypotheses, list[np.ndarray]]:
        found = hypotheses(scores, graphs, knowledge, pair, doses, SETS)
        belief = network(beside(network, {name: torch.from_numpy(part)[None] for name, part in found.arrays.items()}))
        return found, [part[0].cpu().double().numpy() for part in belief]

    found, (log_weights, centre, log_shares, means, sds) = respond()
    weights = np.exp(log_weights - logsumexp(log_weights))
    among_effects = np.exp(log_weights[1:] - logsumexp(log_weights[1:]))
    members = np.array([np.isin(np.arange(values.shape[1]), chosen) for chosen in found.adjustment_sets])

    outcomes, origin, unit = None, 0.0, 1.0
    if not found.arrays["binary"]:
        sds = np.hypot(sds * graphs.strangeness**0.5, leap[:, None])
        parts = (weights[:, None, None] * np.exp(log_shares), found.origin + found.unit * means, found.unit * sds)
        mixture = Mixture(*(part.swapaxes(0, 1).reshape(len(doses), -1) for part in parts))
        outcomes = Outcomes(mixture, scales[pair[1]])
        # A mean, unlike a quantile, belongs to one scale, so it is fitted there.
        scores[:, pair[1]] = outcome
        found, (_, centre, *_) = respond()
        origin, unit = found.origin, found.unit
    errors = unit * graphs.strangeness**0.5 * found.arrays["error"].T
    centres = Mixture(np.tile(weights, (len(doses), 1)), origin + unit * centre.T, errors)
    return EffectPosterior(centres, outcomes, float(1 - weights[0]), np.minimum(among_effects @ members, 1))
