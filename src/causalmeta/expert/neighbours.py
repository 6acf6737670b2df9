"""The posterior over which sources are a target's neighbours, for when no few axes describe the diseases."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, softmax

from causalmeta.core.embeddings import Placement
from causalmeta.core.randomness import stream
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
TEMPERATURE = 0.5
"""A source's share of the neighbourhood is proportional to exp(closeness / this)."""
SHRINKAGE = 0.75
"""How far the target moves from its name's prior to its neighbours."""
PASSED_OVER = 0.5
"""The most weight that a source left unnamed can have, as a share of any named source's."""
PLAUSIBLE = 0.5
"""Questions keep to sources whose chance of being named is at least this share of the average."""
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
            gap, shared = self.mean[closer] - self.bar, self.covariance[closer]
            sd = np.sqrt(shared[closer] + NOISE**2)
            odds = self.plausibility[closer]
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
    def plausibility(self) -> np.ndarray:
        """Each source's chance of being named, over the average."""
        chances = ndtr((self.mean - self.bar) / np.sqrt(np.diag(self.covariance) + NOISE**2))
        return chances / chances.mean()

    @property
    def shares(self) -> np.ndarray:
        return softmax(self.mean / TEMPERATURE)


@dataclass(frozen=True)
class Reading:
    """One expert's answers so far."""

    right: Closeness
    """Starting from the target's name."""
    astray: Closeness
    """The same if the name had nothing to do with their answers."""
    correction: np.ndarray
    """(sources,), summing to zero: how their naming changed the shares that the name gave."""
    answers: int = 0
    named: frozenset[int] = frozenset()
    contested: frozenset[int] = frozenset()
    """Both sources of each pair in which they went on to prefer an unnamed one to a named one."""

    @classmethod
    def start(cls, prior: Neighbourhood) -> Self:
        nowhere = np.zeros_like(prior.mean)
        astray = Closeness.of(nowhere, (1 + prior.mean.var()) * prior.covariance)
        return cls(Closeness.of(prior.mean, prior.covariance), astray, nowhere)

    def updated(self, closer: int, farther: int) -> Reading:
        right, astray = self.right.updated(closer, farther), self.astray.updated(closer, farther)
        after = replace(self, right=right, astray=astray, answers=self.answers + 1)
        if farther == MOST_OTHERS:
            correction = self.correction + right.shares - self.right.shares
            return replace(after, correction=correction, named=self.named | {closer})
        if farther in self.named and closer not in self.named:
            return replace(after, contested=self.contested | {closer, farther})
        return after

    @property
    def trust(self) -> float:
        """The probability that they are neither astray nor guessing."""
        evidence = np.array([self.right.evidence, self.astray.evidence, 0])
        return float(softmax(np.log([RIGHT, ASTRAY, GUESSING]) + evidence)[0])

    @property
    def weights(self) -> np.ndarray:
        """Towards the neighbours, and away from those that the name alone suggested.

        The second part extrapolates, so it counts only for an expert who is very likely right. No number of answers
        makes either larger than the differences between sources.
        """
        weights = SHRINKAGE * self.right.shares + self.trust**3 * self.correction
        rows = [row for row in range(len(weights)) if row not in self.contested]
        weights[rows] = named_first(weights[rows], np.isin(rows, list(self.named)))
        return weights


def named_first(weights: np.ndarray, named: np.ndarray) -> np.ndarray:
    """Weights of the same sum, with a floor under the `named` and a ceiling, `PASSED_OVER` of it, over the rest.

    Being named only lifts a source over a bar, which the favourite of the target's name may clear by far.
    """
    if named.all() or not named.any() or weights[~named].max() <= PASSED_OVER * weights[named].min():
        return weights
    from scipy.optimize import brentq  # slow to import, and seldom needed

    def levelled(floor: float) -> np.ndarray:
        return np.where(named, weights.clip(min=floor), weights.clip(max=PASSED_OVER * floor))

    ends = weights[named].min(), weights[~named].max() / PASSED_OVER
    return levelled(brentq(lambda floor: (levelled(floor) - weights).sum(), *ends))


@dataclass(frozen=True)
class Neighbours:
    """Each expert is read alone, so that one who is wrong cannot bend what another said."""

    space: Space
    prior: Neighbourhood
    seed: int
    readings: tuple[Reading, ...]

    @classmethod
    def start(cls, space: Space, experts: int, seed: int) -> Self:
        assert space.neighbourhood, "a space without a neighbourhood takes particles"
        return cls(space, space.neighbourhood, seed, (Reading.start(space.neighbourhood),) * experts)

    def updated(self, comparison: Comparison) -> Self:
        readings = list(self.readings)
        readings[comparison.expert] = readings[comparison.expert].updated(comparison.closer, comparison.farther)
        return replace(self, readings=tuple(readings))

    @property
    def trusts(self) -> np.ndarray:
        """Zero for an expert who has shown no preference."""
        return np.array([reading.trust * bool(reading.answers) for reading in self.readings])

    def pooled(self) -> tuple[np.ndarray, float]:
        """A weight on each source, and the probability that some expert is right."""
        weights = self.trusts @ np.array([reading.weights for reading in self.readings])
        return weights / max(self.trusts.sum(), 1e-300), float(1 - np.prod(1 - self.trusts))

    def draws(self, expert: int) -> Draws:
        belief = self.readings[expert].right
        noise = stream(self.seed, "neighbours").standard_normal((len(belief.mean), DRAWS), np.float32)
        closeness = (belief.mean[:, None] + np.linalg.cholesky(belief.covariance) @ noise).astype(np.float32)
        points = softmax(closeness / TEMPERATURE, axis=0).T @ self.prior.points.astype(np.float32)
        care = np.float32(1 - SLIPS) * (np.arange(DRAWS) < self.readings[expert].trust * DRAWS)
        weights, tau = np.full(DRAWS, 1 / DRAWS, np.float32), np.full(DRAWS, 1 / NOISE, np.float32)
        return Draws(weights, points, None, -closeness, tau, care, belief.plausibility >= PLAUSIBLE)

    def as_named(self, draws: Draws, expert: int) -> Draws:
        """For ranking: in the draws in which the expert is right, the sources that they named come first."""
        reading, distances = self.readings[expert], draws.distances.copy()
        distances[list(reading.named - reading.contested)] -= np.ptp(distances) * (draws.care > 0)
        return replace(draws, distances=distances)

    def placement(self) -> Placement:
        weights, trust = self.pooled()
        weights, named = trust * weights, self.space.locate(self.space.by_name)
        mean = named + weights @ (self.space.points - named)
        unknown = np.isnan(self.space.by_name[self.space.known])
        variance = (1 - weights.sum()) * ((named - mean) ** 2 + unknown * SOURCE_SD**2)
        return self.space.placement(mean, np.diag(variance + weights.clip(0) @ (self.space.points - mean) ** 2))
