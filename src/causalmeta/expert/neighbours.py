"""The posterior over which sources are a target's neighbours, for when no few axes describe the diseases."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, softmax

from causalmeta.data.embeddings import Placement
from causalmeta.data.randomness import stream
from causalmeta.expert.belief import Draws
from causalmeta.expert.neighbourhood import Neighbourhood
from causalmeta.expert.space import MOST_OTHERS, SOURCE_SD, Comparison, Space

NEIGHBOURS = 3
"""About how many sources are close enough to be named."""
NOISE = 0.5
"""The standard deviation of an expert's judgement, in units of closeness."""
SLIPS = 0.1
RIGHT, ASTRAY, GUESSING = 0.7, 0.1, 0.2
"""The shares of experts who judge this disease, who judge as though it were another, and who answer at random."""
TEMPERATURE = 0.7
"""A source's share of the neighbourhood is proportional to exp(closeness / this)."""
PULL = 0.7
"""How far the target moves towards neighbours that the name did not suggest at all."""
DRAWS = 1_000


@dataclass(frozen=True)
class Closeness:
    """A Gaussian belief about how close one expert finds each source, updated by matching moments."""

    mean: np.ndarray
    covariance: np.ndarray
    bar: float
    """How close a source must be to be named."""
    evidence: float = 0.0
    """The log of how much likelier the answers so far are than at random."""

    @classmethod
    def of(cls, mean: np.ndarray, covariance: np.ndarray) -> Self:
        named = min(NEIGHBOURS / len(mean), 1 / 3)
        return cls(mean, covariance, float(ndtri(1 - named) * np.sqrt(mean.var() + covariance[0, 0] + NOISE**2)))

    def updated(self, closer: int, farther: int) -> Self:
        if farther == MOST_OTHERS:
            chances = ndtr((self.mean - self.bar) / np.sqrt(np.diag(self.covariance) + NOISE**2))
            gap, shared = self.mean[closer] - self.bar, self.covariance[closer]
            sd = np.sqrt(shared[closer] + NOISE**2)
            odds = chances[closer] / chances.mean()
        else:
            gap, shared = self.mean[closer] - self.mean[farther], self.covariance[closer] - self.covariance[farther]
            sd = np.sqrt(shared[closer] - shared[farther] + NOISE**2)
            odds = 2 * ndtr(gap / sd)
        margin = gap / sd
        push = np.exp(-(margin**2) / 2 - log_ndtr(margin)) / np.sqrt(2 * np.pi)
        return replace(
            self,
            mean=self.mean + shared * (push / sd),
            covariance=self.covariance - np.outer(shared, shared * (push * (push + margin) / sd**2)),
            evidence=self.evidence + float(np.log(SLIPS + (1 - SLIPS) * odds)),
        )

    @property
    def shares(self) -> np.ndarray:
        return softmax(self.mean / TEMPERATURE)


@dataclass(frozen=True)
class Neighbours:
    """Each expert is read alone, so that one who is wrong cannot bend what another said."""

    space: Space
    prior: Neighbourhood
    seed: int
    right: tuple[Closeness, ...]
    """For each expert, starting from the target's name."""
    astray: tuple[Closeness, ...]
    """The same if the name had nothing to do with their answers."""

    @classmethod
    def start(cls, space: Space, experts: int, seed: int) -> Self:
        prior = space.neighbourhood
        assert prior, "a space without a neighbourhood takes particles"
        right = Closeness.of(prior.mean, prior.covariance)
        astray = Closeness.of(np.zeros_like(prior.mean), (1 + prior.mean.var()) * prior.covariance)
        return cls(space, prior, seed, (right,) * experts, (astray,) * experts)

    def updated(self, comparison: Comparison) -> Self:
        closer, farther, expert = comparison
        right, astray = list(self.right), list(self.astray)
        right[expert], astray[expert] = right[expert].updated(closer, farther), astray[expert].updated(closer, farther)
        return replace(self, right=tuple(right), astray=tuple(astray))

    def trust(self, expert: int) -> float:
        """The probability that this expert is neither astray nor guessing."""
        evidence = [self.right[expert].evidence, self.astray[expert].evidence, 0]
        return float(softmax(np.log([RIGHT, ASTRAY, GUESSING]) + evidence)[0])

    def pooled(self) -> tuple[np.ndarray, float]:
        """A weight on each source, and the probability that some expert is right.

        A source weighs what it has gained on the name's prior. Weights are never negative and sum to less than one,
        so no answers can carry the target beyond the sources.
        """
        before = Closeness.of(self.prior.mean, self.prior.covariance).shares
        gains = np.array([(closeness.shares - before).clip(0) for closeness in self.right])
        trusts = np.array([self.trust(expert) for expert in range(len(gains))]) * gains.any(axis=1)
        return PULL * trusts @ gains / max(trusts.sum(), 1e-300), float(1 - np.prod(1 - trusts))

    def draws(self, expert: int) -> Draws:
        belief = self.right[expert]
        noise = stream(self.seed, "neighbours").standard_normal((len(belief.mean), DRAWS), np.float32)
        closeness = (belief.mean[:, None] + np.linalg.cholesky(belief.covariance) @ noise).astype(np.float32)
        points = softmax(closeness / TEMPERATURE, axis=0).T @ self.prior.points.astype(np.float32)
        care = np.float32(1 - SLIPS) * (np.arange(DRAWS) < self.trust(expert) * DRAWS)
        weights, tau = np.full(DRAWS, 1 / DRAWS, np.float32), np.full(DRAWS, 1 / NOISE, np.float32)
        return Draws(weights, points, None, -closeness, tau, care)

    def placement(self) -> Placement:
        weights, trust = self.pooled()
        weights, named = trust * weights, self.space.locate(self.space.by_name)
        mean = named + weights @ (self.space.points - named)
        unknown = np.isnan(self.space.by_name[self.space.known])
        variance = (1 - weights.sum()) * ((named - mean) ** 2 + unknown * SOURCE_SD**2)
        return self.space.placement(mean, np.diag(variance + weights @ (self.space.points - mean) ** 2))
